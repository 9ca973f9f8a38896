//! Sparse SYK instances, and teleportation through the "traversable wormhole" of two coupled copies.
//!
//! The N + 2 qubits are never held as one vector. The sides L and R form a matrix, on which an
//! operator on one side is a matrix product, and the Hamiltonian keeps each side's parity, so every
//! matrix is two square blocks of 2^(N/2 - 1) rows. After the coupling only R matters: `signal`
//! reduces the state to R once, and each later time is then a sum over that reduced state.

mod blocks;
mod evolution;
mod instance;
mod pauli;
mod protocol;
mod sides;
mod signal;
mod stream;
#[cfg(test)]
mod tests;
mod trotter;
mod work;

pub use instance::{Candidate, Ensemble, MAX_MAJORANAS, Term};
pub use protocol::{Backend, Cost, Model, Protocol};
pub use work::Progress;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the run was stopped")]
    Stopped,
    #[error("argument `{name}`: {problem}")]
    Argument { name: &'static str, problem: String },
    #[error(transparent)]
    NoConvergence(#[from] ketlab_linalg::NoConvergence),
}
