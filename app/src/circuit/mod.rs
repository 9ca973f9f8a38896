//! The Circuit screen. The text is the document: the diagram and the results follow it.

mod controls;
mod examples;
mod jobs;
mod palette;
mod results;
mod settings;
mod state;
mod toolbar;

use leptos::prelude::*;

pub use self::jobs::{AddGate, Inspect, OpenRun, Outline, Simulate, opens_runs_of};
use self::palette::Palette;
use self::results::Results;
use self::state::State;
pub use self::state::document;
use self::toolbar::Toolbar;
use crate::editor::{Editor, Problems};
use crate::parts::counted;
use crate::shell::Screen;

pub const SCREEN: Screen =
    Screen { slug: "circuit", title: "Circuit", view: || view! { <CircuitScreen /> }.into_any() };

#[component]
fn CircuitScreen() -> impl IntoView {
    let state = State::start();
    let language =
        move || state.outline.with(|outline| Some(outline.as_ref()?.language.to_string()));
    view! {
        <Toolbar state />
        <div class="workbench">
            <section class="panel code">
                <header><h2>"Code"</h2><span class="muted">{language}</span></header>
                <Editor document=state.document check=state.check.read_only() />
                <Problems document=state.document check=state.check.read_only() />
            </section>
            <Diagram state />
            <Palette state />
            <Results state />
        </div>
    }
}

#[component]
fn Diagram(state: State) -> AnyView {
    let stale = Memo::new(move |_| state.check.with(|check| check.error.is_some()));
    let diagram =
        Memo::new(move |_| state.outline.with(|outline| Some(outline.as_ref()?.diagram.clone())));
    let summary = move || Some(state.outline.get()?.summary());
    let figure = move || diagram.get().map(diagram_view);
    view! {
        <section class="panel diagram" id="diagram" data-stale=move || stale.get().to_string()>
            <header>
                <h2>"Diagram"</h2>
                <span class="muted">{summary}</span>
                <Show when=move || stale.get()>
                    <span class="badge warn">"Stale: the code has an error"</span>
                </Show>
            </header>
            <div class="scroller fades" tabindex="0" role="group" aria-label="Diagram">
                {figure}
            </div>
        </section>
    }
    .into_any()
}

/// An outline's diagram, or why it has none.
pub fn diagram_view(diagram: Result<String, String>) -> AnyView {
    match diagram {
        Ok(svg) => view! { <div class="figure" inner_html=svg></div> }.into_any(),
        Err(reason) => view! { <p class="absent">"No diagram: " {reason} "."</p> }.into_any(),
    }
}

impl Outline {
    pub fn summary(&self) -> String {
        let (qubits, gates) =
            (counted(self.n_qubits as u64, "qubit"), counted(self.gate_count as u64, "gate"));
        format!("{qubits}, {gates}, depth {}", self.depth)
    }
}
