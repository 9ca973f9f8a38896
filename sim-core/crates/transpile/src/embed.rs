//! Layouts that need no swap, found by a bounded search with pruning by cost.

use rustc_hash::FxHashMap;

use crate::blocks::Blocks;
use crate::chip::Chip;
use crate::graph::hops;
use crate::lower::Measurement;
use crate::wires::Step;
use crate::{Error, Meter};

/// No wire, or no physical qubit.
pub const NOWHERE: usize = usize::MAX;

/// From this many wires on, the search gains by knowing distances.
const FAR: usize = 7;

/// What a circuit asks of the qubits that its wires are put on.
pub struct Demand {
    /// For each wire, those it shares CZs with, and how many.
    pub partners: Vec<Vec<(usize, f64)>>,
    /// For each wire, its turns and its measurements.
    uses: Vec<[f64; 2]>,
    /// The wires with partners, each as closely tied to those before it as can be.
    pub order: Vec<usize>,
    /// The other wires in use.
    pub loners: Vec<usize>,
}

impl Demand {
    pub fn new(blocks: &Blocks, read: &[Measurement]) -> Self {
        let n_wires = blocks.n_wires;
        let (mut partners, mut uses) = (vec![Vec::new(); n_wires], vec![[0.0; 2]; n_wires]);
        let mut places = FxHashMap::default();
        for step in blocks.steps() {
            match *step {
                Step::Turn(wire, _) => uses[wire][0] += 1.0,
                Step::Measure { wire, .. } | Step::Reset(wire) => uses[wire][1] += 1.0,
                Step::Cz([a, b]) => {
                    for (wire, other) in [(a, b), (b, a)] {
                        let place = *places.entry((wire, other)).or_insert_with(|| {
                            partners[wire].push((other, 0.0));
                            partners[wire].len() - 1
                        });
                        partners[wire][place].1 += 1.0;
                    }
                }
                // A wire that is only in barriers still needs a qubit.
                Step::Barrier(ref wires) => {
                    wires.iter().for_each(|&wire| uses[wire][0] = f64::max(uses[wire][0], 1.0));
                }
            }
        }
        for &(wire, _) in read {
            uses[wire][1] += 1.0;
        }
        let (order, mut loners): (Vec<_>, Vec<_>) = (0..n_wires)
            .filter(|&wire| !partners[wire].is_empty() || uses[wire][0] + uses[wire][1] > 0.0)
            .partition(|&wire| !partners[wire].is_empty());
        // A circuit that measures nothing is likely to have all its qubits read.
        if read.is_empty() {
            order.iter().chain(&loners).for_each(|&wire| uses[wire][1] += 1.0);
        }
        loners.sort_by(|&a, &b| uses[b][1].total_cmp(&uses[a][1]));
        Self { partners, uses, order, loners }
    }

    /// Puts `order` in its order, which takes time quadratic in its length.
    pub fn sorted(mut self) -> Self {
        // Partners already in the order, then the place of the latest.
        let mut ties = vec![(0, 0); self.partners.len()];
        for place in 0..self.order.len() {
            let rank = |&k: &usize| (ties[self.order[k]], self.partners[self.order[k]].len());
            let next = (place..self.order.len()).rev().max_by_key(rank).unwrap_or(place);
            self.order.swap(place, next);
            for &(partner, _) in &self.partners[self.order[place]] {
                ties[partner] = (ties[partner].0 + 1, place);
            }
        }
        self
    }

    /// The loss of the turns and measurements of `wire`, were it on `qubit`.
    pub fn own_cost(&self, wire: usize, qubit: usize, chip: &Chip) -> f64 {
        self.uses[wire][0] * chip.losses[qubit][0] + self.uses[wire][1] * chip.losses[qubit][1]
    }

    /// What `wire` on `qubit` adds to the cost of those placed, if it is coupled to its partners.
    fn added_cost(&self, wire: usize, qubit: usize, places: &[usize], chip: &Chip) -> Option<f64> {
        let mut placed = self.partners[wire].iter().filter(|(other, _)| places[*other] != NOWHERE);
        placed.try_fold(self.own_cost(wire, qubit, chip), |cost, &(other, czs)| {
            Some(cost + czs * chip.link(qubit, places[other])?.cost)
        })
    }

    /// The cost of the wires with partners, if each stays on the qubit of its own number.
    pub fn cost_in_place(&self, chip: &Chip) -> f64 {
        let mut places = vec![NOWHERE; self.partners.len()];
        let costs = self.order.iter().map(|&wire| {
            places[wire] = wire;
            self.added_cost(wire, wire, &places, chip).unwrap_or(f64::INFINITY)
        });
        costs.sum()
    }

    /// Gives each wire in use that has no partner the best qubit left.
    pub fn with_loners(&self, mut places: Vec<usize>, chip: &Chip) -> Vec<usize> {
        let mut wire_on = wires_on(&places, chip.size());
        for &wire in &self.loners {
            let cost = |qubit: usize| self.own_cost(wire, qubit, chip);
            let free = (0..chip.size()).filter(|&qubit| wire_on[qubit] == NOWHERE);
            places[wire] =
                free.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("the wires fit");
            wire_on[places[wire]] = wire;
        }
        places
    }

    /// For each place in `order`, a cost that the wires from there on cannot go below.
    fn floors(&self, chip: &Chip) -> Vec<f64> {
        let least = |costs: &mut dyn Iterator<Item = f64>| costs.fold(f64::INFINITY, f64::min);
        let link = least(&mut chip.links.iter().filter_map(|links| Some(links.first()?.cost)));
        let own = [0, 1].map(|k| least(&mut chip.losses.iter().map(|losses| losses[k])));
        let mut floors = vec![0.0; self.order.len() + 1];
        let mut is_later = vec![false; self.partners.len()];
        for (place, &wire) in self.order.iter().enumerate().rev() {
            let earlier = self.partners[wire].iter().filter(|(other, _)| !is_later[*other]);
            let czs: f64 = earlier.map(|(_, czs)| czs).sum();
            let [turns, reads] = self.uses[wire];
            floors[place] = floors[place + 1] + czs * link + turns * own[0] + reads * own[1];
            is_later[wire] = true;
        }
        floors
    }

    /// The cheapest qubits found for the wires with partners, if they cost less than `bound`.
    pub fn embed(
        &self,
        chip: &Chip,
        mut bound: f64,
        meter: Meter,
    ) -> Result<Option<Vec<usize>>, Error> {
        let (floors, mut best) = (self.floors(chip), None);
        let mut places = vec![NOWHERE; self.partners.len()];
        if self.order.is_empty() {
            return Ok(Some(places));
        }
        let mut is_taken = vec![false; chip.size()];
        let mut roots: Vec<usize> = (0..chip.size()).collect();
        let quality = |qubit: usize| {
            let link = chip.links[qubit].first().map_or(f64::INFINITY, |link| link.cost);
            link + chip.losses[qubit][1]
        };
        roots.sort_by(|&a, &b| quality(a).total_cmp(&quality(b)));
        // No wire can be further from the first on the chip than in the circuit. This brings a long
        // ring back to where it began.
        let (reach, mut from_first) = (hops(&self.partners, |p| p.0, self.order[0]), Vec::new());
        // For each wire being placed: how many qubits it has tried, and the cost before it.
        let mut stack = vec![(0, 0.0)];
        for round in 0..4000 + (500 + self.order.len()) * self.order.len() {
            meter.tick(round)?;
            let Some(depth) = stack.len().checked_sub(1) else { break };
            let (wire, (tried, before)) = (self.order[depth], stack[depth]);
            stack[depth].0 += 1;
            if places[wire] != NOWHERE {
                is_taken[std::mem::replace(&mut places[wire], NOWHERE)] = false;
            }
            let partners = &self.partners[wire];
            let candidate = match partners.iter().find(|(other, _)| places[*other] != NOWHERE) {
                Some(&(other, _)) => chip.links[places[other]].get(tried).map(|link| link.to),
                None => roots.get(tried).copied(),
            };
            let Some(qubit) = candidate else {
                stack.pop();
                continue;
            };
            if !is_taken[qubit]
                && chip.links[qubit].len() >= partners.len()
                && (depth < FAR || from_first[qubit] <= reach[wire])
                && let Some(added) = self.added_cost(wire, qubit, &places, chip)
                && before + added + floors[depth + 1] < bound * (1.0 - 1e-9)
            {
                (places[wire], is_taken[qubit]) = (qubit, true);
                if depth == 0 {
                    from_first.clear();
                } else if depth + 1 == FAR && from_first.is_empty() {
                    from_first = hops(&chip.links, |link| link.to, places[self.order[0]]);
                }
                if depth + 1 < self.order.len() {
                    stack.push((0, before + added));
                } else {
                    (best, bound) = (Some(places.clone()), before + added);
                }
            }
        }
        Ok(best)
    }
}

/// For each physical qubit, the wire that `places` puts on it or [`NOWHERE`].
pub fn wires_on(places: &[usize], size: usize) -> Vec<usize> {
    let mut wire_on = vec![NOWHERE; size];
    for (wire, &qubit) in places.iter().enumerate().filter(|(_, qubit)| **qubit < size) {
        wire_on[qubit] = wire;
    }
    wire_on
}
