//! The fewest CZs for a gate on two wires, by Cartan's KAK decomposition.
//!
//! A state of two qubits is written as a quaternion with complex parts (the "magic basis"). There
//! the turns a and b on the two wires send v to a v b†, a real rotation, and
//! exp(i(x XX + y YY + z ZZ)) is diagonal. Jacobi rotations split any gate into such a diagonal
//! between two real rotations. See Kraus and Cirac (2001), and Vatan and Williams (2004).

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4};

use num_complex::Complex64;

use crate::turn::{NEGLIGIBLE, Turn};
use crate::wires::{Step, Wires};

const BASIS: [Turn; 4] = [Turn::NONE, Turn::X, Turn::Y, Turn::Z];

/// The real and imaginary parts of a matrix's column.
type Column = [Turn; 2];

/// The turns `before`, then exp(i(x XX + y YY + z ZZ)), then the turns `after`.
pub struct Kak {
    before: [Turn; 2],
    /// Each within ±π/4. If one is 0 then y is, and if two are then x is too.
    xyz: [f64; 3],
    after: [Turn; 2],
}

impl Kak {
    /// Of turns and CZs on the wire `first` and one other. `None` if the rotations do not settle.
    pub fn new(steps: &[Step], first: usize) -> Option<Self> {
        let mut columns = BASIS.map(|unit| {
            steps.iter().fold([unit, Turn([0.0; 4])], |column, step| apply(step, first, column))
        });
        let inner = orthogonalise(&mut columns)?;
        let [h1, h2, h3] = [1, 2, 3].map(|k| {
            let square = product(columns[k], columns[k]);
            libm::atan2(square.im, square.re) / 2.0
        });
        let phases = [-(h1 + h2 + h3), h1, h2, h3];
        let outer = std::array::from_fn(|k| {
            let (sin, cos) = libm::sincos(phases[k]);
            columns[k][0] * cos + columns[k][1] * sin
        });
        let xyz = [h2.midpoint(h3), h1.midpoint(h3), h1.midpoint(h2)];
        let before = factors(inner).map(Turn::inverse);
        Some(Self { before, xyz, after: factors(outer) }.reduced())
    }

    fn reduced(mut self) -> Self {
        for (angle, pauli) in self.xyz.iter_mut().zip(&BASIS[1..]) {
            let quarters = libm::round(*angle / FRAC_PI_2);
            *angle -= quarters * FRAC_PI_2;
            if quarters as i32 % 2 != 0 {
                self.before = self.before.map(|turn| *pauli * turn);
            }
        }
        while let [false, _, true] | [true, false, _] = self.zeros() {
            self.xyz.rotate_left(1);
            self.before = self.before.map(|turn| Turn::CYCLE.inverse() * turn);
            self.after = self.after.map(|turn| turn * Turn::CYCLE);
        }
        self
    }

    fn zeros(&self) -> [bool; 3] {
        self.xyz.map(|angle| angle.abs() < NEGLIGIBLE)
    }

    pub fn czs(&self) -> usize {
        match self.zeros() {
            [true, true, true] => 0,
            [true, true, _] if FRAC_PI_4 - self.xyz[2].abs() < NEGLIGIBLE => 1,
            [_, true, _] => 2,
            _ => 3,
        }
    }

    pub fn write(&self, [a, b]: [usize; 2], wires: &mut Wires) {
        let [x, y, z] = self.xyz;
        wires.turn(a, self.before[0]);
        wires.turn(b, self.before[1]);
        match self.czs() {
            0 => {}
            1 => {
                wires.cz(a, b);
                wires.turn(a, Turn::Z.by(-2.0 * z));
                wires.turn(b, Turn::Z.by(-2.0 * z));
            }
            czs => {
                if czs == 2 {
                    wires.cx(a, b);
                } else {
                    wires.turn(b, Turn::S.inverse());
                    wires.cx(a, b);
                    wires.turn(a, Turn::X.by(2.0 * y) * Turn::S);
                    wires.turn(b, Turn::S);
                    wires.cz(a, b);
                }
                wires.turn(a, Turn::X.by(-2.0 * x));
                wires.turn(b, Turn::Z.by(-2.0 * z));
                wires.cx(a, b);
            }
        }
        wires.turn(a, self.after[0]);
        wires.turn(b, self.after[1]);
    }
}

fn apply(step: &Step, first: usize, [re, im]: Column) -> Column {
    match *step {
        Step::Turn(wire, turn) if wire == first => [turn * re, turn * im],
        Step::Turn(_, turn) => [re * turn.inverse(), im * turn.inverse()],
        // CZ is exp(iπ/4 ZZ), then S on both wires.
        _ => {
            let zz = |Turn([w, x, y, z])| Turn([-w, x, y, -z]);
            [re + zz(im) * -1.0, im + zz(re)]
                .map(|Turn([w, x, y, z])| Turn([w, -y, x, z]) * FRAC_1_SQRT_2)
        }
    }
}

/// With no conjugation.
fn product([a, b]: Column, [c, d]: Column) -> Complex64 {
    Complex64::new(a.dot(c) - b.dot(d), a.dot(d) + b.dot(c))
}

/// Mixes the columns until the [`product`] of any two is 0, and gives the rotation that did so.
fn orthogonalise(columns: &mut [Column; 4]) -> Option<[Turn; 4]> {
    let mut rotation = BASIS;
    for _sweep in 0..20 {
        let mut is_settled = true;
        for (j, k) in [(0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)] {
            let (u, v) = (columns[j], columns[k]);
            let off = product(u, v);
            if off.norm_sqr() < 1e-24 {
                continue;
            }
            is_settled = false;
            let gap = (product(u, u) - product(v, v)) / 2.0;
            let angle = libm::atan2(2.0 * (off * gap.conj()).re, gap.norm_sqr() - off.norm_sqr());
            let (sin, cos) = libm::sincos(angle / 4.0);
            let mix = |u: Turn, v: Turn| (u * cos + v * sin, v * cos + u * -sin);
            (columns[j][0], columns[k][0]) = mix(u[0], v[0]);
            (columns[j][1], columns[k][1]) = mix(u[1], v[1]);
            (rotation[j], rotation[k]) = mix(rotation[j], rotation[k]);
        }
        if is_settled {
            return Some(rotation);
        }
    }
    None
}

/// The turns a and b of the rotation v → a v b† that has these columns.
fn factors(columns: [Turn; 4]) -> [Turn; 2] {
    // Each sum is a, times four times one part of b.
    let multiples = BASIS.map(|probe| {
        (0..4).fold(Turn([0.0; 4]), |sum, k| sum + columns[k] * probe * BASIS[k].inverse())
    });
    let large = multiples.into_iter().find(|a| a.dot(*a) > 3.0).unwrap_or(multiples[0]);
    let a = large * large.dot(large).sqrt().recip();
    [a, columns[0].inverse() * a]
}
