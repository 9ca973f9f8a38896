//! Sets of index bits, and conditions on them.

/// The positions of the ones of `mask`, lowest first.
pub(super) fn ones(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

pub(super) fn mask_of(positions: impl IntoIterator<Item = usize>) -> u64 {
    positions.into_iter().fold(0, |mask, position| mask | 1 << position)
}

/// The lowest `count` bits.
pub(super) const fn low(count: usize) -> u64 {
    (1 << count) - 1
}

/// The bits of `value` under `mask`, packed together.
pub(super) fn extract(value: u64, mask: u64) -> u64 {
    ones(value & mask).fold(0, |packed, position| packed | 1 << (mask & low(position)).count_ones())
}

/// Every number whose ones lie within `mask`, in increasing order.
#[inline]
pub(super) fn subsets(mask: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0), move |&subset| {
        (subset != mask).then(|| subset.wrapping_sub(mask) & mask)
    })
}

/// Holds for the indices whose bits under `mask` are those of `value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Condition {
    pub mask: u64,
    pub value: u64,
}

impl Condition {
    pub const ALWAYS: Self = Self { mask: 0, value: 0 };

    pub fn and(self, bit: usize, value: bool) -> Self {
        Self { mask: self.mask | 1 << bit, value: self.value | u64::from(value) << bit }
    }

    #[inline]
    pub fn holds(self, index: u64) -> bool {
        index & self.mask == self.value
    }

    pub fn requires(self, bit: usize) -> bool {
        self.value >> bit & 1 == 1
    }

    /// The part that concerns the bits of `mask`.
    pub fn within(self, mask: u64) -> Self {
        Self { mask: self.mask & mask, value: self.value & mask }
    }

    /// The same part, on those bits packed together.
    pub fn extract(self, mask: u64) -> Self {
        Self { mask: extract(self.mask, mask), value: extract(self.value, mask) }
    }

    /// What both conditions require.
    pub fn shared(self, other: Self) -> Self {
        self.within(other.mask & !(self.value ^ other.value))
    }
}
