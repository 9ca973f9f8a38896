//! One task's counts, merged in the order of its shots.
//!
//! Units may be of any size and come back in any order. Only an unbroken run of shots from the first
//! is counted, and the stopping rule looks at nothing but their numbers, so the counts depend on the
//! seed alone.

use std::collections::BTreeMap;
use std::ops::Range;

/// A task that reaches `max_errors` goes on to the next multiple of this many shots.
pub(crate) const BATCH: u64 = 64;

pub(crate) struct Tally {
    pub shots: u64,
    pub errors: u64,
    pub max_errors: u64,
    /// Where the task ends: `max_shots`, or the end of the batch that reached `max_errors`.
    pub goal: u64,
    /// Units that came early, by their first shot: their end and their errors.
    early: BTreeMap<u64, (u64, Vec<u64>)>,
}

impl Tally {
    pub fn new(max_shots: u64, max_errors: u64) -> Self {
        let goal = if max_errors == 0 { 0 } else { max_shots };
        Self { shots: 0, errors: 0, max_errors, goal, early: BTreeMap::new() }
    }

    pub fn add(&mut self, shots: Range<u64>, errors: Vec<u64>) {
        self.early.insert(shots.start, (shots.end, errors));
        while let Some((end, errors)) = self.early.remove(&self.shots) {
            for shot in errors {
                if shot < self.goal {
                    self.errors += 1;
                    if self.errors == self.max_errors {
                        self.goal = self.goal.min((shot + 1).next_multiple_of(BATCH));
                    }
                }
            }
            self.shots = end.min(self.goal);
        }
    }

    /// The shot at which the task will probably end.
    pub fn expected_end(&self) -> u64 {
        let by_errors = self.shots as f64 * self.max_errors as f64 / self.errors as f64;
        if self.errors == 0 || self.errors >= self.max_errors {
            self.goal
        } else {
            self.goal.min(by_errors as u64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_do_not_depend_on_how_shots_are_cut_or_ordered() {
        let fails = |shot: &u64| shot.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60 == 0;
        for (max_shots, max_errors) in [(1000, 1), (1000, 20), (1000, 5000), (333, 20), (70, 4)] {
            let ends = (1..).map(|batch| (batch * BATCH).min(max_shots));
            let mut ends = ends.map(|end| (end, (0..end).filter(fails).count() as u64));
            let expected =
                ends.find(|&(end, errors)| end == max_shots || errors >= max_errors).unwrap();
            for (size, backwards) in
                [(1, false), (7, true), (64, false), (100, true), (1000, false)]
            {
                let mut units: Vec<_> = (0..max_shots)
                    .step_by(size)
                    .map(|start| start..max_shots.min(start + size as u64))
                    .collect();
                if backwards {
                    units.reverse();
                }
                let mut tally = Tally::new(max_shots, max_errors);
                for unit in units {
                    tally.add(unit.clone(), unit.filter(fails).collect());
                }
                assert_eq!((tally.shots, tally.errors), expected, "units of {size}");
            }
        }
    }
}
