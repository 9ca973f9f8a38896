//! Mid-circuit measurement, reset and classical control.

use super::build::{GateSource, binary, circuit, gate, ghz, h, is_clear, measure, repeat, when};
use super::{assert_counts_fit, distribution_error, engines, options, reference, run};
use crate::dense::{Engine, Real, StateVector};
use crate::meter::Meter;
use crate::walk::{Cursor, Program, Stop};
use crate::{Options, Precision, memory_need};
use ketlab_circuit::{BinaryOp, BitRegister, Circuit, Expr, Op};
use std::collections::BTreeMap;

fn random_circuit(seed: usize) -> Circuit {
    let (qubits, bits) = (1 + seed / 6 % 8, 1 + seed % 5);
    let mut ops = GateSource::new(seed as u64, qubits).dynamic(10 + seed % 31, bits, 2);
    ops.extend((0..bits.min(seed % 4)).map(|bit| measure(bit % qubits, bit)));
    circuit(qubits, bits, ops)
}

fn check_random_circuits<T: Real>(tolerance: f64) {
    for seed in 0..400 {
        let circuit = random_circuit(seed);
        let engine = engines::<T>().into_iter().nth(seed % 6).unwrap();
        let run = crate::ideal::run_on(
            engine,
            &circuit,
            &Options { shots: 4000, ..options() },
            None,
            &|_, _| true,
        )
        .unwrap();
        let expected = reference::distribution(&circuit);
        let error = distribution_error(&run, &expected);
        assert!(error < tolerance, "seed {seed}: off by {error:e}");
        assert_counts_fit(&run, &expected, 4000, &format!("seed {seed}"));
        assert_eq!(run.state.is_none(), circuit.is_dynamic(), "seed {seed}");
    }
}

#[test]
fn random_circuits_match_the_reference_in_f64() {
    check_random_circuits::<f64>(1e-10);
}

#[test]
fn random_circuits_match_the_reference_in_f32() {
    check_random_circuits::<f32>(1e-5);
}

#[test]
fn counts_do_not_depend_on_memory_or_on_what_else_is_asked() {
    for seed in 0..150 {
        let circuit = random_circuit(seed);
        let bare = Options { exact_distribution: false, state_views: false, top_k: 1, ..options() };
        let least = memory_need(&circuit, &bare).least;
        let expected = run(&circuit, &options()).counts;
        for memory_limit in [least, least + 300, least + 3000] {
            assert_eq!(
                run(&circuit, &Options { memory_limit, ..bare.clone() }).counts,
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn collapse_works_at_every_position_of_a_large_state() {
    for qubit in 0..17 {
        let ops = (0..17).map(|q| gate("ry", &[0.2 + 0.1 * q as f64], &[q]));
        let ops = ops.chain((1..17).map(|q| gate("cx", &[], &[q - 1, q]))).chain([
            measure(qubit, 0),
            when(Expr::bit(0), [h(16), h(0)]),
            measure(16, 1),
            measure(0, 2),
        ]);
        let circuit = circuit(17, 3, ops);
        assert!(
            distribution_error(&run(&circuit, &options()), &reference::distribution(&circuit))
                < 1e-11,
            "qubit {qubit}"
        );
    }
}

#[test]
fn a_loop_that_waits_for_an_outcome_sums_its_series() {
    // Each lap turns qubit 1, and the first qubit decides whether there is another.
    let lap =
        [gate("ry", &[0.6], &[1]), Op::Reset { qubit: 0 }, gate("ry", &[2.4], &[0]), measure(0, 0)];
    let again = 1.2f64.sin().powi(2);
    let one: f64 = (1..999)
        .map(|laps| again.powi(laps - 1) * (1.0 - again) * (0.3 * f64::from(laps)).sin().powi(2))
        .sum();
    let expected = BTreeMap::from([("00".into(), 1.0 - one), ("10".into(), one)]);
    let jumps =
        [when(Expr::bit(0), [Op::Continue]), Op::Break, Op::Fail { message: "unreachable".into() }];
    let loops =
        [repeat(Expr::bit(0), lap.clone()), repeat(Expr::int(1), lap.into_iter().chain(jumps))];
    for waiting in loops {
        let run = run(
            &circuit(2, 2, [Op::SetBit { bit: 0, value: Expr::int(1) }, waiting, measure(1, 1)]),
            &options(),
        );
        assert!(distribution_error(&run, &expected) < 1e-10);
        assert!((1e-13..1e-10).contains(&run.distribution.as_ref().unwrap().missing));
        assert_counts_fit(&run, &expected, 1000, "loop");
    }
}

#[test]
fn equal_branches_merge() {
    // Forty teleportations have 4^40 branches, and each has local bits of its own.
    let mut ops = vec![gate("ry", &[0.9], &[0])];
    for round in 0..40 {
        let [from, middle, to] = [0, 1, 2].map(|offset| (2 * round + offset) % 3);
        let [z, x] = [1 + 2 * round, 2 + 2 * round];
        ops.extend([
            h(middle),
            gate("cx", &[], &[middle, to]),
            gate("cx", &[], &[from, middle]),
            h(from),
        ]);
        ops.extend([measure(from, z), measure(middle, x)]);
        ops.extend([
            when(Expr::bit(x), [gate("x", &[], &[to])]),
            when(Expr::bit(z), [gate("z", &[], &[to])]),
        ]);
        ops.extend([Op::Reset { qubit: from }, Op::Reset { qubit: middle }]);
    }
    ops.extend([gate("ry", &[0.5], &[80 % 3]), measure(80 % 3, 0)]);
    let mut circuit = circuit(3, 1, ops);
    circuit.bit_registers.push(BitRegister { name: "local".into(), size: 80, reported: false });
    let expected =
        BTreeMap::from([("0".into(), 0.7f64.cos().powi(2)), ("1".into(), 0.7f64.sin().powi(2))]);
    for (precision, tolerance) in [(Precision::F64, 1e-11), (Precision::F32, 1e-5)] {
        assert!(
            distribution_error(&run(&circuit, &Options { precision, ..options() }), &expected)
                < tolerance
        );
    }
}

#[test]
fn an_outcome_that_is_certain_but_for_rounding_does_not_branch() {
    let mut ops = Vec::new();
    let mut source = GateSource::new(5, 4);
    for bit in 0..40 {
        let there: Vec<_> = (0..12).map(|_| source.gate()).collect();
        ops.extend(
            there
                .iter()
                .cloned()
                .chain(there.iter().rev().map(|gate| gate.clone().inverse()))
                .map(Op::Gate),
        );
        ops.extend([measure(bit % 4, bit), Op::Reset { qubit: bit % 4 }]);
    }
    let circuit = circuit(4, 40, ops);
    // With no memory to spare, a single waiting branch would be refused.
    let options = Options { precision: Precision::F32, ..options() };
    let run = run(
        &circuit,
        &Options { memory_limit: memory_need(&circuit, &options).least, ..options.clone() },
    );
    assert_eq!(run.counts, [("0".repeat(40), 1000)]);
    assert_eq!(run.distribution.unwrap().top.len(), 1);
}

#[test]
fn thousands_of_forks_give_keys_as_wide() {
    let ops = (0..3000).flat_map(|bit| [h(0), measure(0, bit)]);
    let run =
        run(&circuit(1, 3000, ops), &Options { shots: 8, exact_distribution: false, ..options() });
    assert_eq!(run.counts.len(), 8);
    for (key, _) in run.counts {
        assert_eq!(key.len(), 3000);
        assert!((1350..1650).contains(&key.matches('1').count()));
    }
}

#[test]
fn what_follows_the_last_measurement_does_not_branch() {
    let mut ops: Vec<Op> =
        (0..18).map(h).chain((0..18).map(|qubit| measure(qubit, qubit))).collect();
    ops.push(when(binary(BinaryOp::Equal, Expr::Bits(0..18), Expr::int(5)), [h(0)]));
    ops.extend((0..18).map(|qubit| Op::Reset { qubit }).chain(ghz(50)));
    let top =
        run(&circuit(50, 18, ops), &Options { top_k: 1, ..options() }).distribution.unwrap().top;
    assert_eq!(top[0].0, "0".repeat(18));
    assert!((top[0].1 * f64::from(1 << 18) - 1.0).abs() < 1e-12);
}

#[test]
fn a_loop_whose_only_progress_is_quantum_is_not_taken_for_endless() {
    // Adds one to a five-qubit counter until its top qubit is set.
    let carries = [("c4x", 5), ("c3x", 4), ("ccx", 3), ("cx", 2), ("x", 1)];
    let increment = carries.map(|(name, width)| gate(name, &[], &(0..width).collect::<Vec<_>>()));
    let counting = repeat(is_clear(0), increment.into_iter().chain([measure(4, 0)]));
    assert_eq!(
        run(&circuit(5, 2, [counting, measure(0, 1)]), &options()).counts,
        [("01".into(), 1000)]
    );
}

#[test]
fn the_reset_of_a_clean_ancilla_does_not_branch() {
    let round = || [h(1), gate("cz", &[], &[0, 1]), h(1), Op::Reset { qubit: 1 }];
    let circuit = circuit(2, 1, [round(), round()].concat().into_iter().chain([measure(1, 0)]));
    let (program, meter) = (Program::new(&circuit), Meter::start(&|_, _| true).unwrap());
    let mut vector = StateVector::new(Engine::<f64>::default(), &program, &meter).unwrap();
    assert!(matches!(Cursor::new(&program).advance(&mut vector, 1.0), Ok(Stop::End)));
}
