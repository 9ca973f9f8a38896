//! From a circuit to a judged result. Every call is a process of its own, so each step also shows
//! that a job survives a restart.

mod comparing;
mod emulated;
mod services;
mod transpiling;

use serde_json::{Value, json};

use crate::support::{User, assert_mentions};

/// Gives 01101 on every shot, which no other order of its bits is. Its three gates on pairs form a
/// triangle, so every chip needs a swap, and one bit is never written.
const LOPSIDED: &str = "OPENQASM 3.0; include \"stdgates.inc\"; qubit[2] a; qubit[2] d; \
    bit[3] low; bit[2] high; x a[0]; cx a[0], a[1]; cx a[1], d[1]; cx d[1], a[0]; x d[0]; \
    low[0] = measure d[1]; low[1] = measure a[0]; low[2] = measure d[0]; high[0] = measure a[1];";
const LOPSIDED_KEY: &str = "01101";

fn cqasm(body: &str) -> String {
    format!("version 3.0\nqubit[4] q\nbit[2] b\n{body}\n")
}

fn likeliest(counts: &Value) -> &str {
    counts.as_object().unwrap().iter().max_by_key(|(_, count)| count.as_u64()).unwrap().0
}

fn total(counts: &Value) -> u64 {
    counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum()
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

impl User {
    #[track_caller]
    fn is_refused(&self, tool: &str, arguments: &Value, words: &[&str]) {
        assert_mentions(&self.try_call(tool, arguments).unwrap_err(), words);
    }

    /// Of the job that `submitted` tells of.
    #[track_caller]
    fn results(&self, submitted: &Value) -> Value {
        let tool = format!("{}_get_results", submitted["provider"].as_str().unwrap());
        self.call(&tool, &json!({ "job_id": submitted["job_id"] }))
    }

    #[track_caller]
    fn reproduces(&self, result: &Value) {
        let replay = self.call("journal_replay", &json!({ "run_id": result["run_id"] }));
        assert_eq!(replay["verdict"], "reproduced", "{replay}");
    }

    #[track_caller]
    fn cannot_replay(&self, result: &Value) {
        let arguments = json!({ "run_id": result["run_id"] });
        self.is_refused("journal_replay", &arguments, &["cannot be replayed"]);
    }
}
