//! The mitigation tools through the binary: closed forms, refusals and replay.

use serde_json::{Value, json};

use crate::support::{BELL, User, assert_mentions};

fn ghz(qubits: usize) -> String {
    let chain = format!("for int i in [1:{}] {{ cx q[i - 1], q[i]; }}", qubits - 1);
    format!("OPENQASM 3.0;\ninclude \"stdgates.inc\";\nqubit[{qubits}] q;\nh q[0];\n{chain}\n")
}

/// Bell's circuit under depolarizing noise of 0.05, with `changes`.
fn noisy(changes: &Value) -> Value {
    let mut arguments = json!({ "qasm": BELL, "noise_model": "depolarizing", "noise_p": 0.05 });
    arguments.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    arguments
}

/// A call whose record replays.
#[track_caller]
fn replayed(user: &User, tool: &str, arguments: &Value) -> Value {
    let result = user.call(tool, arguments);
    let replay = user.call("journal_replay", &json!({ "run_id": result["run_id"] }));
    assert_eq!(replay["verdict"], "reproduced", "{replay}");
    result
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn a_bell_pair_is_corrected_exactly_whatever_the_seed() {
    let user = User::new();
    let zne = replayed(&user, "mitigate_zne", &noisy(&json!({ "pauli_string": "zz" })));
    assert_near(&zne["noisy_expectations"][0], (1.0 - 0.2 / 3.0_f64).powi(2));
    assert_near(&zne["zne_extrapolated"], 1.0);
    assert_eq!((&zne["zne_stderr"], &zne["pauli_sparse"]), (&json!(0.0), &json!("Z0 Z1")));
    assert!(zne.get("warnings").is_none() && zne.get("shots").is_none(), "{zne}");

    let density = replayed(&user, "mitigate_density_matrix", &noisy(&json!({})));
    assert_near(&density["fidelity_raw"], 0.95 * 0.95 + 0.05 * 0.05 / 3.0);
    assert_near(&density["fidelity_corrected"], 1.0);
}

#[test]
fn noise_at_the_end_is_exact_on_every_backend() {
    let user = User::new();
    for (qubits, backend) in [(12, "dense"), (80, "mps"), (300, "auto")] {
        let changes = json!({
            "qasm": ghz(qubits), "pauli_string": "Z0 Z7 Z11", "backend": backend,
            "noise_model": "amplitude_damping", "noise_p": 0.1,
        });
        let zne = replayed(&user, "mitigate_zne", &noisy(&changes));
        for (index, p) in [0.1, 0.2, 0.3_f64].into_iter().enumerate() {
            assert_near(&zne["noisy_expectations"][index], 1f64.midpoint((2.0 * p - 1.0).powi(3)));
        }
        assert_eq!(zne["zne_stderr"], 0.0);
    }
}

#[test]
fn trajectories_have_error_bars_and_replay() {
    let changes = json!({
        "qasm": ghz(11), "pauli_string": "X".repeat(11), "shots": 300, "seed": 1,
        "noise_model": "phaseflip", "noise_p": 0.01, "noise_placement": "after_each_gate",
    });
    let zne = replayed(&User::new(), "mitigate_zne", &noisy(&changes));
    let mut variance = 0.0;
    for (index, (p, weight)) in [(0.01, 3.0), (0.02, -3.0), (0.03, 1.0_f64)].into_iter().enumerate()
    {
        let [value, stderr] =
            ["noisy_expectations", "noisy_stderrs"].map(|name| zne[name][index].as_f64().unwrap());
        // Each of the 21 places for a phase flip turns the sign.
        assert!((value - f64::powi(1.0 - 2.0 * p, 21)).abs() < 4.0 * stderr, "{zne}");
        variance += (weight * stderr).powi(2);
    }
    assert_near(&zne["zne_stderr"], variance.sqrt());
    assert_eq!(zne["shots"], 300);
}

#[test]
fn a_value_beyond_one_is_kept_with_a_warning() {
    let changes = json!({
        "qasm": ghz(3), "pauli_string": "XXX", "noise_model": "amplitude_damping", "noise_p": 1.0 / 3.0,
    });
    let zne = User::new().call("mitigate_zne", &noisy(&changes));
    assert_near(&zne["zne_extrapolated"], (8f64.sqrt() - 1.0) / 3f64.sqrt());
    assert_mentions(&zne["warnings"].to_string(), &["outside ±1"]);
}

#[test]
fn bad_input_is_refused_by_name() {
    let user = User::new();
    let reset = format!("{BELL}reset q[0];\n");
    for (changes, parts) in [
        (json!({ "noise_p": 0.6 }), ["noise_p", "largest usable p is 0.333"]),
        (json!({ "noise_p": -0.1 }), ["noise_p", "below 0"]),
        (json!({ "noise_model": "ideal" }), ["noise_p", "ideal"]),
        (json!({ "noise_model": "thermal" }), ["noise_model", "depolarizing"]),
        (json!({ "qasm": reset }), ["line 8", "reset"]),
    ] {
        let mut arguments = noisy(&changes);
        assert_mentions(&user.try_call("mitigate_density_matrix", &arguments).unwrap_err(), &parts);
        arguments["pauli_string"] = "ZZ".into();
        assert_mentions(&user.try_call("mitigate_zne", &arguments).unwrap_err(), &parts);
    }
    let polynomial =
        json!({ "pauli_string": "ZZ", "noise_p": 0.21, "extrapolation_method": "polynomial" });
    for (tool, arguments, parts) in [
        ("mitigate_zne", noisy(&polynomial), ["noise_p", "largest usable p is 0.2 "]),
        ("mitigate_zne", noisy(&json!({ "pauli_string": "ZZZ" })), ["pauli_string", "length 3"]),
        (
            "mitigate_density_matrix",
            noisy(&json!({ "qasm": ghz(11) })),
            ["11 qubits", "limit is 10"],
        ),
        ("vector_healing", json!({ "vectors": [[1, 2], [3]] }), ["vectors", "row 1 has length 1"]),
        ("vector_healing", json!({ "vectors": [[1], ["two"]] }), ["vectors[1][0]", "NaN"]),
        (
            "vector_healing",
            json!({ "vectors": [], "radius_baseline": 0 }),
            ["radius_baseline", "from 1"],
        ),
        ("vector_healing", json!({ "vectors": [], "csv": "1" }), ["exactly one", "run_id"]),
        ("vector_healing", json!({ "csv": "1", "field": "a" }), ["field", "run_id"]),
        ("vector_healing", json!({ "csv": "1.5,2\n3\n" }), ["line 2", "ragged"]),
    ] {
        assert_mentions(&user.try_call(tool, &arguments).unwrap_err(), &parts);
    }
}

#[test]
fn vectors_files_and_records_are_healed() {
    let user = User::new();
    let vectors = json!([[1], [null], [3], ["-Infinity"], [5], [60], [7], [8], [9]]);
    let line: Value = (1..10).map(|value| json!([f64::from(value)])).collect();
    let given = replayed(&user, "vector_healing", &json!({ "vectors": vectors }));
    assert_eq!((&given["healed_vectors"], &given["replaced_steps"]), (&line, &json!([5])));
    let entries = json!([{ "column": 0, "steps": [1, 3, 5], "original": [null, null, 60.0] }]);
    assert_eq!(given["replaced_entries"], entries);

    user.save("e.csv", "\u{feff}=E\r\n1\r\nNA\r\n3\r\ninf\r\n5\r\n60\r\n7\r\n8\r\n9\r\n");
    let file = replayed(&user, "vector_healing", &json!({ "path": "e.csv" }));
    assert_eq!((&file["healed_vectors"], &file["columns"]), (&line, &json!(["=E"])));
    let saved = std::fs::read_to_string(file["healed_csv_path"].as_str().unwrap()).unwrap();
    assert!(saved.starts_with("\"'=E\"\n1.0\n2.0\n"), "{saved}");

    let several = user.try_call("vector_healing", &json!({ "run_id": file["run_id"] }));
    assert_mentions(&several.unwrap_err(), &["several series", "healed_vectors"]);
    let scan = user.call("wormhole_scan", &json!({ "t1_values": [0.1, 0.2, 0.3] }));
    let record = replayed(&user, "vector_healing", &json!({ "run_id": scan["run_id"] }));
    assert_eq!(record["parent_run_ids"], json!([scan["run_id"]]));
    assert_eq!(record["columns"], json!(["delta", "mu_negative", "mu_positive", "t1"]));
    assert_eq!(record["healed_vectors"][1][0], scan["results"][1]["delta"]);
}
