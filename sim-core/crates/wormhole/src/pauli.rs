//! Pauli strings on one side, as bit masks. Qubit 0 is the highest bit of a state's number, so that
//! its two values cut a matrix into halves.

use std::ops::Mul;

use num_complex::Complex64;

/// i^`turns` X^`flips` Z^`signs`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pauli {
    pub flips: usize,
    pub signs: usize,
    pub turns: u32,
}

impl Pauli {
    pub const IDENTITY: Self = Self { flips: 0, signs: 0, turns: 0 };

    /// The Jordan-Wigner string of a mode, counted from 0.
    pub fn majorana(mode: usize, n_qubits: usize) -> Self {
        let flips = 1 << (n_qubits - 1 - mode / 2);
        let before = (1 << n_qubits) - 2 * flips;
        Self { flips, signs: before | (flips * (mode % 2)), turns: mode as u32 % 2 }
    }

    /// The factor that `state` picks up on its way to `state ^ flips`.
    #[inline]
    pub fn phase(self, state: usize) -> Complex64 {
        const POWERS: [Complex64; 4] = [
            Complex64::new(1.0, 0.0),
            Complex64::new(0.0, 1.0),
            Complex64::new(-1.0, 0.0),
            Complex64::new(0.0, -1.0),
        ];
        POWERS[(self.turns + 2 * (self.signs & state).count_ones()) as usize % 4]
    }

    /// The letters of a Hermitian string, qubit 0 first, and the sign in front of them.
    pub fn spelled(self, n_qubits: usize) -> (String, f64) {
        let letter = |bit: usize| {
            ['I', 'X', 'Z', 'Y'][(self.flips >> bit & 1) + 2 * (self.signs >> bit & 1)]
        };
        let positive = self.turns % 4 == (self.flips & self.signs).count_ones() % 4;
        ((0..n_qubits).rev().map(letter).collect(), if positive { 1.0 } else { -1.0 })
    }
}

impl Mul for Pauli {
    type Output = Self;

    fn mul(self, right: Self) -> Self {
        Self {
            flips: self.flips ^ right.flips,
            signs: self.signs ^ right.signs,
            turns: (self.turns + right.turns + 2 * (self.signs & right.flips).count_ones()) % 4,
        }
    }
}
