//! Which bit of an amplitude's index belongs to which wire.

use super::bits::{mask_of, ones};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// Outside the state, in a basis state: not yet entangled, or measured.
    Known(bool),
    /// At this bit of the index.
    At(u8),
}

impl Place {
    pub fn position(self) -> Option<usize> {
        match self {
            Self::Known(_) => None,
            Self::At(position) => Some(position.into()),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    /// By wire.
    pub places: Vec<Place>,
    /// The bits in an index. In a tiny state some are vacant: no wire is there, and amplitudes with
    /// such a bit set are zero.
    pub width: usize,
}

impl Layout {
    /// The wires that are in the state.
    pub fn present(&self) -> u64 {
        self.wires_below(self.width)
    }

    /// The wires at the lowest `count` bits of the index.
    pub fn wires_below(&self, count: usize) -> u64 {
        mask_of(
            (0..self.places.len())
                .filter(|&wire| self.places[wire].position().is_some_and(|at| at < count)),
        )
    }

    /// The index bits of those of `wires` that are in the state.
    pub fn positions(&self, wires: u64) -> u64 {
        mask_of(ones(wires).filter_map(|wire| self.places[wire].position()))
    }

    /// The index bits that are not vacant.
    pub fn occupied(&self) -> u64 {
        self.positions(self.present())
    }

    /// Translates indices into numbers in which each wire is at `bit(wire)`, or is left out.
    pub fn translation(
        &self,
        lane_bits: usize,
        bit: impl Fn(usize) -> Option<usize>,
    ) -> Translation {
        let mut translation = Translation { known: 0, lanes: [0; 16], rows: [0; 64] };
        for (wire, place) in self.places.iter().enumerate() {
            let value = bit(wire).map_or(0, |bit| 1 << bit);
            match *place {
                Place::Known(one) => translation.known |= value * u64::from(one),
                Place::At(position) if usize::from(position) >= lane_bits => {
                    translation.rows[usize::from(position) - lane_bits] = value;
                }
                Place::At(position) => {
                    for (lane, number) in translation.lanes.iter_mut().enumerate() {
                        *number |= value * (lane as u64 >> position & 1);
                    }
                }
            }
        }
        translation
    }
}

/// The number of an amplitude is the union of those of its row and of its lane.
pub(super) struct Translation {
    known: u64,
    pub lanes: [u64; 16],
    rows: [u64; 64],
}

impl Translation {
    pub fn row(&self, row: usize) -> u64 {
        ones(row as u64).fold(self.known, |number, bit| number | self.rows[bit])
    }
}
