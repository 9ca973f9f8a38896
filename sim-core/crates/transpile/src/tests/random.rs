//! Seeded circuits on seeded chips.

use std::f64::consts::FRAC_PI_4;

use ketlab_circuit::{BitRegister, Control, GATES, Gate, Instruction, Language, Span};
use rand::seq::{IndexedRandom, SliceRandom};

use super::reference::{distance, distribution};
use super::*;
use crate::{cqasm_text, isa_text};

const GATE_SETS: [&str; 9] = [
    TUNA,
    "cz rz sx x id",
    "ecr rz sx x",
    "cx rz sx",
    "cx u3",
    "ecr ry rz",
    "cx rx rz x",
    "cz rx ry",
    "cz p sx",
];

fn shuffled(size: usize, rng: &mut Rng) -> Vec<usize> {
    let mut all: Vec<usize> = (0..size).collect();
    all.shuffle(rng);
    all
}

/// A tree of working couplers, and a few more that may be dead.
fn random_chip(size: usize, rng: &mut Rng) -> Target {
    let mut target = chip(size, GATE_SETS.choose(rng).unwrap(), &[]);
    let order = shuffled(size, rng);
    for k in 1..size {
        let (parent, other) = (order[rng.random_range(0..k)], order[rng.random_range(0..k)]);
        target
            .couplers
            .push(Coupler { qubits: [parent, order[k]], error: rng.random::<f64>() / 9.0 });
        let error = *[0.01, 1.0, 1.0].choose(rng).unwrap();
        target.couplers.push(Coupler { qubits: [order[k], other], error });
    }
    target.qubits.iter_mut().for_each(|qubit| qubit.readout_error = [rng.random::<f64>() / 9.0; 2]);
    target
}

/// Mostly the plain gates and round angles that give the simplifier something to do.
fn random_gate(n_qubits: usize, rng: &mut Rng) -> GateOp {
    let common = ["cx", "cx", "cz", "h", "x", "y", "s", "t", "rx", "swap", "cp"];
    let is_exotic = rng.random_bool(0.2);
    let table =
        if is_exotic { GATES.choose(rng) } else { Gate::named(common.choose(rng).unwrap()) }
            .unwrap();
    if table.n_qubits() > n_qubits {
        return random_gate(n_qubits, rng);
    }
    let mut angle = || match rng.random_range(-12..9) {
        ..-8 => rng.random_range(-7.0..7.0),
        eighths => f64::from(eighths) * FRAC_PI_4,
    };
    let params: Vec<f64> = (0..table.n_params).map(|_| angle()).collect();
    let qubits = shuffled(n_qubits, rng);
    let (own, others) = qubits.split_at(table.n_qubits());
    let mut gate = GateOp::new(table, &params, own);
    if is_exotic && gate.targets().len() < 4 && rng.random_bool(0.3) {
        gate = gate.power(*[0.5, -1.0, 0.3, 2.0].choose(rng).unwrap());
    }
    let n_controls = if is_exotic { rng.random_range(0..=others.len().min(2)) } else { 0 };
    let controls: Vec<_> =
        others[..n_controls].iter().map(|&qubit| Control { qubit, value: rng.random() }).collect();
    gate.controlled(&controls)
}

fn circuit_of(n_qubits: usize, ops: impl Iterator<Item = Op>) -> Circuit {
    let body = ops.map(|op| Instruction { op, span: Span::default() }).collect();
    Circuit { body, ..qasm(n_qubits, "") }
}

/// The result on a random chip, with the layout chosen, given or kept by turns.
fn on_random_chip(circuit: &Circuit, seed: u64, rng: &mut Rng) -> Transpiled {
    let size = circuit.n_qubits() + rng.random_range(0..3);
    let mut target = random_chip(size, rng);
    let layout = match seed % 4 {
        0 => Layout::Given(shuffled(size, rng)[..circuit.n_qubits()].to_vec()),
        1 => {
            target.couplers = complete(size).couplers;
            Layout::Keep
        }
        _ => Layout::Choose,
    };
    let result = fit(circuit, &target, layout.clone()).unwrap();
    assert!(is_native(&result.circuit, &target), "seed {seed}");
    assert_eq!(Ok(&result), fit(circuit, &target, layout.clone()).as_ref(), "seed {seed}");
    if let Layout::Given(start) = layout {
        assert_eq!(result.initial_layout, start, "seed {seed}");
    }
    result
}

#[test]
fn the_unitary_is_kept_up_to_the_layouts() {
    for seed in 0..600 {
        let rng = &mut Rng::seed_from_u64(seed);
        let (n, length) = (rng.random_range(1..=5), rng.random_range(0..30));
        let circuit = circuit_of(n, (0..length).map(|_| Op::Gate(random_gate(n, rng))));
        let off = difference(&circuit, &on_random_chip(&circuit, seed, rng));
        assert!(off < 1e-8, "seed {seed}: off by {off:e}");
    }
}

#[test]
fn any_run_on_one_pair_needs_at_most_three_gates() {
    for seed in 0..1000 {
        let rng = &mut Rng::seed_from_u64(seed);
        let circuit = circuit_of(2, (0..seed % 25).map(|_| Op::Gate(random_gate(2, rng))));
        let result = fit(&circuit, &line(2), Layout::Choose).unwrap();
        assert!(two_qubit_gates(&result.circuit) <= 3, "seed {seed}");
        assert!(difference(&circuit, &result) < 1e-8, "seed {seed}");
    }
}

#[test]
fn more_controls_than_the_gray_code_takes_are_decomposed() {
    let operands: Vec<_> = (0..10).map(|k| format!("q[{k}]")).collect();
    let circuit = qasm(10, &format!("negctrl @ ctrl(8) @ ry(0.7) {};", operands.join(",")));
    assert!(difference(&circuit, &fit(&circuit, &complete(10), Layout::Choose).unwrap()) < 1e-7);
}

#[test]
fn distributions_are_kept_with_measurements_and_resets_and_in_the_texts() {
    for seed in 0..200 {
        let rng = &mut Rng::seed_from_u64(seed);
        let n = rng.random_range(2..=4);
        let ops = (0..20).map(|k| {
            let (qubit, bit) = (rng.random_range(0..n), rng.random_range(0..3));
            match if k < 18 { rng.random_range(0..14) } else { 0 } {
                0 | 1 => Op::Measure { qubit, bit },
                2 => Op::Reset { qubit },
                3 => Op::Barrier { qubits: (0..=qubit).collect() },
                _ => Op::Gate(random_gate(n.min(3), rng).map_qubits(|k| (k + qubit) % n)),
            }
        });
        let mut circuit = circuit_of(n, ops);
        circuit.bit_registers = [("a", 1), ("c", 2)]
            .map(|(name, size)| BitRegister { name: name.to_owned(), size, reported: true })
            .to_vec();
        let (expected, fitted) =
            (distribution(&circuit), on_random_chip(&circuit, seed, rng).circuit);
        let text = match seed % 3 {
            0 => cqasm_text(&fitted),
            1 => isa_text(&fitted),
            _ => ketlab_circuit::write_for_chip(&fitted, Language::Qasm2),
        };
        let off = distance(&distribution(&read(&text.unwrap()).unwrap().circuit), &expected);
        assert!(off < 1e-6, "seed {seed}: off by {off:e}");
    }
}
