//! Turns an engine's keys into those that are read: each qubit may flip, then each reading may err.

use super::finals::Finals;
use crate::meter::Meter;
use crate::walk::{NEGLIGIBLE, Random};
use crate::{Distribution, Error, Noise, rank};
use rand::RngExt;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// An exact distribution is worked out over at most two to this power outcomes.
pub const MAX_NOISY_DISTRIBUTION_BITS: usize = 20;

/// Each pair is the chance that 0 becomes 1, and that 1 becomes 0.
pub(super) struct Flips<'a> {
    finals: &'a Finals,
    of_qubits: [f64; 2],
    of_readings: Vec<[f64; 2]>,
}

/// Shots by key.
#[derive(Default)]
pub(super) struct Tally(HashMap<Vec<u8>, u64>);

impl Tally {
    fn add(&mut self, key: &[u8], shots: u64) {
        if let Some(count) = self.0.get_mut(key) {
            *count += shots;
        } else {
            self.0.insert(key.to_vec(), shots);
        }
    }

    pub fn sorted(self) -> Vec<(String, u64)> {
        let mut counts: Vec<_> = self.0.into_iter().map(|(key, n)| (text(key), n)).collect();
        counts.sort_unstable();
        counts
    }
}

fn text(key: Vec<u8>) -> String {
    String::from_utf8(key).expect("digits are ASCII")
}

/// The commonest keys with their shares of the shots, ties by key.
pub fn commonest(counts: &[(String, u64)], top_k: usize) -> Vec<(String, f64)> {
    let shots: u64 = counts.iter().map(|(_, count)| count).sum();
    let mut order: Vec<_> = counts.iter().collect();
    order.sort_by_key(|(_, count)| Reverse(*count));
    let share = |(key, count): &(String, u64)| (key.clone(), *count as f64 / shots as f64);
    order.into_iter().take(top_k).map(share).collect()
}

/// Skips from one bit that may flip to the next, so that the others take no random number.
struct Skipper {
    chance: f64,
    /// How many bits come before the next.
    gap: u64,
}

impl Skipper {
    fn new(chances: &[f64], random: &mut Random) -> Self {
        let mut skipper = Self { chance: chances.iter().copied().fold(0.0, f64::max), gap: 0 };
        skipper.gap = if skipper.chance > 0.0 { skipper.draw(random) } else { u64::MAX };
        skipper
    }

    fn draw(&self, random: &mut Random) -> u64 {
        (libm::log(1.0 - random.random::<f64>()) / libm::log1p(-self.chance)) as u64
    }

    /// Gives the work done.
    fn flip(
        &mut self,
        digits: &mut [u8],
        chances: impl Fn(usize) -> [f64; 2],
        random: &mut Random,
    ) -> usize {
        let mut work = 0;
        while self.gap < digits.len() as u64 {
            let at = self.gap as usize;
            let chance = chances(at)[usize::from(digits[at] & 1)];
            digits[at] ^= u8::from(random.random::<f64>() * self.chance < chance);
            self.gap = self.draw(random).saturating_add(self.gap + 1);
            work += 3;
        }
        self.gap -= digits.len() as u64;
        work
    }
}

impl<'a> Flips<'a> {
    pub fn new(finals: &'a Finals, noise: &Noise, of_qubits: [f64; 2]) -> Self {
        let chances = finals.readings.iter().map(|one| noise.readout(one.qubit, usize::MAX));
        Self { finals, of_qubits, of_readings: chances.collect() }
    }

    /// The counts as they are read. `states` gets the values of the qubits before they are read.
    pub fn counts(
        &self,
        counts: Vec<(String, u64)>,
        mut states: Option<&mut Tally>,
        random: &mut Random,
        meter: &Meter,
    ) -> Result<Vec<(String, u64)>, Error> {
        let Finals { bits, readings, width, .. } = self.finals;
        let share = 1.0 / counts.iter().map(|(_, count)| count).sum::<u64>() as f64;
        let mut on_qubits = Skipper::new(&self.of_qubits, random);
        let mut on_readings = Skipper::new(self.of_readings.as_flattened(), random);
        let sources: Vec<_> = readings.iter().map(|reading| reading.source).collect();
        let columns = self.columns();
        let (mut values, mut read) = (vec![0; bits.len()], vec![0; readings.len()]);
        let mut tally = Tally::default();
        for (key, mut shots) in counts {
            let (clean, rest) = key.as_bytes().split_at(bits.len());
            let mut key = self.template(rest);
            while shots > 0 {
                // The shots before the next flip are all alike.
                let spared = |skipper: &Skipper, bits: usize| skipper.gap / bits.max(1) as u64;
                let alike = spared(&on_qubits, values.len()).min(spared(&on_readings, read.len()));
                let alike = alike.clamp(1, shots);
                on_qubits.gap -= (alike - 1) * values.len() as u64;
                on_readings.gap -= (alike - 1) * read.len() as u64;

                values.copy_from_slice(clean);
                let mut work = on_qubits.flip(&mut values, |_| self.of_qubits, random);
                read.iter_mut().zip(&sources).for_each(|(digit, &at)| *digit = values[at]);
                work += on_readings.flip(&mut read, |at| self.of_readings[at], random);
                for &(column, reading) in &columns {
                    key[column] = read[reading];
                }
                tally.add(&key, alike);
                if let Some(states) = &mut states {
                    states.add(&values, alike);
                }
                shots -= alike;
                meter.advance(8 + work + width / 4, alike as f64 * share)?;
            }
        }
        Ok(tally.sorted())
    }

    /// The characters of a key that readings give, each with its reading.
    fn columns(&self) -> Vec<(usize, usize)> {
        let readings = self.finals.readings.iter().enumerate();
        readings.flat_map(|(at, one)| one.columns.iter().map(move |&column| (column, at))).collect()
    }

    fn template(&self, rest: &[u8]) -> Vec<u8> {
        if rest.is_empty() { vec![b'0'; self.finals.width] } else { rest.to_vec() }
    }

    /// How many of the engine's outcomes [`Flips::distribution`] has to be given.
    pub fn outcomes_needed(&self) -> Result<usize, Error> {
        self.check_size(1)?;
        let bits = self.finals.bits.len();
        Ok(if self.finals.measures_earlier {
            (1 << MAX_NOISY_DISTRIBUTION_BITS) + 1
        } else {
            1 << bits
        })
    }

    fn check_size(&self, tables: usize) -> Result<(), Error> {
        let bits = self.finals.bits.len().max(self.finals.readings.len());
        if bits + tables.next_power_of_two().ilog2() as usize <= MAX_NOISY_DISTRIBUTION_BITS {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "under noise an exact distribution covers at most {MAX_NOISY_DISTRIBUTION_BITS} \
             measured bits; leave out exact_distribution and use the sampled counts"
        )))
    }

    /// The likeliest keys as they are read, given all the engine's outcomes.
    pub fn distribution(
        &self,
        ideal: &Distribution,
        top_k: usize,
        meter: &Meter,
    ) -> Result<Distribution, Error> {
        let (bits, mut columns) = (self.finals.bits.len(), self.columns());
        // For each value of the other bits, the chances of the values of the qubits.
        let mut tables = BTreeMap::new();
        for (key, chance) in &ideal.top {
            let (values, rest) = key.as_bytes().split_at(bits);
            let index =
                values.iter().rev().fold(0, |high, digit| 2 * high + usize::from(digit & 1));
            let mut rest = self.template(rest);
            for &(column, _) in &columns {
                rest[column] = b'0';
            }
            tables.entry(rest).or_insert_with(|| vec![0.0; 1 << bits])[index] += chance;
            self.check_size(tables.len())?;
        }
        if ideal.top.len() > 1 << MAX_NOISY_DISTRIBUTION_BITS {
            self.check_size(ideal.top.len())?;
        }
        for table in tables.values_mut() {
            meter.work(table.len() * bits)?;
            (0..bits).for_each(|bit| blur(table, bit, self.of_qubits));
            let mut read = vec![0.0; 1 << self.of_readings.len()];
            for (values, chance) in table.iter().enumerate() {
                let digits = self.finals.readings.iter().rev().map(|one| values >> one.source & 1);
                read[digits.fold(0, |high, digit| 2 * high + digit)] += chance;
            }
            self.of_readings.iter().enumerate().for_each(|(bit, &one)| blur(&mut read, bit, one));
            *table = read;
        }
        columns.sort_unstable();
        let top = rank::heaviest(top_k, NEGLIGIBLE, 1e-22, |ranking| {
            for (rest, table) in &tables {
                meter.work(4 * table.len())?;
                let mut key = rest.clone();
                for (read, &chance) in table.iter().enumerate() {
                    for &(column, reading) in &columns {
                        key[column] = b'0' + (read >> reading & 1) as u8;
                    }
                    ranking.offer(&key, chance);
                }
            }
            Ok(())
        })?;
        let lost = 1.0 - ideal.top.iter().map(|(_, chance)| chance).sum::<f64>();
        Ok(Distribution {
            top: top.into_iter().map(|(key, chance)| (text(key), chance)).collect(),
            missing: if lost > ideal.missing + NEGLIGIBLE { lost } else { ideal.missing },
        })
    }
}

fn blur(chances: &mut [f64], bit: usize, flips: [f64; 2]) {
    for part in chances.chunks_mut(2 << bit) {
        let (zeros, ones) = part.split_at_mut(1 << bit);
        crate::dense::mix(zeros, ones, flips);
    }
}
