//! Sums a program's distribution over every measurement branch.
//!
//! Branches wait at forks and at the ends of loop bodies, and those at the earliest step go first.
//! Branches that took different ways therefore meet, and merge if their states are equal. That is
//! what keeps a repeat-until-success loop to a few branches for as many laps as it needs.

use super::cursor::Classical;
use super::keys::Keys;
use super::{Backend, Cursor, Stop};
use crate::error::size;
use crate::memory::KEY_OVERHEAD;
use crate::{Distribution, Error, rank};
use std::collections::{BTreeMap, HashMap};

/// Less likely branches are dropped, and less likely keys are not listed.
pub(crate) const NEGLIGIBLE: f64 = 1e-12;
pub(crate) const MAX_WAITING_BRANCHES: usize = 1 << 16;
const MAX_BRANCHES: usize = 1 << 21;

/// The `top_k` likeliest keys. Waiting branches and keys take at most `budget` bytes.
///
/// The backend's state is used up unless the path ends without a fork.
pub(crate) fn distribution<B: Backend>(
    mut cursor: Cursor,
    backend: &mut B,
    top_k: usize,
    budget: u64,
) -> Result<Distribution, Error> {
    let stop = cursor.advance(backend, 0.0)?;
    if let Stop::End = stop {
        let keys = Keys::new(&cursor);
        let top = backend.likeliest(&keys.wires, top_k)?;
        let top = top.into_iter().map(|(outcome, chance)| (keys.spell(&outcome), chance)).collect();
        return Ok(Distribution { top, missing: 0.0 });
    }

    let mut tree = Tree {
        backend,
        budget,
        waiting: BTreeMap::new(),
        n_waiting: 0,
        n_branches: 0,
        bytes: 0,
        totals: HashMap::new(),
        missing: 0.0,
        noise: 0.0,
    };
    tree.arrive(cursor, stop, 1.0)?;
    while let Some((_, group)) = tree.waiting.pop_first() {
        for branch in group.branches {
            tree.resume(&branch)?;
        }
    }
    let top = rank::heaviest(top_k, NEGLIGIBLE, tree.noise, |ranking| {
        tree.totals.iter().try_for_each(|(key, &chance)| {
            ranking.offer(&key, chance);
            tree.backend.meter().work(1)
        })
    })?;
    let top = top.into_iter().map(|(key, chance)| (key.clone(), chance)).collect();
    Ok(Distribution { top, missing: tree.missing })
}

struct Branch<'p, Saved> {
    cursor: Cursor<'p>,
    stop: Stop,
    weight: f64,
    state: Saved,
    bytes: u64,
}

/// The branches that wait at one step.
struct Group<'p, Saved> {
    branches: Vec<Branch<'p, Saved>>,
    /// Their indices, by classical memory and then by the bits of the state's fingerprint.
    index: HashMap<Classical, BTreeMap<u64, usize>>,
}

struct Tree<'p, 'b, B: Backend> {
    backend: &'b mut B,
    budget: u64,
    waiting: BTreeMap<usize, Group<'p, B::Saved>>,
    n_waiting: usize,
    n_branches: usize,
    bytes: u64,
    totals: HashMap<String, f64>,
    missing: f64,
    /// The most of any finished branch.
    noise: f64,
}

impl<'p, B: Backend> Tree<'p, '_, B> {
    fn resume(&mut self, branch: &Branch<'p, B::Saved>) -> Result<(), Error> {
        let chances: &[f64] = match &branch.stop {
            Stop::Fork(fork) => &fork.chances,
            Stop::Lap | Stop::End => &[1.0],
        };
        for (outcome, chance) in chances.iter().enumerate() {
            let weight = branch.weight * chance;
            if weight < NEGLIGIBLE {
                self.missing += weight;
                continue;
            }
            let mut cursor = branch.cursor.clone();
            self.backend.restore(&branch.state)?;
            if let Stop::Fork(fork) = branch.stop {
                self.n_branches += 1;
                if self.n_branches > MAX_BRANCHES {
                    return Err(Error::TooManyBranches { limit: format!("{MAX_BRANCHES} in all") });
                }
                cursor.choose(self.backend, fork, outcome == 1)?;
            }
            // Sampling is the other half of the run.
            let stop = cursor.advance_one_lap(self.backend, weight / 2.0)?;
            self.arrive(cursor, stop, weight)?;
        }
        self.n_waiting -= 1;
        self.bytes -= branch.bytes;
        Ok(())
    }

    /// Takes in the backend's state, where a path has stopped.
    fn arrive(&mut self, mut cursor: Cursor<'p>, stop: Stop, weight: f64) -> Result<(), Error> {
        if let Stop::End = stop {
            return self.finish(&cursor, weight);
        }
        cursor.forget_spent_bits();
        let group = self.waiting.entry(cursor.classical.step);
        let group = group.or_insert_with(|| Group { branches: Vec::new(), index: HashMap::new() });
        let alike = group.index.entry(cursor.classical.clone()).or_default();
        let fingerprint = self.backend.fingerprint()?;
        let slack = self.backend.noise().sqrt();
        let near = (fingerprint - slack).max(0.0).to_bits()..=(fingerprint + slack).to_bits();
        for (_, &twin) in alike.range(near) {
            let twin = &mut group.branches[twin];
            if self.backend.equals(&twin.state)? {
                twin.weight += weight;
                return Ok(());
            }
        }

        // The index holds a second copy of the classical memory.
        let bytes = self.backend.saved_bytes() + 2 * cursor.classical.bytes();
        self.bytes += bytes;
        self.n_waiting += 1;
        if self.n_waiting > MAX_WAITING_BRANCHES {
            return Err(Error::TooManyBranches {
                limit: format!("{MAX_WAITING_BRANCHES} at a time"),
            });
        }
        check_memory(self.bytes, self.budget)?;
        alike.insert(fingerprint.to_bits(), group.branches.len());
        group.branches.push(Branch { cursor, stop, weight, state: self.backend.save()?, bytes });
        Ok(())
    }

    fn finish(&mut self, cursor: &Cursor, weight: f64) -> Result<(), Error> {
        let keys = Keys::new(cursor);
        let key_bytes = cursor.program.key_width() as u64 + KEY_OVERHEAD;
        let noise = self.backend.noise();
        self.noise = self.noise.max(noise);
        let rounding = libm::scalbn(noise, -(keys.wires.len() as i32));
        self.backend.for_each_chance(&keys.wires, |outcome, chance| {
            if chance > rounding && self.bytes <= self.budget {
                let total = self.totals.entry(keys.spell(&outcome)).or_insert_with(|| {
                    self.bytes += key_bytes;
                    0.0
                });
                *total += weight * chance;
            }
        })?;
        check_memory(self.bytes, self.budget)
    }
}

fn check_memory(bytes: u64, budget: u64) -> Result<(), Error> {
    if bytes > budget {
        return Err(Error::TooManyBranches {
            limit: format!("{} of memory for them", size(budget)),
        });
    }
    Ok(())
}
