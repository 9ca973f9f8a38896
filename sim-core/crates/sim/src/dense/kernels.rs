//! Does steps to a tile. This is the only source for both precisions and every instruction set.
//!
//! Everything here is inlined into one function that `pulp` compiles for the processor at hand. A
//! call that stayed a call would be compiled for the oldest processor, so there are few closures.

#![allow(
    clippy::needless_range_loop,
    reason = "constant bounds unroll, and keep arrays in registers"
)]

use super::bits::{Condition, extract, ones, subsets};
use super::row::{Real, Row};
use super::step::{Guard, Step, TABLE_BITS, Table, Turn};
use bytemuck::cast_slice_mut;
use num_complex::{Complex, Complex64};
use pulp::{Simd, WithSimd};
use std::array::from_fn;
use std::marker::PhantomData;

const TABLE_ROWS: usize = 1 << TABLE_BITS;
type Phases = [Row; TABLE_ROWS];

/// Steps to do to one tile.
pub(crate) struct Job<'a, T> {
    pub(super) steps: &'a [Step],
    pub(super) rows: &'a mut [Row],
    /// How many of the rows are in use before the first step.
    pub(super) used: usize,
    pub(super) tile: u64,
    pub(super) precision: PhantomData<T>,
}

impl<T: Real> WithSimd for Job<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let kernels = Kernels::<T, S> { simd, tile: self.tile, precision: PhantomData };
        let mut phases = [[Row::ZERO; TABLE_ROWS]; 2];
        let mut used = self.used;
        for step in self.steps {
            let rows = &mut self.rows[..used];
            match step {
                Step::Grow => {
                    self.rows[used..2 * used].fill(Row::ZERO);
                    used *= 2;
                }
                &Step::Tidy { scale } => kernels.tidy(rows, scale),
                &Step::Exchange { lane_bit, row } => {
                    for block in rows.chunks_exact_mut(2 * row) {
                        let (zeros, ones) = block.split_at_mut(row);
                        exchange::<T>(zeros, ones, lane_bit);
                    }
                }
                Step::Diagonal { rows: condition, table } => {
                    kernels.diagonal(rows, *condition, table, &mut phases[0]);
                }
                Step::Turn(turn) => kernels.turn(rows, turn, &mut phases[0]),
                Step::Turns(turns) => kernels.turns(rows, turns, &mut phases),
                Step::Swap { guard, .. } | Step::Matrix { guard, .. }
                    if !guard.tiles.holds(self.tile) => {}
                Step::Swap { guard, targets, offsets } => {
                    for free in subsets((used as u64 - 1) & !targets & !guard.rows.mask) {
                        let base = (free | guard.rows.value) as usize;
                        rows.swap(base + offsets[0], base + offsets[1]);
                    }
                }
                Step::Matrix { guard, offsets, entries } => match **offsets {
                    [a, b] => kernels.matrix(rows, guard, [a, b], entries),
                    [a, b, c, d] => kernels.matrix(rows, guard, [a, b, c, d], entries),
                    _ => kernels.wide_matrix(rows, guard, offsets, entries),
                },
            }
        }
    }
}

/// Exchanges a lane bit with the row bit that is 0 in `zeros` and 1 in `ones`.
#[inline(always)]
pub(super) fn exchange<T>(zeros: &mut [Row], ones: &mut [Row], lane_bit: usize) {
    // These are the forms that the compiler turns into shuffles and shifts.
    #[inline(always)]
    fn in_blocks<const WORDS: usize>(zeros: &mut [Row], ones: &mut [Row]) {
        let zeros = cast_slice_mut::<_, [f64; 8]>(zeros);
        for (zero, one) in zeros.iter_mut().zip(cast_slice_mut::<_, [f64; 8]>(ones)) {
            let (a, b) = (*zero, *one);
            *zero = from_fn(|i| if i & WORDS == 0 { a[i] } else { b[i ^ WORDS] });
            *one = from_fn(|i| if i & WORDS == 0 { a[i ^ WORDS] } else { b[i] });
        }
    }
    match size_of::<T>() << lane_bit {
        4 => {
            let zeros = cast_slice_mut::<_, u64>(zeros);
            for (zero, one) in zeros.iter_mut().zip(cast_slice_mut::<_, u64>(ones)) {
                let difference = (zero.to_le() >> 32 ^ one.to_le()) & 0xffff_ffff;
                *zero ^= u64::from_le(difference << 32);
                *one ^= u64::from_le(difference);
            }
        }
        8 => in_blocks::<1>(zeros, ones),
        16 => in_blocks::<2>(zeros, ones),
        _ => in_blocks::<4>(zeros, ones),
    }
}

/// Visits the rows whose `fixed` bits are 0, in order, each with its entry in two tables.
struct Walk {
    /// What changes in `at` when the count carries into each bit.
    carries: [u64; 32],
    /// The row, with the entries above it in a byte each.
    at: u64,
    count: u32,
    end: u32,
}

impl Walk {
    #[inline(always)]
    fn new(rows: usize, fixed: u64, tables: [u64; 2]) -> Self {
        let free = (rows as u64 - 1) & !fixed;
        let mut carries = [0; 32];
        let mut change = 0;
        for (carry, bit) in carries.iter_mut().zip(ones(free)) {
            change |=
                1 << bit | extract(1 << bit, tables[0]) << 32 | extract(1 << bit, tables[1]) << 40;
            *carry = change;
        }
        Self { carries, at: 0, count: 0, end: 1 << free.count_ones() }
    }
}

impl Iterator for Walk {
    type Item = (usize, [usize; 2]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.count == self.end {
            return None;
        }
        let at = self.at;
        self.count += 1;
        self.at ^= self.carries[self.count.trailing_zeros() as usize % 32];
        Some((
            at as u32 as usize,
            [(at >> 32) as usize % TABLE_ROWS, (at >> 40) as usize % TABLE_ROWS],
        ))
    }
}

#[derive(Clone, Copy)]
struct Kernels<T, S> {
    simd: S,
    tile: u64,
    precision: PhantomData<T>,
}

/// A vector of amplitudes.
type Z<T, S> = Complex<<T as Real>::Vector<S>>;

impl<T: Real, S: Simd> Kernels<T, S> {
    /// Vectors in a row.
    const VECTORS: usize = 64 / size_of::<T::Vector<S>>();

    #[inline(always)]
    fn load(row: &Row, vector: usize) -> Z<T, S> {
        let (re, im) = row.parts();
        Complex::new(re[vector], im[vector])
    }

    #[inline(always)]
    fn store(row: &mut Row, vector: usize, z: Z<T, S>) {
        let (re, im) = row.parts_mut();
        (re[vector], im[vector]) = (z.re, z.im);
    }

    #[inline(always)]
    fn splat(self, z: Complex64) -> Z<T, S> {
        Complex::new(T::splat(self.simd, z.re), T::splat(self.simd, z.im))
    }

    /// A row that is `inside` in the lanes that meet the condition, and `outside` in the others.
    #[inline(always)]
    fn select(self, lanes: Condition, inside: Complex64, outside: Complex64) -> Row {
        if lanes.mask != 0 {
            return Row::from_fn::<T>(|lane| if lanes.holds(lane) { inside } else { outside });
        }
        let mut row = Row::ZERO;
        for v in 0..Self::VECTORS {
            Self::store(&mut row, v, self.splat(inside));
        }
        row
    }

    #[inline(always)]
    fn mul(self, a: Z<T, S>, b: Z<T, S>) -> Z<T, S> {
        let s = self.simd;
        Complex::new(
            T::mul_sub(s, a.im, b.im, T::mul(s, a.re, b.re)),
            T::mul_add(s, a.im, b.re, T::mul(s, a.re, b.im)),
        )
    }

    #[inline(always)]
    fn mul_add(self, a: Z<T, S>, b: Z<T, S>, c: Z<T, S>) -> Z<T, S> {
        let s = self.simd;
        Complex::new(
            T::mul_sub(s, a.im, b.im, T::mul_add(s, a.re, b.re, c.re)),
            T::mul_add(s, a.im, b.re, T::mul_add(s, a.re, b.im, c.im)),
        )
    }

    #[inline(always)]
    fn scale(self, row: &mut Row, factors: &Row) {
        for v in 0..Self::VECTORS {
            Self::store(row, v, self.mul(Self::load(factors, v), Self::load(row, v)));
        }
    }

    #[inline(always)]
    fn tidy(self, rows: &mut [Row], scale: f64) {
        let s = self.simd;
        let (scale, up, down) = (T::splat(s, scale), T::splat(s, T::FLUSH), T::splat(s, -T::FLUSH));
        for part in cast_slice_mut(rows) {
            *part = T::add(s, T::mul_add(s, *part, scale, up), down);
        }
    }

    /// Multiplies out a table for this tile, doubling it only as the factors need more bits.
    #[inline(always)]
    fn fill(self, phases: &mut Phases, table: &Table) {
        phases[0] = self.select(Condition::ALWAYS, Complex64::ONE, Complex64::ONE);
        let mut filled = 1;
        let mut extend = |phases: &mut Phases, last: u64| {
            while filled <= last as usize {
                phases.copy_within(..filled, filled);
                filled *= 2;
            }
            filled as u64
        };
        for (guard, factor) in &table.factors {
            if guard.tiles.holds(self.tile) {
                let factors = self.select(guard.lanes, *factor, Complex64::ONE);
                for free in subsets((extend(phases, guard.rows.mask) - 1) & !guard.rows.mask) {
                    self.scale(&mut phases[(free | guard.rows.value) as usize], &factors);
                }
            }
        }
        extend(phases, extract(table.bits, table.bits));
    }

    #[inline(always)]
    fn diagonal(self, rows: &mut [Row], condition: Condition, table: &Table, phases: &mut Phases) {
        if table.factors.iter().any(|(guard, _)| guard.tiles.holds(self.tile)) {
            self.fill(phases, table);
            for (row, [entry, _]) in Walk::new(rows.len(), condition.mask, [table.bits, 0]) {
                self.scale(&mut rows[row | condition.value as usize], &phases[entry]);
            }
        }
    }

    #[inline(always)]
    fn rotate(
        self,
        zero: Z<T, S>,
        one: Z<T, S>,
        phase: Z<T, S>,
        tangent: T::Vector<S>,
    ) -> (Z<T, S>, Z<T, S>) {
        let (s, one) = (self.simd, self.mul(phase, one));
        (
            Complex::new(
                T::mul_sub(s, tangent, one.re, zero.re),
                T::mul_sub(s, tangent, one.im, zero.im),
            ),
            Complex::new(
                T::mul_add(s, tangent, zero.re, one.re),
                T::mul_add(s, tangent, zero.im, one.im),
            ),
        )
    }

    #[inline(always)]
    fn turn(self, rows: &mut [Row], turn: &Turn, phases: &mut Phases) {
        self.fill(phases, &turn.table);
        let tangent = T::splat(self.simd, turn.tangent);
        for (r0, [entry, _]) in Walk::new(rows.len(), turn.target as u64, [turn.table.bits, 0]) {
            let r1 = r0 | turn.target;
            for v in 0..Self::VECTORS {
                let (a0, a1) = (Self::load(&rows[r0], v), Self::load(&rows[r1], v));
                let (a0, a1) = self.rotate(a0, a1, Self::load(&phases[entry], v), tangent);
                Self::store(&mut rows[r0], v, a0);
                Self::store(&mut rows[r1], v, a1);
            }
        }
    }

    #[inline(always)]
    fn turns(self, rows: &mut [Row], [first, second]: &[Turn; 2], phases: &mut [Phases; 2]) {
        self.fill(&mut phases[0], &first.table);
        self.fill(&mut phases[1], &second.table);
        let (t, u) = (T::splat(self.simd, first.tangent), T::splat(self.simd, second.tangent));
        let tables = [first.table.bits, second.table.bits];
        // The phases of each turn may depend on the target of the other.
        let across =
            [extract(second.target as u64, tables[0]), extract(first.target as u64, tables[1])];
        let across = [across[0] as usize % TABLE_ROWS, across[1] as usize % TABLE_ROWS];
        for (r0, [i, j]) in Walk::new(rows.len(), (first.target | second.target) as u64, tables) {
            let (r1, r2, r3) =
                (r0 | first.target, r0 | second.target, r0 | first.target | second.target);
            for v in 0..Self::VECTORS {
                let (a0, a1) = (Self::load(&rows[r0], v), Self::load(&rows[r1], v));
                let (a2, a3) = (Self::load(&rows[r2], v), Self::load(&rows[r3], v));
                let (a0, a1) = self.rotate(a0, a1, Self::load(&phases[0][i], v), t);
                let (a2, a3) = self.rotate(a2, a3, Self::load(&phases[0][i | across[0]], v), t);
                let (a0, a2) = self.rotate(a0, a2, Self::load(&phases[1][j], v), u);
                let (a1, a3) = self.rotate(a1, a3, Self::load(&phases[1][j | across[1]], v), u);
                Self::store(&mut rows[r0], v, a0);
                Self::store(&mut rows[r1], v, a1);
                Self::store(&mut rows[r2], v, a2);
                Self::store(&mut rows[r3], v, a3);
            }
        }
    }

    /// A control among the lanes is built into the matrix, which is the identity where it fails.
    #[inline(always)]
    fn matrix<const N: usize>(
        self,
        rows: &mut [Row],
        guard: &Guard,
        offsets: [usize; N],
        entries: &[Complex64],
    ) {
        let mut matrix = [[Row::ZERO; N]; N];
        for i in 0..N {
            for j in 0..N {
                matrix[i][j] =
                    self.select(guard.lanes, entries[i * N + j], f64::from(i == j).into());
            }
        }
        for free in subsets((rows.len() - 1 - offsets[N - 1]) as u64 & !guard.rows.mask) {
            let base = (free | guard.rows.value) as usize;
            for v in 0..Self::VECTORS {
                let mut old = [self.splat(Complex64::ZERO); N];
                for j in 0..N {
                    old[j] = Self::load(&rows[base + offsets[j]], v);
                }
                for i in 0..N {
                    let mut sum = self.mul(Self::load(&matrix[i][0], v), old[0]);
                    for j in 1..N {
                        sum = self.mul_add(Self::load(&matrix[i][j], v), old[j], sum);
                    }
                    Self::store(&mut rows[base + offsets[i]], v, sum);
                }
            }
        }
    }

    /// The rare gate that mixes three qubits or more.
    #[inline(always)]
    fn wide_matrix(
        self,
        rows: &mut [Row],
        guard: &Guard,
        offsets: &[usize],
        entries: &[Complex64],
    ) {
        let size = offsets.len();
        let active = self.select(guard.lanes, Complex64::ONE, Complex64::ZERO);
        let idle = self.select(guard.lanes, Complex64::ZERO, Complex64::ONE);
        let mut old = vec![Row::ZERO; size];
        for free in subsets((rows.len() - 1 - offsets[size - 1]) as u64 & !guard.rows.mask) {
            let base = (free | guard.rows.value) as usize;
            for j in 0..size {
                old[j] = rows[base + offsets[j]];
            }
            for i in 0..size {
                for v in 0..Self::VECTORS {
                    let mut sum = self.splat(Complex64::ZERO);
                    for j in 0..size {
                        sum = self.mul_add(
                            self.splat(entries[i * size + j]),
                            Self::load(&old[j], v),
                            sum,
                        );
                    }
                    let kept = self.mul(Self::load(&idle, v), Self::load(&old[i], v));
                    Self::store(
                        &mut rows[base + offsets[i]],
                        v,
                        self.mul_add(Self::load(&active, v), sum, kept),
                    );
                }
            }
        }
    }
}
