//! A run without noise on the state vector.

use crate::dense::{Engine, Real, StateVector};
use crate::memory::Budget;
use crate::meter::Meter;
use crate::walk::{self, Cursor, Program, Shots, Stop};
use crate::{Error, Estimate, NoisyState, Options, Precision, Progress, Run};
use ketlab_circuit::Circuit;

/// Simulates `circuit` on a state vector and samples it.
///
/// The counts depend on the circuit, `shots`, `seed` and `precision`, and on nothing else.
pub(crate) fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    run_blurred(circuit, options, None, progress)
}

/// With `flips`, also lists the likeliest states after each qubit has had those chances of flipping.
pub(crate) fn run_blurred(
    circuit: &Circuit,
    options: &Options,
    flips: Option<[f64; 2]>,
    progress: Progress,
) -> Result<Run, Error> {
    match options.precision {
        Precision::F64 => run_on(Engine::<f64>::default(), circuit, options, flips, progress),
        Precision::F32 => run_on(Engine::<f32>::default(), circuit, options, flips, progress),
    }
}

pub(crate) fn run_on<T: Real>(
    engine: Engine<T>,
    circuit: &Circuit,
    options: &Options,
    flips: Option<[f64; 2]>,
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
        Some(walk::distribution(
            cursor.clone(),
            &mut vector,
            options.listed_outcomes(),
            budget.branches,
        )?)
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
    let wants_entropies = options.entanglement_views && !circuit.is_dynamic();
    let entropies = wants_entropies.then(|| vector.entropies()).transpose()?;
    let Shots { counts, expectations } =
        walk::counts(cursor, &mut vector, options, budget.copies, share)?;
    let blurred = flips.map(|flips| vector.blurred_top(flips, options.top_k)).transpose()?;
    let noisy = blurred.map(|top| NoisyState {
        top: top.into_iter().map(|(index, chance)| (index, Estimate::exact(chance))).collect(),
        ..NoisyState::default()
    });
    meter.finish()?;
    Ok(Run { counts, distribution, state, expectations, noisy, entropies, ..Run::default() })
}
