use ketlab_stand_ins::ibm::Ibm;
use ketlab_stand_ins::qi::{Progress, Qi};
use ketlab_stand_ins::{Fault, Response};
use serde_json::{Value, json};

use super::{LOPSIDED, LOPSIDED_KEY, total};
use crate::support::{BELL, User, assert_mentions};

const TOOL: &str = "compare_backends";

fn column(comparison: &Value, field: &str) -> Value {
    comparison["jobs"].as_array().unwrap().iter().map(|job| job[field].clone()).collect()
}

fn judge(user: &User, submitted: &Value) -> Value {
    user.call(TOOL, &json!({ "run_id": submitted["run_id"] }))
}

#[test]
fn emulated_bell_pairs_are_judged_by_the_closed_forms() {
    let user = User::new();
    let backends = json!([9009, "emulated tuna 17", "emulated_heavy_hex"]);
    let submitted = user
        .call(TOOL, &json!({ "circuit": BELL, "backends": backends, "shots": 2000, "seed": 4 }));
    assert_eq!(submitted["parent_run_ids"], column(&submitted, "submission_run_id"));
    user.cannot_replay(&submitted);

    let judged = judge(&user, &submitted);
    assert_eq!(judged["status"], "COMPLETED");
    assert!(
        std::fs::read(judged["plot_png_path"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG")
    );
    for job in judged["jobs"].as_array().unwrap() {
        let counts = &job["logical_counts"];
        assert_eq!((counts, total(counts)), (&user.results(job)["logical_counts"], 2000));
        let [a, b, c, d] =
            ["00", "11", "01", "10"].map(|key| counts[key].as_f64().unwrap_or(0.0) / 2000.0);
        for (measure, interval, expected) in [
            (
                "total_variation_distance",
                "total_variation_interval",
                ((a - 0.5).abs() + (b - 0.5).abs() + c + d) / 2.0,
            ),
            ("hellinger_fidelity", "hellinger_interval", (a.sqrt() + b.sqrt()).powi(2) / 2.0),
        ] {
            assert!((job[measure].as_f64().unwrap() - expected).abs() < 1e-12, "{job}");
            let [low, high] = [0, 1].map(|end| job[interval][end].as_f64().unwrap());
            assert!(low < expected && expected < high && high - low < 0.1, "{job}");
        }
    }
    user.reproduces(&judged);
    let by_id =
        user.call(TOOL, &json!({ "jobs": column(&submitted, "job_id"), "seed": judged["seed"] }));
    assert_eq!(by_id["jobs"], judged["jobs"]);
}

#[test]
fn the_distance_counts_outcomes_that_the_result_does_not_list() {
    let user = User::new();
    let flat =
        json!({ "circuit": "version 3.0\nqubit[9] q\nH q", "backends": [9009], "shots": 50 });
    let judged = judge(&user, &user.call(TOOL, &flat));
    assert_eq!(
        (&judged["ideal_outcomes"], judged["ideal"].as_object().unwrap().len()),
        (&json!(512), 64)
    );
    let job = &judged["jobs"][0];
    let unseen = 1.0 - job["total_outcomes"].as_f64().unwrap() / 512.0;
    assert!((job["total_variation_distance"].as_f64().unwrap() - unseen).abs() < 1e-12, "{job}");
    assert!(job["perfect_total_variation_distance"].as_f64() > Some(0.9));
}

#[test]
fn pending_and_unreadable_jobs_are_listed_and_a_replay_asks_nobody() {
    let (qi, ibm) = (Qi::start(), Ibm::start());
    let user = User::new().with_qi(&qi).with_ibm(&ibm);
    qi.set_progress(Progress::Hold("planned"));
    let backends = json!(["Tuna-9", "ry emulator", 1, "standin_eagle"]);
    let submitted =
        user.call(TOOL, &json!({ "circuit": LOPSIDED, "backends": backends, "shots": 20 }));
    let early = judge(&user, &submitted);
    assert_eq!(early["status"], "PENDING");
    assert_eq!(column(&early, "status"), json!(["PLANNED", "PLANNED", "PLANNED", "DONE"]));

    qi.set_progress(Progress::Finish);
    ibm.api.fail("GET /api/v1/jobs/*", 1, Fault::Reply(Response::text(400, "not now")));
    let partial = judge(&user, &submitted);
    assert_eq!(
        column(&partial, "status"),
        json!(["COMPLETED", "COMPLETED", "COMPLETED", "UNKNOWN"])
    );
    let late = judge(&user, &early);
    assert_eq!(column(&late, "logical_counts"), json!(vec![json!({ LOPSIDED_KEY: 20 }); 4]));
    assert_eq!(column(&late, "consistent_with_ideal"), json!(vec![true; 4]));

    let asked = || qi.server.count("*") + ibm.api.count("*");
    let before = asked();
    for result in [&early, &partial, &late] {
        user.reproduces(result);
    }
    assert_eq!(asked(), before);
}

#[test]
fn one_unfit_backend_stops_all_and_one_failed_submission_stops_none() {
    let (qi, ibm) = (Qi::start(), Ibm::start());
    let user = User::new().with_qi(&qi).with_ibm(&ibm);
    let on = |backends: Value| json!({ "circuit": BELL, "backends": backends });
    user.is_refused(TOOL, &on(json!([6, "Tuna-5"])), &["offline", "nothing was submitted"]);
    user.is_refused(TOOL, &on(json!([6, "Tuna-9"])), &["named twice"]);
    user.is_refused(TOOL, &on(json!([6, "nowhere"])), &["no backend `nowhere`"]);
    user.is_refused(TOOL, &on(json!([])), &["from 1 to 16"]);
    user.is_refused(TOOL, &json!({}), &["give either"]);
    assert_eq!(qi.server.count("POST /projects"), 0);

    ibm.api.fail("POST /api/v1/jobs", 1, Fault::Reply(Response::text(403, "no time left")));
    let judged = judge(&user, &user.call(TOOL, &on(json!([6, "standin_small", 7]))));
    assert_eq!(column(&judged, "status"), json!(["COMPLETED", "COMPLETED", "SUBMISSION_FAILED"]));
    assert_mentions(judged["jobs"][2]["message"].as_str().unwrap(), &["no time left"]);
    assert_eq!(qi.queued_jobs().len(), 2);
}

#[test]
fn only_jobs_of_one_circuit_are_compared() {
    let user = User::new();
    let submit = |circuit: &str| {
        user.call("qi_submit_circuit", &json!({ "circuit": circuit, "backend_type_id": 9009 }))
    };
    let in_cqasm = "version 3.0\nqubit[2] q\nbit[2] b\nH q[0]\nCNOT q[0], q[1]\nb = measure q";
    let [bell, same, other] = [BELL, in_cqasm, &BELL.replace("h q", "x q")].map(submit);
    let judged =
        user.call(TOOL, &json!({ "jobs": [bell["run_id"], user.results(&same)["run_id"]] }));
    assert_eq!(column(&judged, "job_id"), json!([bell["job_id"], same["job_id"]]));
    user.is_refused(
        TOOL,
        &json!({ "jobs": [bell["job_id"], other["job_id"]] }),
        &["different circuits"],
    );
    user.is_refused(TOOL, &json!({ "jobs": [17] }), &["does not hold the submission"]);
}
