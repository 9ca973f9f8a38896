//! Applies a transfer matrix to some digits of the coefficients, skipping its zeros.

#![allow(
    clippy::inline_always,
    reason = "only inlined code is compiled for the detected processor"
)]

use super::basis::offsets;
use super::transfer::Transfer;
use pulp::{Simd, WithSimd};

/// The lowest digits that the matrix leaves alone are worked on side by side.
const LANE_DIGITS: usize = 3;
const LANES: usize = 1 << (2 * LANE_DIGITS);
/// The lanes whose sums stay in registers.
const HELD: usize = if cfg!(target_family = "wasm") { 16 } else { 32 };
/// An entry up to this is a zero that was rounded.
const ROUNDING: f64 = 4e-16;
/// Adding this and taking it away zeroes coefficients that are on their way to being subnormal.
const FLUSH: f64 = 1e-60;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

/// The digits of `values` that are not among `digits`, lowest first.
pub(super) fn other_digits(values: &[f64], digits: &[usize]) -> Vec<usize> {
    (0..values.len().ilog2() as usize / 2).filter(|digit| !digits.contains(digit)).collect()
}

pub(super) fn apply(values: &mut [f64], transfer: &Transfer, digits: &[usize]) {
    let others = other_digits(values, digits);
    let (across, outer) = others.split_at(others.len().min(LANE_DIGITS));
    let terms = |row: ndarray::ArrayView1<f64>| {
        row.iter().copied().enumerate().filter(|(_, entry)| entry.abs() > ROUNDING).collect()
    };
    pulp::Arch::new().dispatch(Sweep {
        values,
        rows: offsets(4, digits.iter().copied()),
        lanes: offsets(4, across.iter().copied()),
        tiles: offsets(4, outer.iter().copied()),
        terms: transfer.rows().into_iter().map(terms).collect(),
    });
}

/// A coefficient lies at the sum of a row's, a lane's and a tile's offset.
struct Sweep<'a> {
    values: &'a mut [f64],
    rows: Vec<usize>,
    lanes: Vec<usize>,
    tiles: Vec<usize>,
    /// For each row, the rows that it is made of, with their weights.
    terms: Vec<Vec<(usize, f64)>>,
}

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        match self.lanes.iter().enumerate().take_while(|(lane, at)| lane == *at).count() {
            1 => self.in_runs::<1>(),
            4 => self.in_runs::<4>(),
            _ => self.in_runs::<16>(),
        }
    }
}

impl Sweep<'_> {
    /// Each `RUN` lanes are next to each other in memory. The compiler vectorises the sums.
    #[inline(always)]
    fn in_runs<const RUN: usize>(self) {
        let starts: Vec<usize> = self.lanes.iter().copied().step_by(RUN).collect();
        // Rows that lie a power of two apart would evict each other from the cache.
        let mut gathered = vec![Lanes([0.0; LANES]); self.rows.len()];
        for &tile in &self.tiles {
            for (lanes, row) in gathered.iter_mut().zip(&self.rows) {
                let values = &self.values[tile + row..];
                for (run, &start) in lanes.0.chunks_exact_mut(RUN).zip(&starts) {
                    run.copy_from_slice(&values[start..start + RUN]);
                }
            }
            for (terms, row) in self.terms.iter().zip(&self.rows) {
                let values = &mut self.values[tile + row..];
                for (part, starts) in (0..LANES / HELD).zip(starts.chunks(HELD / RUN)) {
                    let mut sums = [FLUSH; HELD];
                    for &(source, weight) in terms {
                        let source = &gathered[source].0[part * HELD..][..HELD];
                        for lane in 0..HELD {
                            sums[lane] += weight * source[lane];
                        }
                    }
                    let mut done = [0.0; HELD];
                    for lane in 0..HELD {
                        done[lane] = sums[lane] - FLUSH;
                    }
                    for (run, &start) in done.chunks_exact(RUN).zip(starts) {
                        values[start..start + RUN].copy_from_slice(run);
                    }
                }
            }
        }
    }
}
