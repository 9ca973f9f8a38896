//! The journal: write-once, hashed, chained, shared, and whole after a kill.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use sim_core::record::{Draft, Record, Writer};

use crate::client::Client;
use crate::support::{BELL, User, assert_mentions, overwrite};

fn run_ids(client: &mut Client, count: usize) -> Vec<Value> {
    let run = |_| client.call("run_circuit", &json!({ "qasm": BELL })).unwrap()["run_id"].take();
    (0..count).map(run).collect()
}

fn id(run_id: &Value) -> &str {
    run_id.as_str().unwrap()
}

#[test]
fn every_computing_tool_reruns_and_replays_without_its_input_file() {
    let user = User::new();
    let ops = json!([{ "gate": "h", "qubits": [0] }]);
    for (tool, arguments) in [
        (
            "run_circuit",
            json!({ "path": "in.qasm", "precision": "f32", "include_visualizations": true }),
        ),
        ("qi_run_local", json!({ "path": "in.qasm" })),
        ("convert_circuit", json!({ "path": "in.qasm", "to": "cqasm" })),
        ("build_circuit", json!({ "n_qubits": 1, "ops": ops })),
    ] {
        user.save("in.qasm", BELL);
        let run_id = user.call(tool, &arguments)["run_id"].take();
        user.save("in.qasm", "something else");
        assert!(fs::metadata(user.record_path(&run_id)).unwrap().permissions().readonly());
        let record = user.call("journal_get", &json!({ "run_id": run_id }));
        assert_eq!((&record["tool"], &record["inputs"]), (&json!(tool), &arguments));
        let again = user.call(tool, &record["rerun"]["arguments"]);
        for (key, value) in record["outputs"].as_object().unwrap() {
            assert_eq!(again[key], *value, "{tool}: {key}");
        }
        assert_mentions(&user.run(&["journal", "replay", id(&run_id)]).unwrap(), &["reproduced"]);
    }
    assert_mentions(&user.run(&["journal", "verify"]).unwrap(), &["8 records and 5 artifacts"]);
}

#[test]
fn replay_names_what_differs_and_tells_another_engine_apart() {
    let user = User::new();
    let run_id = user.call("run_circuit", &json!({ "qasm": BELL }))["run_id"].take();
    let record: Record =
        serde_json::from_value(user.call("journal_get", &json!({ "run_id": run_id }))).unwrap();
    let replay_changed = |change: &dyn Fn(&mut Draft)| {
        let Record { inputs, outputs, manifest, parent_run_ids, rerun, .. } = record.clone();
        let mut draft = Draft {
            inputs,
            outputs,
            manifest,
            parent_run_ids,
            rerun,
            artifacts: Vec::new(),
            filed_under: None,
        };
        change(&mut draft);
        let sealed = draft.seal(&Writer::start().unwrap()).unwrap();
        let run_id = json!(sealed.link.run_id);
        overwrite(&user.record_path(&run_id), sealed.text);
        user.call("journal_replay", &json!({ "run_id": run_id }))
    };
    let probability = "/probabilities/top_states_by_probability/0/probability";
    let set = |draft: &mut Draft, value: f64| {
        *draft.outputs.pointer_mut(probability).unwrap() = json!(value);
    };
    assert_eq!(replay_changed(&|draft| set(draft, 0.5 + 1e-10))["verdict"], "reproduced");
    assert_eq!(replay_changed(&|draft| set(draft, 0.5 + 1e-8))["verdict"], "differs");
    let older = replay_changed(&|draft| {
        draft.outputs["counts"]["01"] = json!(1);
        draft.manifest.versions.insert("ketlab".into(), "0.0.1".into());
    });
    assert_eq!(older["verdict"], "engine_changed");
    assert_eq!(
        older["differences"],
        json!([{ "field": "counts.01", "recorded": 1, "replayed": null }])
    );
}

#[test]
fn records_are_chained_and_listed_newest_first() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let written = run_ids(&mut client, 12);
    let listed = client.call("journal_list", &json!({ "limit": 10 })).unwrap();
    let listed: Vec<_> =
        listed["records"].as_array().unwrap().iter().map(|record| &record["run_id"]).collect();
    assert_eq!(listed, written.iter().rev().take(10).collect::<Vec<_>>());
    let [second, third] = [1, 2]
        .map(|index| client.call("journal_get", &json!({ "run_id": written[index] })).unwrap());
    assert_eq!(third["writer"]["sequence"], 3);
    assert_eq!(third["writer"]["previous"]["record_sha256"], second["record_sha256"]);
}

#[test]
fn a_damaged_record_is_refused_and_hides_no_other() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let written = run_ids(&mut client, 4);
    let text = |index: usize| fs::read_to_string(user.record_path(&written[index])).unwrap();
    let damage =
        [text(0).replace("\"shots\":1000", "\"shots\":1001"), text(1)[..100].to_owned(), text(3)];
    for (run_id, content) in written.iter().zip(damage) {
        overwrite(&user.record_path(run_id), content);
        for tool in ["journal_get", "journal_replay"] {
            assert_eq!(
                client.call(tool, &json!({ "run_id": run_id })).unwrap_err()["code"],
                "record_damaged"
            );
        }
        assert_mentions(&user.run(&["journal", "verify"]).unwrap_err(), &[id(run_id)]);
    }
    let mut integrity = |arguments| {
        let listing = client.call("journal_list", &arguments).unwrap();
        listing["records"]
            .as_array()
            .unwrap()
            .iter()
            .map(|record| record["integrity"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(integrity(json!({})), ["ok", "failed", "failed", "failed"]);
    assert_eq!(integrity(json!({ "tool": "build_circuit" })), ["failed"; 3]);
}

#[test]
fn verify_finds_deleted_records_and_altered_artifacts() {
    let user = User::new();
    let written = run_ids(&mut Client::start(&user, &[]), 4);
    let arguments = json!({ "qasm": BELL, "seed": 1, "include_visualizations": true });
    let pictured = user.call("run_circuit", &arguments);
    let picture = |kind: &str| {
        std::path::PathBuf::from(pictured[format!("{kind}_png_path")].as_str().unwrap())
    };
    overwrite(&picture("bloch"), "not a picture");
    fs::remove_file(picture("circuit")).unwrap();
    assert_mentions(
        &user.run(&["journal", "verify"]).unwrap_err(),
        &["artifact bloch-", "artifact circuit-"],
    );
    user.call("run_circuit", &arguments);
    user.run(&["journal", "verify"]).expect("storing the same pictures mends them");

    fs::remove_file(user.record_path(&written[3])).unwrap();
    assert_mentions(&user.run(&["journal", "verify"]).unwrap_err(), &[id(&written[3]), "missing"]);
    fs::remove_file(user.journal().join("ledger.txt")).unwrap();
    fs::remove_file(user.record_path(&written[1])).unwrap();
    assert_mentions(&user.run(&["journal", "verify"]).unwrap_err(), &[id(&written[1]), "chain"]);
}

#[test]
fn writers_that_share_a_journal_and_are_killed_lose_nothing_they_acknowledged() {
    let user = User::new();
    // Padding makes writing most of each call, so that kills land in it.
    let call = json!({ "name": "run_circuit", "arguments": { "qasm": format!("{BELL}//{}", "x".repeat(30_000)) } });
    let write_until_killed = |round: u64| {
        let mut client = Client::start(&user, &[]);
        (0..6).for_each(|_| _ = client.send("tools/call", &call));
        let acknowledged = client.next_message()["result"]["structuredContent"]["run_id"].take();
        std::thread::sleep(Duration::from_micros(150 * round));
        acknowledged
    };
    let acknowledged: Vec<_> = std::thread::scope(|scope| {
        let writers =
            [(); 4].map(|()| scope.spawn(|| (0..10).map(write_until_killed).collect::<Vec<_>>()));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert!(acknowledged.iter().all(|run_id| user.record_path(run_id).exists()));
    user.run(&["journal", "verify"]).unwrap();
}

#[test]
fn no_number_is_given_without_its_record() {
    let user = User::new();
    user.save("bell.qasm", BELL);
    user.save("blocked", "a file where the journal should be");
    let shown = user.run(&["run", "bell.qasm", "--json", "--journal", "blocked"]).unwrap_err();
    assert_mentions(&shown, &["cannot write to the journal", "blocked"]);
    assert!(!shown.contains("counts"));
}
