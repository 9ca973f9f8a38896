//! Sending a job, and what the journal keeps so that it can be picked up later.
//!
//! An emulated job is nothing but this record: it is simulated when its results are asked for.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::plan::{Plan, operation_counts};
use super::{Job, Readout, Service};
use crate::bounded::MAX_EXACT;
use crate::record::Record;
use crate::{Context, Failure, Seed, entropy};

/// Every text goes to Quantum Inspire at this stage, which its server runs as it is.
pub(crate) const ROUTED: &str = "routing";

/// Emulated jobs have ids that no service gives.
const FIRST_EMULATED_NUMBER: u64 = 900_000_000_000_000;
const EMULATED_PREFIX: &str = "emulated-";

impl Service {
    pub fn name(self) -> &'static str {
        match self {
            Self::Qi => "Quantum Inspire",
            Self::Ibm => "IBM Quantum",
        }
    }

    /// What its tools' names start with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Qi => "qi",
            Self::Ibm => "ibm",
        }
    }
}

/// An integer at Quantum Inspire, a string at IBM.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a job id: a whole number or a string")]
pub enum JobId {
    Qi(u64),
    Ibm(String),
}

impl JobId {
    pub fn new(service: Service, text: &str) -> Result<Self, Failure> {
        let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        let id = match service {
            Service::Qi => text.parse().ok().map(Self::Qi),
            Service::Ibm => {
                (!text.is_empty() && text.chars().all(is_word)).then(|| Self::Ibm(text.to_owned()))
            }
        };
        id.ok_or_else(|| {
            Failure::argument("job_id", format!("`{text:.80}` is no job id of {}", service.name()))
        })
    }

    /// As an id at `service` or, without one, at the service that it looks like: some clients send
    /// every number as a string.
    pub(crate) fn at(&self, service: Option<Service>) -> Result<Self, Failure> {
        let text = self.to_string();
        let likely = if text.parse::<u64>().is_ok() { Service::Qi } else { Service::Ibm };
        Self::new(service.unwrap_or(likely), &text)
    }

    fn draw_emulated(service: Service) -> Result<Self, Failure> {
        let bits = entropy()?;
        Ok(match service {
            Service::Qi => {
                Self::Qi(FIRST_EMULATED_NUMBER + bits % (MAX_EXACT - FIRST_EMULATED_NUMBER))
            }
            Service::Ibm => Self::Ibm(format!("{EMULATED_PREFIX}{bits:016x}")),
        })
    }

    pub fn service(&self) -> Service {
        match self {
            Self::Qi(_) => Service::Qi,
            Self::Ibm(_) => Service::Ibm,
        }
    }

    pub fn is_emulated(&self) -> bool {
        match self {
            Self::Qi(number) => *number >= FIRST_EMULATED_NUMBER,
            Self::Ibm(text) => text.starts_with(EMULATED_PREFIX),
        }
    }

    /// What its submission is filed under.
    pub(super) fn key(&self) -> String {
        format!("{} job {self}", self.service().prefix())
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Qi(number) => number.fmt(formatter),
            Self::Ibm(text) => text.fmt(formatter),
        }
    }
}

/// What both services' submissions give.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Submission {
    pub job_id: JobId,
    /// `SUBMITTED`.
    pub status: String,
    pub message: String,
    pub provider: Service,
    pub backend: String,
    /// True if it runs on a simulator built into ketlab, and nothing was sent.
    pub emulated: bool,
    pub shots: u64,
    /// Of an emulated job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Whether each shot is kept.
    pub raw_data: bool,
    pub backend_qubits: usize,
    pub circuit_qubits: usize,
    pub transpiled_depth: usize,
    pub transpiled_gates: BTreeMap<String, u64>,
    /// The physical qubit of each of the circuit's qubits, at the start and at the end.
    pub initial_layout: Vec<usize>,
    pub final_layout: Vec<usize>,
    pub swaps: usize,
    pub key_convention: String,
    /// How `logical_counts` follow from the device's keys; null if they do not.
    pub readout: Option<Readout>,
    /// From the backend's operators.
    pub notices: Vec<String>,
    /// Exactly what the device was given.
    pub submitted_circuit: String,
}

impl Submission {
    /// What a record holds, if it is a submission's.
    pub(crate) fn in_record(record: &Record) -> Option<Self> {
        Self::deserialize(&record.outputs).ok()
    }
}

/// What only one kind of device needs.
pub(crate) struct Sending<'a> {
    pub name: &'a str,
    pub raw_data: bool,
    pub max_qpu_seconds: u64,
    /// Drawn and written back, if an emulated job has none.
    pub seed: &'a mut Option<Seed>,
}

impl Plan {
    /// Queues the job, and files this call's record under its id.
    pub async fn send(
        self,
        cx: &mut Context<'_>,
        Sending { name, raw_data, max_qpu_seconds, seed }: Sending<'_>,
    ) -> Result<Submission, Failure> {
        cx.only_once("submit a job")?;
        let (service, device) = (self.device.service, self.device);
        let backend = &device.name;
        if raw_data && !device.supports_raw_data {
            return Err(Failure::argument("raw_data", format!("{backend} cannot keep each shot")));
        }
        let job = Job {
            name: name.to_owned(),
            text: self.text,
            shots: self.shots,
            compile_stage: ROUTED.to_owned(),
            raw_data,
            max_qpu_seconds,
        };
        let tools = service.prefix();
        let (job_id, seed, message) = if device.is_emulated() {
            let message = format!(
                "{backend} is emulated: it is a noisy simulation, and nothing was sent. \
                 {tools}_get_results gives the counts."
            );
            (JobId::draw_emulated(service)?, Some(Context::seed(seed)?), message)
        } else if seed.is_some() {
            let problem = format!("only emulated devices take one, and {backend} is not one");
            return Err(Failure::argument("seed", problem));
        } else {
            let id = cx.host.provider(service)?.submit(&device, &job).await?;
            cx.deeds.push(format!("job {id} is queued on {backend}"));
            let message = format!(
                "Queued on {backend}. Follow it with {tools}_check_job, and read it with \
                 {tools}_get_results."
            );
            let job_id = match service {
                Service::Qi => JobId::new(service, &id)?,
                Service::Ibm => JobId::Ibm(id),
            };
            (job_id, None, message)
        };
        if device.is_paused() {
            let status = &device.status;
            cx.warnings
                .push(format!("The job waits until {backend} is active; it is in `{status}`."));
        }
        if self.readout.is_none() {
            cx.warnings.push(format!(
                "{backend} gives only each qubit's last outcome, so earlier ones are lost and there \
                 will be no logical_counts."
            ));
        }
        cx.filed_under = Some(job_id.key());
        cx.manifest.deterministically_reproducible = false;
        cx.manifest.parameters = json!({
            "provider": service,
            "backend": backend,
            "emulated": device.is_emulated(),
            "shots": job.shots,
            "seed": seed,
        });
        Ok(Submission {
            job_id,
            status: "SUBMITTED".into(),
            message,
            provider: service,
            emulated: device.is_emulated(),
            shots: job.shots,
            seed,
            raw_data,
            backend_qubits: device.n_qubits,
            circuit_qubits: self.circuit_qubits,
            transpiled_depth: self.physical.depth(),
            transpiled_gates: operation_counts(&self.physical),
            initial_layout: self.initial_layout,
            final_layout: self.final_layout,
            swaps: self.swaps,
            key_convention: device.keys.describe().to_owned(),
            readout: self.readout,
            backend: device.name,
            notices: device.notices,
            submitted_circuit: job.text,
        })
    }
}
