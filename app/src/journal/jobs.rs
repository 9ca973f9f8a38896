//! Turns a record into text that a page can hold. A record may have a million counts, so a worker does it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sim_core::plot::grouped;
use sim_core::record::{Record, RunId};
use sim_core::tools::JournalGet;
use sim_core::{Failure, Host, Tool};

use crate::worker::{Job, from_json, to_json};

const MOST_FIELDS: usize = 100;
const MOST_FIELD_BYTES: usize = 10_000;
/// A value that is no longer than this stays on one line.
const ONE_LINE_BYTES: usize = 72;

#[derive(Serialize, Deserialize)]
pub struct OpenRecord {
    pub run_id: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Digest {
    pub run_id: RunId,
    pub tool: String,
    pub created_at: String,
    pub record_sha256: String,
    pub parent_run_ids: Vec<RunId>,
    /// Each with its title and its fields, by name.
    pub sections: Vec<(String, Vec<(String, String)>)>,
}

impl Job for OpenRecord {
    const NAME: &'static str = "page.open_record";
    type Output = Digest;

    async fn run(self, host: &dyn Host) -> Result<Digest, Failure> {
        let record = fetch_record(host, &self.run_id).await?;
        let section = |title: &str, object: &Value| {
            let fields = object.as_object().into_iter().flatten().take(MOST_FIELDS);
            (title.to_owned(), fields.map(|(name, value)| (name.clone(), abridge(value))).collect())
        };
        Ok(Digest {
            sections: vec![
                section("Inputs", &record.inputs),
                section("Outputs", &record.outputs),
                section("Manifest", &to_json(record.manifest)?),
            ],
            run_id: record.run_id,
            tool: record.tool,
            created_at: record.created_at,
            record_sha256: record.record_sha256,
            parent_run_ids: record.parent_run_ids,
        })
    }
}

/// The record that an address names, its hash checked.
pub async fn fetch_record(host: &dyn Host, run_id: &str) -> Result<Record, Failure> {
    let run_id = run_id.parse().map_err(|problem| Failure::argument("run_id", problem))?;
    from_json(sim_core::call(host, JournalGet::NAME, to_json(JournalGet { run_id })?).await?)
}

/// Text as it is and anything else as JSON, cut short if it is long.
pub fn abridge(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        _ => Some(value.to_string())
            .filter(|line| line.len() <= ONE_LINE_BYTES)
            .unwrap_or_else(|| format!("{value:#}")),
    };
    if text.len() <= MOST_FIELD_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(MOST_FIELD_BYTES)];
    let start = start.rsplit_once('\n').map_or(start, |(whole_lines, _)| whole_lines);
    format!("{start}\n… and {} more bytes", grouped((text.len() - start.len()) as u64))
}
