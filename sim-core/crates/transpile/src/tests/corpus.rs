//! The shared corpus's circuits, on a tree of directed couplers.

use std::path::Path;

use super::reference::{distance, distribution};
use super::*;

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_corpus_keeps_its_distributions() {
    let folder = Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("circuits");
    let files = ["qasm2", "qasm3", "cqasm"].map(|part| folder.join(part).read_dir().unwrap());
    let mut checked = 0;
    for path in files.into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let Ok(parsed) = read(&std::fs::read_to_string(&path).unwrap()) else { continue };
        let (n, circuit) = (parsed.circuit.n_qubits(), parsed.circuit);
        let pairs: Vec<_> = (1..n).map(|k| [(k - 1) / 2, k]).collect();
        let target = chip(n, "ecr rz sx x", &pairs);
        let result = match fit(&circuit, &target, Layout::Choose) {
            Err(Error::ClassicalControl { .. }) => continue,
            result => result.unwrap(),
        };
        assert!(is_native(&result.circuit, &target), "{}", path.display());
        if n <= 12 {
            let off = if circuit.has_measurement() {
                distance(&distribution(&result.circuit), &distribution(&circuit))
            } else {
                difference(&circuit, &result)
            };
            assert!(off < 1e-6, "{}: off by {off:e}", path.display());
            checked += 1;
        }
    }
    assert!(checked > 50, "only {checked} circuits were checked");
}
