//! Every backend against one plain density matrix, and so against each other.

use super::build::{GateSource, circuit, gate, ghz, h, measure, when};
use super::density;
use super::mixed::expectation;
use super::stabilizer::{assert_near, cliffords, dynamic};
use super::{assert_counts_fit, distribution_error, options, run};
use crate::ending::Squeeze;
use crate::walk::Random;
use crate::{
    Backend, Error, Estimate, Method, Noise, NoiseModel, Observable, Options, Pauli, Placement,
    Term, choose_backend,
};
use ketlab_circuit::{Circuit, Expr, Op};
use ndarray::Array2;
use num_complex::Complex64;
use rand::RngExt;

const BACKENDS: [Backend; 3] = [Backend::Dense, Backend::Mps, Backend::Stabilizer];
const SHOTS: u64 = 2000;

fn pick<T: Copy>(random: &mut Random, list: &[T]) -> T {
    list[random.random_range(0..list.len())]
}

fn observables(random: &mut Random, qubits: usize) -> Vec<Observable> {
    let paulis = [None, None, Some(Pauli::X), Some(Pauli::Y), Some(Pauli::Z), Some(Pauli::Z)];
    let mut term = || Term {
        weight: random.random_range(-1.0..1.0),
        factors: (0..qubits).filter_map(|qubit| Some((qubit, pick(random, &paulis)?))).collect(),
    };
    let sum = |terms| Observable { terms: (0..terms).map(|_| term()).collect(), decay: 0.0 };
    [1, 1, 1, 1, 3, 12].map(sum).into()
}

fn overlap(a: &Array2<Complex64>, b: &Array2<Complex64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a * b.conj()).re).sum()
}

/// One random circuit with its noise, on each backend that takes it.
fn check(seed: u64, is_clifford: bool, is_dynamic: bool) {
    let qubits = 2 + seed as usize % 3;
    let mut source = GateSource::new(seed, qubits);
    let all: Vec<_> = (0..qubits).collect();
    let mut head = match (is_clifford, is_dynamic) {
        (true, true) => dynamic(&mut source.random, &all, 16, 1),
        (true, false) => cliffords(&mut source.random, &all, 16),
        (false, true) => source.dynamic(12, 2, 1),
        (false, false) => source.gates(12),
    };
    if is_dynamic {
        // Now none of those measurements is final.
        head.extend((0..qubits).map(|qubit| gate("z", &[], &[qubit])));
        head.push(Op::Reset { qubit: 0 });
    }
    // One qubit is idle, and some qubits are read twice or not at all.
    let (random, qubits) = (&mut source.random, qubits + 1);
    let tail: Vec<_> = (1..5).map(|bit| measure(random.random_range(0..qubits), bit)).collect();
    let model = NoiseModel::ALL[seed as usize / 3 % 6];
    let placement = pick(random, &[Placement::End, Placement::AfterEachGate]);
    let readout = pick(random, &[[0.0; 2], [0.0; 2], [0.05, 0.2]]);
    let p = if placement == Placement::End { pick(random, &[0.1, 0.3, 0.5, 1.0]) } else { 0.04 };
    let noise = Noise::uniform(model, p, placement, readout, qubits);
    let observables = observables(random, qubits);

    let before = circuit(qubits, 5, head.clone());
    let whole = circuit(qubits, 5, head.into_iter().chain(tail.clone()));
    let rho = density::matrix(&before, &noise);
    let ideal = density::matrix(&before, &Noise::uniform(model, 0.0, placement, [0.0; 2], qubits));
    let expected = density::distribution_after(&before, &tail, &noise);
    let is_sampled = is_dynamic && (noise.follows_gates() || noise.misreads());
    let has_damping = noise.follows_gates()
        && matches!(model, NoiseModel::AmplitudeDamping | NoiseModel::Combined);

    for backend in BACKENDS {
        if backend == Backend::Stabilizer && (!is_clifford || has_damping) {
            continue;
        }
        let context = format!("seed {seed}, {backend:?}, {model:?} {placement:?} {readout:?}");
        let options = Options {
            shots: if backend == Backend::Mps && (is_sampled || noise.follows_gates()) {
                300
            } else {
                SHOTS
            },
            seed,
            backend,
            exact_distribution: !is_sampled,
            entanglement_views: true,
            noise: Some(noise.clone()),
            observables: observables.clone(),
            ..options()
        };
        let run = run(&whole, &options);
        assert_eq!(run.backend, backend);
        assert_counts_fit(&run, &expected, options.shots, &context);
        assert!(is_sampled || distribution_error(&run, &expected) < 1e-7, "{context}");
        assert_eq!(run.expectations.len(), observables.len(), "{context}");
        for (observable, &estimate) in observables.iter().zip(&run.expectations) {
            assert_near(estimate, expectation(&rho, observable), &context);
            assert!(is_dynamic || estimate.stderr == 0.0, "{context}");
        }
        if is_dynamic {
            assert!(run.state.is_none() && run.noisy.is_none(), "{context}");
            continue;
        }
        let difference = &run.density.as_ref().unwrap().matrix - &rho;
        assert!(overlap(&difference, &difference) < 1e-14, "{context}");
        assert_eq!(run.noisy.is_some(), noise.mixes(), "{context}");
        let top = if let Some(noisy) = run.noisy {
            assert_near(noisy.fidelity, overlap(&rho, &ideal), &context);
            noisy.top
        } else {
            let top = run.state.unwrap().top.into_iter();
            top.map(|(index, value)| (index, Estimate::exact(value.norm_sqr()))).collect()
        };
        assert!((top.iter().map(|(_, chance)| chance.value).sum::<f64>() - 1.0).abs() < 1e-7);
        for (index, chance) in top {
            assert_near(chance, rho[[index as usize; 2]].re, &context);
        }
    }
}

#[test]
fn backends_agree_on_circuits_that_measure_last() {
    (0..72).for_each(|seed| check(seed, seed >= 36, false));
}

#[test]
fn backends_agree_on_circuits_that_measure_midway() {
    (0..72).for_each(|seed| check(seed, seed >= 36, true));
}

/// Three separate blocks of four qubits are too many for a density matrix, but their figures multiply.
#[test]
fn beyond_ten_qubits_noise_gives_the_product_of_the_parts() {
    for seed in 0..20 {
        let (mut source, is_clifford) = (GateSource::new(seed, 4), seed % 2 == 0);
        let model = NoiseModel::ALL[1 + seed as usize % 5];
        let (placement, p) =
            [(Placement::End, 0.06), (Placement::AfterEachGate, 0.005)][seed as usize / 10];
        let noise = Noise::uniform(model, p, placement, [0.0; 2], 13);
        let mut block = if is_clifford {
            cliffords(&mut source.random, &[0, 1, 2, 3], 8)
        } else {
            source.gates(8)
        };
        block.extend(ghz(4));
        let part = circuit(4, 0, block.clone());
        let rho = density::matrix(&part, &noise);
        let quiet = Noise::uniform(model, 0.0, placement, [0.0; 2], 4);
        let fidelity = overlap(&rho, &density::matrix(&part, &quiet));
        let idle = density::matrix(&circuit(1, 0, []), &noise);

        let shifted = |shift: usize| {
            block.iter().map(move |op| match op {
                Op::Gate(gate) => Op::Gate(gate.clone().map_qubits(|qubit| qubit + shift)),
                _ => unreachable!("the block has only gates"),
            })
        };
        let whole = circuit(13, 0, [0, 4, 8].into_iter().flat_map(shifted));
        let term = observables(&mut source.random, 4)[0].terms[0].clone();
        let one = expectation(&rho, &Observable::of(term.factors.clone()));
        let copies =
            [0, 8].iter().flat_map(|shift| term.factors.iter().map(move |&(q, p)| (q + shift, p)));
        let observables = vec![Observable::of(copies.collect())];
        for backend in BACKENDS {
            let context = format!("seed {seed}, {backend:?}, {model:?}");
            let options = Options {
                shots: 400,
                seed,
                top_k: 5,
                backend,
                noise: Some(noise.clone()),
                observables: observables.clone(),
                ..Options::default()
            };
            if backend == Backend::Stabilizer && !crate::stabilizer::accepts(&whole, &options) {
                continue;
            }
            let run = run(&whole, &options);
            assert_near(run.expectations[0], one * one, &context);
            let noisy = run.noisy.unwrap();
            assert_near(noisy.fidelity, fidelity.powi(3) * idle[[0, 0]].re, &context);
            assert!(noisy.fidelity.stderr < 0.06, "{context}: {:?}", noisy.fidelity);
            if backend == Backend::Dense {
                assert_eq!(noisy.top.len(), 5);
                for (index, chance) in noisy.top {
                    let parts = [0, 4, 8].map(|shift| rho[[index as usize >> shift & 15; 2]].re);
                    let expected =
                        parts.iter().product::<f64>() * idle[[index as usize >> 12; 2]].re;
                    assert_near(chance, expected, &context);
                    assert_eq!(chance.stderr == 0.0, placement == Placement::End, "{context}");
                }
            }
        }
    }
}

#[test]
fn wide_states_have_the_same_expectations_and_entropies_on_dense_and_mps() {
    for (seed, precision) in [(0, crate::Precision::F64), (1, crate::Precision::F32)] {
        let mut source = GateSource::new(seed, 2);
        let mut ops = Vec::new();
        for qubit in (0..3).flat_map(|_| 0..15) {
            let angles = [0; 3].map(|_| source.random.random_range(0.0..1.0));
            ops.extend([gate("u", &angles, &[qubit]), gate("cx", &[], &[qubit, qubit + 1])]);
        }
        let sums = observables(&mut source.random, 5).into_iter().flat_map(|mut sum| {
            let near = sum.clone();
            sum.terms.iter_mut().flat_map(|term| &mut term.factors).for_each(|f| f.0 = 3 * f.0 + 3);
            [near, Observable { decay: 0.3, ..sum }]
        });
        let options = Options {
            observables: sums.collect(),
            entanglement_views: true,
            precision,
            ..Options::default()
        };
        let whole = circuit(17, 0, ops);
        let [dense, mps] = [Backend::Dense, Backend::Mps]
            .map(|backend| run(&whole, &Options { backend, ..options.clone() }));
        let tolerance = [1e-7, 1e-4][seed as usize];
        for (a, b) in dense.expectations.iter().zip(&mps.expectations) {
            assert!((a.value - b.value).abs() < tolerance, "{a:?} {b:?}");
        }
        let [dense, mps] = [dense, mps].map(|run| run.entropies.unwrap());
        assert_eq!((dense.len(), dense[15]), (16, Some(0.0)));
        for (a, b) in dense.into_iter().zip(mps) {
            assert!((a.unwrap() - b.unwrap()).abs() < tolerance, "{a:?} {b:?}");
        }
    }
}

#[test]
fn every_model_preserves_the_trace_and_squeezes_as_its_kraus_operators_do() {
    for (model, p) in
        NoiseModel::ALL.into_iter().flat_map(|m| [0.0, 0.13, 0.75, 1.0].map(|p| (m, p)))
    {
        for channel in model.channels(p) {
            let products =
                density::kraus(channel).into_iter().map(|k| density::adjoint(&k).dot(&k));
            let excess = products.fold(-Array2::eye(2), |sum: Array2<Complex64>, next| sum + next);
            assert!(overlap(&excess, &excess) < 1e-28, "{channel:?}");
        }
        let turned = circuit(1, 0, [gate("u", &[0.7, 1.1, 0.0], &[0])]);
        let bloch = |p| {
            let rho =
                density::matrix(&turned, &Noise::uniform(model, p, Placement::End, [0.0; 2], 1));
            [Pauli::X, Pauli::Y, Pauli::Z]
                .map(|axis| expectation(&rho, &Observable::of(vec![(0, axis)])))
        };
        let squeezed = Squeeze::new(&model.channels(p)).bloch(bloch(0.0));
        assert!(squeezed.iter().zip(bloch(p)).all(|(a, b)| (a - b).abs() < 1e-14), "{model:?} {p}");
    }
}

fn only_key(circuit: &Circuit, noise: Noise) -> String {
    let options = Options { shots: 50, noise: Some(noise), ..Options::default() };
    let [(key, _)] = run(circuit, &options).counts.try_into().unwrap();
    key
}

#[test]
fn noise_at_the_end_reaches_just_the_measurements_that_nothing_uses() {
    let flip = || Noise::uniform(NoiseModel::Bitflip, 1.0, Placement::End, [0.0; 2], 3);
    let copy = |from, bit| Op::SetBit { bit, value: Expr::bit(from) };
    let z = |qubit| gate("z", &[], &[qubit]);
    for (ops, key) in [
        (vec![measure(0, 0), z(1), measure(1, 1)], "011"),
        (vec![measure(0, 0), z(0), measure(0, 1)], "010"),
        (vec![measure(0, 0), when(Expr::bit(0), [z(1)]), measure(2, 2)], "100"),
        (vec![measure(0, 0), copy(0, 2), Op::Reset { qubit: 1 }], "101"),
        (vec![measure(0, 0), copy(1, 0)], "000"),
        (vec![when(Expr::int(1), [measure(0, 0)]), measure(1, 1)], "010"),
        (vec![h(0), Op::Reset { qubit: 0 }], "111"),
    ] {
        assert_eq!(only_key(&circuit(3, 3, ops), flip()), key);
    }
}

#[test]
fn a_collapse_that_only_an_observable_can_tell_still_happens() {
    let ops = [h(0), measure(0, 0), gate("cx", &[], &[0, 1]), h(2)];
    let observables = ["XXI", "ZZI", "X2"].map(|text| Observable::parse(text, 3).unwrap());
    for backend in BACKENDS {
        let options = Options {
            shots: 100,
            backend,
            observables: observables.to_vec(),
            ..Options::default()
        };
        let run = run(&circuit(3, 1, ops.clone()), &options);
        let mut values = run.expectations.iter().zip([0.0, 1.0, 1.0]);
        assert!(values.all(|(got, expected)| (got.value - expected).abs() < 1e-9), "{run:?}");
    }
}

#[test]
fn auto_takes_an_exact_backend_whenever_one_fits() {
    let turned = |qubits| ghz(qubits).chain([gate("t", &[], &[0])]).collect::<Vec<_>>();
    let noise = |model, placement| Some(Noise::uniform(model, 0.01, placement, [0.0; 2], 100));
    let (damping, each) = (NoiseModel::AmplitudeDamping, Placement::AfterEachGate);
    for (ops, noise, backend) in [
        (ghz(25).collect(), None, Backend::Dense),
        (turned(25), noise(damping, Placement::End), Backend::Dense),
        (ghz(40).collect(), None, Backend::Stabilizer),
        (ghz(40).collect(), noise(damping, Placement::End), Backend::Stabilizer),
        (ghz(24).collect(), noise(NoiseModel::Bitflip, each), Backend::Dense),
        (ghz(25).collect(), noise(NoiseModel::Bitflip, each), Backend::Stabilizer),
        (ghz(40).collect(), noise(damping, each), Backend::Mps),
        (turned(40), None, Backend::Mps),
    ] {
        let options =
            Options { backend: Backend::Auto, noise, memory_limit: 1 << 32, ..Options::default() };
        assert_eq!(choose_backend(&circuit(100, 0, ops), &options), backend, "{options:?}");
    }
    let wide = circuit(40, 0, ghz(40));
    assert_eq!(
        run(&wide, &Options { backend: Backend::Auto, ..Options::default() }).method,
        Method::Tableau
    );
    let refusal = crate::run(&wide, &Options::default(), &|_, _| true).unwrap_err();
    assert!(matches!(refusal, Error::TooLarge { .. }), "{refusal}");
}

#[test]
fn observables_are_read_as_people_type_them_and_written_back_sparse() {
    for (text, sparse) in [
        ("ziy", "Z0 Y2"),
        (" X2*x0 ", "X0 X2"),
        ("Z0Z1", "Z0 Z1"),
        ("0.5 ZZI - X0 X1", "0.5 Z0 Z1 - X0 X1"),
        ("-1e-3*X1 + -2 + III − .25Z2", "-0.001 X1 - 2 I + I - 0.25 Z2"),
    ] {
        let observable = Observable::parse(text, 3).unwrap();
        assert_eq!(observable.to_string(), sparse);
        assert_eq!(Observable::parse(sparse, 3).unwrap(), observable);
    }
    for text in ["", "ZZ", "ZZI +", "X0 X0", "X3", "X0 Z", "ZAZ", "1e999 Z0", "1.2.3 Z0", "Z0 0.5"]
    {
        assert!(Observable::parse(text, 3).is_err(), "{text}");
    }
}
