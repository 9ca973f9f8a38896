//! QEC cases with known answers, through the tools. The engines' own tests cover the other sections.

use std::path::Path;

use serde_json::{Value, json};

use crate::campaign::{counts, sweep};
use crate::client::Client;
use crate::support::{User, assert_mentions};

#[test]
fn our_cases_give_their_known_answers() {
    check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/qec"));
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_cases_give_their_known_answers() {
    check_folder(&Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("qec"));
}

fn check_folder(folder: &Path) {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let cases = |section: &str| {
        let cases = expected[section].as_array().unwrap();
        assert!(!cases.is_empty(), "{section}");
        cases
    };
    let path = |file: &Value| folder.join(file.as_str().unwrap());
    let user = User::new();
    let mut client = Client::start(&user, &["--ceiling-max-rounds", "12000"]);
    let mut call = |tool: &str, arguments: &Value| client.call(tool, arguments);

    for case in cases("circuits") {
        let result = call("inspect_circuit", &json!({ "path": path(&case["file"]) })).unwrap();
        for key in [
            "circuit_sha256",
            "num_qubits",
            "num_measurements",
            "num_detectors",
            "num_observables",
            "graphlike_distance",
        ] {
            assert_eq!(result[key], case[key], "{}: {key}", case["file"]);
        }
        if case["generator"].is_object() {
            assert_eq!(
                call("generate_circuit", &case["generator"]).unwrap()["circuit_sha256"],
                case["circuit_sha256"]
            );
        }
    }

    for case in cases("exact_error_rates") {
        let source = json!({ "kind": "stim_paths", "paths": [path(&case["file"])], "rounds": 1, "noise_model": { "name": "given" } });
        let changes = [
            ("/source", source),
            ("/decoders", json!([case["decoder"]])),
            ("/max_shots", json!(100_000)),
            ("/max_errors", json!(100_000)),
        ];
        let (shots, errors) = counts(&call("run_campaign", &sweep(&changes)).unwrap())[0];
        let rate = case["rate"].as_f64().unwrap();
        let mean = rate * shots as f64;
        assert!(
            (errors as f64 - mean).abs() < 4.0 * (mean * (1.0 - rate)).sqrt(),
            "{case}: {errors} of {shots}"
        );
    }

    for case in cases("load_stats") {
        let paths: Vec<_> = case["files"].as_array().unwrap().iter().map(path).collect();
        match call("load_stats", &json!({ "paths": paths })) {
            Ok(result) => assert_eq!(
                (&result["n_rows"], &result["totals"]),
                (&case["n_rows"], &case["totals"]),
                "{paths:?}"
            ),
            Err(failure) => {
                assert!(
                    case["refused"] == true && failure["line"].is_u64(),
                    "{paths:?}: {failure}"
                );
            }
        }
    }

    for (tool, list, inputs) in [
        ("fit", "groups", &[("file", "run_id")][..]),
        ("compare", "comparisons", &[("file_a", "run_a"), ("file_b", "run_b")]),
    ] {
        for case in cases(tool) {
            let mut arguments = case["arguments"].clone();
            for (file, argument) in inputs {
                arguments[argument] = call("load_stats", &json!({ "paths": [path(&case[file])] }))
                    .unwrap()["run_id"]
                    .take();
            }
            match (call(tool, &arguments), case["refused_naming"].as_array()) {
                (Ok(result), None) => assert_holds(&result[list], &case[list], list),
                (Err(failure), Some(keys)) => {
                    assert_mentions(
                        &failure.to_string(),
                        &keys.iter().filter_map(Value::as_str).collect::<Vec<_>>(),
                    );
                }
                (other, _) => panic!("{arguments}: {other:?}"),
            }
        }
    }
}

/// Everything in `expected` is in `found`, numbers to a millionth. A list may be given in part.
fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match expected {
        Value::Object(fields) => {
            for (key, value) in fields.iter().filter(|(key, _)| !key.starts_with("sinter")) {
                if key == "differs_on_keys" {
                    assert_eq!(
                        json!(found["differs_on"].as_object().unwrap().keys().collect::<Vec<_>>()),
                        *value
                    );
                } else if key == "excluded_x" {
                    let points = found["excluded_points"].as_array().into_iter().flatten();
                    assert_eq!(json!(points.map(|point| &point["x"]).collect::<Vec<_>>()), *value);
                } else {
                    assert_holds(&found[key], value, &format!("{place}.{key}"));
                }
            }
        }
        Value::Array(items) => {
            (0..items.len()).for_each(|index| {
                assert_holds(&found[index], &items[index], &format!("{place}.{index}"));
            });
        }
        Value::Number(number) => {
            let (found, expected) = (found.as_f64().unwrap_or(f64::NAN), number.as_f64().unwrap());
            assert!(
                (found - expected).abs() <= 1e-6 * expected.abs(),
                "{place}: {found} is not {expected}"
            );
        }
        _ => assert_eq!(found, expected, "{place}"),
    }
}
