//! Gram-Schmidt with pivoting, which finds a matrix's rank at a fraction of the cost of an SVD.
//!
//! The longest row that is left becomes the next basis vector and is projected out of the others.
//! Nothing iterates, so degenerate spectra are no special case, and the work ends with the rank.

#![allow(
    clippy::inline_always,
    reason = "only inlined code is compiled for the detected processor"
)]

use crate::Error;
use crate::meter::Meter;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use ketlab_linalg::{Matrix, View};
use num_complex::Complex64;
use pulp::{Arch, Simd, WithSimd};

/// A row with at most this share of the matrix's weight is rounding noise. Noise is far smaller
/// at first, but gathers over many gates.
const ROUNDING: f64 = 1e-24;
/// A row with at most this share is not worth another projection.
const SPENT: f64 = 1e-33;
const LANES: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Lanes([f64; LANES]);

pub(super) struct Factoring {
    columns: usize,
    /// Each row has `2 * half` of these: its real parts, then its imaginary parts.
    rows: Vec<Lanes>,
    half: usize,
    /// The squared length of what is left of each row; zero once it is in the basis.
    weights: Vec<f64>,
    pub total: f64,
    basis: Vec<usize>,
    /// For each basis vector, how much of it each row holds.
    shares: Vec<Complex64>,
}

impl Factoring {
    pub fn new(matrix: View) -> Self {
        let (height, columns) = matrix.dim();
        let half = columns.div_ceil(LANES);
        let mut rows = vec![Lanes::zeroed(); 2 * half * height];
        let mut weights = vec![0.0; height];
        let stored = rows.chunks_exact_mut(2 * half).zip(&mut weights);
        for (row, (stored, weight)) in matrix.rows().into_iter().zip(stored) {
            let (re, im) = cast_slice_mut::<_, f64>(stored).split_at_mut(half * LANES);
            for ((entry, re), im) in row.into_iter().zip(re).zip(im) {
                (*re, *im) = (entry.re, entry.im);
                *weight += entry.norm_sqr();
            }
        }
        let total = weights.iter().sum();
        Self { columns, rows, half, weights, total, basis: Vec::new(), shares: Vec::new() }
    }

    /// Adds basis vectors until there are `rank`. Says whether only rounding noise is left.
    pub fn extend(&mut self, rank: usize, meter: &Meter) -> Result<bool, Error> {
        let (arch, mut work) = (Arch::new(), 0);
        let complete = loop {
            let rows = self.weights.iter().copied().enumerate();
            let longest = rows.reduce(|best, row| if row.1 > best.1 { row } else { best });
            let wanted = |&(_, weight): &_| weight > ROUNDING * self.total;
            let Some((pivot, _)) = longest.filter(wanted) else { break true };
            if self.basis.len() >= rank.min(self.columns) {
                break self.basis.len() == self.columns;
            }
            arch.dispatch(Pivot(self, pivot));
            work += 8 + self.rows.len() / 8;
            if work > 1 << 14 {
                meter.work(std::mem::take(&mut work))?;
            }
        };
        meter.work(work + 64)?;
        Ok(complete)
    }

    /// The share of the weight that lies outside the basis.
    pub fn remainder(&self) -> f64 {
        self.weights.iter().sum::<f64>() / self.total
    }

    /// `(L, Q)`, whose product is the matrix but for the remainder. The rows of Q are orthonormal.
    pub fn finish(self) -> (Matrix, Matrix) {
        let (rank, width) = (self.basis.len(), 2 * self.half);
        let mut basis = Vec::with_capacity(rank * self.columns);
        for &row in &self.basis {
            let parts: &[f64] = cast_slice(&self.rows[row * width..][..width]);
            let (re, im) = parts.split_at(self.half * LANES);
            basis
                .extend(re[..self.columns].iter().zip(im).map(|(&re, &im)| Complex64::new(re, im)));
        }
        let shares = Matrix::from_shape_vec((rank, self.weights.len()), self.shares);
        let basis = Matrix::from_shape_vec((rank, self.columns), basis);
        (shares.expect("a share for each row").reversed_axes(), basis.expect("whole rows"))
    }
}

/// Makes a row the next basis vector.
struct Pivot<'a>(&'a mut Factoring, usize);

impl WithSimd for Pivot<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Factoring { rows, half, weights, total, basis, shares, .. }, pivot) = self;
        let (height, width) = (weights.len(), 2 * *half);
        let (before, rest) = rows.split_at_mut(pivot * width);
        let (vector, after) = rest.split_at_mut(width);
        // A row that has shrunk is no longer quite orthogonal to the basis, so it is projected again.
        let mut weight = std::mem::take(&mut weights[pivot]);
        for (index, &row) in basis.iter().enumerate() {
            let earlier = if row < pivot {
                &before[row * width..]
            } else {
                &after[(row - pivot - 1) * width..]
            };
            let share;
            (share, weight) = project(simd, &earlier[..width], vector);
            shares[index * height + pivot] += share;
        }
        if weight <= SPENT * *total {
            return;
        }
        let length = weight.sqrt();
        let scale = length.recip();
        for part in cast_slice_mut::<_, f64>(vector) {
            *part *= scale;
        }

        let start = shares.len();
        shares.resize(start + height, Complex64::ZERO);
        shares[start + pivot] = length.into();
        basis.push(pivot);
        let later = (pivot + 1..).zip(after.chunks_exact_mut(width));
        for (index, row) in before.chunks_exact_mut(width).enumerate().chain(later) {
            if weights[index] > SPENT * *total {
                (shares[start + index], weights[index]) = project(simd, vector, row);
            }
        }
    }
}

/// Takes a unit vector out of a row. Gives how much of it there was, and the weight that is left.
#[inline(always)]
fn project<S: Simd>(simd: S, unit: &[Lanes], row: &mut [Lanes]) -> (Complex64, f64) {
    let unit = S::as_simd_f64s(cast_slice(unit)).0;
    let row = S::as_mut_simd_f64s(cast_slice_mut(row)).0;
    let (unit_re, unit_im) = unit.split_at(unit.len() / 2);
    let (row_re, row_im) = row.split_at_mut(unit_re.len());
    let zero = simd.splat_f64s(0.0);

    let [mut rr, mut ii, mut ri, mut ir] = [zero; 4];
    for ((&a, &b), (&x, &y)) in unit_re.iter().zip(unit_im).zip(row_re.iter().zip(&*row_im)) {
        rr = simd.mul_add_e_f64s(a, x, rr);
        ii = simd.mul_add_e_f64s(b, y, ii);
        ri = simd.mul_add_e_f64s(a, y, ri);
        ir = simd.mul_add_e_f64s(b, x, ir);
    }
    let share = Complex64::new(
        simd.reduce_sum_f64s(simd.add_f64s(rr, ii)),
        simd.reduce_sum_f64s(simd.sub_f64s(ri, ir)),
    );

    let (minus_re, minus_im) = (simd.splat_f64s(-share.re), simd.splat_f64s(-share.im));
    let im = simd.splat_f64s(share.im);
    let [mut xx, mut yy] = [zero; 2];
    for ((&a, &b), (x, y)) in unit_re.iter().zip(unit_im).zip(row_re.iter_mut().zip(row_im)) {
        *x = simd.mul_add_e_f64s(minus_re, a, simd.mul_add_e_f64s(im, b, *x));
        *y = simd.mul_add_e_f64s(minus_re, b, simd.mul_add_e_f64s(minus_im, a, *y));
        xx = simd.mul_add_e_f64s(*x, *x, xx);
        yy = simd.mul_add_e_f64s(*y, *y, yy);
    }
    (share, simd.reduce_sum_f64s(simd.add_f64s(xx, yy)))
}
