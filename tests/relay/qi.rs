//! Quantum Inspire's API: lists, submissions, jobs, and every fault on the way.

use std::path::Path;
use std::time::Duration;

use ketlab_stand_ins::qi::{
    Progress, QX_EMULATOR, Qi, RY_EMULATOR, SECRET_MARK, TUNA_5, TUNA_9, TUNA_17,
};
use ketlab_stand_ins::{Fault, Response};
use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{BELL, User, assert_mentions};

const ENQUEUE: &str = "PATCH /batch_jobs/*/enqueue";
const CHAIN: [&str; 7] = [
    "POST /projects",
    "POST /algorithms",
    "POST /commits",
    "POST /files",
    "POST /batch_jobs",
    "POST /jobs",
    ENQUEUE,
];

pub fn start() -> (Qi, User) {
    let qi = Qi::start();
    let user = User::new().with_qi(&qi);
    (qi, user)
}

pub fn bell(backend: u64) -> Value {
    json!({ "circuit": BELL, "backend_type_id": backend, "number_of_shots": 200 })
}

pub fn submit(user: &User) -> Result<Value, String> {
    user.try_call("qi_submit_circuit", &bell(TUNA_9))
}

fn job(submitted: &Value) -> Value {
    json!({ "job_id": submitted["job_id"] })
}

fn list(user: &User) -> Result<Value, String> {
    user.try_call("qi_list_backends", &json!({ "source": "real" }))
}

pub fn bad_gateway() -> Response {
    Response::text(502, "<html>Bad Gateway</html>")
}

fn reply(status: u16, body: &Value) -> Fault {
    Fault::Reply(Response::json(status, body))
}

fn page(items: &[Value]) -> Fault {
    let pages = usize::from(!items.is_empty());
    reply(
        200,
        &json!({ "items": items, "total": items.len(), "page": 1, "size": 50, "pages": pages }),
    )
}

/// Runs the cases side by side, since most of their time is spent waiting.
pub fn each<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    std::thread::scope(|scope| cases.into_iter().for_each(|case| _ = scope.spawn(|| test(case))));
}

#[test]
fn the_list_has_every_page_and_needs_no_login() {
    let (qi, user) = (Qi::start(), User::new());
    qi.set_host(&user.path(""));
    qi.set_backend(TUNA_9, "messages", json!({ "Tuna-9": { "content": "Q8 is degraded" } }));
    qi.set_backend(TUNA_17, "status", "defrosting");
    qi.set_backend(TUNA_17, "new_field", "x".repeat(5000));
    let listed = list(&user).unwrap();
    let column = |field: &str| -> Value {
        listed["backends"]
            .as_array()
            .unwrap()
            .iter()
            .map(|backend| backend[field].clone())
            .collect()
    };
    assert_eq!(column("id"), json!([1, 4, 5, 6, 7]));
    assert_eq!(column("number_of_qubits"), json!([10, 5, 9, 9, 17]));
    assert_eq!(column("status"), json!(["idle", "offline", "idle", "idle", "defrosting"]));
    assert_eq!(column("operational"), json!([true, false, true, true, true]));
    assert_eq!(column("notices"), json!([[], [], [], ["Q8 is degraded"], []]));
    assert_eq!((qi.server.count("*"), qi.identity_server.count("*")), (3, 0));

    qi.server.fail("*", 1, page(&[]));
    assert_eq!(list(&user).unwrap()["backends"], json!([]));
}

#[test]
fn reads_are_repeated_after_passing_faults_and_then_fail_clearly() {
    let (qi, user) = start();
    let busy = Response::text(429, "slow down").header("Retry-After", "0");
    for fault in [Fault::Reply(busy), Fault::Reply(bad_gateway()), Fault::Drop] {
        qi.server.fail("*", 1, fault);
    }
    assert_eq!(list(&user).unwrap()["backends"].as_array().unwrap().len(), 5);
    assert_eq!(qi.server.count("*"), 6);

    let lasting = [
        (Fault::Reply(bad_gateway()), "502"),
        (Fault::Reply(Response::text(200, "<html>")), "not JSON"),
        (reply(200, &json!({ "items": [], "pages": 1_000_000 })), "1000000 pages"),
        (Fault::Hang, "timed out"),
    ];
    each(lasting, |(fault, cause)| {
        let (qi, user) = start();
        qi.server.fail("*", usize::MAX, fault);
        let user = user.with("KETLAB_CEILING_REQUEST_SECONDS", "1");
        assert_mentions(&list(&user).unwrap_err(), &["Quantum Inspire", cause]);
    });
}

#[test]
fn a_job_goes_from_the_queue_to_its_counts() {
    let (qi, user) = start();
    qi.set_progress(Progress::Hold("planned"));
    let mut arguments = bell(TUNA_9);
    arguments["raw_data"] = true.into();
    let job = job(&user.call("qi_submit_circuit", &arguments));
    assert_eq!(CHAIN.map(|step| qi.server.count(step)), [1; 7]);
    assert_eq!(qi.rows("files")[0]["compile_stage"], "routing");
    for (word, shown) in [("planned", "PLANNED"), ("warming", "warming"), ("running", "RUNNING")] {
        qi.set_progress(Progress::Hold(word));
        let state = user.call("qi_check_job", &job);
        assert_eq!((&state["status"], &state["is_final"]), (&json!(shown), &json!(false)));
    }
    qi.set_progress(Progress::Finish);
    let got = user.call("qi_get_results", &job);
    let (result, sent) = (&got["results"][0], &qi.rows("results")[0]);
    assert_eq!((&result["results"], &result["raw_data"]), (&sent["results"], &sent["raw_data"]));
    let count = |key: &str| result["results"][key].as_u64().unwrap();
    assert!(count("00") + count("11") == 200 && count("00") > 60 && count("11") > 60, "{got}");
}

#[test]
fn each_backend_has_its_key_order_even_for_a_job_from_elsewhere() {
    let circuit = "version 3.0\nqubit[3] q\nbit[2] b\nX q[0]\nb[1] = measure q[0]\n";
    let orders = [
        (TUNA_9, "Tuna-9", "10"),
        (QX_EMULATOR, "QX emulator", "1"),
        (RY_EMULATOR, "Ry emulator", "1"),
    ];
    each(orders, |(id, name, end)| {
        let (qi, user) = start();
        let arguments = json!({ "circuit": circuit, "backend_type_id": id, "number_of_shots": 9 });
        let job = job(&user.call("qi_submit_circuit", &arguments));
        let own = user.call("qi_get_results", &job);
        assert_eq!(own["logical_counts"], json!({ "10": 9 }), "{own}");
        let key = own["results"][0]["results"].as_object().unwrap().keys().next().unwrap();
        assert_eq!(
            if id == RY_EMULATOR { key.trim_end_matches('0') } else { key.trim_start_matches('0') },
            end
        );
        let foreign = User::new().with_qi(&qi).call("qi_get_results", &job);
        assert_eq!(
            (&foreign["backend"], &foreign["key_convention"]),
            (&json!(name), &own["key_convention"])
        );
    });
}

#[test]
fn results_may_be_null_or_absent_and_a_failure_has_its_reason() {
    let (qi, user) = start();
    let done = job(&submit(&user).unwrap());
    let results = |items: &[Value]| {
        qi.server.fail("GET /results/job/*", 1, page(items));
        user.try_call("qi_get_results", &done).map(|got| got["results"].clone())
    };
    let nulls =
        json!({ "shots_requested": null, "shots_done": null, "results": null, "raw_data": null });
    assert_eq!(results(&[]).unwrap(), json!([]));
    assert_eq!(
        results(&[nulls]).unwrap(),
        json!([{ "shots_requested": null, "shots_done": null, "results": {} }])
    );
    let only_shots = json!({ "results": null, "raw_data": ["11", "00", "11"] });
    assert_eq!(results(&[only_shots]).unwrap()[0]["results"], json!({ "00": 1, "11": 2 }));
    assert_mentions(
        &results(&[json!({ "results": { "00": 0.5 } })]).unwrap_err(),
        &["not a count"],
    );

    qi.set_progress(Progress::Fail("The fridge is warm"));
    let failed = user.call("qi_get_results", &job(&submit(&user).unwrap()));
    assert_mentions(&failed.to_string(), &["FAILED", "The fridge is warm"]);
    assert_mentions(&user.try_call("qi_check_job", &json!({ "job_id": 1 })).unwrap_err(), &["404"]);
}

#[test]
fn a_fault_at_any_step_never_queues_twice_or_restarts_the_chain() {
    let faults = [
        (Fault::LoseReply, true),
        (Fault::ReplyAfter(bad_gateway()), true),
        (Fault::ReplyAfter(Response::text(200, "<html>")), true),
        (Fault::Drop, false),
        (Fault::Reply(bad_gateway()), false),
    ];
    each(faults, |(fault, took_effect)| {
        for (at, step) in CHAIN.into_iter().enumerate() {
            let (qi, user) = start();
            qi.server.fail(step, 1, fault.clone());
            let (outcome, case) = (submit(&user), format!("{step}, {fault:?}"));
            let mut expected = std::array::from_fn(|i| usize::from(i <= at || at >= 5));
            if at < 5 {
                assert_mentions(&outcome.unwrap_err(), &["Nothing was queued"]);
                assert_eq!(qi.queued_jobs().len(), 0, "{case}");
            } else {
                expected[at] += usize::from(!took_effect);
                assert_eq!((qi.rows("jobs").len(), qi.queued_jobs().len()), (1, 1), "{case}");
                assert_eq!(outcome.unwrap()["job_id"], qi.queued_jobs()[0]["id"], "{case}");
            }
            assert_eq!(CHAIN.map(|step| qi.server.count(step)), expected, "{case}");
        }
    });
}

#[test]
fn a_job_whose_reply_times_out_is_found_in_its_batch() {
    each(["POST /jobs", ENQUEUE], |step| {
        let (qi, user) = start();
        qi.server.fail(step, 1, Fault::HangAfter);
        let submitted = submit(&user.with("KETLAB_CEILING_REQUEST_SECONDS", "2")).unwrap();
        assert_eq!((qi.server.count(step), &submitted["job_id"]), (1, &qi.queued_jobs()[0]["id"]));
    });
}

#[test]
fn a_batch_that_got_its_job_twice_is_not_enqueued() {
    let (qi, user) = start();
    // The first request takes effect only after the batch was read, as far as ketlab can tell.
    qi.server.fail("POST /jobs", 1, Fault::LoseReply);
    qi.server.fail(
        "GET /batch_jobs",
        1,
        page(&[json!({ "id": 105, "status": "planned", "job_ids": [] })]),
    );
    assert_mentions(&submit(&user).unwrap_err(), &["twice", "Nothing was queued"]);
    assert_eq!((qi.rows("jobs").len(), qi.server.count(ENQUEUE)), (2, 0));
}

#[test]
fn an_unknown_outcome_gives_the_ids_and_a_check_settles_it() {
    each([(Fault::LoseReply, "COMPLETED"), (Fault::Drop, "was not queued")], |(fault, truth)| {
        let (qi, user) = start();
        qi.server.fail(ENQUEUE, 1, fault);
        qi.server.fail("GET /batch_jobs", 1, page(&[]));
        let failure =
            Client::start(&user, &[]).call("qi_submit_circuit", &bell(TUNA_9)).unwrap_err();
        let job = &qi.rows("jobs")[0];
        let ids = format!("job_id {}, batch_job_id {}", job["id"], job["batch_job_id"]);
        assert_mentions(&failure.to_string(), &["outcome_unknown", &ids]);
        assert_eq!(qi.server.count(ENQUEUE), 1);
        assert_mentions(
            &user.call("qi_check_job", &json!({ "job_id": job["id"] })).to_string(),
            &[truth],
        );
    });
}

#[test]
fn refusals_give_the_reason_and_are_not_repeated() {
    let fields =
        json!([{ "loc": ["body", "language_id"], "msg": "Field required", "type": "missing" }]);
    let refusals = [
        ("POST /files", 422, fields, "body.language_id: Field required"),
        ("POST /projects", 403, json!("Not authorised for this token"), "Not authorised"),
        ("POST /batch_jobs", 429, json!("Too many"), "queue on this backend is full"),
        ("POST /jobs", 409, json!("Closed"), "Closed"),
        (ENQUEUE, 422, json!("No"), "job_id 106"),
    ];
    each(refusals, |(step, status, detail, cause)| {
        let (qi, user) = start();
        qi.server.fail(step, 1, reply(status, &json!({ "detail": detail })));
        assert_mentions(&submit(&user).unwrap_err(), &[cause, "Nothing was queued"]);
        assert_eq!((qi.server.count(step), qi.identity_server.count("*")), (1, 0));
    });
    let (qi, user) = start();
    assert_mentions(&user.try_call("qi_submit_circuit", &bell(TUNA_5)).unwrap_err(), &["offline"]);
    assert_eq!(qi.server.count(CHAIN[0]), 0);
}

#[test]
fn three_jobs_wait_on_a_chip_however_many_calls_and_processes_submit() {
    let (qi, user) = start();
    qi.set_progress(Progress::Hold("planned"));
    qi.server.fail("GET /backend_types/*/queue", 3, Fault::Delay(Duration::from_millis(100)));
    let mut client = Client::start(&user, &[]);
    for _ in 0..4 {
        client
            .send("tools/call", &json!({ "name": "qi_submit_circuit", "arguments": bell(TUNA_9) }));
    }
    each(0..4, |_| _ = submit(&user).map_err(|error| assert_mentions(&error, &["limit", "3"])));
    (0..4).for_each(|_| _ = client.next_message());
    assert_eq!((qi.queued_jobs().len(), qi.rows("projects").len()), (3, 3));

    // Another chip has its own queue, an emulator has no such limit, and a cancelled job makes room.
    for backend in [TUNA_17, QX_EMULATOR, QX_EMULATOR, QX_EMULATOR, QX_EMULATOR] {
        client.call("qi_submit_circuit", &bell(backend)).unwrap();
    }
    user.call("cancel_job", &json!({ "job_id": qi.queued_jobs()[0]["id"] }));
    submit(&user).unwrap();
}

#[test]
fn only_a_planned_job_is_cancelled_whatever_happens_to_the_reply() {
    let (qi, user) = start();
    qi.set_progress(Progress::Hold("planned"));
    for fault in [Fault::LoseReply, Fault::Drop] {
        let job = job(&submit(&user).unwrap());
        qi.server.fail("PATCH /jobs/*", 1, fault);
        user.call("cancel_job", &job);
        assert_eq!(user.call("qi_check_job", &job)["status"], "CANCELLED");
    }
    qi.set_progress(Progress::Hold("running"));
    let error = user.try_call("cancel_job", &job(&submit(&user).unwrap())).unwrap_err();
    assert_mentions(&error, &["running", "only a planned job"]);
    assert_eq!(qi.server.count("PATCH /jobs/*"), 3);
}

#[test]
fn no_token_reaches_an_output_or_the_journal_even_if_the_service_echoes_it() {
    let (qi, user) = start();
    qi.identity().expire();
    let submitted = submit(&user).unwrap();
    let echo = crate::qi_login::tokens(&qi, &user).to_string();
    assert!(echo.contains(SECRET_MARK));
    let mut outputs =
        vec![submitted.to_string(), user.call("login_status", &json!({})).to_string()];
    let failed = json!({ "status": "failed", "message": echo });
    let echoes = [
        reply(200, &failed),
        reply(403, &json!({ "detail": echo })),
        Fault::Reply(Response::text(200, &echo[1..])),
    ];
    for fault in echoes {
        qi.server.fail("GET /jobs/*", 1, fault);
        outputs.push(format!("{:?}", user.try_call("qi_get_results", &job(&submitted))));
        assert_mentions(outputs.last().unwrap(), &["[hidden]"]);
    }
    qi.identity().expire();
    qi.identity_server.fail("POST /oauth/token", 1, reply(400, &json!({ "error": echo })));
    outputs.push(submit(&user).unwrap_err());
    read_all(&user.journal(), &mut outputs);
    assert!(outputs.len() > 8);
    for output in outputs {
        assert!(!output.contains(SECRET_MARK), "{output}");
    }
}

fn read_all(path: &Path, texts: &mut Vec<String>) {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.for_each(|entry| read_all(&entry.unwrap().path(), texts)),
        Err(_) => texts.push(String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()),
    }
}
