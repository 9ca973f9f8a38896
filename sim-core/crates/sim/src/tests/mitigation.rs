//! Extrapolation against Kraus sums and a full eigendecomposition.

use super::build::{GateSource, circuit, gate, ghz};
use super::{density, reference};
use crate::mitigation::{BaseNoise, DensityZne, Extrapolation, Zne};
use crate::{Error, Estimate, Noise, NoiseModel, Observable, Options, Placement};
use ketlab_circuit::{Circuit, Gate, GateOp};
use ndarray::Array2;
use num_complex::Complex64;
use rand::RngExt;

type Matrix = Array2<Complex64>;

fn random_case(seed: u64, qubits: usize, largest_p: f64) -> (Circuit, BaseNoise, GateSource) {
    let mut source = GateSource::new(seed, qubits);
    let gates = if seed.is_multiple_of(7) { ghz(qubits).collect() } else { source.gates(12) };
    let noise = BaseNoise {
        model: NoiseModel::ALL[1 + source.random.random_range(0..5)],
        p: largest_p * [0.0, 1e-7, 0.01, 0.1, 0.5, 1.0][source.random.random_range(0..6)],
        placement: [Placement::End, Placement::AfterEachGate][source.random.random_range(0..2)],
    };
    (circuit(qubits, 0, gates), noise, source)
}

fn matrix(circuit: &Circuit, BaseNoise { model, p, placement }: BaseNoise, scale: u32) -> Matrix {
    let noise =
        Noise::uniform(model, f64::from(scale) * p, placement, [0.0; 2], circuit.n_qubits());
    density::matrix(circuit, &noise)
}

fn expectation(rho: &Matrix, string: &str) -> f64 {
    let factors = string.chars().enumerate().filter(|&(_, letter)| letter != 'i');
    let apply = |column: Vec<_>, (qubit, letter): (usize, char)| {
        let pauli = GateOp::new(Gate::named(&letter.to_string()).unwrap(), &[], &[qubit]);
        reference::apply(&pauli, &column)
    };
    (0..rho.nrows()).map(|i| factors.clone().fold(rho.column(i).to_vec(), apply)[i].re).sum()
}

fn zne<'a>(circuit: &'a Circuit, string: &str, noise: BaseNoise, options: Options) -> Zne<'a> {
    let observable = Observable::parse(string, circuit.n_qubits()).unwrap();
    Zne { circuit, observable, noise, extrapolation: Extrapolation::Polynomial, options }
}

#[test]
fn every_scale_matches_the_kraus_sum() {
    for seed in 0..60 {
        let qubits = 1 + seed as usize % 4;
        let (circuit, noise, mut source) = random_case(seed, qubits, 0.2);
        let letter = |_| ['i', 'x', 'y', 'z', 'z'][source.random.random_range(0..5)];
        let string: String = (0..qubits).map(letter).collect();
        let run = zne(&circuit, &string, noise, Options::default()).run(&|_, _| true).unwrap();
        assert_eq!(run.noisy.len(), 5);
        for (found, scale) in [Estimate::exact(run.ideal)].into_iter().chain(run.noisy).zip(0..) {
            let error = found.value - expectation(&matrix(&circuit, noise, scale), &string);
            assert!(error.abs() < 1e-12 && found.stderr == 0.0, "seed {seed}, scale {scale}");
        }
    }
}

#[test]
fn the_fit_is_the_least_squares_parabola() {
    for method in [Extrapolation::Richardson, Extrapolation::Polynomial] {
        let scales = || method.factors().into_iter().map(f64::from);
        let values: Vec<_> =
            scales().map(|x| Estimate { value: x.sin(), stderr: 0.1 * x }).collect();
        let fit = method.fit(&values);
        for power in 0..3 {
            let moment: f64 = scales().map(|x| (fit.at(x).value - x.sin()) * x.powi(power)).sum();
            assert!(moment.abs() < 1e-12, "{method:?}: the residuals are not orthogonal");
        }
        // 3² + 6² + 3², and 1.8² + 0 + 2.4² + 2.4² + 3².
        let variance = [54.0, 23.76][method as usize] / 100.0;
        assert!((fit.at(0.0).stderr.powi(2) - variance).abs() < 1e-12);
    }
}

#[test]
fn the_standard_error_of_trajectories_is_their_spread() {
    // Eleven qubits are too many for a density matrix. Each Z shrinks by 1 - 2p.
    let circuit = circuit(11, 0, (0..11).map(|qubit| gate("ry", &[0.3], &[qubit])));
    let noise =
        BaseNoise { model: NoiseModel::Bitflip, p: 0.05, placement: Placement::AfterEachGate };
    let deviation = |seed| {
        let options = Options { shots: 60, seed, ..Options::default() };
        let zne = zne(&circuit, "Z0 Z10", noise, options);
        let zero = zne.extrapolation.fit(&zne.run(&|_, _| true).unwrap().noisy).at(0.0);
        assert!(zero.stderr > 0.0);
        (zero.value - 0.3_f64.cos().powi(2)) / zero.stderr
    };
    let spread = (0..30).map(|seed| deviation(seed).powi(2)).sum::<f64>() / 30.0;
    assert!((0.45..2.0).contains(&spread), "{spread}");
}

#[test]
fn the_corrected_fidelity_matches_a_full_eigendecomposition() {
    for seed in 0..120 {
        let qubits = if seed < 4 { 6 } else { 1 + seed as usize % 5 };
        let (circuit, noise, _) = random_case(seed, qubits, 1.0 / 3.0);
        let [ideal, one, two, three] = [0, 1, 2, 3].map(|scale| matrix(&circuit, noise, scale));
        let fidelity = |rho: &Matrix| ideal.dot(rho).diag().sum().re;
        let (values, vectors) = ketlab_linalg::eigh(((&one - two) * 3.0 + three).view()).unwrap();
        let thresholds = (0..values.len()).map(|from| {
            (
                values[from],
                (values[from..].iter().sum::<f64>() - 1.0) / (values.len() - from) as f64,
            )
        });
        let (_, threshold) = thresholds.into_iter().find(|(value, tau)| value > tau).unwrap();
        let kept = values.iter().map(|value| Complex64::from((value - threshold).max(0.0)));
        let sigma = (&vectors * &ndarray::Array1::from_iter(kept)).dot(&density::adjoint(&vectors));

        let found = DensityZne::run(&circuit, noise, 1 << 30, &|_, _| true).unwrap();
        assert!((found.noisy[0] - fidelity(&one)).abs() < 1e-12, "seed {seed}");
        assert!((found.corrected - fidelity(&sigma)).abs() < 1e-12, "seed {seed}");
    }
}

#[test]
fn the_projection_stops_when_told() {
    let (circuit, noise, _) = random_case(1, 7, 0.2);
    let stopped = DensityZne::run(&circuit, noise, 1 << 30, &|done, total| 5 * done <= 4 * total);
    assert!(matches!(stopped, Err(Error::Stopped)));
}
