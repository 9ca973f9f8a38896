//! A run without noise on the state vector.

use crate::dense::{Engine, Real, StateVector};
use crate::memory::Budget;
use crate::meter::Meter;
use crate::walk::{self, Cursor, Program, Stop};
use crate::{Error, Options, Precision, Progress, Run};
use ketlab_circuit::Circuit;

/// Simulates `circuit` on a state vector and samples it.
///
/// The counts depend on the circuit, `shots`, `seed` and `precision`, and on nothing else.
pub(crate) fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    match options.precision {
        Precision::F64 => run_on(Engine::<f64>::default(), circuit, options, progress),
        Precision::F32 => run_on(Engine::<f32>::default(), circuit, options, progress),
    }
}

pub(crate) fn run_on<T: Real>(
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
    Ok(Run { counts, distribution, state, ..Run::default() })
}
