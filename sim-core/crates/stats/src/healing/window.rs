//! Medians and means of a moving window, in a time that hardly depends on its length.

use std::collections::BTreeSet;

/// For each `end` from 0 to `count - 1`, the median of the `length` values before it, of which those
/// that exist are used. NaN if none does.
///
/// The window is kept as two ordered halves.
pub(super) fn medians(values: &[f64], length: usize, count: usize) -> Vec<f64> {
    let key = |at: usize| {
        let bits = values[at].to_bits() as i64;
        // Ordered as `f64::total_cmp` orders them.
        (bits ^ (((bits >> 63) as u64) >> 1) as i64, at)
    };
    let [mut low, mut high]: [BTreeSet<(i64, usize)>; 2] = Default::default();
    let mut medians = Vec::with_capacity(count);
    for end in 0..count {
        medians.push(match (low.last(), high.first()) {
            (Some(a), Some(b)) if low.len() == high.len() => values[a.1].midpoint(values[b.1]),
            (Some(a), _) => values[a.1],
            (None, _) => f64::NAN,
        });
        let is_low = |at, low: &BTreeSet<_>| low.last().is_some_and(|top| key(at) <= *top);
        if end < values.len() {
            if is_low(end, &low) { &mut low } else { &mut high }.insert(key(end));
        }
        if let Some(old) = end.checked_sub(length).filter(|&old| old < values.len()) {
            if is_low(old, &low) { &mut low } else { &mut high }.remove(&key(old));
        }
        while low.len() > high.len() + 1 {
            high.extend(low.pop_last());
        }
        while low.len() < high.len() {
            low.extend(high.pop_first());
        }
    }
    medians
}

/// For each value, the mean of up to `length` values before it; NaN for the first.
///
/// A window is the tail of one block plus the head of the next. Nothing is subtracted, so a huge
/// value leaves no rounding error behind it.
pub(super) fn means(values: &[f64], length: usize) -> Vec<f64> {
    let (mut means, mut tails) = (Vec::with_capacity(values.len()), vec![0.0; length]);
    for block in values.chunks(length) {
        let mut head = 0.0;
        for (value, tail) in block.iter().zip(&tails) {
            means.push((tail + head) / means.len().min(length) as f64);
            head += value;
        }
        let mut sum = 0.0;
        for (tail, value) in tails.iter_mut().zip(block).rev() {
            sum += value;
            *tail = sum;
        }
    }
    means
}
