//! The wormhole tools: their results, refusals and limits.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{User, assert_mentions};

#[test]
fn a_scan_gives_the_single_points_finds_its_peak_and_replays() {
    let mut client = Client::start(&User::new(), &["--toolsets", "wormhole"]);
    let seed = client.call("wormhole_select_instance", &json!({})).unwrap()["seed"].clone();
    let arguments = json!({ "seed": seed, "t1_values": [0.9, 0.1, 0.6, 0.3, 1.2] });
    let scan = client.call("wormhole_scan", &arguments).unwrap();
    assert_eq!((&scan["peak"], &scan["warnings"]), (&scan["results"][2], &Value::Null));
    for (mu, column, expected) in
        [(12, "mu_positive", 0.029_164_834_2), (-12, "mu_negative", 0.042_708_644_7)]
    {
        let single = client.call("wormhole_teleportation", &json!({ "mu": mu })).unwrap();
        for found in [&single["mutual_information_pt"], &scan["peak"][column]] {
            assert!((found.as_f64().unwrap() - expected).abs() < 1e-10, "{found}");
        }
        assert_eq!((&single["model"], &single["beta"]), (&json!("fermionic"), &json!(3.0)));
    }
    let replay = client.call("journal_replay", &json!({ "run_id": scan["run_id"] })).unwrap();
    assert_eq!(replay["verdict"], "reproduced");

    let flat = client.call("wormhole_scan", &json!({ "mu_magnitude": 0, "t1_values": [2, 1] }));
    let flat = flat.unwrap();
    assert_eq!(flat["peak"]["t1"], 2.0);
    assert_mentions(&flat["warnings"].to_string(), &["below 1e-10"]);
}

#[test]
fn selection_scales_its_target_and_admits_a_miss() {
    let select = |arguments| User::new().call("wormhole_select_instance", &arguments);
    let few = select(json!({ "k_terms": 4 }));
    assert_eq!([&few["target_commuting"], &few["commuting"], &few["anticommuting"]], [5, 5, 1]);
    assert_eq!(few["candidates"][0]["seed"], few["seed"]);
    let missed = select(json!({ "target_commuting": 0, "n_candidates": 3 }));
    assert_eq!(missed["exact_match"], false);
    assert_mentions(&missed["warnings"].to_string(), &["No seed below 3", "n_candidates"]);
}

#[test]
fn bad_input_is_refused_by_name() {
    let mut client = Client::start(&User::new(), &["--ceiling-max-memory-mb", "100"]);
    let (select, single, scan) =
        ("wormhole_select_instance", "wormhole_teleportation", "wormhole_scan");
    let too_much = json!({ "n_majorana": 22, "k_terms": 7000, "backend": "trotter", "t1_values": vec![1; 1000] });
    for (tool, arguments, parts) in [
        (select, json!({ "n_majorana": 9 }), ["`n_majorana`", "even"]),
        (select, json!({ "n_majorana": 24 }), ["`n_majorana`", "4 to 22"]),
        (select, json!({ "n_candidates": 2001 }), ["`n_candidates`", "2000"]),
        (select, json!({ "k_terms": 4, "target_commuting": 34 }), ["`target_commuting`", "0 to 6"]),
        (single, json!({ "n_majorana": 7 }), ["`n_majorana`", "even"]),
        (single, json!({ "k_terms": 71 }), ["`k_terms`", "1 to 70"]),
        (single, json!({ "beta": -1 }), ["`beta`", "0 or more"]),
        (single, json!({ "model": "boson" }), ["`model`", "fermionic"]),
        (single, json!({ "n_steps_coupling": 0 }), ["`n_steps_coupling`", "from 1"]),
        (single, json!({ "J": 1e300 }), ["`t0`", "smaller J"]),
        (single, json!({ "n_majorana": 22 }), ["`n_majorana`", "limit is 100 MiB"]),
        (single, json!({ "n_majorana": 18, "max_seconds": 1e-9 }), ["max_seconds", "stopped"]),
        (scan, json!({}), ["t1_values", "missing"]),
        (scan, json!({ "t1_values": [] }), ["`t1_values`", "1 to 1000"]),
        (scan, json!({ "t1_values": [1], "mu": 3 }), ["`mu`", "mu_magnitude"]),
        (scan, json!({ "t1_values": [1], "mu_magnitude": -3 }), ["`mu_magnitude`", "0 or more"]),
        (scan, too_much, ["n_majorana", "max_teraops"]),
    ] {
        assert_mentions(
            client.call(tool, &arguments).unwrap_err()["error"].as_str().unwrap(),
            &parts,
        );
    }
}

#[test]
fn concurrent_calls_give_what_they_give_in_turn() {
    let mut client = Client::start(&User::new(), &[]);
    let arguments = |seed: usize| {
        let (model, backend) =
            (["fermionic", "qubit"][seed % 2], ["exact", "trotter"][seed / 2 % 2]);
        let times = [0.2, 0.4, 0.6, 0.8, 1.0];
        json!({ "n_majorana": 12, "seed": seed, "model": model, "backend": backend, "t1_values": times })
    };
    let call = |seed| json!({ "name": "wormhole_scan", "arguments": arguments(seed) });
    let ids: Vec<_> = (0..8).map(|seed| client.send("tools/call", &call(seed))).collect();
    let replies: Vec<_> = ids.iter().map(|_| client.next_message()).collect();
    for (seed, id) in ids.into_iter().enumerate() {
        let reply = replies.iter().find(|reply| reply["id"] == id).unwrap();
        let alone = client.call("wormhole_scan", &arguments(seed)).unwrap();
        assert_eq!(reply["result"]["structuredContent"]["results"], alone["results"]);
    }
}
