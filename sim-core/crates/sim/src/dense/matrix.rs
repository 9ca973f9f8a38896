//! The small matrices that fusion multiplies and inspects. Target 0 is the lowest bit of an index.

use num_complex::Complex64;
use std::array::from_fn;
use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Mul;

/// Whether an entry of a unitary is zero but for rounding, as the cosine of π/2 is.
pub(super) fn is_zero(entry: Complex64) -> bool {
    entry.norm_sqr() < 1e-30
}

pub(super) fn is_one(entry: Complex64) -> bool {
    is_zero(entry - 1.0)
}

/// Unlike `hypot`, this rounds the same way on every target.
pub(super) fn magnitude(z: Complex64) -> f64 {
    z.norm_sqr().sqrt()
}

pub(super) fn unit(z: Complex64) -> Complex64 {
    z / magnitude(z)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Matrix<const N: usize>(pub [[Complex64; N]; N]);

impl<const N: usize> Matrix<N> {
    pub fn from_fn(entry: impl Fn(usize, usize) -> Complex64) -> Self {
        Self(from_fn(|row| from_fn(|column| entry(row, column))))
    }

    pub fn diagonal(entries: [Complex64; N]) -> Self {
        Self::from_fn(|row, column| if row == column { entries[row] } else { Complex64::ZERO })
    }

    pub fn identity() -> Self {
        Self::diagonal([Complex64::ONE; N])
    }

    pub fn adjoint(&self) -> Self {
        Self::from_fn(|row, column| self.0[column][row].conj())
    }

    /// Whether the matrix never changes the index bits of `mask`.
    pub fn keeps(&self, mask: usize) -> bool {
        (0..N).all(|row| {
            (0..N).all(|column| (row ^ column) & mask == 0 || is_zero(self.0[row][column]))
        })
    }

    pub fn is_diagonal(&self) -> bool {
        self.keeps(N - 1)
    }
}

impl<const N: usize> Mul for Matrix<N> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::from_fn(|row, column| {
            (0..N).fold(Complex64::ZERO, |sum, k| sum + self.0[row][k] * other.0[k][column])
        })
    }
}

impl Matrix<2> {
    pub const X: Self =
        Self([[Complex64::ZERO, Complex64::ONE], [Complex64::ONE, Complex64::ZERO]]);
    pub const H: Self = {
        let h = Complex64::new(FRAC_1_SQRT_2, 0.0);
        Self([[h, h], [h, Complex64::new(-FRAC_1_SQRT_2, 0.0)]])
    };

    /// If the matrix takes basis states to basis states, whether it exchanges them.
    pub fn flips(&self) -> Option<bool> {
        if is_zero(self.0[1][0]) { Some(false) } else { is_zero(self.0[0][0]).then_some(true) }
    }
}

impl Matrix<4> {
    /// This matrix followed by `single` on one of its two targets.
    pub fn then(&self, side: usize, single: &Matrix<2>) -> Self {
        let bit = 1 << side;
        Self::from_fn(|row, column| {
            let [from_zero, from_one] = single.0[row >> side & 1];
            from_zero * self.0[row & !bit][column] + from_one * self.0[row | bit][column]
        })
    }

    /// This matrix preceded by `single` on one of its two targets.
    pub fn after(&self, side: usize, single: &Matrix<2>) -> Self {
        let bit = 1 << side;
        Self::from_fn(|row, column| {
            let from = column >> side & 1;
            self.0[row][column & !bit] * single.0[0][from]
                + self.0[row][column | bit] * single.0[1][from]
        })
    }

    /// The same gate with its targets named in the other order.
    pub fn reversed(&self) -> Self {
        const ORDER: [usize; 4] = [0, 2, 1, 3];
        Self::from_fn(|row, column| self.0[ORDER[row]][ORDER[column]])
    }

    /// What is done to target 0 where target 1 has `value`, given that the matrix keeps target 1.
    pub fn case(&self, value: bool) -> Matrix<2> {
        let offset = 2 * usize::from(value);
        Matrix::from_fn(|row, column| self.0[offset + row][offset + column])
    }
}
