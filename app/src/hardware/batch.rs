//! The jobs of one submission, followed until each has ended and is judged. The journal is their only store, so they
//! outlast the tab, and an agent's appear too.

use std::sync::Arc;

use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::hardware::{JobProgress, Service};
use sim_core::record::RunId;
use sim_core::tools::{
    BackendComparison, CancelJob, CompareBackends, ComparedJob, IbmCheckJob, JournalGet,
    JournalList, QiCheckJob,
};
use sim_core::{Bounded, Failure, Tool};

use super::SCREEN;
use super::door::Place;
use super::state::State;
use crate::worker::from_json;

const MOST_RECORDS: u64 = 40;
const MOST_RECALLED: usize = 10;
const FIRST_PAUSE_MS: u32 = 1000;
const LONGEST_PAUSE_MS: u32 = 30_000;
/// After this many rounds in a row have failed, the next waits for the user.
const MOST_FAILURES: u32 = 4;

#[derive(Clone)]
pub struct Batch {
    pub run_id: RunId,
    pub submitted_at: String,
    pub jobs: Arc<[Job]>,
    /// Of the submission, if this page made it.
    pub warnings: Vec<String>,
    /// The latest comparison with the ideal.
    pub verdict: RwSignal<Option<Arc<Verdict>>>,
    pub failure: RwSignal<Option<Failure>>,
    pub is_followed: RwSignal<bool>,
}

pub struct Verdict {
    pub run_id: RunId,
    pub comparison: BackendComparison,
    pub warnings: Vec<String>,
}

pub struct Job {
    pub sent: ComparedJob,
    pub standing: RwSignal<Standing>,
    /// Why it could not be checked or cancelled, after what came of it.
    pub failure: RwSignal<Option<(&'static str, Failure)>>,
    pub is_cancelling: RwSignal<bool>,
}

#[derive(Clone, PartialEq)]
pub struct Standing {
    pub status: String,
    pub is_final: bool,
    pub message: String,
    /// When it was created, was queued, began to run and ended, as far as its service tells.
    pub times: [Option<String>; 4],
}

impl Batch {
    /// Takes up the newest submissions in the journal that are not on show yet.
    pub async fn recall(state: State) -> Result<(), Failure> {
        let place = Place::of(untrack(|| state.has_relay()));
        let request = JournalList {
            tool: Some(CompareBackends::NAME.to_owned()),
            limit: Bounded(MOST_RECORDS),
        };
        let listed = state.door.look(place, request).await?.records;
        let (mut verdicts, mut n_recalled) = (Vec::new(), 0);
        for run_id in listed.into_iter().filter(|it| it.tool.is_some()).map(|it| it.run_id) {
            let record = state.door.look(place, JournalGet { run_id }).await?;
            let comparison: BackendComparison = from_json(record.outputs)?;
            if comparison.status != "SUBMITTED" {
                verdicts.push(Verdict { run_id: record.run_id, comparison, warnings: Vec::new() });
                continue;
            }
            let verdict = verdicts
                .iter()
                .position(|it| submissions(&it.comparison).eq(submissions(&comparison)));
            Self::follow(
                state,
                record.run_id,
                record.created_at,
                comparison,
                Vec::new(),
                verdict.map(|at| verdicts.remove(at)),
            );
            n_recalled += 1;
            if n_recalled == MOST_RECALLED {
                break;
            }
        }
        Ok(())
    }

    /// Lists a submission, and watches it unless `verdict` settles all its jobs.
    pub fn follow(
        state: State,
        run_id: RunId,
        submitted_at: String,
        sent: BackendComparison,
        warnings: Vec<String>,
        verdict: Option<Verdict>,
    ) {
        if state.batches.read_untracked().iter().any(|batch| batch.run_id == run_id) {
            return;
        }
        let job = |sent: ComparedJob| Job {
            standing: RwSignal::new(Standing {
                status: sent.status.clone(),
                is_final: sent.is_final,
                message: if sent.is_final { sent.message.clone() } else { String::new() },
                times: Default::default(),
            }),
            sent,
            failure: RwSignal::default(),
            is_cancelling: RwSignal::default(),
        };
        let batch = Self {
            run_id,
            submitted_at,
            jobs: sent.jobs.into_iter().map(job).collect(),
            warnings,
            verdict: RwSignal::default(),
            failure: RwSignal::default(),
            is_followed: RwSignal::default(),
        };
        if let Some(verdict) = verdict {
            batch.accept(verdict);
        }
        state.batches.update(|batches| {
            let place = batches.partition_point(|other| other.submitted_at > batch.submitted_at);
            batches.insert(place, batch.clone());
        });
        batch.watch(state);
    }

    /// Asks after the jobs at growing intervals, and not at all while nobody is looking.
    pub fn watch(self, state: State) {
        if self.is_followed.try_update(|is_followed| std::mem::replace(is_followed, true))
            != Some(false)
        {
            return;
        }
        spawn_local(async move {
            let (mut pause_ms, mut n_failures) = (FIRST_PAUSE_MS, 0);
            while self.unjudged().next().is_some() {
                n_failures = if self.advance(state).await { 0 } else { n_failures + 1 };
                if n_failures == MOST_FAILURES || self.unjudged().next().is_none() {
                    break;
                }
                TimeoutFuture::new(pause_ms).await;
                pause_ms = (pause_ms * 3 / 2).min(LONGEST_PAUSE_MS);
                while document().hidden() || !untrack(|| state.session.shows(&SCREEN)) {
                    TimeoutFuture::new(FIRST_PAUSE_MS).await;
                }
            }
            self.is_followed.set(false);
        });
    }

    /// The jobs whose end the verdict does not know of.
    pub fn unjudged(&self) -> impl Iterator<Item = &Job> {
        let verdict = self.verdict.get_untracked();
        self.jobs.iter().filter(move |job| {
            let judged = verdict.as_ref().and_then(|verdict| verdict.of(job));
            !judged.unwrap_or(&job.sent).is_final
        })
    }

    /// One round, and whether all went well. A check writes no record, so only an ended job leads to a comparison.
    async fn advance(&self, state: State) -> bool {
        let mut is_sound = true;
        for job in self.unjudged().filter(|job| !job.standing.read_untracked().is_final) {
            is_sound &= job.check(state).await;
        }
        let has_ended = |job: &Job| job.standing.read_untracked().is_final;
        if !self.unjudged().any(has_ended) {
            return is_sound;
        }
        let place = Place::of(self.jobs.iter().any(|job| !job.sent.emulated));
        let request =
            CompareBackends { run_id: Some(self.run_id.clone()), ..CompareBackends::default() };
        let judged = state.door.call(place, request).await;
        self.failure.set(judged.as_ref().err().cloned());
        if let Ok(judged) = judged {
            self.accept(Verdict {
                run_id: judged.run_id,
                comparison: judged.output,
                warnings: judged.warnings,
            });
        }
        is_sound && !self.unjudged().any(has_ended)
    }

    fn accept(&self, verdict: Verdict) {
        for job in self.jobs.iter() {
            if let Some(ended) = verdict.of(job).filter(|judged| judged.is_final) {
                job.standing.update(|standing| {
                    standing.status.clone_from(&ended.status);
                    standing.message.clone_from(&ended.message);
                    standing.is_final = true;
                });
            }
        }
        self.verdict.set(Some(Arc::new(verdict)));
    }
}

fn submissions(comparison: &BackendComparison) -> impl Iterator<Item = &RunId> {
    comparison.jobs.iter().filter_map(|job| job.submission_run_id.as_ref())
}

impl Verdict {
    fn of(&self, job: &Job) -> Option<&ComparedJob> {
        let run_id = job.sent.submission_run_id.as_ref()?;
        self.comparison.jobs.iter().find(|judged| judged.submission_run_id.as_ref() == Some(run_id))
    }
}

impl Job {
    /// Whether its service answered.
    async fn check(&self, state: State) -> bool {
        const LEAD: &str = "The job could not be checked";
        let (place, run_id) = (Place::of(!self.sent.emulated), self.sent.submission_run_id.clone());
        let checked = match self.sent.provider {
            Service::Qi => (state.door.look(place, QiCheckJob { job_id: None, run_id }).await)
                .map(|it| (it.job, [it.created_on, it.queued_at, None])),
            Service::Ibm => (state.door.look(place, IbmCheckJob { job_id: None, run_id }).await)
                .map(|it| (it.job, it.timestamps))
                .map(|(job, at)| (job, [at.created.clone(), at.created, at.running])),
        };
        match checked {
            Ok((
                JobProgress { status, is_final, message, finished_at, .. },
                [created, queued, running],
            )) => {
                let now = Standing {
                    status,
                    is_final,
                    message,
                    times: [created, queued, running, finished_at],
                };
                // A check that was under way during a cancellation is out of date.
                self.standing.maybe_update(|before| {
                    (is_final || !before.is_final) && std::mem::replace(before, now.clone()) != now
                });
                self.failure
                    .maybe_update(|failure| failure.take_if(|(lead, _)| *lead == LEAD).is_some());
                true
            }
            Err(failure) => {
                self.failure.set(Some((LEAD, failure)));
                false
            }
        }
    }

    pub async fn cancel(&self, state: State) {
        let Some(job_id) = self.sent.job_id.clone().filter(|_| !self.is_cancelling.get_untracked())
        else {
            return;
        };
        self.is_cancelling.set(true);
        let request = CancelJob { job_id, provider: Some(self.sent.provider) };
        match state.door.call(Place::Relay, request).await {
            Ok(cancelled) => {
                self.failure.set(None);
                self.standing.update(|standing| {
                    (standing.status, standing.is_final) = (cancelled.output.status, true);
                });
            }
            Err(failure) => self.failure.set(Some(("The job was not cancelled", failure))),
        }
        self.is_cancelling.set(false);
    }
}
