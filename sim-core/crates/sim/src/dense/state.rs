//! The amplitudes themselves, and what is done to them outside a plan.

use super::bits::low;
use super::buffer::Buffer;
use super::kernels::exchange;
use super::layout::{Layout, Place, Translation};
use super::row::{Real, Row};
use crate::Error;
use crate::meter::Meter;
use num_complex::Complex64;
use std::marker::PhantomData;

/// The rows handled between two looks at the meter, and the least that a thread is given.
pub(super) const BATCH: usize = 1 << 12;

/// The true amplitudes are the stored ones, normalised and multiplied by `phase`.
pub(crate) struct State<T> {
    pub(super) buffer: Buffer,
    pub(super) layout: Layout,
    pub(super) phase: Complex64,
    /// The length of the stored vector, near enough to keep it within the range of the floats.
    pub(super) length: f64,
    /// How many steps have rounded it.
    pub(super) steps: u64,
    precision: PhantomData<T>,
}

impl<T: Real> State<T> {
    /// All wires at 0, with room for indices of `width` bits.
    pub(super) fn new(wires: usize, width: usize) -> Result<Self, Error> {
        let mut state = Self {
            buffer: Buffer::with_capacity(1 << (width - T::LANE_BITS))?,
            layout: Layout { places: vec![Place::Known(false); wires], width: T::LANE_BITS },
            phase: Complex64::ONE,
            length: 1.0,
            steps: 0,
            precision: PhantomData,
        };
        state.restart();
        Ok(state)
    }

    pub(super) fn restart(&mut self) {
        self.layout.places.fill(Place::Known(false));
        self.layout.width = T::LANE_BITS;
        (self.phase, self.length, self.steps) = (Complex64::ONE, 1.0, 0);
        self.buffer.rows_mut(1)[0] = Row::from_fn::<T>(|lane| f64::from(lane == 0).into());
    }

    fn n_rows(&self) -> usize {
        1 << (self.layout.width - T::LANE_BITS)
    }

    pub(super) fn rows(&self) -> &[Row] {
        self.buffer.rows(self.n_rows())
    }

    pub(super) fn at(&self, index: u64) -> Complex64 {
        self.rows()[(index >> T::LANE_BITS) as usize].get::<T>((index & low(T::LANE_BITS)) as usize)
    }

    /// Numbers amplitudes so that bit `j` is the value of `wires[j]`.
    pub(super) fn outcomes(&self, wires: &[usize]) -> Translation {
        self.layout
            .translation(T::LANE_BITS, |wire| wires.iter().position(|&listed| listed == wire))
    }

    /// The squared distance by which rounding may have moved the normalised state.
    pub(super) fn noise(&self) -> f64 {
        (4.0 * T::EPSILON * T::EPSILON * (self.steps + 16) as f64).max(1e-22)
    }

    pub(super) fn copy_from(&mut self, other: &Self, meter: &Meter) -> Result<(), Error> {
        self.layout.clone_from(&other.layout);
        (self.phase, self.length, self.steps) = (other.phase, other.length, other.steps);
        let rows = self.buffer.rows_mut(other.n_rows());
        for (to, from) in rows.chunks_mut(BATCH).zip(other.rows().chunks(BATCH)) {
            to.copy_from_slice(from);
            meter.work(to.len())?;
        }
        Ok(())
    }

    /// Notes that the stored vector's length changed by a factor, and scales it if it is far from 1.
    pub(super) fn lengthen(&mut self, factor: f64, meter: &Meter) -> Result<(), Error> {
        self.length *= factor;
        if (1e-3..1e9).contains(&self.length) {
            return Ok(());
        }
        // A power of two rounds nothing.
        let scale = libm::scalbn(1.0, -libm::ilogb(self.length));
        self.length *= scale;
        for batch in self.buffer.rows_mut(self.n_rows()).chunks_mut(BATCH) {
            for part in bytemuck::cast_slice_mut::<_, T>(batch) {
                *part = T::round((*part).into() * scale);
            }
            meter.work(batch.len())?;
        }
        Ok(())
    }

    /// Keeps the half in which `wire` is `outcome`, and takes the wire out of the state.
    pub(super) fn collapse(
        &mut self,
        wire: usize,
        outcome: bool,
        meter: &Meter,
    ) -> Result<(), Error> {
        let place = std::mem::replace(&mut self.layout.places[wire], Place::Known(outcome));
        let Some(position) = place.position() else { return Ok(()) };
        // The highest bit of the index takes the wire's position. A lone row borrows a vacant one.
        if self.n_rows() == 1 {
            self.layout.width += 1;
            self.buffer.rows_mut(2)[1] = Row::ZERO;
        }
        let half = self.n_rows() / 2;
        self.layout.width -= 1;
        let top = Some(self.layout.width);
        if let Some(place) = self.layout.places.iter_mut().find(|place| place.position() == top) {
            *place = Place::At(position as u8);
        }

        let (lower, upper) = self.buffer.rows_mut(2 * half).split_at_mut(half);
        for start in (0..half).step_by(BATCH) {
            let batch = start..half.min(start + BATCH);
            meter.work(batch.len())?;
            match position.checked_sub(T::LANE_BITS).map(|bit| 1 << bit) {
                Some(bit) if bit < half => {
                    let kept = if outcome { bit } else { 0 };
                    for row in batch {
                        lower[row] = if row & bit == 0 {
                            lower[row | kept]
                        } else {
                            upper[row & !bit | kept]
                        };
                    }
                }
                row_bit => {
                    if row_bit.is_none() {
                        exchange::<T>(
                            &mut lower[batch.clone()],
                            &mut upper[batch.clone()],
                            position,
                        );
                    }
                    if outcome {
                        lower[batch.clone()].copy_from_slice(&upper[batch]);
                    }
                }
            }
        }
        Ok(())
    }

    /// Visits every stored amplitude with its number.
    pub(super) fn for_each(
        &self,
        numbers: &Translation,
        meter: &Meter,
        mut visit: impl FnMut(u64, Complex64),
    ) -> Result<(), Error> {
        let vacant = !self.layout.occupied();
        for (batch, rows) in self.rows().chunks(BATCH).enumerate() {
            meter.work(4 * rows.len())?;
            for (index, row) in (batch * BATCH..).zip(rows) {
                let number = numbers.row(index);
                for lane in
                    (0..T::LANES).filter(|lane| (index << T::LANE_BITS | lane) as u64 & vacant == 0)
                {
                    visit(number | numbers.lanes[lane], row.get::<T>(lane));
                }
            }
        }
        Ok(())
    }

    /// The magnitude of the overlap with a fixed vector of scrambled entries.
    pub(super) fn fingerprint(&self, meter: &Meter) -> Result<f64, Error> {
        let (mut overlap, mut total) = (Complex64::ZERO, 0.0);
        self.for_each(&self.layout.translation(T::LANE_BITS, Some), meter, |number, amplitude| {
            let mixed = (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            overlap += amplitude
                * Complex64::new(f64::from((mixed >> 32) as i32), f64::from((mixed >> 8) as i32));
            total += amplitude.norm_sqr();
        })?;
        Ok((overlap.norm_sqr() / total).sqrt() / f64::from(u32::MAX))
    }

    /// Whether the states are equal up to rounding and a global phase, with the same wires known.
    pub(super) fn equals(&self, other: &Self, meter: &Meter) -> Result<bool, Error> {
        let mut places = self.layout.places.iter().zip(&other.layout.places);
        if !places.all(|pair| matches!(pair, (Place::At(_), Place::At(_))) || pair.0 == pair.1) {
            return Ok(false);
        }
        let there =
            self.layout.translation(T::LANE_BITS, |wire| other.layout.places[wire].position());
        let (mut overlap, mut total) = (Complex64::ZERO, 0.0);
        self.for_each(&there, meter, |index, amplitude| {
            overlap += amplitude.conj() * other.at(index);
            total += amplitude.norm_sqr();
        })?;
        // One minus the fidelity would lose half the digits, so the difference is summed directly.
        let (ratio, mut distance) = (overlap / total, 0.0);
        self.for_each(&there, meter, |index, amplitude| {
            distance += (amplitude * ratio - other.at(index)).norm_sqr();
        })?;
        Ok(distance <= self.noise().max(other.noise()) * ratio.norm_sqr() * total)
    }
}
