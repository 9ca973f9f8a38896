//! Samples detection events by going straight from fault to fault.
//!
//! A channel that fires with probability p is given a Poisson number of *hits* of mean -ln(1 - p),
//! so it is hit at least once with probability exactly p. The hits of all channels together are
//! again Poisson: a shot draws their number, and for each one a case of a shape and a base. Only a
//! channel's first hit counts, which keeps its cases exclusive. Likely channels are drawn directly.

use std::ops::Range;

use rand::Rng;

use crate::limits::Meter;
use crate::model::{Case, combine};
use crate::random::{Alias, Poisson, below, generator};
use crate::symptom::{self, OBSERVABLE, observable_mask};
use crate::{Error, Map, Model};

/// From this probability on, one draw for each channel is cheaper than hits.
const LIKELY: f64 = 0.25;

pub struct Sampler {
    detectors: usize,
    hits: Poisson,
    /// Draws a hit's place in `faults`.
    choice: Alias,
    faults: Vec<Fault>,
    likely: Vec<Likely>,
    /// The base detector of each channel.
    bases: Vec<u32>,
    /// The detectors of each fault, counted from the base.
    offsets: Vec<u32>,
}

/// One case of a shape.
struct Fault {
    channels: Range<u32>,
    offsets: Range<u32>,
    observables: u64,
}

struct Likely {
    /// Draws a place in `faults`, or one past them for no fault.
    choice: Alias,
    faults: Vec<Fault>,
}

/// The last shot drawn, and the scratch space for drawing the next.
pub struct Shot {
    /// For each detector: 0 if untouched, else `TOUCHED` plus its value.
    marks: Vec<u8>,
    /// Its first `count` are the detectors touched and, in the end, those flipped.
    events: Vec<u32>,
    count: usize,
    observables: u64,
    /// A bit for each channel, and the channels whose bit is set.
    was_hit: Vec<u32>,
    hit: Vec<u32>,
}

const TOUCHED: u8 = 2;

impl Shot {
    pub fn new(sampler: &Sampler) -> Self {
        Self {
            marks: vec![0; sampler.detectors],
            events: vec![0; sampler.detectors + 1],
            count: 0,
            observables: 0,
            was_hit: vec![0; sampler.bases.len().div_ceil(32)],
            hit: Vec::new(),
        }
    }

    /// The detectors flipped, each once, in no particular order.
    pub fn events(&self) -> &[u32] {
        &self.events[..self.count]
    }

    /// The observables flipped, as an [`observable_mask`].
    pub fn observables(&self) -> u64 {
        self.observables
    }

    #[inline]
    fn apply(&mut self, sampler: &Sampler, fault: &Fault, channel: u32) {
        let base = sampler.bases[channel as usize];
        self.observables ^= fault.observables;
        for offset in &sampler.offsets[fault.offsets.start as usize..fault.offsets.end as usize] {
            let mark = &mut self.marks[(base + offset) as usize];
            self.events[self.count] = base + offset;
            self.count += usize::from(*mark == 0);
            *mark = (*mark ^ 1) | TOUCHED;
        }
    }

    /// Keeps the detectors touched an odd number of times, and clears the scratch space.
    #[inline]
    fn finish(&mut self) {
        for k in 0..std::mem::take(&mut self.count) {
            let detector = self.events[k];
            self.events[self.count] = detector;
            self.count += usize::from(std::mem::take(&mut self.marks[detector as usize]) & 1);
        }
        for channel in self.hit.drain(..) {
            self.was_hit[channel as usize / 32] = 0;
        }
    }
}

impl Sampler {
    /// A sampler of every detector and observable.
    pub fn new(model: &Model) -> Self {
        Self::of_detectors(model, |_| true, &|| true)
            .unwrap_or_else(|_| unreachable!("it is never stopped, and each shape is one group"))
    }

    /// A sampler of the observables and of the detectors that `keep` accepts. It spends no time on
    /// faults that flip none of them.
    pub(crate) fn of_detectors(
        model: &Model,
        keep: impl Fn(u32) -> bool,
        go_on: &dyn Fn() -> bool,
    ) -> Result<Self, Error> {
        let mut meter = Meter::new(go_on);
        let kept: Vec<bool> = (0..model.detectors as u32).map(keep).collect();
        let mut tables = Tables::default();
        for shape in model.shapes() {
            let cases = shape.exclusive();
            let mut reach: Vec<u32> =
                cases.iter().flat_map(|case| symptom::detectors(&case.symptom)).copied().collect();
            reach.sort_unstable();
            reach.dedup();
            // Which detectors are kept can differ from base to base.
            let mut groups = Map::<Vec<bool>, Vec<u32>>::default();
            let view = |base: u32| {
                reach.iter().map(move |offset| base + offset).map(|id| kept[id as usize])
            };
            let alike = |&a: &u32, &b: &u32| view(a).eq(view(b));
            for run in shape.bases.chunks(1024).flat_map(|chunk| chunk.chunk_by(alike)) {
                meter.work(run.len().saturating_mul(1 + reach.len()))?;
                groups.entry(view(run[0]).collect()).or_default().extend(run);
            }
            // The model has already counted the tables of one group.
            let words: usize = cases.iter().map(|case| 12 + case.symptom.len()).sum();
            meter.hold((4 * words).saturating_mul(groups.len() - 1))?;
            for bases in groups.values() {
                let seen = |id: &u32| *id >= OBSERVABLE || kept[(bases[0] + id) as usize];
                let visible = cases.iter().filter(|case| case.probability > 0.0).map(|case| Case {
                    symptom: case.symptom.iter().copied().filter(seen).collect(),
                    probability: case.probability,
                });
                meter.work(cases.len().saturating_mul(1 + reach.len()))?;
                tables.add(&combine(visible.collect(), |p, q| p + q), bases);
            }
        }
        let Tables { mut rates, faults, likely, bases, offsets } = tables;
        let hits = Poisson::new(rates.iter().sum());
        if rates.is_empty() {
            rates.push(1.0);
        }
        Ok(Self {
            detectors: model.detectors,
            hits,
            choice: Alias::new(rates),
            faults,
            likely,
            bases,
            offsets,
        })
    }

    /// Draws shot `number` of `stream` into `shot`, which must have been made for this sampler.
    /// Returns how many draws that took, as a measure of the work.
    #[inline]
    pub fn sample(&self, stream: u64, number: u64, shot: &mut Shot) -> usize {
        let mut random = generator(stream, number);
        (shot.count, shot.observables) = (0, 0);
        let mut draws = self.hits.draw(random.next_u64());
        for _ in 0..draws {
            let fault = &self.faults[self.choice.draw(random.next_u64())];
            let Range { start, end } = fault.channels;
            let channel = start + below(end - start, random.next_u64());
            let (word, bit) = (&mut shot.was_hit[channel as usize / 32], 1 << (channel % 32));
            if *word & bit == 0 {
                *word |= bit;
                shot.hit.push(channel);
                shot.apply(self, fault, channel);
            }
        }
        for Likely { choice, faults } in &self.likely {
            draws += faults[0].channels.len();
            for channel in faults[0].channels.clone() {
                if let Some(fault) = faults.get(choice.draw(random.next_u64())) {
                    shot.apply(self, fault, channel);
                }
            }
        }
        shot.finish();
        draws
    }
}

#[derive(Default)]
struct Tables {
    /// The mean number of hits on each of `faults`.
    rates: Vec<f64>,
    faults: Vec<Fault>,
    likely: Vec<Likely>,
    bases: Vec<u32>,
    offsets: Vec<u32>,
}

impl Tables {
    fn add(&mut self, cases: &[Case], bases: &[u32]) {
        if cases.is_empty() {
            return;
        }
        let channels = append(&mut self.bases, bases);
        let faults = cases.iter().map(|case| Fault {
            channels: channels.clone(),
            offsets: append(&mut self.offsets, symptom::detectors(&case.symptom)),
            observables: observable_mask(symptom::observables(&case.symptom)),
        });
        let chances = cases.iter().map(|case| case.probability);
        let total: f64 = chances.clone().sum();
        if total < LIKELY {
            let hits_per_fault = -libm::log1p(-total) / total * bases.len() as f64;
            self.rates.extend(chances.map(|p| p * hits_per_fault));
            self.faults.extend(faults);
        } else {
            let choice = Alias::new(chances.chain([(1.0 - total).max(0.0)]).collect());
            self.likely.push(Likely { choice, faults: faults.collect() });
        }
    }
}

fn append(pool: &mut Vec<u32>, items: &[u32]) -> Range<u32> {
    let start = pool.len() as u32;
    pool.extend_from_slice(items);
    start..pool.len() as u32
}
