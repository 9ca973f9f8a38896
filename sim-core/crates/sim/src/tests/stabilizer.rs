//! The stabilizer backend against the dense one and the plain references.

use super::build::{binary, block, circuit, gate, h, is_clear, measure, when};
use super::noisy::random_noise;
use super::{assert_counts_fit, density, distribution_error, options, reference, run};
use crate::walk::Random;
use crate::{Channel, Error, Estimate, Noise, Observable, Options, Pauli, Run, Term, stabilizer};
use ketlab_circuit::{BinaryOp, Circuit, Control, Expr, GATES, Gate, GateOp, Op};
use ndarray::{Array2, array, linalg::kron};
use num_complex::Complex64;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};
use std::sync::LazyLock;

type Matrix = Array2<Complex64>;

pub fn try_tableau(circuit: &Circuit, options: &Options) -> Result<Run, Error> {
    stabilizer::run(circuit, options, &|_, _| true)
}

fn accepts(gate: &GateOp) -> bool {
    stabilizer::accepts(&circuit(8, 0, [Op::Gate(gate.clone())]), &options())
}

/// The matrix of a string, with damped Zs.
fn matrix(factors: &[(usize, Pauli)], decay: f64, qubits: usize) -> Matrix {
    let (zero, one, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
    (0..qubits).fold(Matrix::eye(1), |lower, qubit| {
        let factor = match factors.iter().find(|factor| factor.0 == qubit) {
            None => Matrix::eye(2),
            Some((_, Pauli::X)) => array![[zero, one], [one, zero]],
            Some((_, Pauli::Y)) => array![[zero, -i], [i, zero]],
            Some((_, Pauli::Z)) => array![[one, zero], [zero, one * (2.0 * decay - 1.0)]],
        };
        kron(&factor, &lower)
    })
}

fn strings(qubits: usize) -> impl Iterator<Item = Vec<(usize, Pauli)>> {
    let paulis = [None, Some(Pauli::X), Some(Pauli::Y), Some(Pauli::Z)];
    (0..1 << (2 * qubits)).map(move |number: usize| {
        (0..qubits).filter_map(|qubit| Some((qubit, paulis[number >> (2 * qubit) & 3]?))).collect()
    })
}

/// Every string by itself, and then in sums.
fn observables(qubits: usize, decay: f64) -> Vec<Observable> {
    let term = |(number, factors)| Term { weight: [1.0, -0.5, 2.0][number % 3], factors };
    let terms: Vec<_> = strings(qubits).enumerate().map(term).collect();
    let sums = terms.chunks(1).chain(terms.chunks(23));
    sums.map(|terms| Observable { terms: terms.to_vec(), decay }).collect()
}

pub fn assert_near(found: Estimate, expected: f64, context: &str) {
    let is_near = (found.value - expected).abs() <= 5.0 * found.stderr + 1e-12;
    assert!(is_near, "{context}: {found:?} is not {expected}");
}

fn assert_expectations(run: &Run, observables: &[Observable], rho: &Matrix, context: &str) {
    assert_eq!(run.expectations.len(), observables.len());
    for (&found, sum) in run.expectations.iter().zip(observables) {
        let value = |term: &Term| {
            let string = matrix(&term.factors, sum.decay, rho.nrows().ilog2() as usize);
            term.weight * (&string.t() * rho).sum().re
        };
        assert_near(found, sum.terms.iter().map(value).sum(), &format!("{context}, {sum}"));
    }
}

/// Each gate of the table, at some multiples of π/4, plain and under modifiers.
static CANDIDATES: LazyLock<Vec<GateOp>> = LazyLock::new(|| {
    let mut random = Random::seed_from_u64(0);
    let mut gates = Vec::new();
    for kind in GATES {
        let qubits: Vec<_> = (0..kind.n_qubits()).collect();
        for turn in 0..if kind.n_params == 0 { 1 } else { 8 } {
            let mut params = vec![f64::from(turn) * FRAC_PI_2; kind.n_params];
            for param in params.iter_mut().skip(1) {
                *param = f64::from(random.random_range(-2..=2)) * FRAC_PI_2;
            }
            gates.push(GateOp::new(kind, &params, &qubits));
        }
        let odd = GateOp::new(kind, &vec![FRAC_PI_4; kind.n_params], &qubits);
        gates.extend([odd.clone().power(2.0), odd.clone().power(0.5), odd.inverse()]);
    }
    let mut control = |gate: &GateOp| {
        let control = Control { qubit: gate.qubits().len(), value: random.random() };
        gate.clone().controlled(&[control])
    };
    for size in 0..2 {
        let small: Vec<_> = gates.iter().filter(|gate| gate.qubits().len() == size).collect();
        let controlled: Vec<_> = small.into_iter().map(&mut control).collect();
        gates.extend(controlled);
    }
    let [a, b] = [("sx", &[0][..]), ("ecr", &[0, 1])]
        .map(|(name, qubits)| GateOp::new(Gate::named(name).unwrap(), &[], qubits).matrix());
    gates.push(GateOp::from_matrix("wide", kron(&a, &b), &[0, 1, 2]));
    gates
});

static CLIFFORDS: LazyLock<Vec<GateOp>> =
    LazyLock::new(|| CANDIDATES.iter().filter(|gate| accepts(gate)).cloned().collect());

/// On some of these qubits.
pub fn clifford(random: &mut Random, qubits: &[usize]) -> Op {
    let mut qubits = qubits.to_vec();
    (0..qubits.len()).for_each(|i| qubits.swap(i, random.random_range(0..=i)));
    match random.random_range(0..4) {
        0 => return h(qubits[0]),
        1 if qubits.len() > 1 => return gate("cx", &[], &qubits[..2]),
        _ => {}
    }
    loop {
        let gate = &CLIFFORDS[random.random_range(0..CLIFFORDS.len())];
        if gate.qubits().len() <= qubits.len() {
            return Op::Gate(gate.clone().map_qubits(|qubit| qubits[qubit]));
        }
    }
}

pub fn cliffords(random: &mut Random, qubits: &[usize], count: usize) -> Vec<Op> {
    (0..count).map(|_| clifford(random, qubits)).collect()
}

/// Gates among measurements, resets and classical control on three bits.
pub fn dynamic(random: &mut Random, qubits: &[usize], count: usize, depth: usize) -> Vec<Op> {
    let op = |_| {
        let qubit = qubits[random.random_range(0..qubits.len())];
        let [bit, other] = [0; 2].map(|_| random.random_range(0..3));
        let condition = match random.random_range(0..4) {
            0 => Expr::bit(bit),
            1 => Expr::BitsEqual(0..2, Box::new((bit as u32).into())),
            2 => binary(BinaryOp::Less, Expr::Bits(0..3), Expr::int(3)),
            _ => binary(BinaryOp::BitXor, Expr::bit(bit), is_clear(other)),
        };
        let pauli = |name| gate(name, &[], &[qubit]);
        match random.random_range(0..20) {
            0..4 => measure(qubit, bit),
            4 => Op::Reset { qubit },
            5 => Op::SetBit { bit, value: condition },
            6 => Op::LateGate {
                gate: GateOp::new(Gate::named("ry").unwrap(), &[0.0], &[qubit]),
                params: vec![binary(
                    BinaryOp::Multiply,
                    Expr::Bits(0..3),
                    Expr::Const(ketlab_circuit::Value::Float(FRAC_PI_2)),
                )],
            },
            7 | 8 => Op::If {
                condition,
                then: block([pauli("y"), Op::SetBit { bit, value: is_clear(other) }]),
                otherwise: block([when(Expr::bit(other), [pauli(["x", "z"][bit % 2])])]),
            },
            9 | 10 if depth > 0 => Op::If {
                condition,
                then: block(dynamic(random, qubits, 3, depth - 1)),
                otherwise: block(dynamic(random, qubits, bit % 2, depth - 1)),
            },
            _ => clifford(random, qubits),
        }
    };
    (0..count).map(op).collect()
}

fn pauli_noise(random: &mut Random, qubits: usize) -> Noise {
    let mut noise = random_noise(random, qubits);
    for qubit in &mut noise.qubits {
        qubit.after_gate.retain(|channel| matches!(channel, Channel::Pauli(_)));
    }
    noise
}

fn no_noise(qubits: usize) -> Noise {
    Noise { qubits: vec![crate::QubitNoise::default(); qubits], ..Noise::default() }
}

#[test]
fn a_gate_is_accepted_exactly_if_it_takes_pauli_strings_to_pauli_strings() {
    for gate in CANDIDATES.iter().filter(|gate| gate.qubits().len() <= 3) {
        let qubits = gate.qubits().len();
        let columns = Matrix::eye(1 << qubits);
        let columns =
            columns.rows().into_iter().flat_map(|one| reference::apply(gate, &one.to_vec()));
        let unitary = Matrix::from_shape_vec([1 << qubits; 2], columns.collect()).unwrap();
        let all: Vec<_> = strings(qubits).map(|string| matrix(&string, 0.0, qubits)).collect();
        let is_clifford = strings(qubits).filter(|string| string.len() == 1).all(|string| {
            let image = unitary.dot(&matrix(&string, 0.0, qubits)).dot(&density::adjoint(&unitary));
            all.iter().filter(|other| (&other.t() * &image).sum().norm() > 1e-9).count() == 1
        });
        assert_eq!(accepts(gate), is_clifford, "{gate:?}");
    }
    assert!(CLIFFORDS.len() > 300 && CLIFFORDS.len() + 100 < CANDIDATES.len());
}

fn assert_same_state(circuit: &Circuit, context: &str) {
    let options = Options { shots: 2000, ..options() };
    let (dense, found) = (run(circuit, &options), try_tableau(circuit, &options).unwrap());
    let expected: BTreeMap<_, _> = dense.distribution.unwrap().top.into_iter().collect();
    assert_counts_fit(&found, &expected, options.shots, context);
    assert!(distribution_error(&found, &expected) < 1e-12, "{context}");
    assert!(found.distribution.unwrap().top.is_sorted_by(|a, b| a.0 < b.0), "{context}");

    let (dense, found) = (dense.state.unwrap(), found.state.unwrap());
    let (dense_views, views) = (dense.views.unwrap(), found.views.unwrap());
    assert_eq!(found.nonzero, dense.nonzero, "{context}");
    for (found, dense) in [(found.top, dense.top), (views.qsphere, dense_views.qsphere)] {
        assert_eq!(found.len(), dense.len(), "{context}");
        for (a, b) in found.into_iter().zip(dense) {
            assert!(a.0 == b.0 && (a.1 - b.1).norm() < 1e-12, "{context}: {a:?} is not {b:?}");
        }
    }
    let mut axes = views.bloch.as_flattened().iter().zip(dense_views.bloch.as_flattened());
    assert!(axes.all(|(a, b)| (a - b).abs() < 1e-12), "{context}");
}

#[test]
fn every_clifford_gate_gives_the_dense_amplitudes() {
    for gate in CLIFFORDS.iter() {
        // On halves of Bell pairs the state shows the whole matrix.
        let qubits = gate.qubits().len();
        let pairs =
            (0..qubits).flat_map(|q| [h(q), super::build::gate("cx", &[], &[q, q + qubits])]);
        let ops = pairs.chain([Op::Gate(gate.clone())]);
        assert_same_state(&circuit(2 * qubits.max(1), 0, ops), &format!("{gate:?}"));
    }
}

#[test]
fn random_circuits_give_the_dense_amplitudes_and_distributions() {
    for seed in 0..200 {
        let mut random = Random::seed_from_u64(seed);
        let qubits = 1 + seed as usize % 11;
        let used: Vec<_> = (0..qubits).filter(|&q| q == 0 || random.random_bool(0.9)).collect();
        let mut ops = cliffords(&mut random, &used, [3, 20, 120][seed as usize % 3]);
        let readings = (0..seed % 8).map(|_| [qubits, 6].map(|end| random.random_range(0..end)));
        ops.extend(readings.map(|[qubit, bit]| measure(qubit, bit)));
        assert_same_state(&circuit(qubits, 6, ops), &format!("seed {seed}"));
    }
}

#[test]
fn expectations_and_entropies_are_exact() {
    for seed in 0..24 {
        let mut random = Random::seed_from_u64(seed);
        let used = [&[0, 1, 2, 3][..], &[0, 2, 3]][seed as usize % 2];
        let circuit = circuit(4, 0, cliffords(&mut random, used, 4 + 2 * seed as usize));
        let observables = observables(4, [0.0, 0.3, 0.5][seed as usize % 3]);
        let options = Options { observables, entanglement_views: true, ..options() };
        let (run, context) = (try_tableau(&circuit, &options).unwrap(), format!("seed {seed}"));
        let mut rho = density::matrix(&circuit, &no_noise(4));
        assert_expectations(&run, &options.observables, &rho, &context);
        assert!(run.expectations.iter().all(|estimate| estimate.stderr == 0.0));
        // The spectrum is flat, so the purity gives the entropy.
        for entropy in run.entropies.unwrap().into_iter().rev() {
            let half = rho.nrows() / 2;
            rho =
                Matrix::from_shape_fn([half; 2], |(i, j)| rho[[i, j]] + rho[[i + half, j + half]]);
            let purity: f64 = rho.iter().map(Complex64::norm_sqr).sum();
            assert!((entropy.unwrap() + purity.log2()).abs() < 1e-9, "{context}");
        }
    }
}

#[test]
fn dynamic_circuits_give_the_reference_distribution() {
    for seed in 0..300 {
        let mut random = Random::seed_from_u64(seed);
        let qubits: Vec<_> = (0..=seed as usize % 4).collect();
        let mut ops = dynamic(&mut random, &qubits, 24, 2);
        ops.extend(qubits.iter().map(|&qubit| measure(qubit, 2 + qubit)));
        let circuit = circuit(qubits.len(), 6, ops);
        let options = Options { shots: [3000, 17_000][usize::from(seed % 50 == 0)], ..options() };
        let (run, context) = (try_tableau(&circuit, &options).unwrap(), format!("seed {seed}"));
        let expected = reference::distribution(&circuit);
        assert_counts_fit(&run, &expected, options.shots, &context);
        assert!(distribution_error(&run, &expected) < 1e-12, "{context}");
    }
}

#[test]
fn noisy_dynamic_circuits_match_the_density_matrix() {
    for seed in 0..60 {
        let mut random = Random::seed_from_u64(seed);
        let mut ops = dynamic(&mut random, &[0, 1, 2], 16, 1);
        ops.extend((0..3).map(|qubit| measure(qubit, qubit + 1)));
        let (circuit, noise) = (circuit(3, 4, ops), pauli_noise(&mut random, 3));
        let expected = density::distribution(&circuit, &noise);
        let options = Options { shots: 20_000, noise: Some(noise), ..Options::default() };
        let run = try_tableau(&circuit, &options).unwrap();
        assert_counts_fit(&run, &expected, options.shots, &format!("seed {seed}"));
    }
}

#[test]
fn expectations_of_a_dynamic_circuit_are_means_over_its_shots() {
    for seed in 0..20 {
        let mut random = Random::seed_from_u64(seed);
        let mut ops = dynamic(&mut random, &[0, 1], 12, 1);
        // Gates after the last measurement keep it from counting as final.
        ops.extend([Op::Reset { qubit: 2 }, h(2), h(0), h(1)]);
        let rho = density::matrix(&circuit(3, 3, ops.clone()), &no_noise(3));
        let circuit = circuit(3, 3, ops.into_iter().chain((0..3).map(|q| measure(q, q))));
        let observables = observables(3, [0.0, 0.2][seed as usize % 2]);
        let options = Options { shots: 2000, observables, ..Options::default() };
        let run = try_tableau(&circuit, &options).unwrap();
        assert_expectations(&run, &options.observables, &rho, &format!("seed {seed}"));
    }
}

#[test]
fn noise_after_gates_leaves_expectations_exact_and_the_fidelity_within_its_error() {
    for seed in 0..20 {
        let mut random = Random::seed_from_u64(seed);
        let circuit = circuit(3, 0, cliffords(&mut random, &[0, 1, 2], 12));
        let mut noise = pauli_noise(&mut random, 3);
        noise.qubits.iter_mut().for_each(|qubit| qubit.readout = [0.0; 2]);
        let [rho, ideal] = [&noise, &no_noise(3)].map(|noise| density::matrix(&circuit, noise));
        let options = Options {
            shots: 40_000,
            noise: Some(noise),
            observables: observables(3, 0.0),
            ..Options::default()
        };
        let (run, context) = (try_tableau(&circuit, &options).unwrap(), format!("seed {seed}"));
        assert_expectations(&run, &options.observables, &rho, &context);
        assert!(run.expectations.iter().all(|estimate| estimate.stderr == 0.0));
        let noisy = run.noisy.unwrap();
        assert_near(noisy.fidelity, (&ideal.t() * &rho).sum().re, &context);
        assert!(noisy.fidelity.stderr < 0.003);
    }
}
