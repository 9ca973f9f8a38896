//! What the QEC screen's panels have in common.

use std::sync::Arc;

use js_sys::Date;
use leptos::prelude::*;
use sim_core::stats::Rate;
use sim_core::tools::{ListedRecord, RunCampaign};
use sim_core::{Failure, Recorded, Tool};

use crate::engine::{Engine, Progress};
use crate::journal::local_time;
use crate::parts::{Choice, RunLink, warnings};
use crate::shell::Alert;

/// A tool's result and the milliseconds that it took.
type Timed<T> = Result<(Arc<Recorded<T>>, f64), Failure>;

/// Calls of one tool on a worker of their own, and the last answer with the inputs `I` that gave it.
pub struct Errand<I: 'static, T: 'static> {
    pub engine: Engine,
    pub answer: RwSignal<Option<(I, Timed<T>)>>,
}

impl<I, T> Clone for Errand<I, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, T> Copy for Errand<I, T> {}

impl<I: Clone + PartialEq + Send + Sync, T: Send + Sync> Errand<I, T> {
    pub fn new() -> Self {
        Self { engine: Engine::on_demand(), answer: RwSignal::new(None) }
    }

    pub async fn call(self, inputs: I, tool: impl Tool<Output = T>) {
        let started_ms = Date::now();
        if let Some(answer) = self.engine.call(tool).await {
            let timed = answer.map(|recorded| (Arc::new(recorded), Date::now() - started_ms));
            self.answer.set(Some((inputs, timed)));
        }
    }

    /// The answer as `draw` shows it, with its warnings and its record. It is stale once `inputs` gives others.
    pub fn view(
        self,
        id: &'static str,
        inputs: impl Fn() -> I + Send + Sync + 'static,
        draw: fn(&T) -> AnyView,
    ) -> impl IntoView {
        let Self { engine, answer } = self;
        let done = move || answer.get()?.1.ok();
        let stale =
            Memo::new(move |_| answer.read().as_ref().is_some_and(|(given, _)| *given != inputs()));
        let body = move || {
            Some(match answer.get()?.1 {
                Err(failure) => view! { <Alert lead="Refused" failure /> }.into_any(),
                Ok((recorded, _)) => view! {
                    <div class="outcome fades">{draw(&recorded.output)} {warnings(&recorded.warnings)}</div>
                    <div class="status">
                        <RunLink run_id=recorded.run_id.clone() />
                        <span class="badge warn" hidden=move || !stale.get()>"Stale: the inputs have changed"</span>
                    </div>
                }
                .into_any(),
            })
        };
        view! {
            <Progress engine on_stop=move |()| engine.stop() />
            <div id=id class="outcome" aria-live="polite" data-stale=move || stale.get().to_string()
                data-run-id=move || Some(done()?.0.run_id.to_string())
                data-elapsed-ms=move || Some(done()?.1)>{body}</div>
        }
    }
}

pub fn plain(names: Vec<String>) -> impl Iterator<Item = Choice> {
    names.into_iter().map(|name| (name.clone(), name))
}

pub fn run_choice(record: &ListedRecord) -> Choice {
    let kind =
        if record.tool.as_deref() == Some(RunCampaign::NAME) { "Campaign" } else { "Import" };
    let (run_id, time) =
        (record.run_id.to_string(), local_time(&record.created_at).unwrap_or_default());
    let label = format!("{kind} {}, {time}", run_id.rsplit('-').next().unwrap_or_default());
    (run_id, label)
}

/// A checkbox for each name.
#[component]
pub fn Checks(
    #[prop(into)] id: String,
    label: &'static str,
    #[prop(into)] names: Signal<Vec<String>>,
    #[prop(into)] chosen: Signal<Vec<String>>,
    #[prop(into)] on_choose: Callback<(Vec<String>,)>,
) -> impl IntoView {
    let check = move |name: String| {
        let this = StoredValue::new(name.clone());
        let toggle = move |is_on: bool| {
            let (mut names, chosen) = (names.get(), chosen.get());
            names.retain(
                |name| if *name == this.get_value() { is_on } else { chosen.contains(name) },
            );
            on_choose.run((names,));
        };
        view! {
            <label class="check">
                <input type="checkbox" value=name prop:checked=move || chosen.read().contains(&this.get_value())
                    on:change:target=move |event| toggle(event.target().checked()) />
                {this.get_value()}
            </label>
        }
    };
    view! {
        <fieldset class="checks" id=id tabindex="-1">
            <legend>{label}</legend>
            {move || names.get().into_iter().map(check).collect_view()}
        </fieldset>
    }
}

/// Two cells: a rate and its likelihood region.
pub fn rate_cells(rate: Option<Rate>) -> AnyView {
    let short = |p: f64| if p == 0.0 { "0".to_owned() } else { format!("{p:.2e}") };
    let best = rate.map_or_else(|| "–".to_owned(), |rate| short(rate.best));
    let region = rate.map(|rate| format!("{} to {}", short(rate.low), short(rate.high)));
    view! { <td>{best}</td><td class="muted">{region}</td> }.into_any()
}
