//! Cuts a matrix in two across a bond, keeping at most a given number of singular values.

use super::factor::Factoring;
use super::tensor::{adjoint, product};
use crate::Error;
use crate::meter::Meter;
use ketlab_linalg::{Matrix, View, eigh};
use ndarray::s;

/// Diagonalising cannot be stopped, and at this size takes about a second. Beyond it the bond keeps
/// the first vectors of the pivoted basis, which loses somewhat more weight.
const LARGEST_SPECTRUM: usize = 1024;
/// Squared singular values are eigenvalues, and so are known to within this share of their sum.
const RESOLUTION: f64 = 1e-15;

pub(super) struct Split {
    pub left: Matrix,
    /// Its rows are orthonormal.
    pub right: Matrix,
    /// The share of the weight that did not fit.
    pub discarded: f64,
    /// The share that was dropped as noise.
    pub rounding: f64,
}

/// With `crowded` the rank is expected to exceed `most`, which saves looking for it.
pub(super) fn split(
    matrix: View,
    most: usize,
    crowded: bool,
    meter: &Meter,
) -> Result<Split, Error> {
    if crowded
        && matrix.nrows() > most
        && (most + 1..=LARGEST_SPECTRUM).contains(&matrix.ncols())
        && let Some(split) = truncate(matrix, most, meter)?
        && split.discarded > RESOLUTION * matrix.ncols() as f64
    {
        return Ok(split);
    }

    let mut factoring = Factoring::new(matrix);
    let fits = factoring.extend(most, meter)?;
    let remainder = factoring.remainder();
    if fits || remainder < RESOLUTION || most >= LARGEST_SPECTRUM {
        let (left, right) = factoring.finish();
        let (discarded, rounding) = if fits { (0.0, remainder) } else { (remainder, 0.0) };
        return Ok(Split { left, right, discarded, rounding });
    }

    factoring.extend(LARGEST_SPECTRUM, meter)?;
    let outside = factoring.remainder();
    let (shares, basis) = factoring.finish();
    Ok(match truncate(shares.view(), most, meter)? {
        Some(split) => Split {
            right: product(split.right.view(), basis.view(), meter)?,
            discarded: outside + (1.0 - outside) * split.discarded,
            ..split
        },
        None => Split {
            left: shares.slice(s![.., ..most]).to_owned(),
            right: basis.slice(s![..most, ..]).to_owned(),
            discarded: remainder,
            rounding: 0.0,
        },
    })
}

/// Keeps the largest singular values, by diagonalising M†M. Gives `None` if that does not converge.
fn truncate(matrix: View, most: usize, meter: &Meter) -> Result<Option<Split>, Error> {
    let gram = product(adjoint(matrix).view(), matrix, meter)?;
    let Ok((weights, vectors)) = eigh(gram.view()) else { return Ok(None) };
    meter.work(gram.len() * (gram.nrows() / 8 + 4))?;
    let dropped = weights.len().saturating_sub(most);
    let kept = vectors.slice(s![.., dropped..]);
    let discarded = weights[..dropped].iter().sum::<f64>().max(0.0) / weights.iter().sum::<f64>();
    let left = product(matrix, kept, meter)?;
    Ok(Some(Split { left, right: adjoint(kept), discarded, rounding: 0.0 }))
}
