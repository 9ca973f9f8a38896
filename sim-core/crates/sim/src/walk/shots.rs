//! Samples a program by sharing out its shots at each fork.
//!
//! The walk is depth first and takes the smaller share first, so at most log2(shots) forks wait at
//! a time. One that has no room for a copy of its state is reached again from the start, along the
//! recorded outcomes; that draws no random numbers, so memory never changes the counts.

use super::cursor::Fork;
use super::keys::Keys;
use super::mean::Means;
use super::{Backend, Cursor, Random, Stop};
use crate::{Error, Estimate, Options};
use rand::{RngExt, SeedableRng};

/// The larger share of a fork.
struct Waiting<'p, Saved> {
    fork: Fork,
    outcome: bool,
    shots: u64,
    /// How many forks came before.
    depth: usize,
    copy: Option<(Cursor<'p>, Saved, u64)>,
}

pub(crate) struct Shots {
    /// By key, in order.
    pub counts: Vec<(String, u64)>,
    /// The means over the shots of the options' observables.
    pub expectations: Vec<Estimate>,
}

/// Copies of the state take at most `spare` bytes.
pub(crate) fn counts<B: Backend>(
    mut cursor: Cursor,
    backend: &mut B,
    options: &Options,
    mut spare: u64,
    share: f64,
) -> Result<Shots, Error> {
    let mut random = Random::seed_from_u64(options.seed);
    let mut counts = Vec::new();
    let mut means = Means::new(options.observables.len());
    let mut merged = 0;
    let mut waiting: Vec<Waiting<B::Saved>> = Vec::new();
    let mut path = Vec::new();
    let mut shots = options.shots;
    while shots > 0 {
        let stop = cursor.advance(backend, share * shots as f64 / options.shots as f64)?;
        let (fork, outcome) = if let Stop::Fork(fork) = stop {
            // One draw a shot, where a binomial sampler would change method at a chance of exactly
            // one half and let rounding decide the counts.
            let ones =
                (0..shots).filter(|_| random.random::<f64>() < fork.chances[1]).count() as u64;
            backend.meter().work(shots as usize / 8)?;
            let fewer = ones.min(shots - ones);
            let likelier = ones > fewer;
            if fewer == 0 {
                means.missed_a_path = true;
                (fork, likelier)
            } else {
                let copy = copy(&cursor, backend, &mut spare)?;
                waiting.push(Waiting {
                    fork,
                    outcome: likelier,
                    shots: shots - fewer,
                    depth: path.len(),
                    copy,
                });
                shots = fewer;
                (fork, !likelier)
            }
        } else {
            if !options.observables.is_empty() {
                means.add(&backend.expectations(&options.observables)?, shots);
            }
            let keys = Keys::new(&cursor);
            let outcomes = backend.sample(&keys.wires, shots, &mut random)?;
            counts.reserve(outcomes.len());
            for batch in outcomes.chunks(256) {
                backend.meter().work(batch.len() * (4 + cursor.program.key_width() / 8))?;
                counts.extend(batch.iter().map(|(outcome, count)| (keys.spell(outcome), *count)));
            }
            if counts.len() > 2 * merged + 1024 {
                merge(&mut counts);
                merged = counts.len();
            }
            let Some(next) = waiting.pop() else { break };
            path.truncate(next.depth);
            if let Some((saved_cursor, state, bytes)) = next.copy {
                cursor = saved_cursor;
                backend.restore(&state)?;
                spare += bytes;
            } else {
                retrace(&mut cursor, backend, &path)?;
            }
            shots = next.shots;
            (next.fork, next.outcome)
        };
        path.push(outcome);
        cursor.choose(backend, fork, outcome)?;
    }
    merge(&mut counts);
    Ok(Shots { counts, expectations: means.estimates(&options.observables) })
}

/// A copy of the path and its state with their size, if there is room.
fn copy<'p, B: Backend>(
    cursor: &Cursor<'p>,
    backend: &B,
    spare: &mut u64,
) -> Result<Option<(Cursor<'p>, B::Saved, u64)>, Error> {
    let bytes = backend.saved_bytes();
    if bytes > *spare {
        return Ok(None);
    }
    match backend.save() {
        Err(Error::OutOfMemory { .. }) => Ok(None),
        state => {
            *spare -= bytes;
            Ok(Some((cursor.clone(), state?, bytes)))
        }
    }
}

/// Starts again and follows `path` to the fork after it.
fn retrace(cursor: &mut Cursor, backend: &mut impl Backend, path: &[bool]) -> Result<(), Error> {
    cursor.restart(backend);
    let mut outcomes = path.iter();
    while let Stop::Fork(fork) = cursor.advance(backend, 0.0)?
        && let Some(&outcome) = outcomes.next()
    {
        cursor.choose(backend, fork, outcome)?;
    }
    Ok(())
}

/// Sorts by key and adds up the counts of equal keys.
pub(crate) fn merge<K: Ord>(counts: &mut Vec<(K, u64)>) {
    counts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    counts.dedup_by(|later, first| {
        let same = later.0 == first.0;
        if same {
            first.1 += later.1;
        }
        same
    });
}
