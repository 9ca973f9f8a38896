//! The Hardware & randomness screen: the Circuit screen's circuit on real and emulated chips, and random draws.

mod backends;
mod batch;
mod catalog;
mod confirm;
mod door;
mod draw;
mod fit;
mod jobs;
mod randomness;
mod state;

use leptos::prelude::*;

use self::backends::{Backends, Chips};
use self::confirm::Confirm;
pub use self::fit::FitTo;
use self::jobs::Jobs;
use self::randomness::Randomness;
use self::state::State;
use crate::shell::{Alert, Screen};
use crate::sketch::sketch;

pub const SCREEN: Screen = Screen { slug: "hardware", title: "Hardware", view: screen };

/// The subject of the address that shows the draws.
const RANDOM: &str = "random";

fn screen() -> AnyView {
    let state = State::start();
    let tab = move |id: &'static str, label: &'static str, shows_draws: bool| {
        let address = if shows_draws { SCREEN.link(RANDOM) } else { format!("#{}", SCREEN.slug) };
        view! {
            <button id=id aria-pressed=move || (state.shows_draws() == shows_draws).to_string()
                on:click=move |_| state.session.replace(&address[1..])>{label}</button>
        }
    };
    let notice =
        move || state.refusal.get().map(|(lead, failure)| view! { <Alert lead failure /> });
    let are_shots_wrong = move || {
        state
            .refusal
            .read()
            .as_ref()
            .is_some_and(|(_, failure)| matches!(failure.blame(), Some(("shots", _))))
    };
    view! {
        <div class="toolbar">
            <div class="tabs" role="group" aria-label="Hardware and randomness">
                {tab("hw-show-jobs", "Run on a chip", false)} {tab("hw-show-draws", "Randomness", true)}
            </div>
            <div class="group" hidden=move || state.shows_draws()>
                <label>
                    "Shots"
                    <input id="hw-shots" inputmode="numeric" autocomplete="off" prop:value=move || state.shots()
                        aria-invalid=move || are_shots_wrong().to_string()
                        on:input:target=move |event| state.form.write().shots = Some(event.target().value()) />
                </label>
                <button id="hw-submit" class="primary" aria-keyshortcuts="Control+Enter"
                    title="Shows what would be sent, and asks first (Ctrl+Enter)"
                    aria-disabled=move || state.is_submitting.get().to_string() on:click=move |_| state.review()>
                    {move || if state.is_submitting.get() { "Submitting…" } else { "Review and submit" }}
                </button>
            </div>
            <div id="hw-notice" hidden=move || state.shows_draws() || state.refusal.read().is_none()>{notice}</div>
        </div>
        <p id="hw-no-relay" class="notice" hidden=move || state.has_relay()>
            <strong>"No relay. "</strong>
            "The emulated devices and the local generator work here. For real chips and quantum randomness, run "
            <code>"ketlab"</code>" in a terminal and open the address that it prints."
        </p>
        <div class="bench" hidden=move || state.shows_draws()>
            <div>{sketch("hw-circuit", state.outline)}<Backends state /></div>
            <div><Chips state /><Jobs state /></div>
        </div>
        <div hidden=move || !state.shows_draws()><Randomness state /></div>
        <Confirm question=state.question />
    }
    .into_any()
}
