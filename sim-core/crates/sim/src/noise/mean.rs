//! Means over trajectories, with their standard errors.

use crate::{Error, Estimate, Observable};

/// A rare error may never be drawn. The variance counts this many more trajectories that are as far
/// from the mean as one could be, so it is never zero by luck.
const UNSEEN: f64 = 2.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Mean {
    count: f64,
    value: f64,
    /// The sum of the squared distances from the mean.
    scatter: f64,
    /// The variance of the total that comes of looking at only some of the trajectories.
    doubt: f64,
}

impl Mean {
    /// Adds `count` trajectories with one value.
    pub fn add(&mut self, value: f64, count: f64) {
        self.merge(Self { count, value, ..Self::default() });
    }

    pub fn merge(&mut self, other: Self) {
        if other.count > 0.0 {
            let (step, share) =
                (other.value - self.value, other.count / (self.count + other.count));
            self.scatter += other.scatter + step * step * share * self.count;
            self.value += step * share;
            self.count += other.count;
            self.doubt += other.doubt;
        }
    }

    /// `reach` is how far from the mean a trajectory could be.
    pub fn estimate(&self, reach: f64) -> Estimate {
        let variance = self.scatter + self.doubt + UNSEEN * reach * reach;
        Estimate { value: self.value, stderr: variance.sqrt() / self.count }
    }

    /// For values between 0 and 1.
    pub fn of_chance(&self) -> Estimate {
        self.estimate(self.value.max(1.0 - self.value))
    }

    /// An unseen error is taken to undo the mean, and to leave terms that add up as at random.
    pub fn of_observable(&self, observable: &Observable) -> Estimate {
        let (mut constant, mut squares) = (0.0, 0.0);
        for term in &observable.terms {
            if term.factors.is_empty() {
                constant += term.weight;
            } else {
                squares += term.weight * term.weight;
            }
        }
        self.estimate((self.value - constant).abs() + squares.sqrt())
    }
}

/// Each different key with the number of times that it comes.
pub(super) fn tally<K: Ord + Clone>(mut keys: Vec<K>) -> Vec<(K, f64)> {
    keys.sort_unstable();
    keys.chunk_by(K::eq).map(|same| (same[0].clone(), same.len() as f64)).collect()
}

/// The kinds of some trajectories, where looking at a kind is dear: the commonest kind, and of the
/// other trajectories all or a random sample.
pub(super) struct Kinds<K> {
    commonest: (K, f64),
    sample: Vec<(K, f64)>,
    /// How many trajectories each one in the sample stands for.
    scale: f64,
}

impl<K: Ord + Clone> Kinds<K> {
    /// `keys` are in random order, and there is at least one. A look costs `cost` amplitudes.
    pub fn new(keys: &[K], cost: usize) -> Self {
        let most = ((1 << 28) / cost.max(1)).max(32);
        let mut sample = tally(keys.to_vec());
        let first = (0..sample.len()).max_by_key(|&i| sample[i].1 as u64).unwrap_or(0);
        let (commonest, mut scale) = (sample.remove(first), 1.0);
        if sample.len() > most {
            let others = keys.iter().filter(|key| **key != commonest.0);
            sample = tally(others.take(most).cloned().collect());
            scale = (keys.len() as f64 - commonest.1) / most as f64;
        }
        Self { commonest, sample, scale }
    }

    /// Each kind with the number of trajectories that it stands for.
    pub fn iter(&self) -> impl Iterator<Item = (&K, f64)> {
        let others = self.sample.iter().map(|(key, count)| (key, count * self.scale));
        others.chain([(&self.commonest.0, self.commonest.1)])
    }

    /// Of a value between 0 and 1.
    pub fn mean(&self, mut value: impl FnMut(&K) -> Result<f64, Error>) -> Result<Mean, Error> {
        let mut mean = Mean::default();
        for (key, count) in &self.sample {
            mean.add(value(key)?, *count);
        }
        mean.doubt = (mean.scatter + 1.0) * self.scale * (self.scale - 1.0);
        mean.scatter *= self.scale;
        mean.count *= self.scale;
        mean.add(value(&self.commonest.0)?, self.commonest.1);
        Ok(mean)
    }
}
