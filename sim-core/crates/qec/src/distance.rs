//! The graphlike distance: the shortest cycle of mechanisms that flips an observable.
//!
//! Detectors and one boundary are the nodes, and mechanisms of one or two detectors the edges. A
//! breadth-first search labels each node with the observables flipped on the way to it. An edge that
//! disagrees with its ends' labels closes a logical error, and the shortest of those is no longer
//! than any that passes through the root. So it is enough to search from nodes that between them
//! meet every logical error, removing each afterwards: the boundary, then an end of each edge that
//! disagrees with a spanning forest of the rest. A planar code has no such edge, and takes linear time.

use std::collections::BTreeSet;

use crate::limits::Meter;
use crate::{Error, Mechanism, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Distance {
    /// The fewest mechanisms of at most two detectors that flip an observable and no detector.
    pub errors: Result<u32, NoDistance>,
    /// Mechanisms with more detectors. If there are any, `errors` is only an upper bound on the
    /// circuit's distance.
    pub left_out: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoDistance {
    #[error("the circuit has no observable; add an OBSERVABLE_INCLUDE")]
    NoObservable,
    #[error("the circuit has no noise that flips a detector or an observable")]
    NoNoise,
    #[error(
        "there is no graphlike logical error: no set of errors, each flipping at most 2 \
         detectors, flips an observable undetected"
    )]
    NoLogicalError,
}

pub fn graphlike_distance(model: &Model, go_on: &dyn Fn() -> bool) -> Result<Distance, Error> {
    let (mechanisms, left_out) = model.mechanisms_up_to(2, go_on)?;
    let errors = if model.num_observables() == 0 {
        Err(NoDistance::NoObservable)
    } else if mechanisms.is_empty() && left_out == 0 {
        Err(NoDistance::NoNoise)
    } else {
        shortest(&mechanisms, model.num_detectors(), go_on)?.ok_or(NoDistance::NoLogicalError)
    };
    Ok(Distance { errors, left_out })
}

/// Labels are words, so observables are taken 64 at a time; a logical error shows in some word.
fn shortest(
    edges: &[Mechanism],
    detectors: usize,
    go_on: &dyn Fn() -> bool,
) -> Result<Option<u32>, Error> {
    let words: BTreeSet<u32> =
        edges.iter().flat_map(|edge| &edge.observables).map(|index| index / 64).collect();
    let mut search = Search::new(edges, detectors, Meter::new(go_on))?;
    for word in words {
        search.relabel(edges, word)?;
        search.run()?;
    }
    Ok(Some(search.best).filter(|&best| best != NONE))
}

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Unseen,
    Seen {
        depth: u32,
        label: u64,
    },
    /// No logical error through it is shorter than the best so far.
    Removed,
}

struct Search<'a> {
    /// Node n's neighbours, each with its edge, are `links[starts[n]..starts[n + 1]]`.
    starts: Vec<usize>,
    links: Vec<(u32, u32)>,
    /// What each edge flips, of the current 64 observables.
    flips: Vec<u64>,
    /// The detectors, then the boundary.
    nodes: Vec<Node>,
    /// The nodes that the latest search reached, in order.
    queue: Vec<u32>,
    best: u32,
    meter: Meter<'a>,
}

impl<'a> Search<'a> {
    fn new(edges: &[Mechanism], detectors: usize, mut meter: Meter<'a>) -> Result<Self, Error> {
        // A mechanism with no detector is a loop at the boundary.
        let ends = |edge: &Mechanism| {
            [0, 1].map(|end| edge.detectors.get(end).copied().unwrap_or(detectors as u32))
        };
        let mut starts = vec![0; detectors + 2];
        for node in edges.iter().flat_map(ends) {
            starts[node as usize] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut links = vec![(0, 0); 2 * edges.len()];
        for (edge, [a, b]) in (0..).zip(edges.iter().map(ends)) {
            meter.work(1)?;
            for (from, to) in [(a, b), (b, a)] {
                starts[from as usize] -= 1;
                links[starts[from as usize]] = (to, edge);
            }
        }
        let (flips, nodes) = (vec![0; edges.len()], vec![Node::Unseen; detectors + 1]);
        Ok(Self { starts, links, flips, nodes, queue: Vec::new(), best: NONE, meter })
    }

    fn relabel(&mut self, edges: &[Mechanism], word: u32) -> Result<(), Error> {
        for (flips, edge) in self.flips.iter_mut().zip(edges) {
            let in_word = edge.observables.iter().filter(|&index| index / 64 == word);
            *flips = in_word.fold(0, |flips, index| flips | 1 << (index % 64));
            self.meter.work(1 + edge.observables.len())?;
        }
        self.nodes.fill(Node::Unseen);
        Ok(())
    }

    fn run(&mut self) -> Result<(), Error> {
        let boundary = self.nodes.len() - 1;
        self.remove(boundary)?;
        let mut disagreeing = Vec::new();
        for root in 0..boundary {
            if self.nodes[root] == Node::Unseen {
                self.explore(root, Some(&mut disagreeing))?;
            }
        }
        self.nodes[..boundary].fill(Node::Unseen);
        for ends in disagreeing {
            if ends.iter().all(|&end| self.nodes[end as usize] != Node::Removed) {
                self.remove(ends[0] as usize)?;
            }
        }
        Ok(())
    }

    /// Accounts for every logical error through `root`, and takes it out of the graph.
    fn remove(&mut self, root: usize) -> Result<(), Error> {
        self.explore(root, None)?;
        for &node in &self.queue {
            self.nodes[node as usize] = Node::Unseen;
        }
        self.nodes[root] = Node::Removed;
        Ok(())
    }

    /// Searches from `root` as far as could improve on the best, or, given a list to fill with the
    /// edges that disagree, through its whole component.
    fn explore(
        &mut self,
        root: usize,
        mut disagreeing: Option<&mut Vec<[u32; 2]>>,
    ) -> Result<(), Error> {
        self.nodes[root] = Node::Seen { depth: 0, label: 0 };
        self.queue.clear();
        self.queue.push(root as u32);
        let mut head = 0;
        while let Some(&node) = self.queue.get(head)
            && let Node::Seen { depth, label } = self.nodes[node as usize]
            && (disagreeing.is_some() || 2 * depth + 1 < self.best)
        {
            head += 1;
            let links = &self.links[self.starts[node as usize]..self.starts[node as usize + 1]];
            self.meter.work(1 + links.len())?;
            for &(next, edge) in links {
                let label = label ^ self.flips[edge as usize];
                match self.nodes[next as usize] {
                    Node::Unseen => {
                        self.nodes[next as usize] = Node::Seen { depth: depth + 1, label };
                        self.queue.push(next);
                    }
                    Node::Seen { depth: other, label: known } if known != label => {
                        self.best = self.best.min(depth + other + 1);
                        if let Some(list) = disagreeing.as_mut().filter(|_| node < next) {
                            list.push([node, next]);
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
