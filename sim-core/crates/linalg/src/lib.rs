//! Dense complex decompositions on `ndarray` matrices.
//!
//! faer is generic, and slow to compile. These plain functions instantiate it once for the workspace.

use faer::{MatRef, Side};
use ndarray::{Array2, ArrayView2};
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

/// The thin `(U, s, V)` with `matrix` = U diag(s) V†, and `s` descending.
pub fn svd(matrix: View) -> Result<(Matrix, Vec<f64>, Matrix), NoConvergence> {
    let svd = with(matrix, |m| m.thin_svd()).map_err(|_| NoConvergence)?;
    let values = svd.S().column_vector().iter().map(|value| value.re).collect();
    Ok((owned(svd.U()), values, owned(svd.V())))
}

/// The thin `(Q, R)`.
pub fn qr(matrix: View) -> (Matrix, Matrix) {
    let qr = with(matrix, |m| m.qr());
    (owned(qr.compute_thin_Q().as_ref()), owned(qr.thin_R()))
}

pub fn product(left: View, right: View) -> Matrix {
    owned(with(left, |left| with(right, |right| left * right)).as_ref())
}

/// Adds `left` times `right` to `sum`, which is stored by rows.
pub fn add_product(sum: ndarray::ArrayViewMut2<Complex64>, left: View, right: View) {
    let (rows, columns) = sum.dim();
    let entries = sum.into_slice().unwrap_or_default();
    let sum = faer::MatMut::from_row_major_slice_mut(entries, rows, columns);
    with(left, |left| {
        with(right, |right| {
            let (add, alone) = (faer::Accum::Add, faer::Par::Seq);
            faer::linalg::matmul::matmul(sum, add, left, right, Complex64::ONE, alone);
        });
    });
}

fn with<R>(matrix: View, work: impl FnOnce(MatRef<Complex64>) -> R) -> R {
    let (rows, columns) = matrix.dim();
    let matrix = matrix.as_standard_layout();
    work(MatRef::from_row_major_slice(matrix.as_slice().unwrap_or_default(), rows, columns))
}

fn owned(matrix: MatRef<Complex64>) -> Matrix {
    Array2::from_shape_fn(matrix.shape(), |(row, column)| matrix[(row, column)])
}
