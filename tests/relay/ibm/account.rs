//! Which credentials are used, where they go, and how long a token is kept.

use ketlab_stand_ins::ibm::{API_KEY, CRN};
use ketlab_stand_ins::{Fault, Response, Server};
use serde_json::{Value, json};

use super::{BACKENDS, Bench, JOB, SUBMIT};
use crate::support::assert_mentions;

const FILE: &str = ".qiskit/qiskit-ibm.json";

fn without_variables() -> Bench {
    Bench::with(|user| user.with("QISKIT_IBM_TOKEN", "").with("QISKIT_IBM_INSTANCE", ""))
}

fn account(token: &str, instance: &str) -> Value {
    json!({ "channel": "ibm_quantum_platform", "token": token, "instance": instance })
}

#[test]
fn without_usable_credentials_the_error_says_how_to_set_them_and_nothing_is_sent() {
    let mut bench = without_variables();
    let how = ["QISKIT_IBM_TOKEN", "QISKIT_IBM_INSTANCE", "save_account"];
    assert_mentions(&bench.submit().unwrap_err(), &how);
    for (file, cause) in [
        (json!({ "default": account(API_KEY, "my-instance") }).to_string(), "no instance CRN"),
        (json!({ "default": account("", CRN) }).to_string(), "no `token`"),
        (json!({ "work": account(API_KEY, CRN) }).to_string(), "is_default_account"),
        (
            json!({ "default": { "channel": "ibm_quantum", "token": API_KEY } }).to_string(),
            "closed",
        ),
        (json!(API_KEY).to_string(), "not a JSON object"),
        (format!("{{\"default\": {{\"token\": \"{API_KEY}"), "line 1"),
    ] {
        bench.user.save(FILE, file);
        assert_mentions(&bench.list().unwrap_err(), &[&how[..], &[cause]].concat());
    }
    assert_eq!((bench.ibm.iam.count("*"), bench.ibm.api.count("*")), (0, 0));
}

#[test]
fn the_environment_comes_first_then_the_marked_account_then_the_default_names() {
    let (good, bad) = (account(API_KEY, CRN), account("a-key-that-is-unknown", CRN));
    let mut marked = good.clone();
    marked["is_default_account"] = true.into();
    let closed =
        json!({ "channel": "ibm_quantum", "token": "an-old-key", "is_default_account": true });

    let mut bench = without_variables();
    for file in [
        json!({ "default": bad, "mine": marked }),
        json!({ "default-ibm-quantum-platform": bad, "default": good }),
        json!({ "default-ibm-cloud": bad, "default-ibm-quantum-platform": good }),
        json!({ "default": closed, "default-ibm-cloud": good }),
    ] {
        let text = format!("\u{feff}{file:#}").replace('\n', "\r\n");
        let path = bench.user.save(FILE, &text);
        assert_eq!(bench.list().unwrap().len(), 4, "{file}");
        assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    }
    bench.user.save(FILE, json!({ "default": bad }).to_string());
    assert_mentions(
        &bench.list().unwrap_err(),
        &["BXNIM0415E", "account `default`", "QISKIT_IBM_TOKEN"],
    );

    let mut bench = Bench::new();
    bench.user.save(FILE, json!({ "default": bad }).to_string());
    bench.list().unwrap();
}

#[test]
fn a_token_is_kept_until_it_is_old_or_rejected() {
    let mut bench = Bench::new();
    assert_eq!(bench.ibm.iam.count("*"), 0);
    let id = bench.submit().unwrap();
    assert_eq!(bench.ibm.iam.count("*"), 1);

    bench.ibm.expire_tokens();
    bench.list().unwrap();
    assert_eq!(bench.ibm.iam.count("*"), 2);

    bench.ibm.api.fail(SUBMIT, 1, Fault::Reply(Response::empty(401)));
    bench.submit().unwrap();
    assert_eq!((bench.ibm.iam.count("*"), bench.ibm.jobs().len()), (3, 2));

    bench.ibm.set(|settings| settings.token_seconds = 1);
    bench.ibm.api.fail(JOB, 2, Fault::Reply(Response::empty(401)));
    assert_mentions(&bench.about("ibm_check_job", &id).unwrap_err(), &["401", "check the API key"]);
    assert_eq!((bench.ibm.iam.count("*"), bench.ibm.api.count(JOB)), (4, 2));

    // Past 80% of the token's life, it is renewed with no 401 to prompt that.
    std::thread::sleep(std::time::Duration::from_millis(810));
    bench.ibm.set(|settings| settings.token_seconds = 3600);
    bench.about("ibm_check_job", &id).unwrap();
    assert_eq!((bench.ibm.iam.count("*"), bench.ibm.api.count(JOB)), (5, 3));
}

#[test]
fn a_secret_that_a_service_echoes_is_hidden() {
    let mut bench = Bench::new();
    let echo = json!({ "errorMessage": format!("no key {API_KEY}") });
    bench.ibm.iam.fail("*", 1, Fault::Reply(Response::json(400, &echo)));
    assert_mentions(&bench.list().unwrap_err(), &["no key [hidden]"]);

    let id = bench.submit().unwrap();
    let token = bench.ibm.api.requests(SUBMIT)[0].bearer().unwrap().to_owned();
    for status in [200, 403] {
        bench.ibm.api.fail(
            BACKENDS,
            1,
            Fault::Reply(Response::text(status, &format!("<p>{token}</p>"))),
        );
        assert_mentions(&bench.list().unwrap_err(), &["<p>[hidden]</p>"]);
    }
    bench.ibm.set_state(&id, json!({ "status": "Failed", "reason": format!("{token} expired") }));
    assert_eq!(bench.about("ibm_check_job", &id).unwrap()["message"], "[hidden] expired");
    assert!(!format!("{:?}", bench.ibm.api.requests("*")).contains(API_KEY));
}

#[test]
fn credentials_follow_no_redirect_and_leave_loopback_only_over_https() {
    let elsewhere = Server::refusing();
    let mut bench = Bench::new();
    let redirect = Response::empty(307).header("Location", &elsewhere.url());
    bench.ibm.iam.fail("*", 1, Fault::Reply(redirect));
    assert_mentions(&bench.list().unwrap_err(), &["307", "no redirect"]);

    // Were the request sent, the proxy would get it.
    let mut bench = Bench::with(|user| {
        user.with("KETLAB_IAM_URL", "http://iam.invalid").with("HTTP_PROXY", &elsewhere.url())
    });
    assert_mentions(&bench.list().unwrap_err(), &["must be HTTPS"]);
    assert_eq!(elsewhere.count("*"), 0);
}

#[test]
fn loopback_needs_no_certificates_and_one_connection_serves_many_calls() {
    let mut bench =
        Bench::with(|user| user.with("SSL_CERT_FILE", "none").with("SSL_CERT_DIR", "none"));
    for _ in 0..20 {
        assert_mentions(
            &bench.about("ibm_check_job", "unknown").unwrap_err(),
            &["404", "Job not found"],
        );
    }
    // A connection may be a moment late in returning to the pool.
    assert!(bench.ibm.api.requests("*").iter().all(|request| request.connection < 5));
}
