//! Dense complex decompositions on `ndarray` matrices.
//!
//! faer is generic, and slow to compile. These plain functions instantiate it once for the workspace.

#![allow(clippy::needless_pass_by_value, reason = "a view is a reference")]

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, Side};
use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use num_complex::Complex64;

pub type Matrix = Array2<Complex64>;
pub type View<'a> = ArrayView2<'a, Complex64>;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a matrix decomposition did not converge")]
pub struct NoConvergence;

/// The eigenvalues of a Hermitian matrix, ascending, and its eigenvectors as columns.
pub fn eigh(matrix: View) -> Result<(Vec<f64>, Matrix), NoConvergence> {
    let eigen = with(matrix, |m| m.self_adjoint_eigen(Side::Lower)).map_err(|_| NoConvergence)?;
    Ok((eigen.S().column_vector().iter().map(|value| value.re).collect(), owned(eigen.U())))
}

pub fn product(left: View, right: View) -> Matrix {
    let mut result = Matrix::zeros((left.nrows(), right.ncols()));
    add_product(result.view_mut(), left, right);
    result
}

/// Adds `left` times `right` to `sum`, which is stored by rows.
pub fn add_product(sum: ArrayViewMut2<Complex64>, left: View, right: View) {
    let (rows, columns) = sum.dim();
    let entries = sum.into_slice().unwrap_or_default();
    let sum = MatMut::from_row_major_slice_mut(entries, rows, columns);
    with(left, |left| {
        with(right, |right| matmul(sum, Accum::Add, left, right, Complex64::ONE, Par::Seq));
    });
}

/// Lends a matrix to faer. It is copied only if neither its rows nor its columns are contiguous.
fn with<R>(matrix: View, work: impl FnOnce(MatRef<Complex64>) -> R) -> R {
    let (rows, columns) = matrix.dim();
    let copy;
    work(if let Some(entries) = matrix.reversed_axes().to_slice() {
        MatRef::from_column_major_slice(entries, rows, columns)
    } else {
        copy = matrix.as_standard_layout();
        MatRef::from_row_major_slice(copy.as_slice().unwrap_or_default(), rows, columns)
    })
}

fn owned(matrix: MatRef<Complex64>) -> Matrix {
    Array2::from_shape_fn(matrix.shape(), |(row, column)| matrix[(row, column)])
}
