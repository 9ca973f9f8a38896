//! Two runs, or two parts of one, point by point.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde_json::json;
use sim_core::Failure;
use sim_core::stats::{Compared, Comparison, Verdict};
use sim_core::tools::Compare;

use super::filter::Filter;
use super::jobs::{OpenRun, Run};
use super::keys::{described, keys_of, names, rounds_key};
use super::state::State;
use super::widgets::{Checks, rate_cells, run_choice};
use crate::engine::Engine;
use crate::errand::Errand;
use crate::parts::{Select, table};
use crate::shell::{Alert, Storage};

#[derive(Clone, Copy)]
struct Side {
    /// Blank is the run on show.
    run_id: RwSignal<String>,
    run: Signal<Option<Arc<Run>>>,
    failure: Signal<Option<Failure>>,
    filter: Filter,
}

impl Side {
    fn new(state: State, run_key: &'static str, filter_key: &'static str) -> Self {
        let run_id = Storage::Tab.signal::<String>(run_key);
        let (engine, opened) = (Engine::on_demand(), RwSignal::new(None));
        Effect::new(move || {
            let run_id = run_id.get();
            opened.set(None);
            if run_id.is_empty() {
                return engine.stop();
            }
            spawn_local(async move {
                if let Some(answer) = engine.ask(OpenRun { run_id, form: None }).await {
                    opened.set(Some(answer.map(|opened| Arc::new(opened.run))));
                }
            });
        });
        let run = Signal::derive(move || {
            if run_id.read().is_empty() { state.shown.get() } else { opened.get()?.ok() }
        });
        let keys = Memo::new(move |_| run.get().map(|run| keys_of(&run.rows)).unwrap_or_default());
        let filter = Filter { chosen: Storage::Tab.signal(filter_key), keys };
        Self { run_id, run, filter, failure: Signal::derive(move || opened.get()?.err()) }
    }

    /// The keys that still vary among the rows that pass the filter.
    fn varying(self) -> Vec<String> {
        let rows = self.run.get().map(|run| self.filter.apply(&run.rows)).unwrap_or_default();
        names(&keys_of(&rows), |key| key.varies() && key.is_everywhere)
    }
}

#[component]
pub fn ComparePanel(state: State) -> impl IntoView {
    let a = Side::new(state, "ketlab.qec.run_a", "ketlab.qec.where_a");
    let b = Side::new(state, "ketlab.qec.run_b", "ketlab.qec.where_b");
    let chosen = Storage::Tab.signal::<Option<Vec<String>>>("ketlab.qec.match_on");
    let shared = Memo::new(move |_| {
        names(&a.filter.keys.read(), |key| {
            b.filter.keys.read().iter().any(|other| other.name == key.name)
        })
    });
    let match_on = Memo::new(move |_| {
        let mut names = shared.get();
        let chosen = chosen.get().filter(|chosen| chosen.iter().all(|name| names.contains(name)));
        let wanted = chosen.unwrap_or_else(|| [a.varying(), b.varying()].concat());
        names.retain(|name| wanted.contains(name));
        names
    });
    let request = move || {
        Some(Compare {
            run_a: a.run.get()?.run_id.clone(),
            run_b: b.run.get()?.run_id.clone(),
            match_on: match_on.get(),
            where_a: Some(a.filter.values()),
            where_b: Some(b.filter.values()),
            rounds_key: rounds_key(&shared.read()),
            max_likelihood_factor: None,
        })
    };
    let errand = Errand::new();
    let compare = move |_| {
        if let Some(request) = request() {
            spawn_local(errand.call(json!(request), request));
        }
    };
    view! {
        <section class="panel">
            <header><h2>"Compare"</h2><span class="muted">"Two runs, or two parts of one, point by point"</span></header>
            <div class="body">
                <SideChoices state side=a id="qec-side-a" label="A" />
                <SideChoices state side=b id="qec-side-b" label="B" />
                <div class="choices">
                    <Checks id="qec-match-on" label="Match on" names=shared chosen=match_on
                        on_choose={move |names: Vec<String>| chosen.set(Some(names))} />
                    <button id="qec-compare" class="action" on:click=compare>"Compare"</button>
                </div>
                {errand.view("qec-compared", move || json!(request()), draw)}
            </div>
        </section>
    }
}

#[component]
fn SideChoices(state: State, side: Side, id: &'static str, label: &'static str) -> impl IntoView {
    let runs = move || {
        let shown = (String::new(), "The run on show".to_owned());
        [shown].into_iter().chain(state.runs.read().iter().map(run_choice)).collect()
    };
    view! {
        <div class="choices side" id=id role="group" aria-label=format!("Side {label}")>
            <Select label choices=Signal::derive(runs) chosen=side.run_id
                on_choose=move |run_id: String| side.run_id.set(run_id) />
            {side.filter.view()}
        </div>
        {move || side.failure.get().map(|failure| view! { <Alert lead="The run was not opened" failure /> })}
    }
}

fn draw(Compared { comparisons, only_in_a, only_in_b }: &Compared) -> AnyView {
    let line = |Comparison { key, a, b, differs_on, verdict }: &Comparison| {
        let verdict = match verdict {
            Verdict::NoEstimate => "No estimate",
            Verdict::NotDistinguishable => "Not distinguishable",
            Verdict::ALowerErrorRate => "A is lower",
            Verdict::BLowerErrorRate => "B is lower",
        };
        let differences = differs_on.keys().cloned().collect::<Vec<_>>().join(", ");
        view! {
            <tr>
                <td class="text">{described(key)}</td>
                <td class="text"><strong>{verdict}</strong></td>
                <td class="text" title=described(differs_on)>{differences}</td>
                {rate_cells(a.per_shot)} {rate_cells(b.per_shot)}
            </tr>
        }
        .into_any()
    };
    let unmatched = match (only_in_a.len(), only_in_b.len()) {
        (0, 0) => String::new(),
        (a, b) => format!("{a} more only in A, and {b} only in B. "),
    };
    let note = unmatched
        + "Rates are per kept shot. Regions that overlap do not prove that rates are equal, and nothing corrects \
           for multiple comparisons.";
    let heads =
        ["Point", "Verdict", "Differs on", "A", "A's region", "B", "B's region"].map(str::to_owned);
    table(Some("qec-points"), (heads.into(), 3), comparisons.iter().map(line), ("point", &note))
}
