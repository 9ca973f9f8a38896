//! IBM Quantum, against its stand-in.

mod account;
mod faults;
mod jobs;

use ketlab_stand_ins::ibm::{API_KEY, Ibm, TOKEN_PREFIX};
use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{BELL, User};

const BACKENDS: &str = "GET /api/v1/backends";
const SUBMIT: &str = "POST /api/v1/jobs";
const LOOK_UP: &str = "GET /api/v1/jobs";
const JOB: &str = "GET /api/v1/jobs/*";
const RESULTS: &str = "GET /api/v1/jobs/*/results";
const CANCEL: &str = "POST /api/v1/jobs/*/cancel";

/// One MCP server with a stand-in of its own. No reply, and at the end no record, may hold a secret.
struct Bench {
    ibm: Ibm,
    client: Client,
    user: User,
}

impl Bench {
    fn new() -> Self {
        Self::with(|user| user)
    }

    fn with(change: impl FnOnce(User) -> User) -> Self {
        let ibm = Ibm::start();
        let user = change(User::new().with_ibm(&ibm));
        Self { client: Client::start(&user, &[]), ibm, user }
    }

    /// Requests time out after a second.
    fn impatient() -> Self {
        Self::with(|user| user.with("KETLAB_CEILING_REQUEST_SECONDS", "1"))
    }

    /// A failure is given as its JSON text.
    fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value, String> {
        let outcome = self.client.call(tool, arguments);
        assert_no_secret(&format!("{outcome:?}"));
        outcome.map_err(|failure| failure.to_string())
    }

    fn list(&mut self) -> Result<Vec<Value>, String> {
        let mut listed = self.call("ibm_list_backends", &json!({ "source": "real" }))?;
        Ok(serde_json::from_value(listed["backends"].take()).unwrap())
    }

    /// A Bell circuit's job id.
    fn submit(&mut self) -> Result<String, String> {
        let submitted = self.call("ibm_submit_circuit", &json!({ "qasm": BELL, "shots": 64 }))?;
        Ok(submitted["job_id"].as_str().unwrap().to_owned())
    }

    fn about(&mut self, tool: &str, job_id: &str) -> Result<Value, String> {
        self.call(tool, &json!({ "job_id": job_id }))
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        for record in std::fs::read_dir(self.user.journal().join("runs")).into_iter().flatten() {
            assert_no_secret(&std::fs::read_to_string(record.unwrap().path()).unwrap());
        }
    }
}

fn assert_no_secret(text: &str) {
    assert!(!text.contains(API_KEY) && !text.contains(TOKEN_PREFIX), "a secret is in {text}");
}
