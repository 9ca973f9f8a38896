//! Circuits that are measured only at the end.

use super::build::{GateSource, circuit, gate, ghz, h, measure};
use super::{assert_counts_fit, distribution_error, engines, options, reference, run};
use crate::dense::{Engine, Real};
use crate::{Options, Precision, Run};
use ketlab_circuit::{Circuit, Op};
use num_complex::Complex64;
use std::f64::consts::PI;

fn amplitude_error(run: &Run, expected: &[Complex64]) -> f64 {
    let mut difference = expected.to_vec();
    for &(index, amplitude) in &run.state.as_ref().unwrap().top {
        difference[index as usize] -= amplitude;
    }
    difference.iter().fold(0.0, |worst, error| error.norm().max(worst))
}

fn assert_matches_reference<T: Real>(
    engine: Engine<T>,
    circuit: &Circuit,
    tolerance: f64,
    context: &str,
) {
    let options =
        Options { top_k: 1 << circuit.n_qubits(), exact_distribution: false, ..options() };
    let run = crate::ideal::run_on(engine, circuit, &options, None, &|_, _| true).unwrap();
    let expected = reference::branches(circuit).remove(0).amplitudes;
    let error = amplitude_error(&run, &expected);
    assert!(error < tolerance, "{context}: off by {error:e}");

    let views = run.state.unwrap().views.unwrap();
    assert_eq!(views.bloch.len(), circuit.n_qubits());
    for (qubit, vector) in views.bloch.iter().enumerate() {
        let expected = reference::bloch(&expected, qubit);
        assert!(
            (0..3).all(|axis| (vector[axis] - expected[axis]).abs() < tolerance),
            "{context}: qubit {qubit}"
        );
    }
    for (index, amplitude) in expected.iter().enumerate() {
        let shown = views.qsphere.binary_search_by_key(&(index as u64), |state| state.0).is_ok();
        let margin = amplitude.norm_sqr() - 1e-3;
        assert!(margin.abs() < tolerance || shown == (margin > 0.0), "{context}: state {index}");
    }
}

fn check_random_circuits<T: Real>(tolerance: f64) {
    for seed in 0..720 {
        let qubits = 1 + seed / 6 % 11;
        let ops = GateSource::new(seed as u64, qubits).gates(5 + seed % 97);
        let engine = engines::<T>().into_iter().nth(seed % 6).unwrap();
        assert_matches_reference(
            engine,
            &circuit(qubits, 0, ops),
            tolerance,
            &format!("seed {seed}"),
        );
    }
}

#[test]
fn random_circuits_match_the_reference_in_f64() {
    // Amplitudes up to 1e-10 are reported as zero.
    check_random_circuits::<f64>(1.1e-10);
}

#[test]
fn random_circuits_match_the_reference_in_f32() {
    check_random_circuits::<f32>(1e-5);
}

#[test]
fn long_circuits_stay_in_range_and_accurate() {
    for seed in 0..4 {
        let circuit = circuit(5, 0, GateSource::new(seed, 5).gates(10_000));
        assert_matches_reference(
            Engine::<f64>::default(),
            &circuit,
            1e-10,
            &format!("seed {seed}"),
        );
    }
    // Each of these turns lengthens the stored state some two hundred times.
    let layer =
        |_| (0..6).flat_map(|q| [gate("rx", &[3.13], &[q]), gate("cz", &[], &[q, (q + 1) % 6])]);
    assert_matches_reference(
        Engine::<f32>::default(),
        &circuit(6, 0, (0..800).flat_map(layer)),
        1e-3,
        "f32",
    );
}

#[test]
fn diagonal_gates_on_every_pair_match_the_reference() {
    let n = 13;
    let mut ops: Vec<Op> = (0..n).map(h).collect();
    for round in 0..2 {
        for (a, b) in (0..n).flat_map(|a| (0..a).map(move |b| (a, b))) {
            ops.push(gate("rzz", &[0.1 * (a + 3 * b + round) as f64], &[a, b]));
        }
        ops.extend((0..n).filter(|_| round == 0).map(|qubit| gate("rx", &[0.7], &[qubit])));
    }
    assert_matches_reference(Engine::<f64>::default(), &circuit(n, 0, ops), 1e-12, "all pairs");
}

#[test]
fn the_fourier_transform_of_a_ghz_state_has_its_closed_form() {
    let n = 18;
    let mut ops: Vec<Op> = ghz(n).collect();
    for target in (0..n).rev() {
        ops.push(h(target));
        ops.extend((0..target).map(|control| {
            gate("cp", &[PI / f64::from(1 << (target - control))], &[control, target])
        }));
    }
    ops.extend((0..n / 2).map(|qubit| gate("swap", &[], &[qubit, n - 1 - qubit])));
    let run = run(
        &circuit(n, 0, ops),
        &Options { top_k: 1 << n, exact_distribution: false, state_views: false, ..options() },
    );
    let size = f64::from(1 << n);
    let expected =
        |index| (1.0 + Complex64::cis(-2.0 * PI * f64::from(index) / size)) / (2.0 * size).sqrt();
    assert!(amplitude_error(&run, &(0..1 << n).map(expected).collect::<Vec<_>>()) < 1e-13);
    assert_eq!(run.state.unwrap().nonzero, (1 << n) - 1);
}

#[test]
fn partial_measurements_give_the_marginal_distribution() {
    for (seed, qubits, bits) in
        (0..60).map(|seed| (seed, 2 + seed % 7, 1 + seed % 5)).chain([(60, 15, 14)])
    {
        let mut ops: Vec<Op> =
            (0..qubits).map(|qubit| gate("ry", &[0.3 * qubit as f64], &[qubit])).collect();
        ops.extend(GateSource::new(seed as u64, qubits).gates(30));
        let sources: Vec<usize> = (0..bits).map(|bit| (seed + 2 * bit) % qubits).collect();
        let mut expected = std::collections::BTreeMap::new();
        for (index, amplitude) in
            reference::branches(&circuit(qubits, 0, ops.clone()))[0].amplitudes.iter().enumerate()
        {
            let key = sources
                .iter()
                .rev()
                .map(|qubit| if index >> qubit & 1 == 1 { '1' } else { '0' })
                .collect();
            *expected.entry(key).or_default() += amplitude.norm_sqr();
        }
        ops.extend(sources.iter().enumerate().map(|(bit, &qubit)| measure(qubit, bit)));
        let run = run(
            &circuit(qubits, bits, ops),
            &Options { shots: 50_000, top_k: 1 << bits, ..options() },
        );
        assert!(distribution_error(&run, &expected) < 2e-12, "seed {seed}");
        assert_counts_fit(&run, &expected, 50_000, &format!("seed {seed}"));
    }
}

#[test]
fn amplitudes_that_are_equal_but_for_rounding_are_listed_by_index() {
    let n = 11;
    let mut ops: Vec<Op> = (0..n).rev().map(h).collect();
    ops.extend(
        (1..n).flat_map(|q| [gate("cp", &[q as f64], &[q - 1, q]), gate("cx", &[], &[q, q / 2])]),
    );
    let uniform = circuit(n, 0, ops);
    let options = Options { top_k: 25, ..options() };
    let doubles = engines::<f64>()
        .map(|engine| crate::ideal::run_on(engine, &uniform, &options, None, &|_, _| true));
    let singles = engines::<f32>()
        .map(|engine| crate::ideal::run_on(engine, &uniform, &options, None, &|_, _| true));
    for run in doubles.into_iter().chain(singles).map(Result::unwrap) {
        let state = run.state.unwrap();
        assert_eq!(state.nonzero, 1 << n);
        assert!(state.top.iter().map(|entry| entry.0).eq(0..25));
        assert!(
            run.distribution
                .unwrap()
                .top
                .into_iter()
                .map(|entry| entry.0)
                .eq((0..25).map(|key| format!("{key:011b}")))
        );
    }
}

#[test]
fn the_largest_amplitudes_come_first() {
    let ops = (0..16).map(|qubit| gate("ry", &[1.6 + 0.09 * qubit as f64], &[qubit]));
    let circuit = circuit(16, 0, ops);
    let mut expected: Vec<_> =
        (0..).zip(reference::branches(&circuit).remove(0).amplitudes).collect();
    expected.sort_by(|a, b| b.1.norm().total_cmp(&a.1.norm()));
    let top = run(&circuit, &Options { top_k: 40, ..options() }).state.unwrap().top;
    assert!(top.iter().map(|entry| entry.0).eq(expected[..40].iter().map(|entry| entry.0)));
}

#[test]
fn rounding_noise_is_not_reported_as_an_amplitude() {
    let there: Vec<_> =
        (0..300).scan(GateSource::new(3, 8), |source, _| Some(source.gate())).collect();
    let back = there.iter().rev().map(|gate| gate.clone().inverse());
    let ops: Vec<Op> = there.iter().cloned().chain(back).map(Op::Gate).chain(ghz(8)).collect();
    for precision in [Precision::F64, Precision::F32] {
        let state =
            run(&circuit(8, 0, ops.clone()), &Options { precision, ..options() }).state.unwrap();
        assert_eq!(state.nonzero, 2);
        assert!(state.top.iter().map(|entry| entry.0).eq([0, 255]));
    }
}

#[test]
fn every_vector_width_draws_the_same_counts() {
    let circuit = circuit(10, 0, (0..10).map(h).chain(GateSource::new(7, 10).gates(200)));
    let counts = |engine: Engine<f64>| {
        crate::ideal::run_on(engine, &circuit, &options(), None, &|_, _| true).unwrap().counts
    };
    let detected = counts(Engine::new(3, 1, |job| pulp::Arch::new().dispatch(job)));
    assert_eq!(counts(Engine::new(3, 1, |job| pulp::Simd::vectorize(pulp::Scalar, job))), detected);
    assert_eq!(
        counts(Engine::new(3, 1, |job| pulp::Simd::vectorize(pulp::Scalar512b, job))),
        detected
    );
}

#[cfg(not(target_family = "wasm"))]
#[test]
fn the_number_of_threads_changes_nothing() {
    let ops: Vec<Op> = (0..17).map(h).chain(GateSource::new(11, 17).gates(60)).collect();
    let dynamic = ops.iter().cloned().chain([Op::Reset { qubit: 3 }, h(3)]);
    for circuit in [circuit(17, 0, dynamic), circuit(17, 0, ops.clone())] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run(&circuit, &Options { top_k: 25, ..options() }))
        };
        assert_eq!(on(1), on(3));
    }
}
