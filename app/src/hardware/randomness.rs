//! The panels for random draws. The values are held in memory alone, so a reload forgets them.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde_json::Value;
use sim_core::Failure;
use sim_core::tools::{QuantumSource, RandomSource, SkippedSource};

use super::confirm::Question;
use super::door::Door;
use super::draw::{Draw, Field, Kind, Order};
use super::state::State;
use crate::parts::{RunLink, Select, element, reveal};
use crate::shell::Alert;
use crate::worker::from_json;

const MOST_KEPT: usize = 10;

const SOURCES: [(&str, &str); 4] = [
    ("auto", "ANU, else Tuna, else local"),
    ("anu", "ANU: vacuum fluctuations"),
    ("tuna", "A Tuna chip: superposition"),
    ("local", "Local generator: pseudorandom"),
];

#[derive(Clone, Copy)]
struct Drawer {
    state: State,
    door: Door,
    kind: RwSignal<Kind>,
    /// For each kind, what its fields hold.
    typed: RwSignal<[Vec<String>; 5]>,
    source: RwSignal<String>,
    require_quantum: RwSignal<bool>,
    /// Whether the user has allowed draws to queue jobs on a Tuna chip.
    may_use_tuna: StoredValue<bool>,
    is_busy: RwSignal<bool>,
    failure: RwSignal<Option<Failure>>,
    /// The newest first.
    draws: RwSignal<Vec<Arc<Draw>>>,
}

impl Drawer {
    fn source(self) -> RandomSource {
        let chosen = from_json(Value::String(self.source.get())).ok();
        chosen.filter(|_| self.state.has_relay()).unwrap_or(RandomSource::Local)
    }

    /// Draws, once the user has agreed to any job that it may take.
    fn ask(self) {
        if self.is_busy.get() {
            return;
        }
        let (kind, source) = (self.kind.get(), self.source());
        let require_quantum = source == RandomSource::Auto && self.require_quantum.get();
        let typed = self.typed.read()[kind as usize].clone();
        let order = Order { kind, typed, source, require_quantum };
        let when = match source {
            _ if self.may_use_tuna.get_value() => None,
            RandomSource::Auto => Some("If ANU cannot serve it, a draw"),
            RandomSource::Tuna => Some("A draw"),
            RandomSource::Anu | RandomSource::Local => None,
        };
        let Some(when) = when else { return spawn_local(self.draw(order)) };
        self.state.question.set(Some(Question {
            title: "Allow jobs on a Tuna chip?".to_owned(),
            items: vec![format!("{when} takes its bits from a Tuna chip, at Quantum Inspire.")],
            terms: vec![
                "Unless the relay still holds enough of them, it uploads a circuit of Hadamard gates and queues a \
                 job under your login, if you have one. Your answer holds until you reload this page."
                    .to_owned(),
            ],
            verb: "Allow and draw",
            on_yes: Arc::new(move || {
                self.may_use_tuna.set_value(true);
                spawn_local(self.draw(order.clone()));
            }),
        }));
    }

    async fn draw(self, order: Order) {
        self.is_busy.set(true);
        self.failure.set(None);
        match order.draw(self.door).await {
            Ok(draw) => {
                self.draws.update(|draws| {
                    draws.insert(0, Arc::new(draw));
                    draws.truncate(MOST_KEPT);
                });
                reveal("hw-draws");
            }
            Err(failure) => {
                let cause =
                    self.kind.get_untracked().fields().iter().find(|field| blames(&failure, field));
                _ = cause.and_then(|field| element(&field_id(field))).map(|input| input.focus());
                self.failure.set(Some(failure));
            }
        }
        self.is_busy.set(false);
    }
}

fn field_id((name, ..): &Field) -> String {
    format!("hw-{}", name.replace('_', "-"))
}

fn blames(failure: &Failure, (name, ..): &Field) -> bool {
    failure.blame().is_some_and(|(blamed, _)| blamed == *name)
}

#[component]
pub fn Randomness(state: State) -> AnyView {
    let first_values = |kind: Kind| kind.fields().iter().map(|field| field.2.to_owned()).collect();
    let drawer = Drawer {
        state,
        door: Door::new(),
        kind: RwSignal::new(Kind::Integers),
        typed: RwSignal::new(Kind::ALL.map(first_values)),
        source: RwSignal::new(SOURCES[0].0.to_owned()),
        require_quantum: RwSignal::new(false),
        may_use_tuna: StoredValue::new(false),
        is_busy: RwSignal::new(false),
        failure: RwSignal::new(None),
        draws: RwSignal::default(),
    };
    let draws = move || {
        let draws = drawer.draws.get();
        if draws.is_empty() {
            let hint = "Nothing drawn yet. Each draw will name its source here, and say whether it was quantum.";
            return view! { <p class="absent">{hint}</p> }.into_any();
        }
        let draws = draws.into_iter().enumerate();
        draws.map(|(index, draw)| draw_view(state, draw, index == 0)).collect_view().into_any()
    };
    view! {
        <div class="bench">
            <div>{form(drawer)}</div>
            <section class="panel" id="hw-draws">
                <header>
                    <h2>"Draws"</h2>
                    <span class="muted">"The values are not stored: a record holds only their hash"</span>
                </header>
                {draws}
            </section>
        </div>
    }
    .into_any()
}

fn form(drawer: Drawer) -> AnyView {
    let Drawer { state, kind, typed, source, require_quantum, is_busy, failure, .. } = drawer;
    let tab = move |this: Kind| {
        let choose = move |_| {
            kind.set(this);
            failure.set(None);
        };
        view! {
            <button id=format!("hw-kind-{}", this.label().to_lowercase()) on:click=choose
                aria-pressed=move || (kind.get() == this).to_string()>{this.label()}</button>
        }
    };
    let fields = move || {
        let kind = kind.get();
        let input = move |(index, field): (usize, &'static Field)| {
            let is_wrong =
                move || failure.read().as_ref().is_some_and(|failure| blames(failure, field));
            view! {
                <label>
                    {field.1}
                    <input id=field_id(field) inputmode="numeric" autocomplete="off"
                        value=typed.read_untracked()[kind as usize][index].clone()
                        aria-invalid=move || is_wrong().to_string()
                        on:input:target=move |event| typed.write()[kind as usize][index] = event.target().value() />
                </label>
            }
        };
        kind.fields().iter().enumerate().map(input).collect_view()
    };
    let sources = Signal::derive(move || {
        let offered = if state.has_relay() { &SOURCES[..] } else { &SOURCES[3..] };
        offered.iter().map(|&(name, label)| (name.to_owned(), label.to_owned())).collect::<Vec<_>>()
    });
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        drawer.ask();
    };
    view! {
        <section class="panel">
            <header>
                <div class="tabs" role="group" aria-label="Kind of draw">{Kind::ALL.map(tab)}</div>
            </header>
            <form class="body" on:submit=submit>
                <div class="fields pairs">{fields}</div>
                <div class="fields single">
                    <Select id="hw-source" label="Source" choices=sources chosen=source
                        on_choose=move |name: String| source.set(name) />
                </div>
                <label class="check" hidden=move || drawer.source() != RandomSource::Auto>
                    <input id="hw-require-quantum" type="checkbox" bind:checked=require_quantum />
                    "Fail rather than use the local generator"
                </label>
                <div id="hw-draw-notice" class="outcome">
                    {move || failure.get().map(|failure| view! { <Alert lead="Nothing was drawn" failure /> })}
                </div>
                <div class="choices">
                    {move || is_busy.get().then(|| view! { <span class="late muted" role="status">"Waiting for the source…"</span> })}
                    <button id="hw-draw" class="primary" aria-disabled=move || is_busy.get().to_string()>"Draw"</button>
                </div>
            </form>
        </section>
    }
    .into_any()
}

fn draw_view(state: State, draw: Arc<Draw>, is_newest: bool) -> AnyView {
    let from = &draw.provenance;
    let (class, label) =
        if from.quantum { ("badge good", "Quantum") } else { ("badge loud", "Pseudorandom") };
    let skipped = |skipped: &SkippedSource| {
        let name = if skipped.source == QuantumSource::Anu { "ANU" } else { "Tuna" };
        view! { <p class="notice warn"><strong>{name}" was skipped: "</strong>{skipped.reason.clone()}</p> }
    };
    let shown = draw.clone();
    let figure = is_newest.then(|| view! {
        <figure>
            <figcaption>{draw.spread.caption}", beside what a fair source would give"</figcaption>
            <div class="figure" inner_html=move || shown.spread.figure(state.canvas(f64::MAX))></div>
        </figure>
    });
    view! {
        <article class="body entry draw" data-run-id=draw.run_id.to_string()>
            <header>
                <h3>{draw.title.clone()}</h3>
                <span class=class>{label}</span>
                <div class="status"><RunLink run_id=draw.run_id.clone() /></div>
            </header>
            <pre class="values" tabindex="0" role="group" aria-label="Values">{draw.values.clone()}</pre>
            <dl>
                <dt>"Source"</dt><dd>{from.source.clone()}</dd>
                <dt>"Method"</dt><dd>{from.method.clone()}</dd>
                <dt>"Secrecy"</dt><dd>{from.secrecy.clone()}</dd>
            </dl>
            {from.skipped.iter().map(skipped).collect_view()}
            {figure}
        </article>
    }
    .into_any()
}
