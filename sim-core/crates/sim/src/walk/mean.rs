//! The means of observables over the paths that shots took.

use crate::{Estimate, Observable};

pub(super) struct Means {
    shots: f64,
    /// For each observable, the mean and the sum of the squared distances from it.
    sums: Vec<[f64; 2]>,
    /// Whether some possible path was taken by no shot.
    pub missed_a_path: bool,
}

impl Means {
    pub fn new(observables: usize) -> Self {
        Self { shots: 0.0, sums: vec![[0.0; 2]; observables], missed_a_path: false }
    }

    pub fn add(&mut self, values: &[f64], shots: u64) {
        let share = shots as f64 / (self.shots + shots as f64);
        for ([mean, scatter], value) in self.sums.iter_mut().zip(values) {
            let step = value - *mean;
            *scatter += step * step * share * self.shots;
            *mean += step * share;
        }
        self.shots += shots as f64;
    }

    /// A missed path counts as one more shot that is far from the mean, so that luck never makes an
    /// estimate look exact.
    pub fn estimates(&self, observables: &[Observable]) -> Vec<Estimate> {
        let estimate = |(&[value, scatter], observable): (&[f64; 2], &Observable)| {
            let varying = observable.terms.iter().filter(|term| !term.factors.is_empty());
            let reach: f64 = varying.map(|term| term.weight.abs()).sum();
            let unseen = if self.missed_a_path { reach * reach } else { 0.0 };
            Estimate { value, stderr: (scatter + unseen).sqrt() / self.shots }
        };
        self.sums.iter().zip(observables).map(estimate).collect()
    }
}
