//! Why a run gave no result.

use ketlab_circuit::{Diagnostic, Span};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the run was stopped")]
    Stopped,
    /// A fault that shows only when the circuit runs, such as an endless loop.
    #[error(transparent)]
    Circuit(Diagnostic),
    #[error(
        "{qubits} qubits need {} but the memory limit is {}, which holds {fit_f64} qubits in f64 \
         and {fit_f32} in f32; use fewer qubits or more memory",
        size(*.needed), size(*.limit)
    )]
    TooLarge { qubits: usize, needed: u64, limit: u64, fit_f64: u32, fit_f32: u32 },
    #[error(
        "{shots} shots of {bits} bits on {qubits} qubits need {} but the memory limit is {}; \
         take fewer shots",
        size(*.needed), size(*.limit)
    )]
    TooManyShots { shots: u64, bits: usize, qubits: usize, needed: u64, limit: u64 },
    #[error(
        "the circuit has gates on {qubits} qubits, but the memory limit of {} holds a noisy \
         simulation of at most {most}; use fewer qubits",
        size(*.limit)
    )]
    TooManyInUse { qubits: usize, most: usize, limit: u64 },
    /// The backend cannot do what was asked. The message names one that can.
    #[error("{0}")]
    Unsupported(String),
    #[error(
        "the state is too entangled for a matrix product state: at bond {ceiling}, the most without \
         max_bond, its estimated fidelity fell below 0.99; use fewer layers or the dense backend, or \
         set max_bond to go on with that bond and get the estimate with the result"
    )]
    TooEntangled { ceiling: usize },
    #[error(
        "the matrix product state outgrew the memory limit of {} at bond {bond}; set max_bond lower, \
         or use fewer layers or fewer qubits",
        size(*.limit)
    )]
    BondsTooLarge { bond: usize, limit: u64 },
    #[error("the noise has a chance of {0}, but chances lie between 0 and 1")]
    NotAChance(f64),
    #[error("the system could not provide {} of memory; use fewer qubits, or f32", size(*.bytes))]
    OutOfMemory { bytes: u64 },
    #[error(
        "too many measurement branches for an exact distribution: the limit is {limit}; \
         leave out exact_distribution and use the sampled counts"
    )]
    TooManyBranches { limit: String },
}

impl Error {
    pub(crate) fn fault(code: &'static str, message: String, span: Span) -> Self {
        Self::Circuit(Diagnostic { code, message, span })
    }
}

/// A number of bytes for people to read. The largest value stands for anything beyond it.
pub(crate) fn size(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.max(1).ilog2() / 10;
    let amount = (bytes as f64 / (1u64 << (10 * power)) as f64 * 100.0).round() / 100.0;
    let over = if bytes == u64::MAX { "over " } else { "" };
    format!("{over}{amount} {}", UNITS[power as usize])
}
