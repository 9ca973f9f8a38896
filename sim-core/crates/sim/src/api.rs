//! What a run takes and what it gives.

use crate::{Noise, Observable};
use ndarray::Array2;
use num_complex::Complex64;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Up to this many qubits, every backend lists states by their indices.
pub const MAX_LISTED_QUBITS: usize = 24;

/// The floating-point type of the amplitudes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    F64,
    F32,
}

/// How the state is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Auto,
    #[default]
    Dense,
    Mps,
    Stabilizer,
}

/// What a backend did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    #[default]
    StateVector,
    DensityMatrix,
    Trajectories,
    MatrixProductState,
    MatrixProductTrajectories,
    Tableau,
}

impl Method {
    /// The others compute in f64, whatever is asked.
    pub fn has_f32(self) -> bool {
        matches!(self, Self::StateVector | Self::Trajectories)
    }
}

/// Told `(done, total)` as work goes on, possibly from any thread; answers false to stop it.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) -> bool + Sync);

#[derive(Clone, Debug)]
pub struct Options {
    pub shots: u64,
    pub seed: u64,
    pub precision: Precision,
    /// How many amplitudes, and how many exact probabilities, to list.
    pub top_k: usize,
    pub exact_distribution: bool,
    /// How many exact probabilities to list, if not `top_k`.
    pub distribution_size: Option<usize>,
    pub state_views: bool,
    /// Asks for [`Run::density`] and [`Run::entropies`].
    pub entanglement_views: bool,
    /// In bytes.
    pub memory_limit: u64,
    pub backend: Backend,
    /// The largest bond of a matrix product state. Without it the bond grows as the circuit needs.
    pub max_bond: Option<usize>,
    pub noise: Option<Noise>,
    pub observables: Vec<Observable>,
}

impl Options {
    pub(crate) fn listed_outcomes(&self) -> usize {
        self.distribution_size.unwrap_or(self.top_k)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            shots: 1,
            seed: 0,
            precision: Precision::F64,
            top_k: 1,
            exact_distribution: false,
            distribution_size: None,
            state_views: false,
            entanglement_views: false,
            memory_limit: 1 << 30,
            backend: Backend::Dense,
            max_bond: None,
            noise: None,
            observables: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Sorted by key.
    pub counts: Vec<(String, u64)>,
    /// Present with [`Options::exact_distribution`].
    pub distribution: Option<Distribution>,
    /// The state just before the final measurements; absent for a dynamic circuit or above 63 qubits.
    pub state: Option<StateSummary>,
    /// Never `Auto`.
    pub backend: Backend,
    pub method: Method,
    /// One for each observable, just before the final measurements.
    pub expectations: Vec<Estimate>,
    /// Takes the place of `state` under noise.
    pub noisy: Option<NoisyState>,
    /// The likeliest basis states of all qubits, where they are too many for `state`.
    pub top_states: Option<Vec<(String, f64)>>,
    /// As in [`StateViews`], from a backend that has them where it has no `state`.
    pub wide_bloch: Option<Vec<[f64; 3]>>,
    pub mps: Option<MpsReport>,
    pub density: Option<DensityView>,
    /// In bits. Entry `k` is for the cut between qubits `k` and `k + 1`; `None` if it costs too much.
    pub entropies: Option<Vec<Option<f64>>>,
}

impl Run {
    /// Of the pure or the mixed state.
    pub fn bloch(&self) -> Option<&[[f64; 3]]> {
        let pure = self.state.as_ref().and_then(|state| state.views.as_ref());
        let pure = pure.map(|views| &*views.bloch).or(self.wide_bloch.as_deref());
        pure.or_else(|| self.noisy.as_ref()?.bloch.as_deref())
    }
}

/// A value with its standard error, which is 0 if the value is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub stderr: f64,
}

impl Estimate {
    pub fn exact(value: f64) -> Self {
        Self { value, stderr: 0.0 }
    }
}

/// The mixed state just before the final measurements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NoisyState {
    /// The probabilities of the likeliest basis states by index, largest first, ties by lower index.
    pub top: Vec<(u64, Estimate)>,
    /// ⟨ψ|ρ|ψ⟩, where ψ is the state without noise.
    pub fidelity: Estimate,
    /// As in [`StateViews`]. Present with [`Options::state_views`].
    pub bloch: Option<Vec<[f64; 3]>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MpsReport {
    pub max_bond_used: usize,
    pub memory_bytes: u64,
    /// The sum of the squared singular values that were dropped.
    pub discarded_weight: f64,
    /// The product, over the truncations, of the weight that was kept.
    pub fidelity_estimate: f64,
    /// Whether the search for [`Run::top_states`] could not rule out a likelier state than the last.
    pub top_is_unproven: bool,
}

/// The density matrix of the first qubits, with the others traced out.
#[derive(Clone, Debug, PartialEq)]
pub struct DensityView {
    pub qubits: usize,
    pub matrix: Array2<Complex64>,
}

impl DensityView {
    pub const MAX_QUBITS: usize = 5;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    /// The likeliest keys, ties by key.
    pub top: Vec<(String, f64)>,
    /// The total probability of the branches that were too unlikely to follow.
    pub missing: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StateSummary {
    /// How many amplitudes exceed both 1e-10 and the rounding noise.
    pub nonzero: u64,
    /// The largest of those with their indices, largest first, ties by lower index.
    pub top: Vec<(u64, Complex64)>,
    /// Present with [`Options::state_views`].
    pub views: Option<StateViews>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StateViews {
    /// For each qubit, the expectations of X, Y and Z.
    pub bloch: Vec<[f64; 3]>,
    /// Every amplitude whose probability exceeds 0.001, by index.
    pub qsphere: Vec<(u64, Complex64)>,
}
