//! The left side: the noise and the fit, or the series and the method.

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::plot::elide;

use super::form::{Field, Tab};
use super::jobs::ListedSeries;
use super::state::State;
use crate::editor::{Editor, Problems};
use crate::journal::local_time;
use crate::parts::{Choice, FileButton, Refusal, Select, TextField, counted};
use crate::shell::Alert;

type Choices = &'static [(&'static str, &'static str)];

const MODELS: Choices = &[
    ("depolarizing", "Depolarizing"),
    ("bitflip", "Bit flip"),
    ("phaseflip", "Phase flip"),
    ("amplitude_damping", "Amplitude damping"),
    ("combined", "Combined"),
];
const PLACEMENTS: Choices = &[("end", "Once, at the end"), ("after_each_gate", "After each gate")];
const FITS: Choices =
    &[("richardson", "Richardson, scales 1 to 3"), ("polynomial", "Least squares, scales 1 to 5")];
const METHODS: Choices = &[("robust", "Robust"), ("phi", "Phi-Trigger")];

pub fn noise(state: State) -> AnyView {
    view! {
        <section class="panel">
            <header><h2>"Noise"</h2><span class="muted">"At scale λ its strength is λ × p"</span></header>
            <div class="body">
                <div class="fields pairs">
                    {select(state, Field::MODEL, MODELS)}
                    {input(state, Field::STRENGTH, "".into())}
                    <div class="whole">{select(state, Field::PLACEMENT, PLACEMENTS)}</div>
                </div>
            </div>
        </section>
        <section class="panel" hidden=move || state.tab.get() != Tab::Zne>
            <header><h2>"Observable and fit"</h2></header>
            <div class="body">
                <div class="fields pairs">
                    <div class="whole">
                        {input(state, Field::PAULI, Signal::derive(move || state.usual_pauli()))}
                        <p class="hint">"Numbered, as in X0 Z2, or a letter for each qubit from qubit 0, as in XIZ."</p>
                    </div>
                    <div class="whole">{select(state, Field::FIT, FITS)}</div>
                    {input(state, Field::SHOTS, "".into())}
                    {input(state, Field::SEED, "random".into())}
                    <p class="hint whole">"Only noise after each gate on more than 10 qubits is sampled. All else is exact."</p>
                </div>
            </div>
        </section>
    }
    .into_any()
}

pub fn series(state: State) -> AnyView {
    let State { form, csv: document, check, held, .. } = state;
    let is_record = Memo::new(move |_| form.read().is_record);
    let tab = move |id: &'static str, name: &'static str, record: bool| {
        view! {
            <button id=id aria-pressed=move || (is_record.get() == record).to_string()
                on:click=move |_| form.write().is_record = record>{name}</button>
        }
    };
    let held_file = move || {
        let (name, text) = held.get()?;
        let size = format!(
            " has {}, too many to edit here. It is ready to heal.",
            counted(text.len() as u64, "byte")
        );
        Some(
            view! { <p id="mit-held" class="notice"><strong>{elide(&name, 80)}</strong>{size}</p> },
        )
    };
    let open = move |mut files: Vec<File>| spawn_local(state.open(files.swap_remove(0)));
    view! {
        <section class="panel" aria-label="Series">
            <header>
                <div class="tabs" role="group" aria-label="Series">
                    {tab("mit-from-csv", "CSV", false)} {tab("mit-from-record", "Journal record", true)}
                </div>
            </header>
            <div hidden=is_record>
                <div class="pasted" hidden=move || held.read().is_some()>
                    <Editor document check=check.read_only() />
                    <Show when=move || check.read().error.is_some()>
                        <Problems document check=check.read_only() />
                    </Show>
                </div>
                <div class="body">
                    {held_file}
                    <div class="group">
                        <FileButton id="mit-file" label="Open file" on_choose=open />
                        <button id="mit-close-file" hidden=move || held.read().is_none()
                            on:click=move |_| held.set(None)>"Close file"</button>
                        <button hidden=move || held.read().is_some() || !document.has_set_aside()
                            on:click=move |_| document.bring_back()>"Bring back my text"</button>
                    </div>
                    <p class="hint">"A header is optional. Empty cells and NaN are gaps."</p>
                </div>
            </div>
            <div class="body" hidden=move || !is_record.get()>{records(state)}</div>
        </section>
    }
    .into_any()
}

fn records(state: State) -> AnyView {
    let choice = |ListedSeries { run_id, tool, created_at, field }: &ListedSeries| {
        let (time, end) =
            (local_time(created_at).unwrap_or_default(), run_id.as_str().rsplit('-').next());
        (
            format!("{run_id} {field}"),
            format!("{tool} {}: {field}, {time}", end.unwrap_or_default()),
        )
    };
    let choices = Signal::derive(move || {
        let listed = state.listed.get().and_then(Result::ok).unwrap_or_default();
        [(String::new(), "Choose a series".to_owned())]
            .into_iter()
            .chain(listed.iter().map(choice))
            .collect()
    });
    let advice = move || {
        match state.listed.get() {
        Some(Err(failure)) => view! { <Alert lead="The journal was not read" failure /> }.into_any(),
        Some(Ok(listed)) if listed.is_empty() => view! {
            <p class="hint">"No recent record holds a series. A scan on the Wormhole screen makes one."</p>
        }
        .into_any(),
        _ => view! { <p class="hint">"The healed record names this one as its parent."</p> }.into_any(),
    }
    };
    view! {
        <div class="fields"><div class="whole">{choose(state, Field::RECORD, choices)}</div></div>
        {advice}
    }
    .into_any()
}

pub fn method(state: State) -> AnyView {
    let advice = move || match state.form.read().get(Field::METHOD) {
        "phi" => {
            "The rule of dense-evolution. It replaces whole rows, clean ones too, and can miss spikes."
        }
        _ => {
            "It fills gaps and replaces spikes by interpolation, and leaves every other entry as it is."
        }
    };
    view! {
        <section class="panel">
            <header><h2>"Healing"</h2></header>
            <div class="body">
                <div class="fields pairs">
                    {select(state, Field::METHOD, METHODS)}
                    {input(state, Field::RADIUS, "automatic".into())}
                    <p class="hint whole">{advice}</p>
                </div>
            </div>
        </section>
    }
    .into_any()
}

fn input(state: State, field: Field, placeholder: Signal<&'static str>) -> AnyView {
    view! {
        <TextField id=field.id() name=field.name label=field.label placeholder
            typed=Signal::derive(move || state.form.read().get(field).to_owned())
            on_type=move |text: String| state.set(field, text)
            refusal=Signal::derive(move || state.refusal_of(Some(field))) />
    }
    .into_any()
}

fn select(state: State, field: Field, choices: Choices) -> AnyView {
    let choices: Vec<_> =
        choices.iter().map(|&(value, label)| (value.into(), label.into())).collect();
    choose(state, field, choices.into())
}

fn choose(state: State, field: Field, choices: Signal<Vec<Choice>>) -> AnyView {
    view! {
        <Select id=field.id() label=field.label choices chosen=Signal::derive(move || state.form.read().get(field).to_owned())
            on_choose=move |value: String| state.set(field, value) />
        <Refusal label=field.label refusal=Signal::derive(move || state.refusal_of(Some(field))) />
    }
    .into_any()
}
