//! One observable at several noise scales.

use super::{BaseNoise, Extrapolation, check_unitary, part};
use crate::ending::Squeeze;
use crate::{
    Backend, Error, Estimate, MemoryNeed, Method, MpsReport, Noise, Observable, Options, Placement,
    Progress, Run,
};
use ketlab_circuit::Circuit;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

pub struct Zne<'a> {
    pub circuit: &'a Circuit,
    pub observable: Observable,
    pub noise: BaseNoise,
    pub extrapolation: Extrapolation,
    /// Gives the shots for each scale, the seed, the backend and its limits.
    pub options: Options,
}

#[derive(Clone, Debug)]
pub struct ZneRun {
    pub ideal: f64,
    /// One for each factor.
    pub noisy: Vec<Estimate>,
    pub backend: Backend,
    /// Of the noisy values.
    pub method: Method,
    /// Of the run that was truncated most.
    pub mps: Option<MpsReport>,
}

impl Zne<'_> {
    /// The runs to make, the one without noise last.
    fn runs(&self) -> Vec<Options> {
        let scales = self.extrapolation.factors().into_iter();
        let scales = scales.map(|factor| self.noise.scaled(factor, self.circuit));
        let base = Options { observables: vec![self.observable.clone()], ..self.options.clone() };
        let mut ideal = Options { shots: 1, ..base.clone() };
        if self.noise.placement == Placement::End || self.noise.p == 0.0 {
            // Noise at the end changes only what is measured, so one state serves every scale.
            let fold = |noise: Noise| Squeeze::new(&noise.at_end).fold(&self.observable);
            ideal.observables.splice(..0, scales.map(fold));
            return vec![ideal];
        }
        let mut seeds = SplitMix64::seed_from_u64(base.seed);
        let noisy = |noise| Options { noise: Some(noise), seed: seeds.next_u64(), ..base.clone() };
        scales.map(noisy).chain([ideal]).collect()
    }

    pub fn memory_need(&self) -> MemoryNeed {
        let needs = self.runs().into_iter().map(|run| crate::memory_need(self.circuit, &run));
        needs.fold(MemoryNeed { least: 0, ample: 0 }, MemoryNeed::max)
    }

    pub fn run(&self, progress: Progress) -> Result<ZneRun, Error> {
        check_unitary(self.circuit)?;
        let (plan, mut runs) = (self.runs(), Vec::<Run>::new());
        let count = plan.len() as u32;
        for (mut options, index) in plan.into_iter().zip(0..) {
            // All runs use the backend that the first one chose, so that a record can name it.
            options.backend = runs.first().map_or(options.backend, |first| first.backend);
            let run = crate::run(self.circuit, &options, &part(progress, index, count))?;
            runs.push(Run { counts: Vec::new(), ..run });
        }
        let mut noisy: Vec<_> = runs.iter().flat_map(|run| &run.expectations).copied().collect();
        let reports = runs.iter().filter_map(|run| run.mps);
        Ok(ZneRun {
            ideal: noisy.pop().unwrap_or_default().value,
            noisy,
            backend: runs[0].backend,
            method: runs[0].method,
            mps: reports.min_by(|a, b| a.fidelity_estimate.total_cmp(&b.fidelity_estimate)),
        })
    }
}
