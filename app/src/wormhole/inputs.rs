//! The left side: the instance, and the protocol's settings.

use leptos::prelude::*;
use sim_core::wormhole::{Backend, Model};

use super::form::{self, Field};
use super::state::{State, id_of};
use crate::parts::{Choice, Select, TextField};

pub fn instance(state: State) -> AnyView {
    let input = move |field, placeholder: &'static str| input(state, field, placeholder.into());
    view! {
        <section class="panel">
            <header><h2>"SYK instance"</h2><span class="muted">"One Hamiltonian, on both sides"</span></header>
            <div class="body">
                <div class="fields">
                    {[input(form::MAJORANAS, ""), input(form::TERMS, ""), input(form::COUPLING, "√2")]}
                </div>
                <div class="fields">
                    {[input(form::CANDIDATES, ""), input(form::TARGET, "34 in 45"), input(form::SEED, "")]}
                </div>
                <div class="group">
                    <button id="wh-select" aria-disabled=move || state.is_busy().to_string()
                        on:click=move |_| state.select()>"Select instance"</button>
                    <span class="hint">"Aims at that many commuting pairs"</span>
                </div>
            </div>
        </section>
    }
    .into_any()
}

pub fn protocol(state: State) -> AnyView {
    let form = state.form;
    let plain = move |field| input(state, field, "".into());
    let usual_beta = Signal::derive(move || match form.read().model() {
        Model::Fermionic => "3",
        Model::Qubit => "0",
    });
    let models = [("fermionic", "Fermionic"), ("qubit", "Qubit")];
    let backends = [("exact", "Exact"), ("trotter", "Trotter")];
    view! {
        <section class="panel">
            <header><h2>"Teleportation"</h2></header>
            <div class="body">
                <div class="fields">
                    {[select(state, form::MODEL, models), select(state, form::BACKEND, backends)]}
                    <div class="optional" hidden=move || form.read().backend() != Backend::Trotter>{plain(form::STEPS)}</div>
                </div>
                <div class="fields">{[input(state, form::BETA, usual_beta), plain(form::T0), plain(form::MU)]}</div>
                <fieldset class="fields">
                    <legend>"Times t₁ to read at"</legend>
                    {[form::FIRST, form::LAST, form::POINTS].map(plain)}
                </fieldset>
                <label class="check">
                    <input type="checkbox" id="wh-with-message" prop:checked=move || !form.read().is_silent
                        on:change:target=move |event| form.write().is_silent = !event.target().checked() />
                    "Send the message"
                </label>
            </div>
        </section>
    }
    .into_any()
}

fn typed(state: State, field: Field) -> Signal<String> {
    Signal::derive(move || state.form.read().get(field).to_owned())
}

fn input(state: State, field: Field, placeholder: Signal<&'static str>) -> AnyView {
    let (name, label, _) = field;
    view! {
        <TextField id=id_of(name) name label placeholder typed=typed(state, field)
            on_type=move |text: String| state.set(field, text)
            refusal=Signal::derive(move || state.refusal_of(Some(name))) />
    }
    .into_any()
}

fn select(state: State, field: Field, choices: [(&str, &str); 2]) -> AnyView {
    let (name, label, _) = field;
    let choices: Vec<Choice> = choices.map(|(value, label)| (value.into(), label.into())).into();
    view! {
        <Select id=id_of(name) label choices chosen=typed(state, field)
            on_choose=move |value: String| state.set(field, value) />
    }
    .into_any()
}
