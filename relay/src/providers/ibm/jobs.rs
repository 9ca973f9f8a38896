//! A job after its submission: its state, its results, and cancelling it.

use std::time::Duration;

use serde_json::Value;
use sim_core::Failure;
use sim_core::hardware::{JobState, Measured, Status};

use super::results::decode;
use super::session::{Session, explanation, words};
use crate::providers::web::{Fault, Method, Request};

/// The reason code of a job that IBM cancelled because it reached its `cost`.
const RAN_TOO_LONG: &str = "1305";
/// A state is worth having without its metrics, so they get little time.
const METRICS_TIMEOUT: Duration = Duration::from_secs(2);

pub fn state(session: Session, id: &str) -> Result<JobState, Failure> {
    let job = job(session, id)?;
    let hasty = Session { web: session.web.within(METRICS_TIMEOUT), ..session };
    let metrics: Value = hasty.get(&["jobs", id, "metrics"]).unwrap_or_default();
    let (times, usage) = (&metrics["timestamps"], &metrics["usage"]);
    let state = &job["state"];
    let mut message = explanation(&state["reason"], reason_code(&job), &state["reason_solution"]);
    if ran_too_long(&job) {
        message = format!("Cancelled - Ran too long: {message}");
    }
    Ok(JobState {
        status: status(session, &job)?,
        backend: words(&job["backend"]),
        message,
        created: words(&times["created"]).or_else(|| words(&job["created"])),
        queued: None,
        running: words(&times["running"]),
        finished: words(&times["finished"]),
        qpu_seconds: usage["qpu_charge_time_seconds"].as_f64(),
    })
}

pub fn results(session: Session, id: &str) -> Result<Vec<Measured>, Failure> {
    let reply =
        session.successful(session.read(&about(session, Method::GET, id, &["results"])?)?)?;
    if reply.status == 204 {
        let problem = format!("job {id} has no results yet; ask again in a moment");
        return Err(session.web.failure("no_results", problem));
    }
    decode(&reply.json()?).map_err(|problem| reply.unexpected(problem))
}

pub fn cancel(session: Session, id: &str) -> Result<(), Failure> {
    let request = about(session, Method::POST, id, &["cancel"])?;
    let mut may_repeat = true;
    loop {
        let failure = match session.send(&request) {
            Ok(reply) if reply.is_success() => return Ok(()),
            Ok(reply) if reply.status == 409 => {
                let refusal = session.refusal(&reply);
                return Err(Failure::new(
                    "too_late",
                    format!("it is too late to cancel job {id}. {refusal}"),
                ));
            }
            Ok(reply) if reply.status >= 500 => session.refusal(&reply),
            Ok(reply) => return Err(session.refusal(&reply)),
            Err(Fault::NotSent(failure)) => return Err(failure),
            Err(Fault::Unknown(failure)) => failure,
        };
        // The job's state shows whether the request took effect.
        match job(session, id).and_then(|job| status(session, &job)) {
            Ok(Status::Cancelled) => return Ok(()),
            Ok(_) if may_repeat => may_repeat = false,
            _ => return Err(failure),
        }
    }
}

fn about(session: Session, method: Method, id: &str, rest: &[&str]) -> Result<Request, Failure> {
    session.request(method, &[&["jobs", id], rest].concat())
}

fn job(session: Session, id: &str) -> Result<Value, Failure> {
    session.fetch(&about(session, Method::GET, id, &[])?.query("exclude_params", true))
}

fn status(session: Session, job: &Value) -> Result<Status, Failure> {
    let word = words(&job["state"]["status"]).or_else(|| words(&job["status"]));
    let word = word.ok_or_else(|| session.web.failure("bad_reply", "the job has no status"))?;
    Ok(match &*word.to_lowercase() {
        _ if ran_too_long(job) => Status::Failed,
        "queued" => Status::Queued,
        "running" => Status::Running,
        "completed" => Status::Done,
        "failed" => Status::Failed,
        "cancelled" => Status::Cancelled,
        _ => Status::Other(word),
    })
}

fn reason_code(job: &Value) -> &Value {
    let state = &job["state"];
    if state["reason_code"].is_null() { &state["reasonCode"] } else { &state["reason_code"] }
}

fn ran_too_long(job: &Value) -> bool {
    let says =
        |word: &Value, wanted| word.as_str().is_some_and(|word| word.eq_ignore_ascii_case(wanted));
    says(&job["status"], "Cancelled - Ran too long")
        || (says(&job["state"]["status"], "Cancelled")
            && words(reason_code(job)).as_deref() == Some(RAN_TOO_LONG))
}
