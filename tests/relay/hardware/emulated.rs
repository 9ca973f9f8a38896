use serde_json::json;

use super::{LOPSIDED, LOPSIDED_KEY, cqasm, likeliest, merged, total};
use crate::support::{BELL, User};

#[test]
fn the_lists_offer_emulated_devices_with_no_account() {
    let user = User::new();
    let qi = user.call("qi_list_backends", &json!({}));
    let tuna = &qi["backends"][0];
    assert_eq!((&tuna["id"], &tuna["number_of_qubits"]), (&json!(9009), &json!(9)));
    assert_eq!(tuna["emulated"], true);
    assert_eq!(tuna["couplers"].as_array().unwrap().len(), 12);
    assert!(qi["service_error"]["error"].is_string() && qi["run_id"].is_null());

    let ibm = user.call("ibm_list_backends", &json!({ "source": "emulated" }));
    assert_eq!(ibm["backends"][0]["name"], "emulated_heavy_hex");
    assert!(ibm["service_error"].is_null());
    user.is_refused("ibm_list_backends", &json!({ "source": "real" }), &["QISKIT_IBM_TOKEN"]);
}

#[test]
fn a_tuna_job_is_submitted_checked_read_and_replayed() {
    let user = User::new();
    let arguments = json!({ "circuit": LOPSIDED, "backend_type_id": 9009, "transpile": true });
    let submitted = user.call("qi_submit_circuit", &arguments);
    assert_eq!((&submitted["status"], &submitted["emulated"]), (&json!("SUBMITTED"), &json!(true)));
    assert_eq!(submitted["number_of_shots"], 1024);
    let checked = user.call("qi_check_job", &json!({ "run_id": submitted["run_id"] }));
    assert_eq!(
        (&checked["status"], &checked["job_id"]),
        (&json!("COMPLETED"), &submitted["job_id"])
    );

    let read = user.results(&submitted);
    assert_eq!(read["parent_run_ids"], json!([submitted["run_id"]]));
    let counts = &read["logical_counts"];
    assert_eq!((likeliest(counts), total(counts)), (LOPSIDED_KEY, 1024));
    assert!(counts[LOPSIDED_KEY].as_u64() < Some(1024), "there is noise");
    user.reproduces(&read);
    user.cannot_replay(&submitted);

    let again =
        user.call("qi_submit_circuit", &merged(arguments, &json!({ "seed": submitted["seed"] })));
    assert_ne!(again["job_id"], submitted["job_id"]);
    assert_eq!(user.results(&again)["results"], read["results"]);

    let job = json!({ "job_id": submitted["job_id"] });
    user.is_refused("cancel_job", &job, &["emulated", "too late"]);
    User::new().is_refused("qi_get_results", &job, &["no emulated job"]);
    user.is_refused("ibm_check_job", &json!({ "run_id": submitted["run_id"] }), &["qi_ tools"]);
    user.is_refused("qi_check_job", &json!({ "run_id": read["run_id"] }), &["not a submission"]);
    let mixed = merged(job, &json!({ "run_id": again["run_id"] }));
    user.is_refused("qi_check_job", &mixed, &["that is not job"]);
}

#[test]
fn the_heavy_hex_chip_gives_each_register_by_name() {
    let user = User::new();
    user.save("circuit.qasm", LOPSIDED);
    let arguments = json!({ "path": "circuit.qasm", "backend_name": "emulated_heavy_hex" });
    let submitted = user.call("ibm_submit_circuit", &arguments);
    assert_eq!(
        user.call("ibm_check_job", &json!({ "job_id": submitted["job_id"] }))["status"],
        "DONE"
    );
    let read = user.results(&submitted);
    let result = &read["results"][0];
    assert_eq!((likeliest(&result["counts"]), total(&result["counts"])), (LOPSIDED_KEY, 4096));
    assert_eq!(likeliest(&result["registers"]["low"]), "101");
    assert_eq!(likeliest(&result["registers"]["high"]), "01");
    user.reproduces(&read);
}

#[test]
fn a_circuit_with_no_measurement_has_every_qubit_measured() {
    let user = User::new();
    let submitted = user
        .call("qi_submit_circuit", &json!({ "circuit": cqasm("X q[1]"), "backend_type_id": 9017 }));
    assert!(submitted["warnings"][0].as_str().unwrap().contains("measures nothing"));
    assert_eq!(likeliest(&user.results(&submitted)["logical_counts"]), "0010");
}

#[test]
fn a_real_device_that_cannot_be_reached_is_never_replaced() {
    let user = User::new();
    let to_tuna = json!({ "circuit": BELL, "backend_type_id": 6 });
    user.is_refused("qi_submit_circuit", &to_tuna, &["ketlab login qi"]);
    user.is_refused("ibm_submit_circuit", &json!({ "qasm": BELL }), &["QISKIT_IBM_TOKEN"]);
    assert_eq!(user.call("journal_list", &json!({}))["records"], json!([]));
}
