//! What goes wrong, and where.

use crate::Error;
use ketlab_circuit::GateOp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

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

/// The named channels, each with one strength.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoiseModel {
    #[default]
    Ideal,
    Depolarizing,
    Bitflip,
    Phaseflip,
    AmplitudeDamping,
    Combined,
}

impl NoiseModel {
    pub const ALL: [Self; 6] = [
        Self::Ideal,
        Self::Depolarizing,
        Self::Bitflip,
        Self::Phaseflip,
        Self::AmplitudeDamping,
        Self::Combined,
    ];

    /// In the order in which they act. There are none at a strength of 0.
    pub fn channels(self, p: f64) -> Vec<Channel> {
        match self {
            _ if p == 0.0 => Vec::new(),
            Self::Ideal => Vec::new(),
            Self::Depolarizing => vec![Channel::depolarizing(p)],
            Self::Bitflip => vec![Channel::Pauli([p, 0.0, 0.0])],
            Self::Phaseflip => vec![Channel::Pauli([0.0, 0.0, p])],
            Self::AmplitudeDamping => vec![Channel::Damping(p)],
            Self::Combined => vec![Channel::depolarizing(p / 2.0), Channel::Damping(p / 3.0)],
        }
    }
}

/// Where a model's channels act.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    #[default]
    End,
    AfterEachGate,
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
    /// They act in this order on every qubit, after the last gate and before the final measurements.
    pub at_end: Vec<Channel>,
    /// Measurements into these bits have no readout error. An engine applies it to all others.
    pub exact_bits: Range<usize>,
}

impl Noise {
    pub(crate) fn none() -> &'static Self {
        static NONE: LazyLock<Noise> = LazyLock::new(Noise::default);
        &NONE
    }

    /// The same noise on each of `n_qubits`.
    pub fn uniform(
        model: NoiseModel,
        p: f64,
        placement: Placement,
        readout: [f64; 2],
        n_qubits: usize,
    ) -> Self {
        let (at_end, after_gate) = match placement {
            Placement::End => (model.channels(p), Vec::new()),
            Placement::AfterEachGate => (Vec::new(), model.channels(p)),
        };
        let qubits = vec![QubitNoise { after_gate, readout }; n_qubits];
        Self { qubits, at_end, ..Self::default() }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let mut chances: Vec<f64> = self.couplers.values().copied().collect();
        chances.extend(self.qubits.iter().flat_map(|qubit| qubit.readout));
        for channel in self.qubits.iter().flat_map(|qubit| &qubit.after_gate).chain(&self.at_end) {
            match *channel {
                Channel::Pauli([x, y, z]) => chances.extend([x, y, z, x + y + z]),
                Channel::Damping(decay) => chances.push(decay),
            }
        }
        let wrong = chances.into_iter().find(|chance| !(0.0..=1.0).contains(chance));
        wrong.map_or(Ok(()), |chance| Err(Error::NotAChance(chance)))
    }

    /// Whether any gate is followed by noise.
    pub(crate) fn follows_gates(&self) -> bool {
        !self.couplers.is_empty() || self.qubits.iter().any(|qubit| !qubit.after_gate.is_empty())
    }

    pub(crate) fn follows(&self, gate: &GateOp) -> bool {
        !gate.gate().is_some_and(|named| self.exact_gates.contains(&named.name))
    }

    pub(crate) fn coupler(&self, qubits: &[usize]) -> Option<f64> {
        let &[a, b] = qubits else { return None };
        self.couplers.get(&[a.min(b), a.max(b)]).copied()
    }

    pub(crate) fn after_gate(&self, qubit: usize) -> &[Channel] {
        self.qubits.get(qubit).map_or(&[], |qubit| &qubit.after_gate)
    }

    /// Whether it changes the state, and not only what is read.
    pub fn mixes(&self) -> bool {
        self.follows_gates() || !self.at_end.is_empty()
    }

    pub fn misreads(&self) -> bool {
        self.qubits.iter().flat_map(|qubit| qubit.readout).any(|chance| chance > 0.0)
    }

    /// Of a measurement of `qubit` into `bit`.
    pub(crate) fn readout(&self, qubit: usize, bit: usize) -> [f64; 2] {
        let noise = self.qubits.get(qubit).filter(|_| !self.exact_bits.contains(&bit));
        noise.map_or([0.0; 2], |qubit| qubit.readout)
    }
}
