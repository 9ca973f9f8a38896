//! A slow, plain interpreter: a dense vector for every measurement branch.

use std::collections::BTreeMap;

use ketlab_circuit::{Circuit, Expr, GateOp, Instruction, Memory, Op, Value};
use num_complex::Complex64;

pub type Distribution = BTreeMap<String, f64>;

/// Branches less likely than this are dropped, which ends repeat-until-success loops.
const NEGLIGIBLE: f64 = 1e-14;

/// Its state is not normalised: the squared norm is its probability.
#[derive(Clone)]
struct Branch {
    state: Vec<Complex64>,
    bits: Vec<bool>,
    variables: Vec<Value>,
}

impl Branch {
    fn value(&self, expr: &Expr) -> Value {
        expr.eval(self).expect("the expression has a value")
    }
}

impl Memory for Branch {
    fn bit(&self, bit: usize) -> bool {
        self.bits[bit]
    }

    fn variable(&self, variable: usize) -> Value {
        self.variables[variable]
    }
}

fn weight(state: &[Complex64]) -> f64 {
    state.iter().map(Complex64::norm_sqr).sum()
}

pub fn apply(gate: &GateOp, state: &mut [Complex64]) {
    let (matrix, targets) = (gate.matrix(), gate.targets());
    let offsets: Vec<usize> = (0..matrix.nrows())
        .map(|k| targets.iter().enumerate().map(|(j, t)| (k >> j & 1) << t).sum())
        .collect();
    let mask = gate.qubits().iter().map(|qubit| 1 << qubit).sum::<usize>();
    let wanted =
        gate.controls().map(|control| usize::from(control.value) << control.qubit).sum::<usize>();
    let mut before = vec![Complex64::ZERO; offsets.len()];
    for base in (0..state.len()).filter(|base| base & mask == wanted) {
        before.iter_mut().zip(&offsets).for_each(|(old, offset)| *old = state[base + offset]);
        for (row, offset) in offsets.iter().enumerate() {
            state[base + offset] =
                before.iter().enumerate().map(|(column, old)| matrix[[row, column]] * old).sum();
        }
    }
}

/// Adds `new`, merging it with a branch that differs only in weight and phase.
fn merge(branches: &mut Vec<Branch>, new: Branch) {
    let added = weight(&new.state);
    if added < NEGLIGIBLE {
        return;
    }
    for old in
        branches.iter_mut().filter(|old| (&old.bits, &old.variables) == (&new.bits, &new.variables))
    {
        let overlap: Complex64 = old.state.iter().zip(&new.state).map(|(a, b)| a.conj() * b).sum();
        let own = weight(&old.state);
        if overlap.norm_sqr() > own * added * (1.0 - 1e-12) {
            return old
                .state
                .iter_mut()
                .for_each(|amplitude| *amplitude *= (1.0 + added / own).sqrt());
        }
    }
    branches.push(new);
}

#[derive(Default)]
struct Exits {
    broke: Vec<Branch>,
    continued: Vec<Branch>,
}

fn split(branches: Vec<Branch>, condition: &Expr) -> (Vec<Branch>, Vec<Branch>) {
    branches.into_iter().partition(|branch| branch.value(condition).is_true())
}

fn step(op: &Op, mut branch: Branch, next: &mut Vec<Branch>) {
    match op {
        Op::Gate(gate) => apply(gate, &mut branch.state),
        Op::LateGate { gate, params } => {
            let values: Vec<f64> =
                params.iter().map(|param| branch.value(param).as_f64()).collect();
            apply(&gate.with_params(&values), &mut branch.state);
        }
        Op::SetBit { bit, value } => branch.bits[*bit] = branch.value(value).is_true(),
        Op::SetVariable { variable, value } => branch.variables[*variable] = branch.value(value),
        Op::Measure { qubit, .. } | Op::Reset { qubit } => {
            for outcome in [0, 1] {
                let mut after = branch.clone();
                after.state.fill(Complex64::ZERO);
                let cleared = if op.written_bit().is_some() { 0 } else { 1 << qubit };
                for index in (0..branch.state.len()).filter(|index| index >> qubit & 1 == outcome) {
                    after.state[index & !cleared] = branch.state[index];
                }
                op.written_bit().into_iter().for_each(|bit| after.bits[bit] = outcome == 1);
                merge(next, after);
            }
            return;
        }
        Op::Fail { message } => panic!("{message}"),
        _ => {}
    }
    next.push(branch);
}

fn run(block: &[Instruction], mut branches: Vec<Branch>, exits: &mut Exits) -> Vec<Branch> {
    for Instruction { op, .. } in block {
        let mut next = Vec::new();
        match op {
            Op::Break => exits.broke.append(&mut branches),
            Op::Continue => exits.continued.append(&mut branches),
            Op::If { condition, then, otherwise } => {
                let (yes, no) = split(branches, condition);
                next = run(then, yes, exits);
                next.extend(run(otherwise, no, exits));
            }
            Op::While { condition, body } => {
                while !branches.is_empty() {
                    let ((yes, no), mut inner) = (split(branches, condition), Exits::default());
                    branches = run(body, yes, &mut inner);
                    branches.append(&mut inner.continued);
                    no.into_iter().chain(inner.broke).for_each(|branch| merge(&mut next, branch));
                }
            }
            _ => branches.into_iter().for_each(|branch| step(op, branch, &mut next)),
        }
        branches = next;
    }
    branches
}

pub fn distribution(circuit: &Circuit) -> Distribution {
    let n = circuit.n_qubits();
    let mut state = vec![Complex64::ZERO; 1 << n];
    state[0] = Complex64::ONE;
    let start = Branch {
        state,
        bits: vec![false; circuit.n_bits()],
        variables: vec![Value::default(); circuit.variables.len()],
    };
    // Final measurements are read off the amplitudes, since each would double the branches.
    let last =
        circuit.body.iter().rposition(|i| !matches!(i.op, Op::Measure { .. } | Op::Barrier { .. }));
    let (body, tail) = circuit.body.split_at(last.map_or(0, |last| last + 1));
    let (reported, is_measured) = (circuit.reported_bits(), circuit.has_measurement());
    let mut distribution = Distribution::new();
    for Branch { state, mut bits, .. } in run(body, vec![start], &mut Exits::default()) {
        for (index, amplitude) in
            state.iter().enumerate().filter(|(_, amplitude)| amplitude.norm_sqr() > 1e-20)
        {
            for instruction in tail {
                if let Op::Measure { qubit, bit } = instruction.op {
                    bits[bit] = index >> qubit & 1 == 1;
                }
            }
            let key: Vec<bool> = if is_measured {
                reported.iter().map(|&bit| bits[bit]).collect()
            } else {
                (0..n).map(|q| index >> q & 1 == 1).collect()
            };
            *distribution
                .entry(key.iter().rev().map(|&bit| if bit { '1' } else { '0' }).collect())
                .or_default() += amplitude.norm_sqr();
        }
    }
    distribution
}

/// The largest difference in the probability of an outcome that `expected` lists.
pub fn distance(found: &Distribution, expected: &Distribution) -> f64 {
    expected.iter().map(|(key, p)| (p - found.get(key).unwrap_or(&0.0)).abs()).fold(0.0, f64::max)
}
