use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::record::{Manifest, RunId};
use crate::{Context, Effect, Failure, Tool, Toolset, find};

const MAX_LISTED: usize = 50;

/// Run a record again from its stored inputs and compare: `reproduced`, `differs`, or `engine_changed`
/// if it differs under another version. Integers must be equal, and floats within 1e-9 (1e-4 in f32).
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JournalReplay {
    /// From a result or from `journal_list`.
    pub run_id: RunId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    /// The record that was replayed. A replay writes none of its own.
    pub run_id: RunId,
    pub tool: String,
    pub verdict: Verdict,
    /// The first 50.
    pub differences: Vec<Difference>,
    pub total_differences: usize,
    pub recorded_versions: BTreeMap<String, String>,
    pub current_versions: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Reproduced,
    Differs,
    EngineChanged,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// A path into the outputs, such as `counts.01`.
    pub field: String,
    /// The value in the record; null if it has none.
    pub recorded: Value,
    /// The value now; null if there is none.
    pub replayed: Value,
}

impl Tool for JournalReplay {
    const NAME: &'static str = "journal_replay";
    const TOOLSET: Toolset = Toolset::JOURNAL;
    const EFFECT: Effect = Effect::Looks;
    type Output = Replay;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Replay, Failure> {
        let record = cx.record(&self.run_id).await?;
        let entry = find(&record.rerun.tool)?;
        let replayed = entry.rehearse(cx.host, &record.rerun.arguments).await?.outputs.into();
        let tolerance = if record.outputs["precision"] == "f32" { 1e-4 } else { 1e-9 };
        let mut comparison =
            Comparison { tolerance, path: Vec::new(), listed: Vec::new(), total: 0 };
        comparison.compare(&record.outputs, &replayed);

        let current_versions = Manifest::new(entry.name).versions;
        let verdict = match comparison.total {
            0 => Verdict::Reproduced,
            _ if record.manifest.versions == current_versions => Verdict::Differs,
            _ => Verdict::EngineChanged,
        };
        Ok(Replay {
            run_id: record.run_id,
            tool: record.tool,
            verdict,
            differences: comparison.listed,
            total_differences: comparison.total,
            recorded_versions: record.manifest.versions,
            current_versions,
        })
    }
}

/// Paths, times, prose and the name of a method are no results, and a campaign's CSV holds its times. A phase follows from
/// `re` and `im`, and rounding alone turns its π into -π.
fn is_ignored(key: &str) -> bool {
    key.ends_with("path")
        || key.ends_with("seconds")
        || matches!(key, "warnings" | "method" | "stats_csv" | "phase")
}

struct Comparison {
    tolerance: f64,
    path: Vec<String>,
    listed: Vec<Difference>,
    total: usize,
}

impl Comparison {
    fn compare(&mut self, recorded: &Value, replayed: &Value) {
        match (recorded, replayed) {
            (Value::Object(old), Value::Object(new)) => {
                let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
                for key in keys.filter(|key| !is_ignored(key)) {
                    self.descend(key, &recorded[key], &replayed[key]);
                }
            }
            (Value::Array(old), Value::Array(new)) => {
                for index in 0..old.len().max(new.len()) {
                    self.descend(&index, &recorded[index], &replayed[index]);
                }
            }
            _ if recorded == replayed || self.is_rounding(recorded, replayed) => {}
            _ => {
                self.total += 1;
                if self.listed.len() < MAX_LISTED {
                    let (recorded, replayed) = (recorded.clone(), replayed.clone());
                    self.listed.push(Difference { field: self.path.join("."), recorded, replayed });
                }
            }
        }
    }

    fn descend(&mut self, step: &impl ToString, recorded: &Value, replayed: &Value) {
        self.path.push(step.to_string());
        self.compare(recorded, replayed);
        self.path.pop();
    }

    fn is_rounding(&self, a: &Value, b: &Value) -> bool {
        let (Some(x), Some(y)) = (a.as_f64(), b.as_f64()) else { return false };
        (a.is_f64() || b.is_f64()) && (x - y).abs() <= self.tolerance * x.abs().max(1.0)
    }
}
