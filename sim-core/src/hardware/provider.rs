//! What a hardware service does for the tools.

use std::collections::BTreeMap;

use async_trait::async_trait;
use ketlab_circuit::Target;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    Qi,
    Ibm,
}

/// One service's API. Ids are text here; Quantum Inspire's are integers.
#[async_trait(?Send)]
pub trait Provider {
    /// Fails, saying how to log in, unless there are credentials. It makes no request.
    fn check_login(&self) -> Result<(), Failure>;

    async fn devices(&self) -> Result<Vec<Device>, Failure>;

    /// The gates, the couplers and whatever calibration is published.
    async fn target(&self, device: &Device) -> Result<Target, Failure>;

    /// Queues the job exactly once and gives its id, or says that the outcome is unknown.
    async fn submit(&self, device: &Device, job: &Job) -> Result<String, Failure>;

    async fn state(&self, job_id: &str) -> Result<JobState, Failure>;

    /// One for each circuit of a job that is done.
    async fn results(&self, job_id: &str) -> Result<Vec<Measured>, Failure>;

    /// Fails if it is too late.
    async fn cancel(&self, job_id: &str) -> Result<(), Failure>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    pub service: Service,
    /// Quantum Inspire's `backend_type_id`.
    pub id: Option<u64>,
    pub name: String,
    pub description: String,
    /// In the service's own word.
    pub status: String,
    /// Whether it takes work now.
    pub operational: bool,
    pub kind: DeviceKind,
    pub n_qubits: usize,
    pub max_shots: u64,
    pub pending_jobs: Option<u64>,
    /// Whether it can give each shot, in order.
    pub supports_raw_data: bool,
    pub keys: KeyOrder,
    /// Quantum Inspire's `gateset`: the cQASM instructions that it takes. Empty for IBM.
    pub gate_set: Vec<String>,
    /// What its operators want users to know.
    pub notices: Vec<String>,
    /// Present if the listing itself holds it.
    pub target: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    Hardware,
    /// A simulator that the service runs.
    RemoteEmulator,
    /// One of ours, built in.
    Emulated,
}

/// What the characters of a result's key stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyOrder {
    /// The classical bits, bit 0 rightmost.
    Bits,
    /// Each qubit's last measured value, qubit 0 rightmost.
    Qubits,
    /// Every qubit, measured unasked at the end, qubit 0 leftmost.
    QubitsLeftmostFirst,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub name: String,
    /// Exactly what is sent: cQASM 3.0, or an ISA circuit in OpenQASM 3.
    pub text: String,
    pub shots: u64,
    /// Quantum Inspire: the stage that the text has reached.
    pub compile_stage: String,
    /// Quantum Inspire: keep each shot.
    pub raw_data: bool,
    /// IBM: the most QPU seconds that the job may use.
    pub max_qpu_seconds: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobState {
    pub status: Status,
    /// The device's name, where the service tells it.
    pub backend: Option<String>,
    /// The service's message, such as why the job failed.
    pub message: String,
    /// The times are ISO 8601, as they came.
    pub created: Option<String>,
    pub queued: Option<String>,
    pub running: Option<String>,
    pub finished: Option<String>,
    pub qpu_seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Queued,
    Running,
    Done,
    Failed,
    Cancelled,
    /// A word that we do not know, as it came. It is not final.
    Other(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measured {
    pub shots_requested: Option<u64>,
    pub shots_done: Option<u64>,
    /// Keyed as the device keys them. Of several registers, the first is rightmost.
    pub counts: BTreeMap<String, u64>,
    /// IBM: the name and width of each register in a key, from the right.
    pub registers: Vec<(String, usize)>,
    /// Each shot's key, in order, if they were kept.
    pub raw_data: Option<Vec<String>>,
    /// The keys' meaning, where the provider can tell it from the job alone.
    pub keys: Option<KeyOrder>,
}
