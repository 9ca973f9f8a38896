//! Picks the likeliest of many outcomes, counting as tied those that differ only by rounding.
//!
//! Rounding differs between machines, so an exact comparison would list equal amplitudes in a
//! different order on each. The first of two sweeps finds the weight of the last place; the second
//! keeps all that is clearly above it, and the lowest keys among what is level with it.

use crate::Error;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

pub(crate) struct Ranking<K> {
    places: usize,
    /// Weights up to this are of no interest.
    bar: f64,
    /// The first sweep's largest weights, as bits, which order as positive floats do.
    largest: BinaryHeap<Reverse<u64>>,
    /// In the second sweep, the greatest weight that is level with the last place.
    level: Option<f64>,
    above: Vec<(K, f64)>,
    tied: BTreeMap<K, f64>,
}

impl<K: Ord + Clone> Ranking<K> {
    /// Whether an outcome with at most this weight and at least this key could still get a place.
    pub fn wants(&self, weight: f64, key: &K) -> bool {
        weight > self.bar
            && self.level.is_none_or(|level| {
                weight > level
                    || self.tied.len() < self.places
                    || self.tied.last_key_value().is_some_and(|(last, _)| key < last)
            })
    }

    pub fn offer(&mut self, key: &K, weight: f64) {
        if !self.wants(weight, key) {
            return;
        }
        match self.level {
            None => {
                self.largest.push(Reverse(weight.to_bits()));
                if self.largest.len() > self.places {
                    self.largest.pop();
                    self.bar = self.last_place();
                }
            }
            Some(level) if weight > level => self.above.push((key.clone(), weight)),
            Some(_) => {
                self.tied.insert(key.clone(), weight);
                if self.tied.len() > self.places {
                    self.tied.pop_last();
                }
            }
        }
    }

    fn last_place(&self) -> f64 {
        self.largest.peek().map_or(f64::INFINITY, |last| f64::from_bits(last.0))
    }
}

/// The heaviest `places` outcomes above `floor`, heaviest first and ties by key.
///
/// `sweep` offers every outcome and is called twice. `noise` is the rounding error of a weight's
/// square root, squared, relative to the greatest weight.
pub(crate) fn heaviest<K: Ord + Clone>(
    places: usize,
    floor: f64,
    noise: f64,
    mut sweep: impl FnMut(&mut Ranking<K>) -> Result<(), Error>,
) -> Result<Vec<(K, f64)>, Error> {
    let mut ranking = Ranking {
        places,
        bar: floor,
        largest: BinaryHeap::new(),
        level: None,
        above: Vec::new(),
        tied: BTreeMap::new(),
    };
    sweep(&mut ranking)?;
    let Some(peak) = ranking.largest.iter().map(|weight| weight.0).max() else {
        return Ok(Vec::new());
    };
    let blur = noise * f64::from_bits(peak);
    let slack = |weight: f64| 2.0 * (weight * blur).sqrt();
    let last = ranking.last_place();
    ranking.bar = (last - slack(last)).max(floor).max(blur);
    ranking.level = Some(last + slack(last));
    sweep(&mut ranking)?;

    let mut ranked = ranking.above;
    ranked.extend(ranking.tied);
    ranked.truncate(places);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut rest = ranked.as_mut_slice();
    while let Some(&(_, first)) = rest.first() {
        let (tied, lighter) =
            rest.split_at_mut(rest.partition_point(|entry| entry.1 >= first - slack(first)));
        tied.sort_by(|a, b| a.0.cmp(&b.0));
        rest = lighter;
    }
    Ok(ranked)
}

/// The heaviest basis states once `qubit` is added to those of `top`, of which it is independent.
pub(crate) fn with_qubit(
    top: &[(u64, f64)],
    qubit: usize,
    chance_of_one: f64,
    places: usize,
    floor: f64,
    noise: f64,
) -> Result<Vec<(u64, f64)>, Error> {
    heaviest(places, floor, noise, |ranking| {
        for &(index, chance) in top {
            ranking.offer(&index, chance * (1.0 - chance_of_one));
            ranking.offer(&(index | 1 << qubit), chance * chance_of_one);
        }
        Ok(())
    })
}
