//! Quantum circuit simulators.
//!
//! [`run`] has two halves. `walk` steps through a circuit's classical control and decides when to
//! measure and branch, knowing nothing of amplitudes. `dense` is the state vector that it drives.
//! [`NoisyCircuit`] samples the same program and state vector under [`Noise`].
//!
//! Qubit 0 is the lowest bit of an amplitude's index, and bit 0 is the rightmost character of a key.

#[cfg(all(target_arch = "wasm32", not(target_feature = "simd128")))]
compile_error!("build with -Ctarget-feature=+simd128, or the kernels silently become scalar code");

mod api;
mod dense;
mod density;
mod dispatch;
mod error;
mod ideal;
mod memory;
mod meter;
pub mod mitigation;
mod noise;
mod observable;
mod parallel;
mod rank;
#[cfg(test)]
mod tests;
mod walk;

pub use api::*;
pub use density::{MAX_DENSITY_QUBITS, density_matrix, state_vector};
pub use dispatch::{memory_need, run};
pub use error::Error;
pub use memory::{MemoryNeed, max_dense_qubits};
pub use noise::{Channel, Noise, NoiseModel, NoisyCircuit, Placement, QubitNoise};
pub use observable::{BadObservable, Observable, Pauli, Term};
