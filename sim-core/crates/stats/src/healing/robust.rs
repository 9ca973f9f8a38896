//! Spikes are entries far from their local median, measured by the steps on either side.

use super::{SHRINK, window};

/// The rows of a column's spikes.
pub(super) fn spikes(column: &[f64], radius: usize) -> Vec<usize> {
    let rows: Vec<_> = (0..column.len()).filter(|&row| !column[row].is_nan()).collect();
    let z: Vec<_> = rows.iter().map(|&row| column[row] * SHRINK).collect();
    let steps: Vec<_> = z.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    let radius = radius.min(z.len());
    let scales = window::medians(&steps, radius, z.len() + radius);
    let floor = 1e-12 * z.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let is_spike = |&i: &usize| {
        let reach = 2.min(i).min(z.len() - 1 - i);
        let near = &mut [0.0; 5][..=2 * reach];
        near.copy_from_slice(&z[i - reach..=i + reach]);
        near.sort_unstable_by(f64::total_cmp);
        let deviation = (z[i] - near[reach]).abs();
        // `max` passes over a side with no steps. With none on either, the NaN keeps the entry.
        deviation > 5.0 * scales[i - 1].max(scales[i + 1 + radius]) && deviation > floor
    };
    (1..z.len().saturating_sub(1)).filter(is_spike).map(|i| rows[i]).collect()
}

/// Fills the gaps linearly, with the nearest entry past the ends, or with 0 if there is none.
pub(super) fn interpolated(mut column: Vec<f64>) -> Vec<f64> {
    let mut before: Option<usize> = None;
    for row in 0..column.len() {
        let to = column[row];
        if to.is_nan() {
            continue;
        }
        match before.replace(row) {
            None => column[..row].fill(to),
            Some(start) => {
                let from = column[start];
                for (entry, offset) in column[start + 1..row].iter_mut().zip(1_u32..) {
                    let share = f64::from(offset) / (row - start) as f64;
                    // In two halves, as the whole difference may overflow.
                    let half = (to / 2.0 - from / 2.0) * share;
                    *entry = from + half + half;
                }
            }
        }
    }
    let (start, last) = before.map_or((0, 0.0), |row| (row, column[row]));
    column[start..].fill(last);
    column
}
