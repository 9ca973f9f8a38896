use std::collections::BTreeMap;
use std::time::Duration;

use ketlab_qec::{DecoderKind, Experiment};
use ketlab_sim::MemoryNeed;
use ketlab_stats::{self as stats, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use web_time::Instant;

use super::load_stats::parent_rows;
use crate::bounded::MAX_EXACT;
use crate::campaign::{BATCH, Planned, Schedule, Tally, Task, check_distinct};
pub use crate::campaign::{GeneratorSource, NoiseSpec, Source, StimPaths, StimTexts};
use crate::crew::{self, Plan};
use crate::memory::MIB;
use crate::record::{Artifact, FileHash, RunId, canonical_sha256};
use crate::{Bounded, Ceiling, Context, Effect, Failure, Seed, Tool, Toolset, VERSION};

/// Compiled tasks wait their turn beyond this much memory.
const AMPLE_BYTES: u64 = 1024 * MIB;
const SHOW_INTERVAL: Duration = Duration::from_millis(250);
const PROGRESS_STEPS: u64 = 1_000_000;
/// With fewer errors, stopping at `max_errors` biases a rate upward by over 1%.
const FEW_ERRORS: u64 = 100;

/// Sample and decode Stim circuits, generated or given, and count logical errors. Gives raw counts,
/// one row for each circuit and decoder: pass the `run_id` to `fit` or `compare` for rates. A campaign
/// that reaches `max_seconds` or is cancelled keeps its shots in a record marked partial.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCampaign {
    /// The whole campaign. Nothing has a default but the seed and the workers.
    pub request: CampaignRequest,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CampaignRequest {
    /// The circuits.
    pub source: Source,
    /// Distinct decoders. Each circuit and decoder make one task.
    pub decoders: Vec<DecoderKind>,
    /// A task ends at this many shots.
    pub max_shots: Bounded<1>,
    /// A task also ends with the batch of 64 shots in which it reaches this many errors.
    pub max_errors: Bounded<1>,
    /// The campaign ends after this long, set-up included.
    pub max_seconds: f64,
    /// More tasks than this is a refusal.
    pub max_tasks: Bounded<1>,
    /// Threads or Web Workers; 1 if absent. They never change a count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub num_workers: Option<Bounded<1>>,
    /// Fixes the shots. One is drawn and returned if it is absent.
    pub seed: Option<Seed>,
    /// If some mechanism cannot be split into edges, match without hyperedges, as sinter does. They
    /// are still sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop_hyperedges: Option<bool>,
    /// A record with rows. Those of the same tasks count toward the limits, and get fresh shots added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extend_run_id: Option<RunId>,
    /// Set in the rerun of a partial campaign, to stop where it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stopped>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stopped {
    pub by: Termination,
    /// The shots that each task took.
    pub task_shots: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Termination {
    Completed,
    MaxSeconds,
    Cancelled,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Campaign {
    /// Raw counts for each task, with those of `extend_run_id` added.
    pub rows: Vec<Row>,
    /// What this call did for each row, and why it stopped.
    pub tasks: Vec<TaskReport>,
    pub n_tasks: usize,
    pub terminated_by: Termination,
    pub partial: bool,
    pub seed: u64,
    /// The rows in sinter's CSV format.
    pub stats_csv: FileHash,
    /// The canonical text of each circuit, by its hash.
    pub circuit_artifacts: BTreeMap<String, FileHash>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskReport {
    pub strong_id: String,
    pub shots: u64,
    pub errors: u64,
    pub stopped_by: TaskEnd,
    pub setup_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskEnd {
    MaxShots,
    MaxErrors,
    MaxSeconds,
    Cancelled,
}

impl Tool for RunCampaign {
    const NAME: &'static str = "run_campaign";
    const TOOLSET: Toolset = Toolset::QEC;
    const EFFECT: Effect = Effect::Records;
    type Output = Campaign;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Campaign, Failure> {
        let request = &mut self.request;
        request.check(cx)?;
        let seed = Context::seed(&mut request.seed)?;
        cx.manifest.parameters = request.parameters();
        let earlier = match &request.extend_run_id {
            Some(run_id) => parent_rows(cx, "request.extend_run_id", run_id).await?,
            None => Vec::new(),
        };
        // Only the parent's rows for this campaign's own circuits are used.
        cx.manifest.circuit_sha256.clear();
        let (tasks, circuit_artifacts) = request.plan(cx, &earlier).await?;
        let (tasks, cut_by) = request.collect(cx, tasks).await?;
        let terminated_by = request.conclude(cx, &tasks, cut_by)?;

        let mut rows = Vec::new();
        for task in &tasks {
            let same = earlier.iter().filter(|row| row.strong_id == task.row.strong_id).cloned();
            let merged = stats::merge(same.chain([task.fresh_row()]), &mut cx.warnings);
            rows.extend(
                merged
                    .map_err(|error| Failure::argument("request.extend_run_id", error.message))?,
            );
        }
        let tasks: Vec<_> = tasks.iter().map(|task| report(task, terminated_by)).collect();
        describe(cx, &rows, &tasks);
        let stats_csv = cx.keep(Artifact::with_short_name(
            "stats",
            "csv",
            stats::write_csv(&rows).into_bytes(),
        ));
        let partial = terminated_by != Termination::Completed;
        Ok(Campaign {
            n_tasks: rows.len(),
            rows,
            tasks,
            terminated_by,
            partial,
            seed,
            stats_csv,
            circuit_artifacts,
        })
    }
}

impl CampaignRequest {
    fn workers(&self) -> u64 {
        self.num_workers.map_or(1, |workers| workers.0)
    }

    /// The request without its circuits' texts.
    fn parameters(&self) -> serde_json::Value {
        let mut parameters = json!(self);
        if let Some(source) = parameters["source"].as_object_mut() {
            source.shift_remove("texts");
        }
        parameters
    }

    fn check(&self, cx: &mut Context) -> Result<(), Failure> {
        // A replay may run on a slower machine, and has only the ceiling.
        cx.limit_seconds(cx.is_recording().then_some(self.max_seconds))?;
        check_distinct("request.decoders", &self.decoders, 8)?;
        let tasks = self.source.check(cx)? * self.decoders.len();
        let shots = self.max_shots.0 as f64;
        for (ceiling, what, value) in [
            (Ceiling::SHOTS, "max_shots", shots),
            (Ceiling::ERRORS, "max_errors", self.max_errors.0 as f64),
            (Ceiling::TASKS, "max_tasks", self.max_tasks.0 as f64),
            (Ceiling::WORKERS, "num_workers", self.workers() as f64),
        ] {
            cx.host.ceilings().check(ceiling, what, value)?;
        }
        if tasks as u64 > self.max_tasks.0 {
            let problem = format!(
                "is {}, but the circuits times the decoders make {tasks} tasks",
                self.max_tasks.0
            );
            return Err(Failure::argument("request.max_tasks", problem));
        }
        if self.stopped.as_ref().is_some_and(|stopped| {
            stopped.task_shots.len() != tasks || stopped.by == Termination::Completed
        }) {
            return Err(Failure::argument(
                "request.stopped",
                "does not fit this campaign; leave it out to run in full",
            ));
        }
        cx.host.ceilings().check(
            Ceiling::TOTAL_SHOTS,
            "max_shots times the tasks",
            shots * tasks as f64,
        )
    }

    async fn plan(
        &mut self,
        cx: &mut Context<'_>,
        earlier: &[Row],
    ) -> Result<(Vec<Task>, BTreeMap<String, FileHash>), Failure> {
        let (mut tasks, mut artifacts) = (Vec::<Task>::new(), BTreeMap::new());
        let (go_on, out_of_time) = (
            cx.progress(),
            Failure::new("out_of_time", "stopped while reading the circuits, before any shot"),
        );
        let (mut source, started) = (self.source.clone(), Instant::now());
        let mut take = |planned: Planned| {
            Experiment::check_size(&planned.circuit)
                .map_err(|error| crew::refusal(&planned.name, &planned.text, error))?;
            for &decoder in &self.decoders {
                let task = self.task(&planned, decoder, earlier);
                if tasks.iter().any(|other| other.row.strong_id == task.row.strong_id) {
                    return Err(Failure::argument(
                        "request.source",
                        format!("{} repeats an earlier circuit", planned.name),
                    ));
                }
                tasks.push(task);
            }
            artifacts.insert(planned.registered.sha256, planned.registered.artifact);
            // A second's grace, so that even the shortest limit gives every task a row.
            if go_on(0, PROGRESS_STEPS) || started.elapsed().as_secs() == 0 {
                Ok(())
            } else {
                Err(out_of_time.clone())
            }
        };
        source.plan(cx, &mut take).await?;
        self.source = source;
        for (task, &shots) in
            tasks.iter_mut().zip(self.stopped.iter().flat_map(|stopped| &stopped.task_shots))
        {
            task.cut = shots;
        }
        Ok((tasks, artifacts))
    }

    fn task(&self, planned: &Planned, decoder: DecoderKind, earlier: &[Row]) -> Task {
        let circuit = &planned.registered.exact_sha256;
        let drop_hyperedges = self.drop_hyperedges == Some(true);
        let mut json_metadata = planned.metadata.as_object().cloned().unwrap_or_default();
        json_metadata.insert("decoder".into(), decoder.to_string().into());
        json_metadata.sort_keys();
        let strong_id = canonical_sha256(&json!({
            "circuit": circuit,
            "decoder": decoder,
            "engine": "ketlab",
            "json_metadata": json_metadata,
            "version": VERSION,
        }));
        let before = earlier.iter().find(|row| row.strong_id == strong_id);
        let (shots, errors) = before.map_or((0, 0), |row| (row.shots, row.errors));
        let mut seed = self.seed.map_or(0, |seed| seed.0);
        if shots > 0 {
            // Even the seed that gave the earlier shots gives fresh ones now.
            seed = number_from(&format!("{seed} after {shots}")) & MAX_EXACT;
        }
        let stream = number_from(&format!("{seed} {circuit} {decoder}"));
        let tally = Tally::new(
            self.max_shots.0.saturating_sub(shots),
            self.max_errors.0.saturating_sub(errors),
        );
        let row = Row { decoder: decoder.to_string(), strong_id, json_metadata, ..Row::default() };
        let (name, stim_text) = (planned.name.clone(), planned.text.clone());
        let plan =
            Plan { name, stim_text, decoder, drop_hyperedges, compiled: std::sync::Arc::default() };
        Task::new(
            row,
            seed,
            stream,
            tally,
            plan,
            Experiment::memory_estimate(&planned.circuit, decoder),
        )
    }

    /// Runs the tasks, and says what cut them short if anything did.
    async fn collect(
        &self,
        cx: &Context<'_>,
        tasks: Vec<Task>,
    ) -> Result<(Vec<Task>, Option<Termination>), Failure> {
        let largest = tasks.iter().map(Task::bytes).max().unwrap_or(0);
        let total = tasks.iter().map(Task::bytes).fold(0, u64::saturating_add);
        // Compiling takes about as much again as its result.
        let least = largest.saturating_mul(2);
        let grant = cx.reserve(&MemoryNeed { least, ample: total.min(AMPLE_BYTES) })?;
        if grant.limit < least {
            let (need, limit) = (least.div_ceil(MIB), grant.limit / MIB);
            let message = format!(
                "the largest task needs {need} MiB but the memory limit is {limit} MiB; use a smaller circuit"
            );
            return Err(Failure::new("too_large", message));
        }
        let mut schedule =
            Schedule::new(tasks, cx.host.crew(self.workers() as usize).await?, grant.limit);
        let (go_on, mut shown) = (cx.progress(), Instant::now());
        let show =
            |tasks: &[Task]| cx.show_rows(&tasks.iter().map(Task::fresh_row).collect::<Vec<_>>());
        let mut cut_by = None;
        while !schedule.is_done() {
            let share = schedule.progress().max(cx.share_of_time()).min(1.0);
            if !go_on((share * PROGRESS_STEPS as f64) as u64, PROGRESS_STEPS) {
                cut_by = Some(if cx.share_of_time() < 1.0 {
                    Termination::Cancelled
                } else {
                    Termination::MaxSeconds
                });
                break;
            }
            schedule.step().await?;
            if shown.elapsed() > SHOW_INTERVAL {
                show(&schedule.tasks);
                shown = Instant::now();
            }
        }
        let tasks = schedule.finish();
        show(&tasks);
        Ok((tasks, cut_by))
    }

    /// Says how the campaign ended, and makes the request one that ends at the same shots.
    fn conclude(
        &mut self,
        cx: &mut Context,
        tasks: &[Task],
        cut_by: Option<Termination>,
    ) -> Result<Termination, Failure> {
        if let Some(by) = cut_by {
            if !cx.is_recording() {
                return Err(cx.stopped());
            }
            self.stopped = Some(Stopped {
                by,
                task_shots: tasks.iter().map(|task| task.tally.shots).collect(),
            });
            // The rerun must not be cut short in its turn by a slower machine.
            self.max_seconds = (10.0 * self.max_seconds)
                .max(60.0)
                .min(cx.host.ceilings().get(Ceiling::SECONDS) as f64);
        }
        if let Some((task, (count, probability))) =
            tasks.iter().map(|task| (task, task.dropped)).max_by_key(|(_, dropped)| dropped.0)
            && count > 0
        {
            cx.warnings.push(format!(
                "Up to {count} mechanisms of a circuit, with a total probability of {probability:.3e}, flip more \
                 than 2 detectors and were not decoded by `{}`, so its rates overstate what the code suffers.",
                task.row.decoder,
            ));
        }
        Ok(self.stopped.as_ref().map_or(Termination::Completed, |stopped| stopped.by))
    }
}

fn describe(cx: &mut Context, rows: &[Row], tasks: &[TaskReport]) {
    let is_biased = |(row, task): &(&Row, &TaskReport)| {
        task.stopped_by == TaskEnd::MaxErrors && row.errors < FEW_ERRORS
    };
    let biased = rows.iter().zip(tasks).filter(is_biased).count();
    if biased > 0 {
        cx.warnings.push(format!(
                "{biased} of the tasks stopped at max_errors with fewer than {FEW_ERRORS} errors. That biases \
                 errors / shots upward (by 11% at 10 errors); the likelihood regions still hold."
            ));
    }
    cx.manifest.estimator =
        "none: raw counts. A shot is an error if any observable is mispredicted".into();
    cx.manifest.add_units(&[
        ("shots", "count"),
        ("errors", "count"),
        ("seconds", "worker time, without set-up"),
    ]);
    cx.manifest.notes.extend([
        "The sampler and the decoders are ketlab's own implementation. `pymatching` names exact \
             minimum-weight matching, not the package."
            .to_owned(),
        format!("A task that reaches max_errors ends with its batch of {BATCH} shots."),
    ]);
}

fn report(task: &Task, terminated_by: Termination) -> TaskReport {
    let Tally { shots, errors, goal, max_errors, .. } = task.tally;
    let stopped_by = match terminated_by {
        Termination::MaxSeconds if shots < goal => TaskEnd::MaxSeconds,
        Termination::Cancelled if shots < goal => TaskEnd::Cancelled,
        _ if errors >= max_errors => TaskEnd::MaxErrors,
        _ => TaskEnd::MaxShots,
    };
    TaskReport {
        strong_id: task.row.strong_id.clone(),
        shots,
        errors,
        stopped_by,
        setup_seconds: task.setup_seconds,
    }
}

/// 64 well-mixed bits that are the same on every machine.
fn number_from(text: &str) -> u64 {
    Sha256::digest(text)[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}
