//! What a run takes and what it gives.

use num_complex::Complex64;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The floating-point type of the amplitudes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    F64,
    F32,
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
    pub state_views: bool,
    /// In bytes.
    pub memory_limit: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Sorted by key.
    pub counts: Vec<(String, u64)>,
    /// Present with [`Options::exact_distribution`].
    pub distribution: Option<Distribution>,
    /// The state just before the final measurements; absent for a dynamic circuit or above 63 qubits.
    pub state: Option<StateSummary>,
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
