//! Layouts that need no swap, found by a bounded search with pruning by cost.

use rustc_hash::FxHashMap;

use crate::chip::Chip;
use crate::wires::Step;

/// No wire, or no physical qubit.
pub const NOWHERE: usize = usize::MAX;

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
    /// `read` are the wires that are measured after `steps`.
    pub fn new(steps: &mut dyn Iterator<Item = &Step>, read: &[usize], n_wires: usize) -> Self {
        let (mut partners, mut uses) = (vec![Vec::new(); n_wires], vec![[0.0; 2]; n_wires]);
        let mut places = FxHashMap::default();
        for step in steps {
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
        read.iter().for_each(|&wire| uses[wire][1] += 1.0);
        let (order, mut loners): (Vec<_>, Vec<_>) = (0..n_wires)
            .filter(|&wire| !partners[wire].is_empty() || uses[wire] != [0.0; 2])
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
    pub fn embed(&self, chip: &Chip, mut bound: f64) -> Option<Vec<usize>> {
        let (floors, mut best) = (self.floors(chip), None);
        let mut places = vec![NOWHERE; self.partners.len()];
        if self.order.is_empty() {
            return Some(places);
        }
        let mut is_taken = vec![false; chip.size()];
        let mut roots: Vec<usize> = (0..chip.size()).collect();
        let quality = |qubit: usize| {
            let link = chip.links[qubit].first().map_or(f64::INFINITY, |link| link.cost);
            link + chip.losses[qubit][1]
        };
        roots.sort_by(|&a, &b| quality(a).total_cmp(&quality(b)));
        // For each wire being placed: how many qubits it has tried, and the cost before it.
        let mut stack = vec![(0, 0.0)];
        for _ in 0..4000 + 500 * self.order.len() {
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
                && let Some(added) = self.added_cost(wire, qubit, &places, chip)
                && before + added + floors[depth + 1] < bound * (1.0 - 1e-9)
            {
                (places[wire], is_taken[qubit]) = (qubit, true);
                if depth + 1 < self.order.len() {
                    stack.push((0, before + added));
                } else {
                    (best, bound) = (Some(places.clone()), before + added);
                }
            }
        }
        best
    }
}
