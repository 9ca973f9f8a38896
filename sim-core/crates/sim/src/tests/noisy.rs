//! Trajectories against density matrices and closed forms.

use super::build::{GateSource, circuit, gate, ghz, h, is_clear, measure, repeat, when};
use super::{density, reference};
use crate::walk::Random;
use crate::{Channel, Error, Noise, NoisyCircuit, QubitNoise};
use ketlab_circuit::{Circuit, Expr, Op};
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;
use std::sync::atomic::{AtomicU32, Ordering};

type Counts = BTreeMap<String, u64>;

const MEMORY: u64 = 1 << 30;

fn try_sample(circuit: &Circuit, noise: &Noise, shots: u64, seed: u64) -> Result<Counts, Error> {
    NoisyCircuit::new(circuit, noise, shots)?.by_trajectories().sample(seed, MEMORY, &|_, _| true)
}

fn sample(circuit: &Circuit, noise: &Noise, shots: u64, seed: u64) -> Counts {
    try_sample(circuit, noise, shots, seed).unwrap()
}

fn uniform(qubits: usize, after_gate: &[Channel], readout: [f64; 2]) -> Noise {
    let qubit = QubitNoise { after_gate: after_gate.into(), readout };
    Noise { qubits: vec![qubit; qubits], ..Noise::default() }
}

pub fn random_noise(random: &mut Random, qubits: usize) -> Noise {
    let strength = [0.01, 0.05, 0.2][random.random_range(0..3)];
    let mut chance = || strength * random.random::<f64>();
    let qubit = |index: usize| {
        let channels =
            [Channel::Pauli([chance(), chance(), chance()]), Channel::Damping(3.0 * chance())];
        let after_gate =
            [&[0, 1][..], &[1, 0], &[0]][index % 3].iter().map(|&i| channels[i]).collect();
        QubitNoise { after_gate, readout: [chance(), 2.0 * chance()] }
    };
    Noise {
        qubits: (0..qubits).map(qubit).collect(),
        couplers: (1..qubits).map(|qubit| ([qubit - 1, qubit], 2.0 * chance())).collect(),
        exact_gates: vec!["rz"],
        ..Noise::default()
    }
}

/// Gates as a chip has them, half of them Clifford, with a few measurements and resets between.
fn native(random: &mut Random, qubits: usize, count: usize, bits: usize) -> Vec<Op> {
    let op = |_| {
        let qubit = random.random_range(0..qubits);
        let other = (qubit + random.random_range(1..qubits)) % qubits;
        let angle = if random.random() { FRAC_PI_2 } else { random.random_range(-3.0..3.0) };
        match random.random_range(0..24) {
            0 if bits > 0 => measure(qubit, other % bits),
            1 if bits > 0 => Op::Reset { qubit },
            2 if bits > 0 => when(Expr::bit(other % bits), [gate("x", &[], &[qubit])]),
            3 => gate("cx", &[], &[qubit, other]),
            4..9 => gate("cz", &[], &[qubit, other]),
            9..13 => gate("rz", &[angle], &[qubit]),
            13..15 => gate("sx", &[], &[qubit]),
            _ => gate("ry", &[angle], &[qubit]),
        }
    };
    (0..count).map(op).collect()
}

/// Pearson's test, at about one false alarm in a million. Rare keys are pooled.
fn assert_fits(counts: &Counts, expected: &BTreeMap<String, f64>, shots: u64, context: &str) {
    assert_eq!(counts.values().sum::<u64>(), shots, "{context}");
    for key in counts.keys() {
        assert!(expected.get(key).is_some_and(|&chance| chance > 1e-12), "{context}: drew {key}");
    }
    let cell = |(key, chance): (&String, &f64)| {
        (counts.get(key).map_or(0.0, |&count| count as f64), chance * shots as f64)
    };
    let (mut cells, rare): (Vec<_>, Vec<_>) =
        expected.iter().map(cell).partition(|&(_, mean)| mean >= 10.0);
    cells.push(rare.iter().fold((10.0, 10.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1)));
    let statistic: f64 = cells.iter().map(|(count, mean)| (count - mean).powi(2) / mean).sum();
    let spread = 2.0 / (9.0 * cells.len() as f64);
    let bound = cells.len() as f64 * (1.0 - spread + 4.75 * spread.sqrt()).powi(3);
    assert!(statistic < bound, "{context}: chi-square is {statistic}, above {bound}");
}

fn assert_ones(counts: &Counts, chance: f64, context: &str) {
    let expected = [("0".into(), 1.0 - chance), ("1".into(), chance)].into();
    assert_fits(counts, &expected, counts.values().sum(), context);
}

#[test]
fn the_reference_channels_preserve_the_trace() {
    for chance in [0.0, 0.3, 1.0] {
        let singles = [Channel::depolarizing(0.9 * chance), Channel::Damping(chance)];
        for kraus in singles.map(density::kraus).into_iter().chain([density::pair_kraus(chance)]) {
            let sum =
                kraus.iter().map(|k| density::adjoint(k).dot(k)).reduce(|a, b| a + b).unwrap();
            assert!(sum.indexed_iter().all(|((i, j), z)| (z - f64::from(i == j)).norm() < 1e-14));
        }
    }
}

#[test]
fn a_chips_gates_match_the_density_matrix() {
    for seed in 0..24 {
        let mut random = Random::seed_from_u64(seed);
        let qubits = 2 + seed as usize % 4;
        let ops = native(&mut random, qubits, 36, seed as usize % 3);
        let circuit =
            circuit(qubits, qubits, ops.into_iter().chain((0..qubits).map(|q| measure(q, q))));
        let noise = random_noise(&mut random, qubits);
        let expected = density::distribution(&circuit, &noise);
        let cheapest = NoisyCircuit::new(&circuit, &noise, 20_000).unwrap();
        let cheapest = cheapest.sample(seed, MEMORY, &|_, _| true).unwrap();
        for counts in [sample(&circuit, &noise, 20_000, seed), cheapest] {
            assert_fits(&counts, &expected, 20_000, &format!("seed {seed}"));
        }
    }
}

#[test]
fn any_gates_and_classical_control_match_the_density_matrix() {
    for seed in 0..40 {
        let qubits = 2 + seed as usize % 3;
        let mut source = GateSource::new(seed, qubits);
        let ops = if seed % 2 == 0 { source.gates(14) } else { source.dynamic(14, 4, 2) };
        // The last bit keeps what was measured on the way.
        let last = (0..qubits.min(3)).map(|qubit| measure(qubit, qubit));
        let circuit = circuit(qubits, 4, ops.into_iter().chain(last));
        let noise = random_noise(&mut source.random, qubits);
        let expected = density::distribution(&circuit, &noise);
        assert_fits(
            &sample(&circuit, &noise, 6000, seed),
            &expected,
            6000,
            &format!("seed {seed}"),
        );
    }
}

#[test]
fn without_noise_both_registers_give_the_ideal_distribution() {
    for qubits in [7, 10, 11] {
        let ops = native(&mut Random::seed_from_u64(qubits as u64), qubits, 150, 0);
        let circuit = circuit(qubits, 0, ops);
        let counts = sample(&circuit, &Noise::default(), 40_000, 1);
        assert_fits(
            &counts,
            &reference::distribution(&circuit),
            40_000,
            &format!("{qubits} qubits"),
        );
    }
}

#[test]
fn a_qubit_decays_and_depolarizes_by_the_closed_forms() {
    // A swap takes the circuit to the tuned state vector.
    for start in [gate("id", &[], &[1]), gate("swap", &[], &[1, 2])] {
        let ones = |first: Op, waits: usize, channel| {
            let ops = [start.clone(), first].into_iter().chain(vec![gate("id", &[], &[0]); waits]);
            let circuit = circuit(3, 1, ops.chain([measure(0, 0)]));
            sample(&circuit, &uniform(1, &[channel], [0.0; 2]), 20_000, 3)
        };
        let x = || gate("x", &[], &[0]);
        assert_ones(&ones(x(), 9, Channel::Damping(0.1)), 0.9f64.powi(10), "decay of 1");
        assert_ones(&ones(h(0), 9, Channel::Damping(0.1)), 0.5 * 0.9f64.powi(10), "decay of +");
        assert_ones(&ones(h(0), 0, Channel::Damping(1.0)), 0.0, "certain decay");
        let left = 0.5 + 0.5 * 0.96f64.powi(10);
        assert_ones(&ones(x(), 9, Channel::depolarizing(0.03)), left, "depolarizing");
    }
}

#[test]
fn long_damping_does_not_wear_the_state_away() {
    for last in [gate("cz", &[], &[0, 1]), gate("cp", &[1.0], &[0, 1])] {
        let ops = vec![h(0); 4000].into_iter().chain([last, measure(0, 0)]);
        let (circuit, noise) = (circuit(2, 1, ops), uniform(2, &[Channel::Damping(0.5)], [0.0; 2]));
        assert_fits(
            &sample(&circuit, &noise, 40, 1),
            &density::distribution(&circuit, &noise),
            40,
            "",
        );
    }
}

#[test]
fn a_misread_bit_steers_the_circuit_but_leaves_the_qubit() {
    let x = |qubit| gate("x", &[], &[qubit]);
    let ops = [x(0), measure(0, 0), when(Expr::bit(0), [x(1)]), measure(1, 1), measure(0, 2)];
    let counts = sample(&circuit(2, 3, ops), &uniform(1, &[], [0.1, 0.2]), 20_000, 1);
    let expected = [("111", 0.64), ("011", 0.16), ("100", 0.16), ("000", 0.04)];
    assert_fits(&counts, &expected.map(|(key, chance)| (key.into(), chance)).into(), 20_000, "");
}

#[test]
fn a_loop_ends_on_what_is_read() {
    // A lap ends the loop with a true 1 or with a misread 0. Many shots need hundreds of laps.
    let lap = [Op::Reset { qubit: 0 }, gate("ry", &[0.1], &[0]), measure(0, 0)];
    let ops = [repeat(is_clear(0), lap), gate("cx", &[], &[0, 1]), measure(1, 0)];
    let counts = sample(&circuit(2, 1, ops), &uniform(1, &[], [0.004, 0.2]), 2000, 1);
    let one = 0.05f64.sin().powi(2);
    assert_ones(&counts, 0.8 * one / (0.8 * one + 0.004 * (1.0 - one)), "");

    let endless = circuit(1, 1, [repeat(is_clear(0), [h(0)]), measure(0, 0)]);
    let error = try_sample(&endless, &Noise::default(), 2000, 1).unwrap_err();
    assert!(matches!(error, Error::Circuit(fault) if fault.code == "endless-loop"));
}

#[test]
fn a_wide_ghz_state_keeps_its_parity_by_the_closed_form() {
    // Read in the X basis, each of the 35 phase flips after the first gates changes the parity.
    let turn = (0..18).map(|qubit| gate("ry", &[-FRAC_PI_2], &[qubit]));
    let circuit = circuit(18, 0, ghz(18).chain(turn));
    let counts =
        sample(&circuit, &uniform(18, &[Channel::Pauli([0.0, 0.0, 0.01])], [0.0; 2]), 20_000, 1);
    let mut parities = Counts::new();
    for (key, count) in counts {
        *parities.entry((key.matches('1').count() % 2).to_string()).or_default() += count;
    }
    assert_ones(&parities, 0.5 - 0.5 * 0.98f64.powi(35), "");
}

#[test]
fn shots_are_independent() {
    // Shots that shared an error or an outcome would widen the binomial spread of 100.
    let circuit =
        circuit(2, 1, [h(0), gate("t", &[], &[0]), gate("cx", &[], &[0, 1]), measure(1, 0)]);
    let noise = uniform(2, &[Channel::depolarizing(0.2)], [0.1; 2]);
    let square = |seed| (sample(&circuit, &noise, 400, seed)["1"] as f64 - 200.0).powi(2);
    let variance = (0..400).map(square).sum::<f64>() / 400.0;
    assert!((72.0..128.0).contains(&variance), "{variance}");
}

#[test]
fn threads_and_memory_change_no_count() {
    for (qubits, shots) in [(4, 9000), (11, 2100), (16, 20)] {
        let mut random = Random::seed_from_u64(5);
        let ops = (0..qubits).map(h).chain(native(&mut random, qubits, 20, 2));
        let circuit = circuit(qubits, 4, ops.chain((0..4).map(|qubit| measure(qubit, qubit))));
        let noise =
            uniform(qubits, &[Channel::depolarizing(0.01), Channel::Damping(0.01)], [0.1; 2]);
        let noisy = NoisyCircuit::new(&circuit, &noise, shots).unwrap();
        let run = |threads, seed, memory| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| noisy.sample(seed, memory, &|_, _| true)).unwrap()
        };
        let counts = run(1, 7, MEMORY);
        assert_eq!(counts, run(3, 7, MEMORY));
        assert_eq!(counts, run(2, 7, noisy.memory_need().least));
        assert_ne!(counts, run(1, 8, MEMORY));
    }
}

#[test]
fn only_qubits_in_use_count_and_too_many_are_refused() {
    let noise = uniform(156, &[], [0.25, 0.0]);
    let idle = circuit(156, 1, [h(3), gate("cz", &[], &[3, 155]), measure(80, 0)]);
    assert_ones(&sample(&idle, &noise, 4000, 1), 0.25, "an idle qubit is still misread");
    for qubits in [26, 156] {
        let error = try_sample(&circuit(156, 0, ghz(qubits)), &noise, 10, 1).unwrap_err();
        assert!(matches!(error, Error::TooManyInUse { most: 25, .. }), "{error}");
    }
}

#[test]
fn a_rate_that_is_no_chance_is_refused() {
    for channel in [Channel::Pauli([0.5; 3]), Channel::Damping(-0.1), Channel::Damping(f64::NAN)] {
        let result = try_sample(&circuit(1, 0, [h(0)]), &uniform(1, &[channel], [0.0; 2]), 1, 1);
        assert!(matches!(result, Err(Error::NotAChance(_))), "{channel:?}");
    }
}

#[test]
fn a_run_stops_when_asked() {
    let circuit = circuit(9, 0, native(&mut Random::seed_from_u64(1), 9, 500, 0));
    let (noise, reports) = (uniform(9, &[Channel::depolarizing(0.1)], [0.0; 2]), AtomicU32::new(0));
    let noisy = || NoisyCircuit::new(&circuit, &noise, 1 << 24).unwrap();
    for noisy in [noisy(), noisy().by_trajectories()] {
        reports.store(0, Ordering::Relaxed);
        let result = noisy.sample(1, MEMORY, &|_, _| reports.fetch_add(1, Ordering::Relaxed) < 5);
        assert!(matches!(result, Err(Error::Stopped)));
    }
}
