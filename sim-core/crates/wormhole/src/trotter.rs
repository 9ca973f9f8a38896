//! The first-order Trotter circuit of one side, as a matrix.
//!
//! Its columns go through the rotations in narrow strips, which stay in cache. Many steps are cheaper
//! as a power of one step. The matrix is held as its difference from the identity, so that a tiny step
//! keeps all its digits however high the power.

use ketlab_linalg::Matrix;
use ndarray::{ArrayViewMut2, Axis};
use num_complex::Complex64;

use crate::Error;
use crate::blocks::{Blocks, add, both, product_work, state_of};
use crate::evolution::Hamiltonian;
use crate::pauli::Pauli;
use crate::work::{self, Meter};

const WIDTH: usize = 8;

/// The work of one rotation on one row of a strip.
const ROW_WORK: f64 = 12.0 * WIDTH as f64;

/// A row of a strip: the real parts, and the imaginary parts.
type Row = [[f64; WIDTH]; 2];

/// exp(-iθP) = 1 + `cos_less_one` - i `sin` P.
struct Rotation {
    pauli: Pauli,
    cos_less_one: f64,
    sin: f64,
}

/// How many steps are applied one by one, the power that their product is raised to, and the work
/// for one block.
pub(crate) fn plan(size: usize, n_terms: usize, steps: u64) -> (u64, u64, f64) {
    let step = ROW_WORK * (size * size.div_ceil(WIDTH)) as f64 * n_terms as f64;
    let products = f64::from(steps.ilog2() + steps.count_ones() - 1);
    let (in_turn, by_power) = (step * steps as f64, step + products * product_work(size));
    if in_turn <= by_power { (steps, 1, in_turn) } else { (1, steps, by_power) }
}

pub(crate) fn propagator(
    hamiltonian: &Hamiltonian,
    time: f64,
    steps: u64,
    meter: &Meter,
) -> Result<Blocks, Error> {
    let rotation = |&(pauli, weight): &(Pauli, f64)| {
        let (sin, cos) = libm::sincos(weight * time / steps as f64 / 2.0);
        Rotation { pauli, cos_less_one: -2.0 * sin * sin, sin: 2.0 * sin * cos }
    };
    let rotations: Vec<_> = hamiltonian.terms.iter().map(rotation).collect();
    let size = hamiltonian.size;
    let (in_turn, power, _) = plan(size, rotations.len(), steps);
    let step_work = ROW_WORK * (size * rotations.len()) as f64;
    let arch = pulp::Arch::new();
    both(|block| {
        let mut change = Matrix::zeros((size, size));
        let strips = change.axis_chunks_iter_mut(Axis(1), WIDTH).enumerate().collect();
        work::map(strips, step_work * in_turn as f64, &|(index, columns)| {
            let mut strip = Strip { block, first: index * WIDTH, rows: vec![Row::default(); size] };
            for _ in 0..in_turn {
                arch.dispatch(Step(&mut strip, &rotations));
                meter.add(step_work)?;
            }
            strip.copy_to(columns);
            Ok(())
        })?;
        let mut whole = raised(change, power, meter)?;
        whole.diag_mut().map_inplace(|entry| *entry += 1.0);
        Ok(whole)
    })
}

/// (1 + `change`)^`power` - 1.
fn raised(change: Matrix, power: u64, meter: &Meter) -> Result<Matrix, Error> {
    let joined = |left: &Matrix, right: &Matrix| {
        let mut sum = left + right;
        add(&mut sum, left.view(), right.view(), meter).map(|()| sum)
    };
    if power == 1 {
        return Ok(change);
    }
    let mut result = change.clone();
    for bit in (0..power.ilog2()).rev() {
        result = joined(&result, &result)?;
        if power >> bit & 1 == 1 {
            result = joined(&result, &change)?;
        }
    }
    Ok(result)
}

struct Strip {
    block: usize,
    /// The first of its columns.
    first: usize,
    rows: Vec<Row>,
}

struct Step<'a>(&'a mut Strip, &'a [Rotation]);

#[expect(clippy::inline_always, reason = "only inlined code gets the detected vector instructions")]
impl pulp::WithSimd for Step<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self(Strip { block, first, rows }, rotations) = self;
        for &Rotation { pauli, cos_less_one, sin } in rotations {
            let (cos, flips) = (1.0 + cos_less_one, pauli.flips >> 1);
            let leaving = |row| Complex64::new(0.0, -sin) * pauli.phase(state_of(*block, row));
            if flips == 0 {
                for (index, row) in rows.iter_mut().enumerate() {
                    *row = mixed(cos, row, leaving(index), row);
                }
            } else {
                let below = (1 << flips.ilog2()) - 1;
                for pair in 0..rows.len() / 2 {
                    let low = (pair & !below) << 1 | pair & below;
                    let high = low ^ flips;
                    let (a, b) = (rows[low], rows[high]);
                    // P is Hermitian, so the way back has the conjugate phase.
                    let up = leaving(low);
                    rows[low] = mixed(cos, &a, -up.conj(), &b);
                    rows[high] = mixed(cos, &b, up, &a);
                }
            }
            // What the rotation does to the identity.
            for (lane, column) in (*first..rows.len()).take(WIDTH).enumerate() {
                let moved = leaving(column);
                rows[column][0][lane] += cos_less_one;
                rows[column ^ flips][0][lane] += moved.re;
                rows[column ^ flips][1][lane] += moved.im;
            }
        }
    }
}

/// `keep` times `own` plus `take` times `other`.
#[expect(clippy::inline_always, reason = "only inlined code gets the detected vector instructions")]
#[inline(always)]
fn mixed(keep: f64, own: &Row, take: Complex64, [re, im]: &Row) -> Row {
    let mut sum = Row::default();
    for lane in 0..WIDTH {
        sum[0][lane] = keep * own[0][lane] + take.re * re[lane] - take.im * im[lane];
        sum[1][lane] = keep * own[1][lane] + take.re * im[lane] + take.im * re[lane];
    }
    sum
}

impl Strip {
    fn copy_to(&self, mut columns: ArrayViewMut2<Complex64>) {
        for (mut target, [re, im]) in columns.rows_mut().into_iter().zip(&self.rows) {
            for (lane, entry) in target.iter_mut().enumerate() {
                *entry = Complex64::new(re[lane], im[lane]);
            }
        }
    }
}
