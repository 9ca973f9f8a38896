//! Merges the probabilities of equal things across all channels, without a look-up for each.
//!
//! A thing, such as a symptom or an edge, is a pattern placed at its first detector. Only patterns
//! are hashed; the places of one pattern are then merged in a plain array.

use std::hash::Hash;

use crate::limits::Meter;
use crate::model::Case;
use crate::noise::merge;
use crate::symptom::{self, Symptom};
use crate::{Error, Map};

pub(crate) struct Tally<'a, P> {
    patterns: Map<P, Vec<Source<'a>>>,
}

struct Source<'a> {
    bases: &'a [u32],
    offset: u32,
    probability: f64,
}

impl<P> Default for Tally<'_, P> {
    fn default() -> Self {
        Self { patterns: Map::default() }
    }
}

impl<'a, P: Hash + Eq> Tally<'a, P> {
    /// Places `pattern` at `offset` from each base.
    pub fn add(&mut self, pattern: P, bases: &'a [u32], offset: u32, probability: f64) {
        if probability > 0.0 {
            let sources = self.patterns.entry(pattern).or_insert_with(|| Vec::with_capacity(1));
            sources.push(Source { bases, offset, probability });
        }
    }

    /// Visits each pattern at each of its places, with the merged probability unless that is 0.
    pub fn total(
        &self,
        detectors: usize,
        meter: &mut Meter,
        mut visit: impl FnMut(&P, u32, f64, &mut Meter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut merged = vec![0.0; detectors.max(1)];
        let mut places = Vec::new();
        for (pattern, sources) in &self.patterns {
            for source in sources {
                meter.work(source.bases.len())?;
                for at in source.bases.iter().map(|base| base + source.offset) {
                    let p = &mut merged[at as usize];
                    if *p == 0.0 {
                        places.push(at);
                    }
                    *p = merge(*p, source.probability);
                }
            }
            for at in places.drain(..) {
                let p = std::mem::take(&mut merged[at as usize]);
                if p > 0.0 {
                    visit(pattern, at, p, meter)?;
                }
            }
        }
        Ok(())
    }
}

impl<'a> Tally<'a, Symptom> {
    pub fn add_case(&mut self, case: &Case, bases: &'a [u32]) {
        if let Some(first) = symptom::first_detector(&case.symptom) {
            self.add(
                symptom::relative(&case.symptom, first).collect(),
                bases,
                first,
                case.probability,
            );
        } else {
            // Without a detector it is the same symptom at every base.
            let probability = bases.iter().fold(0.0, |p, _| merge(p, case.probability));
            self.add(case.symptom.clone(), &[0], 0, probability);
        }
    }
}
