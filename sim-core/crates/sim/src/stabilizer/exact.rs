//! The tableau as a backend of `walk`, which sums a dynamic circuit over its branches.

use super::expect::Settled;
use super::gates::Recogniser;
use super::plan::{Plan, not_clifford};
use super::support::Support;
use super::tableau::Tableau;
use crate::meter::Meter;
use crate::walk::{Backend, Bits, Random, Segment};
use crate::{Error, Observable};
use ketlab_circuit::Span;
use rand::SeedableRng;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The most coins of a branch whose outcomes are added to those of other branches.
const MOST_COINS: usize = 22;

pub(super) struct Walker<'p> {
    tableau: Tableau,
    recogniser: Recogniser,
    plan: &'p Plan<'p>,
    meter: &'p Meter<'p>,
}

impl<'p> Walker<'p> {
    pub fn new(plan: &'p Plan<'p>, meter: &'p Meter<'p>) -> Self {
        let tableau = Tableau::new(plan.program.n_wires());
        Self { tableau, recogniser: Recogniser::default(), plan, meter }
    }

    fn support(&self, wires: &[usize]) -> Result<Support, Error> {
        let images: Vec<_> = wires.iter().map(|&wire| self.tableau.z(wire)).collect();
        Support::new(&images, self.meter)
    }

    /// Which products of rows have definite values, and those values: the same for every tableau
    /// of one state.
    fn relations(&self, tableau: &Tableau) -> Result<Support, Error> {
        Support::new(&tableau.rows.iter().collect::<Vec<_>>(), self.meter)
    }
}

impl Backend for Walker<'_> {
    type Saved = Tableau;
    type Outcome = Bits;

    fn meter(&self) -> &Meter<'_> {
        self.meter
    }

    fn restart(&mut self) {
        self.tableau = Tableau::new(self.tableau.n_wires());
    }

    fn apply(&mut self, segment: &Segment, _: f64) -> Result<(), Error> {
        let mut work = 0;
        for gate in &segment.gates {
            let ops = self.recogniser.place(gate, &self.plan.program);
            for op in ops.ok_or_else(|| not_clifford(gate, Span::default()))? {
                work += self.tableau.apply(op);
            }
        }
        self.meter.work(work)
    }

    fn chances(&self, wire: usize) -> Result<[f64; 2], Error> {
        let outcome = self.tableau.z(wire).outcome();
        Ok(outcome.map_or([0.5; 2], |one| [f64::from(!one), f64::from(one)]))
    }

    fn collapse(&mut self, wire: usize, outcome: bool, _: f64) -> Result<(), Error> {
        self.meter.work(self.tableau.collapse(wire, outcome))
    }

    fn clear(&mut self, wire: usize) {
        self.tableau.clear(wire);
    }

    fn sample(
        &self,
        wires: &[usize],
        shots: u64,
        random: &mut Random,
    ) -> Result<Vec<(Bits, u64)>, Error> {
        self.support(wires)?.sample(shots, random, self.meter)
    }

    fn for_each_chance(
        &self,
        wires: &[usize],
        mut visit: impl FnMut(Bits, f64),
    ) -> Result<(), Error> {
        let support = self.support(wires)?;
        if support.rank > MOST_COINS {
            let limit = format!("{} outcomes of one branch", 1 << MOST_COINS);
            return Err(Error::TooManyBranches { limit });
        }
        support.for_lowest(u64::MAX, self.meter, &mut |outcome| visit(outcome, support.chance()))
    }

    fn likeliest(&self, wires: &[usize], top_k: usize) -> Result<Vec<(Bits, f64)>, Error> {
        self.support(wires)?.lowest(top_k, self.meter)
    }

    fn expectations(&self, observables: &[Observable]) -> Result<Vec<f64>, Error> {
        let state = Settled { plan: self.plan, tableau: &self.tableau, meter: self.meter };
        let estimates = state.estimates(observables, &mut Random::seed_from_u64(0))?;
        Ok(estimates.into_iter().map(|estimate| estimate.value).collect())
    }

    fn saved_bytes(&self) -> u64 {
        Tableau::bytes(self.tableau.n_wires())
    }

    fn save(&self) -> Result<Tableau, Error> {
        Ok(self.tableau.clone())
    }

    fn restore(&mut self, saved: &Tableau) -> Result<(), Error> {
        self.tableau.clone_from(saved);
        Ok(())
    }

    /// The state is exact, but sums of chances round.
    fn noise(&self) -> f64 {
        1e-28
    }

    fn fingerprint(&self) -> Result<f64, Error> {
        Ok(FxBuildHasher.hash_one(self.relations(&self.tableau)?) as f64)
    }

    fn equals(&self, saved: &Tableau) -> Result<bool, Error> {
        Ok(self.relations(saved)? == self.relations(&self.tableau)?)
    }
}
