//! Runs a circuit's classical control on any [`Backend`].
//!
//! A measurement is only noted when it is met. The state collapses when something depends on the
//! outcome: a gate that does not commute with it, a reset, or a read of the bit. Final measurements
//! therefore never branch, and are all sampled from one state.

mod cursor;
mod exact;
mod keys;
mod loops;
mod mean;
mod outcome;
mod program;
mod prune;
mod shots;

pub(crate) use cursor::{Cursor, Stop, angles, eval};
pub(crate) use exact::{MAX_WAITING_BRANCHES, NEGLIGIBLE, distribution};
pub(crate) use loops::check_laps;
pub(crate) use outcome::{Bits, Outcome};
pub(crate) use program::{Program, Segment, Step};
pub(crate) use prune::for_each_op;
pub(crate) use shots::{Shots, counts, merge};

use crate::meter::Meter;
use crate::{Error, Observable, rank};

/// The same stream on every target.
pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// A quantum state on a [`Program`]'s wires. In an outcome, bit `j` belongs to `wires[j]`.
pub(crate) trait Backend {
    type Saved;
    type Outcome: Outcome;

    fn meter(&self) -> &Meter<'_>;
    /// Returns every wire to 0.
    fn restart(&mut self);
    /// Applies gates that make up `share` of the run's progress.
    fn apply(&mut self, segment: &Segment, share: f64) -> Result<(), Error>;
    /// The probabilities of measuring 0 and 1. One that is only rounding noise is exactly zero.
    fn chances(&self, wire: usize) -> Result<[f64; 2], Error>;
    /// Keeps the part of the state in which `wire` is `outcome`, whose probability is `chance`.
    fn collapse(&mut self, wire: usize, outcome: bool, chance: f64) -> Result<(), Error>;
    /// Sets a wire that has just collapsed to 0.
    fn clear(&mut self, wire: usize);
    /// Each outcome that was drawn with its count, in order of outcome.
    fn sample(
        &self,
        wires: &[usize],
        shots: u64,
        random: &mut Random,
    ) -> Result<Vec<(Self::Outcome, u64)>, Error>;
    /// Offers every possible outcome with its probability, or refuses if there are too many.
    fn for_each_chance(
        &self,
        wires: &[usize],
        visit: impl FnMut(Self::Outcome, f64),
    ) -> Result<(), Error>;
    /// The `top_k` likeliest outcomes above [`NEGLIGIBLE`], likeliest first and ties by outcome.
    fn likeliest(&self, wires: &[usize], top_k: usize) -> Result<Vec<(Self::Outcome, f64)>, Error> {
        // There may be as many outcomes as amplitudes, so they are ranked without being stored.
        rank::heaviest(top_k, NEGLIGIBLE, self.noise(), |ranking| {
            self.for_each_chance(wires, |outcome, chance| ranking.offer(&outcome, chance))
        })
    }
    /// The value of each observable, whose factors are by qubit and not by wire.
    fn expectations(&self, observables: &[Observable]) -> Result<Vec<f64>, Error>;

    /// The chance of the next random event in the noise of the gates so far, if one is undecided.
    fn hazard(&mut self) -> Result<Option<f64>, Error> {
        Ok(None)
    }
    /// Decides that event.
    fn resolve(&mut self, _happens: bool) -> Result<(), Error> {
        Ok(())
    }
    /// The chances that a measurement of `qubit` into `bit` reads 0 as 1, and 1 as 0.
    fn readout(&self, _qubit: usize, _bit: usize) -> [f64; 2] {
        [0.0; 2]
    }

    /// The size of what [`Backend::save`] would return.
    fn saved_bytes(&self) -> u64;
    fn save(&self) -> Result<Self::Saved, Error>;
    /// Brings back a saved state exactly.
    fn restore(&mut self, saved: &Self::Saved) -> Result<(), Error>;

    /// The squared distance by which rounding may have moved the state.
    fn noise(&self) -> f64;
    /// A hash that is continuous in the state and blind to its global phase.
    fn fingerprint(&self) -> Result<f64, Error>;
    /// Whether a saved state is this one, up to rounding and a global phase.
    fn equals(&self, saved: &Self::Saved) -> Result<bool, Error>;
}
