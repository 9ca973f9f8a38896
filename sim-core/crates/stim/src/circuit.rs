//! A circuit as data, and what can be counted without unrolling its loops.

use crate::{Action, Gate};

/// Instructions and loops as they were written; only printing fuses neighbours.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Circuit {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Instruction(Instruction),
    Repeat { count: u64, tag: String, body: Circuit, line: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub gate: &'static Gate,
    pub tag: String,
    pub args: Vec<f64>,
    pub targets: Vec<Target>,
    /// Where it stands in the text, from 1.
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pauli {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Qubit {
        qubit: u32,
        inverted: bool,
    },
    Pauli {
        pauli: Pauli,
        qubit: u32,
        inverted: bool,
    },
    /// The k of `rec[-k]`, at least 1.
    Record(u32),
    Sweep(u32),
    /// The `*` between the factors of a product.
    Combiner,
}

/// A circuit's size. Counts through loops saturate at `u128::MAX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The largest index plus 1. As in stim, the literals of `MPAD` count as indices.
    pub qubits: u32,
    pub measurements: u128,
    pub detectors: u128,
    /// The largest index plus 1.
    pub observables: u64,
    /// The work of unrolling: every instruction and every pass of a loop counts at least once.
    pub unrolled_targets: u128,
}

impl Pauli {
    /// Bit 0 is X and bit 1 is Z, so XOR multiplies Paulis up to a phase.
    pub const fn bits(self) -> u8 {
        match self {
            Self::X => 1,
            Self::Z => 2,
            Self::Y => 3,
        }
    }

    pub(crate) const fn from_letter(letter: u8) -> Option<Self> {
        match letter.to_ascii_uppercase() {
            b'X' => Some(Self::X),
            b'Y' => Some(Self::Y),
            b'Z' => Some(Self::Z),
            _ => None,
        }
    }
}

impl Target {
    pub fn qubit(self) -> Option<u32> {
        match self {
            Self::Qubit { qubit, .. } | Self::Pauli { qubit, .. } => Some(qubit),
            _ => None,
        }
    }
}

impl Instruction {
    /// The products of `MPP` or `SPP`, multiplied out: ascending, each qubit once, perhaps empty.
    pub fn products(&self) -> impl Iterator<Item = Vec<(u32, Pauli)>> {
        self.written_products().map(|factors| multiply(factors).0)
    }

    pub(crate) fn written_products(&self) -> impl Iterator<Item = &[Target]> {
        self.targets.chunk_by(|&a, &b| a == Target::Combiner || b == Target::Combiner)
    }

    /// How many results it adds to the record.
    pub fn num_measurements(&self) -> u64 {
        let results = match self.gate.action {
            Action::Measure { .. }
            | Action::Pad
            | Action::HeraldedErase
            | Action::HeraldedPauliChannel1 => self.targets.len(),
            Action::MeasurePair(_) => self.targets.len() / 2,
            Action::MeasureProduct => self.written_products().count(),
            _ => 0,
        };
        results as u64
    }

    fn counts(&self) -> Counts {
        let qubits = self.targets.iter().filter_map(|target| target.qubit());
        let action = self.gate.action;
        Counts {
            qubits: qubits.max().map_or(0, |qubit| qubit + 1),
            measurements: self.num_measurements().into(),
            detectors: (action == Action::Detector).into(),
            observables: if action == Action::Observable { self.args[0] as u64 + 1 } else { 0 },
            unrolled_targets: self.targets.len() as u128,
        }
    }
}

/// The product of Pauli targets without its phase, and whether it is Hermitian.
pub(crate) fn multiply(targets: &[Target]) -> (Vec<(u32, Pauli)>, bool) {
    let factor = |target: &Target| match *target {
        Target::Pauli { pauli, qubit, .. } => Some((qubit, pauli.bits())),
        _ => None,
    };
    let mut factors: Vec<_> = targets.iter().filter_map(factor).collect();
    factors.sort_unstable();
    let (mut product, mut hermitian) = (Vec::new(), true);
    for on_qubit in factors.chunk_by(|a, b| a.0 == b.0) {
        let mut bits = 0;
        for &(_, next) in on_qubit {
            // Each anticommuting step brings a factor of i or -i.
            hermitian ^= bits != 0 && bits != next;
            bits ^= next;
        }
        let pauli = [Pauli::X, Pauli::Y, Pauli::Z].into_iter().find(|pauli| pauli.bits() == bits);
        product.extend(pauli.map(|pauli| (on_qubit[0].0, pauli)));
    }
    (product, hermitian)
}

impl Circuit {
    pub fn counts(&self) -> Counts {
        self.items.iter().fold(Counts::default(), |sum, item| {
            let (part, times) = match item {
                Item::Instruction(instruction) => (instruction.counts(), 1),
                Item::Repeat { count, body, .. } => (body.counts(), u128::from(*count)),
            };
            let add = |sum: u128, part: u128| sum.saturating_add(part.saturating_mul(times));
            Counts {
                qubits: sum.qubits.max(part.qubits),
                measurements: add(sum.measurements, part.measurements),
                detectors: add(sum.detectors, part.detectors),
                observables: sum.observables.max(part.observables),
                unrolled_targets: add(sum.unrolled_targets, part.unrolled_targets.max(1)),
            }
        })
    }
}
