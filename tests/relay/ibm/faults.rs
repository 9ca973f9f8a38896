//! A service that fails. No fault may queue a job twice or make a call hang.

use std::time::{Duration, Instant};

use ketlab_stand_ins::{Fault, Response};
use serde_json::json;

use super::{BACKENDS, Bench, CANCEL, LOOK_UP, SUBMIT};
use crate::support::assert_mentions;

fn bad_gateway() -> Response {
    Response::text(502, "<html>Bad Gateway</html>")
}

fn no_jobs() -> Fault {
    Fault::Reply(Response::json(200, &json!({ "jobs": [] })))
}

#[test]
fn a_read_outlasts_passing_faults_and_waits_as_long_as_it_is_told() {
    let mut bench = Bench::new();
    bench.ibm.iam.fail("*", 1, Fault::Reply(bad_gateway()));
    bench.ibm.api.fail(BACKENDS, 1, Fault::Drop);
    bench.ibm.api.fail(BACKENDS, 1, Fault::Reply(Response::empty(429).header("Retry-After", "1")));
    let started = Instant::now();
    assert_eq!(bench.list().unwrap().len(), 4);
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!(bench.ibm.api.count(BACKENDS), 3);
}

#[test]
fn a_read_that_keeps_failing_ends_with_the_cause() {
    let mut bench = Bench::impatient();
    let later = |when| Response::empty(429).header("Retry-After", when);
    let huge = Response::text(200, "{").header("Content-Length", "1000000000");
    for (reply, attempts, cause) in [
        (bad_gateway(), 5, "502: <html>Bad Gateway"),
        (later("3600"), 1, "try again in 3600 s"),
        (later("Fri, 01 Jan 2100 00:00:00 GMT"), 1, "try again in"),
        (Response::text(200, "<html>Sign in</html>"), 1, "not JSON"),
        (Response::json(200, &json!({})), 1, "missing field `devices`"),
        (huge, 1, "over 256 MiB"),
    ] {
        let before = bench.ibm.api.count(BACKENDS);
        bench.ibm.api.fail(BACKENDS, 99, Fault::Reply(reply));
        assert_mentions(&bench.list().unwrap_err(), &["IBM Quantum", cause]);
        assert_eq!(bench.ibm.api.count(BACKENDS) - before, attempts, "{cause}");
        bench.ibm.api.mend();
    }
}

#[test]
fn a_silent_service_times_out() {
    let mut bench = Bench::impatient();
    bench.ibm.api.fail(BACKENDS, 99, Fault::Hang);
    assert_mentions(&bench.list().unwrap_err(), &["timed out", "--ceiling-request-seconds"]);
}

#[test]
fn cancelling_a_call_ends_its_wait() {
    let mut bench = Bench::with(|user| user.with("KETLAB_CEILING_REQUEST_SECONDS", "3600"));
    bench.ibm.iam.fail("*", 1, Fault::Hang);
    let waiting =
        bench.client.send("tools/call", &json!({ "name": "ibm_list_backends", "arguments": {} }));
    bench.ibm.iam.await_requests("*", 1);
    bench.client.notify("notifications/cancelled", &json!({ "requestId": waiting }));
    // The first call holds the token's lock for as long as it waits.
    assert_eq!(bench.list().unwrap().len(), 4);
}

#[test]
fn an_empty_list_and_missing_details_are_not_mistaken_for_more() {
    let mut bench = Bench::new();
    bench.ibm.api.fail(BACKENDS, 2, Fault::Reply(Response::json(200, &json!({ "devices": [] }))));
    assert!(bench.list().unwrap().is_empty());
    bench.submit().unwrap_err();

    bench.ibm.api.fail("GET /api/v1/backends/*/status", 4, Fault::Reply(Response::empty(404)));
    let paused = &bench.list().unwrap()[2];
    assert_eq!((&paused["status_msg"], &paused["pending_jobs"]), (&json!("paused"), &json!(0)));

    // Without the calibration, a route might cross a dead coupler.
    bench.ibm.api.fail(
        "GET /api/v1/backends/*/properties",
        1,
        Fault::Reply(Response::text(200, "{")),
    );
    assert_mentions(&bench.submit().unwrap_err(), &["properties", "not JSON"]);
    assert!(bench.ibm.jobs().is_empty());

    bench.ibm.api.fail("GET /api/v1/jobs/*/metrics", 1, Fault::Reply(Response::empty(404)));
    let id = bench.submit().unwrap();
    assert_eq!(bench.about("ibm_check_job", &id).unwrap()["status"], "DONE");
}

#[test]
fn a_job_whose_reply_is_lost_is_found_by_its_tag() {
    let mut bench = Bench::impatient();
    let garbled = Fault::ReplyAfter(Response::text(200, "<html>"));
    let faults = [Fault::LoseReply, Fault::ReplyAfter(bad_gateway()), garbled, Fault::HangAfter];
    // The first job is slow to be listed.
    bench.ibm.api.fail(LOOK_UP, 1, no_jobs());
    for (before, fault) in faults.into_iter().enumerate() {
        bench.ibm.api.fail(SUBMIT, 1, fault);
        let id = bench.submit().unwrap();
        assert_eq!(bench.ibm.api.count(SUBMIT), before + 1);
        assert_eq!(bench.ibm.jobs()[before]["id"], id);
    }
}

#[test]
fn a_job_that_never_arrived_is_sent_again_with_the_same_tag() {
    let mut bench = Bench::impatient();
    bench.ibm.api.fail(SUBMIT, 1, Fault::Reply(bad_gateway()));
    let id = bench.submit().unwrap();
    let (sent, jobs) = (bench.ibm.api.requests(SUBMIT), bench.ibm.jobs());
    assert_eq!((sent.len(), jobs.len(), &jobs[0]["id"]), (2, 1, &json!(id)));
    assert_eq!(sent[0].body, sent[1].body);
    assert_eq!(bench.ibm.api.requests(LOOK_UP)[0].query["tags"], jobs[0]["tags"][0]);
}

#[test]
fn a_submission_that_keeps_failing_ends_after_three_tries() {
    let mut bench = Bench::with(|user| user.with("KETLAB_CEILING_REQUEST_SECONDS", "2"));
    bench.ibm.api.fail(SUBMIT, 99, Fault::Reply(bad_gateway()));
    assert_mentions(
        &bench.submit().unwrap_err(),
        &["502", "lists no job with this submission's tag"],
    );
    assert_eq!(bench.ibm.api.count(SUBMIT), 3);
}

#[test]
fn a_job_that_is_listed_only_after_the_second_try_is_cancelled() {
    let mut bench = Bench::impatient();
    bench.ibm.set(|settings| settings.hold_jobs = true);
    bench.ibm.api.fail(SUBMIT, 1, Fault::LoseReply);
    bench.ibm.api.fail(LOOK_UP, 4, no_jobs());
    let id = bench.submit().unwrap();
    let jobs = bench.ibm.jobs();
    assert_eq!(
        [&jobs[0]["status"], &jobs[1]["status"], &jobs[1]["id"]],
        ["Cancelled", "Queued", &id]
    );
}

#[test]
fn an_outcome_that_stays_unknown_is_told_with_the_tag_and_not_repeated() {
    let mut bench = Bench::new();
    bench.ibm.api.fail(SUBMIT, 1, Fault::LoseReply);
    bench.ibm.api.fail(LOOK_UP, 1, Fault::Reply(Response::text(200, "<html>")));
    let failure = bench.submit().unwrap_err();
    assert_mentions(
        &failure,
        &["outcome_unknown", bench.ibm.jobs()[0]["tags"][0].as_str().unwrap()],
    );
    assert_eq!(bench.ibm.api.count(SUBMIT), 1);
}

#[test]
fn a_submission_that_timed_out_is_not_repeated_since_it_may_yet_arrive() {
    let mut bench = Bench::impatient();
    bench.ibm.api.fail(SUBMIT, 1, Fault::Hang);
    assert_mentions(&bench.submit().unwrap_err(), &["outcome_unknown", "timed out"]);
    assert_eq!(bench.ibm.api.count(SUBMIT), 1);
}

#[test]
fn a_refused_job_gives_the_reason_and_a_sixth_in_a_minute_says_when_to_try() {
    let mut bench = Bench::new();
    let error = json!({ "errors": [{ "code": "quota", "message": "No time is left.", "solution": "Wait." }] });
    bench.ibm.api.fail(SUBMIT, 1, Fault::Reply(Response::json(400, &error)));
    assert_mentions(
        &bench.submit().unwrap_err(),
        &["No time is left. [code quota] Wait", "No job was queued"],
    );

    bench.ibm.api.fail(SUBMIT, 1, Fault::Reply(Response::empty(429)));
    for _ in 0..5 {
        bench.submit().unwrap();
    }
    assert_mentions(
        &bench.submit().unwrap_err(),
        &["in 60 s", "5 jobs a minute", "No job was queued"],
    );
    assert_eq!((bench.ibm.jobs().len(), bench.ibm.api.count(SUBMIT)), (5, 8));
}

#[test]
fn a_cancellation_is_repeated_only_if_it_did_not_take_effect() {
    for (fault, sent) in [(Fault::LoseReply, 1), (Fault::Reply(bad_gateway()), 2)] {
        let mut bench = Bench::new();
        bench.ibm.set(|settings| settings.hold_jobs = true);
        let id = bench.submit().unwrap();
        bench.ibm.api.fail(CANCEL, 1, fault);
        bench.about("cancel_job", &id).unwrap();
        assert_eq!(
            (bench.ibm.api.count(CANCEL), &bench.ibm.jobs()[0]["status"]),
            (sent, &json!("Cancelled"))
        );
    }
}

#[test]
fn an_id_or_a_name_cannot_lead_to_another_path() {
    let mut bench = Bench::new();
    for id in ["../backends?x=1#y", "", ".", "..", ".\t."] {
        bench.about("ibm_check_job", id).unwrap_err();
    }
    assert_eq!(bench.ibm.api.count("*"), 0);

    let devices = ["../jobs?x=1#y", "..", ".\t."].map(|name| json!({ "name": name }));
    bench.ibm.api.fail(
        BACKENDS,
        1,
        Fault::Reply(Response::json(200, &json!({ "devices": devices }))),
    );
    bench.list().unwrap();
    let paths: Vec<_> =
        bench.ibm.api.requests("*").into_iter().map(|request| request.path).collect();
    assert_eq!(paths[1..], ["/api/v1/backends/..%2Fjobs%3Fx=1%23y/status"]);
}
