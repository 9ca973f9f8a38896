//! The results that stim and PyMatching gave for a folder of circuits.

use std::path::{Path, PathBuf};

use ketlab_qec::{Error, Model};
use ketlab_stim::Circuit;
use serde_json::Value;

use crate::{agree, assert_rate, count_errors, for_each_shot, parse};

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/qec")
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn count(value: &Value) -> u64 {
    value.as_u64().expect("a count")
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

/// Each case of a section of `expected.json`, with its circuit.
pub fn cases(folder: &Path, section: &str) -> Vec<(Value, Circuit)> {
    let expected: Value = serde_json::from_str(&read(&folder.join("expected.json"))).expect("JSON");
    let cases = expected[section].as_array().expect("a section");
    assert!(!cases.is_empty(), "{section} is empty");
    let circuit = |case: &Value| parse(&read(&folder.join(case["file"].as_str().expect("a path"))));
    cases.iter().map(|case| (case.clone(), circuit(case))).collect()
}

fn check_mechanisms(file: &Value, model: &Model, dem: &Value) {
    let mechanisms = model.mechanisms(&|| true).expect("a model");
    assert_eq!(mechanisms.len() as u64, count(&dem["num_errors"]), "{file}");
    let (sum, expected) =
        (mechanisms.iter().map(|m| m.probability).sum::<f64>(), number(&dem["sum_probability"]));
    assert!((sum - expected).abs() <= 1e-6 * expected, "{file}: {sum}, not {expected}");
    let widest = mechanisms.iter().map(|m| m.detectors.len()).max().unwrap_or(0);
    assert_eq!(widest as u64, count(&dem["max_detectors_per_error"]), "{file}");
    // stim decomposes this one too, but only with `flatten_loops`, which the recorded verdict lacks.
    let once_unrolled = file == "public/chromobius/midout_color_code_d5_r10_p1000.stim";
    let splits = dem["stim_decomposes"] == true || once_unrolled;
    assert_eq!(model.graph(false, false, &|| true).is_ok(), splits, "{file}");
}

fn check_samples(file: &Value, model: &Model, sampled: &Value, most_shots: u64) {
    let theirs = count(&sampled["shots"]);
    let shots = theirs.min(most_shots);
    let mut detectors = vec![0; model.num_detectors()];
    let mut observables = vec![0; model.num_observables()];
    let mut quiet = 0;
    for_each_shot(model, 1, shots, |shot| {
        for &event in shot.events() {
            detectors[event as usize] += 1;
        }
        for (k, flips) in observables.iter_mut().enumerate() {
            *flips += shot.observables() >> k & 1;
        }
        quiet += u64::from(shot.events().is_empty());
    });
    let list =
        |key: &str| sampled[key].as_array().expect("counts").iter().map(count).collect::<Vec<_>>();
    let expected =
        [list("detector_counts"), list("observable_counts"), vec![count(&sampled["quiet_shots"])]]
            .concat();
    let counts = [detectors, observables, vec![quiet]].concat();
    assert_eq!(counts.len(), expected.len(), "{file}");
    for (k, (ours, expected)) in counts.into_iter().zip(expected).enumerate() {
        assert!(
            agree((ours, shots), (expected, theirs), 5.0, 0.0),
            "{file}, count {k}: {ours} of {shots}"
        );
    }
}

/// Takes as many shots as the peers did, divided by `thinning`.
fn check(folder: &Path, thinning: u64) {
    for (case, circuit) in cases(folder, "circuits") {
        let model = Model::new(&circuit, &|| true);
        if case["dem"].is_null() {
            assert!(matches!(model, Err(Error::Random { .. })), "{}", case["file"]);
            continue;
        }
        let model = model.expect("a model");
        check_mechanisms(&case["file"], &model, &case["dem"]);
        if !case["sampled"].is_null() {
            check_samples(&case["file"], &model, &case["sampled"], 1_000_000 / thinning);
        }
    }
    let decoder =
        |case: &Value| serde_json::from_value(case["decoder"].clone()).expect("a decoder");
    for (case, circuit) in cases(folder, "logical_error_rates") {
        let theirs = (count(&case["errors"]), count(&case["shots"]));
        let shots = theirs.1 / thinning;
        let errors = count_errors(&circuit, decoder(&case), shots);
        let share = if case["decoder"] == "pymatching-correlated" { 0.1 } else { 0.03 };
        assert!(agree((errors, shots), theirs, 4.0, share), "{case}: {errors} of {shots}");
    }
    for (case, circuit) in cases(folder, "exact_error_rates") {
        let shots = 1_000_000 / thinning;
        assert_rate(count_errors(&circuit, decoder(&case), shots), shots, number(&case["rate"]));
    }
}

#[test]
fn the_fixtures_give_the_peers_models_samples_and_rates() {
    check(&fixtures(), 50);
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_corpus_gives_the_peers_models_samples_and_rates() {
    check(&Path::new(&std::env::var_os("KETLAB_CORPUS").expect("KETLAB_CORPUS")).join("qec"), 1);
}
