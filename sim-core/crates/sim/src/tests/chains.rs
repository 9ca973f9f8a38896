//! The matrix product state against the state vector and the plain simulators, on few qubits.

use super::build::{GateSource, circuit, gate, h, is_clear, measure, repeat};
use super::{assert_counts_fit, density, distribution_error, options, reference, run};
use crate::walk::Random;
use crate::{Backend, Error, Noise, NoiseModel, Observable, Options, Pauli, Placement, Run, Term};
use ketlab_circuit::{Circuit, Op};
use num_complex::Complex64;
use rand::{RngExt, SeedableRng};

pub fn mps() -> Options {
    Options { backend: Backend::Mps, ..options() }
}

/// Layers of random `ry` and `rz` on every qubit, then `cx` on alternate pairs.
pub fn brickwork(qubits: usize, layers: usize, seed: u64) -> Vec<Op> {
    let (mut random, mut ops) = (Random::seed_from_u64(seed), Vec::new());
    for layer in 0..layers {
        for qubit in 0..qubits {
            ops.extend(
                ["ry", "rz"].map(|name| gate(name, &[random.random_range(0.0..6.3)], &[qubit])),
            );
        }
        ops.extend((layer % 2..qubits - 1).step_by(2).map(|low| gate("cx", &[], &[low, low + 1])));
    }
    ops
}

fn observables(qubits: usize, random: &mut Random) -> Vec<Observable> {
    let mut term = || {
        let paulis =
            [Some(Pauli::X), Some(Pauli::Y), Some(Pauli::Z), Some(Pauli::Z), None, None, None];
        let factor = |qubit| Some((qubit, paulis[random.random_range(0..7)]?));
        Term { factors: (0..qubits).filter_map(factor).collect(), weight: random.random() }
    };
    [0.0, 0.0, 0.3].map(|decay| Observable { terms: vec![term(), term(), term()], decay }).into()
}

fn amplitudes(run: &Run, qubits: usize) -> Vec<Complex64> {
    let mut amplitudes = vec![Complex64::ZERO; 1 << qubits];
    for &(index, amplitude) in &run.state.as_ref().unwrap().top {
        amplitudes[index as usize] = amplitude;
    }
    amplitudes
}

#[test]
fn random_circuits_agree_with_the_state_vector() {
    for seed in 0..300 {
        let qubits = 1 + seed as usize % 9;
        let mut source = GateSource::new(seed, qubits);
        let mut ops = source.gates(1 + seed as usize % 47);
        ops.extend(
            (0..qubits).step_by(2).take(seed as usize % 5).map(|q| measure(q, qubits - 1 - q)),
        );
        let circuit = circuit(qubits + usize::from(seed % 4 == 0), qubits, ops);
        let observables = observables(circuit.n_qubits(), &mut source.random);
        let options = Options { observables, entanglement_views: true, ..mps() };
        let ours = run(&circuit, &options);
        let dense = run(&circuit, &Options { backend: Backend::Dense, ..options });

        let [a, b] = [&ours, &dense].map(|run| amplitudes(run, circuit.n_qubits()));
        assert!(a.iter().zip(b).all(|(a, b)| (a - b).norm() < 2e-10), "seed {seed}");
        let figures = |run: &Run| -> Vec<f64> {
            let entropies = run.entropies.iter().flatten().map(|entropy| entropy.unwrap());
            let values = run.expectations.iter().map(|estimate| estimate.value);
            values.chain(entropies).chain(run.bloch().unwrap().concat()).collect()
        };
        let [a, b] = [&ours, &dense].map(figures);
        assert_eq!(a.len(), b.len());
        assert!(a.iter().zip(&b).all(|(a, b)| (a - b).abs() < 1e-9), "seed {seed}: {a:?} {b:?}");
        let expected = reference::distribution(&circuit);
        assert!(distribution_error(&ours, &expected) < 1e-10, "seed {seed}");
        assert_counts_fit(&ours, &expected, 1000, &format!("seed {seed}"));
    }
}

#[test]
fn summaries_list_ties_as_the_state_vector_does() {
    let far = (0..6).map(|qubit| gate("cx", &[], &[qubit, 13 - qubit]));
    let circuit = circuit(14, 0, (0..8).map(h).chain(far));
    let listed = |backend| {
        let state = run(&circuit, &Options { backend, top_k: 20, ..options() }).state.unwrap();
        let indices =
            |list: &[(u64, Complex64)]| list.iter().map(|entry| entry.0).collect::<Vec<_>>();
        (state.nonzero, indices(&state.top), indices(&state.views.unwrap().qsphere))
    };
    assert_eq!(listed(Backend::Mps), listed(Backend::Dense));
}

#[test]
fn dynamic_circuits_agree_with_the_plain_simulator() {
    for seed in 0..150 {
        let qubits = 2 + seed as usize % 4;
        let circuit = circuit(qubits, 3, GateSource::new(seed, qubits).dynamic(24, 3, 2));
        let (ours, expected) = (run(&circuit, &mps()), reference::distribution(&circuit));
        assert!(distribution_error(&ours, &expected) < 1e-9, "seed {seed}");
        assert_counts_fit(&ours, &expected, 1000, &format!("seed {seed}"));
        let plain = Options { exact_distribution: false, ..mps() };
        assert_eq!(run(&circuit, &plain).counts, ours.counts, "seed {seed}");
    }
}

#[test]
fn loops_converge_or_are_refused() {
    let attempt = [h(0), gate("cx", &[], &[0, 1]), measure(1, 0), Op::Reset { qubit: 0 }];
    let until_success = circuit(2, 1, [repeat(is_clear(0), attempt)]);
    let top = run(&until_success, &mps()).distribution.unwrap().top;
    assert!(top.len() == 1 && (top[0].1 - 1.0).abs() < 1e-10, "{top:?}");

    let endless =
        circuit(2, 1, [h(0), repeat(is_clear(0), [gate("cz", &[], &[0, 1]), measure(1, 0)])]);
    let error = crate::run(&endless, &mps(), &|_, _| true).unwrap_err();
    assert!(error.to_string().contains("never ends"), "{error}");
}

fn noise(seed: u64, qubits: usize, readout: [f64; 2]) -> Noise {
    use NoiseModel::{AmplitudeDamping, Bitflip, Combined, Depolarizing};
    let model = [Depolarizing, AmplitudeDamping, Combined, Bitflip][seed as usize % 4];
    Noise::uniform(
        model,
        [0.03, 0.2, 1.0][seed as usize % 3],
        Placement::AfterEachGate,
        readout,
        qubits,
    )
}

#[test]
fn noisy_shots_fit_the_density_matrix() {
    for seed in 0..36 {
        let mut ops = GateSource::new(seed, 3).dynamic(12, 3, 1);
        ops.push(measure(1, 0));
        let circuit = circuit(3, 3, ops);
        let mut noise = noise(seed, 3, [0.1, 0.25]);
        if seed % 5 == 0 {
            noise.qubits.iter_mut().for_each(|qubit| qubit.after_gate.clear());
        }
        let expected = density::distribution(&circuit, &noise);
        let exact_distribution = seed % 5 == 0;
        let options =
            Options { noise: Some(noise), shots: 3000, exact_distribution, seed, ..mps() };
        let ours = crate::mps::run(&circuit, &options, &|_, _| true).unwrap();
        assert_counts_fit(&ours, &expected, 3000, &format!("seed {seed}"));
        assert!(!exact_distribution || distribution_error(&ours, &expected) < 1e-9, "seed {seed}");
    }
}

#[test]
fn noisy_means_are_within_their_standard_errors() {
    for seed in 0..12 {
        let circuit = circuit(4, 0, GateSource::new(seed, 4).gates(8));
        let noise = noise(seed, 4, [0.0; 2]);
        let rho = density::matrix(&circuit, &noise);
        let psi = ndarray::Array1::from(amplitudes(&run(&circuit, &options()), 4));
        let fidelity = psi.mapv(|amplitude| amplitude.conj()).dot(&rho.dot(&psi)).re;
        let sign = |index: usize| 1.0 - 2.0 * f64::from((index & 0b1001).count_ones() % 2);
        let parity: f64 = (0..16).map(|index| rho[[index, index]].re * sign(index)).sum();

        let observables = vec![Observable::parse("Z0 Z3", 4).unwrap()];
        let options =
            Options { noise: Some(noise), observables, exact_distribution: false, ..mps() };
        let ours = crate::mps::run(&circuit, &options, &|_, _| true).unwrap();
        for (estimate, exact) in
            [(ours.noisy.unwrap().fidelity, fidelity), (ours.expectations[0], parity)]
        {
            assert!(estimate.stderr < 0.04, "seed {seed}");
            assert!((estimate.value - exact).abs() <= 4.5 * estimate.stderr + 1e-9, "seed {seed}");
        }
    }
}

/// The true fidelity of a run under `max_bond`, and its estimate.
fn fidelities(circuit: &Circuit, max_bond: usize) -> (f64, f64) {
    let options = Options { exact_distribution: false, ..options() };
    let exact = amplitudes(&run(circuit, &options), 12);
    let ours =
        run(circuit, &Options { backend: Backend::Mps, max_bond: Some(max_bond), ..options });
    let overlap: Complex64 =
        amplitudes(&ours, 12).iter().zip(exact).map(|(a, b)| a.conj() * b).sum();
    let report = ours.mps.unwrap();
    assert_eq!(report.max_bond_used, max_bond);
    assert!(report.discarded_weight >= 1.0 - report.fidelity_estimate - 1e-12);
    (overlap.norm_sqr(), report.fidelity_estimate)
}

#[test]
fn the_estimate_follows_the_true_fidelity() {
    for (seed, max_bond) in [(1, 6), (2, 12), (3, 20), (4, 31)] {
        let (truth, estimate) = fidelities(&circuit(12, 0, brickwork(12, 16, seed)), max_bond);
        let ratio = truth.ln() / estimate.ln();
        assert!((0.6..1.6).contains(&ratio), "bond {max_bond}: {truth} against {estimate}");
    }
}

#[test]
fn a_flat_spectrum_is_cut_by_its_share() {
    // Each Bell pair is made in the middle and pushed outwards, by swaps that are spelled as gates.
    let swap = |a, b| [gate("iswap", &[], &[a, b])];
    let pair = |depth: usize| {
        let outwards =
            (0..depth).flat_map(move |i| [swap(5 - i, 4 - i), swap(6 + i, 7 + i)].concat());
        [h(5), gate("cx", &[], &[5, 6])].into_iter().chain(outwards)
    };
    let (truth, estimate) = fidelities(&circuit(12, 0, (0..5).rev().flat_map(pair)), 24);
    assert!((truth - 0.75).abs() < 1e-9 && (estimate - 0.75).abs() < 1e-9, "{truth} {estimate}");
}

#[test]
fn a_deep_circuit_is_not_truncated_by_default() {
    let circuit = circuit(16, 0, brickwork(16, 20, 5));
    let options = Options { top_k: 10, exact_distribution: false, ..mps() };
    let ours = run(&circuit, &options);
    let report = ours.mps.unwrap();
    assert!(report.max_bond_used > 64 && report.discarded_weight == 0.0, "{report:?}");
    let dense = run(&circuit, &Options { backend: Backend::Dense, ..options });
    for (a, b) in ours.state.unwrap().top.iter().zip(dense.state.unwrap().top) {
        assert!(a.0 == b.0 && (a.1 - b.1).norm() < 1e-10);
    }
}

#[test]
fn a_run_stops_when_asked_and_keeps_to_its_memory() {
    let circuit = circuit(30, 0, brickwork(30, 14, 1));
    let options = Options { top_k: 1, shots: 1, exact_distribution: false, ..mps() };
    let stopped = crate::run(&circuit, &options, &|done, total| done < total / 4);
    assert!(matches!(stopped, Err(Error::Stopped)));
    let memory_limit = crate::memory_need(&circuit, &options).least + (1 << 18);
    let refused = crate::run(&circuit, &Options { memory_limit, ..options }, &|_, _| true);
    assert!(matches!(refused, Err(Error::BondsTooLarge { .. })), "{refused:?}");
}
