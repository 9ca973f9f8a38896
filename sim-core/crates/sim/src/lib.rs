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
mod error;
mod memory;
mod meter;
mod noise;
mod parallel;
mod rank;
#[cfg(test)]
mod tests;
mod walk;

pub use api::{Distribution, Options, Precision, Progress, Run, StateSummary, StateViews};
pub use error::Error;
pub use memory::{MemoryNeed, max_dense_qubits, memory_need};
pub use noise::{Channel, Noise, NoisyCircuit, QubitNoise};

use dense::{Engine, Real, StateVector};
use ketlab_circuit::Circuit;
use memory::Budget;
use meter::Meter;
use walk::{Cursor, Program, Stop};

/// Simulates `circuit` on a state vector and samples it.
///
/// The counts depend on the circuit, `shots`, `seed` and `precision`, and on nothing else.
pub fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    match options.precision {
        Precision::F64 => run_on(Engine::<f64>::default(), circuit, options, progress),
        Precision::F32 => run_on(Engine::<f32>::default(), circuit, options, progress),
    }
}

fn run_on<T: Real>(
    engine: Engine<T>,
    circuit: &Circuit,
    options: &Options,
    progress: Progress,
) -> Result<Run, Error> {
    let program = Program::new(circuit);
    let budget = Budget::new(&program, options)?;
    let meter = Meter::start(progress)?;
    let mut vector = StateVector::new(engine, &program, &meter)?;
    let exact = options.exact_distribution;

    // What comes before the first random outcome is common to every shot and every branch.
    let mut cursor = Cursor::new(&program);
    let share = if exact && program.may_branch() { 0.5 } else { 1.0 };
    let branches = !matches!(cursor.advance(&mut vector, share)?, Stop::End);

    let distribution = if exact {
        Some(walk::distribution(cursor.clone(), &mut vector, options.top_k, budget.branches)?)
    } else {
        None
    };
    if exact && branches {
        cursor.restart(&mut vector);
    }
    let state = if branches || circuit.n_qubits() > 63 || circuit.is_dynamic() {
        None
    } else {
        Some(vector.summary(options.top_k, options.state_views)?)
    };
    let counts = walk::counts(cursor, &mut vector, options, budget.copies, share)?;
    meter.finish()?;
    Ok(Run { counts, distribution, state })
}
