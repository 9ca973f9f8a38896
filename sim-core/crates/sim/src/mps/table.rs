//! Every amplitude of a short chain, as the product of its two halves, a few rows at a time.

use super::chain::Chain;
use super::tensor::{reshape, row_weight, wide};
use crate::{Error, StateSummary, StateViews, rank};
use ketlab_linalg::Matrix;
use ndarray::{ArrayView1, Axis};
use num_complex::Complex64;

/// A probability up to this counts as zero.
const ZERO: f64 = 1e-20;
/// The Q-sphere shows the states that are likelier than this.
const QSPHERE: f64 = 1e-3;
const ROWS_AT_ONCE: usize = 32;

pub(super) struct Table<'t> {
    chain: &'t Chain<'t>,
    left: Matrix,
    /// Its rows are orthonormal.
    right: Matrix,
    /// An amplitude's number is that of its row plus that of its column.
    rows: Vec<u64>,
    columns: Vec<u64>,
}

impl<'t> Table<'t> {
    /// `bits` gives the bit of each site that has one in the numbers.
    pub fn new<'a: 't>(chain: &'t mut Chain<'a>, bits: &[Option<usize>]) -> Result<Self, Error> {
        let middle = bits.len().div_ceil(2);
        chain.move_centre(middle - 1)?;
        chain.make_room(1 << middle, chain.widest_bond().max(ROWS_AT_ONCE))?;
        let (first, second) = chain.sites().split_at(middle);
        let mut left = Matrix::ones((1, 1));
        for site in first {
            left = reshape(chain.product(left.view(), wide(site))?, 2 * left.nrows());
        }
        let right = tail(chain, second)?;
        let (rows, columns) = (numbers(&bits[..middle]), numbers(&bits[middle..]));
        Ok(Self { chain, left, right, rows, columns })
    }

    /// Visits the rows that are `wanted`, each with its amplitudes.
    fn scan(
        &self,
        wanted: &[usize],
        mut visit: impl FnMut(usize, ArrayView1<Complex64>),
    ) -> Result<(), Error> {
        for rows in wanted.chunks(ROWS_AT_ONCE) {
            let part =
                self.chain.product(self.left.select(Axis(0), rows).view(), self.right.view())?;
            self.chain.bounds.meter.work(part.len() / 4)?;
            rows.iter().zip(part.rows()).for_each(|(&row, amplitudes)| visit(row, amplitudes));
        }
        Ok(())
    }

    fn filled_rows(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| row_weight(self.left.row(row)) > ZERO).collect()
    }

    /// The probability of each number of `width` bits.
    pub fn chances(&self, width: usize) -> Result<Vec<f64>, Error> {
        let mut chances = vec![0.0; 1 << width];
        self.scan(&self.filled_rows(), |row, amplitudes| {
            for (column, amplitude) in self.columns.iter().zip(amplitudes) {
                chances[(self.rows[row] | column) as usize] += amplitude.norm_sqr();
            }
        })?;
        Ok(chances)
    }

    /// `bloch` is present if the views are wanted.
    pub fn summary(
        &self,
        top_k: usize,
        bloch: Option<Vec<[f64; 3]>>,
    ) -> Result<StateSummary, Error> {
        let (mut nonzero, mut peaks, mut qsphere) = (0, Vec::new(), Vec::new());
        self.scan(&self.filled_rows(), |row, amplitudes| {
            let mut peak = 0.0;
            for (column, &amplitude) in self.columns.iter().zip(amplitudes) {
                let chance = amplitude.norm_sqr();
                nonzero += u64::from(chance > ZERO);
                if chance > peak {
                    peak = chance;
                }
                if chance > QSPHERE {
                    qsphere.push((self.rows[row] | column, amplitude));
                }
            }
            peaks.push((peak, row));
        })?;
        qsphere.sort_unstable_by_key(|&(number, _)| number);

        // Each row holds an amplitude as large as its peak, which rules out most of the others.
        peaks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let floor = peaks.get(top_k).map_or(ZERO, |&(peak, _)| ZERO.max(0.5 * peak));
        let places = rank::heaviest(top_k, floor, self.chain.noise(), |ranking| {
            for batch in peaks.chunks(ROWS_AT_ONCE) {
                let wanted = batch.iter().filter(|x| ranking.wants(x.0, &(self.rows[x.1], 0, 0)));
                self.scan(&wanted.map(|&(_, row)| row).collect::<Vec<_>>(), |row, amplitudes| {
                    for (column, amplitude) in amplitudes.iter().enumerate() {
                        let place = (self.rows[row] | self.columns[column], row, column);
                        ranking.offer(&place, amplitude.norm_sqr());
                    }
                })?;
            }
            Ok(())
        })?;
        let amplitude = |((number, row, column), _)| {
            (number, self.left.row(row).dot(&self.right.column(column)))
        };
        let top = places.into_iter().map(amplitude).collect();
        Ok(StateSummary { nonzero, top, views: bloch.map(|bloch| StateViews { bloch, qsphere }) })
    }
}

/// The last sites of a chain, as their left bond by their values, the last of which is the lowest bit.
fn tail(chain: &Chain, sites: &[Matrix]) -> Result<Matrix, Error> {
    sites.iter().rev().try_fold(Matrix::ones((1, 1)), |right, site| {
        Ok(reshape(chain.product(site.view(), right.view())?, site.nrows() / 2))
    })
}

/// The number that each list of values spells, with the last site changing fastest.
fn numbers(bits: &[Option<usize>]) -> Vec<u64> {
    bits.iter().fold(vec![0], |numbers, bit| {
        let one = bit.map_or(0, |bit| 1 << bit);
        numbers.into_iter().flat_map(|number| [number, number | one]).collect()
    })
}
