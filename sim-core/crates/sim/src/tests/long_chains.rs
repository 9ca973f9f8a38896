//! The matrix product state against closed forms, on more qubits than a state vector holds.

use super::build::{circuit, gate, ghz, h, measure, when};
use super::chains::brickwork;
use super::run;
use crate::{Backend, Error, Noise, NoiseModel, Observable, Options, Placement};
use ketlab_circuit::{Control, Expr, Gate, GateOp, Op};
use std::f64::consts::PI;

fn mps() -> Options {
    Options { backend: Backend::Mps, shots: 1000, top_k: 8, ..Options::default() }
}

fn near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * b.abs()
}

#[test]
fn ghz_has_two_states_of_the_right_length() {
    for qubits in [25, 64, 65, 1000] {
        let texts = ["X".repeat(qubits), format!("Z0 Z{}", qubits - 1)];
        let observables =
            texts.iter().map(|text| Observable::parse(text, qubits).unwrap()).collect();
        let options =
            Options { observables, exact_distribution: true, entanglement_views: true, ..mps() };
        let run = run(&circuit(qubits, 0, ghz(qubits)), &options);
        let keys = ["0", "1"].map(|digit| digit.repeat(qubits));
        for list in [run.top_states.unwrap(), run.distribution.unwrap().top] {
            assert!(list.iter().map(|entry| &entry.0).eq(&keys));
            assert!(list.iter().all(|entry| near(entry.1, 0.5)));
        }
        assert!(run.counts.iter().map(|entry| &entry.0).eq(&keys));
        assert!(run.counts.iter().all(|entry| (420..580).contains(&entry.1)));
        assert!(run.expectations.iter().all(|estimate| near(estimate.value, 1.0)));
        assert!(run.entropies.unwrap().iter().all(|entropy| near(entropy.unwrap(), 1.0)));
        let report = run.mps.unwrap();
        assert_eq!((report.max_bond_used, report.top_is_unproven), (2, false));
    }
}

#[test]
fn tiny_probabilities_keep_their_digits_or_are_left_out() {
    let top = run(&circuit(900, 0, (0..900).map(h)), &mps()).top_states.unwrap();
    assert!(top.iter().map(|entry| entry.0.clone()).eq((0..8).map(|i| format!("{i:0900b}"))));
    assert!(top.iter().all(|entry| near(entry.1, 0.5f64.powi(900))));

    let beyond = run(&circuit(2500, 0, (0..2500).map(h)), &Options { shots: 100, ..mps() });
    assert_eq!(beyond.top_states, Some(Vec::new()));
    let ones: usize = beyond.counts.iter().map(|(key, _)| key[2000..].matches('1').count()).sum();
    assert!((24_400..25_600).contains(&ones), "{ones}");
}

#[test]
fn the_search_finds_what_the_whole_table_holds() {
    for seed in 0..4 {
        let ops = brickwork(16, 4, seed);
        let options = Options { top_k: 32, shots: 1, ..mps() };
        let found = run(&circuit(40, 0, ops.clone()), &options).top_states.unwrap();
        let dense = run(&circuit(16, 0, ops), &Options { backend: Backend::Dense, ..options });
        assert_eq!(found.len(), 32);
        for ((key, chance), (index, amplitude)) in found.iter().zip(dense.state.unwrap().top) {
            assert!(*key == format!("{index:040b}") && near(*chance, amplitude.norm_sqr()));
        }
    }
}

#[test]
fn a_few_measured_qubits_have_the_distribution_of_their_light_cone() {
    let distribution = |qubits: usize, backend| {
        let within = |op: &Op| op.qubits().iter().all(|&qubit| qubit < qubits);
        let ops = brickwork(50, 4, 3).into_iter().filter(within);
        let circuit = circuit(qubits, 3, ops.chain([measure(2, 1), measure(9, 0), measure(5, 2)]));
        run(&circuit, &Options { backend, exact_distribution: true, ..mps() })
            .distribution
            .unwrap()
            .top
    };
    let (ours, dense) = (distribution(50, Backend::Mps), distribution(16, Backend::Dense));
    assert_eq!(ours.len(), 8);
    assert!(ours.iter().zip(dense).all(|(a, b)| a.0 == b.0 && near(a.1, b.1)));
}

#[test]
fn distant_gates_keep_the_bond_small() {
    let pairs = (0..100).flat_map(|low| [h(low), gate("cx", &[], &[low, 199 - low])]);
    let rainbow = run(&circuit(200, 0, pairs), &mps());
    assert!(rainbow.mps.unwrap().max_bond_used <= 4);
    assert_eq!(rainbow.counts.len(), 1000);
    assert!(rainbow.counts.iter().all(|(key, _)| key.chars().eq(key.chars().rev())));

    let controls: Vec<_> = (0..150).map(|qubit| Control { qubit, value: true }).collect();
    let flip = GateOp::new(Gate::named("x").unwrap(), &[], &[170]).controlled(&controls);
    let top = run(&circuit(171, 0, ghz(150).chain([Op::Gate(flip)])), &mps()).top_states.unwrap();
    let keys = ["0".repeat(171), ["1", &"0".repeat(20), &"1".repeat(150)].concat()];
    assert!(top.iter().map(|entry| &entry.0).eq(&keys));
}

#[test]
fn the_fourier_transform_reads_a_phase() {
    let (qubits, number) = (40, 0x9e_3779_b97f_u64);
    let turn = |qubit: usize| ((number << qubit) % (1 << qubits)) as f64 / 2f64.powi(qubits as i32);
    let mut ops: Vec<_> =
        (0..qubits).flat_map(|q| [h(q), gate("p", &[2.0 * PI * turn(q)], &[q])]).collect();
    for high in (0..qubits).rev() {
        ops.push(h(high));
        let angle = |low: usize| -PI / 2f64.powi((high - low) as i32);
        ops.extend((0..high).rev().map(|low| gate("cp", &[angle(low)], &[high, low])));
    }
    ops.extend((0..qubits / 2).map(|low| gate("swap", &[], &[low, qubits - 1 - low])));
    let run = run(&circuit(qubits, 0, ops), &mps());
    assert_eq!(run.counts, [(format!("{number:040b}"), 1000)]);
    assert_eq!(run.mps.unwrap().max_bond_used, 1);
}

#[test]
fn undoing_a_circuit_leaves_no_rank_behind() {
    let there = brickwork(30, 8, 2);
    let inverse = |op: &Op| match op {
        Op::Gate(gate) => Op::Gate(gate.clone().inverse()),
        other => other.clone(),
    };
    let back: Vec<_> = there.iter().rev().map(inverse).collect();
    let run = run(&circuit(30, 0, [there.clone(), back.clone(), there, back].concat()), &mps());
    let top = run.top_states.unwrap();
    assert!(top.len() == 1 && near(top[0].1, 1.0), "{top:?}");
    assert_eq!(run.mps.unwrap().max_bond_used, 16);
}

#[test]
fn a_state_is_teleported_down_a_long_line() {
    let mut ops = vec![gate("ry", &[0.9], &[0])];
    for from in (0..100).step_by(2) {
        let (near, to) = (from + 1, from + 2);
        ops.extend([
            h(near),
            gate("cx", &[], &[near, to]),
            gate("cx", &[], &[from, near]),
            h(from),
        ]);
        ops.extend([measure(from, 0), measure(near, 1)]);
        ops.extend(
            [(1, "x"), (0, "z")].map(|(bit, name)| when(Expr::bit(bit), [gate(name, &[], &[to])])),
        );
    }
    ops.extend([gate("ry", &[-0.9], &[100]), measure(100, 2)]);
    let options = Options { shots: 50, exact_distribution: false, ..mps() };
    let counts = run(&circuit(101, 3, ops), &options).counts;
    assert!(counts.len() == 4 && counts.iter().all(|(key, _)| key.starts_with('0')), "{counts:?}");
}

#[test]
fn noise_reaches_the_counts_and_the_top_states() {
    for (placement, places) in [(Placement::End, 70), (Placement::AfterEachGate, 138)] {
        let noise = Noise::uniform(NoiseModel::Bitflip, 0.005, placement, [0.0; 2], 70);
        let run = run(&circuit(70, 0, ghz(70)), &Options { noise: Some(noise), ..mps() });
        let (top, clean) = (run.top_states.unwrap(), 0.995f64.powi(places));
        assert_eq!(top.len(), 8);
        assert!((top[0].1 + top[1].1 - clean).abs() < 0.07, "{top:?}");
        let fidelity = run.noisy.unwrap().fidelity;
        assert!((fidelity.value - clean).abs() < 4.0 * fidelity.stderr + 0.01, "{fidelity:?}");
    }
}

#[test]
fn too_much_entanglement_is_refused_unless_a_bond_is_given() {
    // Bell pairs are made in the middle and pushed outwards, until the ninth needs a bond of 512.
    let pair = |depth: usize| {
        let step = |i: usize| [[8 - i, 7 - i], [9 + i, 10 + i]].map(|on| gate("iswap", &[], &on));
        [h(8), gate("cx", &[], &[8, 9])].into_iter().chain((0..depth).flat_map(step))
    };
    let circuit = circuit(30, 0, (0..9).rev().flat_map(pair));
    let options = Options { shots: 1, top_k: 1, ..mps() };
    let refusal = crate::run(&circuit, &options, &|_, _| true).unwrap_err();
    assert!(matches!(refusal, Error::TooEntangled { ceiling: 256 }), "{refusal}");
    let report = run(&circuit, &Options { max_bond: Some(512), ..options }).mps.unwrap();
    assert!(report.max_bond_used == 512 && report.discarded_weight == 0.0, "{report:?}");
}
