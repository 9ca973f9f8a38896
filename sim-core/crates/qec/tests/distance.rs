//! The graphlike distance against brute force, known codes and stim's answers.
#![allow(clippy::unwrap_used)]

use std::cell::Cell;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use ketlab_qec::{Distance, Error, Model, NoDistance, graphlike_distance};
use ketlab_stim::{Channels, Circuit, Code, generate};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

const NODES: usize = 9;
/// Observables in three different words, two of them on the same bit.
const OBSERVABLES: [u32; 4] = [0, 1, 64, 191];

fn distance(circuit: &Circuit) -> Result<Distance, Error> {
    graphlike_distance(&Model::new(circuit, &|| true)?, &|| true)
}

fn of_text(text: &str) -> Distance {
    distance(&Circuit::parse(text).unwrap()).unwrap()
}

/// A circuit whose errors flip the given bits: first the detectors, then the observables.
fn with_errors(errors: &[u32]) -> String {
    let mut text = String::new();
    for qubit in 0..errors.len() {
        writeln!(text, "X_ERROR(0.1) {qubit}\nM {qubit}").unwrap();
    }
    for bit in 0..NODES + OBSERVABLES.len() {
        match bit.checked_sub(NODES) {
            None => text += "\nDETECTOR",
            Some(index) => write!(text, "\nOBSERVABLE_INCLUDE({})", OBSERVABLES[index]).unwrap(),
        }
        for (qubit, _) in errors.iter().enumerate().filter(|(_, flips)| *flips >> bit & 1 == 1) {
            write!(text, " rec[-{}]", errors.len() - qubit).unwrap();
        }
    }
    text
}

fn brute_force(errors: &[u32]) -> Option<u32> {
    let detectors = |flips: u32| flips % (1 << NODES);
    let mut sets = vec![(0, 0)];
    for &error in errors.iter().filter(|&&error| detectors(error).count_ones() <= 2) {
        sets = sets.iter().flat_map(|&(flips, n)| [(flips, n), (flips ^ error, n + 1)]).collect();
    }
    sets.iter().filter(|&&(flips, _)| flips != 0 && detectors(flips) == 0).map(|set| set.1).min()
}

#[test]
fn random_models_agree_with_brute_force() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..3000 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        // With odd seeds no error touches the boundary.
        let sizes = [[0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3], [2; 13]][seed as usize % 2];
        let mut error = || {
            let (size, mut flips) = (sizes[rng.random_range(0..13)], 0_u32);
            while flips.count_ones() < size {
                flips |= 1 << rng.random_range(0..NODES);
            }
            flips | (1 << rng.random_range(0..16) & 15) << NODES
        };
        let errors: Vec<u32> = (0..6 + seed % 7).map(|_| error()).collect();
        let expected = brute_force(&errors);
        assert_eq!(of_text(&with_errors(&errors)).errors.ok(), expected, "seed {seed}");
        seen.insert(expected);
    }
    assert!(seen.contains(&None) && (1..=7).all(|length| seen.contains(&Some(length))), "{seen:?}");
}

#[test]
fn generated_codes_have_their_known_distances() {
    let channels = Channels { after_clifford_depolarization: 0.001, ..Channels::default() };
    for (&code, d) in Code::ALL.iter().flat_map(|code| [3, 5, 7].map(|d| (code, d))) {
        let found = distance(&generate(code, d, 5, channels).unwrap()).unwrap();
        let expected = if code == Code::ColorMemoryXyz { d / 2 + 1 } else { d };
        assert_eq!(found.errors, Ok(expected), "{code} {d}");
        assert_eq!(found.left_out == 0, code == Code::RepetitionMemory, "{code} {d}");
    }
}

#[test]
fn a_missing_distance_has_its_reason() {
    let reason = |text| of_text(text).errors.unwrap_err();
    assert_eq!(reason("M(0.1) 0\nDETECTOR rec[-1]"), NoDistance::NoObservable);
    assert_eq!(reason("M 0\nOBSERVABLE_INCLUDE(0) rec[-1]"), NoDistance::NoNoise);
    let always_seen = "M(0.1) 0\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-1]";
    assert_eq!(reason(always_seen), NoDistance::NoLogicalError);
}

#[test]
fn the_search_stops_when_told() {
    let channels = Channels { after_clifford_depolarization: 0.001, ..Channels::default() };
    let model = Model::new(&generate(Code::RotatedMemoryZ, 7, 20, channels).unwrap(), &|| true);
    let (model, asked) = (model.unwrap(), Cell::new(0));
    let allow = |times| {
        asked.set(0);
        graphlike_distance(&model, &|| asked.replace(asked.get() + 1) < times)
    };
    assert_eq!(allow(u32::MAX).unwrap().errors, Ok(7));
    assert_eq!(allow(asked.get() - 1), Err(Error::Stopped));
}

fn check_folder(folder: &Path) {
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let cases = expected["circuits"].as_array().unwrap();
    assert!(cases.len() > 50);
    for case in cases {
        let text = fs::read_to_string(folder.join(case["file"].as_str().unwrap())).unwrap();
        let found = match distance(&Circuit::parse(&text).unwrap()) {
            Err(Error::Random { .. }) => None,
            other => other.unwrap().errors.ok(),
        };
        assert_eq!(json!(found), case["graphlike_distance"], "{}", case["file"]);
    }
}

#[test]
fn the_fixtures_have_their_distances() {
    check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/qec"));
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_circuits_have_their_distances() {
    check_folder(&Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("qec"));
}
