//! The standard gates of the text's language as buttons: pick one, its qubits and its angles, and add it.

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::circuit::{GATES, Gate, Language};

use super::jobs::AddGate;
use super::state::State;
use crate::shell::Alert;

#[component]
pub fn Palette(state: State) -> impl IntoView {
    let language =
        Memo::new(move |_| state.outline.get().map_or(Language::Qasm2, |outline| outline.language));
    let offered = move || {
        let language = language.get();
        GATES
            .iter()
            .filter(|gate| gate.n_qubits() > 0)
            .filter_map(move |gate| Some((gate, gate.name_in(language)?)))
    };
    let picked = RwSignal::new("h");
    let chosen = Memo::new(move |_| {
        offered().find(|(gate, _)| gate.name == picked.get()).or_else(|| offered().next())
    });
    let button = move |(gate, name): (&'static Gate, &'static str)| {
        let pressed = move || (chosen.get() == Some((gate, name))).to_string();
        view! {
            <button data-gate=gate.name title=gate.help aria-pressed=pressed
                on:click=move |_| picked.set(gate.name)>
                {name}
            </button>
        }
    };
    view! {
        <section class="panel palette" id="palette">
            <header><h2>"Gates"</h2></header>
            <div class="gates" role="group" aria-label="Gates">
                {move || offered().map(button).collect_view()}
            </div>
            // Keyed, so that each gate gets new fields and none keeps what was typed for another.
            <For each=move || chosen.get() key=|&(_, name)| name let((gate, name))>
                <GateForm state gate name />
            </For>
        </section>
    }
}

#[component]
fn GateForm(state: State, gate: &'static Gate, name: &'static str) -> impl IntoView {
    let names = Memo::new(move |_| {
        state.outline.get().map(|outline| outline.qubit_names.clone()).unwrap_or_default()
    });
    let qubits = RwSignal::new((0..gate.n_qubits()).collect::<Vec<_>>());
    let angles = RwSignal::new(vec!["pi/2".to_owned(); gate.n_params]);
    let refusal = RwSignal::new(None);
    // A qubit that the text has lost since it was picked gives way to the operand's first choice.
    let qubit = move |operand: usize| {
        Some(qubits.read()[operand]).filter(|&qubit| qubit < names.read().len()).unwrap_or(operand)
    };

    let add = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let source = state.document.text.get();
        let qubits = (0..gate.n_qubits()).map(qubit).collect();
        let job = AddGate {
            source: source.clone(),
            gate: gate.name.to_owned(),
            angles: angles.get(),
            qubits,
        };
        spawn_local(async move {
            let Some(answer) = state.helper.ask(job).await else { return };
            if let Ok(insertion) = &answer
                && state.document.text.get_untracked() == source
            {
                state.document.insert(insertion.at, &insertion.text);
            }
            refusal.try_set(answer.err());
        });
    };
    let qubit_field = move |operand: usize| {
        let label = match operand.checked_sub(gate.n_controls) {
            None => numbered("Control", operand, gate.n_controls),
            Some(target) => numbered(
                if gate.n_controls > 0 { "Target" } else { "Qubit" },
                target,
                gate.n_targets,
            ),
        };
        let option = move |(index, name)| {
            view! {
                <option prop:selected=move || qubit(operand) == index>{name}</option>
            }
        };
        view! {
            <label>
                {label}
                <select name=format!("qubit{operand}")
                    on:change:target=move |event| qubits.write()[operand] = event.target().selected_index() as usize>
                    {move || names.get().into_iter().enumerate().map(option).collect_view()}
                </select>
            </label>
        }
    };
    let angle_field = move |index: usize| {
        view! {
            <label>
                {numbered("Angle", index, gate.n_params)}
                <input name=format!("angle{index}") autocomplete="off" autocapitalize="off" spellcheck="false"
                    value=angles.read_untracked()[index].clone()
                    on:input:target=move |event| angles.write()[index] = event.target().value() />
            </label>
        }
    };
    view! {
        <form on:submit=add>
            <p class="muted">{gate.help}</p>
            <div class="fields">
                {(0..gate.n_qubits()).map(qubit_field).collect_view()}
                {(0..gate.n_params).map(angle_field).collect_view()}
                <button id="add-gate">"Add " {name}</button>
            </div>
            {move || refusal.get().map(|failure| view! { <Alert lead="Not added" failure /> })}
        </form>
    }
}

/// `Angle` if it is the only one, else `Angle 2`.
fn numbered(noun: &str, index: usize, of: usize) -> String {
    if of == 1 { noun.to_owned() } else { format!("{noun} {}", index + 1) }
}
