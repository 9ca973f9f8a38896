//! Circuits for the tests.

use crate::walk::Random;
use ketlab_circuit::{
    BinaryOp, BitRegister, Circuit, Control, Expr, GATES, Gate, GateOp, Instruction, Op, Register,
    Span,
};
use rand::RngExt;
use std::f64::consts::PI;

pub fn block(ops: impl IntoIterator<Item = Op>) -> Vec<Instruction> {
    let spanned = |(start, op)| Instruction { op, span: Span { start, end: start + 1 } };
    ops.into_iter().enumerate().map(spanned).collect()
}

/// The span of each instruction starts at its index.
pub fn circuit(qubits: usize, bits: usize, ops: impl IntoIterator<Item = Op>) -> Circuit {
    Circuit {
        qubit_registers: vec![Register { name: "q".into(), size: qubits }],
        bit_registers: vec![BitRegister { name: "c".into(), size: bits, reported: true }],
        variables: Vec::new(),
        body: block(ops),
    }
}

pub fn gate(name: &str, params: &[f64], qubits: &[usize]) -> Op {
    Op::Gate(GateOp::new(Gate::named(name).unwrap(), params, qubits))
}

pub fn h(qubit: usize) -> Op {
    gate("h", &[], &[qubit])
}

pub fn measure(qubit: usize, bit: usize) -> Op {
    Op::Measure { qubit, bit }
}

pub fn when(condition: Expr, then: impl IntoIterator<Item = Op>) -> Op {
    Op::If { condition, then: block(then), otherwise: Vec::new() }
}

pub fn repeat(condition: Expr, body: impl IntoIterator<Item = Op>) -> Op {
    Op::While { condition, body: block(body) }
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, Box::new([left, right]))
}

pub fn is_clear(bit: usize) -> Expr {
    binary(BinaryOp::Equal, Expr::bit(bit), Expr::int(0))
}

pub fn ghz(qubits: usize) -> impl Iterator<Item = Op> {
    [h(0)].into_iter().chain((1..qubits).map(|qubit| gate("cx", &[], &[qubit - 1, qubit])))
}

/// Draws gates from a few kinds, so that structured circuits turn up as well as generic ones.
pub struct GateSource {
    pub random: Random,
    kinds: Vec<&'static Gate>,
    qubits: Vec<usize>,
}

impl GateSource {
    pub fn new(seed: u64, qubits: usize) -> Self {
        let mut random = <Random as rand::SeedableRng>::seed_from_u64(seed);
        let fitting: Vec<_> = GATES.iter().filter(|gate| gate.n_qubits() <= qubits).collect();
        let count = [2, 4, 8, 200][random.random_range(0..4)];
        let mut kinds: Vec<_> =
            (0..count).map(|_| fitting[random.random_range(0..fitting.len())]).collect();
        let common = ["h", "u", "x", "rz", "cx", "cp"].into_iter().filter_map(Gate::named);
        kinds.extend(common.filter(|gate| gate.n_qubits() <= qubits && random.random_bool(0.6)));
        Self { random, kinds, qubits: (0..qubits).collect() }
    }

    pub fn gate(&mut self) -> GateOp {
        let Self { random, kinds, qubits } = self;
        let kind = kinds[random.random_range(0..kinds.len())];
        // Staying on the same qubits gives fusion something to do.
        let reach = if random.random_bool(0.5) { qubits.len() } else { qubits.len().min(2) };
        for i in 0..reach {
            qubits.swap(i, random.random_range(i..reach));
        }
        let angle = |_| match random.random_range(0..8) {
            0..2 => f64::from(random.random_range(-4..=4)) * PI / 2.0,
            2 => PI - 10f64.powi(-random.random_range(2..10)),
            _ => random.random_range(-7.0..7.0),
        };
        let params: Vec<f64> = (0..kind.n_params).map(angle).collect();
        let mut gate = GateOp::new(kind, &params, &qubits[..kind.n_qubits()]);
        if qubits.len() >= 3 && random.random_bool(0.02) {
            let [a, b] = ["h", "iswap"].map(|name| Gate::named(name).unwrap());
            let [a, b] =
                [GateOp::new(a, &[], &[0]), GateOp::new(b, &[], &[0, 1])].map(|gate| gate.matrix());
            gate = GateOp::from_matrix("wide", ndarray::linalg::kron(&a, &b), &qubits[..3]);
        }
        let free = &qubits[gate.qubits().len()..];
        let extra = if random.random_bool(0.15) { random.random_range(0..=free.len()) } else { 0 };
        let controls: Vec<_> =
            free[..extra].iter().map(|&qubit| Control { qubit, value: random.random() }).collect();
        gate.controlled(&controls)
    }

    pub fn gates(&mut self, count: usize) -> Vec<Op> {
        (0..count).map(|_| Op::Gate(self.gate())).collect()
    }

    /// Gates among measurements, resets and classical control, nested `depth` deep.
    pub fn dynamic(&mut self, count: usize, bits: usize, depth: usize) -> Vec<Op> {
        let op = |_| {
            let qubit = self.random.random_range(0..self.qubits.len());
            let [bit, other] = [0; 2].map(|_| self.random.random_range(0..bits));
            match self.random.random_range(0..20) {
                0..3 => measure(qubit, bit),
                3 => Op::Reset { qubit },
                4 => Op::SetBit {
                    bit,
                    value: if other % 2 == 0 { Expr::bit(other) } else { is_clear(other) },
                },
                5 => Op::LateGate {
                    gate: GateOp::new(Gate::named("ry").unwrap(), &[0.0], &[qubit]),
                    params: vec![Expr::Bits(0..bits)],
                },
                6 | 7 if depth > 0 => Op::If {
                    condition: binary(BinaryOp::BitXor, Expr::bit(bit), is_clear(other)),
                    then: block(self.dynamic(3, bits, depth - 1)),
                    otherwise: block(self.dynamic(bit % 2, bits, depth - 1)),
                },
                8..11 => h(qubit),
                _ => Op::Gate(self.gate()),
            }
        };
        (0..count).map(op).collect()
    }
}
