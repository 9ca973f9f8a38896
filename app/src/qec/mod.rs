//! The QEC screen: circuits and limits on the left; rows of counts, and what follows from them, on the right.

mod compare;
mod filter;
mod fit;
mod form;
mod inputs;
mod inspection;
mod jobs;
mod keys;
mod results;
mod state;
mod widgets;

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;

use self::compare::ComparePanel;
use self::fit::FitPanel;
use self::inputs::{Circuits, Settings};
pub use self::jobs::{Collect, Generate, Import, ListRuns, OpenRun, opens_runs_of};
use self::results::Results;
use self::state::State;
use crate::engine::Progress;
use crate::parts::FileButton;
use crate::shell::{Alert, Screen};

pub const SCREEN: Screen =
    Screen { slug: "qec", title: "QEC", view: || view! { <QecScreen /> }.into_any() };

#[component]
fn QecScreen() -> impl IntoView {
    let state = State::start();
    let runner = state.runner;
    let retry_dropping = move |_| {
        state.form.write().drop_hyperedges = true;
        state.run();
    };
    let notice = move || {
        let (lead, failure) = state.notice.get()?;
        let offer = failure.message.contains("drop_hyperedges").then(|| {
            view! { <button id="qec-retry-dropping" on:click=retry_dropping>"Drop hyperedges and run"</button> }
        });
        Some(view! { <Alert lead failure /> {offer} })
    };
    view! {
        <div class="toolbar">
            <FileButton id="qec-import" label="Import sinter CSV" multiple=true
                on_choose={move |files: Vec<File>| spawn_local(state.import(files))} />
            <Progress engine=runner on_stop=move |()| runner.wrap_up() />
            <button id="qec-run" class="primary" title="Sample, decode and record in the Journal (Ctrl+Enter)"
                aria-keyshortcuts="Control+Enter" aria-disabled=move || runner.is_busy().to_string()
                on:click=move |_| state.run()>"Run campaign"</button>
        </div>
        <div id="qec-notice">{notice}</div>
        <div class="bench">
            <div><Circuits state /><Settings state /></div>
            <div id="qec-outputs">
                <Results state />
                <div class="analyses" hidden=move || state.shown.read().is_none()>
                    <FitPanel state /><ComparePanel state />
                </div>
            </div>
        </div>
    }
}
