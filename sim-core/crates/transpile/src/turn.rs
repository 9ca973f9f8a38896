//! One-qubit gates without their phase, as quaternions.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Mul};

use num_complex::Complex64;

/// Smaller angles and amplitudes are rounding errors.
pub const NEGLIGIBLE: f64 = 1e-11;

/// [w, x, y, z] is the matrix w - i(xX + yY + zZ). In `a * b`, `b` acts first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn(pub [f64; 4]);

impl Turn {
    pub const NONE: Self = Self([1.0, 0.0, 0.0, 0.0]);
    pub const X: Self = Self([0.0, 1.0, 0.0, 0.0]);
    pub const Y: Self = Self([0.0, 0.0, 1.0, 0.0]);
    pub const Z: Self = Self([0.0, 0.0, 0.0, 1.0]);
    pub const H: Self = Self([0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    pub const S: Self = Self([FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2]);
    pub const ROOT_X: Self = Self([FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0, 0.0]);
    pub const ROOT_Y: Self = Self([FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2, 0.0]);
    /// Takes the X axis to Y, Y to Z and Z to X.
    pub const CYCLE: Self = Self([0.5; 4]);

    /// By `angle` about the axis of this half turn: `Turn::Z.by(angle)` is RZ.
    pub fn by(self, angle: f64) -> Self {
        let (sin, cos) = libm::sincos(angle / 2.0);
        Self::NONE * cos + self * sin
    }

    /// The turn with w ≥ 0 and the factor of modulus 1 whose product is this 2×2 unitary.
    pub fn from_matrix([a, b, c, d]: [Complex64; 4]) -> (Self, Complex64) {
        let parts = [a + d, (b + c) * Complex64::I, c - b, (a - d) * Complex64::I];
        let largest = parts.into_iter().fold(Complex64::ZERO, |largest, part| {
            if part.norm_sqr() > largest.norm_sqr() { part } else { largest }
        });
        let factor = largest / largest.norm_sqr().sqrt();
        let turn = Self(parts.map(|part| (part * factor.conj()).re / 2.0));
        if turn.0[0] < -NEGLIGIBLE { (turn * -1.0, -factor) } else { (turn, factor) }
    }

    pub fn inverse(self) -> Self {
        let [w, x, y, z] = self.0;
        Self([w, -x, -y, -z])
    }

    pub fn dot(self, other: Self) -> f64 {
        self.0.iter().zip(other.0).map(|(a, b)| a * b).sum()
    }

    pub fn is_none(self) -> bool {
        self.is_diagonal() && self.0[3].abs() < NEGLIGIBLE
    }

    pub fn is_diagonal(self) -> bool {
        self.0[1].abs() + self.0[2].abs() < NEGLIGIBLE
    }

    /// Whether it is X times a diagonal gate.
    pub fn is_flip(self) -> bool {
        self.0[0].abs() + self.0[3].abs() < NEGLIGIBLE
    }

    /// λ, θ and φ of RZ(λ), then RY(θ), then RZ(φ), with θ from 0 to π. Where only a sum or
    /// difference of the outer angles matters, λ is 0.
    pub fn euler_angles(self) -> [f64; 3] {
        let [w, x, y, z] = self.0;
        if self.is_diagonal() {
            return [0.0, 0.0, 2.0 * libm::atan2(z, w)];
        }
        let difference = libm::atan2(-x, y);
        let sum = if self.is_flip() { difference } else { libm::atan2(z, w) };
        let theta = 2.0 * libm::atan2((x * x + y * y).sqrt(), (w * w + z * z).sqrt());
        [sum - difference, theta, sum + difference]
    }

    /// V and an angle such that this turn is V RZ(angle) V†.
    pub fn diagonalised(self) -> (Self, f64) {
        let [w, x, y, z] = self.0;
        if self.is_diagonal() {
            return (Self::NONE, 2.0 * libm::atan2(z, w));
        }
        let (level, length) = ((x * x + y * y).sqrt(), (x * x + y * y + z * z).sqrt());
        let hinge = Self([0.0, -y / level, x / level, 0.0]);
        (hinge.by(libm::atan2(level, z)), 2.0 * libm::atan2(length, w))
    }
}

impl Mul for Turn {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        let ([a, b, c, d], [w, x, y, z]) = (self.0, first.0);
        Self([
            a * w - b * x - c * y - d * z,
            a * x + b * w + c * z - d * y,
            a * y - b * z + c * w + d * x,
            a * z + b * y - c * x + d * w,
        ])
    }
}

impl Mul<f64> for Turn {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

impl Add for Turn {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|k| self.0[k] + other.0[k]))
    }
}
