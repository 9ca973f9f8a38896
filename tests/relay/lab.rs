//! Noise, backends and observables through `run_circuit`, and the reference cases of every lab tool.

use std::path::Path;

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{BELL, User, assert_mentions};

#[test]
fn our_lab_cases_give_their_known_answers() {
    check_cases(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/lab"));
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_lab_cases_give_their_known_answers() {
    check_cases(&Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("lab"));
}

fn check_cases(folder: &Path) {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(cases.len() > 10);
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let mut faults = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        let (tool, mut arguments) = (case["tool"].as_str().unwrap(), case["arguments"].clone());
        if tool == "run_circuit" && arguments["seed"].is_null() {
            arguments["seed"] = json!(number);
        }
        let result = match client.call(tool, &arguments) {
            Ok(result) => result,
            Err(_) if case["expect"]["error"] == true => continue,
            Err(failure) => {
                faults.push(format!("case {number}, {tool}: {failure}"));
                continue;
            }
        };
        for (path, expected) in case["expect"].as_object().unwrap() {
            let found = result.pointer(&format!("/{}", path.replace('.', "/")));
            let found = found.unwrap_or(&Value::Null);
            if !agrees(found, expected, case["tolerance"].as_f64().unwrap()) {
                faults.push(format!("case {number}, {tool}: {path} is {found}, not {expected}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn agrees(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) => {
            (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= tolerance
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b, tolerance))
        }
        _ => found == expected,
    }
}

/// A GHZ state, and then `more`.
fn ghz(qubits: usize, more: &str) -> String {
    format!(
        "OPENQASM 3; include \"stdgates.inc\"; qubit[{qubits}] q; h q[0]; \
         for int i in [1:{}] {{ cx q[i-1], q[i]; }} {more}",
        qubits - 1
    )
}

fn with(mut arguments: Value, more: &Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

#[test]
fn bad_input_is_refused_by_name() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let each =
        json!({ "noise_model": "bitflip", "noise_p": 0.1, "noise_placement": "after_each_gate" });
    let cases: [(Value, &[&str]); 18] = [
        (json!({ "noise_model": "thermal" }), &["`noise_model`", "amplitude_damping"]),
        (json!({ "noise_model": "bitflip", "noise_p": 1.5 }), &["`noise_p`", "1.5", "0 to 1"]),
        (json!({ "noise_model": "bitflip", "noise_p": -0.1 }), &["`noise_p`", "-0.1"]),
        (json!({ "noise_placement": "start" }), &["`noise_placement`", "after_each_gate"]),
        (json!({ "readout_error": [0.1, 2] }), &["`readout_error`", "0 to 1"]),
        (json!({ "readout_error": [0.1] }), &["`readout_error`", "pair"]),
        (json!({ "backend": "gpu" }), &["`backend`", "stabilizer"]),
        (json!({ "max_bond": 0 }), &["`max_bond`"]),
        (json!({ "observables": ["ZZ", "ZZZ"] }), &["`observables[1]`", "length 3", "2 qubits"]),
        (json!({ "observables": ["X0 X2"] }), &["`observables[0]`", "qubit 2"]),
        (json!({ "observables": ["ZQ"] }), &["`observables[0]`", "`Q`"]),
        (json!({ "observables": [[]] }), &["`observables[0]`", "missing"]),
        (
            json!({ "observables": [[{ "pauli": "ZZ", "weight": 2 }]] }),
            &["`observables[0]`", "coefficient"],
        ),
        (
            json!({ "qasm": ghz(2, "t q[1];"), "backend": "stabilizer" }),
            &["line 1", "`t`", "Clifford"],
        ),
        (
            json!({ "qasm": ghz(50, ""), "backend": "dense" }),
            &["50 qubits", "backend `stabilizer`"],
        ),
        (json!({ "qasm": ghz(50, "t q;"), "backend": "dense" }), &["50 qubits", "backend `mps`"]),
        (
            with(json!({ "qasm": ghz(11, ""), "exact_distribution": true }), &each),
            &["exact_distribution"],
        ),
        (
            json!({ "qasm": ghz(21, ""), "exact_distribution": true, "readout_error": 0.1 }),
            &["exact_distribution", "20"],
        ),
    ];
    for (arguments, mentions) in cases {
        let failure = client.call("run_circuit", &with(json!({ "qasm": BELL }), &arguments));
        assert_mentions(failure.unwrap_err()["error"].as_str().unwrap(), mentions);
    }

    let zne =
        json!({ "qasm": BELL, "noise_model": "bitflip", "noise_p": 0.1, "pauli_string": "ZZ" });
    for (tool, arguments, name) in [
        ("mitigate_zne", with(zne.clone(), &json!({ "noise_p": 0.6 })), "`noise_p`"),
        ("mitigate_zne", with(zne, &json!({ "pauli_string": "ZZZ" })), "`pauli_string`"),
        ("vector_healing", json!({ "vectors": [[1, 2], [3]] }), "`vectors"),
        ("wormhole_teleportation", json!({ "n_majorana": 7 }), "`n_majorana`"),
    ] {
        assert_mentions(
            client.call(tool, &arguments).unwrap_err()["error"].as_str().unwrap(),
            &[name],
        );
    }
}

#[test]
fn every_kind_of_run_names_its_backend_in_the_rerun_and_replays() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let end = json!({ "noise_model": "combined", "noise_p": 0.05, "readout_error": [0.01, 0.03] });
    let each = json!({ "noise_model": "depolarizing", "noise_p": 0.01, "noise_placement": "after_each_gate" });
    for (qasm, noise, backend, method) in [
        (ghz(3, ""), &json!({}), "dense", "state_vector"),
        (ghz(3, ""), &end, "dense", "density_matrix"),
        (ghz(11, ""), &end, "dense", "state_vector"),
        (ghz(11, ""), &each, "dense", "trajectories"),
        (ghz(70, ""), &end, "stabilizer", "tableau"),
        (ghz(70, ""), &each, "stabilizer", "tableau"),
        (ghz(70, "t q[0];"), &json!({}), "mps", "matrix_product_state"),
        (ghz(40, "t q[0];"), &each, "mps", "matrix_product_trajectories"),
    ] {
        let arguments = json!({
            "qasm": qasm,
            "shots": 50,
            "observables": ["Z0 Z1"],
            "include_state_views": true,
            "include_entanglement_views": true,
        });
        let result = client.call("run_circuit", &with(arguments, noise)).unwrap();
        assert_eq!((&result["backend"], &result["method"]), (&json!(backend), &json!(method)));
        assert_eq!(result["large_scale"] == true, backend != "dense");
        let id = json!({ "run_id": result["run_id"] });
        assert_eq!(
            client.call("journal_get", &id).unwrap()["rerun"]["arguments"]["backend"],
            backend
        );
        assert_eq!(client.call("journal_replay", &id).unwrap()["verdict"], "reproduced");
    }
}

#[test]
fn a_capped_bond_warns_and_noise_leaves_out_only_the_q_sphere() {
    let user = User::new();
    let capped = json!({ "qasm": ghz(4, ""), "backend": "mps", "max_bond": 1 });
    assert_mentions(
        &user.call("run_circuit", &capped)["warnings"].to_string(),
        &["0.5000", "max_bond"],
    );

    let noisy = json!({ "qasm": BELL, "noise_model": "bitflip", "noise_p": 0.1, "include_visualizations": true });
    let result = user.call("run_circuit", &noisy);
    assert!(Path::new(result["bloch_png_path"].as_str().unwrap()).is_file());
    assert_mentions(&result["warnings"].to_string(), &["Q-sphere is left out", "mixed"]);
}

#[test]
fn the_terminal_shows_fidelity_and_expectations() {
    let user = User::new();
    user.save("bell.qasm", BELL);
    let noise = ["--noise-model", "depolarizing", "--noise-p", "0.2", "--readout-error", "0,0.1"];
    let flags = [&["run", "bell.qasm", "--observable", "-0.5 ZZ"], &noise[..]].concat();
    assert_mentions(
        &user.run(&flags).unwrap(),
        &["<-0.5 Z0 Z1> = -0.268889", "fidelity 0.653333", "density matrix"],
    );
}

#[test]
fn the_local_emulator_takes_a_wide_circuit() {
    let circuit = "version 3.0\nqubit[60] q\nbit[60] b\nX q\nb = measure q\n";
    let result = User::new().call("qi_run_local", &json!({ "circuit": circuit }));
    assert_eq!(result["results"]["1".repeat(60)], 1024);
    assert_mentions(result["backend"].as_str().unwrap(), &["stabilizer"]);
}
