//! Which backend `auto` stands for.

use crate::walk::Program;
use crate::{Backend, MAX_LISTED_QUBITS, Noise, Options, memory_need, stabilizer};
use ketlab_circuit::Circuit;

/// The backend that a run would use. For `Auto` it depends on the memory limit.
pub fn choose_backend(circuit: &Circuit, options: &Options) -> Backend {
    if options.backend != Backend::Auto {
        return options.backend;
    }
    // Too many shots are no reason for another backend, whose keys would be as large.
    let dense = Options { backend: Backend::Dense, shots: 1, ..options.clone() };
    if memory_need(circuit, &dense).least > options.memory_limit.min(isize::MAX as u64) {
        return large_backend(circuit, options);
    }
    let needs_trajectories =
        |noise: &Noise| noise.follows_gates() || (noise.misreads() && circuit.is_dynamic());
    let is_slow = options.noise.as_ref().is_some_and(needs_trajectories)
        && Program::new(circuit).n_wires() > MAX_LISTED_QUBITS;
    if is_slow && stabilizer::accepts(circuit, options) {
        Backend::Stabilizer
    } else {
        Backend::Dense
    }
}

/// The backend for a circuit that is too large for `Dense`.
pub fn large_backend(circuit: &Circuit, options: &Options) -> Backend {
    if stabilizer::accepts(circuit, options) { Backend::Stabilizer } else { Backend::Mps }
}
