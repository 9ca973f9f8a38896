//! The MCP door, on the wire.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{BELL, SLOW, User};

fn tools(client: &mut Client) -> Vec<Value> {
    client.request("tools/list", &json!({}))["result"]["tools"].as_array().unwrap().clone()
}

#[test]
fn every_tool_has_inlined_schemas_and_all_annotations() {
    let user = User::new();
    for tool in tools(&mut Client::start(&user, &[])) {
        assert!(tool["description"].as_str().unwrap().len() > 40, "{tool}");
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            assert_eq!(schema["type"], "object");
            assert!(schema["oneOf"].is_null() && !schema.to_string().contains("$ref"), "{schema}");
        }
        assert_eq!(tool["inputSchema"]["additionalProperties"], false);
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            assert!(tool["annotations"][hint].is_boolean(), "{tool}");
        }
    }
}

#[test]
fn a_toolset_that_is_not_chosen_is_neither_listed_nor_run() {
    let user = User::new();
    let mut client = Client::start(&user, &["--toolsets", "journal", "--read-only"]);
    let names: Vec<_> = tools(&mut client).iter().map(|tool| tool["name"].clone()).collect();
    assert_eq!(names, ["journal_list", "journal_get", "journal_replay"]);
    assert_eq!(client.request("tools/call", &json!({ "name": "health" }))["error"]["code"], -32602);
}

#[test]
fn a_slow_call_reports_progress_blocks_nothing_and_can_be_cancelled() {
    let user = User::new();
    let mut client = Client::start(&user, &[]);
    let call = json!({ "name": "run_circuit", "arguments": { "qasm": SLOW }, "_meta": { "progressToken": "p" } });
    let slow = client.send("tools/call", &call);
    let [first, second] = [(); 2].map(|()| client.next_message()["params"].take());
    assert_eq!(first["progressToken"], "p");
    assert!(first["progress"].as_f64() < second["progress"].as_f64());
    assert!(second["progress"].as_f64() < second["total"].as_f64());

    assert_eq!(client.call("health", &json!({})).unwrap()["status"], "ok");
    let bell = client.call("run_circuit", &json!({ "qasm": BELL })).unwrap();
    client.notify("notifications/cancelled", &json!({ "requestId": slow }));
    let records = client.call("journal_list", &json!({})).unwrap()["records"].take();
    assert_eq!((records.as_array().unwrap().len(), &records[0]["run_id"]), (1, &bell["run_id"]));
    drop(client.process.0.stdin.take());
    assert!(client.process.0.wait().unwrap().success());
}

#[test]
fn a_cancelled_call_gives_its_memory_to_the_one_that_waits() {
    let user = User::new();
    let limits =
        Client::start(&user, &["--ceiling-max-memory-mb", "120"]).call("system_limits", &json!({}));
    assert_eq!(limits.unwrap()["max_qubits_dense"], 22, "the ceiling has room for one such run");
    let mut client = Client::start(&user, &["--ceiling-max-memory-mb", "120"]);
    let call = json!({ "name": "run_circuit", "arguments": { "qasm": SLOW }, "_meta": { "progressToken": 1 } });
    let slow = client.send("tools/call", &call);
    client.next_message();
    let short = |seconds: f64| json!({ "qasm": SLOW.replace("2000", "1"), "max_seconds": seconds });
    assert_eq!(client.call("run_circuit", &short(1.0)).unwrap_err()["code"], "out_of_time");
    client.notify("notifications/cancelled", &json!({ "requestId": slow }));
    client.call("run_circuit", &short(20.0)).unwrap();
}

#[test]
fn records_are_resources() {
    let user = User::new();
    let run_id = user.call("run_circuit", &json!({ "qasm": BELL }))["run_id"].take();
    let mut client = Client::start(&user, &[]);
    let uri = client.request("resources/list", &json!({}))["result"]["resources"][0]["uri"].take();
    let read = client.request("resources/read", &json!({ "uri": uri }));
    let record: Value =
        serde_json::from_str(read["result"]["contents"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(record["run_id"], run_id);
}
