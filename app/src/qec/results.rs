//! The rows on show, as a figure and a table.
//!
//! `#qec-results` says what it holds in `data-kind` (`none`, `live` or `run`), `data-run-id`, `data-seed`,
//! `data-partial` and `data-elapsed-ms`, so that tests and benchmarks can drive the page.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::plot::grouped;
use sim_core::stats::{Estimate, Factor, Row, write_csv};
use sim_core::tools::Termination;
use sim_core::{RateAxes, rate_figure};

use super::filter::Filter;
use super::jobs::Run;
use super::keys::{Key, described, first_of, keys_of, names, rounds_key, spelled};
use super::state::State;
use super::widgets::{plain, rate_cells, run_choice};
use crate::parts::{RunLink, Select, elapsed, results_canvas, save_csv, table, warnings};
use crate::shell::{Alert, Storage};

#[component]
pub fn Results(state: State) -> impl IntoView {
    let State { shown, live, runs, .. } = state;
    let rows = Memo::new_with_compare(
        move |_| shown.get().map(|run| run.rows.clone()).or_else(|| live.get()),
        |_, _| true,
    );
    let has_rows = Memo::new(move |_| rows.read().is_some());
    let is_live = Memo::new(move |_| live.read().is_some());
    let run_id = Signal::derive(move || shown.get().map(|run| run.run_id.to_string()));
    let choices = Signal::derive(move || {
        let blank = if is_live.get() { "This campaign" } else { "Choose an earlier run" };
        let blank = (is_live.get() || !has_rows.get()).then(|| (String::new(), blank.to_owned()));
        let mut choices: Vec<_> =
            blank.into_iter().chain(runs.read().iter().map(run_choice)).collect();
        let unlisted =
            run_id.get().filter(|run_id| choices.iter().all(|(other, _)| other != run_id));
        choices.extend(plain(unlisted.into_iter().collect()));
        choices
    });
    let choose = move |run_id: String| {
        if run_id.is_empty() { shown.set(None) } else { spawn_local(state.open(run_id, None)) }
    };
    let export = move |_| {
        if let Some(rows) = rows.get() {
            save_csv(run_id.get().as_deref().unwrap_or("unrecorded"), &write_csv(&rows));
        }
    };
    let status = move || match shown.get() {
        Some(run) => Some(status(&run)),
        None => is_live.get().then(|| {
            let text = if state.runner.is_busy() { "Running" } else { "Not recorded" };
            view! { <span class="badge warn">{text}</span> }.into_any()
        }),
    };
    view! {
        <section class="panel" id="qec-results" aria-label="Results"
            data-kind=move || if shown.read().is_some() { "run" } else if is_live.get() { "live" } else { "none" }
            data-run-id=run_id
            data-seed=move || shown.get()?.seed
            data-partial=move || Some((shown.get()?.terminated_by? != Termination::Completed).to_string())
            data-elapsed-ms=move || shown.get()?.elapsed_ms>
            <header><h2>"Logical error rates"</h2><div class="status">{status}</div></header>
            <div class="body">
                <div class="choices run" hidden=move || !has_rows.get() && runs.read().is_empty()>
                    <Select id="qec-shown" label="Run" choices
                        chosen=Signal::derive(move || run_id.get().unwrap_or_default()) on_choose=choose />
                    <button id="qec-export" hidden=move || !has_rows.get() on:click=export>"Export CSV"</button>
                </div>
                {move || shown.get().map(|run| warnings(&run.warnings))}
                <Show when=move || has_rows.get() fallback=Empty>
                    <Rates rows=Signal::derive(move || rows.get().unwrap_or_default()) />
                </Show>
            </div>
        </section>
    }
}

#[component]
fn Empty() -> impl IntoView {
    view! {
        <div class="absent">
            <h3>"No results yet"</h3>
            <p>
                "Run campaign samples and decodes each circuit, and plots its logical error rate as the shots \
                 come in. You can also import CSV files from sinter."
            </p>
        </div>
    }
}

fn status(run: &Run) -> AnyView {
    let seed = run.seed.map(|seed| format!("seed {seed}{}", elapsed(run.elapsed_ms)));
    let partial = run.terminated_by.and_then(|by| match by {
        Termination::Completed => None,
        Termination::MaxSeconds => Some("Partial: out of time"),
        Termination::Cancelled => Some("Partial: stopped"),
    });
    view! {
        <span class="muted">{seed}</span>
        {partial.map(|text| view! { <span class="badge warn">{text}</span> })}
        <RunLink id="qec-run-link" run_id=run.run_id.clone() />
    }
    .into_any()
}

#[component]
fn Rates(rows: Signal<Arc<[Row]>>) -> impl IntoView {
    let filter =
        Filter { chosen: RwSignal::default(), keys: Memo::new(move |_| keys_of(&rows.read())) };
    let rows = Memo::new(move |_| filter.apply(&rows.read()));
    let keys = Memo::new(move |_| keys_of(&rows.read()));
    let numbers = Memo::new(move |_| names(&keys.read(), |key| key.is_number));
    let along = Memo::new(move |_| names(&keys.read(), |key| key.is_number && key.varies()));
    let x = Storage::Tab.signal::<String>("ketlab.qec.x");
    let per_round = Storage::Tab.signal::<bool>("ketlab.qec.per_round");
    let rounds = Memo::new(move |_| rounds_key(&numbers.read()));
    let canvas = results_canvas();
    let figure = move || {
        let axes = RateAxes {
            x: first_of(&along.read(), [x.read().as_str()]),
            rounds_key: rounds.get().filter(|_| per_round.get()),
            ..RateAxes::default()
        };
        match rate_figure(&rows.read(), &axes, canvas.get()) {
            Ok(svg) => view! { <div class="figure" id="qec-plot" inner_html=svg></div> }.into_any(),
            Err(failure) => view! { <Alert lead="No plot" failure /> }.into_any(),
        }
    };
    let choices = move || {
        [(String::new(), "automatic".to_owned())].into_iter().chain(plain(along.get())).collect()
    };
    view! {
        <div class="choices" id="qec-filter">
            <Select id="qec-plot-x" label="Plot against" choices=Signal::derive(choices) chosen=x
                on_choose=move |name: String| x.set(name) />
            <label class="check" hidden=move || rounds.read().is_none()>
                <input type="checkbox" id="qec-per-round" bind:checked=per_round />"Per round"
            </label>
            {filter.view()}
        </div>
        {figure}
        {move || row_table(&rows.read(), &keys.read())}
    }
}

/// Keys that vary get a column, and the others are said once.
fn row_table(rows: &[Row], keys: &[Key]) -> AnyView {
    let has_column = |key: &Key| key.varies() || key.name == "decoder";
    let columns = names(keys, has_column);
    let common = keys.iter().filter(|key| !has_column(key));
    let common = described(&common.map(|key| (key.name.clone(), key.values[0].clone())).collect());
    let has_discards = rows.iter().any(|row| row.discards > 0);
    let line = |row: &Row| {
        let label = |name: &String| view! { <td class="text">{row.get(name).map(|value| spelled(&value))}</td> };
        view! {
            <tr>
                {columns.iter().map(label).collect_view()}
                <td class="shots">{grouped(row.shots)}</td>
                <td class="errors">{grouped(row.errors)}</td>
                {has_discards.then(|| view! { <td>{grouped(row.discards)}</td> })}
                {rate_cells(Estimate::new(row.counts(), None, Factor::default()).per_shot)}
            </tr>
        }
        .into_any()
    };
    let rate: &[_] = if has_discards { &["Discards", "Per kept shot"] } else { &["Per shot"] };
    let counts = [&["Shots", "Errors"], rate, &["Likelihood region"]].concat();
    let heads = columns.iter().cloned().chain(counts.into_iter().map(str::to_owned)).collect();
    table(Some("qec-rows"), (heads, columns.len()), rows.iter().map(line), ("row", &common))
}
