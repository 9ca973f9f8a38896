//! A plain Pauli-frame simulator: the slow reference for the sampler that skips between faults.
//!
//! A frame is the Pauli by which a shot differs from a noiseless one, and it is pushed through the
//! circuit gate by gate. Whatever has just been prepared or measured is multiplied in at random,
//! which changes no state and makes results that are undetermined come out random.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::circuit::multiply;
use crate::{Action, Circuit, Error, Instruction, Item, Pauli, Target};

const MAX_UNROLLED_TARGETS: u128 = 1_000_000_000;

/// The bits of I, X, Y and Z, which is the order of a channel's arguments.
const IXYZ: [u8; 4] = [0, Pauli::X.bits(), Pauli::Y.bits(), Pauli::Z.bits()];

/// What one shot flipped, ascending.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shot {
    pub detectors: Vec<u32>,
    pub observables: Vec<u32>,
}

pub fn sample_frames(circuit: &Circuit, seed: u64, shots: usize) -> Result<Vec<Shot>, Error> {
    let counts = circuit.counts();
    if counts.unrolled_targets > MAX_UNROLLED_TARGETS {
        let message = format!(
            "unrolled, the circuit has more than {MAX_UNROLLED_TARGETS} targets; repeat it less"
        );
        return Err(Error { line: None, message });
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let shot = |_| {
        let mut frame = Frame {
            rng: &mut rng,
            paulis: vec![0; counts.qubits as usize],
            record: Vec::new(),
            chain_fired: false,
            detectors_seen: 0,
            detectors: Vec::new(),
            observables: BTreeSet::new(),
        };
        (0..counts.qubits).for_each(|qubit| frame.reset(qubit, Pauli::Z));
        frame.run(circuit)?;
        Ok(Shot { detectors: frame.detectors, observables: Vec::from_iter(frame.observables) })
    };
    (0..shots).map(shot).collect()
}

struct Frame<'a> {
    rng: &'a mut Xoshiro256PlusPlus,
    /// Each qubit's Pauli, as [`Pauli::bits`].
    paulis: Vec<u8>,
    /// Whether each result so far is flipped.
    record: Vec<bool>,
    chain_fired: bool,
    detectors_seen: u32,
    detectors: Vec<u32>,
    observables: BTreeSet<u32>,
}

impl Frame<'_> {
    fn run(&mut self, circuit: &Circuit) -> Result<(), Error> {
        circuit.items.iter().try_for_each(|item| match item {
            Item::Repeat { count, body, .. } => (0..*count).try_for_each(|_| self.run(body)),
            Item::Instruction(instruction) => self.apply(instruction).ok_or_else(|| Error {
                line: Some(instruction.line),
                message: format!("{} looks back past the first measurement", instruction.gate.name),
            }),
        })
    }

    /// `None` if the instruction looks back too far.
    fn apply(&mut self, instruction: &Instruction) -> Option<()> {
        let Instruction { gate, args, targets, .. } = instruction;
        let p = args.first().copied().unwrap_or(0.0);
        let qubits = targets.iter().filter_map(|target| target.qubit());
        match gate.action {
            Action::Clifford1 { images } => qubits.for_each(|qubit| {
                self.paulis[qubit as usize] = conjugate(&images, self.paulis[qubit as usize]);
            }),
            Action::Clifford2 { images } => {
                targets.chunks(2).try_for_each(|pair| self.clifford2(images, pair))?;
            }
            Action::Reset(basis) => qubits.for_each(|qubit| self.reset(qubit, basis)),
            Action::Measure { basis, reset } => qubits.for_each(|qubit| {
                self.measure(&[(qubit, basis)], p);
                if reset {
                    self.reset(qubit, basis);
                }
            }),
            Action::MeasurePair(basis) => {
                let factors: Vec<_> = qubits.map(|qubit| (qubit, basis)).collect();
                factors.chunks(2).for_each(|pair| self.measure(pair, p));
            }
            Action::MeasureProduct => {
                instruction.products().for_each(|product| self.measure(&product, p));
            }
            Action::Pad => qubits.for_each(|_| self.measure(&[], p)),
            Action::PhaseProduct => instruction.products().for_each(|product| {
                self.multiply_if(self.anticommutes(&product), &product);
            }),
            Action::PauliError(pauli) => qubits.for_each(|qubit| {
                let fired = self.chance(p);
                self.multiply_if(fired, &[(qubit, pauli)]);
            }),
            Action::Depolarize1 => self.channel(targets, 1, &[p / 3.0; 3]),
            Action::Depolarize2 => self.channel(targets, 2, &[p / 15.0; 15]),
            Action::PauliChannel1 => self.channel(targets, 1, args),
            Action::PauliChannel2 => self.channel(targets, 2, args),
            Action::HeraldedErase => qubits.for_each(|qubit| self.herald(qubit, &[p / 4.0; 4])),
            Action::HeraldedPauliChannel1 => qubits.for_each(|qubit| self.herald(qubit, args)),
            Action::Correlated | Action::ElseCorrelated => {
                self.chain_fired &= gate.action == Action::ElseCorrelated;
                let fired = !self.chain_fired && self.chance(p);
                self.multiply_if(fired, &multiply(targets).0);
                self.chain_fired |= fired;
            }
            Action::Detector => {
                if self.parity(targets)? {
                    self.detectors.push(self.detectors_seen);
                }
                self.detectors_seen += 1;
            }
            Action::Observable => {
                if self.parity(targets)? && !self.observables.remove(&(p as u32)) {
                    self.observables.insert(p as u32);
                }
            }
            Action::Annotation => {}
        }
        Some(())
    }

    /// A classical control is a qubit whose frame is X if the bit is flipped.
    fn clifford2(&mut self, images: [u8; 4], pair: &[Target]) -> Option<()> {
        let side = |target: Target| match target.qubit() {
            Some(qubit) => Some(self.paulis[qubit as usize]),
            None => self.parity(&[target]).map(u8::from),
        };
        let after = conjugate(&images, side(pair[0])? | side(pair[1])? << 2);
        for (target, bits) in pair.iter().zip([after & 3, after >> 2]) {
            if let Some(qubit) = target.qubit() {
                self.paulis[qubit as usize] = bits;
            }
        }
        Some(())
    }

    fn reset(&mut self, qubit: u32, basis: Pauli) {
        self.paulis[qubit as usize] = if self.chance(0.5) { basis.bits() } else { 0 };
    }

    fn measure(&mut self, product: &[(u32, Pauli)], p_wrong: f64) {
        let flipped = self.anticommutes(product) ^ self.chance(p_wrong);
        self.record.push(flipped);
        let gauge = self.chance(0.5);
        self.multiply_if(gauge, product);
    }

    /// Applies to each `width` targets at most one Pauli; `cases` leaves out the identity.
    fn channel(&mut self, targets: &[Target], width: usize, cases: &[f64]) {
        for group in targets.chunks(width) {
            let mut digits = self.pick(cases).map_or(0, |case| case + 1);
            for qubit in group.iter().rev().filter_map(|target| target.qubit()) {
                self.paulis[qubit as usize] ^= IXYZ[digits % 4];
                digits /= 4;
            }
        }
    }

    fn herald(&mut self, qubit: u32, cases: &[f64]) {
        let case = self.pick(cases);
        self.record.push(case.is_some());
        self.paulis[qubit as usize] ^= IXYZ[case.unwrap_or(0)];
    }

    fn parity(&self, targets: &[Target]) -> Option<bool> {
        targets.iter().try_fold(false, |parity, &target| {
            let flipped = match target {
                Target::Record(back) => {
                    self.record[self.record.len().checked_sub(back as usize)?]
                }
                Target::Pauli { pauli, qubit, .. } => self.anticommutes(&[(qubit, pauli)]),
                _ => false,
            };
            Some(parity ^ flipped)
        })
    }

    fn anticommutes(&self, product: &[(u32, Pauli)]) -> bool {
        product.iter().fold(false, |odd, &(qubit, pauli)| {
            odd ^ ![0, pauli.bits()].contains(&self.paulis[qubit as usize])
        })
    }

    fn multiply_if(&mut self, condition: bool, product: &[(u32, Pauli)]) {
        if condition {
            for &(qubit, pauli) in product {
                self.paulis[qubit as usize] ^= pauli.bits();
            }
        }
    }

    /// Which of some exclusive cases happens, if any.
    fn pick(&mut self, cases: &[f64]) -> Option<usize> {
        let mut left: f64 = self.rng.random();
        cases.iter().position(|p| {
            left -= p;
            left < 0.0
        })
    }

    fn chance(&mut self, p: f64) -> bool {
        self.pick(&[p]).is_some()
    }
}

fn conjugate(images: &[u8], bits: u8) -> u8 {
    let present = images.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
    present.fold(0, |product, (_, image)| product ^ image)
}
