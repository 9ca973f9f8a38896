//! Matrices that are cut by parity, and products that can be stopped.
//!
//! A block's row is a state without its lowest bit, which the block's parity fixes.

#![expect(clippy::needless_pass_by_value, reason = "a view is a reference")]

use ketlab_linalg::{Matrix, View, add_product};
use ndarray::Axis;
use num_complex::Complex64;

use crate::Error;
use crate::work::{self, Meter};

/// The blocks whose rows have even and odd parity.
pub(crate) type Blocks = [Matrix; 2];

/// The rows of a product that one thread makes between two chances to stop.
pub(crate) const PANEL: usize = 128;

pub(crate) fn parity(state: usize) -> usize {
    state.count_ones() as usize % 2
}

/// The state that `row` stands for in `block`.
#[inline]
pub(crate) fn state_of(block: usize, row: usize) -> usize {
    row << 1 | (block ^ parity(row))
}

pub(crate) fn both<T>(mut make: impl FnMut(usize) -> Result<T, Error>) -> Result<[T; 2], Error> {
    Ok([make(0)?, make(1)?])
}

/// The rows in which qubit 0 has `value`.
pub(crate) fn half(block: View, value: usize) -> View {
    let halves = block.split_at(Axis(0), block.nrows() / 2);
    [halves.0, halves.1][value]
}

/// A copy, stored by rows, with `change` applied to each entry. Tiles keep a transposed view in cache.
fn stored(view: View, change: impl Fn(Complex64) -> Complex64) -> Matrix {
    const TILE: usize = 8;
    let (rows, columns) = view.dim();
    let mut copy = Matrix::zeros((rows, columns));
    for first in (0..rows).step_by(TILE) {
        for column in 0..columns {
            for row in first..rows.min(first + TILE) {
                copy[(row, column)] = change(view[(row, column)]);
            }
        }
    }
    copy
}

pub(crate) fn transpose(view: View) -> Matrix {
    stored(view.t(), |entry| entry)
}

pub(crate) fn adjoint(view: View) -> Matrix {
    stored(view.t(), |entry| entry.conj())
}

/// The work of multiplying two blocks of `size` rows.
pub(crate) fn product_work(size: usize) -> f64 {
    8.0 * (size as f64).powi(3)
}

/// Adds `left` times `right` to `sum`.
pub(crate) fn add(sum: &mut Matrix, left: View, right: View, meter: &Meter) -> Result<(), Error> {
    let per_row = 8.0 * right.len() as f64;
    let panels =
        sum.axis_chunks_iter_mut(Axis(0), PANEL).zip(left.axis_chunks_iter(Axis(0), PANEL));
    work::map(panels.collect(), per_row * PANEL as f64, &|(sum, left)| {
        add_product(sum, left, right);
        meter.add(per_row * left.nrows() as f64)
    })?;
    Ok(())
}

pub(crate) fn product(left: View, right: View, meter: &Meter) -> Result<Matrix, Error> {
    let mut sum = Matrix::zeros((left.nrows(), right.ncols()));
    add(&mut sum, left, right, meter).map(|()| sum)
}
