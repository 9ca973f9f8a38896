//! The outcomes of commuting measurements: an affine space over GF(2), all equally likely.
//!
//! One Gaussian elimination sorts the outcomes into free ones, which are fair coins, and the rest,
//! which are parities of those. It starts at the highest bit, so outcomes sort as their coins do.

use super::band::{Band, xor};
use super::lanes::{Lanes, first_lanes, negate};
use super::tableau::PauliString;
use crate::Error;
use crate::memory::power_of_two;
use crate::meter::Meter;
use crate::walk::{Bits, Random, merge};
use rand::Rng;

/// The shots that are worked out together.
pub(super) const BLOCK: usize = 1024;
const REDUCED_TOGETHER: usize = 64;

/// Independent vectors, numbered as they came and reduced to distinct lowest bits.
#[derive(Default)]
pub(super) struct Echelon {
    /// By lowest bit: a vector, and the numbers of those that it is the sum of.
    pivots: Vec<Option<(Band, Band)>>,
    pub rank: usize,
}

impl Echelon {
    /// What is left of each vector, and the numbers of those that were taken from it.
    pub fn reduce(&self, vectors: &[&Band], meter: &Meter) -> Result<Vec<(Band, Band)>, Error> {
        let mut rests: Vec<_> =
            vectors.iter().map(|&rest| (rest.clone(), Band::default())).collect();
        // All go through one word's pivots before the next, while those are in the cache.
        let mut open: Vec<_> = rests.iter_mut().collect();
        while let Some(first) = open.iter().filter_map(|rest| rest.0.lowest()).min() {
            let mut work = 0;
            open.retain_mut(|rest| self.take_pivots(rest, first + 64, &mut work));
            meter.work(work)?;
        }
        Ok(rests)
    }

    /// Stops at the bit `end`, and says whether there may be more to take from there on.
    fn take_pivots(
        &self,
        (rest, sources): &mut (Band, Band),
        end: usize,
        work: &mut usize,
    ) -> bool {
        while let Some(bit) = rest.lowest() {
            let Some(Some((pivot, its))) = self.pivots.get(bit) else { break };
            if bit >= end {
                return true;
            }
            rest.add(pivot);
            sources.add(its);
            *work += 1 + (pivot.span() + its.span()) / 32;
        }
        false
    }

    /// Takes in each vector in turn, or gives the numbers of those that it is the sum of.
    pub fn insert(&mut self, vectors: &[&Band], meter: &Meter) -> Result<Vec<Option<Band>>, Error> {
        let mut sums = Vec::with_capacity(vectors.len());
        for batch in vectors.chunks(REDUCED_TOGETHER) {
            let mut work = batch.len();
            for mut rest in self.reduce(batch, meter)? {
                self.take_pivots(&mut rest, usize::MAX, &mut work);
                let Some(bit) = rest.0.lowest() else {
                    sums.push(Some(rest.1));
                    continue;
                };
                rest.1.set(self.rank, true);
                self.rank += 1;
                self.pivots.resize(self.pivots.len().max(bit + 1), None);
                self.pivots[bit] = Some(rest);
                sums.push(None);
            }
            meter.work(work)?;
        }
        Ok(sums)
    }
}

/// One bit of an outcome.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Parity {
    pub coins: Band,
    /// Its value where all coins are 0.
    pub constant: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Support {
    /// The number of coins.
    pub rank: usize,
    pub bits: Vec<Parity>,
}

impl Support {
    /// Bit `j` is the outcome of the operator with image `images[j]`.
    pub fn new(images: &[&PauliString], meter: &Meter) -> Result<Self, Error> {
        let flips: Vec<_> = images.iter().rev().map(|image| &image.x).collect();
        let (sums, mut free) = (Echelon::default().insert(&flips, meter)?, Vec::new());
        let mut bits = vec![Parity::default(); images.len()];
        for ((&image, bit), sum) in images.iter().zip(&mut bits).rev().zip(sums) {
            *bit = if let Some(coins) = sum {
                let (mut product, mut work) = (image.clone(), 0);
                for factor in coins.ones().map(|coin| -> &PauliString { free[coin] }) {
                    product.multiply(factor);
                    work += factor.work();
                }
                meter.work(work)?;
                Parity { coins, constant: product.turns >= 2 }
            } else {
                free.push(image);
                Parity { coins: Band::unit(free.len() - 1), constant: false }
            };
        }
        Ok(Self { rank: free.len(), bits })
    }

    /// The most that finding and sampling one takes, without the outcomes.
    pub fn bytes(wires: usize, width: usize) -> u64 {
        let [wires_wide, width_wide] = [wires, width].map(|count| count as u64);
        let band = Band::bytes(wires);
        3 * wires_wide * band
            + width_wide * (band + 32)
            + (wires_wide + width_wide) * BLOCK as u64 / 8
    }

    /// How many outcomes there are, saturating.
    pub fn size(&self) -> u64 {
        power_of_two(self.rank)
    }

    /// Of each outcome.
    pub fn chance(&self) -> f64 {
        libm::scalbn(1.0, -(self.rank as i32))
    }

    /// Visits the `most` lowest outcomes in order.
    pub fn for_lowest(
        &self,
        most: u64,
        meter: &Meter,
        visit: &mut dyn FnMut(Bits),
    ) -> Result<(), Error> {
        let end = most.min(self.size());
        for start in (0..end).step_by(BLOCK) {
            let numbers: Vec<_> = (start..end).take(BLOCK).collect();
            let mut coins = Lanes::new(self.rank, numbers.len());
            coins.write(self.rank, &numbers);
            self.outcomes(&coins, numbers.len(), meter)?.into_iter().for_each(&mut *visit);
        }
        Ok(())
    }

    /// The `most` lowest outcomes with their chance, unless that is too small to write.
    pub fn lowest(&self, most: usize, meter: &Meter) -> Result<Vec<(Bits, f64)>, Error> {
        let (mut lowest, chance) = (Vec::new(), self.chance());
        if chance > 0.0 {
            self.for_lowest(most as u64, meter, &mut |outcome| lowest.push((outcome, chance)))?;
        }
        Ok(lowest)
    }

    /// Each outcome that was drawn with its count, in order.
    pub fn sample(
        &self,
        shots: u64,
        random: &mut Random,
        meter: &Meter,
    ) -> Result<Vec<(Bits, u64)>, Error> {
        // The first coins are sorted before the outcomes are made, so that each is made only once.
        let leading = self.rank.min(64);
        let draw = |_| random.next_u64().unbounded_shr(64 - leading as u32);
        let mut draws: Vec<_> = (0..shots).map(draw).collect();
        draws.sort_unstable();
        let mut runs = draws.chunk_by(|a, b| a == b && leading == self.rank);

        let mut counts = Vec::with_capacity(runs.clone().count());
        loop {
            let (numbers, repeats): (Vec<_>, Vec<_>) =
                runs.by_ref().take(BLOCK).map(|run| (run[0], run.len() as u64)).unzip();
            if numbers.is_empty() {
                merge(&mut counts);
                return Ok(counts);
            }
            let mut coins = Lanes::new(self.rank, numbers.len());
            coins.write(leading, &numbers);
            (leading..self.rank).for_each(|coin| coins.scramble(coin, random));
            counts.extend(self.outcomes(&coins, numbers.len(), meter)?.into_iter().zip(repeats));
        }
    }

    fn outcomes(&self, coins: &Lanes, lanes: usize, meter: &Meter) -> Result<Vec<Bits>, Error> {
        let mut values = Lanes::new(self.bits.len(), lanes);
        let mut work = lanes;
        for (row, bit) in self.bits.iter().enumerate() {
            let row = values.row_mut(row);
            for coin in bit.coins.ones() {
                xor(row, coins.row(coin));
                work += 1;
            }
            if bit.constant {
                negate(row);
            }
            if work >= 1 << 16 {
                meter.work(std::mem::take(&mut work))?;
            }
        }
        meter.work(work + self.bits.len() * values.words() / 2)?;
        let words = first_lanes(lanes).into_iter().enumerate();
        Ok(words.flat_map(|(word, wanted)| values.read(word, wanted)).collect())
    }
}
