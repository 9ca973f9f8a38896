//! Probabilities of a state: sums, samples and marginals. All sums are in f64 and in a fixed order.

use super::bits::{extract, low, mask_of, ones, subsets};
use super::row::{Real, Row};
use super::state::{BATCH, State};
use crate::meter::Meter;
use crate::walk::Random;
use crate::{Error, parallel};
use rand::RngExt;

/// The rows in a chunk: the unit that sampling and ranking can skip.
pub(super) const CHUNK: usize = 64;
/// A marginal distribution is summed for this many of its bits at a time.
const MARGINAL_BITS: usize = 12;

/// Squared magnitudes of the stored amplitudes.
pub(super) struct Weights {
    pub chunks: Vec<Chunk>,
    pub total: f64,
}

pub(super) struct Chunk {
    pub sum: f64,
    pub least: f64,
    pub most: f64,
}

impl Chunk {
    fn new<T: Real>(rows: &[Row]) -> Self {
        // Four of each, so that the loop is not one long chain.
        let (mut sum, mut least, mut most) = ([0.0; 4], [f64::MAX; 4], [0.0; 4]);
        for row in rows {
            for lane in 0..T::LANES {
                let (weight, i) = (row.get::<T>(lane).norm_sqr(), lane % 4);
                sum[i] += weight;
                least[i] = if weight < least[i] { weight } else { least[i] };
                most[i] = if weight > most[i] { weight } else { most[i] };
            }
        }
        Self {
            sum: sum.iter().sum(),
            least: least.into_iter().fold(f64::MAX, f64::min),
            most: most.into_iter().fold(0.0, f64::max),
        }
    }
}

impl<T: Real> State<T> {
    pub(super) fn weights(&self, meter: &Meter) -> Result<Weights, Error> {
        let rows = self.rows();
        let weigh = |batch: std::ops::Range<usize>| {
            meter.work(batch.len())?;
            Ok(rows[batch].chunks(CHUNK).map(Chunk::new::<T>).collect::<Vec<_>>())
        };
        let chunks = parallel::reduce(0..rows.len(), BATCH, &weigh, &|mut low, high| {
            low.extend(high);
            low
        })?;
        Ok(Weights { total: chunks.iter().map(|chunk| chunk.sum).sum(), chunks })
    }

    /// The probabilities that an index bit is 0 and that it is 1.
    pub(super) fn chances(&self, position: usize, meter: &Meter) -> Result<[f64; 2], Error> {
        let rows = self.rows();
        let weigh = |batch: std::ops::Range<usize>| {
            meter.work(batch.len())?;
            let mut lanes = [[0.0; 16]; 2];
            for index in batch {
                let sums = &mut lanes[index << T::LANE_BITS >> position & 1];
                (0..T::LANES).for_each(|lane| sums[lane] += rows[index].get::<T>(lane).norm_sqr());
            }
            let mut sums = [0.0, lanes[1].iter().sum()];
            (0..T::LANES).for_each(|lane| sums[lane >> position & 1] += lanes[0][lane]);
            Ok(sums)
        };
        let [zero, one] =
            parallel::reduce(0..rows.len(), BATCH, &weigh, &|a, b| [a[0] + b[0], a[1] + b[1]])?;
        let chances = [zero / (zero + one), one / (zero + one)];
        Ok(match chances.iter().position(|&chance| chance < self.noise()) {
            Some(impossible) => [f64::from(impossible == 1), f64::from(impossible == 0)],
            None => chances,
        })
    }

    /// Sorts the draws, so that one sweep finds them all and skips the chunks that have none.
    pub(super) fn sample(
        &self,
        weights: &Weights,
        wires: &[usize],
        shots: u64,
        random: &mut Random,
        meter: &Meter,
    ) -> Result<Vec<(u64, u64)>, Error> {
        let mut draws = Vec::new();
        let refused = || Error::OutOfMemory { bytes: shots.saturating_mul(8) };
        draws
            .try_reserve_exact(usize::try_from(shots).map_err(|_| refused())?)
            .map_err(|_| refused())?;
        // Positive floats order as their bits do. Each draw is later replaced by its outcome.
        draws.extend((0..shots).map(|_| {
            (random.random::<f64>() * weights.total).min(weights.total.next_down()).to_bits()
        }));
        draws.sort_unstable();

        let outcomes = self.outcomes(wires);
        let (mut rest, mut start) = (draws.as_mut_slice(), 0.0);
        for (number, (chunk, rows)) in
            weights.chunks.iter().zip(self.rows().chunks(CHUNK)).enumerate()
        {
            let end = start + chunk.sum;
            let (inside, later) = rest
                .split_at_mut(rest.iter().take_while(|&&draw| f64::from_bits(draw) < end).count());
            if !inside.is_empty() {
                meter.work(rows.len() + inside.len())?;
            }
            let (mut next, mut found, mut reached) = (0, 0, start);
            for draw in inside {
                // If rounding leaves the sum short, the last amplitude that is not zero takes the draw.
                while reached <= f64::from_bits(*draw) && next < rows.len() * T::LANES {
                    let weight = rows[next / T::LANES].get::<T>(next % T::LANES).norm_sqr();
                    reached += weight;
                    found = if weight > 0.0 { next } else { found };
                    next += 1;
                }
                *draw = outcomes.row(number * CHUNK + found / T::LANES)
                    | outcomes.lanes[found % T::LANES];
            }
            (rest, start) = (later, end);
        }
        draws.sort_unstable();
        Ok(draws.chunk_by(u64::eq).map(|same| (same[0], same.len() as u64)).collect())
    }

    /// Offers each outcome of `wires` with its probability, never holding more than a few thousand.
    pub(super) fn for_each_chance(
        &self,
        total: f64,
        wires: &[usize],
        meter: &Meter,
        mut visit: impl FnMut(u64, f64),
    ) -> Result<(), Error> {
        let measured = self.layout.positions(mask_of(wires.iter().copied()));
        let together = mask_of(ones(measured).take(MARGINAL_BITS));
        let apart = (measured & !together) >> T::LANE_BITS;
        let outcomes = self.outcomes(wires);
        let outcome = |index: u64| {
            outcomes.row((index >> T::LANE_BITS) as usize)
                | outcomes.lanes[(index & low(T::LANE_BITS)) as usize]
        };
        let labels: Vec<u64> = subsets(together).map(outcome).collect();
        let bins = self.layout.translation(T::LANE_BITS, |wire| {
            extract(1 << self.layout.places[wire].position()?, together)
                .checked_ilog2()
                .map(|bit| bit as usize)
        });

        let rows = self.rows();
        let mut sums = vec![0.0; labels.len()];
        for high in subsets(apart) {
            sums.fill(0.0);
            for (count, rest) in subsets((rows.len() as u64 - 1) & !apart).enumerate() {
                if count % CHUNK == 0 {
                    meter.work(4 * CHUNK.min(rows.len()))?;
                }
                let (row, bin) = (&rows[(high | rest) as usize], bins.row(rest as usize));
                (0..T::LANES).for_each(|lane| {
                    sums[(bin | bins.lanes[lane]) as usize] += row.get::<T>(lane).norm_sqr();
                });
            }
            let high = outcomes.row(high as usize);
            labels.iter().zip(&sums).for_each(|(label, sum)| visit(high | label, sum / total));
        }
        Ok(())
    }
}
