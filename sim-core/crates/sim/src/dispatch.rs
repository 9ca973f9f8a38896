//! Chooses the engine for a run, and calls it.

use crate::{Backend, Error, MemoryNeed, Options, Progress, Run, ideal, memory, stabilizer};
use ketlab_circuit::Circuit;

enum Engine {
    StateVector,
    /// The density matrix, or trajectories of a state vector.
    NoisyDense,
    Mps,
    Stabilizer,
}

impl Engine {
    fn choose(options: &Options) -> Self {
        match options.backend {
            Backend::Auto | Backend::Dense if options.noise.is_some() => Self::NoisyDense,
            Backend::Auto | Backend::Dense => Self::StateVector,
            Backend::Mps => Self::Mps,
            Backend::Stabilizer => Self::Stabilizer,
        }
    }
}

pub(crate) fn memory_need(circuit: &Circuit, options: &Options) -> MemoryNeed {
    match Engine::choose(options) {
        Engine::StateVector => memory::need(circuit, options),

        Engine::NoisyDense => crate::noise::memory_need(circuit, options),

        Engine::Mps => crate::mps::memory_need(circuit, options),

        Engine::Stabilizer => stabilizer::memory_need(circuit, options),
    }
}

pub(crate) fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    match Engine::choose(options) {
        Engine::StateVector => ideal::run(circuit, options, progress),

        Engine::NoisyDense => crate::noise::run(circuit, options, progress),

        Engine::Mps => crate::mps::run(circuit, options, progress),

        Engine::Stabilizer => stabilizer::run(circuit, options, progress),
    }
}
