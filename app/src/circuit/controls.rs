//! The fields of the settings, and the refusals that they cause.

use leptos::prelude::*;
use sim_core::Failure;
use sim_core::sim::{Backend, NoiseModel, Placement, Precision};

use super::settings::Settings;
use super::state::{Notice, State};
use crate::shell::Alert;

/// A typed setting.
pub struct Field {
    /// The tool's name for the argument.
    name: &'static str,
    label: &'static str,
    placeholder: &'static str,
    help: &'static str,
    text: fn(&mut Settings) -> &mut String,
}

pub const SHOTS: Field = Field {
    name: "shots",
    label: "Shots",
    placeholder: "",
    help: "How many times to sample the circuit",
    text: |settings| &mut settings.shots,
};
pub const SEED: Field = Field {
    name: "seed",
    label: "Seed",
    placeholder: "random",
    help: "Fixes the shots",
    text: |settings| &mut settings.seed,
};
const MAX_BOND: Field = Field {
    name: "max_bond",
    label: "Max bond",
    placeholder: "as needed",
    help: "A cap saves time, but may truncate the state",
    text: |settings| &mut settings.max_bond,
};
const STRENGTH: Field = Field {
    name: "noise_p",
    label: "Strength",
    placeholder: "0 to 1",
    help: "The channel's chance, p",
    text: |settings| &mut settings.noise_p,
};
const READOUT: Field = Field {
    name: "readout_error",
    label: "Readout error",
    placeholder: "none",
    help: "The chance that a bit is misread, or two chances: 0 read as 1, and 1 read as 0",
    text: |settings| &mut settings.readout_error,
};
const OBSERVABLES: Field = Field {
    name: "observables",
    label: "Observables",
    placeholder: "such as Z0 Z1, 0.5 XX - YY",
    help: "Pauli strings or weighted sums, set apart by commas. In XZ, X is on qubit 0",
    text: |settings| &mut settings.observables,
};

impl Field {
    pub fn view(&'static self, state: State) -> AnyView {
        let is_blamed = move || {
            let blamed = state.refusal().and_then(|failure| Self::blamed_by(&failure));
            blamed.is_some_and(|field| field.name == self.name).to_string()
        };
        let mode = ["shots", "seed", "max_bond"].contains(&self.name).then_some("numeric");
        view! {
            <label title=self.help>
                {self.label}
                <input id=self.name.replace('_', "-") inputmode=mode autocomplete="off"
                    spellcheck="false" placeholder=self.placeholder aria-invalid=is_blamed
                    prop:value=move || (self.text)(&mut state.settings.get()).clone()
                    on:input:target=move |event| {
                        *(self.text)(&mut state.settings.write()) = event.target().value();
                    } />
            </label>
        }
        .into_any()
    }

    pub fn blamed_by(failure: &Failure) -> Option<&'static Self> {
        let name = failure.blame()?.0.split('[').next()?;
        let fields = [&SHOTS, &SEED, &MAX_BOND, &STRENGTH, &READOUT, &OBSERVABLES];
        fields.into_iter().find(|field| field.name == name)
    }
}

const BACKENDS: &[(Backend, &str)] = &[
    (Backend::Auto, "Auto"),
    (Backend::Dense, "Dense"),
    (Backend::Mps, "MPS"),
    (Backend::Stabilizer, "Stabilizer"),
];
const MODELS: &[(NoiseModel, &str)] = &[
    (NoiseModel::Ideal, "None"),
    (NoiseModel::Depolarizing, "Depolarizing"),
    (NoiseModel::Bitflip, "Bit flip"),
    (NoiseModel::Phaseflip, "Phase flip"),
    (NoiseModel::AmplitudeDamping, "Amplitude damping"),
    (NoiseModel::Combined, "Combined"),
];
const PLACEMENTS: &[(Placement, &str)] =
    &[(Placement::End, "At the end"), (Placement::AfterEachGate, "After each gate")];
const PRECISIONS: &[(Precision, &str)] = &[(Precision::F64, "f64"), (Precision::F32, "f32")];

pub fn backend_name(backend: Backend) -> &'static str {
    BACKENDS.iter().find(|(value, _)| *value == backend).map_or("", |(_, name)| name)
}

/// A setting that is one of `choices`.
fn choice<T: Copy + PartialEq + Sync>(
    State { settings, .. }: State,
    (id, label): (&'static str, &'static str),
    choices: &'static [(T, &'static str)],
    place: fn(&mut Settings) -> &mut T,
) -> AnyView {
    let chosen = move || choices.iter().position(|(value, _)| value == place(&mut settings.get()));
    let choose = move |index: usize| *place(&mut settings.write()) = choices[index].0;
    let names = choices.iter().map(|(_, name)| *name).collect();
    select(id, label, names, Signal::derive(chosen), Callback::new(choose))
}

fn select(
    id: &'static str,
    label: &'static str,
    names: Vec<&'static str>,
    chosen: Signal<Option<usize>>,
    choose: Callback<usize>,
) -> AnyView {
    let option = |(index, name): (usize, &'static str)| {
        view! { <option prop:selected=move || chosen.get() == Some(index)>{name}</option> }
    };
    view! {
        <label>
            {label}
            <select id=id on:change:target=move |event| choose.run(event.target().selected_index() as usize)>
                {names.into_iter().enumerate().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}

pub fn precision(state: State) -> AnyView {
    choice(state, ("precision", "Precision"), PRECISIONS, |settings| &mut settings.precision)
}

/// The backend, the noise and the observables. A field that would have no effect is hidden.
pub fn method(state: State) -> AnyView {
    let settings = state.settings;
    view! {
        <div class="method" role="group" aria-label="Backend, noise and observables">
            {choice(state, ("backend", "Backend"), BACKENDS, |settings| &mut settings.backend)}
            <div hidden=move || settings.read().backend != Backend::Mps>{MAX_BOND.view(state)}</div>
            {choice(state, ("noise-model", "Noise"), MODELS, |settings| &mut settings.noise_model)}
            <div hidden=move || settings.read().noise_model == NoiseModel::Ideal>
                {STRENGTH.view(state)}
                {choice(state, ("noise-placement", "Acts"), PLACEMENTS, |settings| &mut settings.noise_placement)}
            </div>
            {READOUT.view(state)}
            {OBSERVABLES.view(state)}
        </div>
    }
    .into_any()
}

/// A change of settings that gets past a refusal: its label, and the change.
type Remedy = (&'static str, fn(&mut Settings));

const USE_AUTO: Remedy = ("Let Auto choose", |settings| settings.backend = Backend::Auto);
const USE_MPS: Remedy = ("Use MPS", |settings| settings.backend = Backend::Mps);
const USE_STABILIZER: Remedy =
    ("Use Stabilizer", |settings| settings.backend = Backend::Stabilizer);
const TRUNCATE: Remedy = ("Truncate at bond 32", |settings| {
    (settings.backend, settings.max_bond) = (Backend::Mps, "32".to_owned());
});

fn remedies(state: State, failure: &Failure) -> Vec<Remedy> {
    let (Settings { backend, noise_model, .. }, outline) =
        (state.settings.get(), state.outline.get());
    let Some(outline) = outline else { return Vec::new() };
    let damps = matches!(noise_model, NoiseModel::AmplitudeDamping | NoiseModel::Combined);
    let stabilizer =
        (outline.is_clifford && !damps && backend != Backend::Stabilizer).then_some(USE_STABILIZER);
    let offers = match (failure.code.as_str(), backend) {
        ("too_large", Backend::Dense) if outline.n_qubits > super::jobs::PREVIEW_QUBITS => {
            [stabilizer, Some(USE_MPS)]
        }
        ("too_entangled", _) => [stabilizer, Some(TRUNCATE)],
        ("out_of_time", _) => [stabilizer, None],
        ("unsupported" | "not-clifford", Backend::Mps | Backend::Stabilizer) => {
            [Some(USE_AUTO), None]
        }
        _ => [None, None],
    };
    offers.into_iter().flatten().collect()
}

/// What came of the last command, or else why the settings have no preview.
pub fn report(state: State) -> Option<AnyView> {
    let (lead, failure, was_run) = match state.notice.get() {
        Some(Notice::Stopped) => {
            return Some(
                view! { <p class="notice" role="status">"The run was stopped."</p> }.into_any(),
            );
        }
        Some(Notice::Failed(lead, failure)) => {
            return Some(view! { <Alert lead failure /> }.into_any());
        }
        Some(Notice::Refused(failure)) => ("The run has no result and no record", failure, true),
        None => ("No preview", state.refusal()?, false),
    };
    let button = |(label, change): Remedy| {
        let mend = move |_| {
            state.settings.update(change);
            if was_run {
                state.run();
            }
        };
        view! { <button class="remedy" on:click=mend>{label}</button> }
    };
    let buttons = remedies(state, &failure).into_iter().map(button).collect_view();
    let (lead, message) = match Field::blamed_by(&failure).zip(failure.blame()) {
        Some((field, (_, problem))) => (field.label, problem.to_owned()),
        None => (lead, failure.message.clone()),
    };
    let failure = Failure { message, ..failure };
    Some(view! { <Alert lead failure /> {buttons} }.into_any())
}
