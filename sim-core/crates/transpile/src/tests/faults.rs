//! What is refused, and how.

use std::cell::Cell;

use super::*;

fn refusal(circuit: &Circuit, target: &Target, layout: Layout) -> String {
    fit(circuit, target, layout).unwrap_err().to_string()
}

#[test]
fn a_bad_target_is_named() {
    let bell = qasm(3, "h q[0]; cx q[0], q[1]; cx q[1], q[2];");
    let mut dead = line(3);
    dead.couplers[1].error = 1.0;
    for (target, expected) in [
        (chip(3, "cz rz sx frob", &[[0, 1]]), "`frob`, which is not a known gate"),
        (chip(3, "cz h t", &[[0, 1]]), "[cz, h, t] lacks the gates for any one-qubit turn"),
        (chip(3, "rz sx iswap", &[[0, 1]]), "lacks a two-qubit gate"),
        (chip(3, TUNA, &[[1, 1]]), "[1, 1] must join two different qubits below 3"),
        (chip(3, TUNA, &[[1, 3]]), "[1, 3] must join"),
        (chip(0, TUNA, &[]), "has 0 qubits"),
        (chip(3, TUNA, &[]), "no working coupler"),
        (line(2), "uses 3 qubits but the target has only 2"),
        (dead, "join 3 qubits, but the target's working couplers join at most 2"),
    ] {
        let message = refusal(&bell, &target, Layout::Choose);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_bad_layout_is_named() {
    let (circuit, target) = (qasm(2, "cx q[0], q[1];"), chip(4, TUNA, &[[0, 1], [2, 3]]));
    for (layout, expected) in [
        (vec![0], "has 1 entries but the circuit has 2"),
        (vec![1, 1], "qubit 1 twice"),
        (vec![0, usize::MAX], "the target has qubits 0 to 3"),
        (vec![0, 3], "on 0 and 3, which no path"),
    ] {
        let message = refusal(&circuit, &target, Layout::Given(layout));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_statement_at_fault_is_pointed_to() {
    let mut target = line(4);
    target.couplers[2].error = 1.0;
    for (statement, code) in [
        ("cx q[0], q[2];", "uncoupled"),
        ("cz q[2], q[3];", "uncoupled"),
        ("x q[4];", "too_many_qubits"),
        ("if (c) x q[1];", "classical_control"),
        ("while (c) { c = measure q[0]; }", "classical_control"),
    ] {
        let source = format!("OPENQASM 3; qubit[5] q; bit c; c = measure q[0];\n{statement}");
        let error = fit(&read(&source).unwrap().circuit, &target, Layout::Keep).unwrap_err();
        assert_eq!((error.code(), error.span().unwrap().line_column(&source)), (code, (2, 1)));
    }
}

#[test]
fn a_gate_that_would_blow_up_is_refused() {
    let operands: Vec<_> = (0..391).map(|k| format!("q[{k}]")).collect();
    let circuit = qasm(391, &format!("ctrl(390) @ x {};", operands.join(",")));
    assert_eq!(fit(&circuit, &line(400), Layout::Choose), Err(Error::TooLong));
}

#[test]
fn progress_rises_and_can_stop_the_run_at_any_point() {
    let circuit = qasm(4, "ccx q[0], q[1], q[2]; swap q[0], q[3]; ccx q[1], q[2], q[3];");
    for allowed in 0.. {
        let (calls, reached) = (Cell::new(0), Cell::new(0));
        let outcome = transpile(&circuit, &line(4), &Options::default(), &|done, total| {
            assert!((reached.replace(done)..=total).contains(&done));
            calls.replace(calls.get() + 1) < allowed
        });
        if calls.get() <= allowed {
            assert!(outcome.is_ok() && allowed > 10);
            break;
        }
        assert_eq!((outcome, calls.get()), (Err(Error::Stopped), allowed + 1));
    }
}
