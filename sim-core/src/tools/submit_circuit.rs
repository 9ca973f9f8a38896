use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hardware::catalog::Login;
use crate::hardware::logical::Logical;
use crate::hardware::plan::{Fitting, Plan};
use crate::hardware::submission::{ROUTED, Sending};
use crate::hardware::{BackendName, Service, Submission, catalog};
use crate::{Bounded, Context, Effect, Failure, Seed, Tool, Toolset};

const MAX_NAME: usize = 255;

/// Submit a circuit to Quantum Inspire, or to an emulated Tuna chip (ids 9009 and 9017), and return at
/// once with the job's id. Qubits, gates, couplers, shots and the backend's status are checked first.
/// A chip allows 3 queued jobs, and the service may reuse what is uploaded.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QiSubmitCircuit {
    /// The circuit in cQASM 3.0. OpenQASM is read too.
    pub circuit: Option<String>,
    /// A file to read in place of `circuit`.
    pub path: Option<String>,
    /// An `id` from `qi_list_backends`.
    pub backend_type_id: Bounded<0>,
    /// At most the backend's `max_shots`.
    #[serde(default = "default_qi_shots")]
    pub number_of_shots: Bounded<1>,
    /// What Quantum Inspire shows the job as.
    #[serde(default = "default_name")]
    #[schemars(length(min = 1, max = MAX_NAME))]
    pub name: String,
    /// The stage that the text has reached. At `routing` it must be native and coupled, and is sent as
    /// it is. Before that, gates are decomposed and `q[i]` stays physical qubit i.
    #[serde(default)]
    pub compile_stage: CompileStage,
    /// Also choose a layout and route, so that any pair of qubits may share a gate.
    #[serde(default)]
    pub transpile: bool,
    /// Keep each shot, in order.
    #[serde(default)]
    pub raw_data: bool,
    /// Fixes the shots of an emulated device. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
}

fn default_qi_shots() -> Bounded<1> {
    Bounded(1024)
}

pub(super) fn default_name() -> String {
    "mcp_circuit".into()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CompileStage {
    #[default]
    None,
    Decomposition,
    Mapping,
    Optimization,
    Routing,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QiSubmission {
    #[serde(flatten)]
    pub submission: Submission,
    pub backend_type_id: u64,
    pub number_of_shots: u64,
    /// As given.
    pub compile_stage: CompileStage,
    /// The stage of `submitted_circuit`: always `routing`.
    pub submitted_compile_stage: String,
}

impl Tool for QiSubmitCircuit {
    const NAME: &'static str = "qi_submit_circuit";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Submits;
    type Output = QiSubmission;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.only_once("submit a job")?;
        let length = self.name.chars().count();
        if !(1..=MAX_NAME).contains(&length) {
            let problem = format!("it has {length} characters; give from 1 to {MAX_NAME}");
            return Err(Failure::argument("name", problem));
        }
        let fitting = match self.compile_stage {
            _ if self.transpile => Fitting::Route,
            CompileStage::Routing => Fitting::Verify,
            _ => Fitting::Decompose,
        };
        let logical = Logical::read(cx, "circuit", &mut self.circuit, &mut self.path).await?;
        let name = BackendName::Id(self.backend_type_id.0);
        let device = catalog::find(cx, Some(Service::Qi), &name, Login::Needed).await?;
        let plan = Plan::new(cx, &logical, device, fitting, self.number_of_shots.0).await?;
        self.send(cx, plan).await
    }
}

impl QiSubmitCircuit {
    pub(super) async fn send(
        &mut self,
        cx: &mut Context<'_>,
        plan: Plan,
    ) -> Result<QiSubmission, Failure> {
        let Self { name, raw_data, seed, .. } = self;
        let sending = Sending { name, raw_data: *raw_data, max_qpu_seconds: 0, seed };
        Ok(QiSubmission {
            submission: plan.send(cx, sending).await?,
            backend_type_id: self.backend_type_id.0,
            number_of_shots: self.number_of_shots.0,
            compile_stage: self.compile_stage,
            submitted_compile_stage: ROUTED.into(),
        })
    }
}

/// Transpile a circuit for an IBM Quantum backend, or for `emulated_heavy_hex`, submit it, and return
/// at once with the job's id. A real job uses your account's QPU time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IbmSubmitCircuit {
    /// The circuit in OpenQASM 2 or 3. cQASM is read too.
    pub qasm: Option<String>,
    /// A file to read in place of `qasm`.
    pub path: Option<String>,
    /// Empty for the least busy working chip that has enough qubits, which is never an emulated one.
    #[serde(default)]
    pub backend_name: String,
    #[serde(default = "default_ibm_shots")]
    pub shots: Bounded<1, 100_000>,
    /// False keeps the circuit's qubit numbers and only decomposes gates.
    #[serde(default = "yes")]
    pub transpile: bool,
    /// IBM ends the job once it has used this much QPU time.
    #[serde(default = "default_qpu_seconds")]
    pub max_qpu_seconds: QpuSeconds,
    /// Fixes the shots of the emulated device. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
}

pub type QpuSeconds = Bounded<1, 10_800>;

fn default_ibm_shots() -> Bounded<1, 100_000> {
    Bounded(4096)
}

fn yes() -> bool {
    true
}

pub(super) fn default_qpu_seconds() -> QpuSeconds {
    Bounded(60)
}

impl Tool for IbmSubmitCircuit {
    const NAME: &'static str = "ibm_submit_circuit";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Submits;
    type Output = Submission;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.only_once("submit a job")?;
        let logical = Logical::read(cx, "qasm", &mut self.qasm, &mut self.path).await?;
        let device = if self.backend_name.is_empty() {
            catalog::least_busy(cx, logical.circuit.n_qubits()).await?
        } else {
            let name = BackendName::Name(self.backend_name.clone());
            catalog::find(cx, Some(Service::Ibm), &name, Login::Needed).await?
        };
        self.backend_name.clone_from(&device.name);
        let fitting = if self.transpile { Fitting::Route } else { Fitting::Decompose };
        let plan = Plan::new(cx, &logical, device, fitting, self.shots.0).await?;
        self.send(cx, plan).await
    }
}

impl IbmSubmitCircuit {
    pub(super) async fn send(
        &mut self,
        cx: &mut Context<'_>,
        plan: Plan,
    ) -> Result<Submission, Failure> {
        let (name, max_qpu_seconds) = (&default_name(), self.max_qpu_seconds.0);
        plan.send(cx, Sending { name, raw_data: false, max_qpu_seconds, seed: &mut self.seed })
            .await
    }
}
