//! The means of observables over the paths that shots took.

use crate::noise::Mean;
use crate::{Estimate, Observable};
use std::f64::consts::FRAC_1_SQRT_2;

pub(super) struct Means {
    means: Vec<Mean>,
    /// Whether some possible path was taken by no shot.
    pub missed_a_path: bool,
}

impl Means {
    pub fn new(observables: usize) -> Self {
        Self { means: vec![Mean::default(); observables], missed_a_path: false }
    }

    pub fn add(&mut self, values: &[f64], shots: u64) {
        for (mean, &value) in self.means.iter_mut().zip(values) {
            mean.add(value, shots as f64);
        }
    }

    /// A missed path counts as one more shot that is far from the mean, where [`Mean`] counts two, so
    /// that luck never makes an estimate look exact.
    pub fn estimates(&self, observables: &[Observable]) -> Vec<Estimate> {
        let estimate = |(mean, observable): (&Mean, &Observable)| {
            let varying = observable.terms.iter().filter(|term| !term.factors.is_empty());
            let reach: f64 = varying.map(|term| term.weight.abs()).sum();
            mean.estimate(if self.missed_a_path { reach * FRAC_1_SQRT_2 } else { 0.0 })
        };
        self.means.iter().zip(observables).map(estimate).collect()
    }
}
