//! The eigenvalues of a Hermitian matrix, and how much of one vector lies along each eigenvector.
//!
//! No eigenvector is formed. Householder reflections, the first of which turns the vector into the
//! last basis vector, make the matrix tridiagonal, and QR steps on that follow only that basis vector.
//! Lanczos from the vector would be cheaper, but misses the eigenvectors orthogonal to it.

#![expect(clippy::inline_always, reason = "code that is not inlined loses the instruction set")]

use crate::Error;
use crate::meter::Meter;
use ndarray::Array2;
use num_complex::Complex64;
use pulp::{Simd, WithSimd};

/// A column or a coupling shorter than this is rounding noise, in a matrix of norm about 1.
const NEGLIGIBLE: f64 = 1e-15;

/// A complex vector as its real and imaginary parts, which suits SIMD.
struct Split([Vec<f64>; 2]);

impl Split {
    fn zeros(length: usize) -> Self {
        Self([vec![0.0; length], vec![0.0; length]])
    }

    fn get(&self, at: usize) -> Complex64 {
        Complex64::new(self.0[0][at], self.0[1][at])
    }

    fn add(&mut self, at: usize, value: Complex64) {
        self.0[0][at] += value.re;
        self.0[1][at] += value.im;
    }

    #[inline(always)]
    fn lanes<S: Simd>(&self, from: usize, count: usize) -> [&[S::f64s]; 2] {
        let [re, im] = &self.0;
        [&S::as_simd_f64s(&re[from..]).0[..count], &S::as_simd_f64s(&im[from..]).0[..count]]
    }

    #[inline(always)]
    fn lanes_mut<S: Simd>(&mut self, from: usize, count: usize) -> [&mut [S::f64s]; 2] {
        let [re, im] = &mut self.0;
        let (re, im) =
            (S::as_mut_simd_f64s(&mut re[from..]).0, S::as_mut_simd_f64s(&mut im[from..]).0);
        [&mut re[..count], &mut im[..count]]
    }
}

pub(super) struct Hermitian {
    diagonal: Vec<f64>,
    /// The entries left of the diagonal, row after row.
    lower: Split,
}

fn row_start(row: usize) -> usize {
    (row * row - row) / 2
}

impl Hermitian {
    pub fn zeros(size: usize) -> Self {
        Self { diagonal: vec![0.0; size], lower: Split::zeros(row_start(size)) }
    }

    pub fn add(&mut self, weight: f64, matrix: &Array2<Complex64>) {
        for (i, row) in matrix.rows().into_iter().enumerate() {
            self.diagonal[i] += weight * row[i].re;
            for (j, entry) in row.iter().take(i).enumerate() {
                self.lower.add(row_start(i) + j, weight * entry);
            }
        }
    }

    /// Each eigenvalue, with the squared overlap of its eigenvector with the unit `vector`.
    pub fn spectrum(
        mut self,
        vector: &[Complex64],
        meter: &Meter,
    ) -> Result<Vec<(f64, f64)>, Error> {
        let n = self.diagonal.len();
        let (mut column, mut couplings) = (vector.to_vec(), vec![0.0; n]);
        // A reflection I - uu† takes uw† + wu† from the matrix. That is left to the pass that also
        // multiplies by the next u, so the matrix is read once in each step.
        let mut pending: Option<[Split; 2]> = None;
        let zero = Split::zeros(n);
        for size in (1..=n).rev() {
            let next = reflector(&column, &mut couplings[size - 1]);
            let mut product = Split::zeros(size);
            if pending.is_some() || next.is_some() {
                let [u, w] = pending.as_ref().map_or([&zero; 2], |[u, w]| [u, w]);
                let v = next.as_ref().unwrap_or(&zero);
                let pass = Pass { matrix: &mut self, size, u, w, v, product: &mut product };
                pulp::Arch::new().dispatch(pass);
            }
            pending = next.map(|u| {
                let half: f64 =
                    (0..size).map(|i| (u.get(i).conj() * product.get(i)).re / 2.0).sum();
                (0..size).for_each(|i| product.add(i, -half * u.get(i)));
                [u, product]
            });
            let last = size - 1;
            let taken = |j| {
                let change = |[u, w]: &[Split; 2]| {
                    u.get(last) * w.get(j).conj() + w.get(last) * u.get(j).conj()
                };
                pending.as_ref().map_or(Complex64::ZERO, change)
            };
            self.diagonal[last] -= taken(last).re;
            column = (0..last)
                .map(|j| (self.lower.get(row_start(last) + j) - taken(j)).conj())
                .collect();
            meter.advance(size * size / 16, 3.0 * (size * size) as f64 / (n as f64).powi(3))?;
        }
        Ok(diagonalise(self.diagonal, couplings))
    }
}

/// The u for which I - uu† turns `column` towards the last basis vector, if it has a `length`.
fn reflector(column: &[Complex64], length: &mut f64) -> Option<Split> {
    let norm = column.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
    let (&last, _) = column.split_last().filter(|_| norm > NEGLIGIBLE)?;
    *length = norm;
    let size = libm::hypot(last.re, last.im);
    let phase = if size > f64::MIN_POSITIVE { last.unscale(size) } else { Complex64::ONE };
    let scale = (norm * (norm + size)).sqrt().recip();
    let mut u = Split::zeros(column.len());
    column.iter().enumerate().for_each(|(i, entry)| u.add(i, scale * entry));
    u.add(column.len() - 1, scale * norm * phase);
    Some(u)
}

/// Takes uw† + wu† from the first `size` rows, and multiplies what is left by `v`.
struct Pass<'a> {
    matrix: &'a mut Hermitian,
    size: usize,
    u: &'a Split,
    w: &'a Split,
    v: &'a Split,
    product: &'a mut Split,
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for i in 0..self.size {
            let whole = i - i % S::F64_LANES;
            let sum = self.stretch(simd, i, 0, whole) + self.stretch(pulp::Scalar, i, whole, i);
            let diagonal = &mut self.matrix.diagonal[i];
            *diagonal -= 2.0 * (self.u.get(i) * self.w.get(i).conj()).re;
            self.product.add(i, sum + *diagonal * self.v.get(i));
        }
    }
}

impl Pass<'_> {
    /// Does the columns `from..to` of row `i` and their mirror image, and gives their sum for the row.
    #[inline(always)]
    fn stretch<S: Simd>(&mut self, simd: S, i: usize, from: usize, to: usize) -> Complex64 {
        let count = (to - from) / S::F64_LANES;
        let (u, w) = (self.u.lanes::<S>(from, count), self.w.lanes::<S>(from, count));
        let v = self.v.lanes::<S>(from, count);
        let a = self.matrix.lower.lanes_mut::<S>(row_start(i) + from, count);
        let p = self.product.lanes_mut::<S>(from, count);
        let (ui, wi, vi) = (-self.u.get(i), -self.w.get(i), self.v.get(i));
        let (ui, wi, vi) = (splat(simd, ui), splat(simd, wi), splat(simd, vi));
        let mut sum = splat(simd, Complex64::ZERO);
        for j in 0..count {
            let entry = add_product(simd, [a[0][j], a[1][j]], ui, [w[0][j], w[1][j]]);
            let entry = add_product(simd, entry, wi, [u[0][j], u[1][j]]);
            [a[0][j], a[1][j]] = entry;
            [p[0][j], p[1][j]] = add_product(simd, [p[0][j], p[1][j]], vi, entry);
            sum = add_product(simd, sum, entry, [v[0][j], simd.neg_f64s(v[1][j])]);
        }
        Complex64::new(simd.reduce_sum_f64s(sum[0]), simd.reduce_sum_f64s(sum[1]))
    }
}

/// The real and the imaginary parts of several numbers.
type Lanes<S> = [<S as Simd>::f64s; 2];

#[inline(always)]
fn splat<S: Simd>(simd: S, value: Complex64) -> Lanes<S> {
    [simd.splat_f64s(value.re), simd.splat_f64s(value.im)]
}

/// sum + a b*.
#[inline(always)]
fn add_product<S: Simd>(simd: S, sum: Lanes<S>, a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    let re = simd.mul_add_e_f64s(a[0], b[0], sum[0]);
    let im = simd.mul_add_e_f64s(a[1], b[0], sum[1]);
    [simd.mul_add_e_f64s(a[1], b[1], re), simd.mul_add_e_f64s(simd.neg_f64s(a[0]), b[1], im)]
}

/// Implicit QR steps with Wilkinson's shift. `couplings[i]` joins rows `i` and `i + 1`.
fn diagonalise(mut diagonal: Vec<f64>, mut couplings: Vec<f64>) -> Vec<(f64, f64)> {
    let (d, e) = (&mut diagonal, &mut couplings);
    let mut end = d.len() - 1;
    let mut overlaps = vec![0.0; d.len()];
    overlaps[end] = 1.0;
    while end > 0 {
        let start = (0..end).rfind(|&i| e[i].abs() <= NEGLIGIBLE).map_or(0, |i| i + 1);
        if start == end {
            end -= 1;
            continue;
        }
        let (gap, corner) = ((d[end - 1] - d[end]) / 2.0, e[end - 1]);
        let shift = d[end] - corner * corner / (gap + libm::hypot(gap, corner).copysign(gap));
        let (mut x, mut bulge) = (d[start] - shift, e[start]);
        for i in start..end {
            let length = libm::hypot(x, bulge);
            let (c, s) = if length > 0.0 { (x / length, bulge / length) } else { (1.0, 0.0) };
            if i > start {
                e[i - 1] = length;
            }
            let turn = s * (d[i + 1] - d[i]) + 2.0 * c * e[i];
            (d[i], d[i + 1], e[i]) = (d[i] + s * turn, d[i + 1] - s * turn, c * turn - e[i]);
            (x, bulge) = (e[i], s * e[i + 1]);
            if i + 1 < end {
                e[i + 1] *= c;
            }
            let (a, b) = (overlaps[i], overlaps[i + 1]);
            (overlaps[i], overlaps[i + 1]) = (c * a + s * b, c * b - s * a);
        }
    }
    diagonal.into_iter().zip(overlaps).map(|(value, overlap)| (value, overlap * overlap)).collect()
}
