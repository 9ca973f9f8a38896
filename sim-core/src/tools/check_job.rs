use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hardware::tracking::Tracked;
use crate::hardware::{JobProgress, Service};
use crate::record::RunId;
use crate::{Bounded, Context, Effect, Failure, Tool, Toolset};

/// Tell where a Quantum Inspire job stands. It does not wait.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QiCheckJob {
    pub job_id: Option<Bounded<0>>,
    /// The submission's, in place of `job_id`.
    pub run_id: Option<RunId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QiJobStatus {
    #[serde(flatten)]
    pub job: JobProgress,
    pub created_on: Option<String>,
    pub queued_at: Option<String>,
}

impl Tool for QiCheckJob {
    const NAME: &'static str = "qi_check_job";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Asks;
    type Output = QiJobStatus;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        let id = self.job_id.map(|id| id.0.to_string());
        let tracked = Tracked::find(cx, Service::Qi, id, self.run_id.as_ref()).await?;
        let (job, state) = tracked.state(cx).await?;
        Ok(QiJobStatus { job, created_on: state.created, queued_at: state.queued })
    }
}

/// Tell where an IBM Quantum job stands. It does not wait.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IbmCheckJob {
    pub job_id: Option<String>,
    /// The submission's, in place of `job_id`.
    pub run_id: Option<RunId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IbmJobStatus {
    #[serde(flatten)]
    pub job: JobProgress,
    pub timestamps: Timestamps,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<QpuUsage>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Timestamps {
    pub created: Option<String>,
    pub running: Option<String>,
    pub finished: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QpuUsage {
    pub qpu_charge_time_seconds: f64,
}

impl Tool for IbmCheckJob {
    const NAME: &'static str = "ibm_check_job";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Asks;
    type Output = IbmJobStatus;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        let tracked =
            Tracked::find(cx, Service::Ibm, self.job_id.take(), self.run_id.as_ref()).await?;
        let (job, state) = tracked.state(cx).await?;
        let timestamps =
            Timestamps { created: state.created, running: state.running, finished: state.finished };
        let usage = state.qpu_seconds.map(|seconds| QpuUsage { qpu_charge_time_seconds: seconds });
        Ok(IbmJobStatus { job, timestamps, usage })
    }
}
