//! Stim's own answers for the files of `tests/fixtures/qec`.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use ketlab_stim::{Action, Circuit, GATES, Gate, Shot, generate, sample_frames};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SHOTS: usize = 10_000;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/qec")
}

fn section(folder: &Path, name: &str) -> Vec<Value> {
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let cases: Vec<Value> = get(&expected, name);
    assert!(cases.len() > 30, "{name}");
    cases
}

fn get<T: DeserializeOwned>(case: &Value, key: &str) -> T {
    serde_json::from_value(case[key].clone()).unwrap()
}

fn hash(circuit: &Circuit) -> String {
    hex::encode(Sha256::digest(circuit.canonical_text()))
}

fn generated_hash(case: &Value) -> Value {
    let circuit = generate(
        get(case, "code"),
        get(case, "distance"),
        get(case, "rounds"),
        get(case, "channels"),
    );
    json!(circuit.ok().map(|circuit| hash(&circuit)))
}

fn check_gates(folder: &Path) {
    let cases = section(folder, "gates");
    assert_eq!(cases.len(), GATES.len());
    for case in cases {
        let gate = Gate::named(&get::<String>(&case, "name")).unwrap();
        assert_eq!(json!([gate.name, gate.aliases]), json!([case["name"], case["aliases"]]));
        let images = match &gate.action {
            Action::Clifford1 { images } => &images[..],
            Action::Clifford2 { images } => &images[..],
            _ => &[],
        };
        let qubits = images.len() / 2;
        assert_eq!(case["x_to"].as_array().map_or(0, Vec::len), qubits, "{}", gate.name);
        for (index, &image) in images.iter().enumerate() {
            let letter = |qubit| ['_', 'X', 'Z', 'Y'][usize::from(image >> (2 * qubit) & 3)];
            let signed = case[["x_to", "z_to"][index % 2]][index / 2].as_str().unwrap();
            assert_eq!((0..qubits).map(letter).collect::<String>(), signed[1..], "{}", gate.name);
        }
    }
}

fn check_texts(folder: &Path) {
    for case in section(folder, "canonical_text") {
        let circuit = Circuit::parse(&get::<String>(&case, "input"));
        assert_eq!(json!(circuit.ok().map(|c| c.canonical_text())), case["canonical"], "{case}");
    }
}

fn check_generators(folder: &Path) {
    for case in section(folder, "generator_hashes") {
        assert_eq!(generated_hash(&case), case["circuit_sha256"], "{case}");
    }
}

fn check_circuits(folder: &Path) {
    for case in section(folder, "circuits") {
        let file: String = get(&case, "file");
        let circuit = Circuit::parse(&fs::read_to_string(folder.join(&file)).unwrap()).unwrap();
        assert_eq!(hash(&circuit), case["circuit_sha256"], "{file}");
        let counts = circuit.counts();
        assert_eq!(
            [
                counts.qubits.into(),
                counts.measurements,
                counts.detectors,
                counts.observables.into()
            ],
            ["num_qubits", "num_measurements", "num_detectors", "num_observables"]
                .map(|key| get::<u128>(&case, key)),
            "{file}"
        );
        if case["generator"].is_object() {
            assert_eq!(generated_hash(&case["generator"]), hash(&circuit), "{file}");
        }
        if case["sampled"].is_object() {
            let shots = SHOTS.min(3_000_000 / counts.unrolled_targets as usize);
            check_rates(&file, &sample_frames(&circuit, 1, shots).unwrap(), &case["sampled"]);
        }
    }
}

/// Every rate lies within 5 sigma of stim's.
fn check_rates(file: &str, shots: &[Shot], sampled: &Value) {
    let (n, m) = (shots.len() as f64, get::<f64>(sampled, "shots"));
    let check = |what: &str, theirs: f64, happened: &dyn Fn(&Shot) -> bool| {
        let ours = shots.iter().filter(|shot| happened(shot)).count() as f64;
        let pooled = (ours + theirs) / (n + m);
        let sigma = (pooled * (1.0 - pooled) * (1.0 / n + 1.0 / m)).sqrt();
        let (ours, theirs) = (ours / n, theirs / m);
        assert!((ours - theirs).abs() <= 5.0 * sigma, "{file}, {what}: {ours}, not {theirs}");
    };
    check("quiet shots", get(sampled, "quiet_shots"), &|shot| shot.detectors.is_empty());
    for (index, count) in (0..).zip(get::<Vec<f64>>(sampled, "detector_counts")) {
        check(&format!("D{index}"), count, &|shot| shot.detectors.contains(&index));
    }
    for (index, count) in (0..).zip(get::<Vec<f64>>(sampled, "observable_counts")) {
        check(&format!("L{index}"), count, &|shot| shot.observables.contains(&index));
    }
}

#[test]
fn gates_have_stims_names_and_actions() {
    check_gates(&fixtures());
}

#[test]
fn canonical_texts_are_stims() {
    check_texts(&fixtures());
}

#[test]
fn generators_give_stims_hashes() {
    check_generators(&fixtures());
}

#[test]
fn circuits_have_stims_hashes_counts_and_rates() {
    check_circuits(&fixtures());
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_corpus_gives_stims_answers() {
    let folder = Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("qec");
    for check in [check_gates, check_texts, check_generators, check_circuits] {
        check(&folder);
    }
}
