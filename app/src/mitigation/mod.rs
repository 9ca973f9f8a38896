//! The Mitigation screen: the Circuit screen's circuit extrapolated to zero noise, and the healing of series.

mod extrapolated;
mod form;
mod healed;
mod inputs;
mod jobs;
mod state;

use leptos::prelude::*;

use self::form::Tab;
pub use self::jobs::ListSeries;
use self::state::State;
use crate::engine::Progress;
use crate::parts::results_canvas;
use crate::shell::{Alert, Screen};
use crate::sketch::sketch;

pub const SCREEN: Screen = Screen { slug: "mitigation", title: "Mitigation", view: screen };

fn screen() -> AnyView {
    let state = State::start();
    let State { tab, zne, density, healing, .. } = state;
    let tab_button = move |this: Tab| {
        view! {
            <button id=format!("mit-show-{}", this.slug()) aria-pressed=move || (tab.get() == this).to_string()
                on:click=move |_| state.form.write().tab = this>{this.label()}</button>
        }
    };
    let progress = move || {
        let engine = state.engine(tab.get());
        view! { <Progress engine on_stop=move |()| engine.stop() /> }
    };
    let notice = move || state.notice().map(|failure| view! { <Alert lead="Refused" failure /> });
    let canvas = results_canvas();
    let inputs = move |this: Tab| move || state.inputs(this);
    let outcomes = [
        zne.outcome("mit-zne", inputs(Tab::Zne), move |done| {
            extrapolated::zne(&done.output, canvas)
        }),
        density.outcome("mit-density", inputs(Tab::Density), move |done| {
            extrapolated::density(&done.output, canvas)
        }),
        healing
            .outcome("mit-healing", inputs(Tab::Healing), move |done| healed::draw(done, canvas)),
    ];
    let results = move |(this, outcome): (Tab, AnyView)| {
        let (title, purpose) = this.introduction();
        view! {
            <section class="panel outputs" aria-label=title hidden=move || tab.get() != this>
                <header><h2>{title}</h2></header>
                <div class="body">
                    {outcome}
                    <div class="absent"><h3>"No results yet"</h3><p>{purpose}</p></div>
                </div>
            </section>
        }
    };
    let heals = move || tab.get() == Tab::Healing;
    view! {
        <div class="toolbar">
            <div class="tabs" role="group" aria-label="Kind of mitigation">{Tab::ALL.map(tab_button)}</div>
            {progress}
            <button id="mit-run" class="primary" title="Compute, and record in the Journal (Ctrl+Enter)"
                aria-keyshortcuts="Control+Enter" aria-disabled=move || state.engine(tab.get()).is_busy().to_string()
                on:click=move |_| state.run()>{move || if heals() { "Heal" } else { "Extrapolate" }}</button>
            <div id="mit-notice">{notice}</div>
        </div>
        <div class="bench">
            <div hidden=heals>{sketch("mit-circuit", state.outline)} {inputs::noise(state)}</div>
            <div hidden=move || !heals()>{inputs::series(state)} {inputs::method(state)}</div>
            <div id="mit-outputs">{Tab::ALL.into_iter().zip(outcomes).map(results).collect_view()}</div>
        </div>
    }
    .into_any()
}
