//! Random draws in integers alone, so that every machine gives the same shots.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// A bijection that scatters neighbouring words.
#[inline]
pub(crate) fn mix(word: u64) -> u64 {
    SplitMix64::from_seed(word.to_le_bytes()).next_u64()
}

/// The generator of one shot. Each word of its state scatters the shot's number under its own key,
/// so no stream is a shifted copy of another.
#[inline]
pub(crate) fn generator(stream: u64, shot: u64) -> Xoshiro256PlusPlus {
    let mut keys = SplitMix64::from_seed(stream.to_le_bytes());
    let step = shot.wrapping_mul(0xd134_2543_de82_ef95);
    let mut seed = [0; 32];
    for word in seed.chunks_exact_mut(8) {
        word.copy_from_slice(&mix(keys.next_u64().wrapping_add(step)).to_le_bytes());
    }
    Xoshiro256PlusPlus::from_seed(seed)
}

/// A uniform number below `n`: the top of a 96-bit product, in halves as wasm has no wide multiply.
#[inline]
pub(crate) fn below(n: u32, random: u64) -> u32 {
    let n = u64::from(n);
    (((random >> 32) * n + (((random & 0xffff_ffff) * n) >> 32)) >> 32) as u32
}

/// Walker's alias method: one random word and one look-up draw an index by its weight.
pub(crate) struct Alias {
    /// 2^k cells. The low k bits of each are the other index; the rest, the share that keeps its own.
    cells: Vec<u64>,
}

impl Alias {
    /// Some weight must be positive.
    pub fn new(mut weights: Vec<f64>) -> Self {
        let (size, total) = (weights.len().next_power_of_two(), weights.iter().sum::<f64>());
        weights.resize(size, 0.0);
        for weight in &mut weights {
            *weight = *weight / total * size as f64;
        }
        let mask = size as u64 - 1;
        let mut cells: Vec<u64> = (0..=mask).collect();
        let (mut light, mut heavy): (Vec<_>, Vec<_>) = (0..size).partition(|&i| weights[i] < 1.0);
        while let (Some(own), Some(&other)) = (light.pop(), heavy.last()) {
            cells[own] = (weights[own] * u64::MAX as f64) as u64 & !mask | other as u64;
            weights[other] -= 1.0 - weights[own];
            if weights[other] < 1.0 {
                light.extend(heavy.pop());
            }
        }
        Self { cells }
    }

    #[inline]
    pub fn draw(&self, random: u64) -> usize {
        let mask = self.cells.len() as u64 - 1;
        let cell = self.cells[(random & mask) as usize];
        (std::hint::select_unpredictable(random < cell & !mask, random, cell) & mask) as usize
    }
}

/// A Poisson distribution, tabulated as far as 64 random bits can reach.
pub(crate) struct Poisson {
    least: usize,
    table: Alias,
}

impl Poisson {
    pub fn new(mean: f64) -> Self {
        const NEGLIGIBLE: f64 = 1e-24;
        let mode = mean as usize;
        let tail = |ratios: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            let weights = ratios.scan(1.0, |weight, ratio| {
                *weight *= ratio;
                (*weight > NEGLIGIBLE).then_some(*weight)
            });
            weights.collect()
        };
        let lower = tail(&mut (1..=mode).rev().map(|k| k as f64 / mean));
        let upper = tail(&mut (mode + 1..).map(|k| mean / k as f64));
        let least = mode - lower.len();
        Self {
            least,
            table: Alias::new(lower.into_iter().rev().chain([1.0]).chain(upper).collect()),
        }
    }

    #[inline]
    pub fn draw(&self, random: u64) -> usize {
        self.least + self.table.draw(random)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exact chance of each index, read from the cells.
    fn chances(alias: &Alias) -> Vec<f64> {
        let size = alias.cells.len();
        let mut words = vec![0_u128; size];
        for (own, &cell) in alias.cells.iter().enumerate() {
            let kept = u128::from(cell) / size as u128;
            words[own] += kept;
            words[cell as usize % size] += (1 << 64) / size as u128 - kept;
        }
        words.into_iter().map(|count| count as f64 / 2_f64.powi(64)).collect()
    }

    #[test]
    fn poisson_tables_match_the_formula_far_into_the_tails() {
        for mean in [1e-15, 1e-9, 0.3, 1.0, 42.5, 3000.0] {
            let poisson = Poisson::new(mean);
            for (i, chance) in chances(&poisson.table).into_iter().enumerate() {
                let k = (poisson.least + i) as f64;
                let exact = (k * mean.ln() - mean - libm::lgamma(k + 1.0)).exp();
                assert!(
                    (chance - exact).abs() < 1e-9 * exact + 1e-19,
                    "mean {mean}, {k}: {chance}"
                );
            }
        }
    }

    #[test]
    fn an_index_of_no_weight_is_never_drawn() {
        let alias = Alias::new(vec![0.0, 0.1, 0.0, 0.7, 0.2]);
        for random in (0..8).chain(u64::MAX - 7..=u64::MAX) {
            assert!([1, 3, 4].contains(&alias.draw(random)));
        }
    }
}
