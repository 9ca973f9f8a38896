//! Finds the series in the journal. That means reading whole records, so a worker does it.

use serde::{Deserialize, Serialize};
use sim_core::record::RunId;
use sim_core::stats::series_fields;
use sim_core::tools::{JournalList, Listing, WormholeSelectInstance};
use sim_core::{Bounded, Failure, Host, Tool, Toolset};

use crate::journal::fetch_record;
use crate::worker::{Job, from_json, to_json};

const MOST_SEARCHED: u64 = 200;

/// The series in the newest records.
#[derive(Serialize, Deserialize)]
pub struct ListSeries;

#[derive(Clone, Serialize, Deserialize)]
pub struct ListedSeries {
    pub run_id: RunId,
    pub tool: String,
    pub created_at: String,
    pub field: String,
}

impl Job for ListSeries {
    const NAME: &'static str = "page.list_series";
    type Output = Vec<ListedSeries>;

    async fn run(self, host: &dyn Host) -> Result<Self::Output, Failure> {
        let request = to_json(JournalList { tool: None, limit: Bounded(MOST_SEARCHED) })?;
        let listing: Listing = from_json(sim_core::call(host, JournalList::NAME, request).await?)?;
        let mut found = Vec::new();
        for listed in
            listing.records.iter().filter(|listed| listed.tool.as_deref().is_some_and(may_hold))
        {
            let record = fetch_record(host, listed.run_id.as_str()).await?;
            found.extend(series_fields(&record.outputs).into_iter().map(|field| ListedSeries {
                run_id: record.run_id.clone(),
                tool: record.tool.clone(),
                created_at: record.created_at.clone(),
                field,
            }));
        }
        Ok(found)
    }
}

/// The lists in the other tools' records are outcomes, rows, draws or terms, whose order is no sequence of steps.
fn may_hold(tool: &str) -> bool {
    let without =
        [Toolset::CIRCUITS, Toolset::MITIGATION, Toolset::QEC, Toolset::HARDWARE, Toolset::RANDOM];
    tool != WormholeSelectInstance::NAME
        && sim_core::find(tool).is_ok_and(|tool| !without.contains(&tool.toolset))
}
