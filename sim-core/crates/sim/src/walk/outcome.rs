//! The values of a list of wires.

use smallvec::SmallVec;
use std::cmp::Ordering;

/// Bit `j` belongs to wire `j` of the list. Outcomes of one list sort as the numbers they spell.
pub(crate) trait Outcome: Ord + Clone {
    fn bit(&self, j: usize) -> bool;
}

impl Outcome for u64 {
    fn bit(&self, j: usize) -> bool {
        self >> j & 1 == 1
    }
}

/// An outcome of any width, in words with the lowest first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bits(pub SmallVec<[u64; 2]>);

impl Bits {
    pub fn zeros(width: usize) -> Self {
        Self(SmallVec::from_elem(0, width.div_ceil(64)))
    }

    pub fn flip(&mut self, j: usize) {
        self.0[j / 64] ^= 1 << (j % 64);
    }
}

impl Outcome for Bits {
    fn bit(&self, j: usize) -> bool {
        self.0[j / 64].bit(j % 64)
    }
}

impl Ord for Bits {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.iter().rev().cmp(other.0.iter().rev())
    }
}

impl PartialOrd for Bits {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
