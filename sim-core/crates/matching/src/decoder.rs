//! From a shot's detection events to a prediction or a weight.

use crate::blossom::Forest;
use crate::correlation::{Reweighter, Span};
use crate::flood::{FIRST, Flood, Link, VACANT, WALL};
use crate::graph::{Arcs, Graph, Purpose};
use crate::head_start::HeadStart;

/// No set of the graph's edges flips exactly the given detectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no set of errors in the matching graph gives these detection events")]
pub struct NoMatching;

/// One thread's scratch space. It works only with the graph that it was made for.
#[derive(Debug)]
pub struct Decoder {
    pub(crate) matcher: Matcher,
    reweighter: Option<Reweighter>,
    /// The events being matched, ascending.
    events: Vec<u32>,
}

impl Decoder {
    pub fn new(graph: &Graph) -> Self {
        Self {
            matcher: Matcher {
                head_start: HeadStart::default(),
                flood: Flood::new(graph.boundary()),
                forest: Forest::default(),
            },
            reweighter: graph.correlations.as_ref().map(|_| Reweighter::new(graph)),
            events: Vec::new(),
        }
    }

    /// The observables flipped by a lightest set of edges that explains `events`, which are
    /// distinct and in any order. Events that do not [matter](Graph::matters) are not looked at.
    pub fn predict(&mut self, graph: &Graph, events: &[u32]) -> Result<u64, NoMatching> {
        self.select(graph, events, Purpose::Reweight)?;
        let Self { matcher, reweighter, events } = self;
        let mut weights = &graph.weights;
        if let (Some(reweighter), Some(correlations)) = (reweighter, &graph.correlations) {
            reweighter.restore(weights);
            let arcs = graph.arcs(weights);
            let node = |ball| match ball {
                WALL => graph.boundary(),
                _ => events[(ball - FIRST) as usize],
            };
            matcher.solve(&arcs, events, |link| {
                let span = Span { from: node(link.from), to: node(link.to), length: link.length };
                reweighter.lower(&arcs, correlations, span);
            })?;
            events.retain(|&event| graph.purposes[event as usize] == Purpose::Predict);
            weights = &reweighter.weights;
        }
        let mut observables = graph.presumed.observables;
        matcher.solve(&graph.arcs(weights), events, |link| observables ^= link.observables)?;
        Ok(observables)
    }

    /// The least total of ln((1-p)/p) over sets of edges that explain `events`, in every component
    /// and without correlations. An edge with p = 1 is in every set and adds nothing.
    pub fn weigh(&mut self, graph: &Graph, events: &[u32]) -> Result<f64, NoMatching> {
        self.select(graph, events, Purpose::Weigh)?;
        let mut length = 0;
        self.matcher
            .solve(&graph.arcs(&graph.weights), &self.events, |link| length += link.length)?;
        Ok(length as f64 * graph.unit + graph.presumed.weight)
    }

    /// Keeps the events that `purpose` needs and the presumed edges leave unexplained. Sorting them
    /// makes ties fall the same way whatever order they came in.
    fn select(
        &mut self,
        graph: &Graph,
        events: &[u32],
        purpose: Purpose,
    ) -> Result<(), NoMatching> {
        self.events.clear();
        for list in [events, &graph.presumed.events] {
            for &event in list {
                if *graph.purposes.get(event as usize).ok_or(NoMatching)? <= purpose {
                    self.events.push(event);
                }
            }
        }
        self.events.sort_unstable();
        let mut kept = 0;
        for index in 0..self.events.len() {
            if kept > 0 && self.events[kept - 1] == self.events[index] {
                kept -= 1;
            } else {
                self.events[kept] = self.events[index];
                kept += 1;
            }
        }
        self.events.truncate(kept);
        Ok(())
    }
}

#[derive(Debug)]
pub(crate) struct Matcher {
    pub head_start: HeadStart,
    flood: Flood,
    forest: Forest,
}

impl Matcher {
    /// Gives `emit` each path of a minimum matching of `events`.
    fn solve(
        &mut self,
        arcs: &Arcs,
        events: &[u32],
        mut emit: impl FnMut(Link),
    ) -> Result<(), NoMatching> {
        if events.is_empty() {
            return Ok(());
        }
        self.place(events);
        if self.head_start.run(arcs, events, &self.flood.owners) > 0 {
            return self.finish(arcs, events, emit);
        }
        for (ball, &node) in (FIRST..).zip(events) {
            self.flood.owners[node as usize] = VACANT;
            let start = &self.head_start.starts[ball as usize];
            if start.mate < ball {
                emit(start.link(arcs, ball));
            }
        }
        Ok(())
    }

    pub fn place(&mut self, events: &[u32]) {
        for (ball, &node) in (FIRST..).zip(events) {
            self.flood.owners[node as usize] = ball;
        }
    }

    /// Runs blossom from wherever the head start left off.
    pub fn finish(
        &mut self,
        arcs: &Arcs,
        events: &[u32],
        emit: impl FnMut(Link),
    ) -> Result<(), NoMatching> {
        let starts = &self.head_start.starts;
        for (&node, start) in events.iter().zip(&starts[FIRST as usize..]) {
            self.flood.add_ball(node, start.radius);
        }
        let outcome = self.forest.solve(arcs, &mut self.flood, starts, emit);
        self.flood.clear();
        outcome
    }
}
