//! Spells gates and the noise after them as actions on a group of shots.

use super::frame::Passage;
use super::{Channel, Noise};
use crate::conjugate::whole_matrix;
use crate::dense::{Matrix, Operator};
use crate::walk::Program;
use ketlab_circuit::GateOp;
use std::borrow::Cow;
use std::collections::HashMap;

pub(super) enum Action<'c> {
    /// Takes the frames past the gate that follows. A lone wire is given twice.
    Pass {
        wires: [usize; 2],
        passage: Passage,
    },
    Apply(Operator<'c>),
    /// A draw below these bounds gives X, Y or Z.
    Pauli {
        wire: usize,
        bounds: [f64; 3],
    },
    Depolarize {
        wires: [usize; 2],
        chance: f64,
    },
    Damp {
        wire: usize,
        decay: f64,
    },
}

pub(super) struct Speller<'a> {
    program: &'a Program<'a>,
    noise: &'a Noise,
    /// By the bits of a two-qubit gate's matrix.
    passages: HashMap<[[u64; 2]; 16], Passage>,
}

impl<'a> Speller<'a> {
    pub fn new(program: &'a Program<'a>, noise: &'a Noise) -> Self {
        Self { program, noise, passages: HashMap::new() }
    }

    pub fn spell<'c>(&mut self, gate: Cow<'c, GateOp>, actions: &mut Vec<Action<'c>>) {
        let mut errors = Vec::new();
        if self.noise.follows(&gate) {
            self.errors(gate.qubits(), &mut errors);
        }
        let wires: Vec<_> = gate.qubits().iter().map(|&qubit| self.program.wire(qubit)).collect();
        match *wires {
            // A global phase.
            [] => {}
            [wire] => {
                let matrix = small_matrix(&gate);
                actions.push(Action::Pass { wires: [wire; 2], passage: Passage::through(&matrix) });
                actions.push(Action::Apply(Operator::Single { wire, matrix }));
            }
            [first, second] => {
                let matrix: Matrix<4> = small_matrix(&gate);
                let entries = matrix.0.as_flattened();
                let key = std::array::from_fn(|i| [entries[i].re, entries[i].im].map(f64::to_bits));
                let passage =
                    *self.passages.entry(key).or_insert_with(|| Passage::through(&matrix));
                actions.push(Action::Pass { wires: [first, second], passage });
                actions.push(Action::Apply(Operator::Gate(gate)));
            }
            _ => {
                let passage = Passage::closed();
                actions
                    .extend(wires.iter().map(|&wire| Action::Pass { wires: [wire; 2], passage }));
                actions.push(Action::Apply(Operator::Gate(gate)));
            }
        }
        actions.append(&mut errors);
    }

    fn errors(&self, qubits: &[usize], actions: &mut Vec<Action>) {
        if let Some(chance) = self.noise.coupler(qubits) {
            let wires = [0, 1].map(|side| self.program.wire(qubits[side]));
            return actions.push(Action::Depolarize { wires, chance });
        }
        for &qubit in qubits {
            let wire = self.program.wire(qubit);
            for channel in self.noise.after_gate(qubit) {
                actions.push(match *channel {
                    Channel::Pauli([x, y, z]) => {
                        Action::Pauli { wire, bounds: [x, x + y, x + y + z] }
                    }
                    Channel::Damping(decay) => Action::Damp { wire, decay },
                });
            }
        }
    }
}

pub(crate) fn small_matrix<const N: usize>(gate: &GateOp) -> Matrix<N> {
    let matrix = whole_matrix(gate);
    Matrix::from_fn(|row, column| matrix[[row, column]])
}
