//! Files with answers from other tools.

use std::path::Path;

use ketlab_circuit::{Circuit, Language, read, write};
use serde::Deserialize;

use crate::reference::{Distribution, distance, distribution};

#[derive(Deserialize)]
struct Case {
    file: String,
    num_qubits: Option<usize>,
    distribution: Option<Distribution>,
    error: Option<String>,
    line: Option<usize>,
}

fn fault(case: &Case, source: &str) -> Option<String> {
    match (read(source), &case.distribution) {
        (Ok(parsed), Some(expected)) => {
            let circuit = parsed.circuit;
            let off = distance(&distribution(&circuit), expected);
            (off > 1e-7 || Some(circuit.n_qubits()) != case.num_qubits)
                .then(|| format!("{} qubits, off by {off}", circuit.n_qubits()))
                .or_else(|| round_trip_fault(&circuit, expected))
        }
        (Ok(_), None) => Some("was accepted".to_owned()),
        (Err(error), _) => {
            let line = error.span.line_column(source).0;
            let is_named = case.error.as_ref().is_some_and(|name| error.message.contains(name));
            (!is_named || Some(line) != case.line).then(|| format!("line {line}: {error}"))
        }
    }
}

/// Writes `circuit` in each language that can express it and compares what is read back.
pub fn round_trip_fault(circuit: &Circuit, expected: &Distribution) -> Option<String> {
    Language::ALL.into_iter().find_map(|language| match write(circuit, language) {
        Ok(text) => match read(&text) {
            Ok(back) if distance(&distribution(&back.circuit), expected) < 1e-7 => None,
            back => Some(format!("differs as {language}: {:?}\n{text}", back.err())),
        },
        Err(error) => {
            (language == Language::Qasm3 || !circuit.is_dynamic()).then_some(error.message)
        }
    })
}

fn check(folder: &Path) {
    let text = |file: &str| std::fs::read_to_string(folder.join(file)).expect(file);
    let cases: Vec<Case> = serde_json::from_str(&text("expected.json")).expect("a list of cases");
    let faults: Vec<_> = cases
        .iter()
        .filter_map(|case| Some(format!("{}: {}", case.file, fault(case, &text(&case.file))?)))
        .collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_fixtures_give_their_answers() {
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/circuits"));
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_corpus_gives_its_answers_on_the_reference() {
    check(&Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("circuits"));
}
