//! Filling the gaps in a series of vectors, and replacing its faulty entries.

mod phi;
mod robust;
mod window;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Series;
use crate::error::listed;

/// Values are multiplied by this before they are summed or subtracted, so that nothing overflows.
/// A power of two changes no digit.
const SHRINK: f64 = 1.0 / (1_u64 << 32) as f64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HealingMethod {
    #[default]
    Robust,
    Phi,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Healing {
    pub healed_vectors: Vec<Vec<f64>>,
    pub adaptive_radius_used: u64,
    /// The mean over all rows of the Euclidean distance from the filled input to the output.
    pub reconstruction_error: f64,
    /// An entry was missing and, with `phi`, a row was replaced.
    pub fallback_triggered: bool,
    /// The rows judged faulty, from 0. Filling a gap does not count.
    pub replaced_steps: Vec<usize>,
    /// Where the output differs from the input, for each column in which it does.
    pub replaced_entries: Vec<ReplacedEntries>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReplacedEntries {
    /// From 0.
    pub column: usize,
    pub steps: Vec<usize>,
    /// The input at each of `steps`; null where it was missing.
    pub original: Vec<Option<f64>>,
}

/// Gives `None` if `go_on`, which is told the columns done and their total, answers false.
pub fn heal(
    series: &Series,
    method: HealingMethod,
    radius: Option<u64>,
    warnings: &mut Vec<String>,
    go_on: &dyn Fn(u64, u64) -> bool,
) -> Option<Healing> {
    let (raw, n_rows) = (series.columns(), series.n_rows());
    let radius = radius.unwrap_or(if n_rows < 3 { 0 } else { (n_rows as u64 / 3).clamp(3, 20) });
    let reach = radius.min(n_rows as u64).max(1) as usize;
    let fill = |column: &Vec<f64>| match method {
        HealingMethod::Robust => robust::interpolated(column.clone()),
        HealingMethod::Phi => phi::filled(column),
    };
    let filled: Vec<_> = raw.iter().map(fill).collect();
    let mut faulty = match method {
        HealingMethod::Robust => Vec::new(),
        HealingMethod::Phi => phi::faulty_rows(&filled, n_rows, reach),
    };
    let mut healed = filled.clone();
    for (index, column) in healed.iter_mut().enumerate() {
        if !go_on(index as u64, raw.len() as u64) {
            return None;
        }
        if method == HealingMethod::Robust {
            let (spikes, mut kept) = (robust::spikes(&raw[index], reach), raw[index].clone());
            for &row in &spikes {
                kept[row] = f64::NAN;
            }
            *column = robust::interpolated(kept);
            faulty.extend(spikes);
        } else if let Some(last) = faulty.last() {
            let medians = window::medians(column, reach, last + 1);
            for &row in &faulty {
                column[row] = medians[row];
            }
        }
    }
    faulty.sort_unstable();
    faulty.dedup();

    let empty = listed((0..raw.len()).filter(|&at| raw[at].iter().all(|value| value.is_nan())));
    if !empty.is_empty() {
        warnings.push(format!("Every entry is missing in column(s) {empty}, which became 0."));
    }
    let distance = |row: usize| {
        norm(filled.iter().zip(&healed).map(|(from, to)| from[row] * SHRINK - to[row] * SHRINK))
    };
    let total = (0..n_rows).map(distance).fold(0.0, |total, distance| total + distance);
    let has_gap = raw.iter().flatten().any(|value| value.is_nan());
    let changes = raw.iter().zip(&healed).enumerate();
    Some(Healing {
        healed_vectors: (0..n_rows).map(|row| healed.iter().map(|c| c[row]).collect()).collect(),
        adaptive_radius_used: radius,
        reconstruction_error: (total / n_rows.max(1) as f64 / SHRINK).min(f64::MAX),
        fallback_triggered: has_gap && (method == HealingMethod::Robust || !faulty.is_empty()),
        replaced_steps: faulty,
        replaced_entries: changes.filter_map(|(at, (raw, new))| replaced(at, raw, new)).collect(),
    })
}

#[expect(clippy::float_cmp, reason = "an entry that stays is copied")]
fn replaced(column: usize, raw: &[f64], healed: &[f64]) -> Option<ReplacedEntries> {
    let steps: Vec<_> = (0..raw.len()).filter(|&row| raw[row] != healed[row]).collect();
    let original = steps.iter().map(|&row| Some(raw[row]).filter(|x| !x.is_nan())).collect();
    (!steps.is_empty()).then_some(ReplacedEntries { column, steps, original })
}

/// The Euclidean norm, with no overflow in the squares.
fn norm(entries: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = entries.clone().fold(0.0, |most: f64, entry| most.max(entry.abs()));
    if largest == 0.0 {
        return 0.0;
    }
    largest * entries.map(|entry| (entry / largest).powi(2)).sum::<f64>().sqrt()
}
