//! The Phi-Trigger of dense-evolution: a row stays only if its norm differs enough from the recent mean's.

use std::f64::consts::SQRT_2;

use super::{SHRINK, norm, window};

/// A norm up to this counts as zero.
const TINY: f64 = 1e-12 * SHRINK;

/// Fills the gaps with the column's mean, or with 0 if it has none.
pub(super) fn filled(column: &[f64]) -> Vec<f64> {
    let known = || column.iter().filter(|value| !value.is_nan());
    let mean = known().map(|value| value * SHRINK).sum::<f64>() / known().count().max(1) as f64;
    // Adding 0 turns the -0 of an empty sum into 0.
    let mean = (mean / SHRINK).clamp(f64::MIN, f64::MAX) + 0.0;
    column.iter().map(|&value| if value.is_nan() { mean } else { value }).collect()
}

/// The rows to replace.
pub(super) fn faulty_rows(columns: &[Vec<f64>], n_rows: usize, radius: usize) -> Vec<usize> {
    let shrunk = |column: &Vec<f64>| column.iter().map(|value| value * SHRINK).collect();
    let x: Vec<Vec<f64>> = columns.iter().map(shrunk).collect();
    let means: Vec<_> = x.iter().map(|column| window::means(column, radius)).collect();
    let is_faulty = |&i: &usize| {
        let (size, mean_size) = (norm(x.iter().map(|x| x[i])), norm(means.iter().map(|a| a[i])));
        if size <= TINY || mean_size <= TINY {
            return true;
        }
        let departure = x.iter().zip(&means).map(|(x, a)| x[i] - a[i]);
        let trend = x.iter().map(|x| x[i - 1] - x[i - 2]);
        let (distance, speed) = (norm(departure.clone()), norm(trend.clone()));
        let cosine = if distance <= TINY || speed <= TINY {
            0.0
        } else {
            departure.zip(trend).map(|(d, g)| (d / distance) * (g / speed)).sum()
        };
        let phi = 0.3 * (1.0 + cosine) + 0.4 * (1.0 - distance / SHRINK / SQRT_2);
        (5.0 * phi.clamp(0.0, 1.0) * libm::log(size / mean_size).clamp(-5.0, 5.0)).abs() <= 0.01
    };
    (2..n_rows).filter(is_faulty).collect()
}
