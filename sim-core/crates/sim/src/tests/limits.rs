//! What is refused, and stopping.

use super::build::{GateSource, binary, circuit, gate, ghz, h, is_clear, measure, repeat, when};
use super::{options, run};
use crate::{Error, Options, Precision, max_dense_qubits, memory_need};
use ketlab_circuit::{BinaryOp, Circuit, Expr, Op};
use std::sync::Mutex;

fn refusal(circuit: &Circuit, options: &Options) -> Error {
    crate::run(circuit, options, &|_, _| true).unwrap_err()
}

#[test]
fn a_state_that_is_too_large_is_refused_with_its_numbers() {
    assert_eq!(
        refusal(&circuit(30, 0, ghz(30)), &options()).to_string(),
        "30 qubits need 16.06 GiB but the memory limit is 4 GiB, which holds 27 qubits in f64 and \
         28 in f32; use fewer qubits or more memory"
    );
    for qubits in [59, 64, 65, 1000] {
        let (circuit, options) =
            (circuit(qubits, 0, ghz(qubits)), Options { memory_limit: u64::MAX, ..options() });
        assert!(matches!(refusal(&circuit, &options), Error::TooLarge { .. }));
    }
}

#[test]
fn memory_that_the_system_cannot_give_is_an_error() {
    let options = Options { memory_limit: u64::MAX, ..options() };
    assert!(matches!(refusal(&circuit(57, 0, ghz(57)), &options), Error::OutOfMemory { .. }));
}

#[test]
fn the_stated_need_is_where_refusal_begins() {
    for precision in [Precision::F64, Precision::F32] {
        let (circuit, options) = (circuit(16, 0, ghz(16)), Options { precision, ..options() });
        let need = memory_need(&circuit, &options);
        assert_eq!(need.ample, need.least);
        assert_eq!(max_dense_qubits(need.least, precision), 16);
        assert_eq!(
            run(&circuit, &Options { memory_limit: need.least, ..options.clone() }).counts.len(),
            2
        );
        let refusal =
            refusal(&circuit, &Options { memory_limit: need.least - 1, ..options.clone() });
        assert!(matches!(refusal, Error::TooManyShots { .. }));
    }
}

#[test]
fn qubits_that_no_gate_touches_cost_nothing() {
    let bell = [h(40), gate("cx", &[], &[40, 2])];
    let options = Options { memory_limit: 10_000, ..options() };
    let wide = run(&circuit(127, 0, bell.clone()), &options);
    assert_eq!(wide.counts[1].0, format!("{:0127b}", 1u64 << 40 | 1 << 2));
    assert!(wide.state.is_none());
    let state = run(&circuit(63, 0, bell), &options).state.unwrap();
    assert!(state.top.iter().map(|entry| entry.0).eq([0, 1 << 40 | 1 << 2]));
    assert_eq!(run(&circuit(0, 0, []), &options).counts, [(String::new(), 1000)]);
}

#[test]
fn run_time_faults_carry_their_span() {
    let tossing = [h(0), measure(0, 1)];
    let faults = [
        (repeat(is_clear(0), [measure(1, 0)]), "never ends"),
        (repeat(is_clear(0), [gate("rx", &[1.0], &[1])]), "same classical values"),
        (repeat(is_clear(0), tossing.clone()), "same classical values"),
        (
            Op::SetBit { bit: 0, value: binary(BinaryOp::Divide, Expr::int(1), Expr::bit(1)) },
            "division by zero",
        ),
        (Op::Fail { message: "index 7 is out of range".into() }, "index 7"),
    ];
    for (op, cause) in faults {
        // Many wires lower the limit on stalls.
        let ops = [measure(0, 1), op].into_iter().chain(ghz(18)).chain([measure(17, 0)]);
        let Error::Circuit(fault) = refusal(&circuit(18, 2, ops), &options()) else {
            panic!("{cause}")
        };
        assert!(fault.message.contains(cause), "{}", fault.message);
        assert_eq!(fault.span.start, 1, "{cause}");
    }
}

#[test]
fn too_many_branches_are_refused() {
    let ops = (0..40)
        .flat_map(|bit| [h(0), measure(0, bit), when(Expr::bit(bit), [gate("x", &[], &[0])])]);
    assert!(matches!(refusal(&circuit(1, 40, ops), &options()), Error::TooManyBranches { .. }));
}

#[test]
fn progress_rises_to_its_total_and_can_stop_the_run() {
    let circuit = circuit(18, 0, (0..18).map(h).chain(GateSource::new(2, 18).gates(200)));
    let reports = Mutex::new(Vec::new());
    let record = |done: u64, total: u64, limit: usize| {
        let mut reports = reports.lock().unwrap();
        reports.push(done as f64 / total as f64);
        reports.len() < limit
    };
    crate::run(&circuit, &options(), &|done, total| record(done, total, usize::MAX)).unwrap();
    let all = std::mem::take(&mut *reports.lock().unwrap());
    assert!(all.is_sorted() && all.last() == Some(&1.0));
    assert!(all.iter().any(|fraction| (0.3..0.7).contains(fraction)));

    let stopped = crate::run(&circuit, &options(), &|done, total| record(done, total, 3));
    assert!(matches!(stopped, Err(Error::Stopped)));
    assert_eq!(reports.lock().unwrap().len(), 3);
}
