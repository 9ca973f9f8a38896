//! The state that a group of shots shares.

use crate::Error;
use crate::dense::{Operator, Real, StateVector};
use crate::walk::{Backend, Random};

/// Bounds what is planned at one time.
const MOST_WAITING: usize = 8192;

/// A state that puts off operators until it is looked at, so that they fuse.
pub(super) trait Register<'c> {
    type Saved;

    fn restart(&mut self);
    fn push(&mut self, operator: &Operator<'c>) -> Result<(), Error>;
    /// The probabilities of measuring 0 and 1.
    fn chances(&mut self, wire: usize) -> Result<[f64; 2], Error>;
    /// Follows [`Register::chances`], which gave `chance` for this outcome.
    fn collapse(&mut self, wire: usize, outcome: bool, chance: f64) -> Result<(), Error>;
    /// The values of all wires, `shots` times over. Their order need not be random.
    fn sample(&mut self, shots: usize, random: &mut Random) -> Result<Vec<u64>, Error>;
    fn save(&mut self) -> Result<Self::Saved, Error>;
    fn restore(&mut self, saved: Self::Saved) -> Result<(), Error>;
}

/// The tuned state vector, which plans each stretch of operators afresh.
pub(super) struct Planned<'c, T> {
    vector: StateVector<'c, T>,
    wires: Vec<usize>,
    waiting: Vec<Operator<'c>>,
}

impl<'c, T: Real> Planned<'c, T> {
    pub fn new(vector: StateVector<'c, T>, wires: usize) -> Self {
        Self { vector, wires: (0..wires).collect(), waiting: Vec::new() }
    }

    pub fn settled(&mut self) -> Result<&StateVector<'c, T>, Error> {
        if !self.waiting.is_empty() {
            self.vector.apply_once(&mut self.waiting)?;
        }
        Ok(&self.vector)
    }
}

impl<'c, T: Real> Register<'c> for Planned<'c, T> {
    type Saved = <StateVector<'c, T> as Backend>::Saved;

    fn restart(&mut self) {
        self.waiting.clear();
        self.vector.restart();
    }

    fn push(&mut self, operator: &Operator<'c>) -> Result<(), Error> {
        if self.waiting.len() == MOST_WAITING {
            self.settled()?;
        }
        self.waiting.push(operator.clone());
        Ok(())
    }

    fn chances(&mut self, wire: usize) -> Result<[f64; 2], Error> {
        self.settled()?.chances(wire)
    }

    fn collapse(&mut self, wire: usize, outcome: bool, chance: f64) -> Result<(), Error> {
        self.vector.collapse(wire, outcome, chance)
    }

    fn sample(&mut self, shots: usize, random: &mut Random) -> Result<Vec<u64>, Error> {
        self.settled()?;
        let counts = self.vector.sample(&self.wires, shots as u64, random)?;
        let each = |(outcome, count)| std::iter::repeat_n(outcome, count as usize);
        Ok(counts.into_iter().flat_map(each).collect())
    }

    fn save(&mut self) -> Result<Self::Saved, Error> {
        self.settled()?.save()
    }

    fn restore(&mut self, saved: Self::Saved) -> Result<(), Error> {
        self.waiting.clear();
        self.vector.restore(&saved)
    }
}
