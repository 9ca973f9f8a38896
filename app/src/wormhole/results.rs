//! The ranked instances, and the signal along t1.

use std::fmt::Write;
use std::sync::Arc;

use leptos::prelude::*;
use sim_core::Recorded;
use sim_core::plot::{Callout, Canvas, LinePlot, LineSeries, Trace, grouped, lines, significant};
use sim_core::tools::{SignalPoint, SignalScan, SykInstance};
use sim_core::wormhole::{Candidate, Term};

use super::form::SEED;
use super::state::State;
use crate::parts::{fixed, headline, save_csv, table};

fn heads(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

pub fn instance(found: &SykInstance, state: State) -> AnyView {
    let target = found.target_commuting;
    let candidate = move |&Candidate { seed, commuting, .. }: &Candidate| {
        let is_chosen = move || state.form.read().get(SEED).trim() == seed.to_string();
        view! {
            <tr>
                <td class="text">
                    <label class="check">
                        <input type="radio" name="wh-candidate" value=seed prop:checked=is_chosen
                            on:change=move |_| state.set(SEED, seed.to_string()) />
                        {seed}
                    </label>
                </td>
                <td>{grouped(commuting)}</td><td class="muted">{grouped(commuting.abs_diff(target))}</td>
            </tr>
        }
        .into_any()
    };
    let term = |Term { modes, pauli, coefficient, .. }: &Term| {
        view! {
            <tr>
                <td class="text">{modes.map(|mode| mode.to_string()).join(" ")}</td>
                <td class="text mono">{pauli.clone()}</td><td>{significant(*coefficient, 4)}</td>
            </tr>
        }
        .into_any()
    };
    let pairs = format!(
        "{} of {}",
        grouped(found.commuting),
        grouped(found.commuting + found.anticommuting)
    );
    let numbers = vec![
        ("after", "Best seed", found.seed.to_string()),
        ("commuting", "Commuting pairs", pairs),
        ("target", "Target", grouped(target)),
    ];
    let ranked = table(
        Some("wh-candidates"),
        (heads(&["Seed", "Commuting", "Off target"]), 1),
        found.candidates.iter().map(candidate),
        ("seed", "Choose the one to sweep."),
    );
    let terms = table(
        Some("wh-terms"),
        (heads(&["Majoranas", "Pauli string", "Weight"]), 2),
        found.terms.iter().map(term),
        ("term", "Qubit 0 comes first."),
    );
    view! {
        {headline(numbers)}
        <div class="abreast">
            <div><h3>"Ranked seeds"</h3>{ranked}</div>
            <div><h3>{format!("Terms of seed {}", found.seed)}</h3>{terms}</div>
        </div>
    }
    .into_any()
}

pub fn signal(scan: &Arc<Recorded<SignalScan>>, canvas: Memo<Canvas>) -> AnyView {
    let SignalScan { results, peak, .. } = &scan.output;
    let series = |name, value: fn(&SignalPoint) -> f64| {
        LineSeries::new(name, Trace::Joined, results.iter().map(|point| (point.t1, value(point))))
    };
    // The tool warns of nothing but a peak that is no signal.
    let has_peak = scan.warnings.is_empty();
    let callout = Callout { label: "peak".to_owned(), at: (peak.t1, peak.delta).into() };
    let plot = LinePlot {
        x_title: "Time t₁ (1/energy, ħ = 1)".to_owned(),
        y_title: "Mutual information (nats)".to_owned(),
        series: vec![
            series("−μ", |point| point.mu_negative),
            series("+μ", |point| point.mu_positive),
            series("difference", |point| point.delta),
        ],
        levels: Vec::new(),
        callouts: has_peak.then_some(callout).into_iter().collect(),
    };
    let numbers = vec![
        ("after", "Peak difference, nats", fixed(peak.delta)),
        ("time", "At t₁", significant(peak.t1, 6)),
        ("negative", "Signal at −μ there, nats", fixed(peak.mu_negative)),
    ];
    let row = |point: &SignalPoint| {
        view! {
            <tr class:peak={has_peak && point == peak}>
                <td class="text">{significant(point.t1, 6)}</td>
                <td>{fixed(point.mu_negative)}</td><td>{fixed(point.mu_positive)}</td><td>{fixed(point.delta)}</td>
            </tr>
        }
        .into_any()
    };
    let points = table(
        Some("wh-points"),
        (heads(&["t₁", "−μ", "+μ", "Difference"]), 1),
        results.iter().map(row),
        ("time", "In nats: a message that arrives whole gives 2 ln 2, or 1.386."),
    );
    let scan = scan.clone();
    let save = move |_| {
        let mut csv = "t1,mu_positive,mu_negative,delta\n".to_owned();
        for SignalPoint { t1, mu_positive, mu_negative, delta } in &scan.output.results {
            _ = writeln!(csv, "{t1:?},{mu_positive:?},{mu_negative:?},{delta:?}");
        }
        save_csv(scan.run_id.as_str(), &csv);
    };
    view! {
        {headline(numbers)}
        <div class="figure" inner_html=move || lines(&plot, canvas.get())></div>
        {points}
        <div class="choices"><button id="wh-export" on:click=save>"Export CSV"</button></div>
    }
    .into_any()
}
