//! Checks against a slow plain simulator and closed forms.

mod backends;
pub(crate) mod build;
mod chains;
mod density;
mod dynamic;
mod limits;
mod long_chains;
mod mitigation;
mod mixed;
mod noisy;
mod reference;
mod stabilizer;
mod unitary;
mod wide_cliffords;

use crate::dense::{Engine, Real};
use crate::{Options, Precision, Run};
use ketlab_circuit::Circuit;
use pulp::Simd;
use std::collections::BTreeMap;

fn options() -> Options {
    Options {
        shots: 1000,
        seed: 1,
        precision: Precision::F64,
        top_k: 1 << 12,
        exact_distribution: true,
        state_views: true,
        memory_limit: 1 << 32,
        ..Options::default()
    }
}

fn run(circuit: &Circuit, options: &Options) -> Run {
    crate::run(circuit, options, &|_, _| true).unwrap()
}

/// An engine for each vector width, with tiles so small that a few qubits need many passes.
fn engines<T: Real>() -> [Engine<T>; 6] {
    [
        Engine::default(),
        Engine::new(3, 1, |job| pulp::Arch::new().dispatch(job)),
        Engine::new(2, 0, |job| pulp::Scalar.vectorize(job)),
        Engine::new(4, 1, |job| pulp::Scalar128b.vectorize(job)),
        Engine::new(3, 0, |job| pulp::Scalar256b.vectorize(job)),
        Engine::new(4, 2, |job| pulp::Scalar512b.vectorize(job)),
    ]
}

/// The greatest difference between a run's exact distribution and the expected one.
fn distribution_error(run: &Run, expected: &BTreeMap<String, f64>) -> f64 {
    let mut difference = expected.clone();
    for (key, chance) in &run.distribution.as_ref().unwrap().top {
        *difference.entry(key.clone()).or_default() -= chance;
    }
    difference.values().fold(0.0, |worst, error| error.abs().max(worst))
}

/// Fails if a count is further from its expectation than chance allows, or its key is impossible.
fn assert_counts_fit(run: &Run, expected: &BTreeMap<String, f64>, shots: u64, context: &str) {
    assert!(run.counts.is_sorted_by(|a, b| a.0 < b.0), "{context}");
    assert_eq!(run.counts.iter().map(|(_, count)| count).sum::<u64>(), shots, "{context}");
    let counts: BTreeMap<_, _> = run.counts.iter().cloned().collect();
    for key in counts.keys() {
        assert!(expected.get(key).is_some_and(|&chance| chance > 1e-12), "{context}: drew {key}");
    }
    for (key, chance) in expected {
        let (count, mean) = (counts.get(key).copied().unwrap_or(0) as f64, chance * shots as f64);
        assert!(
            (count - mean).abs() <= 5.0 * mean.sqrt() + 5.0,
            "{context}: {key} came {count} times, not {mean}"
        );
    }
}
