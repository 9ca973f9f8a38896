//! The later calls. Each job's results get a record first, and the rerun names those records, so a
//! replay asks no service.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ketlab_circuit::{self as circuit, Op};
use ketlab_plot::{self as plot, Theme};
use ketlab_stats::{RESAMPLES, distances};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{BackendComparison, CompareBackends, ComparedJob, Judged, SHOWN, check_count, ideal};
use crate::hardware::logical::Logical;
use crate::hardware::tracking::Tracked;
use crate::hardware::{JobId, JobProgress, JobResults, Service, Submission};
use crate::record::{Record, RunId};
use crate::table::step;
use crate::tools::{IbmGetResults, QiGetResults};
use crate::{Context, Failure, Tool};

const BIAS_NOTE: &str = "Finite shots bias the distance up and the fidelity down, most where \
    outcomes are many; the perfect_ fields show how much for a perfect device. Intervals cover shot \
    noise, not drift between jobs.";

type Counts = BTreeMap<String, u64>;

/// A job whose submission this journal holds.
struct Entrant {
    record: Record,
    submission: Submission,
    read: Option<Reading>,
}

/// What a record of results holds.
struct Reading {
    run_id: RunId,
    job: JobProgress,
    counts: Option<Counts>,
}

impl Reading {
    fn new<T>(run_id: RunId, results: JobResults<T>) -> Self {
        Self { run_id, job: results.job, counts: results.logical_counts }
    }
}

impl CompareBackends {
    pub(super) async fn analyse(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Result<BackendComparison, Failure> {
        let (mut entrants, unsubmitted) = self.entrants(cx).await?;
        let sources: Vec<_> = entrants.iter().map(|entrant| entrant.source().to_owned()).collect();
        let logical = common_circuit(&entrants, &sources)?;
        let ideal = ideal(cx, &logical)?;
        let seed = Context::seed(&mut self.seed)?;
        for entrant in &mut entrants {
            entrant.update(cx).await?;
        }
        self.jobs = Some(entrants.iter().map(|entrant| as_job(entrant.latest_record())).collect());

        let (mut jobs, mut plotted) = (Vec::new(), Vec::new());
        for Entrant { record, submission, read } in entrants {
            let mut job = ComparedJob::submitted(record.run_id, submission);
            (job.status, job.message) =
                ("UNKNOWN".into(), "It could not be read; see `warnings`.".into());
            if let Some(Reading { job: progress, counts, .. }) = read {
                (job.status, job.message) = (progress.status, progress.message);
                job.is_final = progress.is_final;
                if let Some(counts) = counts.filter(|counts| !counts.is_empty()) {
                    job.shots = counts.values().sum();
                    job.judged = Some(judge(cx, &ideal, &counts, seed)?);
                    plotted.push((job.backend.clone(), counts.into_iter().collect()));
                } else if job.message.is_empty() {
                    job.message = "It gave no counts that fit the circuit's bits.".into();
                }
            }
            for hash in record.manifest.circuit_sha256 {
                if !cx.manifest.circuit_sha256.contains(&hash) {
                    cx.manifest.circuit_sha256.push(hash);
                }
            }
            jobs.push(job);
        }
        jobs.extend(unsubmitted);

        fill_manifest(cx, seed);
        let pending = jobs.iter().filter(|job| !job.is_final).count();
        let (judged, total) = (plotted.len(), jobs.len());
        let message = format!(
            "Judged: {judged}. Pending: {pending}. Ended with no counts to judge: {}.",
            total - judged - pending,
        );
        let status = if pending == 0 { "COMPLETED" } else { "PENDING" };
        let mut comparison = BackendComparison::new(status, message, jobs, &ideal, seed);
        if !plotted.is_empty() && cx.is_recording() {
            let figure = plot::comparison(&ideal, &plotted, Theme::Light);
            comparison.plot_png_path = cx.picture("comparison", figure)?;
        }
        Ok(comparison)
    }

    /// Those of `jobs`, then the others of `run_id`; and the rows of that call which have no job.
    async fn entrants(
        &self,
        cx: &mut Context<'_>,
    ) -> Result<(Vec<Entrant>, Vec<ComparedJob>), Failure> {
        self.jobs.as_ref().map_or(Ok(()), |jobs| check_count("jobs", jobs.len()))?;
        let mut named = self.jobs.clone().unwrap_or_default();
        let mut unsubmitted = Vec::new();
        if let Some(run_id) = &self.run_id {
            let record = cx.parent(run_id).await?;
            match BackendComparison::deserialize(&record.outputs) {
                Ok(earlier) => {
                    for job in earlier.jobs {
                        match &job.submission_run_id {
                            Some(run_id) => named.push(as_job(run_id)),
                            None => unsubmitted.push(job),
                        }
                    }
                }
                Err(_) => named.push(as_job(run_id)),
            }
        }
        let mut entrants: Vec<Entrant> = Vec::new();
        for name in &named {
            let entrant = Entrant::find(cx, name).await?;
            if entrants.iter().all(|other| other.record.run_id != entrant.record.run_id) {
                entrants.push(entrant);
            }
        }
        check_count("jobs", entrants.len())?;
        Ok((entrants, unsubmitted))
    }
}

impl Entrant {
    async fn find(cx: &Context<'_>, name: &JobId) -> Result<Self, Failure> {
        let (mut read, mut origin) = (None, None);
        if let Ok(run_id) = name.to_string().parse::<RunId>() {
            let record = cx.record(&run_id).await?;
            if [QiGetResults::NAME, IbmGetResults::NAME].contains(&record.tool.as_str()) {
                let results = JobResults::<IgnoredAny>::deserialize(&record.outputs);
                read = Some(Reading::new(run_id, results.map_err(Failure::internal)?));
                if let Some(parent) = record.parent_run_ids.first() {
                    origin = Tracked::submitted_in(cx.record(parent).await?)?.origin;
                }
            } else {
                origin = Tracked::submitted_in(record)?.origin;
            }
        } else {
            origin = Tracked::by_id(cx, name.at(None)?).await?.origin;
        }
        let Some((record, submission)) = origin else {
            let problem = format!(
                "this journal does not hold the submission of {name}, so its circuit is unknown"
            );
            return Err(Failure::argument("jobs", problem));
        };
        Ok(Self { record, submission, read })
    }

    fn source(&self) -> &str {
        let arguments = &self.record.rerun.arguments;
        arguments["circuit"].as_str().or(arguments["qasm"].as_str()).unwrap_or_default()
    }

    /// Asks for the results unless they are final, or this is a replay.
    async fn update(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        if !cx.is_recording() || self.read.as_ref().is_some_and(|read| read.job.is_final) {
            cx.add_parent(self.latest_record());
            return Ok(());
        }
        let run_id = Some(self.record.run_id.clone());
        let read = match self.submission.provider {
            Service::Qi => {
                let request = QiGetResults { job_id: None, run_id, max_seconds: None };
                let results = step(cx, request, async |request, cx| request.run(cx).await).await;
                results.map(|(run_id, results)| Reading::new(run_id, results))
            }
            Service::Ibm => {
                let request = IbmGetResults { job_id: None, run_id, max_seconds: None };
                let results = step(cx, request, async |request, cx| request.run(cx).await).await;
                results.map(|(run_id, results)| Reading::new(run_id, results))
            }
        };
        self.read = match read {
            Ok(read) => Some(read),
            Err(_) if !cx.progress()(0, 0) => return Err(cx.stopped()),
            Err(failure) => {
                let Submission { job_id, backend, .. } = &self.submission;
                cx.warnings.push(format!("Job {job_id} on {backend} could not be read: {failure}"));
                cx.add_parent(&self.record.run_id);
                None
            }
        };
        Ok(())
    }

    fn latest_record(&self) -> &RunId {
        self.read.as_ref().map_or(&self.record.run_id, |read| &read.run_id)
    }
}

/// `jobs` holds run ids as it does IBM's job ids: as strings.
fn as_job(run_id: &RunId) -> JobId {
    JobId::Ibm(run_id.to_string())
}

/// Language, names, comments and barriers may differ.
fn common_circuit<'s>(entrants: &[Entrant], sources: &'s [String]) -> Result<Logical<'s>, Failure> {
    fn read(source: &str) -> Result<Logical<'_>, Failure> {
        let parsed = circuit::read(source).map_err(|fault| Failure::in_source(&fault, source))?;
        Logical::new(parsed, source)
    }
    fn steps<'c>(logical: &'c Logical) -> impl Iterator<Item = &'c Op> {
        let ops = logical.circuit.body.iter().map(|instruction| &instruction.op);
        ops.filter(|op| !matches!(op, Op::Barrier { .. }))
    }
    let first = read(sources.first().map_or("", String::as_str))?;
    for (entrant, source) in entrants.iter().zip(sources).filter(|(_, text)| *text != first.source)
    {
        let other = read(source)?;
        let same_bits = first.circuit.reported_bits() == other.circuit.reported_bits();
        if !(same_bits && steps(&first).eq(steps(&other))) {
            let problem = format!(
                "jobs {} and {} ran different circuits; compare them in separate calls",
                entrants[0].submission.job_id, entrant.submission.job_id,
            );
            return Err(Failure::argument("jobs", problem));
        }
    }
    Ok(first)
}

fn judge(
    cx: &Context,
    ideal: &[(String, f64)],
    counts: &Counts,
    seed: u64,
) -> Result<Judged, Failure> {
    let mut seen: BTreeMap<&str, (u64, f64)> =
        counts.iter().map(|(key, &count)| (key.as_str(), (count, 0.0))).collect();
    for (key, chance) in ideal {
        if let Some(outcome) = seen.get_mut(key.as_str()) {
            outcome.1 = *chance;
        }
    }
    let chances: Vec<_> = ideal.iter().map(|(_, chance)| *chance).collect();
    let seen: Vec<_> = seen.into_values().collect();
    let distances = distances(&chances, &seen, seed, &cx.progress()).ok_or_else(|| cx.stopped())?;

    let mut shown: Vec<_> = counts.iter().collect();
    shown.sort_by_key(|(_, count)| Reverse(**count));
    shown.truncate(SHOWN);
    shown.extend(ideal.iter().take(SHOWN).filter_map(|(key, _)| counts.get_key_value(key)));
    let logical_counts = shown.into_iter().map(|(key, count)| (key.clone(), *count)).collect();
    Ok(Judged { distances, logical_counts, total_outcomes: counts.len() })
}

fn fill_manifest(cx: &mut Context, seed: u64) {
    cx.manifest.parameters = json!({ "seed": seed, "resamples": RESAMPLES, "confidence": 0.95 });
    cx.manifest.estimator =
        "measured shares against the exact ideal distribution, with no error mitigation".into();
    cx.manifest.ci_method = "95% bootstrap: the resamples' spread about the estimate, widened by \
        their bias or a perfect device's if that is larger, and out to the ideal value where a perfect device could have given the estimate"
        .into();
    cx.manifest.notes.push(BIAS_NOTE.into());
    cx.manifest.add_units(&[("logical_counts", "shots"), ("ideal", "probability")]);
}
