//! Matches events to their neighbours and to the boundary, with radii that prove it safe.
//!
//! No ball here is wider than the lightest edge at its centre, so two can overlap only across an
//! edge that joins their centres, and those edges are checked. The radii are thus a feasible dual
//! solution in which every matched edge is tight. If all events are matched, that certifies the
//! minimum; otherwise blossom carries on from it, and may undo any of these pairs.

use crate::flood::{FIRST, Link, VACANT, WALL};
use crate::graph::Arcs;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Start {
    /// Always even, as blossom needs of the balls that it starts to grow.
    pub radius: u32,
    /// The ball it is matched to, or [`VACANT`].
    pub mate: u32,
    /// An arc of the edge to its mate, in either direction.
    arc: u32,
    /// Where its contacts end; they begin where those of the ball before it end.
    contacts_end: u32,
}

impl Start {
    pub fn link(&self, arcs: &Arcs, from: u32) -> Link {
        let arc = self.arc as usize;
        let (observables, length) = (arcs.observables[arc], arcs.weights[arc].into());
        Link { from, to: self.mate, observables, length }
    }
}

#[derive(Debug, Default)]
pub(crate) struct HeadStart {
    /// Indexed by ball.
    pub starts: Vec<Start>,
    /// The arcs from each event to another or to the boundary, with the ball at the far end.
    contacts: Vec<(u32, u32)>,
}

impl HeadStart {
    /// Leaves each event unmatched, with no radius.
    #[cfg(test)]
    pub fn skip(&mut self, events: usize) {
        self.starts = vec![Start::default(); FIRST as usize + events];
    }

    /// Returns how many events are left unmatched. `owners` must give each event's ball.
    pub fn run(&mut self, arcs: &Arcs, events: &[u32], owners: &[u32]) -> usize {
        self.find_contacts(arcs, events, owners);
        let mut unmatched = events.len();
        for (ball, &node) in (FIRST as usize..).zip(events) {
            if self.starts[ball].mate != VACANT {
                continue;
            }
            // Grow until something is in the way, preferring a ball that is free to be matched.
            let mut nearest = (arcs.lightest[node as usize], true, VACANT, 0);
            let range = self.starts[ball - 1].contacts_end..self.starts[ball].contacts_end;
            for &(arc, other) in &self.contacts[range.start as usize..range.end as usize] {
                let Start { radius, mate, .. } = self.starts[other as usize];
                let (room, taken) = (arcs.weights[arc as usize] - radius, mate != VACANT);
                if (room, taken) < (nearest.0, nearest.1) {
                    nearest = (room, taken, other, arc);
                }
            }
            let (radius, taken, mate, arc) = nearest;
            self.starts[ball].radius = radius;
            if !taken {
                self.starts[ball] = Start { mate, arc, ..self.starts[ball] };
                unmatched -= 1;
                if mate != WALL {
                    let other = &mut self.starts[mate as usize];
                    (other.mate, other.arc) = (ball as u32, arc);
                    unmatched -= 1;
                }
            }
        }
        unmatched
    }

    /// Lists the contacts, and grows each ball halfway to its nearest neighbouring event.
    fn find_contacts(&mut self, arcs: &Arcs, events: &[u32], owners: &[u32]) {
        self.starts.clear();
        self.starts.extend([Start::default(); FIRST as usize]);
        let mut end = 0;
        for &node in events {
            let range = arcs.leaving(node);
            if self.contacts.len() < end + range.len() {
                self.contacts.resize(end + range.len(), (0, 0));
            }
            let mut radius = arcs.lightest[node as usize];
            let edges = arcs.heads[range.clone()].iter().zip(&arcs.weights[range.clone()]);
            // Writing every arc and keeping a few costs less than a branch that cannot be predicted.
            for (arc, (&head, &weight)) in range.zip(edges) {
                let owner = owners[head as usize];
                self.contacts[end] = (arc as u32, owner);
                end += usize::from(owner != VACANT);
                radius = radius.min(weight >> u32::from(owner >= FIRST));
            }
            self.starts.push(Start { radius, mate: VACANT, arc: 0, contacts_end: end as u32 });
        }
    }
}
