//! Exact noisy states, as the expectations of all Pauli strings.
//!
//! These are real, so they take half the memory of the complex matrix. A Clifford gate only permutes
//! them and a Pauli channel only scales them, so a block of gates and channels is a sparse matrix:
//! `evolve` makes the blocks and `sweep` applies them. A qubit costs nothing until it is entangled.

mod basis;
mod evolve;
mod state;
mod sweep;
mod transfer;

pub(crate) use state::Density;

use crate::dense::{Engine, Real, StateVector};
use crate::memory::power_of_two;
use crate::meter::Meter;
use crate::walk::{Backend, Program, Step};
use crate::{Error, Noise, Progress};
use evolve::Evolution;
use ketlab_circuit::Circuit;
use ndarray::Array2;
use num_complex::Complex64;

/// The most qubits of a density matrix.
pub const MAX_DENSITY_QUBITS: usize = 10;

impl Density {
    /// The state before the measurements of a program that is not dynamic, `at_end` included.
    pub fn new(program: &Program, noise: &Noise, meter: &Meter) -> Result<Self, Error> {
        let mut evolution = Evolution::new(program, noise, meter)?;
        // Making the matrix from a state vector costs about as much as two gates a wire.
        if !noise.follows_gates() && program.n_gates > 2 * program.n_wires() {
            evolution.start_from(&ideal_state::<f64>(program, meter, 1.0)?);
        } else {
            evolution.apply_gates()?;
        }
        evolution.finish()
    }

    /// The memory for that, with the room that a gate on all the wires needs.
    pub fn bytes(wires: usize) -> u64 {
        power_of_two(2 * wires).saturating_mul(8 + 16)
    }
}

/// The amplitudes of the wires of a program that is not dynamic. They are `share` of the progress.
pub(crate) fn ideal_state<T: Real>(
    program: &Program,
    meter: &Meter,
    share: f64,
) -> Result<Vec<Complex64>, Error> {
    let mut vector = StateVector::new(Engine::<T>::default(), program, meter)?;
    for (step, _) in &program.steps {
        if let Step::Gates(segment) = step {
            vector.apply(segment, share * segment.gates.len() as f64 / program.n_gates as f64)?;
        }
    }
    let mut amplitudes = Vec::new();
    vector.amplitudes(&mut amplitudes)?;
    Ok(amplitudes)
}

/// The state of all qubits just before the final measurements, with the noise at the end.
pub fn density_matrix(
    circuit: &Circuit,
    noise: &Noise,
    memory_limit: u64,
    progress: Progress,
) -> Result<Array2<Complex64>, Error> {
    noise.check()?;
    let program = small_program(circuit, memory_limit)?;
    let meter = Meter::start(progress)?;
    let qubits: Vec<usize> = (0..circuit.n_qubits()).collect();
    let matrix = Density::new(&program, noise, &meter)?.matrix(&qubits);
    meter.finish()?;
    Ok(matrix)
}

/// The amplitudes that go with a [`density_matrix`] when there is no noise.
pub fn state_vector(
    circuit: &Circuit,
    memory_limit: u64,
    progress: Progress,
) -> Result<Vec<Complex64>, Error> {
    let program = small_program(circuit, memory_limit)?;
    let meter = Meter::start(progress)?;
    let mut state = vec![Complex64::ZERO; 1 << circuit.n_qubits()];
    for (values, amplitude) in ideal_state::<f64>(&program, &meter, 1.0)?.into_iter().enumerate() {
        state[program.index_of(values as u64) as usize] = amplitude;
    }
    meter.finish()?;
    Ok(state)
}

fn small_program(circuit: &Circuit, limit: u64) -> Result<Program<'_>, Error> {
    let qubits = circuit.n_qubits();
    let most = (0..=MAX_DENSITY_QUBITS).rfind(|&n| Density::bytes(n) <= limit).unwrap_or(0);
    if qubits > most {
        return Err(Error::Unsupported(format!(
            "the circuit has {qubits} qubits, but a density matrix holds at most {most} here; use \
             fewer qubits"
        )));
    }
    if circuit.is_dynamic() {
        return Err(Error::Unsupported(
            "a circuit with mid-circuit measurement, reset or classical control has no one final \
             state; measure only at the end"
                .into(),
        ));
    }
    Ok(Program::new(circuit))
}
