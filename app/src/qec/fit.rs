//! Λ for each group of the rows on show.

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sim_core::stats::{Group, Lambda};
use sim_core::tools::{Fit, Fitted};

use super::keys::{described, first_of, keys_of, names, rounds_key, separating};
use super::state::State;
use super::widgets::{Checks, plain};
use crate::errand::Errand;
use crate::parts::{Select, table};
use crate::shell::Storage;

/// What the user chose. Whatever is open, or does not suit the rows, is chosen from the rows.
#[derive(Default, Serialize, Deserialize)]
struct Choices {
    x: String,
    /// Blank is none.
    rounds_key: Option<String>,
    group_by: Option<Vec<String>>,
}

#[component]
pub fn FitPanel(state: State) -> impl IntoView {
    let choices = Storage::Tab.signal::<Choices>("ketlab.qec.fit");
    let rows = move || state.shown.get().map(|run| run.rows.clone()).unwrap_or_default();
    let keys = Memo::new(move |_| keys_of(&rows()));
    let numbers = Memo::new(move |_| names(&keys.read(), |key| key.is_number));
    let x = Memo::new(move |_| {
        let numbers = numbers.read();
        let chosen = first_of(&numbers, [&choices.read().x, "d", "distance"]);
        chosen.or(numbers.first().cloned()).unwrap_or_default()
    });
    let rounds = Memo::new(move |_| match choices.read().rounds_key.as_deref() {
        Some("") => String::new(),
        chosen => {
            first_of(&numbers.read(), chosen).or(rounds_key(&numbers.read())).unwrap_or_default()
        }
    });
    let others =
        Memo::new(move |_| names(&keys.read(), |key| key.varies() && key.name != *x.read()));
    let group_by = Memo::new(move |_| {
        let chosen = choices.read().group_by.clone();
        let chosen = chosen.filter(|names| names.iter().all(|name| others.read().contains(name)));
        chosen.unwrap_or_else(|| separating(&rows(), &keys.read(), &x.read()))
    });
    let request = move || Fit {
        run_id: state.shown.get().map(|run| run.run_id.clone()),
        x: x.get(),
        x_is_distance: Some(true),
        rounds_key: Some(rounds.get()).filter(|key| !key.is_empty()),
        group_by: group_by.get(),
        ..Fit::default()
    };
    let errand = Errand::new();
    let or_none =
        move || plain(numbers.get()).chain([(String::new(), "none".to_owned())]).collect();
    view! {
        <section class="panel">
            <header>
                <h2>"Fit Λ"</h2>
                <span class="muted">"How many times the error rate per round falls when the distance grows by 2"</span>
            </header>
            <div class="body">
                <div class="choices">
                    <Select id="qec-fit-x" label="Distance key" chosen=x
                        choices=Signal::derive(move || plain(numbers.get()).collect())
                        on_choose=move |name: String| choices.write().x = name />
                    <Select id="qec-fit-rounds" label="Rounds key" chosen=rounds choices=Signal::derive(or_none)
                        on_choose=move |name: String| choices.write().rounds_key = Some(name) />
                    <Checks id="qec-fit-group" label="Group by" names=others chosen=group_by
                        on_choose={move |names: Vec<String>| choices.write().group_by = Some(names)} />
                    <button id="qec-fit" class="action"
                        on:click=move |_| spawn_local(errand.call(json!(request()), request()))>"Fit"</button>
                </div>
                {errand.view("qec-fitted", move || json!(request()), draw)}
            </div>
        </section>
    }
}

fn draw(Fitted { groups }: &Fitted) -> AnyView {
    let heads =
        ["Group", "Λ", "95% interval", "Λ by likelihood", "Likelihood region"].map(str::to_owned);
    let note = "The interval reflects only the scatter about the line; the region reflects only shot noise.";
    table(Some("qec-lambdas"), (heads.into(), 1), groups.iter().map(line), ("group", note))
}

fn line(group: &Group) -> AnyView {
    let short =
        |x: f64| if (0.01..1e4).contains(&x) { format!("{x:.2}") } else { format!("{x:.2e}") };
    let (cells, mut notes) = match &group.lambda {
        Lambda::NotEstimated { reason, .. } => {
            let cell = view! { <td class="prose" colspan="4">"Withheld: " {reason.clone()}</td> };
            (cell.into_any(), Vec::new())
        }
        Lambda::Estimated(fit) => {
            let region = fit.maximum_likelihood.map(|best| {
                format!(
                    "{} to {}",
                    best.low.map_or("0".into(), short),
                    best.high.map_or("∞".into(), short)
                )
            });
            let cells = view! {
                <td class="lambda"><strong>{short(fit.lambda)}</strong></td>
                <td class="muted">{format!("{} to {}", short(fit.ci95.low), short(fit.ci95.high))}</td>
                <td>{fit.maximum_likelihood.map(|best| short(best.lambda))}</td>
                <td class="muted">{region}</td>
            };
            (cells.into_any(), fit.warnings.clone())
        }
    };
    notes.extend(
        group.has_discards.then(|| "The rates are conditional on post-selection.".to_owned()),
    );
    let name = if group.group.is_empty() { "All rows".to_owned() } else { described(&group.group) };
    let note = |text: String| view! { <tr class="note"><td class="prose" colspan="5"><p>{text}</p></td></tr> };
    view! { <tr><td class="text">{name}</td>{cells}</tr> {notes.into_iter().map(note).collect_view()} }.into_any()
}
