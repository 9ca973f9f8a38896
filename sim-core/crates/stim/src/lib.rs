//! The Stim circuit language, its generators and a plain Pauli-frame simulator.
//!
//! [`Circuit::parse`] lets through only instructions that can be run, so nothing downstream checks
//! arguments or targets again. Signs of Paulis are never tracked: detectors and observables are
//! changes from their noiseless values, and no sign can alter those.

mod circuit;
mod frames;
mod gates;
mod generate;
mod parse;
mod text;
mod validate;

pub use circuit::{Circuit, Counts, Instruction, Item, Pauli, Target};
pub use frames::{Shot, sample_frames};
pub use gates::{Action, GATES, Gate};
pub use generate::{Channels, Code, generate};

/// The longest circuit text that tools read.
pub const MAX_SOURCE_BYTES: u64 = 20_000_000;

/// How deeply `REPEAT` blocks may nest, which bounds every recursion over a circuit.
pub const MAX_NESTING: usize = 100;

/// Why a circuit cannot be read, generated or sampled. It never quotes the circuit's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map_or_else(String::new, |line| format!("line {line}: ")))]
pub struct Error {
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: String,
}
