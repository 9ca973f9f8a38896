//! Gate counts that are known to be attainable, and the choice of qubits.

use super::*;
use crate::{cqasm_text, isa_text};

const TRIANGLE: &str = "cx q[0], q[1]; cx q[1], q[2]; cx q[2], q[0];";

fn cost(n_qubits: usize, body: &str, target: &Target) -> usize {
    let circuit = qasm(n_qubits, body);
    let result = fit(&circuit, target, Layout::Choose).unwrap();
    assert!(difference(&circuit, &result) < 1e-8 && is_native(&result.circuit, target), "{body}");
    two_qubit_gates(&result.circuit)
}

#[test]
fn gates_cancel_merge_and_take_their_textbook_counts() {
    for (body, expected) in [
        ("cx q[0], q[1]; t q[0]; rx(1) q[1]; cz q[0], q[2]; cx q[3], q[1]; cx q[0], q[1];", 2),
        ("ccx q[0], q[1], q[2]; ccx q[0], q[1], q[2];", 0),
        ("cx q[0], q[1]; barrier q; cx q[0], q[1];", 2),
        ("cp(pi/2) q[0], q[1]; cp(pi/2) q[0], q[1];", 1),
        ("cx q[0], q[1]; s q[1]; cx q[0], q[1];", 1),
        ("for int k in [0:2000] { cx q[0], q[1]; U(1, 2, k) q[0]; ry(k) q[1]; }", 3),
        ("swap q[0], q[1];", 0),
        ("ch q[0], q[1];", 1),
        ("ccx q[0], q[1], q[2];", 6),
        ("cswap q[0], q[1], q[2];", 7),
        ("ctrl(3) @ x q[0], q[1], q[2], q[3];", 14),
    ] {
        assert_eq!(cost(4, body, &complete(4)), expected, "{body}");
    }
}

#[test]
fn a_swap_beside_a_gate_adds_one_gate() {
    assert_eq!(cost(3, TRIANGLE, &line(3)), 4);
    assert_eq!(cost(3, "ccx q[0], q[1], q[2];", &line(3)), 7);
}

#[test]
fn a_network_of_swaps_that_fits_is_not_made_worse() {
    let layer =
        "for int k in [0:6] { rzz(1) q[k], q[k+1]; rxx(1) q[k], q[k+1]; swap q[k], q[k+1]; }";
    assert!(cost(8, &layer.repeat(6), &line(8)) <= 6 * 7 * 3);
}

#[test]
fn a_long_ring_is_laid_on_a_grid_with_no_swap() {
    let across = (0..100).filter(|k| k % 10 > 0).map(|k| [k - 1, k]);
    let down = (10..100).filter(|k| (k + k / 10) % 2 == 0).map(|k| [k - 10, k]);
    let honeycomb = chip(100, TUNA, &across.chain(down).collect::<Vec<_>>());
    let ring = qasm(34, "for int k in [0:33] { cx q[k], q[(k + 1) % 34]; }");
    assert_eq!(fit(&ring, &honeycomb, Layout::Choose).unwrap().swaps, 0);
}

#[test]
fn groups_share_out_the_islands_of_a_chip() {
    let body = format!("{TRIANGLE} cx q[3], q[4]; h q[5]; cx q[6], q[7];");
    assert_eq!(cost(8, &body, &chip(8, TUNA, &[[0, 4], [4, 6], [6, 7], [1, 3], [3, 5]])), 6);
}

#[test]
fn the_best_qubits_and_couplers_are_chosen() {
    let sorted_layout = |body: &str, target: &Target| {
        let mut layout = fit(&qasm(3, body), target, Layout::Choose).unwrap().initial_layout;
        layout.sort_unstable();
        layout
    };
    let (mut by_couplers, mut by_readout) = (line(40), line(40));
    for (k, coupler) in by_couplers.couplers.iter_mut().enumerate() {
        coupler.error = if k == 30 || k == 31 { 0.005 } else { 0.02 };
    }
    for (k, qubit) in by_readout.qubits.iter_mut().enumerate() {
        qubit.readout_error = [if (30..33).contains(&k) { 0.01 } else { 0.1 }; 2];
    }
    for body in ["cx q[0], q[2]; cx q[2], q[1];", TRIANGLE] {
        assert_eq!(sorted_layout(body, &by_couplers), [30, 31, 32]);
        assert_eq!(sorted_layout(body, &by_readout), [30, 31, 32]);
    }
}

#[test]
fn a_route_goes_round_a_poor_coupler() {
    for poor in 0..4 {
        let mut ring = chip(4, TUNA, &[[0, 1], [1, 2], [2, 3], [3, 0]]);
        ring.couplers[poor].error = 0.2;
        let result = fit(&qasm(2, "cx q[0], q[1];"), &ring, Layout::Given(vec![0, 2])).unwrap();
        assert!(gates(&result.circuit).all(|gate| gate.qubits() != ring.couplers[poor].qubits));
    }
}

#[test]
fn final_measurements_come_after_all_routing() {
    let body =
        format!("bit[4] c; h q[3]; cx q[3], q[0]; c[3] = measure q[3]; {TRIANGLE} {TRIANGLE}");
    let result = fit(&qasm(4, &body), &line(4), Layout::Given(vec![0, 2, 3, 1])).unwrap();
    let last = Op::Measure { qubit: result.final_layout[3], bit: 3 };
    assert!(result.swaps > 0 && result.circuit.body.last().unwrap().op == last);
}

#[test]
fn unused_qubits_need_no_room() {
    let result = fit(&qasm(4, "cx q[3], q[1]; barrier q;"), &line(3), Layout::Choose).unwrap();
    assert_eq!(result.initial_layout, [2, 0, 3, 1]);
}

#[test]
fn a_kept_layout_only_decomposes() {
    let circuit = qasm(2, "bit a; bit c; cx q[1], q[0]; cx q[1], q[0]; c = measure q[1];");
    let cnot = "Ry(-pi/2) q[0]\nCZ q[0], q[1]\nRy(pi/2) q[0]\n";
    assert_eq!(
        cqasm_text(&fit(&circuit, &line(3), Layout::Keep).unwrap().circuit).unwrap(),
        format!("version 3.0\nqubit[3] q\nbit[2] b\n{cnot}{cnot}b[1] = measure q[1]\n")
    );
}

#[test]
fn the_texts_for_services_have_no_more_and_no_less_than_they_need() {
    let circuit = qasm(2, "bit[1] c; c[0] = measure q[1];");
    let fitted = fit(&circuit, &line(5), Layout::Keep).unwrap().circuit;
    assert!(cqasm_text(&fitted).unwrap().ends_with("Ry(0.0) q[1]\nb[0] = measure q[1]\n"));
    assert!(isa_text(&fitted).unwrap().ends_with("\";\nbit[1] c;\nc[0] = measure $1;\n"));
}
