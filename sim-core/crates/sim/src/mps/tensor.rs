//! Matrix helpers. A site's tensor is stored as rows of (left bond, value) by the right bond.

use crate::Error;
use crate::meter::Meter;
use ketlab_linalg::{Matrix, View};
use ndarray::{ArrayView1, Axis, s};
use num_complex::Complex64;

/// The multiply-adds between two looks at the meter.
const PRODUCT_STEP: usize = 1 << 27;

pub(super) fn product(left: View, right: View, meter: &Meter) -> Result<Matrix, Error> {
    let step = (PRODUCT_STEP / right.len().max(1)).max(1);
    let part = |rows: View| {
        meter.work(16 + rows.nrows() * (right.len() / 32 + 1))?;
        Ok(ketlab_linalg::product(rows, right))
    };
    if left.nrows() <= step {
        return part(left);
    }
    let mut result = Matrix::zeros((left.nrows(), right.ncols()));
    let parts = result.axis_chunks_iter_mut(Axis(0), step);
    for (mut into, rows) in parts.zip(left.axis_chunks_iter(Axis(0), step)) {
        into.assign(&part(rows)?);
    }
    Ok(result)
}

pub(super) fn adjoint(matrix: View) -> Matrix {
    matrix.t().mapv(|entry| entry.conj())
}

/// The same entries in row-major order, cut into `rows`.
pub(super) fn reshape(matrix: Matrix, rows: usize) -> Matrix {
    let shape = (rows, matrix.len() / rows);
    let matrix =
        if matrix.is_standard_layout() { matrix } else { matrix.as_standard_layout().into_owned() };
    matrix.into_shape_with_order(shape).expect("the rows divide the entries")
}

/// A site as its left bond by (value, right bond).
pub(super) fn wide(site: &Matrix) -> View<'_> {
    let shape = (site.nrows() / 2, 2 * site.ncols());
    site.view().into_shape_with_order(shape).expect("sites are in row-major order")
}

/// The matrix that a site is for one value of its wire.
pub(super) fn case(site: &Matrix, value: bool) -> View<'_> {
    site.slice(s![usize::from(value)..;2, ..])
}

pub(super) fn weight(matrix: View) -> f64 {
    matrix.fold(0.0, |sum, entry| sum + entry.norm_sqr())
}

pub(super) fn row_weight(row: ArrayView1<Complex64>) -> f64 {
    weight(row.insert_axis(Axis(0)))
}

pub(super) fn normalise(matrix: &mut Matrix) {
    let scale = weight(matrix.view()).sqrt().recip();
    matrix.mapv_inplace(|entry| entry * scale);
}

/// Applies `gate` to the middle index of entries that are laid out as (any, N, `run`).
pub(super) fn mix<const N: usize>(matrix: &mut Matrix, gate: &[[Complex64; N]; N], run: usize) {
    let entries = matrix.as_slice_mut().expect("sites are in row-major order");
    for block in entries.chunks_exact_mut(N * run) {
        for offset in 0..run {
            let old: [_; N] = std::array::from_fn(|column| block[column * run + offset]);
            for (row, factors) in gate.iter().enumerate() {
                block[row * run + offset] = factors.iter().zip(old).map(|(a, b)| a * b).sum();
            }
        }
    }
}
