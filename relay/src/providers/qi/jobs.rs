//! A job after its submission: its state, its results and its cancelling.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use sim_core::Failure;
use sim_core::hardware::{JobState, Measured, Status};

use super::api::{Api, Batch};
use super::backend::BackendType;
use crate::providers::web::{Fault, Method};

const NEVER_ENQUEUED: &str =
    "The job was not queued: its submission broke off, so it will not run and may be sent again.";

#[derive(Deserialize)]
struct Job {
    status: String,
    batch_job_id: Option<u64>,
    message: Option<String>,
    created_on: Option<String>,
    queued_at: Option<String>,
    finished_at: Option<String>,
}

#[derive(Deserialize)]
struct Outcome {
    shots_requested: Option<u64>,
    shots_done: Option<u64>,
    /// The service's model allows any number here.
    results: Option<BTreeMap<String, f64>>,
    raw_data: Option<Vec<String>>,
}

impl Job {
    fn read(api: &Api, id: u64) -> Result<Self, Failure> {
        api.get(&format!("jobs/{id}"))
    }

    fn status(&self) -> Status {
        match self.status.to_lowercase().as_str() {
            "planned" => Status::Queued,
            "running" => Status::Running,
            "completed" => Status::Done,
            "failed" => Status::Failed,
            "cancelled" => Status::Cancelled,
            _ => Status::Other(self.status.clone()),
        }
    }

    /// Only the batch says where a job runs. That is an extra, so its absence fails nothing.
    fn origin(&self, api: &Api) -> (Option<Batch>, Option<BackendType>) {
        let batch = self.batch_job_id.and_then(|id| api.batch(id).ok());
        let backend =
            batch.as_ref().and_then(|batch| api.backend_type(batch.backend_type_id?).ok());
        (batch, backend)
    }
}

pub fn state(api: &Api, id: u64) -> Result<JobState, Failure> {
    let job = Job::read(api, id)?;
    let (status, (batch, backend)) = (job.status(), job.origin(api));
    let is_stranded = status == Status::Queued
        && job.queued_at.is_none()
        && batch.as_ref().is_some_and(|batch| !batch.is_enqueued());
    Ok(JobState {
        status,
        backend: backend.map(|backend| backend.name),
        message: if is_stranded { NEVER_ENQUEUED.into() } else { job.message.unwrap_or_default() },
        created: job.created_on,
        queued: job.queued_at.or(batch.and_then(|batch| batch.queued_at)),
        running: None,
        finished: job.finished_at,
        qpu_seconds: None,
    })
}

pub fn results(api: &Api, id: u64) -> Result<Vec<Measured>, Failure> {
    let outcomes: Vec<Outcome> = api.list(&format!("results/job/{id}"))?;
    let keys = Job::read(api, id)?.origin(api).1.map(|backend| backend.keys());
    let measured = |Outcome { shots_requested, shots_done, results, raw_data }| {
        let mut counts = BTreeMap::new();
        for (key, count) in results.unwrap_or_default() {
            if count < 0.0 || count.fract() != 0.0 {
                let problem = format!("job {id} gives {count} for `{key}`, which is not a count");
                return Err(api.web.failure("bad_reply", problem));
            }
            counts.insert(key, count as u64);
        }
        if counts.is_empty() {
            for key in raw_data.iter().flatten() {
                *counts.entry(key.clone()).or_default() += 1;
            }
        }
        Ok(Measured { shots_requested, shots_done, counts, raw_data, keys, ..Measured::default() })
    };
    outcomes.into_iter().map(measured).collect()
}

pub fn cancel(api: &Api, id: u64) -> Result<(), Failure> {
    let is_cancelled = || {
        let job = Job::read(api, id)?;
        if matches!(job.status(), Status::Queued | Status::Cancelled) {
            return Ok(job.status() == Status::Cancelled);
        }
        let problem =
            format!("job {id} is {}, and only a planned job can be cancelled", job.status);
        Err(api.web.failure("too_late", problem))
    };
    if is_cancelled()? {
        return Ok(());
    }
    let body = json!({ "status": "cancelled", "message": "Cancelled through ketlab" });
    let request = api.request(Method::PATCH, &format!("jobs/{id}"))?.json(body);
    let mut may_repeat = true;
    loop {
        match api.write(&request) {
            Ok(_) => return Ok(()),
            Err(_) if is_cancelled()? => return Ok(()),
            Err(Fault::Unknown(_)) if may_repeat => may_repeat = false,
            Err(fault) => return Err(fault.into()),
        }
    }
}
