use std::time::Duration;

use ketlab_stand_ins::Fault;
use ketlab_stand_ins::ibm::Ibm;
use ketlab_stand_ins::qi::{Progress, QX_EMULATOR, Qi, RY_EMULATOR, TUNA_5, TUNA_9, TUNA_17};
use serde_json::{Value, json};

use super::{LOPSIDED, LOPSIDED_KEY, cqasm, merged};
use crate::client::Client;
use crate::support::{BELL, User, assert_mentions};

fn submit(user: &User, id: u64, circuit: &str, more: &Value) -> Value {
    let arguments = json!({ "circuit": circuit, "backend_type_id": id, "number_of_shots": 10 });
    user.call("qi_submit_circuit", &merged(arguments, more))
}

#[test]
fn every_key_order_and_layout_is_undone() {
    let (qi, ibm) = (Qi::start(), Ibm::start());
    let user = User::new().with_qi(&qi).with_ibm(&ibm);
    for id in [QX_EMULATOR, RY_EMULATOR, TUNA_9, TUNA_17] {
        let read = user.results(&submit(&user, id, LOPSIDED, &json!({ "transpile": true })));
        assert_eq!(read["logical_counts"], json!({ LOPSIDED_KEY: 10 }), "{read}");
    }
    for name in ["standin_eagle", "standin_heron"] {
        let arguments = json!({ "qasm": LOPSIDED, "backend_name": name, "shots": 10 });
        let read = user.results(&user.call("ibm_submit_circuit", &arguments));
        assert_eq!(read["logical_counts"], json!({ LOPSIDED_KEY: 10 }), "{read}");
        assert_eq!(
            read["results"][0]["registers"],
            json!({ "low": { "101": 10 }, "high": { "01": 10 } })
        );
    }
}

#[test]
fn results_are_keyed_as_each_backend_keys_them() {
    let qi = Qi::start();
    let user = User::new().with_qi(&qi);
    let circuit = cqasm("X q[2]\nSWAP q[2], q[0]\nb[1] = measure q[0]");
    for (id, key, words) in [
        (QX_EMULATOR, "0001", "q[0] rightmost"),
        (RY_EMULATOR, "1000", "q[0] leftmost"),
        (TUNA_9, "10", "classical bit"),
    ] {
        let read = user.results(&submit(&user, id, &circuit, &json!({ "raw_data": true })));
        assert_eq!(read["results"][0]["results"], json!({ key: 10 }), "{read}");
        assert_eq!(read["results"][0]["raw_data"], json!(vec![key; 10]));
        assert_eq!(read["logical_counts"], json!({ "10": 10 }));
        assert_mentions(read["key_convention"].as_str().unwrap(), &[words]);
        let idle = submit(&user, id, &cqasm("b[0] = measure q[1]"), &json!({}));
        assert_eq!(user.results(&idle)["logical_counts"], json!({ "00": 10 }));
    }
    assert!(qi.rows("files").iter().all(|file| file["compile_stage"] == "routing"));

    let twice = cqasm("X q[0]\nb[0] = measure q[0]\nX q[0]\nb[1] = measure q[0]");
    let read = |id| user.results(&submit(&user, id, &twice, &json!({})));
    assert_eq!(read(TUNA_9)["logical_counts"], json!({ "01": 10 }));
    assert!(read(QX_EMULATOR)["logical_counts"].is_null(), "its keys have lost the first outcome");
}

#[test]
fn a_routed_text_and_its_pauses_are_sent_as_they_are() {
    let qi = Qi::start();
    let user = User::new().with_qi(&qi);
    let text = cqasm("X90 q[1] // half\nwait(50) q[1]\nCZ q[3], q[1]\nb[0] = measure q[1]");
    for stage in ["routing", "none"] {
        submit(&user, TUNA_9, &text, &json!({ "compile_stage": stage }));
        assert_eq!(qi.rows("files").pop().unwrap()["content"], text);
    }
}

#[test]
fn a_job_that_would_fail_is_refused_before_anything_is_made() {
    let qi = Qi::start();
    let user = User::new().with_qi(&qi);
    let on = |body: &str| json!({ "circuit": cqasm(&format!("{body}\nb[0] = measure q[0]")) });
    let routed = |body| merged(on(body), &json!({ "compile_stage": "routing" }));
    let branching = format!("{BELL}if (c == 1) x q[0];");
    let cases: [(Value, &[&str]); 15] = [
        (on("Hh q[0]"), &["line 4", "Hh"]),
        (on("CNOT q[0], q[3]"), &["line 4", "qubits 0 and 3", "`transpile: true`"]),
        (routed("CZ q[0], q[3]"), &["line 4", "qubits 0 and 3"]),
        (routed("H q[0]"), &["line 4", "`H` is not native"]),
        (routed("ctrl.Z q[0], q[1]"), &["`ctrl` is not native"]),
        (on("H q[0]\nwait(9) q[0]"), &["line 5", "drop this pause"]),
        (json!({ "circuit": branching }), &["line 8", "classical control"]),
        (json!({ "circuit": "version 3.0\nqubit[10] q" }), &["10 qubits", "Tuna-9 has 9"]),
        (json!({ "circuit": "version 3.0" }), &["no qubits"]),
        (json!({ "number_of_shots": 131_073 }), &["131073", "131072"]),
        (json!({ "backend_type_id": TUNA_5 }), &["Tuna-5", "offline"]),
        (json!({ "backend_type_id": 99 }), &["no backend `99`", "Tuna-17 (id 7)"]),
        (json!({ "seed": 1 }), &["only emulated devices"]),
        (json!({ "name": "n".repeat(256) }), &["256", "255"]),
        (
            merged(on("reset q[0]"), &json!({ "backend_type_id": RY_EMULATOR })),
            &["only at the end"],
        ),
    ];
    for (change, words) in cases {
        let arguments = merged(json!({ "circuit": BELL, "backend_type_id": TUNA_9 }), &change);
        user.is_refused("qi_submit_circuit", &arguments, words);
    }
    assert_eq!(qi.server.count("POST /projects"), 0);
}

#[test]
fn a_job_with_no_counts_says_why() {
    let qi = Qi::start();
    let user = User::new().with_qi(&qi);
    let says = |submitted: &Value, status: &str, words: &[&str]| {
        let read = user.results(submitted);
        assert_eq!((&read["status"], read.get("results")), (&json!(status), None));
        assert_mentions(read["message"].as_str().unwrap(), words);
    };
    qi.set_progress(Progress::Hold("planned"));
    let waiting = submit(&user, TUNA_9, BELL, &json!({}));
    says(&waiting, "PLANNED", &["not finished"]);
    let cancelled = user.call("cancel_job", &json!({ "job_id": waiting["job_id"] }));
    assert_eq!(cancelled["parent_run_ids"], json!([waiting["run_id"]]));
    user.cannot_replay(&cancelled);
    says(&waiting, "CANCELLED", &["was cancelled"]);
    qi.set_progress(Progress::Fail("the fridge is warm"));
    says(&submit(&user, TUNA_9, BELL, &json!({})), "FAILED", &["failed", "the fridge is warm"]);
}

#[test]
fn the_least_busy_chip_works_and_is_large_enough() {
    let ibm = Ibm::start();
    let user = User::new().with_ibm(&ibm);
    let wide = |size| json!({ "qasm": format!("OPENQASM 3.0; qubit[{size}] q; x q[0];") });
    let small = user.call("ibm_submit_circuit", &wide(5));
    assert_eq!(small["backend"], "standin_small");
    assert_eq!(user.call("ibm_submit_circuit", &wide(6))["backend"], "standin_heron");
    user.is_refused("ibm_submit_circuit", &wide(999), &["no working IBM backend has 999"]);
    let paused = merged(wide(1), &json!({ "backend_name": "standin_paused" }));
    let waiting = user.call("ibm_submit_circuit", &paused);
    assert_mentions(&waiting["warnings"].to_string(), &["waits until", "maintenance"]);
    assert_eq!(ibm.jobs().len(), 3);

    let elsewhere = User::new().with_ibm(&ibm).results(&small);
    assert_eq!(elsewhere["results"][0]["counts"], json!({ "00001": 4096 }));
    assert_eq!((&elsewhere["parent_run_ids"], elsewhere.get("logical_counts")), (&json!([]), None));
}

#[test]
fn a_lost_record_does_not_lose_the_job() {
    let ibm = Ibm::start();
    let user = User::new().with_ibm(&ibm);
    user.save(".ketlab/journal/runs", "a file where the folder belongs");
    let error = user.try_call("ibm_submit_circuit", &json!({ "qasm": BELL })).unwrap_err();
    assert_mentions(&error, &[ibm.jobs()[0]["id"].as_str().unwrap(), "do not repeat"]);
}

#[test]
fn a_job_on_its_way_is_recorded_though_the_call_is_cancelled_and_the_server_ends() {
    let (qi, ibm) = (Qi::start(), Ibm::start());
    let cases = [
        (&qi.server, "PATCH /batch_jobs/*/enqueue", "qi_submit_circuit", crate::qi::bell(TUNA_9)),
        (&ibm.api, "POST /api/v1/jobs", "ibm_submit_circuit", json!({ "qasm": BELL, "shots": 9 })),
    ];
    crate::qi::each(cases, |(server, step, tool, arguments)| {
        let user = User::new().with_qi(&qi).with_ibm(&ibm);
        server.fail(step, 1, Fault::Delay(Duration::from_millis(500)));
        let mut client = Client::start(&user, &[]);
        let id = client.send("tools/call", &json!({ "name": tool, "arguments": arguments }));
        server.await_requests(step, 1);
        client.notify("notifications/cancelled", &json!({ "requestId": id }));
        drop(client.process.0.stdin.take());
        client.process.0.wait().unwrap();
        let listed = user.call("journal_list", &json!({}));
        assert_eq!((&listed["records"][0]["tool"], server.count(step)), (&json!(tool), 1));
    });
}
