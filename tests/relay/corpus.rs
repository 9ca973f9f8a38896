//! Circuits with known answers, through `run_circuit` and `convert_circuit`.

use std::path::Path;

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::User;

const SHOTS: f64 = 20_000.0;

#[test]
fn our_circuits_give_their_known_answers() {
    check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/circuits"));
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_circuits_give_their_known_answers() {
    check_folder(&Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("circuits"));
}

fn check_folder(folder: &Path) {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(cases.len() > 50);
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let check = |case: &Value| {
        let path = folder.join(case["file"].as_str().unwrap());
        check_case(&mut client, &path, case).err().map(|fault| format!("{}: {fault}", case["file"]))
    };
    let faults: Vec<_> = cases.iter().filter_map(check).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check_case(client: &mut Client, path: &Path, case: &Value) -> Result<(), String> {
    let result = run(client, "path", &json!(path));
    if let Some(offender) = case["error"].as_str() {
        let failure = result.err().ok_or("was accepted")?;
        // The position in front of the message must not be what matches a number.
        let cause = failure["error"].as_str().unwrap().split_once(": ").unwrap().1;
        let right = failure["line"] == case["line"] && cause.contains(offender);
        return if right { Ok(()) } else { Err(format!("wanted {case}, got {failure}")) };
    }
    let result = result.map_err(|failure| failure.to_string())?;
    if result["n_qubits"] != case["num_qubits"] {
        return Err(format!("has {} qubits", result["n_qubits"]));
    }
    compare(&result, case)?;

    for language in ["qasm2", "qasm3", "cqasm"] {
        match client.call("convert_circuit", &json!({ "path": path, "to": language })) {
            Ok(converted) => run(client, "qasm", &converted["text"])
                .map_err(|failure| failure.to_string())
                .and_then(|result| compare(&result, case))
                .map_err(|fault| format!("as {language}: {fault}"))?,
            // Every language has room for a circuit that is unitary, or that came from it.
            Err(failure)
                if language == "qasm3"
                    || result["language"] == language
                    || !result["statevector"].is_null() =>
            {
                return Err(format!("refused as {language}: {failure}"));
            }
            Err(_) => {}
        }
    }
    Ok(())
}

fn run(client: &mut Client, key: &str, source: &Value) -> Result<Value, Value> {
    let arguments =
        json!({ key: source, "exact_distribution": true, "top_k": 500, "shots": SHOTS, "seed": 1 });
    client.call("run_circuit", &arguments)
}

fn compare(result: &Value, case: &Value) -> Result<(), String> {
    let expected = case["distribution"].as_object().unwrap();
    let listed = result["distribution"].as_object().unwrap();
    let last_listed =
        listed.values().next_back().and_then(Value::as_f64).filter(|_| listed.len() == 500);
    for (key, probability) in expected {
        let probability = probability.as_f64().unwrap();
        // An outcome that ties with the last of a full list may have been cut off.
        let exact = result["distribution"][key].as_f64().or(last_listed).unwrap_or(0.0);
        if (exact - probability).abs() > 1e-7 {
            return Err(format!("P({key}) is {exact}, not {probability}"));
        }
        let (count, mean) = (result["counts"][key].as_f64().unwrap_or(0.0), SHOTS * probability);
        if (count - mean).abs() > 5.0 * (mean * (1.0 - probability)).abs().sqrt() + 3.0 {
            return Err(format!("{key} came {count} times, not about {mean}"));
        }
    }
    let complete = expected.values().filter_map(Value::as_f64).sum::<f64>() > 1.0 - 1e-7;
    match result["counts"]
        .as_object()
        .unwrap()
        .keys()
        .find(|key| complete && !expected.contains_key(*key))
    {
        Some(key) => Err(format!("{key} cannot occur")),
        None => Ok(()),
    }
}
