//! Correlated matching: an edge that was chosen makes those that share its mechanisms likelier.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::{Arcs, Edge, Graph, Place, Purpose, Weights, bucket_starts};

/// The probability of the mechanisms that flip two edges together. The edges are given by index,
/// and each unordered pair at most once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    pub first: u32,
    pub second: u32,
    pub probability: f64,
}

impl Joint {
    pub(crate) fn both_ways(&self) -> [(u32, u32); 2] {
        [(self.first, self.second), (self.second, self.first)]
    }
}

#[derive(Debug)]
pub(crate) struct Correlations {
    edge_of_arc: Vec<u32>,
    /// For each edge, where its entries in `implied` start.
    starts: Vec<u32>,
    /// Another edge, and the lower weight that it takes.
    implied: Vec<(u32, u32)>,
    places: Vec<Option<Place>>,
}

impl Correlations {
    pub fn new(
        graph: &Graph,
        edges: &[Edge],
        places: Vec<Option<Place>>,
        joints: &[Joint],
    ) -> Self {
        let mut edge_of_arc = vec![0; graph.weights.arcs.len()];
        for (edge, place) in (0..).zip(&places) {
            place
                .iter()
                .flat_map(|place| place.arcs)
                .for_each(|arc| edge_of_arc[arc as usize] = edge);
        }
        let rules = joints.iter().flat_map(|joint| {
            joint.both_ways().into_iter().filter_map(|(cause, effect)| {
                let [given, prior] = [cause, effect].map(|edge| edges[edge as usize].probability);
                let probability = (joint.probability / given).min(0.5);
                let end = places[effect as usize]?.ends[0];
                // Matching an edge likelier than not says that it did not happen.
                (given <= 0.5
                    && probability > prior
                    && graph.purposes[end as usize] == Purpose::Predict)
                    .then_some((cause, effect, probability))
            })
        });
        let starts = bucket_starts(edges.len(), rules.clone().map(|rule| rule.0));
        let mut free = starts.clone();
        let mut implied = vec![(0, 0); starts[edges.len()] as usize];
        for (cause, effect, probability) in rules {
            let slot = &mut free[cause as usize];
            implied[*slot as usize] = (effect, graph.integer_weight(probability));
            *slot += 1;
        }
        Self { edge_of_arc, starts, implied, places }
    }
}

/// A shortest path known only by its ends and its length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub from: u32,
    pub to: u32,
    pub length: i64,
}

/// One thread's copy of the weights, lowered for a shot and then put back.
#[derive(Debug)]
pub(crate) struct Reweighter {
    pub weights: Weights,
    lowered: Vec<Place>,
    search: Search,
}

impl Reweighter {
    pub fn new(graph: &Graph) -> Self {
        let trail = vec![UNSEEN; graph.weights.lightest.len()];
        let search = Search { trail, seen: Vec::new(), queue: BinaryHeap::new() };
        Self { weights: graph.weights.clone(), lowered: Vec::new(), search }
    }

    /// Lowers the weights that the edges along `span` imply.
    pub fn lower(&mut self, arcs: &Arcs, correlations: &Correlations, span: Span) {
        let Correlations { edge_of_arc, starts, implied, places } = correlations;
        self.search.trace(arcs, span, |arc| {
            let edge = edge_of_arc[arc] as usize;
            for &(other, weight) in &implied[starts[edge] as usize..starts[edge + 1] as usize] {
                let Some(place) = places[other as usize] else { continue };
                for (arc, end) in place.arcs.into_iter().zip(place.ends) {
                    let Weights { arcs, lightest } = &mut self.weights;
                    arcs[arc as usize] = weight.min(arcs[arc as usize]);
                    lightest[end as usize] = weight.min(lightest[end as usize]);
                }
                self.lowered.push(place);
            }
        });
    }

    pub fn restore(&mut self, original: &Weights) {
        for place in self.lowered.drain(..) {
            for (arc, end) in place.arcs.into_iter().zip(place.ends) {
                self.weights.arcs[arc as usize] = original.arcs[arc as usize];
                self.weights.lightest[end as usize] = original.lightest[end as usize];
            }
        }
    }
}

/// The best way found to a node: its length, and its last arc with that arc's tail.
#[derive(Clone, Copy, Debug)]
struct Step {
    distance: i64,
    tail: u32,
    arc: u32,
}

const UNSEEN: Step = Step { distance: i64::MAX, tail: 0, arc: 0 };

/// Dijkstra's search, cut short by knowing the length of the path.
#[derive(Debug)]
struct Search {
    trail: Vec<Step>,
    seen: Vec<u32>,
    queue: BinaryHeap<Reverse<(i64, u32)>>,
}

impl Search {
    /// Visits the arcs of a shortest path along `span`, last first.
    fn trace(&mut self, arcs: &Arcs, span: Span, mut visit: impl FnMut(usize)) {
        // Any node but the last must leave room for one more edge.
        let limit = span.length - i64::from(arcs.lightest[span.to as usize]);
        let mut next = Some(Reverse((0, span.from)));
        while let Some(Reverse((distance, mut node))) = next {
            let finishes = |&arc: &usize| {
                arcs.heads[arc] == span.to && distance + i64::from(arcs.weights[arc]) == span.length
            };
            if let Some(arc) = arcs.leaving(node).find(finishes) {
                visit(arc);
                while node != span.from {
                    let step = self.trail[node as usize];
                    visit(step.arc as usize);
                    node = step.tail;
                }
                break;
            }
            for arc in arcs.leaving(node) {
                let (head, distance) = (arcs.heads[arc], distance + i64::from(arcs.weights[arc]));
                if distance <= limit && distance < self.trail[head as usize].distance {
                    self.trail[head as usize] = Step { distance, tail: node, arc: arc as u32 };
                    self.seen.push(head);
                    self.queue.push(Reverse((distance, head)));
                }
            }
            next = self.queue.pop();
        }
        self.queue.clear();
        self.seen.drain(..).for_each(|node| self.trail[node as usize] = UNSEEN);
    }
}
