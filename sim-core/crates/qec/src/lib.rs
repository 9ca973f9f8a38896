//! Detector error models, fault sampling and decoding experiments.
//!
//! One backward pass over a circuit gives a [`Model`]: what each case of each noise channel flips.
//! The mechanisms, the matching graph and the [`Sampler`] are all read from it, so no shot ever
//! simulates a gate. An [`Experiment`] joins a sampler to a decoder.

mod analysis;
mod distance;
mod experiment;
mod graph;
mod limits;
mod model;
mod noise;
mod random;
mod sampler;
mod sensitivity;
mod split;
mod symptom;
mod tally;

pub use distance::{Distance, NoDistance, graphlike_distance};
pub use experiment::{Batch, DecoderKind, Experiment, Runner};
pub use graph::{Dropped, Edges};
pub use limits::{MAX_DETECTORS, MAX_UNROLLED_TARGETS};
pub use model::{Mechanism, Model};
pub use sampler::{Sampler, Shot};
pub use symptom::observable_mask;

/// Iterates in order of insertion, so that results never depend on a hash.
type Map<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("stopped before the work was done")]
    Stopped,
    /// The circuit is too large, looks back too far, has no error model or cannot be matched.
    /// The message holds no position.
    #[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    Refused { line: Option<usize>, message: String },
    /// The detector or observable on `line` is random even without noise.
    #[error("{explanation}")]
    Random { line: usize, explanation: String },
}
