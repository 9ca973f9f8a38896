//! Which backend `auto` stands for.

use crate::{Backend, Options, memory_need, stabilizer};
use ketlab_circuit::Circuit;

/// The backend that a run would use. For `Auto` it depends on the memory limit.
pub fn choose_backend(circuit: &Circuit, options: &Options) -> Backend {
    if options.backend != Backend::Auto {
        return options.backend;
    }
    // Too many shots are no reason for another backend, whose keys would be as large.
    let dense = Options { backend: Backend::Dense, shots: 1, ..options.clone() };
    if memory_need(circuit, &dense).least <= options.memory_limit.min(isize::MAX as u64) {
        Backend::Dense
    } else if stabilizer::accepts(circuit, options) {
        Backend::Stabilizer
    } else {
        Backend::Mps
    }
}
