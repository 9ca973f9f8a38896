//! The likeliest basis states once every qubit may have flipped.

use super::StateVector;
use super::bits::ones;
use super::layout::Place;
use super::row::{Real, Row};
use super::state::BATCH;
use crate::{Error, rank};

/// A probability up to this counts as zero.
const ZERO: f64 = 1e-20;

impl<T: Real> StateVector<'_, T> {
    /// `flips` are the chances that 0 becomes 1 and that 1 becomes 0. The probabilities take the
    /// place of the real parts, so they need no memory of their own. There are at most 63 qubits.
    pub fn blurred_top(mut self, flips: [f64; 2], top_k: usize) -> Result<Vec<(u64, f64)>, Error> {
        let (total, meter, noise) = (self.weights()?.total, self.meter, self.state.noise());
        let (n_rows, occupied) = (self.state.rows().len(), self.state.layout.occupied());
        let rows = self.state.buffer.rows_mut(n_rows);
        let (near, far): (Vec<_>, Vec<_>) =
            ones(occupied).partition(|position| 1 << position < BATCH * T::LANES);
        for batch in rows.chunks_mut(BATCH) {
            meter.work(batch.len() * near.len())?;
            for row in &mut *batch {
                *row = Row::from_fn::<T>(|lane| {
                    (row.get::<T>(lane as usize).norm_sqr() / total).into()
                });
            }
            for &position in &near {
                blur::<T>(batch, position, flips);
            }
        }
        for position in far {
            for part in rows.chunks_mut(2 << (position - T::LANE_BITS)) {
                let (zeros, ones) = part.split_at_mut(part.len() / 2);
                for (zeros, ones) in zeros.chunks_mut(BATCH).zip(ones.chunks_mut(BATCH)) {
                    meter.work(BATCH)?;
                    mix_rows::<T>(zeros, ones, flips);
                }
            }
        }

        let places: Vec<_> = (0..self.program.wires().len()).map(|q| self.place(q)).collect();
        let indices = self.state.layout.translation(T::LANE_BITS, |wire| {
            let qubit = self.program.wires().iter().position(|&other| other == Some(wire));
            qubit.filter(|&qubit| places[qubit].position().is_some())
        });
        let mut top = rank::heaviest(top_k, ZERO, noise, |ranking| {
            for (number, row) in self.state.rows().iter().enumerate() {
                if number % BATCH == 0 {
                    meter.work(BATCH)?;
                }
                for (lane, &chance) in row.parts::<T>().0.iter().enumerate() {
                    if ranking.wants(chance.into(), &0) {
                        ranking.offer(&(indices.row(number) | indices.lanes[lane]), chance.into());
                    }
                }
            }
            Ok(())
        })?;
        // A qubit outside the state is independent of the rest.
        for (qubit, place) in places.into_iter().enumerate() {
            let Place::Known(one) = place else { continue };
            let chance_of_one = if one { 1.0 - flips[1] } else { flips[0] };
            top = rank::with_qubit(&top, qubit, chance_of_one, top_k, ZERO, noise)?;
        }
        Ok(top)
    }
}

fn blur<T: Real>(rows: &mut [Row], position: usize, flips: [f64; 2]) {
    if let Some(bit) = position.checked_sub(T::LANE_BITS) {
        for part in rows.chunks_mut(2 << bit) {
            let (zeros, ones) = part.split_at_mut(1 << bit);
            mix_rows::<T>(zeros, ones, flips);
        }
    } else {
        for part in rows.iter_mut().flat_map(|row| row.parts_mut::<T>().0.chunks_mut(2 << position))
        {
            let (zeros, ones) = part.split_at_mut(1 << position);
            mix(zeros, ones, flips);
        }
    }
}

fn mix_rows<T: Real>(zeros: &mut [Row], ones: &mut [Row], flips: [f64; 2]) {
    for (zeros, ones) in zeros.iter_mut().zip(ones) {
        mix(zeros.parts_mut::<T>().0, ones.parts_mut::<T>().0, flips);
    }
}

/// Moves chance between outcomes that differ in one bit.
#[inline]
pub(crate) fn mix<T: Real>(zeros: &mut [T], ones: &mut [T], [up, down]: [f64; 2]) {
    for (zero, one) in zeros.iter_mut().zip(ones) {
        let (stays, falls): (f64, f64) = ((*zero).into(), (*one).into());
        *zero = T::round(stays * (1.0 - up) + falls * down);
        *one = T::round(stays * up + falls * (1.0 - down));
    }
}
