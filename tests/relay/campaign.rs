//! `run_campaign`: seeds, limits, stopping and refusals.

use std::time::Duration;

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{User, assert_mentions};

/// One bit that is flipped a fifth of the time, and that no detector sees.
pub const COIN: &str = "X_ERROR(0.2) 0\nM 0\nOBSERVABLE_INCLUDE(0) rec[-1]\n";

/// A small sweep, with `changes` made at their JSON pointers.
pub fn sweep(changes: &[(&str, Value)]) -> Value {
    let channels =
        json!({ "after_clifford_depolarization": 1, "before_measure_flip_probability": 2 });
    let mut request = json!({
        "source": {
            "kind": "generator",
            "code": "surface_code:rotated_memory_z",
            "distances": [3, 5, 7],
            "rounds": 4,
            "noise_model": { "name": "test", "channels": channels },
            "physical_error_rates": [0.005],
        },
        "decoders": ["pymatching", "pymatching-correlated"],
        "max_shots": 20_000,
        "max_errors": 150,
        "max_seconds": 100,
        "max_tasks": 6,
        "seed": 11,
    });
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        request.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    json!({ "request": request })
}

/// A sweep that would take minutes.
fn endless(max_seconds: f64) -> Value {
    sweep(&[
        ("/source/distances", json!([9, 11, 13])),
        ("/max_shots", json!(10_000_000)),
        ("/max_errors", json!(100_000)),
        ("/max_seconds", json!(max_seconds)),
        ("/num_workers", json!(2)),
    ])
}

fn texts(texts: &[&str]) -> (&'static str, Value) {
    (
        "/source",
        json!({ "kind": "stim_texts", "texts": texts, "rounds": 1, "noise_model": { "name": "given" } }),
    )
}

pub fn counts(result: &Value) -> Vec<(u64, u64)> {
    let count = |row: &Value| (row["shots"].as_u64().unwrap(), row["errors"].as_u64().unwrap());
    result["rows"].as_array().unwrap().iter().map(count).collect()
}

fn assert_reproduced(user: &User, run_id: &Value) {
    let replay = user.call("journal_replay", &json!({ "run_id": run_id }));
    assert_eq!(replay["verdict"], "reproduced", "{replay}");
}

#[test]
fn a_seed_gives_the_same_counts_on_any_number_of_workers() {
    let user = User::new();
    let mut client = Client::start(&user, &["--threads", "4"]);
    let mut run = |change| client.call("run_campaign", &sweep(&[change])).unwrap();
    let one = run(("/num_workers", json!(1)));
    assert_eq!(
        (&one["terminated_by"], &one["partial"], &one["n_tasks"]),
        (&json!("completed"), &json!(false), &json!(6))
    );
    for workers in [2, 4] {
        assert_eq!(counts(&run(("/num_workers", json!(workers)))), counts(&one));
    }
    assert_eq!(
        counts(&run(("/source/distances", json!([5])))),
        counts(&one)[2..4],
        "other tasks change nothing"
    );
    assert_ne!(counts(&run(("/seed", json!(12)))), counts(&one));
    let ends: Vec<_> = one["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| task["stopped_by"].as_str().unwrap())
        .collect();
    assert!(ends.contains(&"max_errors") && ends.contains(&"max_shots"), "{ends:?}");
    for ((shots, errors), end) in counts(&one).into_iter().zip(ends) {
        assert!(if end == "max_errors" {
            (150..160).contains(&errors)
        } else {
            shots == 20_000 && errors < 150
        });
    }
}

#[test]
fn every_qec_tool_reruns_and_replays_without_its_files() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let mut call = |tool: &str, arguments: Value| client.call(tool, &arguments).unwrap();
    let campaign = call("run_campaign", sweep(&[("/seed", Value::Null)]));
    let run_id = &campaign["run_id"];
    let files = [
        user.save("coin.stim", COIN),
        user.save(
            "stats.csv",
            std::fs::read(campaign["stats_csv"]["path"].as_str().unwrap()).unwrap(),
        ),
    ];
    let paths = json!({ "kind": "stim_paths", "paths": ["coin.stim"], "rounds": 1, "noise_model": { "name": "given" } });
    let fit = json!({ "run_id": run_id, "group_by": ["decoder"], "x": "d", "rounds_key": "rounds", "x_is_distance": true });
    let sides =
        ["pymatching", "pymatching-correlated"].map(|decoder| json!({ "decoder": decoder }));
    let results = [
        call(
            "generate_circuit",
            json!({ "code": "repetition_code:memory", "distance": 3, "rounds": 2 }),
        ),
        call("inspect_circuit", json!({ "path": "coin.stim" })),
        call("load_stats", json!({ "paths": ["stats.csv"] })),
        call("run_campaign", sweep(&[("/source", paths)])),
        call("fit", fit),
        call(
            "compare",
            json!({ "run_a": run_id, "run_b": run_id, "match_on": ["d"], "where_a": sides[0], "where_b": sides[1] }),
        ),
        campaign.clone(),
    ];
    assert_eq!(counts(&results[2]), counts(&campaign));
    assert_eq!(results[3]["rows"][0]["json_metadata"]["path"], "coin.stim");
    assert_eq!(results[4]["parent_run_ids"], json!([run_id]));
    assert!(results[4]["groups"][0]["lambda"]["lambda"].as_f64().unwrap() > 1.0);
    for file in files {
        std::fs::remove_file(file).unwrap();
    }
    for result in results {
        assert_reproduced(&user, &result["run_id"]);
        let rerun = call("journal_get", json!({ "run_id": result["run_id"] }))["rerun"].take();
        let again = call(rerun["tool"].as_str().unwrap(), rerun["arguments"].clone());
        assert_eq!(again["manifest"]["circuit_sha256"], result["manifest"]["circuit_sha256"]);
        if result["rows"].is_array() {
            assert_eq!(counts(&again), counts(&result));
        }
    }
    user.run(&["journal", "verify"]).unwrap();
}

#[test]
fn a_deadline_leaves_every_task_a_row_and_a_record_that_replays() {
    let user = User::new();
    let result = user.call("run_campaign", &endless(2.0));
    assert_eq!(
        (&result["terminated_by"], &result["partial"]),
        (&json!("max_seconds"), &json!(true))
    );
    assert!(counts(&result).iter().all(|(shots, _)| *shots > 0), "{:?}", counts(&result));
    assert_eq!(result["tasks"][5]["stopped_by"], "max_seconds");
    assert_reproduced(&user, &result["run_id"]);
}

/// Starts an endless campaign, and returns once it has a checkpoint with shots.
fn start_endless(user: &User) -> (Client, u64, std::path::PathBuf) {
    let mut client = Client::start(user, &[]);
    let call = json!({ "name": "run_campaign", "arguments": endless(100.0), "_meta": { "progressToken": 1 } });
    let id = client.send("tools/call", &call);
    loop {
        assert_eq!(client.next_message()["method"], "notifications/progress");
        let files = std::fs::read_dir(user.journal().join("checkpoints")).into_iter().flatten();
        if let Some(file) = files.flatten().find(|file| file.metadata().unwrap().len() > 200) {
            return (client, id, file.path());
        }
    }
}

#[test]
fn a_cancelled_campaign_keeps_its_shots() {
    let user = User::new();
    let (mut client, id, checkpoint) = start_endless(&user);
    client.notify("notifications/cancelled", &json!({ "requestId": id }));
    let gone = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        !checkpoint.exists()
    });
    assert!(gone, "the record takes the checkpoint's place");
    let run_id = client.call("journal_list", &json!({})).unwrap()["records"][0]["run_id"].take();
    let outputs =
        client.call("journal_get", &json!({ "run_id": run_id })).unwrap()["outputs"].take();
    assert_eq!(
        (&outputs["terminated_by"], &outputs["partial"]),
        (&json!("cancelled"), &json!(true))
    );
    assert!(counts(&outputs)[0].0 > 0);
    assert_reproduced(&user, &run_id);
}

#[test]
fn a_killed_campaign_leaves_a_checkpoint() {
    let user = User::new();
    let (client, _, checkpoint) = start_endless(&user);
    drop(client);
    assert!(
        user.call("load_stats", &json!({ "paths": [checkpoint] }))["totals"]["shots"]
            .as_u64()
            .unwrap()
            > 0
    );
}

#[test]
fn an_extension_adds_fresh_shots_and_a_replay_adds_none() {
    let user = User::new();
    let coin = |changes: &[(&str, Value)]| {
        let fixed =
            [texts(&[COIN]), ("/decoders", json!(["vacuous"])), ("/max_errors", json!(100_000))];
        user.call("run_campaign", &sweep(&[&fixed, changes].concat()))
    };
    let first = coin(&[]);
    let [(shots, errors)] = counts(&first)[..] else { panic!("one row") };
    assert!(
        shots == 20_000 && errors.abs_diff(4000) < 283,
        "{errors} is over 5 sigma from a fifth"
    );
    let more = coin(&[("/max_shots", json!(40_000)), ("/extend_run_id", first["run_id"].clone())]);
    let added = more["tasks"][0]["errors"].as_u64().unwrap();
    assert_eq!(counts(&more), [(40_000, errors + added)]);
    assert_ne!(added, errors, "the same seed must not give the same shots again");
    assert_eq!(more["parent_run_ids"], json!([first["run_id"]]));
    assert_reproduced(&user, &more["run_id"]);

    let pooled = |runs: [&Value; 2]| {
        counts(
            &user
                .call("load_stats", &json!({ "paths": runs.map(|run| &run["stats_csv"]["path"]) })),
        )[0]
        .0
    };
    assert_eq!(pooled([&first, &coin(&[("/seed", json!(5))])]), 40_000);
    assert_eq!(pooled([&first, &coin(&[("/max_shots", json!(30_000))])]), 30_000);
    assert_eq!(pooled([&first, &more]), 40_000);
}

#[test]
fn refusals_name_the_cause_and_write_nothing() {
    let user = User::new();
    let mut client = Client::start(&user, &["--ceiling-max-total-shots", "120000"]);
    let hyperedge = "E(0.1) X0 X1 X2\nM 0 1 2\nDETECTOR rec[-1]\nDETECTOR rec[-2]\nDETECTOR rec[-3]\nOBSERVABLE_INCLUDE(0) rec[-1]";
    let cases: [((&str, Value), &[&str]); 19] = [
        (
            ("/max_shots", json!(20_001)),
            &["max_total_shots", "120006", "120000", "--ceiling-max-total-shots"],
        ),
        (("/max_errors", json!(100_001)), &["max_errors", "100000"]),
        (("/max_seconds", json!(0)), &["max_seconds"]),
        (("/max_tasks", json!(5)), &["max_tasks", "6 tasks"]),
        (("/num_workers", json!(5)), &["max_workers"]),
        (("/shots", json!(5)), &["unknown field `shots`"]),
        (
            ("/decoders", json!(["fusion_blossom"])),
            &["fusion_blossom", "pymatching-correlated", "vacuous"],
        ),
        (("/decoders", json!(["vacuous", "vacuous"])), &["distinct"]),
        (("/source/distances", json!([27])), &["max_distance", "27", "25"]),
        (("/source/distances", json!([1])), &["distances[0]", "from 2"]),
        (("/source/rounds", json!(201)), &["max_rounds"]),
        (
            ("/source/physical_error_rates", json!([0.6])),
            &["before_measure_flip_probability", "1.2"],
        ),
        (("/source/noise_model/channels", json!({})), &["at least one"]),
        (("/source/noise_model/channels/idle", json!(1)), &["idle"]),
        (texts(&["H 0\nSECRET 0"]), &["circuit 1", "line 2"]),
        (
            texts(&["H 0\nX_ERROR(0.1) 0\nM 0\nDETECTOR rec[-1]\nOBSERVABLE_INCLUDE(0) rec[-1]"]),
            &["line 4"],
        ),
        (texts(&[&format!("REPEAT 1000000000000000000 {{\n{COIN}}}")]), &["circuit 1"]),
        (texts(&[COIN, COIN]), &["circuit 2 repeats"]),
        (texts(&[hyperedge]), &["drop_hyperedges"]),
    ];
    for (change, parts) in cases {
        let failure = client.call("run_campaign", &sweep(&[change])).unwrap_err().to_string();
        assert_mentions(&failure, parts);
        assert!(!failure.contains("SECRET"));
    }
    assert!(!user.journal().join("runs").exists());
    let dropped = client
        .call("run_campaign", &sweep(&[texts(&[hyperedge]), ("/drop_hyperedges", json!(true))]))
        .unwrap();
    assert_mentions(&dropped["warnings"].to_string(), &["were not decoded"]);
}
