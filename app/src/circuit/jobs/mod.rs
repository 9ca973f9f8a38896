//! What the Circuit screen asks of a worker.

mod add_gate;
mod inspect;
mod simulate;

pub use self::add_gate::AddGate;
pub use self::inspect::{Inspect, Outline};
pub use self::simulate::{Inputs, OpenRun, PREVIEW_QUBITS, Simulate, Simulation, opens_runs_of};
