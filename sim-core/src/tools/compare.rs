use ketlab_stats::{self as stats, Compared, Factor, Matching};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fit::describe_rates;
use super::load_stats::{describe_rows, parent_rows};
use crate::record::RunId;
use crate::{Context, Effect, Failure, Tool, Toolset};

const NOTES: [&str; 2] = [
    "Regions that overlap do not prove that two rates are equal; more shots may tell them apart.",
    "Nothing corrects for multiple comparisons: among many points, some may differ by chance.",
];

/// Compare the logical error rates of two runs, or of two parts of one run, point by point. One side
/// is called lower only if the two likelihood regions do not meet.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compare {
    /// A record with rows, from `run_campaign` or `load_stats`.
    pub run_a: RunId,
    /// Another such record, or the same one.
    pub run_b: RunId,
    /// The keys that pair a point of a with one of b, such as `["d", "p"]`.
    #[schemars(length(min = 1))]
    pub match_on: Vec<String>,
    /// Keeps the rows of a that have all these values, such as `{"decoder": "pymatching"}`.
    pub where_a: Option<Map<String, Value>>,
    /// The same for b.
    pub where_b: Option<Map<String, Value>>,
    /// The key that holds the rounds, if not `rounds`. A point's two sides must agree on it.
    pub rounds_key: Option<String>,
    /// A region holds every rate whose likelihood is within this factor of the best. Default 1000.
    pub max_likelihood_factor: Option<Factor>,
}

impl Tool for Compare {
    const NAME: &'static str = "compare";
    const TOOLSET: Toolset = Toolset::QEC;
    const EFFECT: Effect = Effect::Records;
    type Output = Compared;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Compared, Failure> {
        if self.match_on.is_empty() {
            return Err(Failure::argument("match_on", "give at least one key, such as `d`"));
        }
        let a = parent_rows(cx, "run_a", &self.run_a).await?;
        let b = if self.run_a == self.run_b {
            &a
        } else {
            &parent_rows(cx, "run_b", &self.run_b).await?
        };
        let matching = Matching {
            match_on: &self.match_on,
            where_a: self.where_a.as_ref(),
            where_b: self.where_b.as_ref(),
            rounds_key: self.rounds_key.as_deref(),
            factor: *self.max_likelihood_factor.get_or_insert_default(),
        };
        let compared = stats::compare(&a, b, &matching, &mut cx.warnings)?;

        cx.manifest.notes.extend(NOTES.map(str::to_owned));
        let has_discards = compared
            .comparisons
            .iter()
            .any(|at| at.a.counts.discards > 0 || at.b.counts.discards > 0);
        describe_rates(cx, matching.factor, has_discards);
        describe_rows(cx, a.iter().chain(b));
        cx.manifest.parameters = json!({
            "match_on": matching.match_on,
            "where_a": matching.where_a,
            "where_b": matching.where_b,
            "rounds_key": matching.rounds_key,
            "max_likelihood_factor": matching.factor,
        });
        Ok(compared)
    }
}
