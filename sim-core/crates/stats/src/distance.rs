//! How far measured counts are from an ideal distribution.
//!
//! Both measures need only the outcomes that were seen: with shares p and ideal chances q, the total
//! variation distance is 1 − Σ min(p, q) and the Hellinger fidelity is (Σ √(pq))².
//!
//! Finite shots make even a perfect device look imperfect. Resampling shows only a part of that bias.
//! But an outcome adds most to it where p = q, so a perfect device's bias is about the most there can
//! be, and an interval allows for the larger of the two.

use rand::SeedableRng;
use rand_distr::{Binomial, Distribution};
use rand_xoshiro::Xoshiro256PlusPlus;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const RESAMPLES: usize = 1000;

/// Ideal chances are sampled as whole multiples of 1 / this, so that a machine's rounding decides
/// no draw.
const GRAIN: f64 = (1u64 << 36) as f64;
/// An ideal chance below this is rounding.
const NEVER: f64 = 1e-15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Distances {
    /// Half the summed differences of the shares: 0 is ideal, 1 is nothing in common.
    pub total_variation_distance: f64,
    /// 95%, as low and high.
    pub total_variation_interval: [f64; 2],
    /// The square of the summed √(measured share × ideal chance): 1 is ideal.
    pub hellinger_fidelity: f64,
    /// 95%, as low and high.
    pub hellinger_interval: [f64; 2],
    /// What a perfect device shows on average at this many shots.
    pub perfect_total_variation_distance: f64,
    pub perfect_hellinger_fidelity: f64,
    /// Whether a perfect device gives every outcome that was seen, and is this far off, in total
    /// variation, in at least 1 run of 40.
    pub consistent_with_ideal: bool,
}

/// `ideal` holds every outcome's chance. `seen` holds each measured outcome's count and ideal chance,
/// and at least one shot. Gives `None` if `go_on` ends the work.
pub fn distances(
    ideal: &[f64],
    seen: &[(u64, f64)],
    seed: u64,
    go_on: &dyn Fn(u64, u64) -> bool,
) -> Option<Distances> {
    let measured = Urn::new(seen.iter().copied());
    let perfect = Urn::new(ideal.iter().map(|&chance| ((chance * GRAIN).round() as u64, chance)));
    let shots = measured.sums[seen.len()];
    let mut overlap = Overlap::new(shots);
    for &(count, chance) in seen {
        overlap.add(count, chance);
    }

    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut resampled, mut flawless) = (Vec::new(), Vec::new());
    for done in 0..RESAMPLES {
        if !go_on(done as u64, RESAMPLES as u64) {
            return None;
        }
        resampled.push(measured.sample(shots, &mut random));
        flawless.push(perfect.sample(shots, &mut random));
    }

    // Shots that all agree resample to themselves, yet 3 / shots may belong to outcomes not seen.
    let unseen = if seen.len() == 1 { 3.0 / shots as f64 } else { 0.0 };
    // Both losses are at least the chance of the outcomes that a perfect device never gives. The
    // root of a rare count has a standard deviation of one half.
    let strays: u64 = seen.iter().filter(|seen| seen.1 < NEVER).map(|seen| seen.0).sum();
    let least = ((strays as f64).sqrt() - 0.98).max(0.0).powi(2) / shots as f64;
    let [distance, infidelity] = [0, 1].map(|measure| {
        let value = overlap.losses()[measure];
        let [again, floor] = [&resampled, &flawless].map(|runs| Spread::of(runs, measure));
        let bias = again.mean - value;
        let low = value - (again.high - again.mean).max(unseen) - bias.max(floor.mean);
        let high = value + (again.mean - again.low).max(unseen) - bias.min(0.0);
        let could_be_perfect = value <= floor.high + 1e-9;
        let low = if could_be_perfect { 0.0 } else { low }.max(least).min(value);
        (value, [low, high.clamp(value, 1.0)], floor.mean, could_be_perfect)
    });
    Some(Distances {
        total_variation_distance: distance.0,
        total_variation_interval: distance.1,
        hellinger_fidelity: 1.0 - infidelity.0,
        hellinger_interval: [1.0 - infidelity.1[1], 1.0 - infidelity.1[0]],
        perfect_total_variation_distance: distance.2,
        perfect_hellinger_fidelity: 1.0 - infidelity.2,
        consistent_with_ideal: distance.3 && strays == 0,
    })
}

/// The two sums, over the outcomes added so far.
struct Overlap {
    shots: f64,
    minima: f64,
    roots: f64,
}

impl Overlap {
    fn new(shots: u64) -> Self {
        Self { shots: shots as f64, minima: 0.0, roots: 0.0 }
    }

    fn add(&mut self, count: u64, chance: f64) {
        let share = count as f64 / self.shots;
        self.minima += share.min(chance);
        self.roots += (share * chance).sqrt();
    }

    /// The distance, and one minus the fidelity.
    fn losses(&self) -> [f64; 2] {
        [self.minima, self.roots * self.roots].map(|overlap| (1.0 - overlap).max(0.0))
    }
}

/// Outcomes to draw from by weight.
struct Urn {
    /// The total weight before each outcome, and after the last.
    sums: Vec<u64>,
    ideal: Vec<f64>,
}

impl Urn {
    fn new(outcomes: impl Iterator<Item = (u64, f64)>) -> Self {
        let (mut urn, mut sum) = (Self { sums: vec![0], ideal: Vec::new() }, 0);
        for (weight, chance) in outcomes {
            sum += weight;
            urn.sums.push(sum);
            urn.ideal.push(chance);
        }
        urn
    }

    /// The losses of one run. Its shots are split between halves of the outcomes again and again,
    /// so the work follows the outcomes that are hit, however many shots or outcomes there are.
    fn sample(&self, shots: u64, random: &mut Xoshiro256PlusPlus) -> [f64; 2] {
        let mut overlap = Overlap::new(shots);
        let mut open = vec![(0, self.ideal.len(), shots)];
        while let Some((start, end, shots)) = open.pop() {
            if end - start == 1 {
                overlap.add(shots, self.ideal[start]);
                continue;
            }
            let middle = start.midpoint(end);
            let weight = |end: usize| (self.sums[end] - self.sums[start]) as f64;
            let split = Binomial::new(shots, weight(middle) / weight(end));
            let first = split.expect("a range with shots has weight").sample(random);
            let halves = [(start, middle, first), (middle, end, shots - first)];
            open.extend(halves.into_iter().filter(|half| half.2 > 0));
        }
        overlap.losses()
    }
}

/// The mean, and the ends of the middle 95%.
struct Spread {
    low: f64,
    mean: f64,
    high: f64,
}

impl Spread {
    fn of(runs: &[[f64; 2]], measure: usize) -> Self {
        let mut values: Vec<f64> = runs.iter().map(|losses| losses[measure]).collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Self { low: values[tail], mean, high: values[values.len() - 1 - tail] }
    }
}
