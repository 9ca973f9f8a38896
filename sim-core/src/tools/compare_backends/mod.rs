//! One circuit on several backends: a first call submits it, and later calls judge the results.

mod analyse;
mod submit;

use std::collections::BTreeMap;

use ketlab_sim::{Backend, Options};
use ketlab_stats::Distances;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::QpuSeconds;
use crate::hardware::logical::Logical;
use crate::hardware::readout::LOGICAL_KEYS;
use crate::hardware::{BackendName, JobId, Service};
use crate::record::RunId;
use crate::{Bounded, Context, Effect, Failure, Seed, Tool, Toolset};

const MAX_JOBS: usize = 16;
const MAX_IDEAL_OUTCOMES: usize = 1 << 20;
/// How many outcomes of a distribution a result lists.
const SHOWN: usize = 64;

/// Compare backends on one circuit, in two calls. Given `circuit` and `backends`, it checks and
/// transpiles for all, submits one job to each, and returns at once. Given that call's `run_id`, or
/// `jobs`, it gives each finished job's total variation distance and Hellinger fidelity to the ideal
/// distribution, with bootstrap intervals and a plot.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CompareBackends {
    /// The circuit to submit, in any of the three languages.
    #[serde(alias = "qasm")]
    pub circuit: Option<String>,
    /// A file to read in place of `circuit`.
    pub path: Option<String>,
    /// Names or ids from the list tools, such as `["Tuna-17", "ibm_fez", "Emulated Tuna-9"]`.
    #[schemars(length(min = 1, max = MAX_JOBS))]
    pub backends: Option<Vec<BackendName>>,
    /// For each job. Default 1024.
    pub shots: Option<Bounded<1>>,
    /// The most QPU time for each IBM job. Default 60.
    pub max_qpu_seconds: Option<QpuSeconds>,
    /// An earlier call of this tool, whose jobs are judged.
    pub run_id: Option<RunId>,
    /// Jobs to judge: job ids, or the run ids of submissions or of results. A finished result's
    /// needs no network.
    #[schemars(length(min = 1, max = MAX_JOBS))]
    pub jobs: Option<Vec<JobId>>,
    /// Fixes emulated jobs' shots, or the bootstrap. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BackendComparison {
    /// `SUBMITTED` from the first call; then `PENDING` while a job may still finish, and `COMPLETED`.
    pub status: String,
    pub message: String,
    pub jobs: Vec<ComparedJob>,
    /// The exact chances of the 64 likeliest outcomes. Distances use all outcomes.
    pub ideal: BTreeMap<String, f64>,
    pub ideal_outcomes: usize,
    pub key_convention: String,
    pub seed: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plot_png_path: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ComparedJob {
    pub backend: String,
    pub provider: Service,
    pub emulated: bool,
    /// Null if the submission failed.
    pub job_id: Option<JobId>,
    pub submission_run_id: Option<RunId>,
    /// The job's status; or `SUBMISSION_FAILED`, or `UNKNOWN` if its service could not be asked.
    pub status: String,
    pub is_final: bool,
    pub message: String,
    /// Those asked for or, once there are counts, those done.
    pub shots: u64,
    pub transpiled_depth: usize,
    pub transpiled_gates: BTreeMap<String, u64>,
    pub initial_layout: Vec<usize>,
    /// Present once the job has counts.
    #[serde(flatten)]
    pub judged: Option<Judged>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judged {
    #[serde(flatten)]
    pub distances: Distances,
    /// The 64 most frequent outcomes, and those listed in `ideal`.
    pub logical_counts: BTreeMap<String, u64>,
    pub total_outcomes: usize,
}

impl Tool for CompareBackends {
    const NAME: &'static str = "compare_backends";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Submits;
    type Output = BackendComparison;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let submits = self.circuit.is_some()
            || self.path.is_some()
            || self.backends.is_some()
            || self.shots.is_some()
            || self.max_qpu_seconds.is_some();
        match (submits, self.run_id.is_some() || self.jobs.is_some()) {
            (true, false) => self.submit(cx).await,
            (false, true) => self.analyse(cx).await,
            _ => Err(Failure::new(
                "invalid_argument",
                "give either `circuit`, `backends` and `shots` to submit jobs, or `run_id` or `jobs` \
                 to judge them",
            )),
        }
    }
}

impl BackendComparison {
    fn new(
        status: &str,
        message: String,
        jobs: Vec<ComparedJob>,
        ideal: &[(String, f64)],
        seed: u64,
    ) -> Self {
        Self {
            status: status.to_owned(),
            message,
            jobs,
            ideal: ideal.iter().take(SHOWN).cloned().collect(),
            ideal_outcomes: ideal.len(),
            key_convention: LOGICAL_KEYS.to_owned(),
            seed,
            plot_png_path: None,
        }
    }
}

fn check_count(name: &str, count: usize) -> Result<(), Failure> {
    if (1..=MAX_JOBS).contains(&count) {
        return Ok(());
    }
    Err(Failure::argument(name, format!("give from 1 to {MAX_JOBS}, not {count}")))
}

/// The whole exact distribution, likeliest first.
fn ideal(cx: &Context, logical: &Logical) -> Result<Vec<(String, f64)>, Failure> {
    let mut options =
        Options { top_k: MAX_IDEAL_OUTCOMES + 1, exact_distribution: true, ..Options::default() };
    // A matrix product state may be truncated, and is then no ideal to compare with.
    let auto = Options { backend: Backend::Auto, ..options.clone() };
    if cx.choose_backend(&logical.circuit, &auto) == Backend::Stabilizer {
        options.backend = Backend::Stabilizer;
    }
    let run = cx.simulate(&logical.circuit, logical.source, options)?;
    let outcomes = run.distribution.map(|exact| exact.top).unwrap_or_default();
    if outcomes.len() > MAX_IDEAL_OUTCOMES {
        let message = format!(
            "the ideal distribution has more than {MAX_IDEAL_OUTCOMES} outcomes, which no job has \
             the shots to resolve; measure fewer qubits"
        );
        return Err(Failure::new("too_large", message));
    }
    Ok(outcomes)
}
