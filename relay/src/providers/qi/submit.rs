//! The chain of requests that queues one job.
//!
//! Only the last request, the enqueuing of the batch, starts anything. A fault before the batch
//! exists simply ends the chain. After that, the batch itself tells whether a request took effect.

use serde::Deserialize;
use serde_json::{Value, json};
use sim_core::Failure;
use sim_core::hardware::Job;

use super::api::{Api, Batch, read_json};
use super::config::{self, Config};
use super::tokens;
use crate::providers::web::{Fault, Method, Reply, Request};

/// The service's terms allow this many queued jobs on a hardware backend, on pain of losing the account.
const MAX_QUEUED: u64 = 3;
const MAX_NAME: usize = 255;
const ATTEMPTS: u32 = 3;

#[derive(Deserialize)]
struct Created {
    id: u64,
}

/// Gives the job's id.
pub fn submit(api: &Api, backend_id: u64, job: &Job) -> Result<u64, Failure> {
    let owner_id = owner(api)?;
    let backend = api.backend_type(backend_id)?;
    if !backend.takes_work() {
        let problem =
            format!("{} is offline or disabled; qi_list_backends shows others", backend.name);
        return Err(api.web.failure("backend_offline", problem));
    }
    let language_id = cqasm(api)?;
    // Held until the job counts in the queue, or two calls could both take its last place.
    let _turn = if backend.claims_hardware() {
        let turn = config::lock(api.web, &format!("queue-{backend_id}"))?;
        check_queue(api, backend_id, &backend.name)?;
        Some(turn)
    } else {
        None
    };
    let nothing_queued = |failure: Failure| Failure {
        message: format!("{failure}. Nothing was queued."),
        ..failure
    };
    let file_id = upload(api, owner_id, language_id, job).map_err(nothing_queued)?;
    let batch = create(api, "batch_jobs", json!({ "backend_type_id": backend_id }));
    let batch_id = batch.map_err(|failure| nothing_queued(as_full_queue(failure)))?;
    let job_id = add_job(api, file_id, batch_id, job).map_err(|failure| {
        let message = format!("{failure} (batch job {batch_id}, file {file_id})");
        nothing_queued(Failure { message, ..failure })
    })?;
    let (web, _step) = api.web.see_through().map_err(nothing_queued)?;
    enqueue(&Api::new(web, api.host.clone()), batch_id, job_id)?;
    Ok(job_id)
}

fn owner(api: &Api) -> Result<u64, Failure> {
    if let Some(id) = tokens::login(api.web, &Config::read(api.web)?, &api.host)?.member_id {
        return Ok(id);
    }
    match api.members()?.as_slice() {
        [only] => Ok(only.id),
        _ => Err(config::not_logged_in(api.web, "you are in several teams, and none is chosen")),
    }
}

fn cqasm(api: &Api) -> Result<u64, Failure> {
    let is_cqasm = |language: &Value| {
        let name = language["name"].as_str().unwrap_or_default();
        name.eq_ignore_ascii_case("cqasm") && language["version"] == "3.0"
    };
    let id =
        api.list("languages")?.into_iter().find(is_cqasm).and_then(|found| found["id"].as_u64());
    id.ok_or_else(|| api.web.failure("bad_reply", "its list of languages has no cQASM 3.0"))
}

fn check_queue(api: &Api, backend_id: u64, name: &str) -> Result<(), Failure> {
    #[derive(Deserialize)]
    struct Queue {
        number_of_jobs_in_queue: u64,
    }
    let request = api.request(Method::GET, &format!("backend_types/{backend_id}/queue"))?;
    let Queue { number_of_jobs_in_queue: queued } =
        read_json(&api.read(&request.query("user_only", true))?)?;
    if queued < MAX_QUEUED {
        return Ok(());
    }
    let problem = format!(
        "you have {queued} jobs queued on {name}, and the limit for a hardware backend is \
         {MAX_QUEUED}; wait for one to finish, or use cancel_job"
    );
    Err(api.web.failure("queue_full", problem))
}

fn as_full_queue(failure: Failure) -> Failure {
    if failure.code != "rate_limited" {
        return failure;
    }
    Failure::new("queue_full", format!("{failure}, as your queue on this backend is full"))
}

/// Gives the file's id.
fn upload(api: &Api, owner_id: u64, language_id: u64, job: &Job) -> Result<u64, Failure> {
    let name: String = job.name.chars().take(MAX_NAME).collect();
    let description = "Sent by ketlab";
    let project =
        json!({ "owner_id": owner_id, "name": name, "description": description, "starred": false });
    let project_id = create(api, "projects", project)?;
    let algorithm =
        json!({ "project_id": project_id, "type": "quantum", "shared": "private", "name": name });
    let algorithm_id = create(api, "algorithms", algorithm)?;
    let commit = json!({ "algorithm_id": algorithm_id, "description": description });
    let commit_id = create(api, "commits", commit)?;
    let file = json!({
        "commit_id": commit_id, "content": job.text, "language_id": language_id,
        "compile_stage": job.compile_stage, "compile_properties": {},
    });
    create(api, "files", file)
}

fn create(api: &Api, path: &str, body: Value) -> Result<u64, Failure> {
    let reply = api.write(&api.request(Method::POST, path)?.json(body))?;
    Ok(reply.json::<Created>()?.id)
}

fn add_job(api: &Api, file_id: u64, batch_id: u64, job: &Job) -> Result<u64, Failure> {
    let request = api.request(Method::POST, "jobs")?.json(json!({
        "file_id": file_id, "batch_job_id": batch_id,
        "number_of_shots": job.shots, "raw_data_enabled": job.raw_data,
    }));
    let created = |reply: &Reply| Ok(reply.json::<Created>()?.id);
    let first_job = |batch: &Batch| batch.job_ids.first().copied();
    let (job_id, attempts) = settle(api, &request, batch_id, &created, &first_job)?;
    // A request that we gave up on may have arrived late, and enqueuing would then run both jobs.
    if attempts > 1 && api.batch(batch_id)?.job_ids.len() > 1 {
        let problem = "a delayed request put the job in its batch twice; submit it again";
        return Err(api.web.failure("service_error", problem));
    }
    Ok(job_id)
}

fn enqueue(api: &Api, batch_id: u64, job_id: u64) -> Result<(), Failure> {
    let request = api.request(Method::PATCH, &format!("batch_jobs/{batch_id}/enqueue"))?;
    let enqueued = |batch: &Batch| batch.is_enqueued().then_some(job_id);
    let ids = format!("job_id {job_id}, batch_job_id {batch_id}");
    match settle(api, &request, batch_id, &|_| Ok(job_id), &enqueued) {
        Ok(_) => Ok(()),
        Err(Fault::NotSent(failure)) => {
            Err(Failure { message: format!("{failure} ({ids}). Nothing was queued."), ..failure })
        }
        Err(Fault::Unknown(failure)) => {
            let message = format!(
                "It is unknown whether the job was queued ({ids}). Do not submit it again until \
                 qi_check_job with job_id {job_id} says that it was not. The cause: {failure}"
            );
            Err(Failure::new("outcome_unknown", message))
        }
    }
}

/// Sends a write that changes a batch. While its outcome is in doubt, reads the batch, and repeats
/// the write only if that shows no effect. Gives the job's id, taken from the reply or from the
/// batch, and the number of attempts.
fn settle(
    api: &Api,
    request: &Request,
    batch_id: u64,
    from_reply: &dyn Fn(&Reply) -> Result<u64, Failure>,
    from_batch: &dyn Fn(&Batch) -> Option<u64>,
) -> Result<(u64, u32), Fault> {
    let mut attempt = 1;
    loop {
        let failure =
            match api.write(request).and_then(|reply| from_reply(&reply).map_err(Fault::Unknown)) {
                Ok(id) => return Ok((id, attempt)),
                Err(refused @ Fault::NotSent(_)) if attempt == 1 => return Err(refused),
                // A repeat is refused if the first request has arrived in the meantime.
                Err(fault) => Failure::from(fault),
            };
        let batch = api.web.pause(api.web.backoff(attempt)).and_then(|()| api.batch(batch_id));
        match batch.map(|batch| from_batch(&batch)) {
            Ok(Some(id)) => return Ok((id, attempt)),
            Ok(None) if attempt < ATTEMPTS => attempt += 1,
            _ => return Err(Fault::Unknown(failure)),
        }
    }
}
