//! How cases are split into the edges of the matching graph.

use ketlab_matching::BOUNDARY;
use ketlab_qec::{DecoderKind, Dropped, Edges};
use ketlab_stim::{Code, generate};

use crate::{agree, count_errors, model, refusal, uniform};

/// Qubits 0 to 3 each set off their own detector, and qubit 4 is the observable.
fn circuit(noise: &str) -> String {
    let readers = "DETECTOR rec[-5]\nDETECTOR rec[-4]\nDETECTOR rec[-3]\nDETECTOR rec[-2]";
    format!("{noise}\nM 0 1 2 3 4\n{readers}\nOBSERVABLE_INCLUDE(0) rec[-1]")
}

#[track_caller]
fn assert_edges(noise: &str, expected: &[(u32, u32, u64, f64)]) -> Edges {
    let found = model(&circuit(noise)).edges(true, false, &|| true).expect("edges");
    assert_eq!(found.edges.len(), expected.len(), "{found:?}");
    for (edge, &(a, b, observables, p)) in found.edges.iter().zip(expected) {
        assert_eq!((edge.a, edge.b, edge.observables), (a, b, observables));
        assert!((edge.probability - p).abs() < 1e-12, "{found:?}");
    }
    found
}

#[track_caller]
fn assert_one_joint(edges: &Edges, first: u32, second: u32, p: f64) {
    let [joint] = &edges.joints[..] else { panic!("{edges:?}") };
    assert_eq!((joint.first, joint.second), (first, second));
    assert!((joint.probability - p).abs() < 1e-12, "{edges:?}");
}

fn two_qubit_flips(ix: f64, xi: f64, xx: f64) -> String {
    format!("PAULI_CHANNEL_2({ix}, 0, 0, {xi}, {xx}, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)")
}

#[test]
fn two_detectors_are_split_only_into_halves_that_can_happen() {
    let halves = [(0, BOUNDARY, 0, 0.38), (1, BOUNDARY, 0, 0.34)];
    let found = assert_edges(&format!("{} 0 1", two_qubit_flips(0.1, 0.2, 0.3)), &halves);
    assert_one_joint(&found, 0, 1, 0.3);
    assert_edges(
        &format!("{} 0 1", two_qubit_flips(0.1, 0.0, 0.3)),
        &[(0, 1, 0, 0.3), (1, BOUNDARY, 0, 0.1)],
    );
}

#[test]
fn more_detectors_are_split_even_into_cases_that_cannot_happen() {
    let noise = format!("{} 0 2\nCX 0 1 2 3 2 4", two_qubit_flips(0.0, 0.0, 0.3));
    assert_one_joint(&assert_edges(&noise, &[(0, 1, 0, 0.3), (2, 3, 1, 0.3)]), 0, 1, 0.3);
}

#[test]
fn edges_found_elsewhere_give_the_observables_if_they_can() {
    let noise = "E(0.1) X0 X1\nE(0.1) X2\nE(0.1) X0 X2 X4\nE(0.1) X1\nE(0.2) X0 X1 X2 X4";
    let edges = [(0, 1, 0, 0.1), (0, 2, 1, 0.26), (1, BOUNDARY, 0, 0.26), (2, BOUNDARY, 0, 0.1)];
    assert_one_joint(&assert_edges(noise, &edges), 1, 2, 0.2);
}

#[test]
fn parallel_edges_keep_the_observables_of_the_likelier() {
    assert_edges("E(0.1) X0\nE(0.2) X0 X4", &[(0, BOUNDARY, 1, 0.26)]);
    assert_edges("E(0.15) X0\nE(0.2) X0 X4\nE(0.15) X0", &[(0, BOUNDARY, 0, 0.353)]);
}

#[test]
fn edges_with_the_right_detectors_alone_are_the_last_resort() {
    let edges = [(0, 2, 0, 0.26), (1, 3, 0, 0.26)];
    assert_edges("E(0.1) X0 X2\nE(0.1) X1 X3\nE(0.2) X0 X1 X2 X3 X4", &edges);
}

#[test]
fn what_cannot_be_split_is_refused_unless_dropped() {
    let noise = "E(0.25) X0 X1 X2\nE(0.5) X0 X1 X2\nE(0.25) X1 X2 X3\nE(0.1) X0 X3\nE(0.1) X1\nE(0.125) X0 X1 X3";
    let model = model(&circuit(noise));
    let message = refusal(model.graph(false, false, &|| true)).to_string();
    assert!(
        ["2 of its", "7.500e-1", "drop_hyperedges"].iter().all(|part| message.contains(part)),
        "{message}"
    );
    let dropped = |correlated| model.graph(correlated, true, &|| true).unwrap().1;
    assert_eq!(dropped(true), Dropped { count: 2, probability: 0.75 });
    assert_eq!(dropped(false), Dropped { count: 3, probability: 0.875 });
}

/// The counts are those of stim 1.16.0 and PyMatching 2.4.0, on the undecomposed model that sinter falls back to.
#[test]
fn dropping_hyperedges_gives_the_rate_that_sinter_does() {
    let circuit = generate(Code::ColorMemoryXyz, 5, 5, uniform(0.001)).unwrap();
    let errors = count_errors(&circuit, DecoderKind::Matching, 50_000);
    assert!(agree((errors, 50_000), (1614, 100_000), 4.0, 0.0), "{errors}");
}
