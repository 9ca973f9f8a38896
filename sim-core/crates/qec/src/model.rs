//! A circuit's noise channels and their symptoms.
//!
//! Channels that differ only by a shift of their detectors, as those of successive rounds do, share
//! one *shape*. Each then costs four bytes, its *base* detector, and whatever is worked out for a
//! channel is worked out once for its shape.

use smallvec::SmallVec;

use crate::limits::Meter;
use crate::noise::{Kind, Noise};
use crate::symptom::{self, Symptom, xor};
use crate::tally::Tally;
use crate::{Error, Map};

/// What every case of every noise channel of a circuit flips.
pub struct Model {
    pub(crate) channels: Channels,
    pub(crate) detectors: usize,
    pub(crate) observables: usize,
}

/// An independent error, and what it flips in ascending order.
#[derive(Clone, Debug, PartialEq)]
pub struct Mechanism {
    pub probability: f64,
    pub detectors: SmallVec<[u32; 4]>,
    pub observables: SmallVec<[u32; 2]>,
}

#[derive(Default)]
pub(crate) struct Channels {
    /// Each distinct noise, with the first line that has it.
    noises: Map<Noise, usize>,
    /// The bases of each shape. A key is the noise's number, then each part after a `SEPARATOR`.
    shapes: Map<Box<[u32]>, SmallVec<[u32; 2]>>,
    key: Vec<u32>,
}

const SEPARATOR: u32 = u32::MAX;

impl Channels {
    pub fn number(&mut self, noise: Noise, line: usize) -> u32 {
        self.noises.insert_full(noise, line).0 as u32
    }

    /// Adds a channel, unless it has no noise or flips nothing. Returns the bytes that it will take,
    /// here and in whatever is built from its cases.
    pub fn add(&mut self, noise: Option<u32>, parts: &[&[u32]]) -> usize {
        let Some(noise) = noise.filter(|_| parts.iter().any(|part| !part.is_empty())) else {
            return 0;
        };
        let base = parts.iter().filter_map(|part| symptom::first_detector(part)).min().unwrap_or(0);
        self.key.clear();
        self.key.push(noise);
        for part in parts {
            self.key.push(SEPARATOR);
            self.key.extend(symptom::relative(part, base));
        }
        if let Some(bases) = self.shapes.get_mut(self.key.as_slice()) {
            bases.push(base);
            return 8;
        }
        self.shapes.insert(self.key.as_slice().into(), SmallVec::from_slice(&[base]));
        // With n <= 4 parts there are 2^n cases, and each part is in half of them.
        (64 * parts.len() + 4 * self.key.len()).saturating_mul(1 + (1 << parts.len().min(4)) / 2)
    }
}

/// Channels that are alike but for their base.
pub(crate) struct Shape<'a> {
    noise: &'a Noise,
    parts: &'a [u32],
    pub bases: &'a [u32],
}

/// One case of a shape, with detectors counted from the base.
pub(crate) struct Case {
    pub symptom: Symptom,
    pub probability: f64,
}

impl Shape<'_> {
    fn cases(&self, probabilities: Vec<f64>) -> Vec<Case> {
        let parts = self.parts.split(|&id| id == SEPARATOR);
        let mut symptoms = Vec::with_capacity(probabilities.len());
        if self.noise.kind == Kind::Chain {
            symptoms.extend(parts.map(Symptom::from_slice));
        } else {
            symptoms.push(Symptom::new());
            for part in parts {
                for k in 0..symptoms.len() {
                    symptoms.push(xor(&symptoms[k], part));
                }
            }
        }
        let cases = symptoms.into_iter().zip(probabilities);
        cases.map(|(symptom, probability)| Case { symptom, probability }).collect()
    }

    /// The cases as they happen: at most one at a time.
    pub fn exclusive(&self) -> Vec<Case> {
        self.cases(self.noise.exclusive())
    }

    /// The cases as independent errors of distinct symptoms, those of probability 0 included.
    pub fn independent(&self) -> Vec<Case> {
        match self.noise.independent() {
            Some(probabilities) => combine(self.cases(probabilities), crate::noise::merge),
            None => combine(self.exclusive(), |p, q| (p + q).min(1.0)),
        }
    }
}

/// Joins cases of equal symptoms by `rule`, and leaves out those with none.
pub(crate) fn combine(mut cases: Vec<Case>, rule: impl Fn(f64, f64) -> f64) -> Vec<Case> {
    cases.retain(|case| !case.symptom.is_empty());
    cases.sort_by(|a, b| a.symptom.cmp(&b.symptom));
    cases.dedup_by(|case, kept| {
        let same = case.symptom == kept.symptom;
        if same {
            kept.probability = rule(kept.probability, case.probability);
        }
        same
    });
    cases
}

impl Model {
    pub fn num_detectors(&self) -> usize {
        self.detectors
    }

    pub fn num_observables(&self) -> usize {
        self.observables
    }

    pub(crate) fn shapes(&self) -> impl Iterator<Item = Shape<'_>> {
        let Channels { noises, shapes, .. } = &self.channels;
        shapes.iter().filter_map(|(key, bases)| {
            Some(Shape { noise: noises.get_index(key[0] as usize)?.0, parts: &key[2..], bases })
        })
    }

    pub(crate) fn check_mixing(&self) -> Result<(), Error> {
        self.channels.noises.iter().rev().try_for_each(|(noise, &line)| noise.check_mixing(line))
    }

    pub(crate) fn symptoms(&self, meter: &mut Meter) -> Result<Tally<'_, Symptom>, Error> {
        let mut tally = Tally::default();
        for shape in self.shapes() {
            for case in shape.independent() {
                meter.work(case.symptom.len())?;
                tally.add_case(&case, shape.bases);
            }
        }
        Ok(tally)
    }

    /// The detector error model: unrolled, undecomposed, and with equal symptoms merged.
    pub fn mechanisms(&self, go_on: &dyn Fn() -> bool) -> Result<Vec<Mechanism>, Error> {
        Ok(self.mechanisms_up_to(usize::MAX, go_on)?.0)
    }

    /// The mechanisms of at most `most` detectors, and how many others there are.
    pub fn mechanisms_up_to(
        &self,
        most: usize,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(Vec<Mechanism>, usize), Error> {
        self.check_mixing()?;
        let meter = &mut Meter::new(go_on);
        let (mut mechanisms, mut others) = (Vec::new(), 0);
        self.symptoms(meter)?.total(self.detectors, meter, |symptom, at, probability, meter| {
            let offsets = symptom::detectors(symptom);
            if offsets.len() > most {
                others += 1;
                return Ok(());
            }
            let detectors = offsets.iter().map(|offset| at + offset).collect();
            let observables = symptom::observables(symptom).collect();
            mechanisms.push(Mechanism { probability, detectors, observables });
            meter.hold(56 + 4 * symptom.len())
        })?;
        Ok((mechanisms, others))
    }
}
