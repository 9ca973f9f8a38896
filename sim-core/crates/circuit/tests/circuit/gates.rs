//! The gate table, modifiers and the writers' decompositions.

use ketlab_circuit::{
    Circuit, Control, GATES, Gate, GateOp, Instruction, Language, Op, Register, Span, read, write,
};
use num_complex::Complex64;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::reference::apply;

const QUBITS: usize = 8;

/// What the gates make of one fixed state that has no symmetry.
fn image(gates: &[GateOp]) -> Vec<Complex64> {
    let mut rng = Rng::seed_from_u64(1);
    let mut state: Vec<_> =
        (0..1 << QUBITS).map(|_| Complex64::new(rng.random(), rng.random()) - 0.5).collect();
    for gate in gates {
        apply(gate, &mut state);
    }
    state
}

fn agree(a: &[GateOp], b: &[GateOp], up_to_phase: bool) -> bool {
    let (a, b) = (image(a), image(b));
    let overlap: Complex64 = a.iter().zip(&b).map(|(a, b)| a.conj() * b).sum();
    let phase = if up_to_phase { overlap / overlap.norm() } else { Complex64::ONE };
    a.iter().zip(&b).all(|(a, b)| (a * phase - b).norm() < 1e-9)
}

fn gates_of(source: &str) -> Vec<GateOp> {
    let body = read(source).expect(source).circuit.body;
    body.into_iter()
        .filter_map(|i| if let Op::Gate(gate) = i.op { Some(gate) } else { None })
        .collect()
}

fn random_op(gate: &'static Gate, n_controls: usize, rng: &mut Rng) -> GateOp {
    let mut qubits: Vec<usize> = (0..QUBITS).collect();
    qubits.shuffle(rng);
    let (own, others) = qubits.split_at(gate.n_qubits());
    let params: Vec<f64> = (0..gate.n_params).map(|_| rng.random_range(-7.0..7.0)).collect();
    let controls: Vec<_> = others
        .iter()
        .take(n_controls)
        .map(|&qubit| Control { qubit, value: rng.random() })
        .collect();
    GateOp::new(gate, &params, own).controlled(&controls)
}

fn circuit_of(gate: GateOp) -> Circuit {
    let body = vec![Instruction { op: Op::Gate(gate), span: Span::default() }];
    Circuit {
        qubit_registers: vec![Register { name: "q".into(), size: QUBITS }],
        body,
        ..Circuit::default()
    }
}

#[test]
fn inverses_roots_and_decompositions_match_the_matrix() {
    let mut rng = Rng::seed_from_u64(2);
    for gate in GATES {
        let op = random_op(gate, 0, &mut rng);
        let (alone, root) = ([op.clone()], op.clone().power(1.0 / 3.0));
        assert!(agree(&[op.clone(), op.clone().inverse()], &[], false), "inverse of {}", gate.name);
        assert!(
            agree(&[root.clone(), root.clone(), root], &alone, false),
            "cube root of {}",
            gate.name
        );
        if gate.n_targets > 1 {
            let controls: Vec<_> = op.controls().collect();
            let steps: Vec<_> = op
                .decomposition()
                .unwrap()
                .into_iter()
                .map(|step| step.controlled(&controls))
                .collect();
            assert!(agree(&steps, &alone, false), "decomposition of {}", gate.name);
        }
    }
}

#[test]
fn every_gate_under_modifiers_reads_back_in_every_language() {
    let mut rng = Rng::seed_from_u64(3);
    for gate in GATES {
        for (n_controls, exponent) in
            [(0, None), (1, None), (2, None), (7, None), (0, Some(0.3)), (1, Some(-1.5))]
        {
            let op =
                exponent.into_iter().fold(random_op(gate, n_controls, &mut rng), GateOp::power);
            for language in Language::ALL {
                let text = write(&circuit_of(op.clone()), language).unwrap();
                assert!(agree(&gates_of(&text), std::slice::from_ref(&op), true), "{op:?}\n{text}");
            }
        }
    }
}

#[test]
fn the_definitions_written_for_openqasm_2_are_those_gates() {
    let mut rng = Rng::seed_from_u64(4);
    for gate in GATES {
        let op = random_op(gate, 0, &mut rng);
        let text = write(&circuit_of(op.clone()), Language::Qasm2).unwrap();
        // Respacing a definition makes the reader expand it.
        assert!(agree(&gates_of(&text.replace('{', "{ ")), &[op], true), "{text}");
    }
}

#[test]
fn powers_are_principal() {
    let same = |a: &str, b: &str| {
        let program = |body| {
            gates_of(&format!("qubit[3] q; gate cycle a, b, c {{ swap a, b; swap b, c; }} {body}"))
        };
        assert!(agree(&program(a.to_owned()), &program(b.to_owned()), false), "{a}");
    };
    same("pow(0.5) @ inv @ z q[0];", "s q[0];");
    same("pow(0.5) @ rx(7) q[0];", "rx((7 - 4 * pi) / 2) q[0];");
    same(
        "pow(0.5) @ cycle q[0], q[1], q[2]; pow(0.5) @ cycle q[0], q[1], q[2];",
        "cycle q[0], q[1], q[2];",
    );
    same("pow(3000001) @ cycle q[0], q[1], q[2];", "cycle q[0], q[1], q[2];");
}

#[test]
fn a_plain_circuit_is_written_plainly() {
    let text = "OPENQASM 2.0;\ninclude \"qelib1.inc\";\nqreg q[2];\ncreg c[2];\nh q[0];\ncx q[0],q[1];\nrz(1.0e-7) q[1];\nrx(-3*pi/4) q[0];\nmeasure q -> c;\n";
    assert_eq!(write(&read(text).unwrap().circuit, Language::Qasm2).unwrap(), text);
}
