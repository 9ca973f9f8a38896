//! What goes wrong, and where.

use crate::Error;
use std::collections::BTreeMap;

/// A channel on one qubit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    /// The chances of X, Y and Z.
    Pauli([f64; 3]),
    /// Amplitude damping, with the chance that 1 decays to 0.
    Damping(f64),
}

impl Channel {
    /// X, Y or Z, each with a third of `chance`.
    pub fn depolarizing(chance: f64) -> Self {
        Self::Pauli([chance / 3.0; 3])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct QubitNoise {
    /// They act in this order after each gate on the qubit, unless a coupler's noise does.
    pub after_gate: Vec<Channel>,
    /// The chance that 0 is read as 1, and that 1 is read as 0. The qubit keeps its true value.
    pub readout: [f64; 2],
}

/// Noise by a circuit's qubit numbers. What is not listed is perfect, as are resets and waiting.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Noise {
    pub qubits: Vec<QubitNoise>,
    /// By pair, lower qubit first: the chance that one of the 15 two-qubit Pauli errors, all equally
    /// likely, follows a gate on just that pair.
    pub couplers: BTreeMap<[usize; 2], f64>,
    /// The names of the gates that no noise follows.
    pub exact_gates: Vec<&'static str>,
}

impl Noise {
    pub(super) fn check(&self) -> Result<(), Error> {
        let mut chances: Vec<f64> = self.couplers.values().copied().collect();
        for qubit in &self.qubits {
            chances.extend(qubit.readout);
            for channel in &qubit.after_gate {
                match *channel {
                    Channel::Pauli([x, y, z]) => chances.extend([x, y, z, x + y + z]),
                    Channel::Damping(decay) => chances.push(decay),
                }
            }
        }
        let wrong = chances.into_iter().find(|chance| !(0.0..=1.0).contains(chance));
        wrong.map_or(Ok(()), |chance| Err(Error::NotAChance(chance)))
    }

    pub(super) fn readout(&self, qubit: usize) -> [f64; 2] {
        self.qubits.get(qubit).map_or([0.0; 2], |qubit| qubit.readout)
    }
}
