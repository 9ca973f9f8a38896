//! The views of a state vector.

use sim_core::plot::{self, Canvas, MOST_DISCS, grouped};
use sim_core::tools::Amplitude;

use super::{BRANCHES, Drawn, NOT_COMPUTED, figure};
use crate::circuit::jobs::Simulation;

const CAPTION: &str = "The state just before the final measurements. Qubit 0 is rightmost.";

pub fn amplitudes(simulation: &Simulation, canvas: Canvas) -> Drawn {
    let state = simulation.run.statevector.as_ref().ok_or(why_no_state(simulation))?;
    let points: Vec<_> =
        state.top_amplitudes_by_magnitude.iter().take(MOST_DISCS).map(Amplitude::point).collect();
    let caption = if (points.len() as u64) < state.total_nonzero_amplitudes {
        let total = grouped(state.total_nonzero_amplitudes);
        format!("The {} largest of {total} amplitudes. {CAPTION}", points.len())
    } else {
        CAPTION.to_owned()
    };
    Ok(figure(plot::amplitudes(simulation.run.n_qubits, &points, canvas), caption))
}

pub fn qsphere(simulation: &Simulation, canvas: Canvas) -> Drawn {
    let states = simulation.run.qsphere_states.as_ref().ok_or(why_no_state(simulation))?;
    if states.is_empty() {
        return Err(
            "The Q-sphere shows states with a probability above 0.001, and this circuit has none.",
        );
    }
    let points: Vec<_> = states.iter().map(Amplitude::point).collect();
    Ok(figure(plot::qsphere(simulation.run.n_qubits, &points, canvas), CAPTION.to_owned()))
}

fn why_no_state(simulation: &Simulation) -> &'static str {
    if simulation.shape.is_dynamic {
        BRANCHES
    } else if simulation.is_noisy {
        "Noise leaves a mixed state, which has no amplitudes. Try Probabilities, Bloch or Density."
    } else if simulation.run.statevector.is_none() {
        "This run lists no amplitudes: the circuit has too many qubits. Probabilities has its likeliest states."
    } else {
        NOT_COMPUTED
    }
}
