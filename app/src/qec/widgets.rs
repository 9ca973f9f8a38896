//! What the QEC screen's panels have in common.

use leptos::prelude::*;
use sim_core::Tool;
use sim_core::stats::Rate;
use sim_core::tools::{ListedRecord, RunCampaign};

use crate::journal::local_time;
use crate::parts::Choice;

pub fn plain(names: Vec<String>) -> impl Iterator<Item = Choice> {
    names.into_iter().map(|name| (name.clone(), name))
}

pub fn run_choice(record: &ListedRecord) -> Choice {
    let kind =
        if record.tool.as_deref() == Some(RunCampaign::NAME) { "Campaign" } else { "Import" };
    let (run_id, time) =
        (record.run_id.to_string(), local_time(&record.created_at).unwrap_or_default());
    let label = format!("{kind} {}, {time}", run_id.rsplit('-').next().unwrap_or_default());
    (run_id, label)
}

/// A checkbox for each name.
#[component]
pub fn Checks(
    #[prop(into)] id: String,
    label: &'static str,
    #[prop(into)] names: Signal<Vec<String>>,
    #[prop(into)] chosen: Signal<Vec<String>>,
    #[prop(into)] on_choose: Callback<(Vec<String>,)>,
) -> impl IntoView {
    let check = move |name: String| {
        let this = StoredValue::new(name.clone());
        let toggle = move |is_on: bool| {
            let (mut names, chosen) = (names.get(), chosen.get());
            names.retain(
                |name| if *name == this.get_value() { is_on } else { chosen.contains(name) },
            );
            on_choose.run((names,));
        };
        view! {
            <label class="check">
                <input type="checkbox" value=name prop:checked=move || chosen.read().contains(&this.get_value())
                    on:change:target=move |event| toggle(event.target().checked()) />
                {this.get_value()}
            </label>
        }
    };
    view! {
        <fieldset class="checks" id=id tabindex="-1">
            <legend>{label}</legend>
            {move || names.get().into_iter().map(check).collect_view()}
        </fieldset>
    }
}

/// Two cells: a rate and its likelihood region.
pub fn rate_cells(rate: Option<Rate>) -> AnyView {
    let short = |p: f64| if p == 0.0 { "0".to_owned() } else { format!("{p:.2e}") };
    let best = rate.map_or_else(|| "–".to_owned(), |rate| short(rate.best));
    let region = rate.map(|rate| format!("{} to {}", short(rate.low), short(rate.high)));
    view! { <td>{best}</td><td class="muted">{region}</td> }.into_any()
}
