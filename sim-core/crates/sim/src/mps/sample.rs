//! Draws shots exactly, site by site.
//!
//! Shots with the same values so far share one vector, and the vectors of a batch pass a site as one
//! matrix product. Each is kept at length 1, so that nothing underflows.

use super::chain::Chain;
use super::tensor::{case, row_weight};
use crate::Error;
use crate::walk::{Bits, Random};
use ketlab_linalg::Matrix;
use ndarray::{Axis, s};
use num_complex::Complex64;
use rand::RngExt;

/// A batch with more prefixes is halved.
pub(super) const BATCH: usize = 1024;
/// A chance this near to 0 or 1 needs no draws.
const CERTAIN: f64 = 1e-13;

struct Batch {
    site: usize,
    /// Each with its number of shots.
    prefixes: Vec<(Bits, u64)>,
    vectors: Matrix,
}

/// Outcomes of `width` bits with their counts, in order. `bits` gives the bit of each site that has one.
pub(super) fn sample(
    chain: &mut Chain,
    bits: &[Option<usize>],
    width: usize,
    shots: u64,
    random: &mut Random,
) -> Result<Vec<(Bits, u64)>, Error> {
    let end = bits.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    chain.move_centre(0)?;
    let prefixes = vec![(Bits::zeros(width), shots)];
    let mut batches = vec![Batch { site: 0, prefixes, vectors: Matrix::ones((1, 1)) }];
    let mut counts = Vec::new();
    while let Some(mut batch) = batches.pop() {
        if batch.site == end {
            counts.append(&mut batch.prefixes);
        } else if batch.prefixes.len() > BATCH {
            // The half with fewer shots goes first, so at most log2(shots) halves wait.
            let mut halves = batch.halves();
            let shots = |half: &Batch| half.prefixes.iter().map(|prefix| prefix.1).sum::<u64>();
            halves.sort_by_key(shots);
            batches.extend(halves.into_iter().rev());
        } else {
            let bit = bits[batch.site];
            batches.push(batch.advance(chain, bit, random)?);
        }
    }
    crate::walk::merge(&mut counts);
    Ok(counts)
}

impl Batch {
    fn halves(mut self) -> [Self; 2] {
        let middle = self.prefixes.len() / 2;
        let later = self.prefixes.split_off(middle);
        [(self.prefixes, s![..middle, ..]), (later, s![middle.., ..])].map(|(prefixes, rows)| {
            Self { site: self.site, prefixes, vectors: self.vectors.slice(rows).to_owned() }
        })
    }

    fn advance(
        self,
        chain: &Chain,
        bit: Option<usize>,
        random: &mut Random,
    ) -> Result<Self, Error> {
        let site = &chain.sites()[self.site];
        let zeros = chain.product(self.vectors.view(), case(site, false))?;
        let mut prefixes = Vec::with_capacity(2 * self.prefixes.len());
        let mut entries = Vec::with_capacity(2 * zeros.len());
        // Only the prefixes that go on with a 1 need the second product.
        let (mut parents, mut raised, mut draws) = (Vec::new(), Vec::new(), 0);
        for (row, (mut prefix, shots)) in self.prefixes.into_iter().enumerate() {
            let chance = row_weight(zeros.row(row));
            let stay = if (CERTAIN..1.0 - CERTAIN).contains(&chance) {
                draws += shots as usize;
                (0..shots).filter(|_| random.random::<f64>() < chance).count() as u64
            } else {
                shots * u64::from(chance > 0.5)
            };
            if stay > 0 {
                extend_scaled(&mut entries, zeros.row(row), chance);
                if stay == shots {
                    prefixes.push((prefix, shots));
                    continue;
                }
                prefixes.push((prefix.clone(), stay));
            }
            bit.inspect(|&bit| prefix.flip(bit));
            parents.push(row);
            raised.push((prefix, shots - stay));
        }
        if !parents.is_empty() {
            let ones =
                chain.product(self.vectors.select(Axis(0), &parents).view(), case(site, true))?;
            for row in ones.rows() {
                extend_scaled(&mut entries, row, row_weight(row));
            }
            prefixes.append(&mut raised);
        }
        chain.bounds.meter.work(draws / 4 + 2 * prefixes.len() + entries.len() / 4)?;
        let vectors = Matrix::from_shape_vec((prefixes.len(), site.ncols()), entries);
        Ok(Self { site: self.site + 1, prefixes, vectors: vectors.expect("a row for each prefix") })
    }
}

fn extend_scaled(entries: &mut Vec<Complex64>, row: ndarray::ArrayView1<Complex64>, weight: f64) {
    let scale = weight.sqrt().recip();
    entries.extend(row.to_slice().unwrap_or_default().iter().map(|entry| entry * scale));
}
