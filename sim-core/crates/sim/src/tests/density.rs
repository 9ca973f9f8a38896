//! A density-matrix simulator that sums over Kraus operators, one gate at a time.

use crate::{Channel, Noise};
use ketlab_circuit::{Circuit, Gate, GateOp, Instruction, Memory, Op, Value};
use ndarray::{Array2, array, linalg::kron};
use num_complex::Complex64;
use std::collections::BTreeMap;

type Matrix = Array2<Complex64>;
/// For each content of the bits, a density matrix whose trace is the chance of that content.
type Mixture = BTreeMap<Bits, Matrix>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Bits(Vec<bool>);

impl Memory for Bits {
    fn bit(&self, bit: usize) -> bool {
        self.0[bit]
    }

    fn variable(&self, _: usize) -> Value {
        unreachable!("the reference runs no circuit with variables")
    }
}

fn real(entries: [[f64; 2]; 2]) -> Matrix {
    array![entries[0], entries[1]].mapv(Complex64::from)
}

fn pauli(index: usize) -> Matrix {
    GateOp::new(Gate::named(["id", "x", "y", "z"][index]).unwrap(), &[], &[0]).matrix()
}

pub fn kraus(channel: Channel) -> Vec<Matrix> {
    match channel {
        Channel::Pauli([x, y, z]) => {
            (0..4).map(|i| pauli(i) * [1.0 - x - y - z, x, y, z][i].sqrt()).collect()
        }
        Channel::Damping(p) => {
            vec![real([[1.0, 0.0], [0.0, (1.0 - p).sqrt()]]), real([[0.0, p.sqrt()], [0.0, 0.0]])]
        }
    }
}

pub fn pair_kraus(chance: f64) -> Vec<Matrix> {
    let weight = |i| if i == 0 { 1.0 - chance } else { chance / 15.0 };
    (0..16).map(|i| kron(&pauli(i / 4), &pauli(i % 4)) * weight(i).sqrt()).collect()
}

pub fn adjoint(matrix: &Matrix) -> Matrix {
    matrix.t().mapv(|entry| entry.conj())
}

/// G ρ G†, where G need not be unitary.
fn conjugate(rho: &Matrix, gate: &GateOp) -> Matrix {
    let times_gate = |matrix: &Matrix| {
        let mut product = matrix.clone();
        for mut column in product.columns_mut() {
            let applied = super::reference::apply(gate, &column.to_vec());
            column.assign(&ndarray::aview1(&applied));
        }
        product
    };
    times_gate(&adjoint(&times_gate(rho)))
}

fn channel(rho: &Matrix, kraus: Vec<Matrix>, qubits: &[usize]) -> Matrix {
    let terms = kraus.into_iter().map(|k| conjugate(rho, &GateOp::from_matrix("K", k, qubits)));
    terms.reduce(|sum, term| sum + term).unwrap()
}

fn noisy_gate(rho: &Matrix, gate: &GateOp, noise: &Noise) -> Matrix {
    let mut rho = conjugate(rho, gate);
    if noise.exact_gates.iter().any(|name| gate.gate() == Gate::named(name)) {
        return rho;
    }
    let mut qubits = gate.qubits().to_vec();
    qubits.sort_unstable();
    if let Some((_, &chance)) = noise.couplers.iter().find(|(pair, _)| **pair == *qubits) {
        return channel(&rho, pair_kraus(chance), &qubits);
    }
    for qubit in qubits {
        for &one in &noise.qubits[qubit].after_gate {
            rho = channel(&rho, kraus(one), &[qubit]);
        }
    }
    rho
}

fn step(op: &Op, mut bits: Bits, rho: Matrix, noise: &Noise) -> Vec<(Bits, Matrix)> {
    let rho = match op {
        Op::Gate(gate) => noisy_gate(&rho, gate, noise),
        Op::LateGate { gate, params } => {
            let angles: Vec<_> = params.iter().map(|p| p.eval(&bits).unwrap().as_f64()).collect();
            noisy_gate(&rho, &gate.with_params(&angles), noise)
        }
        Op::Reset { qubit } => channel(&rho, kraus(Channel::Damping(1.0)), &[*qubit]),
        &Op::Measure { qubit, bit } => {
            let [up, down] = noise.qubits[qubit].readout;
            let read = |(value, [zero, one]): (bool, [f64; 2])| {
                bits.0[bit] = value;
                let found = [[[zero.sqrt(), 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, one.sqrt()]]];
                (bits.clone(), channel(&rho, found.map(real).into(), &[qubit]))
            };
            return [(false, [1.0 - up, down]), (true, [up, 1.0 - down])].map(read).into();
        }
        Op::SetBit { bit, value } => {
            bits.0[*bit] = value.eval(&bits).unwrap().is_true();
            rho
        }
        Op::If { condition, then, otherwise } => {
            let taken = if condition.eval(&bits).unwrap().is_true() { then } else { otherwise };
            return run(taken, [(bits, rho)].into(), noise).into_iter().collect();
        }
        _ => unreachable!("loops are checked against closed forms"),
    };
    vec![(bits, rho)]
}

fn run(block: &[Instruction], mixture: Mixture, noise: &Noise) -> Mixture {
    block.iter().fold(mixture, |mixture, Instruction { op, .. }| {
        let mut next = Mixture::new();
        for (bits, rho) in mixture.into_iter().flat_map(|(bits, rho)| step(op, bits, rho, noise)) {
            next.entry(bits).and_modify(|sum| *sum += &rho).or_insert(rho);
        }
        next
    })
}

fn mixture(circuit: &Circuit, noise: &Noise) -> Mixture {
    let mut rho = Matrix::zeros([1 << circuit.n_qubits(); 2]);
    rho[[0, 0]] = Complex64::ONE;
    run(&circuit.body, [(Bits(vec![false; circuit.n_bits()]), rho)].into(), noise)
}

fn after_end(mut rho: Matrix, noise: &Noise) -> Matrix {
    for qubit in 0..rho.nrows().ilog2() as usize {
        for &one in &noise.at_end {
            rho = channel(&rho, kraus(one), &[qubit]);
        }
    }
    rho
}

/// After the whole circuit and then the noise at the end.
pub fn matrix(circuit: &Circuit, noise: &Noise) -> Matrix {
    after_end(mixture(circuit, noise).into_values().reduce(|sum, rho| sum + rho).unwrap(), noise)
}

pub fn distribution(circuit: &Circuit, noise: &Noise) -> BTreeMap<String, f64> {
    distribution_after(circuit, &[], noise)
}

/// Of the circuit, then the noise at the end, then `last`.
pub fn distribution_after(circuit: &Circuit, last: &[Op], noise: &Noise) -> BTreeMap<String, f64> {
    let ended =
        mixture(circuit, noise).into_iter().map(|(bits, rho)| (bits, after_end(rho, noise)));
    let mixture = run(&super::build::block(last.to_vec()), ended.collect(), noise);
    let key = |bits: Bits| bits.0.iter().rev().map(|&bit| if bit { '1' } else { '0' }).collect();
    mixture.into_iter().map(|(bits, rho)| (key(bits), rho.diag().sum().re)).collect()
}
