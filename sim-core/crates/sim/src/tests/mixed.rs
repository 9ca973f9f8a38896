//! Density matrices against the plain reference, and the means of trajectories against them.

use super::build::{GateSource, circuit, gate, ghz, h, measure, when};
use super::noisy::random_noise;
use super::{density, run};
use crate::walk::Random;
use crate::{
    Channel, Error, Estimate, Method, Noise, NoiseModel, NoisyCircuit, Observable, Options, Pauli,
    Placement, Precision, QubitNoise, Run, Term, density_matrix, state_vector,
};
use ketlab_circuit::{Circuit, Expr, Gate, GateOp};
use ndarray::{Array2, aview1};
use num_complex::Complex64;
use rand::RngExt;

const MEMORY: u64 = 1 << 30;

#[test]
fn the_density_matrix_matches_the_reference_at_both_placements() {
    for seed in 0..60 {
        let used = 1 + seed as usize % 6;
        let mut source = GateSource::new(seed, used);
        let qubits = used + usize::from(used < 4);
        let circuit = circuit(qubits, 0, source.gates(if used < 5 { 30 } else { 12 }));
        let mut noise = random_noise(&mut source.random, qubits);
        if seed % 5 == 0 {
            noise = Noise { qubits: vec![QubitNoise::default(); qubits], ..Noise::default() };
        }
        if seed % 5 < 2 {
            noise.at_end = vec![Channel::Pauli([0.02, 0.05, 0.1]), Channel::Damping(0.2)];
        }
        let found = density_matrix(&circuit, &noise, MEMORY, &|_, _| true).unwrap();
        let errors = found - density::matrix(&circuit, &noise);
        assert!(errors.iter().all(|error| error.norm() < 1e-12), "seed {seed}");
    }
}

#[test]
fn the_state_vector_is_that_of_the_matrix_without_noise() {
    for seed in 0..10 {
        let gates = GateSource::new(seed, 4).gates(6);
        let circuit = circuit(5, 0, gates);
        let noise = Noise { qubits: vec![QubitNoise::default(); 5], ..Noise::default() };
        let state = state_vector(&circuit, MEMORY, &|_, _| true).unwrap();
        for ((i, j), entry) in density::matrix(&circuit, &noise).indexed_iter() {
            assert!((state[i] * state[j].conj() - entry).norm() < 1e-12, "seed {seed}");
        }
    }
}

fn each_gate(model: NoiseModel, p: f64, qubits: usize) -> Noise {
    Noise::uniform(model, p, Placement::AfterEachGate, [0.0; 2], qubits)
}

fn by_trajectories(circuit: &Circuit, options: &Options) -> Run {
    NoisyCircuit::for_run(circuit, options).by_trajectories().run(options, &|_, _| true).unwrap()
}

fn random_observable(random: &mut Random, qubits: usize, decay: f64) -> Observable {
    let term = |_| {
        let paulis = [Pauli::X, Pauli::Y, Pauli::Z, Pauli::Z];
        let factor = |qubit| Some((qubit, *paulis.get(random.random_range(0..7))?));
        Term { factors: (0..qubits).filter_map(factor).collect(), weight: random.random() }
    };
    Observable { terms: (0..3).map(term).collect(), decay }
}

pub fn expectation(rho: &Array2<Complex64>, observable: &Observable) -> f64 {
    let term = |Term { weight, factors }: &Term| {
        let mut product = rho.clone();
        for &(qubit, pauli) in factors {
            let name = ["x", "y", "z"][pauli as usize];
            let mut matrix = GateOp::new(Gate::named(name).unwrap(), &[], &[0]).matrix();
            if pauli == Pauli::Z {
                matrix[[1, 1]] += 2.0 * observable.decay;
            }
            let factor = GateOp::from_matrix("P", matrix, &[qubit]);
            for mut column in product.columns_mut() {
                let applied = super::reference::apply(&factor, &column.to_vec());
                column.assign(&aview1(&applied));
            }
        }
        weight * product.diag().sum().re
    };
    observable.terms.iter().map(term).sum()
}

/// Each estimate of a run that is not dynamic, with the right value.
fn beside_reference(run: &Run, circuit: &Circuit, options: &Options) -> Vec<(Estimate, f64)> {
    let rho = density::matrix(circuit, options.noise.as_ref().unwrap());
    let ideal = ndarray::Array1::from(state_vector(circuit, MEMORY, &|_, _| true).unwrap());
    let noisy = run.noisy.as_ref().unwrap();
    let fidelity = ideal.mapv(|z| z.conj()).dot(&rho.dot(&ideal)).re;
    let mut pairs = vec![(noisy.fidelity, fidelity)];
    let expected = options.observables.iter().map(|one| expectation(&rho, one));
    pairs.extend(run.expectations.iter().copied().zip(expected));
    pairs.push((noisy.top[0].1, rho.diag().iter().fold(0.0, |most, z| z.re.max(most))));
    pairs.extend(noisy.top.iter().map(|&(index, chance)| (chance, rho.diag()[index as usize].re)));
    pairs
}

#[test]
fn both_methods_report_the_references_figures() {
    for seed in 0..24 {
        let (used, qubits) = (2 + seed as usize % 3, 4);
        let mut source = GateSource::new(seed, used);
        let circuit = circuit(qubits, 0, (0..used).map(h).chain(source.gates(10)));
        let observe = |decay| random_observable(&mut source.random, qubits, decay);
        let options = Options {
            observables: [0.0, 0.3 * (seed % 2) as f64].map(observe).into(),
            noise: Some(each_gate(NoiseModel::ALL[1 + seed as usize % 5], 0.05, qubits)),
            precision: if seed % 4 == 0 { Precision::F32 } else { Precision::F64 },
            shots: 2000,
            seed,
            top_k: 6,
            state_views: true,
            entanglement_views: true,
            ..Options::default()
        };
        let (exact, sampled) = (run(&circuit, &options), by_trajectories(&circuit, &options));
        assert_eq!((exact.method, sampled.method), (Method::DensityMatrix, Method::Trajectories));
        for (found, right) in beside_reference(&exact, &circuit, &options) {
            assert!((found.value - right).abs() < 1e-12 && found.stderr == 0.0, "seed {seed}");
        }
        for (found, right) in beside_reference(&sampled, &circuit, &options) {
            assert!((found.value - right).abs() <= 4.5 * found.stderr + 1e-6, "seed {seed}");
            assert!(found.stderr < 0.05, "seed {seed}");
        }

        let rho = density::matrix(&circuit, options.noise.as_ref().unwrap());
        for (run, tolerance) in [(exact, 1e-12), (sampled, 0.2)] {
            let errors = run.density.unwrap().matrix - &rho;
            assert!(errors.iter().all(|error| error.norm() < tolerance), "seed {seed}");
            for (qubit, vector) in run.noisy.unwrap().bloch.unwrap().into_iter().enumerate() {
                for (found, pauli) in vector.into_iter().zip([Pauli::X, Pauli::Y, Pauli::Z]) {
                    let right = expectation(&rho, &Observable::of(vec![(qubit, pauli)]));
                    assert!((found - right).abs() < tolerance, "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn standard_errors_cover_the_truth_and_are_not_much_too_wide() {
    let turns = [gate("ry", &[0.7], &[0]), gate("t", &[], &[1]), gate("rx", &[0.4], &[1])];
    let circuit = circuit(3, 0, ghz(3).chain(turns));
    // At the lowest rate, most runs draw no error at all.
    for (p, least_spread) in [(2e-4, 0.0), (0.003, 0.5), (0.1, 0.75)] {
        let observables = vec![Observable::parse("XXX + 0.5 ZZI", 3).unwrap()];
        let noise = Some(each_gate(NoiseModel::Combined, p, 3));
        let mut options = Options { shots: 400, noise, observables, ..Options::default() };
        let mut scores = [const { Vec::new() }; 4];
        for seed in 0..150 {
            options.seed = seed;
            let pairs = beside_reference(&by_trajectories(&circuit, &options), &circuit, &options);
            for (scores, (found, right)) in scores.iter_mut().zip(pairs) {
                scores.push((found.value - right) / found.stderr);
            }
        }
        for (figure, scores) in scores.iter().enumerate() {
            let spread = (scores.iter().map(|score| score * score).sum::<f64>() / 150.0).sqrt();
            let misses = scores.iter().filter(|score| score.abs() > 2.0).count();
            assert!(misses <= 15, "figure {figure} at {p}: {misses} misses");
            assert!((least_spread..1.2).contains(&spread), "figure {figure} at {p}: {spread}");
        }
    }
}

#[test]
fn the_likeliest_of_many_equal_states_is_not_overestimated() {
    // The last turns leave every probability at 1/256, but not in any one trajectory.
    let turns = (0..8).flat_map(|qubit| [gate("ry", &[1.0], &[qubit]), gate("id", &[], &[qubit])]);
    let circuit = circuit(8, 0, turns);
    let noise = Some(each_gate(NoiseModel::Bitflip, 0.5, 8));
    let mut options = Options { shots: 400, noise, ..Options::default() };
    let score = |seed| {
        options.seed = seed;
        let chance = by_trajectories(&circuit, &options).noisy.unwrap().top[0].1;
        (chance.value - 1.0 / 256.0) / chance.stderr
    };
    let mean = (0..20).map(score).sum::<f64>() / 20.0;
    assert!(mean < 1.5, "{mean}");
}

#[test]
fn a_wide_state_with_many_frames_keeps_the_fidelity_of_the_closed_form() {
    // Any phase flip that is left over makes a product of plus states orthogonal to itself.
    let (circuit, noise) =
        (circuit(21, 0, (0..21).map(h)), Some(each_gate(NoiseModel::Phaseflip, 0.05, 21)));
    let run = run(&circuit, &Options { shots: 600, noise, ..Options::default() });
    let Estimate { value, stderr } = run.noisy.unwrap().fidelity;
    assert!((value - 0.95f64.powi(21)).abs() < 4.0 * stderr && stderr < 0.025, "{value} {stderr}");
}

#[test]
fn threads_and_memory_change_no_estimate() {
    let circuit = circuit(11, 0, ghz(11).chain([gate("ry", &[0.3], &[4])]));
    let options = Options {
        shots: 9000,
        top_k: 20,
        noise: Some(each_gate(NoiseModel::Depolarizing, 0.01, 11)),
        observables: vec![Observable::parse("Z0 Z4", 11).unwrap()],
        ..Options::default()
    };
    let on = |threads, memory_limit| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(&circuit, &Options { memory_limit, ..options.clone() }))
    };
    let first = on(1, MEMORY);
    assert_eq!(first.method, Method::Trajectories);
    assert_eq!(first, on(3, MEMORY));
    assert_eq!(first, on(2, crate::memory_need(&circuit, &options).least));
}

#[test]
fn a_lone_shot_has_an_error_bar() {
    let noise = Some(each_gate(NoiseModel::Bitflip, 0.01, 11));
    let run = run(&circuit(11, 0, ghz(11)), &Options { noise, ..Options::default() });
    assert_eq!(run.counts.iter().map(|(_, count)| count).sum::<u64>(), 1);
    let noisy = run.noisy.unwrap();
    assert!(noisy.top[0].1.stderr > 0.1 && noisy.fidelity.stderr > 0.1);
}

#[test]
fn idle_qubits_leave_a_run_exact() {
    let circuit = circuit(40, 0, [h(3), gate("cx", &[], &[3, 39])]);
    let noise = Some(each_gate(NoiseModel::AmplitudeDamping, 0.2, 40));
    let run =
        run(&circuit, &Options { noise, top_k: 9, exact_distribution: true, ..Options::default() });
    let expected = [(0, 0.616), (1 << 3 | 1 << 39, 0.256), (1 << 3, 0.064), (1 << 39, 0.064)];
    let (top, distribution) = (run.noisy.unwrap().top, run.distribution.unwrap().top);
    assert_eq!((top.len(), distribution.len()), (4, 4));
    for (place, (index, chance)) in expected.into_iter().enumerate() {
        assert_eq!((top[place].0, &distribution[place].0), (index, &format!("{index:040b}")));
        assert!(
            (top[place].1.value - chance).abs() + (distribution[place].1 - chance).abs() < 1e-12
        );
    }
}

#[test]
fn a_dynamic_circuit_has_expectations_but_no_state() {
    let ops = [h(0), measure(0, 0), when(Expr::bit(0), [gate("x", &[], &[0])]), measure(0, 1)];
    let mut options = Options {
        shots: 5000,
        noise: Some(each_gate(NoiseModel::Bitflip, 0.2, 1)),
        observables: vec![Observable::parse("Z", 1).unwrap()],
        ..Options::default()
    };
    let circuit = circuit(1, 2, ops);
    let Run { noisy, expectations, .. } = run(&circuit, &options);
    assert!(noisy.is_none());
    assert!((expectations[0].value - 0.8).abs() < 4.0 * expectations[0].stderr);
    assert!((0.007..0.01).contains(&expectations[0].stderr));
    options.exact_distribution = true;
    assert!(matches!(crate::run(&circuit, &options, &|_, _| true), Err(Error::Unsupported(_))));
}
