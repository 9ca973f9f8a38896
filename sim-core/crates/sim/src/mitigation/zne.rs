//! One observable at several noise scales.

use super::{BaseNoise, Extrapolation, check_unitary, stage};
use crate::{Backend, Error, Estimate, MemoryNeed, Method, Observable, Options, Placement};
use crate::{Channel, Pauli, Progress, Run};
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
    /// The lowest of all the runs.
    pub mps_fidelity_estimate: Option<f64>,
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
            ideal
                .observables
                .splice(..0, scales.map(|noise| folded(&self.observable, &noise.at_end)));
            return vec![ideal];
        }
        let mut seeds = SplitMix64::seed_from_u64(base.seed);
        let noisy = |noise| Options { noise: Some(noise), seed: seeds.next_u64(), ..base.clone() };
        scales.map(noisy).chain([ideal]).collect()
    }

    pub fn memory_need(&self) -> MemoryNeed {
        let needs = self.runs().into_iter().map(|run| crate::memory_need(self.circuit, &run));
        needs.fold(MemoryNeed { least: 0, ample: 0 }, |a, b| MemoryNeed {
            least: a.least.max(b.least),
            ample: a.ample.max(b.ample),
        })
    }

    pub fn run(&self, progress: Progress) -> Result<ZneRun, Error> {
        check_unitary(self.circuit)?;
        let (plan, mut runs) = (self.runs(), Vec::<Run>::new());
        let count = plan.len() as u32;
        for (mut options, index) in plan.into_iter().zip(0..) {
            // All runs use the backend that the first one chose, so that a record can name it.
            options.backend = runs.first().map_or(options.backend, |first| first.backend);
            let run = crate::run(self.circuit, &options, &stage(progress, index, count))?;
            runs.push(Run { counts: Vec::new(), ..run });
        }
        let mut noisy: Vec<_> = runs.iter().flat_map(|run| &run.expectations).copied().collect();
        let fidelities = runs.iter().filter_map(|run| Some(run.mps?.fidelity_estimate));
        Ok(ZneRun {
            ideal: noisy.pop().unwrap_or_default().value,
            noisy,
            backend: runs[0].backend,
            method: runs[0].method,
            mps_fidelity_estimate: fidelities.reduce(f64::min),
        })
    }
}

/// What gives, before a model's `channels`, the expectation that `observable` has after them.
fn folded(observable: &Observable, channels: &[Channel]) -> Observable {
    let (mut scales, mut shift) = ([1.0; 3], 0.0);
    for channel in channels {
        let (factors, offset) = match *channel {
            Channel::Pauli([x, y, z]) => ([y + z, x + z, x + y].map(|flip| 1.0 - 2.0 * flip), 0.0),
            Channel::Damping(p) => ([(1.0 - p).sqrt(), (1.0 - p).sqrt(), 1.0 - p], p),
        };
        scales = [0, 1, 2].map(|axis| scales[axis] * factors[axis]);
        shift = shift * factors[2] + offset;
    }
    scales[Pauli::Z as usize] += shift;
    let mut terms = observable.terms.clone();
    for term in &mut terms {
        term.weight *=
            term.factors.iter().map(|&(_, pauli)| scales[pauli as usize]).product::<f64>();
    }
    Observable { terms, decay: if shift == 0.0 { 0.0 } else { shift / scales[Pauli::Z as usize] } }
}
