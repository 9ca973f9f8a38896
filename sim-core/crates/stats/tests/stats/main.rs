//! The statistics against the peers' answers, closed forms and seeded properties.

mod corpus;
mod csv;
mod distances;
mod estimates;
mod healing;
mod pooling;
mod series;

use ketlab_stats::{Error, Factor, Group, Row, Sweep, fit};
use serde_json::{Value, json};

fn row(shots: u64, errors: u64, metadata: Value) -> Row {
    let mut given = json!({ "shots": shots, "errors": errors });
    given["json_metadata"] = metadata;
    serde_json::from_value(given).expect("a valid row")
}

/// Fits along the distance `d`, with rounds in `r`. Gives the warnings too, as one text.
fn fit_distances(rows: &[Row]) -> Result<(Vec<Group>, String), Error> {
    let factor = Factor::default();
    let sweep = Sweep { group_by: &[], x: "d", rounds_key: Some("r"), x_is_distance: true, factor };
    let mut warnings = Vec::new();
    Ok((fit(rows, &sweep, &mut warnings)?, warnings.join("\n")))
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let is_close = (found - expected).abs() <= tolerance * expected.abs();
    assert!(is_close, "found {found:e}, expected {expected:e}");
}
