mod corpus;
mod faults;
mod quality;
mod random;
#[path = "../../../circuit/tests/circuit/reference.rs"]
mod reference;

use ketlab_circuit::{Circuit, Coupler, GateOp, Op, QubitQuality, Target, read};
use num_complex::Complex64;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::{Error, Layout, Options, Transpiled, transpile};

const TUNA: &str = "cz ry rz x";

/// With each pair coupled only in the order given.
fn chip(size: usize, gates: &str, pairs: &[[usize; 2]]) -> Target {
    Target {
        qubits: vec![QubitQuality::default(); size],
        gates: gates.split(' ').map(str::to_owned).collect(),
        couplers: pairs.iter().map(|&qubits| Coupler { qubits, error: 0.0 }).collect(),
    }
}

fn line(size: usize) -> Target {
    chip(size, TUNA, &(1..size).map(|k| [k - 1, k]).collect::<Vec<_>>())
}

fn complete(size: usize) -> Target {
    chip(size, TUNA, &(0..size).flat_map(|b| (0..b).map(move |a| [a, b])).collect::<Vec<_>>())
}

fn qasm(n_qubits: usize, body: &str) -> Circuit {
    read(&format!("OPENQASM 3.0; qubit[{n_qubits}] q; {body}")).unwrap().circuit
}

fn fit(circuit: &Circuit, target: &Target, layout: Layout) -> Result<Transpiled, Error> {
    transpile(circuit, target, &Options { layout, seed: 1 }, &|_, _| true)
}

fn gates(circuit: &Circuit) -> impl Iterator<Item = &GateOp> {
    circuit.body.iter().filter_map(|i| if let Op::Gate(gate) = &i.op { Some(gate) } else { None })
}

fn two_qubit_gates(circuit: &Circuit) -> usize {
    gates(circuit).filter(|gate| gate.qubits().len() == 2).count()
}

fn is_native(circuit: &Circuit, target: &Target) -> bool {
    gates(circuit).all(|gate| {
        let is_listed = gate.gate().unwrap().names().any(|n| target.gates.iter().any(|g| g == n));
        let is_coupled = target.couplers.iter().any(|c| c.qubits == gate.qubits() && !c.is_dead());
        let is_plain = gate.powers().is_empty() && gate.added_controls().is_empty();
        is_listed && is_plain && (gate.qubits().len() == 1 || is_coupled)
    })
}

/// How far the gates of the two circuits take one random state apart, but for a phase.
fn difference(circuit: &Circuit, result: &Transpiled) -> f64 {
    let mut rng = Rng::seed_from_u64(0);
    let mut part = || rng.random_range(-1.0..1.0);
    let mut state: Vec<_> =
        (0..1 << circuit.n_qubits()).map(|_| Complex64::new(part(), part())).collect();
    let placed = |state: &[Complex64], layout: &[usize]| {
        let mut wide = vec![Complex64::ZERO; 1 << result.circuit.n_qubits()];
        for (index, amplitude) in state.iter().enumerate() {
            wide[layout.iter().enumerate().map(|(k, p)| (index >> k & 1) << p).sum::<usize>()] =
                *amplitude;
        }
        wide
    };
    let mut found = placed(&state, &result.initial_layout);
    gates(&result.circuit).for_each(|gate| reference::apply(gate, &mut found));
    gates(circuit).for_each(|gate| reference::apply(gate, &mut state));
    let expected = placed(&state, &result.final_layout);
    let overlap: Complex64 = expected.iter().zip(&found).map(|(a, b)| a.conj() * b).sum();
    let phase = overlap / overlap.norm();
    expected.iter().zip(&found).map(|(a, b)| (a * phase - b).norm()).sum()
}
