//! Each tool against closed forms.

use std::f64::consts::FRAC_1_SQRT_2;

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{BELL, SLOW, User, assert_mentions};

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-12, "{value} is not {expected}");
}

#[test]
fn a_bell_state_has_its_amplitudes_counts_and_trace() {
    let result = User::new().call("run_circuit", &json!({ "qasm": BELL }));
    let counts = &result["counts"];
    assert_eq!(counts["00"].as_u64().unwrap() + counts["11"].as_u64().unwrap(), 1000);
    assert_eq!(result["backend"], "dense");
    assert_eq!(result["probabilities"]["total_basis_states"], 4);
    assert_eq!(result["probabilities"]["top_states_by_probability"][1]["index"], 3);
    assert_eq!(result["statevector"]["total_nonzero_amplitudes"], 2);
    let largest = &result["statevector"]["top_amplitudes_by_magnitude"][0];
    assert_eq!(largest["state"], "00");
    assert_near(&largest["re"], FRAC_1_SQRT_2);
    assert_eq!(result["manifest"]["parameters"]["seed"], result["seed"]);
    assert_eq!(result["parent_run_ids"], json!([]));
}

#[test]
fn qubit_zero_is_rightmost_and_bloch_vectors_follow_the_axes() {
    let qasm = "OPENQASM 3; include \"stdgates.inc\"; qubit[3] q; x q[0]; h q[1]; h q[2]; s q[2];";
    let result = User::new().call(
        "run_circuit",
        &json!({ "qasm": qasm, "include_state_views": true, "max_counts": 2 }),
    );
    assert_eq!(result["statevector"]["top_amplitudes_by_magnitude"][0]["state"], "001");
    for (qubit, axis, value) in [(0, 2, -1.0), (1, 0, 1.0), (2, 1, 1.0)] {
        assert_near(&result["bloch_vectors"][qubit][axis], value);
    }
    assert_eq!(result["counts"].as_object().unwrap().len(), 2);
    assert_eq!(result["total_outcomes"], 4);
}

#[test]
fn the_presets_compute_what_their_names_say() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let presets = client.call("list_presets", &json!({})).unwrap()["presets"].take();
    let mut results = Vec::new();
    for (name, qasm) in presets.as_object().unwrap() {
        let arguments =
            json!({ "qasm": qasm, "exact_distribution": true, "include_state_views": true });
        results.push((name, client.call("run_circuit", &arguments).unwrap()));
    }
    assert_eq!(results.len(), 20);
    let named =
        |start: &'static str| results.iter().filter(move |(name, _)| name.starts_with(start));
    for (name, key, probability) in [
        ("GHZ state (8", "11111111", 0.5),
        ("W state", "001", 1.0 / 3.0),
        ("W state", "010", 1.0 / 3.0),
        ("W state", "100", 1.0 / 3.0),
        ("Quantum Fourier", "101", 0.125),
        ("Grover", "111", 25.0 / 32.0),
        ("Deutsch", "11", 1.0),
        ("Bernstein", "101", 1.0),
        ("Toffoli", "111", 1.0),
        ("Phase Estimation", "001", 1.0),
    ] {
        assert_near(&named(name).next().unwrap().1["distribution"][key], probability);
    }
    assert_near(&named("Teleportation").next().unwrap().1["bloch_vectors"][2][0], 0.9f64.sin());
    assert_eq!(named("Entangling").count(), 5);
    for (_, result) in named("Entangling") {
        (0..3).for_each(|axis| assert_near(&result["bloch_vectors"][0][axis], 0.0));
    }
}

#[test]
fn build_circuit_keeps_angles_and_takes_every_listed_gate() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let ops =
        json!([{ "gate": "ry", "qubits": [0], "params": [1.0] }, { "gate": "rx", "qubits": [1] }]);
    let built = client.call("build_circuit", &json!({ "n_qubits": 2, "ops": ops })).unwrap();
    assert_mentions(
        built["qasm"].as_str().unwrap(),
        &["qreg q[2];", "creg c[2];", "measure q -> c;"],
    );
    let result = client
        .call("run_circuit", &json!({ "qasm": built["qasm"], "exact_distribution": true }))
        .unwrap();
    assert_near(&result["distribution"]["01"], 0.5f64.sin().powi(2) / 2.0);

    let gates = client.call("list_gates", &json!({})).unwrap();
    let gates = gates["gates"].as_array().unwrap().iter();
    let step = |gate: &Value| {
        let qubits: Vec<_> = (0..gate["n_qubits"].as_u64().unwrap()).collect();
        json!({ "gate": gate["id"], "qubits": qubits, "params": vec![1.0; gate["n_params"].as_u64().unwrap() as usize] })
    };
    let ops: Vec<_> = gates
        .filter(|gate| gate["kind"] != "control" && gate["kind"] != "target")
        .map(step)
        .collect();
    assert!(ops.len() > 40);
    let built = client.call("build_circuit", &json!({ "n_qubits": 5, "ops": ops })).unwrap();
    client.call("run_circuit", &json!({ "qasm": built["qasm"] })).unwrap();
}

#[test]
fn qi_run_local_reports_by_qubit_and_by_bit() {
    let user = User::new();
    let run = |body: &str| {
        user.try_call("qi_run_local", &json!({ "circuit": format!("version 3.0\n{body}") }))
    };
    let result = run("qubit[3] q; bit[2] b; X q[0]; X q[2]; b[1] = measure q[0]").unwrap();
    assert_eq!(result["results"], json!({ "001": 1024 }));
    assert_eq!(result["bit_results"], json!({ "10": 1024 }));
    assert_eq!(result["probabilities"], json!({ "001": 1.0 }));
    assert_eq!(run("qubit[2] q; X q").unwrap()["results"], json!({ "00": 1024 }));
    let overwritten =
        run("qubit[2] q; bit b; X q[0]; b = measure q[0]; reset q[0]; b = measure q[1]").unwrap();
    assert_eq!(
        (&overwritten["results"], &overwritten["bit_results"]),
        (&json!({ "01": 1024 }), &json!({ "0": 1024 }))
    );
}

#[test]
fn pictures_are_png_files_in_the_journal_and_a_missing_one_is_explained() {
    let user = User::new();
    let result = user.call("run_circuit", &json!({ "qasm": BELL, "include_visualizations": true }));
    for kind in ["circuit", "histogram", "qsphere", "bloch"] {
        let path = std::path::Path::new(result[format!("{kind}_png_path")].as_str().unwrap());
        assert!(path.starts_with(user.journal().join("artifacts")));
        assert!(std::fs::read(path).unwrap().starts_with(b"\x89PNG"));
    }
    let dynamic = format!("{BELL}if (c == 3) x q[0];");
    let result =
        user.call("run_circuit", &json!({ "qasm": dynamic, "include_visualizations": true }));
    assert!(result["statevector"].is_null() && result["bloch_png_path"].is_null());
    assert_mentions(&result["warnings"].to_string(), &["Bloch", "classical control"]);
}

#[test]
fn refusals_name_the_cause_and_write_nothing() {
    let user = User::new();
    user.save(".qiskit/qiskit-ibm.json", "hunter2");
    let mut client = Client::start(&user, &["--ceiling-max-shots", "5000"]);
    let bell = |key: &str, value: Value| ("run_circuit", json!({ "qasm": BELL, key: value }));
    let source = |qasm: &str| {
        ("run_circuit", json!({ "qasm": format!("include \"stdgates.inc\";\n{qasm}") }))
    };
    let gate = |op: Value| ("build_circuit", json!({ "n_qubits": 2, "ops": [op] }));
    let wide = r#"OPENQASM 3; include "stdgates.inc"; qubit[50] q; h q; cx q[0:48], q[1:49];"#;
    let cases: [((&str, Value), &[&str]); 21] = [
        (bell("shot", json!(5)), &["`shot`", "`shots`"]),
        (bell("shots", json!(0)), &["`shots`", "from 1 to 1000000"]),
        (bell("shots", json!(5001)), &["max_shots", "5001", "5000", "--ceiling-max-shots"]),
        (bell("seed", json!(-1)), &["`seed`", "9007199254740991"]),
        (bell("top_k", json!(2.5)), &["`top_k`", "whole number"]),
        (bell("precision", json!("f16")), &["`precision`", "f32"]),
        (bell("noise_p", json!(0.1)), &["`noise_p`", "ideal"]),
        (bell("max_seconds", json!(601)), &["max_seconds", "600"]),
        (bell("path", json!("a.qasm")), &["not both"]),
        (("run_circuit", json!({})), &["`qasm`", "missing"]),
        (("run_circuit", json!({ "path": "~/.qiskit/qiskit-ibm.json" })), &["credentials"]),
        (("run_circuit", json!({ "path": "." })), &["regular file"]),
        (("run_circuit", json!({ "qasm": SLOW, "max_seconds": 0.2 })), &["max_seconds = 0.2"]),
        (("run_circuit", json!({ "qasm": wide, "backend": "dense" })), &["50 qubits"]),
        (source("qubit q; bit c;\nwhile (c == 0) { c = measure q; }"), &["line 3"]),
        (source("qubit q;\nwhile (true) { x q; }"), &["line 3"]),
        (gate(json!({ "gate": "cx", "qubits": [1, 1] })), &["ops[0]", "twice"]),
        (gate(json!({ "gate": "h", "qubits": [0.5] })), &["ops[0].qubits[0]"]),
        (gate(json!({ "gate": "h", "qubits": [2] })), &["qubit 2", "0 to 1"]),
        (
            ("qi_run_local", json!({ "circuit": "version 3.0\nqubit q\nh q" })),
            &["line 3", "backend"],
        ),
        (("journal_get", json!({ "run_id": "../../secret" })), &["not a run id"]),
    ];
    for ((tool, arguments), parts) in cases {
        assert_mentions(&client.call(tool, &arguments).unwrap_err().to_string(), parts);
    }
    assert!(!user.journal().exists());
    client.call("run_circuit", &json!({ "qasm": BELL, "shots": 5000, "seed": null })).unwrap();
}
