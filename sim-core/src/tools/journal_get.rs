use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::{Record, RunId};
use crate::{Context, Effect, Failure, Tool, Toolset};

/// Fetch one whole record: inputs, outputs, manifest, parents and the call that reruns it. Its hash
/// is checked, and a missing or altered record is an error.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JournalGet {
    /// From a result or from `journal_list`.
    pub run_id: RunId,
}

impl Tool for JournalGet {
    const NAME: &'static str = "journal_get";
    const TOOLSET: Toolset = Toolset::JOURNAL;
    const EFFECT: Effect = Effect::Looks;
    type Output = Record;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Record, Failure> {
        cx.record(&self.run_id).await
    }
}
