//! The five draws: their arguments, their records, and ANU.

use std::collections::BTreeSet;
use std::time::Duration;

use ketlab_stand_ins::anu::{self, Anu};
use ketlab_stand_ins::{Fault, Response};
use serde_json::{Value, json};
use sim_core::record::sha256;

use crate::client::Client;
use crate::support::{User, assert_mentions};

const ANU: &str = "ANU QRNG (vacuum fluctuations)";
pub const HEX: &str = "quantum_random_hex";
pub const DICE: &str = "quantum_dice_roll";

fn legacy() -> (Anu, User) {
    let anu = Anu::legacy();
    let user = User::new().with("KETLAB_ANU_URL", &anu.url());
    (anu, user)
}

fn keyed(key: &str) -> (Anu, User) {
    let anu = Anu::keyed();
    let user = User::new().with("KETLAB_ANU_KEYED_URL", &anu.url()).with("KETLAB_ANU_KEY", key);
    (anu, user)
}

pub fn bytes(reply: &Value) -> Vec<u8> {
    let blocks = reply["hex_strings"].as_array().unwrap();
    blocks.iter().flat_map(|block| hex::decode(block.as_str().unwrap()).unwrap()).collect()
}

/// Sends all the calls before it reads any reply.
pub fn at_once(client: &mut Client, calls: usize, tool: &str, arguments: &Value) -> Vec<Value> {
    for _ in 0..calls {
        client.send("tools/call", &json!({ "name": tool, "arguments": arguments }));
    }
    (0..calls).map(|_| client.next_message()["result"]["structuredContent"].take()).collect()
}

/// The text of every file that ketlab wrote.
pub fn stored(user: &User) -> String {
    fn read(path: &std::path::Path) -> String {
        match path.read_dir() {
            Ok(entries) => entries.map(|entry| read(&entry.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path).unwrap(),
        }
    }
    read(&user.path(".ketlab"))
}

#[test]
fn each_draw_has_its_defaults_and_a_record_without_its_values() {
    let (anu, user) = legacy();
    let mut client = Client::start(&user, &[]);
    let tools = [
        ("quantum_random_int", json!({ "type": "uint8", "count": 1 }), &["numbers"][..]),
        ("quantum_coin_flip", json!({ "flips": 1 }), &["results", "summary"]),
        (HEX, json!({ "count": 1, "block_size_bytes": 16 }), &["hex_strings"]),
        (DICE, json!({ "dice": 1, "sides": 6 }), &["rolls", "total"]),
        ("quantum_random_float", json!({ "count": 1 }), &["floats"]),
    ];
    for (tool, defaults, secret) in tools {
        let reply = client.call(tool, &json!({})).unwrap();
        assert_eq!((&reply["source"], &reply["quantum"]), (&json!(ANU), &json!(true)));
        assert_eq!(reply["skipped"], json!([]));
        assert_mentions(reply["secrecy"].as_str().unwrap(), &["not secret"]);
        let (salt, values) = (&reply["salt"], &reply[secret[0]]);
        assert_eq!(values.as_array().unwrap().len(), 1);

        let run_id = json!({ "run_id": reply["run_id"] });
        let mut expected = defaults;
        for field in ["source", "method", "quantum", "skipped", "secrecy"] {
            expected[field] = reply[field].clone();
        }
        let hashed = json!({ "salt": salt, "values": values }).to_string();
        expected["values_sha256"] = sha256(hashed.as_bytes()).into();
        assert_eq!(client.call("journal_get", &run_id).unwrap()["outputs"], expected);
        let stored = stored(&user);
        assert!(!stored.contains(salt.as_str().unwrap()));
        assert!(secret.iter().all(|field| !stored.contains(&format!("\"{field}\""))), "{tool}");
        assert_eq!(client.call("journal_replay", &run_id).unwrap_err()["code"], "not_replayable");
    }
    assert!(!stored(&user).contains(&hex::encode(&anu.served()[2..10])));
    assert_eq!(anu.count("*"), 1);
}

#[test]
fn values_are_in_range_and_agree_with_their_summaries() {
    let (anu, user) = legacy();
    let mut client = Client::start(&user, &[]);
    let numbers = |list: &Value| serde_json::from_value::<Vec<u64>>(list.clone()).unwrap();
    for (max, kind, top) in [(json!(255), "uint8", 255), (json!("65535"), "uint16", 65535)] {
        let reply =
            client.call("quantum_random_int", &json!({ "count": 1024, "max": max })).unwrap();
        assert_eq!(reply["type"], kind);
        let largest = numbers(&reply["numbers"]).into_iter().max().unwrap();
        assert!((top * 9 / 10..=top).contains(&largest));
    }
    let dice = client.call(DICE, &json!({ "dice": 100, "sides": 6 })).unwrap();
    let rolls = numbers(&dice["rolls"]);
    assert_eq!(dice["total"], rolls.iter().sum::<u64>());
    assert_eq!(BTreeSet::from_iter(rolls), (1..=6).collect());
    let coins = client.call("quantum_coin_flip", &json!({ "flips": 999 })).unwrap();
    let count = |side| coins["results"].as_array().unwrap().iter().filter(|c| *c == side).count();
    assert_eq!(coins["summary"], json!({ "heads": count("heads"), "tails": count("tails") }));
    assert_eq!(count("heads") + count("tails"), 999);
    assert_eq!(anu.count("*"), 1);
}

#[test]
fn bad_arguments_are_refused_before_any_request() {
    let (anu, user) = legacy();
    let mut client = Client::start(&user, &[]);
    for (tool, arguments, named) in [
        (DICE, json!({ "sides": -6 }), "from 2 to 100"),
        (DICE, json!({ "dice": 101 }), "from 1 to 100"),
        ("quantum_random_int", json!({ "max": "100" }), "neither 255 nor 65535"),
        ("quantum_random_int", json!({ "count": 5000 }), "from 1 to 1024"),
        ("quantum_random_float", json!({ "count": -1 }), "`count`"),
        ("quantum_coin_flip", json!({ "flips": 0 }), "`flips`"),
        (HEX, json!({ "block_size": 1025 }), "`block_size`"),
        (HEX, json!({ "source": "ibm" }), "`tuna`"),
        (HEX, json!({ "seed": 1 }), "unknown field"),
        (HEX, json!({ "max_seconds": 0 }), "`max_seconds`"),
        (HEX, json!({ "source": "local", "require_quantum": true }), "not quantum"),
    ] {
        let failure = client.call(tool, &arguments).unwrap_err();
        assert_eq!(failure["code"], "invalid_argument");
        assert_mentions(failure["error"].as_str().unwrap(), &[named]);
    }
    let local = client.call(HEX, &json!({ "source": "local" })).unwrap();
    assert_eq!((&local["quantum"], &local["skipped"]), (&json!(false), &json!([])));
    assert_eq!(anu.count("*"), 0);
}

#[test]
fn concurrent_draws_share_one_request_and_no_byte() {
    let (anu, user) = legacy();
    anu.fail("*", 1, Fault::Delay(Duration::from_millis(200)));
    let replies = at_once(&mut Client::start(&user, &[]), 20, HEX, &json!({}));
    let drawn: BTreeSet<_> = replies.iter().map(bytes).collect();
    assert_eq!(drawn, anu.served().chunks(16).take(20).map(<[u8]>::to_vec).collect());
    assert_eq!(anu.count("*"), 1);
}

#[test]
fn a_draw_that_the_pool_cannot_fill_keeps_the_rate_and_the_pool() {
    let (anu, user) = legacy();
    let mut client = Client::start(&user, &[]);
    client.call(HEX, &json!({})).unwrap();
    let large = client.call(HEX, &json!({ "count": 200, "block_size": 1024 })).unwrap();
    assert_eq!(
        (&large["quantum"], &large["skipped"][0]["code"]),
        (&json!(false), &json!("rate_limited"))
    );
    assert_eq!(bytes(&client.call(HEX, &json!({})).unwrap()), anu.served()[16..32]);

    let another_process = user.try_call(DICE, &json!({ "source": "anu" })).unwrap_err();
    assert_mentions(&another_process, &["1 request a minute", "will not ask again"]);
    assert_eq!(anu.count("*"), 1);
}

#[test]
fn the_largest_draw_is_one_legacy_request() {
    let (anu, user) = legacy();
    let reply = user.call(HEX, &json!({ "count": 1024, "block_size": 1024, "source": "anu" }));
    assert!(bytes(&reply) == anu.served());
}

#[test]
fn the_keyed_service_is_paced_and_its_quota_is_not_spent_in_vain() {
    let (anu, user) = keyed(anu::KEY);
    let mut client = Client::start(&user, &[]);
    let blocks = |count: u64| json!({ "count": count, "block_size": 1024, "source": "anu" });
    assert_eq!(client.call(HEX, &blocks(61)).unwrap_err()["code"], "too_large");
    assert_eq!(anu.count("*"), 0);
    assert!(bytes(&client.call(HEX, &blocks(40)).unwrap()) == anu.served());
    assert_eq!(user.call(DICE, &json!({}))["source"], ANU);
    assert_eq!(anu.count("*"), 3);
}

#[test]
fn a_refused_key_is_named_but_never_shown() {
    let (anu, user) = keyed("a-wrong-key");
    let echo = Response::json(403, &json!({ "message": "Forbidden: a-wrong-key" }));
    anu.fail("*", 1, Fault::Reply(echo));
    let reply = user.call(DICE, &json!({})).to_string();
    assert_mentions(&reply, &["Forbidden", "KETLAB_ANU_KEY"]);
    assert!(!(reply + &stored(&user)).contains("a-wrong-key"));
    assert_eq!(user.with("KETLAB_ANU_KEY", anu::KEY).call(DICE, &json!({}))["source"], ANU);
}

#[test]
fn each_fault_costs_one_request_and_is_told() {
    let ok = |body: Value| Response::json(200, &body);
    let items = |last: Value, count: usize| {
        let mut data = vec![json!("5a".repeat(20)); count];
        data[count - 1] = last;
        ok(json!({ "success": true, "data": data }))
    };
    let too_many = |message: &str| Response::json(429, &json!({ "message": message }));
    let moved = Response::empty(302).header("Location", "/elsewhere");
    let faults = [
        (Response::text(500, anu::LEGACY_OVER_RATE), "rate_limited", "1 requests per minute"),
        (too_many("Too Many Requests"), "rate_limited", "Too Many Requests"),
        (too_many("Limit Exceeded"), "rate_limited", "Limit Exceeded"),
        (too_many("").header("Retry-After", "799"), "rate_limited", "ask again for 79"),
        (Response::text(500, "<html>"), "service_error", "500"),
        (moved, "refused", "no redirect"),
        (Response::text(200, "<html>"), "bad_reply", "not JSON"),
        (ok(json!({ "success": false })), "bad_reply", "`success` is false"),
        (ok(json!({ "data": vec!["5a".repeat(20); 1024] })), "bad_reply", "`success`"),
        (items(json!("5a".repeat(20)), 1023), "bad_reply", "1023 items"),
        (items(json!("5a".repeat(20)), 1025), "bad_reply", "1025 items"),
        (items(json!("5a".repeat(19)), 1024), "bad_reply", "not 20 bytes"),
        (items(json!("5g".repeat(20)), 1024), "bad_reply", "not 20 bytes"),
        (items(json!(7), 1024), "bad_reply", "list of hex"),
    ];
    for (response, code, told) in faults {
        let (anu, user) = keyed(anu::KEY);
        anu.fail("*", 1, Fault::Reply(response));
        let mut client = Client::start(&user, &[]);
        let reply = client.call(DICE, &json!({})).unwrap();
        assert_eq!(
            (&reply["quantum"], &reply["skipped"][0]["code"]),
            (&json!(false), &json!(code))
        );
        assert_eq!(reply["skipped"][1]["source"], "tuna");
        let strict = client.call(DICE, &json!({ "require_quantum": true })).unwrap_err();
        assert_eq!(strict["code"], "no_quantum_source");
        assert_mentions(strict["error"].as_str().unwrap(), &[told, "ketlab login qi"]);
        assert_eq!(anu.count("*"), 1, "{told}");
    }
}

#[test]
fn a_dead_anu_costs_one_timeout_for_all_calls_and_processes() {
    let (anu, user) = keyed(anu::KEY);
    anu.fail("*", 100, Fault::Hang);
    let mut client = Client::start(&user, &["--ceiling-request-seconds", "1"]);
    let mut replies = at_once(&mut client, 5, DICE, &json!({}));
    replies.extend([client.call(DICE, &json!({})).unwrap(), user.call(DICE, &json!({}))]);
    assert!(replies.iter().all(|reply| reply["skipped"][0]["code"] == "timeout"), "{replies:?}");
    assert_eq!(anu.count("*"), 1);
}

#[test]
fn max_seconds_ends_a_wait_for_anu() {
    let (anu, user) = legacy();
    anu.fail("*", 1, Fault::Hang);
    let failure = Client::start(&user, &[]).call(DICE, &json!({ "max_seconds": 0.2 })).unwrap_err();
    assert_eq!(failure["code"], "out_of_time");
}

#[test]
fn bytes_that_are_always_rejected_end_the_draw() {
    let (anu, user) = keyed(anu::KEY);
    let ones = json!({ "success": true, "data": vec!["ff".repeat(20); 1024] });
    anu.fail("*", 1, Fault::Reply(Response::json(200, &ones)));
    assert_eq!(user.call(DICE, &json!({}))["skipped"][0]["code"], "unhealthy_source");
}
