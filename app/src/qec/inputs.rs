//! The left side: which circuits to run, and how.

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::Failure;
use sim_core::qec::DecoderKind;
use sim_core::stim::Code;

use super::form::Field;
use super::inspection;
use super::state::State;
use super::widgets::Checks;
use crate::editor::{Editor, Problems};
use crate::parts::{FileButton, Refusal, TextField};

#[component]
pub fn Circuits(state: State) -> impl IntoView {
    let State { form, document, check, .. } = state;
    let is_text = Memo::new(move |_| form.read().is_text);
    let tab = move |id: &'static str, name: &'static str, text: bool| {
        view! {
            <button id=id aria-pressed=move || (is_text.get() == text).to_string()
                on:click=move |_| form.write().is_text = text>{name}</button>
        }
    };
    let open = move |files: Vec<File>| spawn_local(state.open_stim(files));
    view! {
        <section class="panel" aria-label="Circuits">
            <header>
                <div class="tabs" role="group" aria-label="Circuits">
                    {tab("qec-tab-generator", "Generated code", false)}
                    {tab("qec-tab-text", "Stim text", true)}
                </div>
            </header>
            <div class="body" hidden=is_text><Generator state /></div>
            <div class="stim" hidden=move || !is_text.get()>
                <Editor document check=check.read_only() />
                <Show when=move || check.read().error.is_some()>
                    <Problems document check=check.read_only() />
                </Show>
                <div class="body">
                    <div class="group">
                        <button id="qec-inspect" on:click=move |_| spawn_local(state.inspect())>"Inspect"</button>
                        <FileButton id="qec-stim-file" label="Open file" on_choose=open />
                        <Show when=move || document.has_set_aside()>
                            <button on:click=move |_| document.bring_back()>"Bring back my text"</button>
                        </Show>
                    </div>
                    {state.inspection.view("qec-inspection", move || document.text.get(), inspection::draw)}
                </div>
            </div>
        </section>
    }
}

#[component]
fn Generator(state: State) -> impl IntoView {
    let form = state.form;
    let option = move |code: &Code| {
        let name = code.to_string();
        let label = name.clone();
        view! { <option prop:selected=move || form.read().get(Field::CODE) == name>{label}</option> }
    };
    view! {
        <div class="fields sweep">
            <label class="whole">
                {Field::CODE.label}
                <select id=Field::CODE.id() on:change:target=move |event| form.write().set(Field::CODE, event.target().value())>
                    {Code::ALL.iter().map(option).collect_view()}
                </select>
            </label>
            <Refusal label=Field::CODE.label refusal=refusal(state, Field::CODE) />
            <Input state field=Field::DISTANCES />
            <Input state field=Field::RATES class="wide" />
        </div>
        <fieldset class="fields pairs">
            <legend>"Noise, as multiples of p"</legend>
            {Field::CHANNELS.map(|field| view! { <Input state field placeholder="off" /> })}
        </fieldset>
        <div class="group">
            <button id="qec-generate" on:click=move |_| spawn_local(state.generate())>"Inspect as Stim"</button>
            <span class="hint">"At the first distance and p"</span>
        </div>
    }
}

#[component]
pub fn Settings(state: State) -> impl IntoView {
    let form = state.form;
    let offers_dropping =
        Memo::new(move |before| before == Some(&true) || form.read().drop_hyperedges);
    let decoders: Vec<_> = DecoderKind::ALL.iter().map(DecoderKind::to_string).collect();
    let chosen = move || form.read().get(Field::DECODERS).split(", ").map(str::to_owned).collect();
    view! {
        <section class="panel">
            <header><h2>"Campaign"</h2><span class="muted">"A task is one circuit with one decoder"</span></header>
            <div class="body">
                <div class="fields">
                    <Input state field=Field::ROUNDS />
                    <Input state field=Field::NOISE class="wide" />
                </div>
                <p class="hint" hidden=move || !form.read().is_text>
                    "With Stim text these two only label the rows: the text sets the rounds and the noise."
                </p>
                <Checks id=Field::DECODERS.id() label=Field::DECODERS.label names=decoders chosen=Signal::derive(chosen)
                    on_choose={move |names: Vec<String>| form.write().set(Field::DECODERS, names.join(", "))} />
                <Refusal label=Field::DECODERS.label refusal=refusal(state, Field::DECODERS) />
                <label class="check" hidden=move || !offers_dropping.get()>
                    <input type="checkbox" id="qec-drop-hyperedges" prop:checked=move || form.read().drop_hyperedges
                        on:change:target=move |event| form.write().drop_hyperedges = event.target().checked() />
                    "Drop hyperedges: sample them, but do not decode them"
                </label>
                <fieldset class="fields">
                    <legend>"Stop at"</legend>
                    {[Field::SHOTS, Field::ERRORS, Field::SECONDS].map(|field| view! { <Input state field /> })}
                </fieldset>
                <div class="fields">
                    <Input state field=Field::TASKS />
                    <Input state field=Field::WORKERS />
                    <Input state field=Field::SEED placeholder="random" />
                </div>
            </div>
        </section>
    }
}

#[component]
fn Input(
    state: State,
    field: Field,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] placeholder: &'static str,
) -> impl IntoView {
    let form = state.form;
    view! {
        <TextField id=field.id() name=field.name label=field.label class placeholder
            typed=Signal::derive(move || form.read().get(field).to_owned())
            on_type=move |text: String| form.write().set(field, text) refusal=refusal(state, field) />
    }
}

fn refusal(state: State, field: Field) -> Signal<Option<Failure>> {
    Signal::derive(move || state.refusal_of(field))
}
