//! The Wormhole screen: an SYK instance is selected, and a qubit sent through two copies of it.

mod form;
mod inputs;
mod results;
mod state;
mod strip;

use leptos::prelude::*;

use self::state::{State, inputs};
use crate::engine::Progress;
use crate::parts::results_canvas;
use crate::shell::{Alert, Screen};

pub const SCREEN: Screen = Screen { slug: "wormhole", title: "Wormhole", view: screen };

fn screen() -> AnyView {
    let state = State::start();
    let State { form, shows_instance, selection, scan, .. } = state;
    let progress = [selection.engine, scan.engine]
        .map(|engine| view! { <Progress engine on_stop=move |()| engine.stop() /> });
    let notice =
        move || state.refusal_of(None).map(|failure| view! { <Alert lead="Refused" failure /> });
    let tab = move |id: &'static str, name: &'static str, instance: bool| {
        view! {
            <button id=id aria-pressed=move || (shows_instance.get() == instance).to_string()
                on:click=move |_| shows_instance.set(instance)>{name}</button>
        }
    };
    let pane = move |instance: bool, outcome: AnyView, purpose: &'static str| {
        view! {
            <div class="body" hidden=move || shows_instance.get() != instance>
                {outcome}
                <div class="absent"><h3>"No results yet"</h3><p>{purpose}</p></div>
            </div>
        }
    };
    let canvas = results_canvas();
    let panes = [
        pane(
            true,
            selection.outcome(
                "wh-instance",
                move || inputs(form.read().selection()),
                move |done| results::instance(&done.output, state),
            ),
            "Select instance draws a Hamiltonian from each seed, and ranks the seeds by how many pairs of their \
             terms commute.",
        ),
        pane(
            false,
            scan.outcome(
                "wh-signal",
                move || inputs(form.read().scan()),
                move |done| results::signal(done, canvas),
            ),
            "Sweep t₁ runs the protocol with both signs of μ, and plots how much of the message has reached the \
             right side at each time.",
        ),
    ];
    view! {
        <div class="toolbar">
            <p class="muted">"Teleport a qubit through two coupled SYK models"</p>
            {progress}
            <button id="wh-sweep" class="primary" title="Compute, and record in the Journal (Ctrl+Enter)"
                aria-keyshortcuts="Control+Enter" aria-disabled=move || state.is_busy().to_string()
                on:click=move |_| state.sweep()>"Sweep t₁"</button>
            <div id="wh-notice">{notice}</div>
        </div>
        <div class="bench">
            <div>{[inputs::instance(state), inputs::protocol(state), note()]}</div>
            <div>
                {strip::strip(state)}
                <section class="panel outputs" id="wh-results" aria-label="Results">
                    <header>
                        <div class="tabs" role="group" aria-label="Results">
                            {[tab("wh-show-instance", "Instance", true), tab("wh-show-signal", "Signal", false)]}
                        </div>
                    </header>
                    {panes}
                </section>
            </div>
        </div>
    }
    .into_any()
}

fn note() -> AnyView {
    view! {
        <section class="panel" id="wh-note">
            <header><h2>"What this shows"</h2></header>
            <div class="body">
                <p>
                    "A weak coupling carries part of a scrambled qubit from one side to the other. That −μ carries \
                     more than +μ is what a traversable wormhole would do in the dual picture, but the sign can turn \
                     at other times."
                </p>
                <p>
                    "It is no evidence of gravity: the model has a few qubits and a few terms, far from the limit in \
                     which that picture holds. The qubit model is not the Gao-Jafferis protocol at all, and which \
                     sign wins in it is down to the seed."
                </p>
            </div>
        </section>
    }
    .into_any()
}
