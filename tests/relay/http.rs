//! The HTTP door and its guards, on loopback.

use serde_json::{Value, json};

use crate::support::{BELL, Relay, User, assert_mentions};

/// The status and the body. With a body the request is a POST.
fn fetch(
    relay: &Relay,
    path: &str,
    headers: &[(&str, &str)],
    body: Option<&Value>,
) -> (u16, String) {
    let agent =
        ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let method = if body.is_some() { "POST" } else { "GET" };
    let request =
        ureq::http::Request::builder().method(method).uri(format!("{}{path}", relay.origin));
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let mut response =
        agent.run(request.body(body.map(Value::to_string).unwrap_or_default()).unwrap()).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

#[test]
fn the_api_wants_the_secret_and_its_own_host_and_origin() {
    let user = User::new();
    let relay = user.serve();
    assert!(relay.origin.starts_with("http://127.0.0.1:"));
    let bearer = format!("Bearer {}", relay.secret);
    let secret = ("Authorization", bearer.as_str());
    let status = |path, headers: &[_]| fetch(&relay, path, headers, None).0;
    assert_eq!(status("/api/health", &[secret, ("Origin", &relay.origin)]), 200);
    for path in ["/api/health", "/api/records", "/api/other"] {
        assert_eq!(status(path, &[]), 401);
        assert_eq!(status(path, &[("Authorization", "Bearer 00")]), 401);
    }
    for path in ["/", "/api/health"] {
        for foreign in
            [("Host", "rebound.example"), ("Origin", "http://other.example"), ("Origin", "null")]
        {
            assert_eq!(status(path, &[secret, foreign]), 403, "{foreign:?}");
        }
    }
    assert_eq!(status("/../Cargo.toml", &[]), 404);
    assert_eq!(status("/api/records/..%2F..%2Fledger.txt", &[secret]), 400);
    let (status, page) = fetch(&relay, "/", &[], None);
    assert!(status == 200 && !page.contains(&relay.secret));
}

#[test]
fn tools_run_over_http_but_never_read_a_path() {
    let user = User::new();
    let relay = user.serve();
    let bearer = format!("Bearer {}", relay.secret);
    let call =
        |body| fetch(&relay, "/api/tools/run_circuit", &[("Authorization", &bearer)], Some(&body));
    let (status, text) = call(json!({ "qasm": BELL }));
    assert_eq!(status, 200);
    assert!(user.record_path(&serde_json::from_str::<Value>(&text).unwrap()["run_id"]).exists());
    let (status, text) = call(json!({ "path": user.save("bell.qasm", BELL) }));
    assert_eq!(status, 400);
    assert_mentions(&text, &["`path`", "give the text"]);
}
