//! Gathers what groups of shots end with, and writes keys.

use super::band::xor;
use super::condition::combine;
use super::expect::observe;
use super::frames::pass;
use super::lanes::count;
use super::memory::Room;
use super::plan::{Act, Plan};
use super::shots::Group;
use super::tableau::z_row;
use crate::meter::Meter;
use crate::noise::Mean;
use crate::walk::{Bits, merge};
use crate::{Error, Estimate, Observable};

pub(super) struct Tally<'p> {
    plan: &'p Plan<'p>,
    observables: &'p [Observable],
    /// Whether there is one state without noise to compare the shots with.
    has_ideal: bool,
    room: &'p Room,
    meter: &'p Meter<'p>,
    keys: Vec<(Bits, u64)>,
    /// How many were left when equal keys were last merged.
    merged: usize,
    means: Vec<Mean>,
    /// Of 1 for each shot whose errors left the state as it would have been, and 0 for the others.
    fidelity: Mean,
}

impl<'p> Tally<'p> {
    pub fn new(
        plan: &'p Plan<'p>,
        observables: &'p [Observable],
        has_ideal: bool,
        room: &'p Room,
        meter: &'p Meter<'p>,
    ) -> Self {
        let (keys, merged, fidelity) = Default::default();
        let means = vec![Mean::default(); observables.len()];
        Self { plan, observables, has_ideal, room, meter, keys, merged, means, fidelity }
    }

    pub fn add(&mut self, mut group: Group) -> Result<(), Error> {
        let &mut Self { plan, meter, .. } = self;
        let program = &plan.program;
        let mut keys = group.readings(&plan.shown, meter)?;
        for (row, &bit) in program.reported.iter().enumerate() {
            xor(keys.row_mut(row), group.memories.bits.row(bit));
        }
        for (word, &wanted) in group.live.iter().enumerate().filter(|&(_, &wanted)| wanted != 0) {
            meter.work(256 + plan.shown.len())?;
            self.keys.extend(keys.read(word, wanted).into_iter().map(|key| (key, 1)));
            if self.keys.len() > 4 * self.merged + 256 {
                self.merge()?;
            }
        }
        for (observable, mean) in self.observables.iter().zip(&mut self.means) {
            observe(&group, observable, program, meter, mean)?;
        }
        if !self.has_ideal {
            return Ok(());
        }

        // Taken back to the start, a frame is harmless if it flips no wire.
        for acts in plan.acts().rev() {
            acts.iter().rev().filter_map(Act::row_op).for_each(|op| pass(&mut group.frames, op));
            meter.work(acts.len() * (1 + group.live.len() / 32))?;
        }
        let flips = (0..program.n_wires()).map(|wire| group.frames.row(z_row(wire)));
        let shots = count(&group.live);
        let unharmed = flips.fold(group.live, |rest, flips| combine(rest, flips, |a, b| a & !b));
        self.fidelity.add(1.0, count(&unharmed) as f64);
        self.fidelity.add(0.0, (shots - count(&unharmed)) as f64);
        Ok(())
    }

    pub fn expectations(&self) -> Vec<Estimate> {
        self.means.iter().zip(self.observables).map(|(mean, sum)| mean.of_observable(sum)).collect()
    }

    pub fn fidelity(&self) -> Estimate {
        self.fidelity.of_chance()
    }

    fn merge(&mut self) -> Result<(), Error> {
        merge(&mut self.keys);
        self.merged = self.keys.len();
        self.room.check_keys(self.merged as u64)
    }

    pub fn counts(mut self) -> Result<Vec<(String, u64)>, Error> {
        self.merge()?;
        spell(self.keys, self.plan.shown.len(), self.meter, 0.0)
    }
}

/// Writes outcomes of `width` bits as keys, which is `share` of the run's progress.
pub(super) fn spell<T>(
    outcomes: Vec<(Bits, T)>,
    width: usize,
    meter: &Meter,
    share: f64,
) -> Result<Vec<(String, T)>, Error> {
    let (mut digits, share) = (vec![[0; 8]; 8 * width.div_ceil(64)], share / outcomes.len() as f64);
    let spell = |(outcome, value): (Bits, T)| {
        for (digits, word) in digits.chunks_exact_mut(8).zip(outcome.0.iter().rev()) {
            for (digits, byte) in digits.iter_mut().zip(word.to_be_bytes()) {
                // The product repeats the byte so that each bit is once at the top of a byte.
                let bits = u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7;
                *digits = (bits & 0x0101_0101_0101_0101 | 0x3030_3030_3030_3030).to_le_bytes();
            }
        }
        meter.advance(4 + width / 32, share)?;
        let key = digits.as_flattened()[8 * digits.len() - width..].to_vec();
        Ok((String::from_utf8(key).expect("digits are ASCII"), value))
    };
    outcomes.into_iter().map(spell).collect()
}
