//! Runs on trajectories, each of which gives a shot and a term of every mean.
//!
//! The largest of many estimates are too large, as a rule. So the first trajectories only choose
//! which probabilities to estimate, and the rest estimate them.

use super::forest::Forest;
use super::survey::{Chances, Findings, Survey};
use super::{NoisyCircuit, merge};
use crate::density::ideal_state;
use crate::ending::tomography;
use crate::meter::Meter;
use crate::{
    DensityView, Error, Estimate, Method, NoisyState, Observable, Options, Pauli, Precision, Run,
    rank,
};
use std::collections::BTreeMap;

/// A quarter of the trajectories choose, up to this many.
const MOST_CHOOSING: u64 = 1 << 15;
/// An estimate of a probability up to this is a zero that was rounded, in f64 and in f32.
const ZERO: [f64; 2] = [1e-20, 1e-12];

impl NoisyCircuit<'_> {
    pub(super) fn run_sampled(&self, options: &Options, meter: &Meter) -> Result<Run, Error> {
        if options.exact_distribution {
            return Err(Error::Unsupported(format!(
                "with noise during the circuit, an exact distribution needs at most {} qubits and \
                 no mid-circuit measurement, reset or classical control; leave out \
                 exact_distribution and use the sampled counts",
                crate::MAX_DENSITY_QUBITS
            )));
        }
        let forest = Forest::new(self, options.seed, options.memory_limit, meter)?;
        let mut run = Run { method: Method::Trajectories, ..Run::default() };
        let findings = if self.compares {
            self.compare(&forest, options, &mut run, meter)?
        } else {
            let survey = Survey::new(&self.program, &options.observables, None);
            let (tally, findings) = forest.harvest(0..self.shots, &survey)?;
            run.counts = tally.into_iter().collect();
            findings
        };
        let means = findings.expectations.iter().zip(&options.observables);
        run.expectations = means.map(|(mean, observable)| mean.of_observable(observable)).collect();
        Ok(run)
    }

    /// Fills in the counts, and all that is said of the mixed state.
    fn compare(
        &self,
        forest: &Forest,
        options: &Options,
        run: &mut Run,
        meter: &Meter,
    ) -> Result<Findings, Error> {
        let (program, qubits) = (&self.program, self.program.wires().len());
        let ideal = match self.precision {
            Precision::F64 => ideal_state::<f64>(program, meter, 0.0)?,
            Precision::F32 => ideal_state::<f32>(program, meter, 0.0)?,
        };
        let zero = ZERO[usize::from(self.precision == Precision::F32)];

        // The views are only drawn, so the first trajectories are enough for them.
        let mut observables = options.observables.clone();
        let axes = |qubit| [Pauli::X, Pauli::Y, Pauli::Z].map(|pauli| vec![(qubit, pauli)]);
        let bloch = (0..qubits).filter(|_| options.state_views).flat_map(axes);
        observables.extend(bloch.map(Observable::of));
        let (viewed, first_string) = (qubits.min(DensityView::MAX_QUBITS), observables.len());
        observables.extend(tomography::probes(viewed).filter(|_| options.entanglement_views));

        let choosing = self.shots.div_ceil(4).min(MOST_CHOOSING);
        let survey = Survey::new(program, &observables, Some((&ideal, Chances::All)));
        let (tally, first) = forest.harvest(0..choosing, &survey)?;
        let places = if qubits < 64 { 2 * options.top_k + 8 } else { 0 };
        let chosen = rank::heaviest(places, zero * choosing as f64, zero, |ranking| {
            (0..).zip(&first.totals).for_each(|(values, &total)| ranking.offer(&values, total));
            meter.work(first.totals.len() / 8)
        })?;
        let chosen: Vec<u64> = chosen.into_iter().map(|(values, _)| values).collect();

        // A lone shot is followed by a trajectory that gives none.
        let (rest, against) = (choosing..self.shots.max(2), (&*ideal, Chances::Of(&chosen)));
        let survey = Survey::new(program, &options.observables, Some(against));
        let (more, mut findings) = forest.harvest(rest, &survey)?;
        findings.merge(&first);
        run.counts = if self.shots > 1 { merge(tally, more) } else { tally }.into_iter().collect();

        let estimates = chosen.iter().zip(&findings.chances);
        let estimates: BTreeMap<u64, Estimate> = estimates
            .map(|(&values, mean)| (program.index_of(values), mean.estimate(findings.peak)))
            .collect();
        let top = rank::heaviest(options.top_k, zero, zero, |ranking| {
            // A chosen state can occur, so it is listed even if no later trajectory reached it.
            for (index, chance) in &estimates {
                ranking.offer(index, chance.value.max(2.0 * zero));
            }
            Ok(())
        })?;
        let values: Vec<_> = first.expectations.iter().map(|mean| mean.estimate(0.0)).collect();
        let (bloch, _) = values[options.observables.len()..first_string].as_chunks();
        run.noisy = Some(NoisyState {
            top: top.into_iter().map(|(index, _)| (index, estimates[&index])).collect(),
            fidelity: findings.fidelity.of_chance(),
            bloch: options.state_views.then(|| {
                bloch.iter().map(|axes: &[Estimate; 3]| axes.map(|axis| axis.value)).collect()
            }),
        });
        run.density =
            options.entanglement_views.then(|| tomography::view(viewed, &values[first_string..]));
        Ok(findings)
    }
}
