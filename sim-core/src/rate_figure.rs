//! The figure of logical error rates, for the page and the command line alike.

use ketlab_plot::{self as plot, Canvas, RatePlot, RatePoint, RateSeries};
use ketlab_stats::{self as stats, Curve, RateAxes, Row};

use crate::Failure;

/// An SVG of the rows' error rates. `canvas` is a [`plot::Theme`], or one `within` a width.
pub fn rate_figure(
    rows: &[Row],
    axes: &RateAxes,
    canvas: impl Into<Canvas>,
) -> Result<String, Failure> {
    let stats::Curves { x, factor, curves } = stats::curves(rows, axes)?;
    let unit = if axes.rounds_key.is_some() { "round" } else { "shot" };
    let has_discards = rows.iter().any(|row| row.discards > 0);
    let condition = if has_discards { ", post-selected" } else { "" };
    let x_title = x.map(|key| match key.as_str() {
        "p" => "Physical error rate p".to_owned(),
        "d" => "Code distance d".to_owned(),
        _ => key,
    });
    let figure = RatePlot {
        x_title,
        y_title: format!("Logical errors per {unit}{condition}"),
        factor: factor.get(),
        series: curves.into_iter().map(series).collect(),
    };
    Ok(plot::rates(&figure, canvas))
}

fn series(curve: Curve) -> RateSeries {
    let points = curve.points.iter().filter_map(|point| {
        let estimate = &point.estimate;
        let stats::Rate { best, low, high } = estimate.per_round.or(estimate.per_shot)?;
        let (errors, shots) = (estimate.counts.errors, estimate.kept_shots);
        Some(RatePoint { x: point.position(), best, low, high, errors, shots })
    });
    RateSeries { points: points.collect(), name: curve.name }
}
