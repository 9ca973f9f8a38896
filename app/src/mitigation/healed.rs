//! A healed series, one column at a time.

use std::sync::Arc;

use leptos::prelude::*;
use sim_core::Recorded;
use sim_core::plot::{Canvas, LinePlot, LineSeries, Trace, elide, grouped, lines, significant};
use sim_core::tools::HealedVectors;

use crate::parts::{Choice, MOST_ROWS, Select, counted, headline, save_csv, table};

/// One step of a column.
struct Entry {
    step: usize,
    /// NaN if it was missing.
    raw: f64,
    healed: f64,
    change: Option<Change>,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Replaced,
    Filled,
}

impl Change {
    fn name(self) -> &'static str {
        ["replaced", "filled"][self as usize]
    }
}

pub fn draw(recorded: &Arc<Recorded<HealedVectors>>, canvas: Memo<Canvas>) -> AnyView {
    let (result, healing) = (&recorded.output, &recorded.output.healing);
    let originals = || healing.replaced_entries.iter().flat_map(|entries| &entries.original);
    let n_filled = originals().filter(|original| original.is_none()).count();
    let numbers = vec![
        ("replaced", "Replaced", grouped((originals().count() - n_filled) as u64)),
        ("filled", "Filled", grouped(n_filled as u64)),
        ("distance", "Mean change a row", significant(healing.reconstruction_error, 3)),
    ];
    let choices = column_choices(result);
    let size = format!(
        "{} in {}; radius {}.",
        counted(healing.healed_vectors.len() as u64, "step"),
        counted(n_columns(result) as u64, "column"),
        healing.adaptive_radius_used
    );
    let first = healing.replaced_entries.first().map_or(0, |entries| entries.column);
    let (column, changed_only) =
        (RwSignal::new(first), RwSignal::new(originals().next().is_some()));
    let recorded = StoredValue::new(recorded.clone());
    let figure = move || lines(&plot(&recorded.read_value().output, column.get()), canvas.get());
    let steps = move || {
        let mut entries = entries(&recorded.read_value().output, column.get());
        entries.retain(|entry| entry.change.is_some() || !changed_only.get_untracked());
        let noun = if changed_only.get() { "changed step" } else { "step" };
        let heads = ["Step", "Change", "Raw", "Healed"].map(str::to_owned).to_vec();
        table(
            Some("mit-steps"),
            (heads, 2),
            entries.iter().map(row),
            (noun, &format!("The series has {size}")),
        )
    };
    let save = move |_| {
        let recorded = recorded.get_value();
        save_csv(&format!("healed-{}", recorded.run_id), &recorded.output.to_csv());
    };
    view! {
        {headline(numbers)}
        <div class="outcome" aria-live="off">
            <div class="choices">
                <Select id="mit-column" label="Column" choices chosen=Signal::derive(move || column.get().to_string())
                    on_choose=move |index: String| column.set(index.parse().unwrap_or(first)) />
                <button id="mit-download" on:click=save>"Download healed CSV"</button>
            </div>
            <div class="figure" inner_html=figure></div>
            <label class="check">
                <input type="checkbox" id="mit-changed-only" bind:checked=changed_only />"List only the changed steps"
            </label>
            {steps}
        </div>
    }
    .into_any()
}

fn n_columns(result: &HealedVectors) -> usize {
    result.healing.healed_vectors.first().map_or(0, Vec::len)
}

fn column_name(result: &HealedVectors, column: usize) -> String {
    let name =
        result.columns.as_ref().and_then(|names| names.get(column)).filter(|name| !name.is_empty());
    name.map_or_else(|| format!("column {column}"), |name| elide(name, 60))
}

/// Where there are too many columns to list, those that changed come first.
fn column_choices(result: &HealedVectors) -> Vec<Choice> {
    let mut changes = vec![0; n_columns(result)];
    for entries in &result.healing.replaced_entries {
        changes[entries.column] = entries.steps.len() as u64;
    }
    let mut columns: Vec<_> = (0..changes.len()).collect();
    if columns.len() > MOST_ROWS {
        columns.sort_by_key(|&column| changes[column] == 0);
    }
    let choice = |column: usize| {
        (
            column.to_string(),
            format!("{}: {}", column_name(result, column), counted(changes[column], "change")),
        )
    };
    columns.into_iter().take(MOST_ROWS).map(choice).collect()
}

fn entries(result: &HealedVectors, column: usize) -> Vec<Entry> {
    let values = result.healing.healed_vectors.iter().filter_map(|row| row.get(column));
    let kept = |(step, &value)| Entry { step, raw: value, healed: value, change: None };
    let mut entries: Vec<_> = values.enumerate().map(kept).collect();
    for changed in result.healing.replaced_entries.iter().filter(|changed| changed.column == column)
    {
        for (&step, original) in changed.steps.iter().zip(&changed.original) {
            entries[step].raw = original.unwrap_or(f64::NAN);
            entries[step].change = Some(original.map_or(Change::Filled, |_| Change::Replaced));
        }
    }
    entries
}

fn plot(result: &HealedVectors, column: usize) -> LinePlot {
    let entries = entries(result, column);
    let healed = entries.iter().map(|entry| (entry.step as f64, entry.healed));
    // Where the two lines agree, one over the other would only muddy both.
    let raw = entries.iter().map(|entry| {
        let near = &entries[entry.step.saturating_sub(1)..entries.len().min(entry.step + 2)];
        let differs = near.iter().any(|entry| entry.change == Some(Change::Replaced));
        (entry.step as f64, if differs { entry.raw } else { f64::NAN })
    });
    let flags = |change: Change| {
        let flagged = entries.iter().filter(|entry| entry.change == Some(change));
        let points: Vec<_> = flagged.map(|entry| (entry.step as f64, entry.healed)).collect();
        LineSeries::new(if points.is_empty() { "" } else { change.name() }, Trace::Markers, points)
    };
    LinePlot {
        x_title: "Step".to_owned(),
        y_title: column_name(result, column),
        series: vec![
            LineSeries::new("healed", Trace::Line, healed),
            LineSeries::new("raw, where it differs", Trace::Line, raw),
            flags(Change::Replaced),
            flags(Change::Filled),
        ],
        ..LinePlot::default()
    }
}

fn row(entry: &Entry) -> AnyView {
    let number = |value: f64| if value.is_nan() { "–".to_owned() } else { significant(value, 9) };
    view! {
        <tr>
            <td class="text">{entry.step}</td><td class="text">{entry.change.map(Change::name)}</td>
            <td>{number(entry.raw)}</td><td>{number(entry.healed)}</td>
        </tr>
    }
    .into_any()
}
