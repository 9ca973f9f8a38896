//! Queues a job exactly once.
//!
//! The API has no idempotency key, so each submission gets a tag of its own. When a reply leaves open
//! whether the job was made, the tag is looked up, and the job is sent again only if it is not there.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use sim_core::Failure;
use sim_core::hardware::Job;

use super::jobs;
use super::session::{Session, words};
use crate::providers::web::{Fault, Method, Request};

const MAX_SENDS: u32 = 3;
/// A new job may take a moment to be listed.
const LOOKS: u32 = 4;

/// What one POST came to.
enum Outcome {
    Queued(String),
    /// There is no job, and another try will not help.
    Refused(Failure),
    /// There is no job, and another try may help, after this wait.
    Deferred(Failure, Option<Duration>),
    /// The service has finished with the request, and may have made the job.
    Unclear(Failure, Option<Duration>),
    /// The service may have made the job, or may yet make it.
    Pending(Failure),
}

pub fn submit(session: Session, backend: &str, job: &Job) -> Result<String, Failure> {
    let mut unique = [0; 12];
    getrandom::fill(&mut unique).map_err(Failure::internal)?;
    let tag = format!("ketlab-{}", hex::encode(unique));
    let request = session.request(Method::POST, &["jobs"])?.json(json!({
        "program_id": "sampler",
        "backend": backend,
        "tags": [tag],
        "cost": job.max_qpu_seconds,
        "params": { "version": 2, "support_qiskit": false, "pubs": [[job.text, null, job.shots]] },
    }));

    let (started, mut sends, mut was_unclear) = (Instant::now(), 0, false);
    let failure = loop {
        sends += 1;
        let (failure, wait) = match attempt(session, &request, &tag, was_unclear) {
            Outcome::Queued(id) => return Ok(id),
            Outcome::Refused(failure) => break failure,
            Outcome::Deferred(failure, wait) => (failure, wait),
            Outcome::Pending(failure) => return Err(unknown(&failure, &tag)),
            Outcome::Unclear(failure, wait) => {
                was_unclear = true;
                (failure, wait)
            }
        };
        let wait = wait.unwrap_or_default().max(session.web.backoff(sends));
        if sends == MAX_SENDS || !session.web.has_time(started, wait) {
            break failure;
        }
        if let Err(cancelled) = session.web.pause(wait) {
            break cancelled;
        }
    };
    let outcome = if was_unclear {
        format!("IBM lists no job with this submission's tag, {tag}")
    } else {
        "No job was queued".to_owned()
    };
    Err(Failure { message: format!("{failure}. {outcome}."), ..failure })
}

/// One POST, and a look for the tag if that leaves the outcome open.
fn attempt(session: Session, request: &Request, tag: &str, was_unclear: bool) -> Outcome {
    let (session, _step) = match session.web.see_through() {
        Ok((web, step)) => (Session { web, ..session }, step),
        Err(cancelled) => return Outcome::Refused(cancelled),
    };
    let outcome = match post(session, request) {
        Outcome::Pending(failure) => {
            look_for(session, tag).ok().flatten().map_or(Outcome::Pending(failure), Outcome::Queued)
        }
        Outcome::Unclear(failure, wait) => match look_for(session, tag) {
            Ok(Some(id)) => Outcome::Queued(id),
            Ok(None) => Outcome::Unclear(failure, wait),
            Err(_) => Outcome::Pending(failure),
        },
        settled => settled,
    };
    match outcome {
        Outcome::Queued(id) if was_unclear => Outcome::Queued(cancel_doubles(session, tag, id)),
        other => other,
    }
}

fn post(session: Session, request: &Request) -> Outcome {
    let reply = match session.send(request) {
        Ok(reply) => reply,
        Err(Fault::NotSent(failure)) if failure.code == "unreachable" => {
            return Outcome::Deferred(failure, None);
        }
        Err(Fault::NotSent(failure)) => return Outcome::Refused(failure),
        Err(Fault::Unknown(failure)) if failure.code == "unreachable" => {
            return Outcome::Unclear(failure, None);
        }
        Err(Fault::Unknown(failure)) => return Outcome::Pending(failure),
    };
    if reply.is_success() {
        let id = reply
            .json::<Value>()
            .and_then(|job| words(&job["id"]).ok_or_else(|| reply.unexpected("it has no `id`")));
        return id.map_or_else(Outcome::Pending, Outcome::Queued);
    }
    let mut failure = session.refusal(&reply);
    match reply.status {
        429 => {
            failure.message.push_str(" (IBM takes 5 jobs a minute from one user)");
            Outcome::Deferred(failure, reply.retry_after)
        }
        500.. => Outcome::Unclear(failure, reply.retry_after),
        _ => Outcome::Refused(failure),
    }
}

fn look_for(session: Session, tag: &str) -> Result<Option<String>, Failure> {
    for look in 1..=LOOKS {
        session.web.pause(session.web.backoff(look))?;
        if let Some(id) = tagged(session, tag)?.pop() {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

fn tagged(session: Session, tag: &str) -> Result<Vec<String>, Failure> {
    #[derive(Deserialize)]
    struct Listing {
        jobs: Vec<Value>,
    }
    let request = session.request(Method::GET, &["jobs"])?;
    let listing: Listing =
        session.fetch(&request.query("tags", tag).query("limit", 20).query("offset", 0))?;
    let has_tag =
        |job: &&Value| job["tags"].as_array().is_some_and(|tags| tags.contains(&tag.into()));
    Ok(listing.jobs.iter().filter(has_tag).filter_map(|job| words(&job["id"])).collect())
}

/// An earlier try can be listed only after the next one was sent. The job `id` is queued whatever
/// happens here, so its caller must get it.
fn cancel_doubles(session: Session, tag: &str, id: String) -> String {
    for double in tagged(session, tag).iter().flatten().filter(|other| **other != id) {
        _ = jobs::cancel(session, double);
    }
    id
}

fn unknown(cause: &Failure, tag: &str) -> Failure {
    let message = format!(
        "{cause}. It is unknown whether the job was queued, so it was not sent again. Before you \
         submit again, look for the tag {tag} at https://quantum.cloud.ibm.com/workloads"
    );
    Failure::new("outcome_unknown", message)
}
