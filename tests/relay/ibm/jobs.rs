//! Backends, and jobs from submission to results.

use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};
use ketlab_stand_ins::{Fault, Response};
use serde_json::{Value, json};

use super::{Bench, JOB, RESULTS, SUBMIT};
use crate::support::{BELL, assert_mentions};

fn ghz(n_qubits: usize) -> String {
    let last = n_qubits - 1;
    format!(
        "OPENQASM 3.0; include \"stdgates.inc\"; qubit[{n_qubits}] q; bit[{n_qubits}] c; h q[0]; \
         for int i in [1:{last}] {{ cx q[0], q[i]; }} c = measure q;"
    )
}

/// The results of a finished job that ketlab did not submit, if the service gives `body` for them.
fn foreign_results(bench: &mut Bench, body: &Value) -> Result<Value, String> {
    let job =
        json!({ "id": "foreign", "backend": "elsewhere", "state": { "status": "Completed" } });
    bench.ibm.api.mend();
    bench.ibm.api.fail(JOB, 1, Fault::Reply(Response::json(200, &job)));
    bench.ibm.api.fail(RESULTS, 1, Fault::Reply(Response::json(200, body)));
    Ok(bench.about("ibm_get_results", "foreign")?["results"].take())
}

#[test]
fn backends_are_listed_with_their_status() {
    let fields = ["name", "num_qubits", "operational", "pending_jobs", "status_msg"];
    let listed = Bench::new().list().unwrap();
    let listed: Vec<_> = listed.iter().map(|backend| fields.map(|field| &backend[field])).collect();
    let expected = json!([
        ["standin_eagle", 28, true, 40, "active"],
        ["standin_heron", 156, true, 12, "active"],
        ["standin_paused", 156, true, 0, "maintenance"],
        ["standin_small", 5, true, 3, "active"],
    ]);
    assert_eq!(json!(listed), expected);
}

#[test]
fn circuits_run_on_the_least_busy_backend_that_works_and_fits_or_on_the_one_named() {
    let mut bench = Bench::new();
    for (n_qubits, named, backend) in
        [(5, "", "standin_small"), (7, "", "standin_heron"), (9, "standin_eagle", "standin_eagle")]
    {
        let arguments = json!({ "qasm": ghz(n_qubits), "backend_name": named, "shots": 200 });
        let submitted = bench.call("ibm_submit_circuit", &arguments).unwrap();
        assert_eq!(submitted["backend"], backend);
        // Another process has only the id.
        let done = bench.user.call("ibm_get_results", &json!({ "job_id": submitted["job_id"] }));
        assert_eq!(done["status"], "DONE", "{done}");
        let keys: Vec<_> =
            done["results"][0]["counts"].as_object().unwrap().keys().cloned().collect();
        assert_eq!(keys, ["0".repeat(n_qubits), "1".repeat(n_qubits)]);
        assert_eq!(done["results"][0]["total_shots"], 200);
    }
    let tags: Vec<_> =
        bench.ibm.api.requests(SUBMIT).iter().map(|sent| sent.json()["tags"].take()).collect();
    assert!(tags[0] != tags[1] && tags[1] != tags[2]);
    for request in bench.ibm.api.requests("*") {
        assert_eq!(
            ["accept", "content-type"].map(|name| request.header(name)),
            [Some("application/json"); 2]
        );
    }
    let unknown = json!({ "qasm": BELL, "backend_name": "../jobs" });
    assert_mentions(&bench.call("ibm_submit_circuit", &unknown).unwrap_err(), &["standin_heron"]);
}

#[test]
fn every_register_comes_back_in_declared_order_in_both_encodings() {
    let qasm = "OPENQASM 2.0; include \"qelib1.inc\"; qreg q[4]; creg z[2]; creg wide[70]; creg a[1]; \
                x q[0]; x q[1]; x q[2]; measure q[0] -> z[0]; measure q[1] -> wide[69]; \
                measure q[2] -> wide[2]; measure q[3] -> a[0];";
    let key = format!("01{}10001", "0".repeat(66));
    let mut bench = Bench::new();
    for qiskit_encoding in [false, true] {
        bench.ibm.set(|settings| settings.qiskit_encoding = qiskit_encoding);
        let submitted =
            bench.call("ibm_submit_circuit", &json!({ "qasm": qasm, "shots": 3 })).unwrap();
        let done = bench.about("ibm_get_results", submitted["job_id"].as_str().unwrap()).unwrap();
        assert_eq!(done["results"][0]["counts"], json!({ &key: 3 }), "{done}");
    }
}

#[test]
fn each_state_has_its_status_and_reason() {
    let mut bench = Bench::new();
    bench.ibm.set(|settings| settings.hold_jobs = true);
    let id = bench.submit().unwrap();
    for (state, status, message) in [
        (json!({ "status": "Queued" }), "QUEUED", ""),
        (json!({ "status": "RUNNING" }), "RUNNING", ""),
        (json!({ "status": "Warming up" }), "Warming up", ""),
        (json!({ "status": "cancelled" }), "CANCELLED", ""),
        (
            json!({ "status": "Failed", "reason": "No such gate", "reason_code": 1517 }),
            "ERROR",
            "No such gate",
        ),
        (json!({ "status": "Cancelled", "reason_code": 1305 }), "ERROR", "Ran too long"),
        (json!({ "status": "CANCELLED", "reasonCode": "1305" }), "ERROR", "Ran too long"),
    ] {
        bench.ibm.set_state(&id, state);
        for tool in ["ibm_check_job", "ibm_get_results"] {
            let reply = bench.about(tool, &id).unwrap();
            assert_eq!(reply["status"], status);
            assert_mentions(&reply.to_string(), &[message]);
        }
    }
    assert_eq!(bench.ibm.api.count(RESULTS), 0);

    bench.ibm.set_state(&id, json!({ "status": "Running" }));
    bench.ibm.finish_jobs();
    let done = bench.about("ibm_check_job", &id).unwrap();
    assert_eq!(
        [&done["status"], &done["timestamps"]["finished"]],
        ["DONE", "2026-01-01T12:00:09Z"]
    );
    assert_eq!(done["usage"]["qpu_charge_time_seconds"].as_f64(), Some(3.0));
    assert_mentions(&bench.about("cancel_job", &id).unwrap_err(), &["too late"]);
}

#[test]
fn results_that_are_damaged_or_too_large_are_refused_with_the_cause() {
    let packed = |bytes: &[u8]| {
        let mut zipped = ZlibEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(bytes).unwrap();
        let array = json!({ "__type__": "ndarray", "__value__": BASE64_STANDARD.encode(zipped.finish().unwrap()) });
        json!({ "array": array, "num_bits": 2 })
    };
    let samples = |samples: &[&str], n_bits: u64| json!({ "samples": samples, "num_bits": n_bits });
    let mut bench = Bench::new();
    for (data, cause) in [
        (json!({ "c": samples(&["0x4"], 2) }), "hexadecimal number of 2 bits"),
        (json!({ "c": samples(&["0x100"], 8) }), "hexadecimal number of 8 bits"),
        (json!({ "c": samples(&["11"], 8) }), "hexadecimal"),
        (json!({ "c": samples(&["0x1"], u64::MAX) }), "past 128 MiB"),
        (json!({ "c": samples(&["0x1"], 1), "d": samples(&[], 1) }), "different numbers of shots"),
        (json!({ "evs": [0.5] }), "only a sampler's results"),
        (json!({ "c": packed(b"\x93NUMPY\x01\x00\xff\xff") }), "not a NumPy array"),
        // The first register leaves room for 8 bytes.
        (json!({ "c": samples(&["0x0"], (1 << 30) - 64), "d": packed(&[0; 9]) }), "`d` takes"),
    ] {
        let body = json!({ "results": [{ "data": data }] });
        assert_mentions(&foreign_results(&mut bench, &body).unwrap_err(), &[cause]);
    }
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_replies_in_both_encodings_give_the_same_counts() {
    let folder = Path::new(&std::env::var_os("KETLAB_CORPUS").unwrap()).join("hardware/ibm");
    let mut bench = Bench::new();
    for file in ["results.json", "results-qiskit-encoding.json"] {
        let body = serde_json::from_slice(&std::fs::read(folder.join(file)).unwrap()).unwrap();
        let results = foreign_results(&mut bench, &body).unwrap();
        assert_eq!(
            results[0]["counts"],
            json!({ "011": 1, "100": 3, "101": 1, "111": 3 }),
            "{file}"
        );
    }
}
