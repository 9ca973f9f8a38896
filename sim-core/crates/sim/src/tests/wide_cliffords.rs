//! The stabilizer backend where only closed forms can follow it, and at its limits.

use super::build::{circuit, gate, ghz, h, measure, repeat, when};
use super::stabilizer::{clifford, try_tableau};
use crate::walk::Random;
use crate::{Backend, Error, Noise, NoiseModel, Observable, Options, Placement, stabilizer};
use ketlab_circuit::{Circuit, Expr, Op, Value, read};
use rand::{RngExt, SeedableRng};
use std::sync::atomic::{AtomicU32, Ordering};

fn shots(shots: u64) -> Options {
    Options { shots, top_k: 4, ..Options::default() }
}

fn after_gates(model: NoiseModel, p: f64, qubits: usize) -> Noise {
    Noise::uniform(model, p, Placement::AfterEachGate, [0.0; 2], qubits)
}

fn assert_share(count: u64, shots: u64, chance: f64) {
    let (mean, spread) = (chance * shots as f64, (chance * (1.0 - chance) * shots as f64).sqrt());
    assert!((count as f64 - mean).abs() <= 5.0 * spread, "{count} is far from {mean}");
}

/// Gates between near and far qubits, in a line of `qubits`.
fn scrambler(random: &mut Random, qubits: usize, count: usize) -> Vec<Op> {
    let op = |_| {
        let first = random.random_range(0..qubits);
        let step = if random.random_bool(0.7) { 1 } else { random.random_range(1..qubits) };
        clifford(random, &[first, (first + step) % qubits])
    };
    (0..count).map(op).collect()
}

fn undo(ops: &[Op]) -> impl Iterator<Item = Op> {
    ops.iter().rev().map(|op| match op {
        Op::Gate(gate) => Op::Gate(gate.clone().inverse()),
        _ => unreachable!(),
    })
}

#[test]
fn a_wide_ghz_state_has_two_keys_and_its_closed_forms() {
    let n = 3000;
    let parse = |text: String| Observable::parse(&text, n).unwrap();
    let observables = vec![
        parse("X".repeat(n)),
        parse(format!("YY{}", "X".repeat(n - 2))),
        parse("Z0 Z2999 + 2 Z7 + X1".into()),
        Observable { decay: 1e-4, ..parse("Z".repeat(n)) },
    ];
    let options = Options { observables, entanglement_views: true, ..shots(100_000) };
    let run = try_tableau(&circuit(n, 0, ghz(n)), &options).unwrap();
    let keys = ["0", "1"].map(|digit| digit.repeat(n));
    assert!(run.counts.iter().map(|(key, _)| key).eq(&keys));
    assert_share(run.counts[0].1, options.shots, 0.5);
    assert_eq!(run.top_states.unwrap(), keys.map(|key| (key, 0.5)));
    assert_eq!(run.entropies.unwrap(), vec![Some(1.0); n - 1]);
    let expected = [1.0, -1.0, 1.0, f64::midpoint(1.0, (1.0 - 2e-4_f64).powi(n as i32))];
    for (found, expected) in run.expectations.iter().zip(expected) {
        assert!((found.value - expected).abs() < 1e-12 && found.stderr == 0.0, "{found:?}");
    }
}

#[test]
fn auto_takes_a_wide_clifford_circuit_with_its_noise_at_either_place() {
    let (n, p) = (100, 0.003);
    let circuit = circuit(n + 1, 0, ghz(n).chain([h(n)]));
    let observables = vec![Observable::parse(&"X".repeat(n + 1), n + 1).unwrap()];
    // The string meets one fault after each `h`, and two after each `cx`.
    for (placement, faults) in [(Placement::End, n + 1), (Placement::AfterEachGate, 2 * n)] {
        let options = Options {
            backend: Backend::Auto,
            noise: Some(Noise::uniform(NoiseModel::Phaseflip, p, placement, [0.0; 2], n + 1)),
            observables: observables.clone(),
            state_views: true,
            ..shots(4000)
        };
        let run = super::run(&circuit, &options);
        assert_eq!((run.backend, run.counts.len()), (Backend::Stabilizer, 4));
        assert!((run.expectations[0].value - (1.0 - 2.0 * p).powi(faults as i32)).abs() < 1e-12);
        assert!((run.bloch().unwrap()[n][0] - (1.0 - 2.0 * p)).abs() < 1e-12);
        let expected = (1.0 - p) * f64::midpoint(1.0, (1.0 - 2.0 * p).powi(faults as i32 - 1));
        let fidelity = run.noisy.unwrap().fidelity;
        assert!((fidelity.value - expected).abs() < 5.0 * fidelity.stderr, "{fidelity:?}");
    }
}

#[test]
fn a_ghz_state_read_in_x_has_even_parity_and_fair_bits() {
    let n = 200;
    let damped = Observable { decay: 0.9, ..Observable::parse(&"Z".repeat(n), n).unwrap() };
    let options = Options { observables: vec![damped], ..shots(3000) };
    let run = try_tableau(&circuit(n, 0, ghz(n).chain((0..n).map(h))), &options).unwrap();
    assert!(run.counts.is_sorted() && run.counts.len() == 3000);
    assert!(run.counts.iter().all(|(key, _)| key.matches('1').count() % 2 == 0));
    for column in 0..n - 1 {
        let pairs = run.counts.iter().filter(|(key, _)| &key[column..column + 2] == "11");
        assert_share(pairs.count() as u64, 3000, 0.25);
    }
    let (key, chance) = &run.top_states.unwrap()[3];
    assert_eq!((key.trim_start_matches('0'), *chance), ("110", 0.5_f64.powi(199)));
    let (found, expected) = (run.expectations[0], 0.9_f64.powi(200));
    assert!(found.stderr > 0.0 && (found.value - expected).abs() < 5.0 * found.stderr);
}

#[test]
fn halves_of_bell_pairs_agree_after_conjugate_circuits() {
    // A real circuit is its own conjugate, so on both halves it leaves the pairs as they were.
    let (n, mut random) = (1100, Random::seed_from_u64(1));
    let mut ops: Vec<_> = (0..n).flat_map(|q| [h(q), gate("cx", &[], &[q, q + n])]).collect();
    for _ in 0..6 * n {
        let a = random.random_range(0..n);
        let b = (a + random.random_range(1..n)) % n;
        ops.extend([0, n].into_iter().flat_map(|half| {
            [h(a + half), gate("z", &[], &[b + half]), gate("cx", &[], &[a + half, b + half])]
        }));
    }
    let mut measured = ops.clone();
    measured.extend((0..40).flat_map(|q| [measure(q, q), Op::Reset { qubit: q }]));
    measured.extend((40..2 * n).map(|q| measure(q, q)));
    for ops in [ops, measured] {
        let run = try_tableau(&circuit(2 * n, 2 * n, ops), &shots(70)).unwrap();
        assert_eq!(run.counts.len(), 70);
        assert!(run.counts.iter().all(|(key, _)| key[..n] == key[n..]));
    }
}

#[test]
fn teleporting_every_qubit_of_a_scrambled_state_leaves_it_whole() {
    let (n, mut random) = (150, Random::seed_from_u64(2));
    let scrambler = scrambler(&mut random, n, 20 * n);
    let mut ops: Vec<_> = (0..n).step_by(3).map(|q| gate("x", &[], &[q])).collect();
    ops.extend(scrambler.clone());
    for q in 0..n {
        let [a, b, m] = [n, n + 1, n + 2 * q];
        ops.extend([h(a), gate("cx", &[], &[a, b]), gate("cx", &[], &[q, a]), h(q)]);
        ops.extend([
            measure(q, m),
            measure(a, m + 1),
            Op::Reset { qubit: q },
            Op::Reset { qubit: a },
        ]);
        ops.push(when(Expr::bit(m + 1), [gate("x", &[], &[b])]));
        ops.extend([when(Expr::bit(m), [gate("z", &[], &[b])]), gate("swap", &[], &[q, b])]);
    }
    ops.extend(undo(&scrambler).chain((0..n).map(|q| measure(q, q))));
    let run = try_tableau(&circuit(n + 2, 3 * n, ops), &shots(500)).unwrap();
    assert_eq!(run.counts.len(), 500);
    assert!(run.counts.iter().all(|(key, _)| key.ends_with(&"001".repeat(n / 3))));
}

#[test]
fn rare_and_common_faults_come_at_their_rates() {
    for (p, gates) in [(0.0005, 300), (0.1, 3), (1.0, 3)] {
        let ops = (0..gates).map(|_| gate("id", &[], &[0]));
        let options =
            Options { noise: Some(after_gates(NoiseModel::Depolarizing, p, 1)), ..shots(200_000) };
        let run = try_tableau(&circuit(1, 0, ops), &options).unwrap();
        assert_share(
            run.counts[1].1,
            options.shots,
            (1.0 - (1.0 - p * 4.0 / 3.0).powi(gates)) / 2.0,
        );
    }
}

fn parsed(body: &str) -> (String, Circuit) {
    let source = format!("OPENQASM 3.0; include \"stdgates.inc\"; qubit[3] q; bit[3] c; {body}");
    let circuit = read(&source).unwrap().circuit;
    (source, circuit)
}

#[test]
fn a_loop_runs_until_its_measurement_succeeds() {
    let (_, circuit) = parsed(
        "uint[3] tries = 0; c[0] = 1;
         while (c[0]) { tries += 1; h q[0]; c[0] = measure q[0]; reset q[0]; if (tries == 7) break; }
         c = bit[3](tries);",
    );
    let options = Options { top_k: 8, exact_distribution: true, ..shots(20_000) };
    let run = try_tableau(&circuit, &options).unwrap();
    let exact = run.distribution.unwrap().top;
    assert_eq!((run.counts.len(), exact.len()), (7, 7));
    for (tries, (counted, exact)) in (1..).zip(run.counts.into_iter().zip(exact)) {
        assert_eq!(exact, (format!("{tries:03b}"), 0.5_f64.powi(tries.min(6))));
        assert_share(counted.1, options.shots, exact.1);
    }
}

#[test]
fn an_endless_loop_is_refused() {
    let ops = [h(0), repeat(Expr::Const(Value::Int(1)), []), measure(0, 0)];
    let refusal = try_tableau(&circuit(1, 1, ops), &shots(10_000)).unwrap_err();
    assert!(refusal.to_string().contains("has not ended"), "{refusal}");
}

#[test]
fn what_is_not_clifford_is_refused_where_it_stands() {
    for (body, statement, words) in [
        ("h q[0]; t q[1]; h q[1];", "t q[1]", "`t` is not a Clifford gate"),
        ("rz(1.5708) q[0];", "rz(1.5708) q[0]", "meant to be pi/2"),
        ("c[0] = measure q[0]; if (c[0]) ch q[0], q[1]; c = measure q;", "ch q[0], q[1]", "`ch`"),
        ("negctrl(2) @ x q[0], q[1], q[2];", "negctrl(2) @ x", "ctrl(2) @ X"),
        ("x q[0]; c[0] = measure q[0]; rx(int(c)) q[1]; c = measure q;", "rx(int(c))", "`rx(1)`"),
    ] {
        let (source, circuit) = parsed(body);
        assert!(!stabilizer::accepts(&circuit, &shots(1)));
        let Err(Error::Circuit(refusal)) = try_tableau(&circuit, &shots(1)) else {
            panic!("{body}")
        };
        assert!(source[refusal.span.start..].starts_with(statement), "{body}");
        assert!(refusal.message.contains(words) && refusal.message.contains("mps"), "{refusal}");
    }
    let (_, circuit) = parsed("rz(1.5707963268) q[0]; u3(pi/2, 0, 3.14159265359) q[1];");
    assert!(stabilizer::accepts(&circuit, &shots(1)));
    let damped = Options { noise: Some(after_gates(NoiseModel::Combined, 0.1, 3)), ..shots(1) };
    assert!(!stabilizer::accepts(&circuit, &damped));
    assert!(try_tableau(&circuit, &damped).unwrap_err().to_string().contains("damping"));
}

#[test]
fn only_the_keys_that_occur_have_to_fit() {
    let (n, memory_limit) = (1000, 40 << 20);
    let options = Options { memory_limit, ..shots(100_000) };
    assert_eq!(try_tableau(&circuit(n, 0, ghz(n)), &options).unwrap().counts.len(), 2);
    for first in [h(0), Op::Reset { qubit: 0 }] {
        let circuit = circuit(n, 0, [first].into_iter().chain((0..n).map(h)));
        assert!(stabilizer::memory_need(&circuit, &options).ample > 100_000 * n as u64);
        let refusal = try_tableau(&circuit, &options).unwrap_err();
        assert!(matches!(refusal, Error::TooManyShots { .. }), "{refusal}");
    }
    let refusal = try_tableau(&circuit(20_000, 0, ghz(20_000)), &options).unwrap_err();
    assert!(refusal.to_string().contains("20000 qubits"), "{refusal}");
}

#[test]
fn a_run_stops_when_asked() {
    for noise in [None, Some(after_gates(NoiseModel::Bitflip, 0.1, 500))] {
        let (circuit, reports) = (circuit(500, 0, (0..500).map(h)), AtomicU32::new(0));
        let progress = |_, _| reports.fetch_add(1, Ordering::Relaxed) < 2;
        let result = stabilizer::run(&circuit, &Options { noise, ..shots(200_000) }, &progress);
        assert!(matches!(result, Err(Error::Stopped)));
        assert_eq!(reports.into_inner(), 3);
    }
}
