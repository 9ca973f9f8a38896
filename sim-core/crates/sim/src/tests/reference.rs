//! A simulator that does one gate at a time and splits at every measurement.

use ketlab_circuit::{Circuit, GateOp, Instruction, Memory, Op, Value};
use num_complex::Complex64;
use std::collections::BTreeMap;

/// The amplitudes are not normalised: their squares add up to the branch's probability.
#[derive(Clone)]
pub struct Branch {
    pub amplitudes: Vec<Complex64>,
    bits: Vec<bool>,
}

impl Memory for Branch {
    fn bit(&self, bit: usize) -> bool {
        self.bits[bit]
    }

    fn variable(&self, _: usize) -> Value {
        unreachable!("the reference runs no circuit with variables")
    }
}

pub fn apply(gate: &GateOp, old: &[Complex64]) -> Vec<Complex64> {
    let (matrix, targets, mut new) = (gate.matrix(), gate.targets(), old.to_vec());
    for (index, amplitude) in new.iter_mut().enumerate() {
        if gate.controls().all(|control| (index >> control.qubit & 1 == 1) == control.value) {
            let sides = || targets.iter().enumerate();
            let row: usize = sides().map(|(side, qubit)| (index >> qubit & 1) << side).sum();
            let source = |column: usize| {
                sides().fold(index, |source, (side, qubit)| {
                    source & !(1 << qubit) | (column >> side & 1) << qubit
                })
            };
            *amplitude =
                (0..matrix.ncols()).map(|column| matrix[[row, column]] * old[source(column)]).sum();
        }
    }
    new
}

impl Branch {
    /// The parts in which `qubit` was 0 and 1, with the outcome stored in `bit` or else the qubit reset.
    fn split(&self, qubit: usize, bit: Option<usize>) -> Vec<Self> {
        let part = |outcome: usize| {
            let mut part = self.clone();
            part.amplitudes.fill(Complex64::ZERO);
            for index in (0..self.amplitudes.len()).filter(|index| index >> qubit & 1 == outcome) {
                let to = if bit.is_some() { index } else { index & !(1 << qubit) };
                part.amplitudes[to] = self.amplitudes[index];
            }
            bit.inspect(|&bit| part.bits[bit] = outcome == 1);
            part
        };
        (0..2).map(part).filter(|part| part.chance() > 1e-16).collect()
    }

    fn chance(&self) -> f64 {
        self.amplitudes.iter().map(Complex64::norm_sqr).sum()
    }

    fn run(self, block: &[Instruction]) -> Vec<Self> {
        block.iter().fold(vec![self], |branches, instruction| {
            branches.into_iter().flat_map(|branch| branch.step(&instruction.op)).collect()
        })
    }

    fn step(mut self, op: &Op) -> Vec<Self> {
        match op {
            Op::Gate(gate) => self.amplitudes = apply(gate, &self.amplitudes),
            Op::LateGate { gate, params } => {
                let angles: Vec<_> =
                    params.iter().map(|param| param.eval(&self).unwrap().as_f64()).collect();
                self.amplitudes = apply(&gate.with_params(&angles), &self.amplitudes);
            }
            Op::Measure { qubit, bit } => return self.split(*qubit, Some(*bit)),
            Op::Reset { qubit } => return self.split(*qubit, None),
            Op::SetBit { bit, value } => self.bits[*bit] = value.eval(&self).unwrap().is_true(),
            Op::If { condition, then, otherwise } => {
                let taken = if condition.eval(&self).unwrap().is_true() { then } else { otherwise };
                return self.run(taken);
            }
            _ => unreachable!("loops are checked against closed forms"),
        }
        vec![self]
    }
}

pub fn branches(circuit: &Circuit) -> Vec<Branch> {
    let mut amplitudes = vec![Complex64::ZERO; 1 << circuit.n_qubits()];
    amplitudes[0] = Complex64::ONE;
    Branch { amplitudes, bits: vec![false; circuit.n_bits()] }.run(&circuit.body)
}

pub fn distribution(circuit: &Circuit) -> BTreeMap<String, f64> {
    let mut distribution = BTreeMap::new();
    let measured = circuit.has_measurement();
    for branch in branches(circuit) {
        if measured {
            let key = branch.bits.iter().rev().map(|&bit| if bit { '1' } else { '0' }).collect();
            *distribution.entry(key).or_default() += branch.chance();
        } else {
            for (index, amplitude) in branch.amplitudes.iter().enumerate() {
                *distribution
                    .entry(format!("{index:0width$b}", width = circuit.n_qubits()))
                    .or_default() += amplitude.norm_sqr();
            }
        }
    }
    distribution
}

pub fn bloch(amplitudes: &[Complex64], qubit: usize) -> [f64; 3] {
    let rho = |row: usize, column: usize| -> Complex64 {
        let zeros = (0..amplitudes.len()).filter(|index| index >> qubit & 1 == 0);
        zeros
            .map(|index| {
                amplitudes[index | row << qubit] * amplitudes[index | column << qubit].conj()
            })
            .sum()
    };
    [2.0 * rho(0, 1).re, -2.0 * rho(0, 1).im, (rho(0, 0) - rho(1, 1)).re]
}
