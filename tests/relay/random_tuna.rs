//! Random draws from a Tuna chip.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use ketlab_stand_ins::anu::Anu;
use ketlab_stand_ins::qi::{Progress, Qi, TUNA_9, TUNA_17};
use serde_json::{Value, json};

use crate::client::Client;
use crate::random::{DICE, HEX, at_once, bytes, stored};
use crate::support::{User, assert_mentions};

const TUNA: &str = "QI Tuna-9 (superconducting transmon superposition)";

/// Their ANU refuses.
fn logged_in() -> (Qi, User) {
    let (qi, user) = (Qi::start(), User::new());
    qi.log_in(&user.path(""));
    (qi, user)
}

fn kibibytes(count: u64) -> Value {
    json!({ "count": count, "block_size": 1024, "source": "tuna" })
}

/// In standard deviations, how far the ones and the runs are from those of fair, independent bits.
fn frequency_and_runs(bits: &[bool]) -> [f64; 2] {
    let ones = bits.iter().filter(|bit| **bit).count();
    let changes = bits.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let sigmas = |hits: usize, n: usize| (2.0 * hits as f64 - n as f64).abs() / (n as f64).sqrt();
    [sigmas(ones, bits.len()), sigmas(changes, bits.len() - 1)]
}

fn eventually(done: impl Fn() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(started.elapsed() < Duration::from_secs(20));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn biased_qubits_give_bits_that_pass_the_tests_that_their_shots_fail() {
    // The others are stuck in the second case, so that no fair qubit dilutes the biased one.
    for (others, size, jobs) in [(0.5, 12, 1), (0.0, 2, 2)] {
        let (qi, user) = logged_in();
        (0..8)
            .for_each(|qubit| qi.set_share_of_ones(qubit, if qubit == 0 { 0.42 } else { others }));
        let reply = user.call(HEX, &kibibytes(size));
        assert_eq!((&reply["source"], &reply["quantum"]), (&json!(TUNA), &json!(true)));
        let spread = |byte: u8| (0..8).rev().map(move |at| byte >> at & 1 == 1);
        let fair: Vec<_> = bytes(&reply).into_iter().flat_map(spread).collect();
        let sigmas = frequency_and_runs(&fair);
        assert!(sigmas.iter().all(|sigma| *sigma < 2.58), "{sigmas:?}");

        let results = qi.rows("results");
        assert!(results.len() >= jobs);
        let shots = results.iter().flat_map(|result| result["raw_data"].as_array().unwrap());
        let raw: Vec<_> = shots.map(|shot| shot.as_str().unwrap().ends_with('1')).collect();
        let sigmas = frequency_and_runs(&raw);
        assert!(sigmas.iter().all(|sigma| *sigma > 2.58), "{sigmas:?}");
    }
}

#[test]
fn concurrent_draws_share_one_job_that_no_record_leads_to() {
    let (qi, user) = logged_in();
    let replies = at_once(&mut Client::start(&user, &[]), 10, HEX, &json!({}));
    assert!(replies.iter().all(|reply| reply["source"] == TUNA));
    assert!(replies.iter().all(|reply| reply["skipped"][0]["source"] == "anu"));
    assert_eq!(replies.iter().map(bytes).collect::<BTreeSet<_>>().len(), 10);
    assert_eq!(qi.queued_jobs().len(), 1);
    assert_eq!(qi.rows("files")[0]["compile_stage"], "routing");
    let stored = stored(&user);
    assert!(!stored.contains("job") && !stored.contains("raw_data"));
    assert!(replies.iter().all(|reply| !stored.contains(&hex::encode(bytes(reply)))));
}

#[test]
fn a_stuck_chip_gives_nothing_and_is_then_left_alone() {
    let (qi, user) = logged_in();
    qi.stick();
    let mut client = Client::start(&user, &[]);
    assert_eq!(client.call(HEX, &kibibytes(1)).unwrap_err()["code"], "unhealthy_source");
    let reply = client.call(DICE, &json!({})).unwrap();
    assert_eq!(reply["quantum"], false);
    assert_mentions(reply["skipped"][1]["reason"].as_str().unwrap(), &["Tuna-9", "stuck"]);
    assert_eq!(qi.queued_jobs().len(), 1);
}

#[test]
fn jobs_are_bounded_and_their_bytes_are_kept() {
    let (qi, user) = logged_in();
    qi.set_backend(TUNA_9, "max_number_of_shots", 2048);
    let mut client = Client::start(&user, &[]);
    assert_eq!(client.call(HEX, &kibibytes(5)).unwrap_err()["code"], "too_large");
    assert_eq!(qi.queued_jobs().len(), 0);
    (1..8).for_each(|qubit| qi.set_share_of_ones(qubit, 1.0));
    assert_eq!(client.call(HEX, &kibibytes(1)).unwrap_err()["code"], "too_large");
    let requests = qi.server.count("*");
    let kept = client.call(HEX, &json!({ "block_size": 500, "source": "tuna" })).unwrap();
    assert_eq!(kept["source"], TUNA);
    assert_eq!((qi.queued_jobs().len(), qi.server.count("*")), (3, requests));
}

#[test]
fn another_tuna_serves_under_its_own_name_and_with_its_own_bytes() {
    let (qi, user) = logged_in();
    let mut client = Client::start(&user, &[]);
    assert_eq!(client.call(HEX, &kibibytes(1)).unwrap()["source"], TUNA);
    qi.set_backend(TUNA_9, "status", "offline");
    let reply = client.call(HEX, &kibibytes(8)).unwrap();
    assert_eq!(reply["source"], TUNA.replace('9', "17"));
    // One job would have been enough, with what Tuna-9 left over.
    assert_eq!(qi.queued_jobs().len(), 3);

    qi.set_backend(TUNA_17, "supports_raw_data", false);
    let failure = user.try_call(HEX, &kibibytes(1)).unwrap_err();
    assert_mentions(&failure, &["Tuna-9 is offline", "Tuna-17 gives no raw_data"]);
    assert_eq!(qi.queued_jobs().len(), 3);
}

#[test]
fn a_job_that_waits_too_long_is_cancelled() {
    let (qi, user) = logged_in();
    qi.set_progress(Progress::Hold("planned"));
    let mut client = Client::start(&user, &["--ceiling-request-seconds", "1"]);
    for _ in 0..2 {
        let reply = client.call(DICE, &json!({})).unwrap();
        assert_eq!(
            (&reply["quantum"], &reply["skipped"][1]["code"]),
            (&json!(false), &json!("timeout"))
        );
    }
    let statuses: Vec<_> = qi.queued_jobs().iter().map(|job| job["status"].clone()).collect();
    assert_eq!(statuses, ["cancelled"]);
}

#[test]
fn a_cancelled_draw_cancels_its_job_and_blames_no_chip() {
    let (qi, user) = logged_in();
    qi.set_progress(Progress::Hold("planned"));
    let mut client = Client::start(&user, &[]);
    let id = client.send("tools/call", &json!({ "name": DICE, "arguments": {} }));
    eventually(|| qi.queued_jobs().len() == 1);
    client.notify("notifications/cancelled", &json!({ "requestId": id }));
    eventually(|| qi.queued_jobs()[0]["status"] == "cancelled");
    qi.set_progress(Progress::Finish);
    assert_eq!(client.call(DICE, &json!({})).unwrap()["source"], TUNA);
}

#[test]
fn the_login_is_not_touched_if_anu_serves_or_under_read_only() {
    let (qi, user) = logged_in();
    let mut client = Client::start(&user, &["--read-only"]);
    assert_eq!(client.call(DICE, &json!({})).unwrap()["skipped"][1]["code"], "read_only");
    assert_eq!(client.call(HEX, &kibibytes(1)).unwrap_err()["code"], "read_only");
    let anu = Anu::legacy();
    assert_eq!(user.with("KETLAB_ANU_URL", &anu.url()).call(DICE, &json!({}))["quantum"], true);
    assert_eq!(qi.server.count("*") + qi.identity_server.count("*"), 0);
}
