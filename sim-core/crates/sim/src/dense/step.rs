//! What a plan is made of: passes over the state, and the steps that each does to every tile.
//!
//! Within a pass an index has three parts: the lane, the row within the tile, and the number of the
//! tile. Only row bits are ever targets, so no step mixes the lanes of a vector.

use super::bits::Condition;
use super::layout::Layout;
use super::matrix::{is_one, is_zero};
use num_complex::Complex64;

/// A table of phases depends on at most this many row bits, so that two stay in the fastest cache.
pub(super) const TABLE_BITS: usize = 6;

pub(super) struct Plan {
    pub passes: Vec<Pass>,
    pub layout: Layout,
    /// The state must also be multiplied by this.
    pub phase: Complex64,
    /// The factor by which the passes lengthen the state.
    pub growth: f64,
}

/// One trip through memory.
pub(super) struct Pass {
    /// The bits of a row's index in the state that vary within a tile.
    pub tile: u64,
    /// How many row bits the state has after the pass.
    pub row_bits: usize,
    /// How many of those are new. They are the highest of the tile's.
    pub new_bits: usize,
    pub steps: Vec<Step>,
}

/// Row numbers and masks are within the tile.
pub(super) enum Step {
    /// Doubles the rows in use with zeros.
    Grow,
    /// Multiplies by a power of two, and zeroes what is vanishingly small.
    Tidy {
        scale: f64,
    },
    /// Exchanges a lane bit with a row bit.
    Exchange {
        lane_bit: usize,
        row: usize,
    },
    Diagonal {
        rows: Condition,
        table: Table,
    },
    Turn(Turn),
    /// One turn and then another, with one load and one store for both.
    Turns([Turn; 2]),
    /// Exchanges two of the basis states of `targets`.
    Swap {
        guard: Guard,
        targets: u64,
        offsets: [usize; 2],
    },
    /// `offsets` gives the row of each basis state of the targets.
    Matrix {
        guard: Guard,
        offsets: Vec<usize>,
        entries: Vec<Complex64>,
    },
}

/// See [`super::op::Action::Turn`].
pub(super) struct Turn {
    pub target: usize,
    pub tangent: f64,
    pub table: Table,
}

/// A condition on each part of an index.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub lanes: Condition,
    pub rows: Condition,
    pub tiles: Condition,
}

/// A product of phases, to be multiplied out for each tile.
pub(super) struct Table {
    /// The row bits that choose an entry.
    pub bits: u64,
    /// Their `rows` are conditions on the entry's number, in increasing order of mask.
    pub factors: Vec<(Guard, Complex64)>,
}

/// The two basis states that a matrix exchanges, if it does nothing else.
pub(super) fn transposition(entries: &[Complex64], size: usize) -> Option<[usize; 2]> {
    let mut moved = (0..size).filter(|&i| !is_one(entries[i * size + i]));
    let (a, b) = (moved.next()?, moved.next()?);
    let exchanged = |from: usize, to: usize| {
        is_one(entries[to * size + from]) && is_zero(entries[from * size + from])
    };
    (moved.next().is_none() && exchanged(a, b) && exchanged(b, a)).then_some([a, b])
}
