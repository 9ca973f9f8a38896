//! Following a job by its id: its state, and its counts.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::catalog::Login;
use super::plan::read_sent;
use super::readout::LOGICAL_KEYS;
use super::{
    BackendName, JobId, JobState, KeyOrder, Measured, Service, Status, Submission, catalog,
    emulated,
};
use crate::record::{Record, RunId};
use crate::{Context, Failure};

const UNKNOWN_KEYS: &str = "unknown, as the job was submitted elsewhere: the backend's \
                            key_convention in qi_list_backends holds";

impl Status {
    /// In the words of that service's tools.
    pub fn word(&self, service: Service) -> &str {
        match (self, service) {
            (Self::Queued, Service::Qi) => "PLANNED",
            (Self::Queued, Service::Ibm) => "QUEUED",
            (Self::Running, _) => "RUNNING",
            (Self::Done, Service::Qi) => "COMPLETED",
            (Self::Done, Service::Ibm) => "DONE",
            (Self::Failed, Service::Qi) => "FAILED",
            (Self::Failed, Service::Ibm) => "ERROR",
            (Self::Cancelled, _) => "CANCELLED",
            (Self::Other(word), _) => word,
        }
    }
}

/// Where a job stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobProgress {
    pub job_id: JobId,
    /// Quantum Inspire: `PLANNED`, `RUNNING`, `COMPLETED`, `FAILED` or `CANCELLED`. IBM: `QUEUED`,
    /// `RUNNING`, `DONE`, `ERROR` or `CANCELLED`. Any other word is the service's, and is not final.
    pub status: String,
    /// Whether the status will stay as it is.
    pub is_final: bool,
    pub message: String,
    pub provider: Service,
    pub backend: Option<String>,
    pub emulated: bool,
    pub finished_at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobResults<T> {
    #[serde(flatten)]
    pub job: JobProgress,
    /// One for each circuit, as the device keys them. Absent unless the job is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<Vec<T>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_convention: Option<String>,
    /// The same shots with layout and bit order undone, if this journal holds the submission.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logical_counts: Option<BTreeMap<String, u64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logical_key_convention: Option<String>,
}

/// A job, with its submission if this journal holds it.
pub(crate) struct Tracked {
    pub id: JobId,
    pub origin: Option<(Record, Submission)>,
}

impl Tracked {
    pub async fn by_id(cx: &Context<'_>, id: JobId) -> Result<Self, Failure> {
        let fits = |record: &Record| Submission::in_record(record).is_some_and(|s| s.job_id == id);
        match cx.filed_record(&id.key(), fits).await? {
            Some(record) => Self::submitted_in(record),
            None if id.is_emulated() => {
                let message = format!(
                    "no emulated job {id} in {}; such a job exists only in the journal that it was \
                     submitted with",
                    cx.host.journal_location()
                );
                Err(Failure::new("unknown_job", message))
            }
            None => Ok(Self { id, origin: None }),
        }
    }

    pub fn submitted_in(record: Record) -> Result<Self, Failure> {
        let Some(submission) = Submission::in_record(&record) else {
            let problem =
                format!("{} is a record of {}, not a submission", record.run_id, record.tool);
            return Err(Failure::argument("run_id", problem));
        };
        Ok(Self { id: submission.job_id.clone(), origin: Some((record, submission)) })
    }

    /// From the arguments of one service's tool.
    pub async fn find(
        cx: &Context<'_>,
        service: Service,
        job_id: Option<String>,
        run_id: Option<&RunId>,
    ) -> Result<Self, Failure> {
        let id = job_id.map(|text| JobId::new(service, &text)).transpose()?;
        let Some(run_id) = run_id else {
            let missing =
                || Failure::argument("job_id", "missing; give it, or the submission's `run_id`");
            return Self::by_id(cx, id.ok_or_else(missing)?).await;
        };
        let job = Self::submitted_in(cx.record(run_id).await?)?;
        let (found, owner) = (&job.id, job.id.service());
        let problem = match id {
            _ if owner != service => format!("use the {}_ tools", owner.prefix()),
            Some(id) if id != *found => format!("that is not job {id}"),
            _ => return Ok(job),
        };
        let problem = format!("{run_id} submitted job {found} to {}; {problem}", owner.name());
        Err(Failure::argument("run_id", problem))
    }

    pub fn run_id(&self) -> Option<RunId> {
        self.origin.as_ref().map(|(record, _)| record.run_id.clone())
    }

    fn submission(&self) -> Option<&Submission> {
        self.origin.as_ref().map(|(_, submission)| submission)
    }

    pub async fn state(&self, cx: &Context<'_>) -> Result<(JobProgress, JobState), Failure> {
        let service = self.id.service();
        let state = match &self.origin {
            Some((record, submission)) if submission.emulated => {
                let time = || Some(record.created_at.clone());
                JobState {
                    status: Status::Done,
                    backend: None,
                    message: "An emulated job: a noisy simulation, not a measurement.".into(),
                    created: time(),
                    queued: time(),
                    running: time(),
                    finished: time(),
                    qpu_seconds: None,
                }
            }
            _ => cx.host.provider(service)?.state(&self.id.to_string()).await?,
        };
        let submitted_to = self.submission().map(|submission| submission.backend.clone());
        let progress = JobProgress {
            job_id: self.id.clone(),
            status: state.status.word(service).to_owned(),
            is_final: matches!(state.status, Status::Done | Status::Failed | Status::Cancelled),
            message: state.message.clone(),
            provider: service,
            backend: state.backend.clone().or(submitted_to),
            emulated: self.id.is_emulated(),
            finished_at: state.finished.clone(),
        };
        Ok((progress, state))
    }

    /// Makes the submission this call's parent. `entry` shapes a circuit's counts, given its index.
    pub async fn results<T>(
        &self,
        cx: &mut Context<'_>,
        entry: fn(usize, Measured) -> T,
    ) -> Result<JobResults<T>, Failure> {
        let (mut job, state) = self.state(cx).await?;
        self.fill_manifest(cx, &job);
        let measured =
            if state.status == Status::Done { self.measure(cx).await? } else { Vec::new() };
        if measured.is_empty() {
            let plain = match state.status {
                Status::Done => "The job is done, but the service holds no results for it.",
                Status::Failed => "The job failed, so it has no results.",
                Status::Cancelled => "The job was cancelled, so it has no results.",
                _ => "The job has not finished yet; ask again later.",
            };
            job.message = match state.message.as_str() {
                "" => plain.to_owned(),
                reason => format!("{plain} {} says: {reason}", job.provider.name()),
            };
        }
        let logical_counts = measured.first().and_then(|first| {
            let counts = self.submission()?.readout.as_ref()?.logical_counts(first);
            let warn = |key: &&str| {
                let warning =
                    format!("No logical_counts: the key `{key:.80}` does not fit the circuit.");
                cx.warnings.push(warning);
            };
            counts.inspect_err(warn).ok()
        });
        let key_convention = measured.first().map(|first| {
            let order = first.keys.or((job.provider == Service::Ibm).then_some(KeyOrder::Bits));
            let submitted = self.submission().map(|submission| submission.key_convention.as_str());
            submitted.or(order.map(KeyOrder::describe)).unwrap_or(UNKNOWN_KEYS).to_owned()
        });
        let results: Vec<_> =
            measured.into_iter().enumerate().map(|(i, one)| entry(i, one)).collect();
        Ok(JobResults {
            job,
            results: (state.status == Status::Done).then_some(results),
            key_convention,
            logical_key_convention: logical_counts.as_ref().map(|_| LOGICAL_KEYS.to_owned()),
            logical_counts,
        })
    }

    async fn measure(&self, cx: &Context<'_>) -> Result<Vec<Measured>, Failure> {
        let service = self.id.service();
        let mut measured = match self.submission() {
            Some(job @ Submission { seed: Some(seed), .. }) => {
                let name = BackendName::Name(job.backend.clone());
                let device = catalog::find(cx, Some(service), &name, Login::NotNeeded).await?;
                let physical = read_sent(&job.submitted_circuit)?;
                vec![emulated::run(cx, &device, &physical, job.shots, *seed)?]
            }
            _ => cx.host.provider(service)?.results(&self.id.to_string()).await?,
        };
        if let Some(readout) = self.submission().and_then(|submission| submission.readout.as_ref())
        {
            for one in &mut measured {
                readout.order_registers(one);
            }
        }
        Ok(measured)
    }

    fn fill_manifest(&self, cx: &mut Context, job: &JobProgress) {
        let seed = self.submission().and_then(|submission| submission.seed);
        cx.manifest.parameters = json!({
            "provider": job.provider,
            "backend": job.backend,
            "emulated": job.emulated,
            "job_id": job.job_id,
            "seed": seed,
        });
        cx.manifest.deterministically_reproducible = job.emulated;
        cx.manifest.estimator = if job.emulated {
            "independent shots of an emulated device, with gate and readout noise"
        } else {
            "counts as the service gives them, with no error mitigation"
        }
        .into();
        cx.manifest.add_units(&[("results", "shots"), ("logical_counts", "shots")]);
        match &self.origin {
            Some((record, _)) => {
                cx.parents.push(record.run_id.clone());
                cx.manifest.circuit_sha256.clone_from(&record.manifest.circuit_sha256);
            }
            None => cx.manifest.notes.push("This journal does not hold the submission.".into()),
        }
    }
}
