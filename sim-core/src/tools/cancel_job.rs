use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::hardware::tracking::Tracked;
use crate::hardware::{JobId, Service, Status};
use crate::{Context, Effect, Failure, Tool, Toolset};

/// Cancel a job at Quantum Inspire, while it is still queued, or at IBM Quantum, until it ends.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelJob {
    /// An integer for Quantum Inspire, a string for IBM.
    pub job_id: JobId,
    /// Needed only if the id's type does not tell.
    pub provider: Option<Service>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cancellation {
    pub job_id: JobId,
    /// `CANCELLED`.
    pub status: String,
    pub provider: Service,
    pub message: String,
}

impl Tool for CancelJob {
    const NAME: &'static str = "cancel_job";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Submits;
    type Output = Cancellation;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.only_once("cancel a job")?;
        let job = Tracked::by_id(cx, self.job_id.at(self.provider)?).await?;
        let (id, provider) = (&job.id, job.id.service());
        if id.is_emulated() {
            let message = format!("job {id} is emulated, so it is done and too late to cancel");
            return Err(Failure::new("too_late", message));
        }
        cx.host.provider(provider)?.cancel(&id.to_string()).await?;
        cx.deeds.push(format!("job {id} is cancelled"));
        cx.parents.extend(job.run_id());
        cx.manifest.parameters = json!({ "provider": provider, "job_id": id });
        cx.manifest.deterministically_reproducible = false;
        Ok(Cancellation {
            status: Status::Cancelled.word(provider).to_owned(),
            message: format!("{} has cancelled job {id}.", provider.name()),
            job_id: job.id,
            provider,
        })
    }
}
