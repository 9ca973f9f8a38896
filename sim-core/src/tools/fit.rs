use ketlab_stats::{self as stats, Factor, Group, Row, Sweep};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::load_stats::{describe_rows, parent_rows};
use crate::record::RunId;
use crate::{Ceiling, Context, Effect, Failure, Tool, Toolset};

/// Logical error rates with likelihood regions along one key, for each group of rows; and, along the
/// code distance, the suppression factor lambda. Rows of different experiments are never summed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fit {
    /// The keys that make a group, such as `["decoder", "p"]`. May be empty.
    pub group_by: Vec<String>,
    /// The numeric key that varies within a group, such as `d`.
    pub x: String,
    /// A record with rows, from `run_campaign` or `load_stats`.
    pub run_id: Option<RunId>,
    /// Raw counts, in place of `run_id`.
    #[schemars(length(min = 1))]
    pub rows: Option<Vec<Row>>,
    /// The key that holds the number of rounds. Rates per round and lambda need it.
    pub rounds_key: Option<String>,
    /// True if `x` is the code distance. Lambda needs it.
    pub x_is_distance: Option<bool>,
    /// A region holds every rate whose likelihood is within this factor of the best. Default 1000.
    pub max_likelihood_factor: Option<Factor>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fitted {
    /// In order of first appearance.
    pub groups: Vec<Group>,
}

impl Tool for Fit {
    const NAME: &'static str = "fit";
    const TOOLSET: Toolset = Toolset::QEC;
    const EFFECT: Effect = Effect::Records;
    type Output = Fitted;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Fitted, Failure> {
        let rows = match (&self.run_id, &self.rows) {
            (Some(run_id), None) => &parent_rows(cx, "run_id", run_id).await?,
            (None, Some(rows)) => rows,
            _ => return Err(Failure::argument("run_id", "give exactly one of it and `rows`")),
        };
        if rows.is_empty() {
            let name = if self.rows.is_some() { "rows" } else { "run_id" };
            return Err(Failure::argument(name, "there are no rows to fit"));
        }
        cx.host.ceilings().check(Ceiling::ROWS, "the number of rows", rows.len() as f64)?;
        let sweep = Sweep {
            group_by: &self.group_by,
            x: &self.x,
            rounds_key: self.rounds_key.as_deref(),
            x_is_distance: *self.x_is_distance.get_or_insert(false),
            factor: *self.max_likelihood_factor.get_or_insert_default(),
        };
        let groups = stats::fit(rows, &sweep, &mut cx.warnings)?;

        describe_rows(cx, rows);
        describe_rates(cx, sweep.factor, groups.iter().any(|group| group.has_discards));
        cx.manifest.parameters = json!({
            "group_by": sweep.group_by,
            "x": sweep.x,
            "rounds_key": sweep.rounds_key,
            "x_is_distance": sweep.x_is_distance,
            "max_likelihood_factor": sweep.factor,
        });
        if sweep.rounds_key.is_some() {
            describe_rounds(cx, sweep.x_is_distance);
        }
        Ok(Fitted { groups })
    }
}

/// Tells the manifest how rates per shot and their regions are found.
pub(super) fn describe_rates(cx: &mut Context, factor: Factor, has_discards: bool) {
    let manifest = &mut cx.manifest;
    manifest.estimator = "binomial maximum likelihood: errors / (shots - discards)".into();
    manifest.ci_method = format!(
        "likelihood region: every rate whose binomial likelihood is within a factor of {} of the \
         best; not a confidence level",
        factor.get(),
    );
    manifest.add_units(&[("per_shot", "logical errors per kept shot")]);
    if has_discards {
        let note = "Some shots were discarded, so those rates are conditional on post-selection.";
        manifest.notes.push(note.into());
    }
}

fn describe_rounds(cx: &mut Context, with_lambda: bool) {
    let manifest = &mut cx.manifest;
    manifest.estimator += "; per round, (1 - (1 - 2 per_shot)^(1/rounds)) / 2";
    manifest.add_units(&[("per_round", "logical errors per round")]);
    let note = "Rates per round assume one observable, which each round flips independently and equally often.";
    manifest.notes.push(note.into());
    if with_lambda {
        manifest.estimator +=
            "; lambda by least squares on ln(per_round), and by maximum likelihood";
        manifest.ci_method +=
            "; lambda's ci95 by Student's t, its other region by profile likelihood";
        manifest.add_units(&[(
            "lambda",
            "factor by which per_round falls when the distance grows by 2",
        )]);
        let note = "Lambda's ci95 reflects only the scatter about the line. Its maximum_likelihood \
                    region reflects only shot noise, and holds if the line fits.";
        manifest.notes.push(note.into());
    }
}
