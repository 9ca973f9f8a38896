//! Runs on the density matrix: everything is exact, and shots are drawn from its diagonal.

use super::shot::Shot;
use super::small::draw;
use super::{NoisyCircuit, Tally, count};
use crate::density::{Density, ideal_state};
use crate::meter::Meter;
use crate::walk::NEGLIGIBLE;
use crate::{DensityView, Distribution, Error, Estimate, Method, NoisyState, Options, Run, rank};
use std::collections::BTreeMap;

/// A probability up to this is a zero that was rounded.
const ZERO: f64 = 1e-15;
/// For [`rank::heaviest`].
const ROUNDING: f64 = 1e-22;
/// The shots that are drawn between two looks at the meter.
const BATCH: u64 = 1 << 12;

impl NoisyCircuit<'_> {
    pub(super) fn run_exactly(&self, options: &Options, meter: &Meter) -> Result<Run, Error> {
        let (program, qubits) = (&self.program, self.program.wires().len());
        let density = Density::new(program, self.noise, meter)?;
        let chances = density.probabilities(&program.qubits());
        let expect = |observable| {
            meter.work(64)?;
            Ok(Estimate::exact(density.expectation(observable)))
        };
        let viewed: Vec<usize> = (0..qubits.min(DensityView::MAX_QUBITS)).collect();
        let view = || DensityView { qubits: viewed.len(), matrix: density.matrix(&viewed) };
        let distribution = || self.distribution(&chances, options.listed_outcomes());
        Ok(Run {
            counts: self.shots_from(&chances, options.seed, meter)?.into_iter().collect(),
            distribution: options.exact_distribution.then(distribution).transpose()?,
            method: Method::DensityMatrix,
            expectations: options.observables.iter().map(expect).collect::<Result<_, Error>>()?,
            noisy: Some(self.summary(&density, &chances, options, meter)?),
            density: options.entanglement_views.then(view),
            ..Run::default()
        })
    }

    /// `chances` are by the values of the wires.
    pub(super) fn shots_from(
        &self,
        chances: &[f64],
        seed: u64,
        meter: &Meter,
    ) -> Result<Tally, Error> {
        let (mut shot, mut times) = (Shot::new(seed, &self.program), vec![0; chances.len()]);
        for start in (0..self.shots).step_by(BATCH as usize) {
            meter.work(2 * BATCH as usize)?;
            let outcomes = draw(chances.to_vec(), &mut shot.random);
            outcomes.take(BATCH.min(self.shots - start) as usize).for_each(|at| times[at] += 1);
        }
        let (mut tally, mut key, misreads) = (Tally::new(), String::new(), self.noise.misreads());
        for (outcome, mut left) in (0..).zip(times) {
            while left > 0 {
                let alike = if misreads { 1 } else { left };
                meter.work(shot.finish(self, outcome, &mut key))?;
                count(&mut tally, &key, alike);
                left -= alike;
            }
        }
        Ok(tally)
    }

    fn distribution(&self, chances: &[f64], top_k: usize) -> Result<Distribution, Error> {
        let (mut shot, mut key) = (Shot::new(0, &self.program), String::new());
        let mut by_key = BTreeMap::new();
        for (outcome, chance) in (0..).zip(chances) {
            shot.finish(self, outcome, &mut key);
            *by_key.entry(key.clone()).or_insert(0.0) += chance;
        }
        let top = rank::heaviest(top_k, NEGLIGIBLE, ROUNDING, |ranking| {
            for (key, &chance) in &by_key {
                ranking.offer(key, chance);
            }
            Ok(())
        })?;
        Ok(Distribution { top, missing: 0.0 })
    }

    fn summary(
        &self,
        density: &Density,
        chances: &[f64],
        options: &Options,
        meter: &Meter,
    ) -> Result<NoisyState, Error> {
        let (program, bloch) = (&self.program, density.bloch());
        let ideal = ideal_state::<f64>(program, meter, 0.0)?;
        let mut fidelity = density.fidelity(&program.qubits(), &ideal);
        let listed = if bloch.len() < 64 { chances } else { &[] };
        let mut top = rank::heaviest(options.top_k, ZERO, ROUNDING, |ranking| {
            for (values, &chance) in (0..).zip(listed) {
                ranking.offer(&program.index_of(values), chance);
            }
            Ok(())
        })?;
        for qubit in (0..bloch.len()).filter(|&qubit| program.wires()[qubit].is_none()) {
            let chance_of_one = (1.0 - bloch[qubit][2]) / 2.0;
            fidelity *= 1.0 - chance_of_one;
            top = rank::with_qubit(&top, qubit, chance_of_one, options.top_k, ZERO, ROUNDING)?;
        }
        Ok(NoisyState {
            top: top.into_iter().map(|(index, chance)| (index, Estimate::exact(chance))).collect(),
            fidelity: Estimate::exact(fidelity),
            bloch: options.state_views.then_some(bloch),
        })
    }
}
