//! The result, and how it is made from a simulator's run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use ketlab_circuit::{Language, Parsed};
use ketlab_sim::{
    Backend, DensityView, Estimate, MAX_LISTED_QUBITS, Method, MpsReport, Observable, Options,
    Precision, Run,
};
use num_complex::Complex64;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pictures, RunCircuit};
use crate::Bounded;
use crate::memory::MIB;

const BIT_ORDER: &str = "bit 0 and qubit 0 are rightmost; the first declared register is rightmost";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CircuitRun {
    pub n_qubits: usize,
    pub language: Language,
    pub backend: Backend,
    #[serde(default)]
    pub method: Method,
    pub precision: Precision,
    pub shots: u64,
    pub seed: u64,
    pub bit_order: String,
    /// Shots by outcome of the classical bits. Complete unless `max_counts` was set.
    pub counts: BTreeMap<String, u64>,
    /// How many different outcomes occurred.
    pub total_outcomes: usize,
    /// The exact probabilities of the `top_k` likeliest outcomes, likeliest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distribution: Option<IndexMap<String, f64>>,
    /// The total probability of the branches under 1e-12, which were dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distribution_missing: Option<f64>,
    /// Over all qubits, just before the final measurements. Null if shots follow different branches.
    pub probabilities: Option<Probabilities>,
    /// Null when `probabilities` is, and with noise.
    pub statevector: Option<Statevector>,
    /// ⟨ψ|ρ|ψ⟩, where ψ is the state without noise. Null without noise, or if shots follow different branches.
    pub fidelity_vs_ideal: Option<f64>,
    /// Its standard error, if it is an estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fidelity_stderr: Option<f64>,
    /// One for each of `observables`, just before the final measurements.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expectations: Vec<Expectation>,
    #[serde(flatten)]
    pub mps: Option<Truncation>,
    #[serde(flatten)]
    pub large: Option<LargeScale>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub density: Option<Density>,
    /// In bits. Entry k is for the cut between qubits k and k + 1, and null if it costs too much.
    /// Only a pure state has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entanglement_entropy: Option<Vec<Option<f64>>>,
    /// (x, y, z) of each qubit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bloch_vectors: Option<Vec<[f64; 3]>>,
    /// Every basis state with a probability above 0.001.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qsphere_states: Option<Vec<Amplitude>>,
    #[serde(flatten)]
    pub pictures: Pictures,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probabilities {
    pub total_basis_states: u64,
    pub shown: usize,
    pub top_states_by_probability: Vec<StateProbability>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StateProbability {
    pub index: u64,
    pub probability: f64,
    /// Present if the probability is an estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Expectation {
    /// In the sparse form.
    pub observable: String,
    pub value: f64,
    /// 0 if the value is exact.
    pub stderr: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Truncation {
    pub mps_max_bond_used: usize,
    pub mps_memory_mb: f64,
    /// The sum of the squared singular values that were dropped.
    pub mps_discarded_weight: f64,
    /// The product, over the truncations, of the weight that was kept.
    pub mps_fidelity_estimate: f64,
}

/// Takes the place of `probabilities` and `statevector` above 24 qubits on `mps` and `stabilizer`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LargeScale {
    pub large_scale: bool,
    pub k_requested: usize,
    /// Likeliest first, with no zeros. From the counts if the run is noisy or dynamic.
    pub top_k_states: Vec<TopState>,
    /// Present if the list comes from a beam search: whether it is proven that no state was missed
    /// that is likelier than the last. The probabilities are the state's own either way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_k_proven: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TopState {
    pub state: String,
    pub probability: f64,
    /// Present if the probability is an estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<f64>,
}

/// The density matrix of the first `n_qubits` qubits, at most 5, with any others traced out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Density {
    pub n_qubits: usize,
    /// The real parts, by row and then column.
    pub re: Vec<Vec<f64>>,
    pub im: Vec<Vec<f64>>,
    /// The trace of its square: 1 for a pure state.
    pub purity: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Statevector {
    /// Those with a magnitude above 1e-10.
    pub total_nonzero_amplitudes: u64,
    pub shown: usize,
    pub top_amplitudes_by_magnitude: Vec<Amplitude>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Amplitude {
    pub state: String,
    pub re: f64,
    pub im: f64,
    pub abs: f64,
    /// In radians, from -π to π.
    pub phase: f64,
}

impl CircuitRun {
    pub(super) fn new(
        request: &RunCircuit,
        parsed: &Parsed,
        options: &Options,
        run: Run,
        pictures: Pictures,
    ) -> Self {
        let n_qubits = parsed.circuit.n_qubits();
        let is_sampled = request.is_noisy() || parsed.circuit.is_dynamic();
        let top_states = top_states(&run, n_qubits, options, is_sampled);
        let probabilities = Probabilities::new(&run, top_states.as_deref(), n_qubits);
        let large = top_states.filter(|_| n_qubits > MAX_LISTED_QUBITS).map(|top_k_states| {
            let top_k_proven = run.mps.filter(|_| !is_sampled).map(|mps| !mps.top_is_unproven);
            LargeScale { large_scale: true, k_requested: options.top_k, top_k_states, top_k_proven }
        });
        let bloch_vectors = run.bloch().filter(|_| request.include_state_views).map(<[_]>::to_vec);
        let Run { counts, distribution, state, noisy, .. } = run;
        let views = state.as_ref().and_then(|state| state.views.as_ref());
        let fidelity = noisy.as_ref().map(|noisy| noisy.fidelity);
        let expectation = |(observable, Estimate { value, stderr }): (&Observable, Estimate)| {
            Expectation { observable: observable.to_string(), value, stderr }
        };
        let statevector = state.as_ref().filter(|_| large.is_none()).map(|state| Statevector {
            total_nonzero_amplitudes: state.nonzero,
            shown: state.top.len(),
            top_amplitudes_by_magnitude: amplitudes(&state.top, n_qubits),
        });
        Self {
            n_qubits,
            language: parsed.language,
            backend: run.backend,
            method: run.method,
            precision: if run.method.has_f32() { options.precision } else { Precision::F64 },
            shots: options.shots,
            seed: options.seed,
            bit_order: BIT_ORDER.to_owned(),
            total_outcomes: counts.len(),
            counts: most_frequent(counts, request.max_counts),
            distribution_missing: distribution.as_ref().map(|exact| exact.missing),
            distribution: distribution.map(|exact| exact.top.into_iter().collect()),
            probabilities: probabilities.filter(|_| large.is_none()),
            statevector,
            fidelity_vs_ideal: fidelity.map(|fidelity| fidelity.value),
            fidelity_stderr: fidelity.and_then(stderr),
            expectations: options
                .observables
                .iter()
                .zip(run.expectations)
                .map(expectation)
                .collect(),
            mps: run.mps.map(Truncation::new),
            large,
            density: run.density.as_ref().map(Density::new),
            entanglement_entropy: run.entropies,
            bloch_vectors,
            qsphere_states: views
                .filter(|_| request.include_state_views)
                .map(|views| amplitudes(&views.qsphere, n_qubits)),
            pictures,
        }
    }
}

fn stderr(estimate: Estimate) -> Option<f64> {
    (estimate.stderr > 0.0).then_some(estimate.stderr)
}

/// The likeliest states by name, where the engine gives them so or is of large scale.
fn top_states(
    run: &Run,
    n_qubits: usize,
    options: &Options,
    is_sampled: bool,
) -> Option<Vec<TopState>> {
    let is_large = run.backend != Backend::Dense && n_qubits > MAX_LISTED_QUBITS;
    let from_counts = || ketlab_sim::commonest(&run.counts, options.top_k);
    let states = run.top_states.clone().or_else(|| (is_large && is_sampled).then(from_counts))?;
    let shots = options.shots as f64;
    let state = |(state, probability): (String, f64)| {
        // A share of 1 is no more certain than one that is a shot short of it.
        let variance = probability * (1.0 - probability).max(1.0 / shots) / shots;
        TopState { state, probability, stderr: is_sampled.then(|| variance.sqrt()) }
    };
    Some(states.into_iter().map(state).collect())
}

impl Probabilities {
    fn new(run: &Run, named: Option<&[TopState]>, n_qubits: usize) -> Option<Self> {
        let total_basis_states = 1u64.checked_shl(n_qubits as u32)?;
        let entry = |index, probability, stderr| StateProbability { index, probability, stderr };
        let top: Vec<_> = match (&run.state, named, &run.noisy) {
            (Some(state), ..) => state
                .top
                .iter()
                .map(|&(index, value)| entry(index, value.norm_sqr(), None))
                .collect(),
            (_, Some(named), _) => named
                .iter()
                .map(|one| entry(index_of(&one.state), one.probability, one.stderr))
                .collect(),
            (.., noisy) => noisy
                .as_ref()?
                .top
                .iter()
                .map(|&(index, chance)| entry(index, chance.value, stderr(chance)))
                .collect(),
        };
        Some(Self { total_basis_states, shown: top.len(), top_states_by_probability: top })
    }
}

impl Truncation {
    fn new(report: MpsReport) -> Self {
        Self {
            mps_max_bond_used: report.max_bond_used,
            mps_memory_mb: report.memory_bytes as f64 / MIB as f64,
            mps_discarded_weight: report.discarded_weight,
            mps_fidelity_estimate: report.fidelity_estimate,
        }
    }
}

impl Density {
    fn new(DensityView { qubits, matrix }: &DensityView) -> Self {
        let parts = |part: fn(&Complex64) -> f64| {
            matrix.outer_iter().map(|row| row.iter().map(part).collect()).collect()
        };
        Self {
            n_qubits: *qubits,
            re: parts(|entry| entry.re),
            im: parts(|entry| entry.im),
            purity: matrix.iter().map(Complex64::norm_sqr).sum(),
        }
    }
}

fn index_of(state: &str) -> u64 {
    u64::from_str_radix(state, 2).unwrap_or(0)
}

impl Amplitude {
    /// The index and the value, as plots take them.
    pub fn point(&self) -> (u64, Complex64) {
        (index_of(&self.state), Complex64::new(self.re, self.im))
    }
}

fn amplitudes(points: &[(u64, Complex64)], n_qubits: usize) -> Vec<Amplitude> {
    let entry = |&(index, Complex64 { re, im }): &(u64, Complex64)| Amplitude {
        state: format!("{index:0n_qubits$b}"),
        re,
        im,
        abs: libm::hypot(re, im),
        phase: libm::atan2(im, re),
    };
    points.iter().map(entry).collect()
}

/// The `limit` largest counts; ties go to the lower key.
fn most_frequent(
    mut counts: Vec<(String, u64)>,
    limit: Option<Bounded<1>>,
) -> BTreeMap<String, u64> {
    if let Some(Bounded(limit)) = limit.filter(|limit| limit.0 < counts.len() as u64) {
        counts.sort_by_key(|(_, count)| Reverse(*count));
        counts.truncate(limit as usize);
    }
    counts.into_iter().collect()
}
