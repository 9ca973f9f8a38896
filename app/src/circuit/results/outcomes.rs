//! The views of what is measured: counts, and the probabilities of basis states.

use leptos::prelude::*;
use sim_core::plot::{self, Canvas, Outcome, abbreviate, grouped, percent, significant};

use super::{BRANCHES, Drawn, Table, figure};
use crate::circuit::jobs::Simulation;
use crate::parts::counted;

/// A longer key is folded.
const KEY_DIGITS: usize = 28;

#[expect(clippy::unnecessary_wraps, reason = "it is one of the views")]
pub fn histogram(Simulation { run, counts, .. }: &Simulation, canvas: Canvas) -> Drawn {
    let exact = |key: &str| run.distribution.as_ref()?.get(key).copied();
    let outcomes: Vec<_> = counts
        .iter()
        .map(|(key, count)| Outcome { key, count: *count, exact: exact(key) })
        .collect();
    let row = |outcome: &Outcome| {
        let mut cells =
            vec![grouped(outcome.count), percent(outcome.count as f64 / run.shots as f64)];
        if run.distribution.is_some() {
            cells.push(outcome.exact.map_or_else(|| "–".to_owned(), percent));
        }
        (key_view(outcome.key), cells)
    };
    let total = counted(run.total_outcomes as u64, "outcome");
    let table = Table {
        id: "counts",
        heads: &["Outcome", "Count", "Share", "Exact"],
        rows: outcomes.iter().map(row).collect(),
        caption: if counts.len() < run.total_outcomes {
            format!("The {} most frequent of {total}", counts.len())
        } else {
            total
        },
    };
    let svg = plot::histogram(&outcomes, run.shots, canvas);
    let is_long = outcomes.iter().any(|outcome| outcome.key.len() > KEY_DIGITS);
    let powers = if is_long { " A power repeats a digit: 0³ is 000." } else { "" };
    Ok((figure(svg, format!("Bit 0 is rightmost.{powers}")), table.view()).into_any())
}

pub fn probabilities(simulation: &Simulation, _: Canvas) -> Drawn {
    let (run, n_qubits) = (&simulation.run, simulation.run.n_qubits);
    let states: Vec<_> = match (&run.probabilities, &run.large) {
        (Some(listed), _) => (listed.top_states_by_probability.iter())
            .map(|one| (format!("{:0n_qubits$b}", one.index), one.probability, one.stderr))
            .collect(),
        (_, Some(large)) => (large.top_k_states.iter())
            .map(|one| (one.state.clone(), one.probability, one.stderr))
            .collect(),
        _ if simulation.shape.is_dynamic => return Err(BRANCHES),
        _ => return Err("This run lists no states. The histogram has what was measured."),
    };
    let has_errors = states.iter().any(|(.., stderr)| stderr.is_some());
    let row = |(key, probability, stderr): &(String, f64, Option<f64>)| {
        let bar = format!("{:.1}%", 100.0 * probability / states[0].1);
        let error = has_errors.then(|| significant(stderr.unwrap_or(0.0), 2));
        let head = view! { {key_view(key)} <div class="bar" style:width=bar></div> }.into_any();
        (head, [significant(*probability, 5)].into_iter().chain(error).collect())
    };
    let source = if has_errors && run.large.is_some() {
        "The most frequent outcomes, with their shares of the shots."
    } else if run.large.as_ref().is_some_and(|large| large.top_k_proven == Some(false)) {
        "The likeliest states that a search found just before the final measurements; it may have missed some."
    } else {
        "The likeliest states just before the final measurements."
    };
    let held = percent(states.iter().map(|state| state.1).sum::<f64>().clamp(0.0, 1.0));
    let table = Table {
        id: "states",
        heads: &["State", "Probability", "Standard error"],
        rows: states.iter().map(row).collect(),
        caption: format!("{source} Together they have {held}. Qubit 0 is rightmost."),
    };
    Ok(table.view())
}

/// A bit string. A long one opens to show all its digits.
fn key_view(key: &str) -> AnyView {
    if key.len() <= KEY_DIGITS {
        return view! { <span class="key">{key.to_owned()}</span> }.into_any();
    }
    view! {
        <details>
            <summary>{abbreviate(key, KEY_DIGITS)}</summary><span class="key">{key.to_owned()}</span>
        </details>
    }
    .into_any()
}
