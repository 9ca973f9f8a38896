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
mod choice;
mod conjugate;
mod dense;
mod density;
mod dispatch;
mod ending;
mod error;
mod ideal;
mod memory;
mod meter;
pub mod mitigation;
mod mps;
mod noise;
mod observable;
mod parallel;
mod rank;
mod stabilizer;
#[cfg(test)]
mod tests;
mod walk;

pub use api::*;
pub use choice::{choose_backend, large_backend};
pub use density::{MAX_DENSITY_QUBITS, density_matrix, state_vector};
pub use ending::{MAX_NOISY_DISTRIBUTION_BITS, commonest};
pub use error::Error;
pub use memory::{MemoryNeed, max_dense_qubits};
pub use noise::{Channel, Noise, NoiseModel, NoisyCircuit, Placement, QubitNoise};
pub use observable::{BadObservable, Observable, Pauli, Term};

use ending::Ending;
use ketlab_circuit::Circuit;

/// Simulates `circuit` and samples it.
pub fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    options.noise.as_ref().map_or(Ok(()), Noise::check)?;
    let options = &settled(circuit, options);
    match Ending::new(circuit, options) {
        Some(ending) => ending.run(progress),
        None => dispatch::run(circuit, options, progress),
    }
}

pub fn memory_need(circuit: &Circuit, options: &Options) -> MemoryNeed {
    let options = &settled(circuit, options);
    match Ending::new(circuit, options) {
        Some(ending) => ending.memory_need(),
        None => dispatch::memory_need(circuit, options),
    }
}

/// With a backend other than `Auto`, a precision that it has, and noise only if it does something.
fn settled(circuit: &Circuit, options: &Options) -> Options {
    let mut settled = Options { backend: choose_backend(circuit, options), ..options.clone() };
    if settled.backend != Backend::Dense {
        settled.precision = Precision::F64;
    }
    settled.noise.take_if(|noise| !noise.mixes() && !noise.misreads());
    settled
}
