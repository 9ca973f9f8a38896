use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::RunId;
use crate::{Bounded, Context, Effect, Failure, Tool, Toolset};

/// List the journal's records, newest first, each with the outcome of its integrity check. A damaged
/// record is listed whatever the filter.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JournalList {
    /// List only the records of this tool.
    pub tool: Option<String>,
    /// The most sound records to list.
    pub limit: Bounded<1, 500>,
}

impl Default for JournalList {
    fn default() -> Self {
        Self { tool: None, limit: Bounded(50) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    /// Where the records are kept.
    pub journal: String,
    pub records: Vec<ListedRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedRecord {
    pub run_id: RunId,
    /// Null if the record is damaged.
    pub tool: Option<String>,
    /// Empty if the record is damaged.
    pub created_at: String,
    pub parent_run_ids: Vec<RunId>,
    pub integrity: Integrity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Integrity {
    Ok,
    Failed,
}

impl Tool for JournalList {
    const NAME: &'static str = "journal_list";
    const TOOLSET: Toolset = Toolset::JOURNAL;
    const EFFECT: Effect = Effect::Looks;
    type Output = Listing;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Listing, Failure> {
        let mut run_ids = cx.host.run_ids().await?;
        run_ids.sort_unstable();
        let (mut records, mut wanted) = (Vec::new(), self.limit.0);
        // An id tells only the second, so a whole second is read to put it in order.
        for second in run_ids.chunk_by(|a, b| a.second() == b.second()).rev() {
            let mut found = Vec::new();
            for run_id in second {
                found.push(list(cx, run_id).await);
            }
            found.sort_by(|(a, i), (b, j)| (&b.created_at, j).cmp(&(&a.created_at, i)));
            for (record, _) in found {
                // Damaged records do not count, or they could hide sound ones.
                if record.integrity == Integrity::Failed {
                    records.push(record);
                } else if wanted > 0 && (self.tool.is_none() || self.tool == record.tool) {
                    records.push(record);
                    wanted -= 1;
                }
            }
            if wanted == 0 {
                break;
            }
        }
        Ok(Listing { journal: cx.host.journal_location(), records })
    }
}

/// A record's entry, and its number in its writer's chain, which orders records of equal time.
async fn list(cx: &Context<'_>, run_id: &RunId) -> (ListedRecord, u64) {
    let mut entry = ListedRecord {
        run_id: run_id.clone(),
        tool: None,
        created_at: String::new(),
        parent_run_ids: Vec::new(),
        integrity: Integrity::Failed,
        error: None,
    };
    match cx.record(run_id).await {
        Ok(record) => {
            entry.tool = Some(record.tool);
            entry.created_at = record.created_at;
            entry.parent_run_ids = record.parent_run_ids;
            entry.integrity = Integrity::Ok;
            (entry, record.writer.sequence)
        }
        Err(failure) => (ListedRecord { error: Some(failure.message), ..entry }, 0),
    }
}
