//! The panel of submissions: each job's timeline, then measured beside ideal.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::hardware::{DeviceKind, Status};
use sim_core::plot::{UNLISTED, comparison, grouped};
use sim_core::tools::{BackendComparison, ComparedJob, Judged};

use super::backends::kind_mark;
use super::batch::{Batch, Job, Standing, Verdict};
use super::state::State;
use crate::journal::local_time;
use crate::parts::{RunLink, counted, table, warnings};
use crate::shell::Alert;

#[component]
pub fn Jobs(state: State) -> AnyView {
    let failure = move || {
        state
            .journal_failure
            .get()
            .map(|failure| view! { <Alert lead="Earlier jobs are not listed" failure /> })
    };
    view! {
        <section class="panel" id="hw-jobs" tabindex="-1" aria-label="Jobs">
            <header><h2>"Jobs"</h2><span class="muted">"Kept in the journal, so you can come back later"</span></header>
            {failure}
            <p class="absent" hidden=move || !state.batches.read().is_empty()>
                "No jobs yet. Each one's progress will show here, and then its counts beside the ideal distribution."
            </p>
            <For each=move || state.batches.get() key=|batch| batch.run_id.to_string()
                children=move |batch| batch_view(state, batch) />
        </section>
    }
    .into_any()
}

fn batch_view(state: State, batch: Batch) -> AnyView {
    let Batch { verdict, failure, is_followed, .. } = batch;
    let this = StoredValue::new(batch.clone());
    let is_newest = Memo::new(move |_| {
        state.batches.read().first().is_some_and(|first| first.run_id == this.read_value().run_id)
    });
    let n_pending = move || {
        let n = this.read_value().jobs.iter().filter(|job| !job.standing.read().is_final).count();
        (n > 0).then(|| view! { <span class="badge">{format!("{n} pending")}</span> })
    };
    let is_stalled = move || !is_followed.get() && this.read_value().unjudged().next().is_some();
    let names: Vec<&str> = batch.jobs.iter().map(|job| job.sent.backend.as_str()).collect();
    let jobs = (0..batch.jobs.len()).map(|index| job_view(state, &batch, index)).collect_view();
    view! {
        <details class="entry batch" open=is_newest data-run-id=batch.run_id.to_string()>
            <summary>
                <strong>{names.join(", ")}</strong>" "
                <span class="muted">{local_time(&batch.submitted_at)}</span>" "{n_pending}
            </summary>
            <div class="body">
                {warnings(&batch.warnings)}
                {jobs}
                {move || failure.get().map(|failure| view! { <Alert lead="The jobs were not compared" failure /> })}
                <div class="choices" hidden=move || !is_stalled()>
                    <span class="muted">"After several failures the page has stopped asking."</span>
                    <button class="retry" on:click=move |_| this.get_value().watch(state)>"Try again"</button>
                </div>
                {move || verdict.get().map(|verdict| verdict_view(state, verdict))}
            </div>
        </details>
    }
    .into_any()
}

fn emulated_mark(job: &ComparedJob) -> Option<AnyView> {
    job.emulated.then(|| kind_mark(DeviceKind::Emulated))
}

fn job_view(state: State, batch: &Batch, index: usize) -> AnyView {
    let Job { ref sent, standing, failure, is_cancelling } = batch.jobs[index];
    let this = StoredValue::new(batch.clone());
    let cancel = move |click: leptos::ev::MouseEvent| {
        // The second half of a double click in the dialog may land here.
        if click.detail() < 2 {
            spawn_local(async move { this.get_value().jobs[index].cancel(state).await });
        }
    };
    let id = sent.job_id.as_ref().map(|id| format!(" · job {id}")).unwrap_or_default();
    let is_emulated = sent.emulated;
    let steps = move || {
        let batch = this.get_value();
        timeline(&batch.jobs[index].sent, &batch.submitted_at, &standing.read())
    };
    view! {
        <div class="job" data-backend=sent.backend.clone() data-status=move || standing.read().status.clone()>
            <header>
                <h3>{sent.backend.clone()}</h3>{emulated_mark(sent)}
                <span class="hint">{counted(sent.shots, "shot") + &id}</span>
                <button class="cancel" hidden=move || is_emulated || standing.read().is_final
                    aria-disabled=move || is_cancelling.get().to_string() on:click=cancel>"Cancel job"</button>
            </header>
            <ol class="timeline" aria-live="polite">{steps}</ol>
            <p class="hint">{move || standing.read().message.clone()}</p>
            {move || failure.get().map(|(lead, failure)| view! { <Alert lead failure /> })}
        </div>
    }
    .into_any()
}

fn timeline(sent: &ComparedJob, submitted_at: &str, standing: &Standing) -> AnyView {
    let is = |status: Status| standing.status == status.word(sent.provider);
    let [created, queued, running, ended] = standing.times.each_ref().map(Option::as_deref);
    let submitted = ("Submitted", created.or(Some(submitted_at)), "past");
    let steps = if sent.job_id.is_none() {
        vec![("Not submitted", None, "failed")]
    } else if is(Status::Done) {
        vec![
            submitted,
            ("Queued", queued, "past"),
            ("Running", running, "past"),
            ("Done", ended, "done"),
        ]
    } else if standing.is_final {
        let word = if is(Status::Cancelled) { "Cancelled" } else { "Failed" };
        let ran = running.map(|_| ("Running", running, "past"));
        [submitted, ("Queued", queued, "past")]
            .into_iter()
            .chain(ran)
            .chain([(word, ended, "failed")])
            .collect()
    } else if is(Status::Running) {
        vec![
            submitted,
            ("Queued", queued, "past"),
            ("Running", running, "now"),
            ("Done", None, "later"),
        ]
    } else {
        // A service may use a word of its own.
        let is_known = is(Status::Queued) || standing.status == sent.status;
        let word = if is_known { "Queued" } else { &standing.status };
        vec![submitted, (word, queued, "now"), ("Running", None, "later"), ("Done", None, "later")]
    };
    let step = |(word, time, class): (&str, Option<&str>, &'static str)| {
        let current = (!["past", "later"].contains(&class)).then_some("step");
        view! {
            <li class=class aria-current=current>
                {word.to_owned()}<span class="hint">{time.and_then(local_time)}</span>
            </li>
        }
    };
    steps.into_iter().map(step).collect_view().into_any()
}

fn verdict_view(state: State, verdict: Arc<Verdict>) -> AnyView {
    let jobs = verdict.comparison.jobs.iter();
    let judged: Vec<_> = jobs.filter_map(|job| Some((job, job.judged.as_ref()?))).collect();
    if judged.is_empty() {
        return warnings(&verdict.warnings);
    }
    let ideal: Vec<_> = verdict.comparison.ideal.clone().into_iter().collect();
    let measured = measured(&verdict.comparison, &judged);
    let heads =
        ["Backend", "Shots", "Total variation distance", "Hellinger fidelity"].map(str::to_owned);
    let note = "Ideal is distance 0 and fidelity 1. Ranges are 95% bootstrap intervals; finite shots alone keep even a \
                perfect device from the ideal. Bit 0 is rightmost.";
    view! {
        <div class="outcome verdict" data-run-id=verdict.run_id.to_string()>
            <header><h3>"Measured beside ideal"</h3><div class="status"><RunLink run_id=verdict.run_id.clone() /></div></header>
            {warnings(&verdict.warnings)}
            {table(None, (heads.into(), 1), judged.iter().map(|(job, judged)| row(job, judged)), ("backend", note))}
            <div class="figure" inner_html=move || comparison(&ideal, &measured, state.canvas(f64::MAX))></div>
        </div>
    }
    .into_any()
}

/// A result lists only each distribution's likeliest outcomes. One that any of them leaves untold would be drawn as
/// zero there, so it is counted with the rest.
fn measured(
    comparison: &BackendComparison,
    judged: &[(&ComparedJob, &Judged)],
) -> Vec<(String, Vec<(String, u64)>)> {
    let is_told = |key: &String| {
        let tells = |it: &Judged| {
            it.logical_counts.contains_key(key) || it.logical_counts.len() == it.total_outcomes
        };
        let is_ideal_whole = comparison.ideal.len() == comparison.ideal_outcomes;
        comparison.ideal.contains_key(key)
            || is_ideal_whole && judged.iter().all(|(_, it)| tells(it))
    };
    let counts = |(job, it): &(&ComparedJob, &Judged)| {
        let mut counts: Vec<_> =
            it.logical_counts.clone().into_iter().filter(|(key, _)| is_told(key)).collect();
        let rest = job.shots.saturating_sub(counts.iter().map(|(_, count)| count).sum());
        counts.push((UNLISTED.to_owned(), rest));
        (job.backend.clone(), counts)
    };
    judged.iter().map(counts).collect()
}

fn row(job: &ComparedJob, judged: &Judged) -> AnyView {
    let it = judged.distances;
    let cell = |value: f64, [low, high]: [f64; 2], perfect: f64| {
        view! {
            <td>
                <strong>{format!("{value:.3}")}</strong>
                <span class="hint">{format!("{low:.3} to {high:.3}")}</span>
                <span class="hint">{format!("perfect: {perfect:.3}")}</span>
            </td>
        }
    };
    view! {
        <tr>
            <th scope="row" class="text">{job.backend.clone()}" "{emulated_mark(job)}</th>
            <td>{grouped(job.shots)}</td>
            {cell(it.total_variation_distance, it.total_variation_interval, it.perfect_total_variation_distance)}
            {cell(it.hellinger_fidelity, it.hellinger_interval, it.perfect_hellinger_fidelity)}
        </tr>
    }
    .into_any()
}
