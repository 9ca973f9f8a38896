//! The fidelity of one trajectory.

use super::frame::{Frame, X, Z};
use crate::meter::Meter;
use crate::{Error, parallel};
use num_complex::Complex64;
use std::ops::Range;

/// The amplitudes that are skipped together if all are negligible.
const BLOCK: usize = 64;
const NEGLIGIBLE: f64 = 1e-24;
/// The blocks that a thread is given.
const BATCH: usize = 1 << 11;

/// Normalised amplitudes by the values of the wires. A sparse state costs only its support.
pub(super) struct Support<'a> {
    amplitudes: &'a [Complex64],
    block: usize,
    starts: Vec<usize>,
}

impl<'a> Support<'a> {
    pub fn new(amplitudes: &'a [Complex64]) -> Self {
        let block = amplitudes.len().min(BLOCK);
        let matters = |start: &usize| {
            amplitudes[*start..][..block].iter().any(|entry| entry.norm_sqr() > NEGLIGIBLE)
        };
        let starts = (0..amplitudes.len()).step_by(block).filter(matters).collect();
        Self { amplitudes, block, starts }
    }

    pub fn len(&self) -> usize {
        self.starts.len() * self.block
    }

    /// Each with the index of its first amplitude.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, &[Complex64])> {
        self.starts.iter().map(|&start| (start, &self.amplitudes[start..][..self.block]))
    }

    /// The fidelity against `ideal` of this state under `frame`.
    pub fn fidelity(&self, frame: Frame, ideal: &[Complex64], meter: &Meter) -> Result<f64, Error> {
        let [flips, signs] = [X, Z].map(|pauli| frame.wires_with(pauli));
        let sign = |index: usize| if (index & signs).count_ones() % 2 == 1 { -1.0 } else { 1.0 };
        let lanes: Vec<f64> = (0..self.block).map(sign).collect();
        let (near, far) = (flips % self.block, flips - flips % self.block);
        let sum = |batch: Range<usize>| {
            meter.work(batch.len() * self.block / 8 + 32)?;
            let mut overlap = Complex64::ZERO;
            for &start in &self.starts[batch] {
                let own = &self.amplitudes[start..][..self.block];
                let partners = &ideal[start ^ far..][..self.block];
                // Sums that keep the parts apart need no shuffles.
                let mut sums = [Complex64::ZERO; 2];
                for (lane, (amplitude, sign)) in own.iter().zip(&lanes).enumerate() {
                    let (signed, partner) = (amplitude * sign, partners[lane ^ near]);
                    sums[0] += signed * partner.re;
                    sums[1] += signed * partner.im;
                }
                overlap += (sums[0] - Complex64::I * sums[1]) * sign(start);
            }
            Ok(overlap)
        };
        let overlap = parallel::reduce(0..self.starts.len(), BATCH, &sum, &|a, b| a + b)?;
        Ok(overlap.norm_sqr().min(1.0))
    }
}
