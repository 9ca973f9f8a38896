//! What is reported of a final state: its largest amplitudes, its Bloch vectors and its Q-sphere.

use super::bits::{mask_of, ones};
use super::layout::{Place, Translation};
use super::measure::{CHUNK, Weights};
use super::row::Real;
use super::state::{BATCH, State};
use crate::meter::Meter;
use crate::{Error, StateSummary, StateViews, parallel, rank};
use num_complex::Complex64;
use std::ops::Range;

/// A probability up to this counts as zero.
const ZERO: f64 = 1e-20;
/// The Q-sphere shows the states that are likelier than this.
pub(crate) const QSPHERE: f64 = 1e-3;

pub(super) struct Summary<'a, T> {
    pub state: &'a State<T>,
    pub weights: &'a Weights,
    /// For each qubit of the circuit, its wire.
    pub wires: &'a [Option<usize>],
    pub meter: &'a Meter<'a>,
}

impl<T: Real> Summary<'_, T> {
    pub fn report(&self, top_k: usize, views: bool) -> Result<StateSummary, Error> {
        let (state, Weights { chunks, total }) = (self.state, self.weights);
        let qubits: Vec<usize> =
            (0..self.wires.len()).filter(|&qubit| self.wires[qubit].is_some()).collect();
        let indices = state.layout.translation(T::LANE_BITS, |wire| Some(qubits[wire]));
        let scale = state.phase / total.sqrt();
        let with_amplitude = |index: u64| {
            let positions =
                ones(index).filter_map(|qubit| state.layout.places[self.wires[qubit]?].position());
            (index, state.at(mask_of(positions)) * scale)
        };

        let mut peaks: Vec<f64> = chunks.iter().map(|chunk| chunk.most).collect();
        let zero = (ZERO * total).max(state.noise() * peaks.iter().copied().fold(0.0, f64::max));
        let mut nonzero = 0;
        for (number, chunk) in chunks.iter().enumerate() {
            if chunk.least > zero {
                nonzero += (state.rows().len().min(CHUNK) * T::LANES) as u64;
            } else if chunk.most > zero {
                self.scan(number, &indices, |_, weight| nonzero += u64::from(weight > zero))?;
            }
        }

        // Each chunk holds an amplitude as large as its peak, which rules out most of the others.
        let mut floor = zero;
        if top_k < peaks.len() {
            floor = floor.max(0.5 * *peaks.select_nth_unstable_by(top_k, |a, b| b.total_cmp(a)).1);
        }
        let top = rank::heaviest(top_k, floor, state.noise(), |ranking| {
            for (number, chunk) in chunks.iter().enumerate() {
                if ranking.wants(chunk.most, &indices.row(number * CHUNK)) {
                    self.scan(number, &indices, |index, weight| ranking.offer(&index, weight))?;
                }
            }
            Ok(())
        })?;
        let top = top.into_iter().map(|(index, _)| with_amplitude(index)).collect();

        let views = if views {
            let qsphere = self
                .heavier_than(QSPHERE * total, &indices)?
                .into_iter()
                .map(with_amplitude)
                .collect();
            Some(StateViews { bloch: self.bloch()?, qsphere })
        } else {
            None
        };
        Ok(StateSummary { nonzero, top, views })
    }

    /// Visits the index and weight of each amplitude in a chunk.
    fn scan(
        &self,
        chunk: usize,
        indices: &Translation,
        mut visit: impl FnMut(u64, f64),
    ) -> Result<(), Error> {
        for (number, row) in self.state.rows().iter().enumerate().skip(chunk * CHUNK).take(CHUNK) {
            let index = indices.row(number);
            (0..T::LANES)
                .for_each(|lane| visit(index | indices.lanes[lane], row.get::<T>(lane).norm_sqr()));
        }
        self.meter.work(CHUNK)
    }

    fn heavier_than(&self, bar: f64, indices: &Translation) -> Result<Vec<u64>, Error> {
        let mut found = Vec::new();
        for (number, _) in
            self.weights.chunks.iter().enumerate().filter(|(_, chunk)| chunk.most > bar)
        {
            self.scan(number, indices, |index, weight| {
                found.extend((weight > bar).then_some(index));
            })?;
        }
        found.sort_unstable();
        Ok(found)
    }

    fn bloch(&self) -> Result<Vec<[f64; 3]>, Error> {
        // A batch stays in the cache while every index bit is summed over it.
        let sum = |batch: Range<usize>| {
            self.meter.work(batch.len() * self.state.layout.width)?;
            Ok((0..self.state.layout.width)
                .map(|position| self.bloch_sums(batch.clone(), position))
                .collect())
        };
        let add = |a: Vec<[f64; 3]>, b: Vec<[f64; 3]>| {
            a.iter().zip(b).map(|(a, b)| [0, 1, 2].map(|axis| a[axis] + b[axis])).collect()
        };
        let sums = parallel::reduce(0..self.state.rows().len(), BATCH, &sum, &add)?;
        let vector = |wire: &Option<usize>| match wire.map(|wire| self.state.layout.places[wire]) {
            Some(Place::At(position)) => {
                sums[usize::from(position)].map(|sum| sum / self.weights.total)
            }
            Some(Place::Known(true)) => [0.0, 0.0, -1.0],
            Some(Place::Known(false)) | None => [0.0, 0.0, 1.0],
        };
        Ok(self.wires.iter().map(vector).collect())
    }

    /// What the pairs that differ in one index bit, and begin in `batch`, add to its X, Y and Z.
    fn bloch_sums(&self, batch: Range<usize>, position: usize) -> [f64; 3] {
        let rows = self.state.rows();
        let (lane_bit, row_bit) = ((1 << position) % T::LANES, (1 << position) / T::LANES);
        // A sum for each lane, so that the loop can be vectorised.
        let mut sums = [[0.0; 16]; 3];
        let mut add = |lane: usize, zero: Complex64, one: Complex64| {
            let coherence = zero.conj() * one;
            sums[0][lane] += 2.0 * coherence.re;
            sums[1][lane] += 2.0 * coherence.im;
            sums[2][lane] += zero.norm_sqr() - one.norm_sqr();
        };
        for row in batch.filter(|row| row & row_bit == 0) {
            let (zeros, ones) = (&rows[row], &rows[row | row_bit]);
            if lane_bit == 0 {
                (0..T::LANES).for_each(|lane| add(lane, zeros.get::<T>(lane), ones.get::<T>(lane)));
            } else {
                for lane in (0..T::LANES).filter(|lane| lane & lane_bit == 0) {
                    add(lane, zeros.get::<T>(lane), ones.get::<T>(lane | lane_bit));
                }
            }
        }
        sums.map(|lanes| lanes.iter().sum())
    }
}
