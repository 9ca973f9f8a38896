//! A register for a few wires under one-qubit gates, `cz` and `cx`, where a plan would cost more than
//! carrying it out.

#![allow(
    clippy::inline_always,
    reason = "only inlined code is compiled for the detected processor"
)]

use super::register::Register;
use crate::Error;
use crate::dense::{Matrix, Operator};
use crate::walk::{Program, Random, Step};
use ketlab_circuit::GateOp;
use num_complex::Complex64;
use pulp::{Simd, WithSimd};
use rand::RngExt;

const MAX_WIRES: usize = 10;
/// The low bits of an index, which choose among the amplitudes of a row.
const LANE_BITS: usize = 3;
const LANES: usize = 1 << LANE_BITS;

/// Whether this register can run a program.
pub(super) fn takes(program: &Program) -> bool {
    let fits = |gate: &GateOp| {
        let is_plain = gate.powers().is_empty() && (is_named(gate, "cz") || is_named(gate, "cx"));
        gate.qubits().len() <= 1 + usize::from(is_plain)
    };
    let is_late_and_wide =
        |(step, _): &(Step, _)| matches!(step, Step::LateGate { gate, .. } if !fits(gate));
    program.n_wires() <= MAX_WIRES
        && program.gates().all(fits)
        && !program.steps.iter().any(is_late_and_wide)
}

fn is_named(gate: &GateOp, name: &str) -> bool {
    gate.gate().is_some_and(|gate| gate.name == name)
}

/// Draws indices without end, each in proportion to its weight.
pub(super) fn draw(mut weights: Vec<f64>, random: &mut Random) -> impl Iterator<Item = usize> {
    let mut total = 0.0;
    for bound in &mut weights {
        total += *bound;
        *bound = total;
    }
    std::iter::repeat_with(move || {
        let draw = (random.random::<f64>() * total).min(total.next_down());
        weights.partition_point(|&bound| bound <= draw)
    })
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row {
    re: [f64; LANES],
    im: [f64; LANES],
}

impl Row {
    /// `a x + b y` in each lane, where `y` is read at the lane's number xor `CROSS`.
    #[inline(always)]
    fn mix<const CROSS: usize>(a: &Self, x: &Self, b: &Self, y: &Self) -> Self {
        let mut sum = Self::default();
        for i in 0..LANES {
            let (re, im) = (y.re[i ^ CROSS], y.im[i ^ CROSS]);
            sum.re[i] = (a.re[i] * x.re[i] - a.im[i] * x.im[i]) + (b.re[i] * re - b.im[i] * im);
            sum.im[i] = (a.re[i] * x.im[i] + a.im[i] * x.re[i]) + (b.re[i] * im + b.im[i] * re);
        }
        sum
    }

    #[inline(always)]
    fn from_fn(entry: impl Fn(usize) -> Complex64) -> Self {
        let mut row = Self::default();
        for lane in 0..LANES {
            Complex64 { re: row.re[lane], im: row.im[lane] } = entry(lane);
        }
        row
    }

    #[inline(always)]
    fn scale(&mut self, factors: &[f64; LANES]) {
        for (lane, factor) in factors.iter().enumerate() {
            self.re[lane] *= factor;
            self.im[lane] *= factor;
        }
    }
}

/// One pass over the rows. The compiler vectorises it, and fuses no multiplication with an addition,
/// so every machine rounds alike.
enum Sweep<'a> {
    Single(&'a mut [Row], usize, &'a Matrix<2>),
    /// Negates the amplitudes whose index has all these bits.
    Negate(&'a mut [Row], usize),
}

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        match self {
            Self::Single(rows, 0, matrix) => across_lanes::<1>(rows, matrix),
            Self::Single(rows, 1, matrix) => across_lanes::<2>(rows, matrix),
            Self::Single(rows, 2, matrix) => across_lanes::<4>(rows, matrix),
            Self::Single(rows, bit, matrix) => {
                let spread = |row: usize, column: usize| Row::from_fn(|_| matrix.0[row][column]);
                let (a, b, c, d) = (spread(0, 0), spread(0, 1), spread(1, 0), spread(1, 1));
                let stride = 1 << (bit - LANE_BITS);
                for block in rows.chunks_exact_mut(2 * stride) {
                    let (zeros, ones) = block.split_at_mut(stride);
                    for (x, y) in zeros.iter_mut().zip(ones) {
                        (*x, *y) = (Row::mix::<0>(&a, x, &b, y), Row::mix::<0>(&c, x, &d, y));
                    }
                }
            }
            Self::Negate(rows, bits) => {
                let (high, low) = (bits / LANES, bits % LANES);
                let signs = std::array::from_fn(|lane| if lane & low == low { -1.0 } else { 1.0 });
                let mut index = high;
                while let Some(row) = rows.get_mut(index) {
                    row.scale(&signs);
                    index = (index + 1) | high;
                }
            }
        }
    }
}

#[inline(always)]
fn across_lanes<const BIT: usize>(rows: &mut [Row], matrix: &Matrix<2>) {
    let side = |lane: usize| usize::from(lane & BIT != 0);
    let own = Row::from_fn(|lane| matrix.0[side(lane)][side(lane)]);
    let other = Row::from_fn(|lane| matrix.0[side(lane)][1 - side(lane)]);
    for row in rows {
        *row = Row::mix::<BIT>(&own, row, &other, row);
    }
}

/// The amplitudes are not normalised.
#[derive(Clone)]
pub(super) struct Amplitudes {
    rows: Vec<Row>,
    /// On each wire, the product of the operators that are yet to be applied.
    waiting: Vec<Option<Matrix<2>>>,
}

impl Amplitudes {
    fn zero(wires: usize) -> Self {
        let mut rows = vec![Row::default(); 1 << wires.saturating_sub(LANE_BITS)];
        rows[0].re[0] = 1.0;
        Self { rows, waiting: vec![None; wires] }
    }
}

pub(super) struct Small<'c> {
    program: &'c Program<'c>,
    arch: pulp::Arch,
    state: Amplitudes,
}

impl<'c> Small<'c> {
    pub fn new(program: &'c Program<'c>) -> Self {
        Self { program, arch: pulp::Arch::new(), state: Amplitudes::zero(program.n_wires()) }
    }

    fn put_off(&mut self, wire: usize, matrix: Matrix<2>) {
        let waiting = &mut self.state.waiting[wire];
        *waiting = Some(waiting.map_or(matrix, |before| matrix * before));
    }

    /// Puts off multiplying by `factor` where `wire` has `value`, and by `rest` elsewhere.
    fn weigh(&mut self, wire: usize, value: bool, factor: f64, rest: f64) {
        let factors = if value { [rest, factor] } else { [factor, rest] };
        self.put_off(wire, Matrix::diagonal(factors.map(Complex64::from)));
    }

    fn settle(&mut self, wire: usize) {
        if let Some(matrix) = self.state.waiting[wire].take() {
            self.arch.dispatch(Sweep::Single(&mut self.state.rows, wire, &matrix));
        }
    }

    /// The squared magnitudes, by index.
    fn weights(&mut self) -> Vec<f64> {
        (0..self.program.n_wires()).for_each(|wire| self.settle(wire));
        let weigh = |row: &Row| -> [f64; LANES] {
            std::array::from_fn(|lane| row.re[lane] * row.re[lane] + row.im[lane] * row.im[lane])
        };
        self.state.rows.iter().map(weigh).collect::<Vec<_>>().into_flattened()
    }
}

impl<'c> Register<'c> for Small<'c> {
    type Saved = Amplitudes;

    fn restart(&mut self) {
        self.state = Amplitudes::zero(self.program.n_wires());
    }

    fn push(&mut self, operator: &Operator<'c>) -> Result<(), Error> {
        match *operator {
            Operator::Single { wire, matrix } => self.put_off(wire, matrix),
            Operator::Fade { wire, value, factor } => self.weigh(wire, value, factor, 1.0),
            Operator::Gate(ref gate) => {
                // A `cx` is a `cz` between Hadamards.
                let turned = is_named(gate, "cx").then(|| self.program.wire(gate.qubits()[1]));
                turned.inspect(|&wire| self.put_off(wire, Matrix::H));
                let mut bits = 0;
                for &qubit in gate.qubits() {
                    let wire = self.program.wire(qubit);
                    // A diagonal operator commutes with it.
                    if self.state.waiting[wire].is_some_and(|matrix| !matrix.is_diagonal()) {
                        self.settle(wire);
                    }
                    bits |= 1 << wire;
                }
                self.arch.dispatch(Sweep::Negate(&mut self.state.rows, bits));
                turned.inspect(|&wire| self.put_off(wire, Matrix::H));
            }
        }
        Ok(())
    }

    fn chances(&mut self, wire: usize) -> Result<[f64; 2], Error> {
        let mut sums = [0.0; 2];
        for (run, weights) in self.weights().chunks(1 << wire).enumerate() {
            sums[run % 2] += weights.iter().sum::<f64>();
        }
        // Collapses and damping shorten the state, and are made up for here.
        let total = sums[0] + sums[1];
        if total < 1e-6 {
            let factors = [total.sqrt().recip(); LANES];
            self.state.rows.iter_mut().for_each(|row| row.scale(&factors));
        }
        Ok(sums.map(|sum| sum / total))
    }

    fn collapse(&mut self, wire: usize, outcome: bool, _: f64) -> Result<(), Error> {
        self.weigh(wire, outcome, 1.0, 0.0);
        Ok(())
    }

    fn sample(&mut self, shots: usize, random: &mut Random) -> Result<Vec<u64>, Error> {
        Ok(draw(self.weights(), random).take(shots).map(|index| index as u64).collect())
    }

    fn save(&mut self) -> Result<Amplitudes, Error> {
        Ok(self.state.clone())
    }

    fn restore(&mut self, saved: Amplitudes) -> Result<(), Error> {
        self.state = saved;
        Ok(())
    }
}
