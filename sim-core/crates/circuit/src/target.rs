//! A chip: what it can run, and how well.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// One for each physical qubit.
    pub qubits: Vec<QubitQuality>,
    /// The gates that circuits for it are written in, by their OpenQASM names.
    pub gates: Vec<String>,
    /// A pair that works both ways round is listed twice.
    pub couplers: Vec<Coupler>,
}

/// Chances of an error, which are 0 where none is published.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QubitQuality {
    /// The average infidelity of a one-qubit gate.
    pub gate_error: f64,
    /// The chance that 0 is read as 1, and that 1 is read as 0.
    pub readout_error: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coupler {
    /// In the order that the two-qubit gate takes them.
    pub qubits: [usize; 2],
    /// The average infidelity of that gate: 0 where none is published, 1 if the coupler is dead.
    pub error: f64,
}

impl Coupler {
    pub fn is_dead(&self) -> bool {
        self.error >= 1.0
    }
}
