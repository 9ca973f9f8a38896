//! Vectors over GF(2) that hold only the words from their first 1 to their last.
//!
//! A circuit of local gates then costs the width of its light cones, however many qubits it has.

use smallvec::SmallVec;
use std::iter::{repeat_n, successors};

/// From this many words on, wider vector instructions repay the call that selects them.
const LONG: usize = 48;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Band {
    /// How many words of zeros come before `words`; 0 if there is no 1 at all.
    first: usize,
    /// Neither end is zero.
    words: SmallVec<[u64; 2]>,
}

impl Clone for Band {
    fn clone(&self) -> Self {
        Self { first: self.first, words: SmallVec::from_slice(&self.words) }
    }
}

impl Band {
    pub fn unit(place: usize) -> Self {
        Self { first: place / 64, words: SmallVec::from_slice(&[1 << (place % 64)]) }
    }

    /// The most that one of `width` bits can take.
    pub fn bytes(width: usize) -> u64 {
        (size_of::<Self>() + 16 + 8 * width.div_ceil(64)) as u64
    }

    /// The words that it holds.
    pub fn span(&self) -> usize {
        self.words.len()
    }

    pub fn is_zero(&self) -> bool {
        self.words.is_empty()
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index.wrapping_sub(self.first)).copied().unwrap_or(0)
    }

    #[inline]
    pub fn get(&self, place: usize) -> bool {
        self.word(place / 64) >> (place % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, place: usize, value: bool) {
        let (index, bit) =
            ((place / 64).wrapping_sub(self.first), u64::from(value) << (place % 64));
        if let Some(word) = self.words.get_mut(index) {
            *word = *word & !(1 << (place % 64)) | bit;
            if *word == 0 {
                self.trim();
            }
        } else if value {
            self.add(&Self::unit(place));
        }
    }

    #[inline]
    pub fn lowest(&self) -> Option<usize> {
        Some(64 * self.first + self.words.first()?.trailing_zeros() as usize)
    }

    /// The words that are not zero, each after its index.
    pub fn filled(&self) -> impl Iterator<Item = (usize, u64)> {
        (self.first..).zip(self.words.iter().copied()).filter(|&(_, word)| word != 0)
    }

    pub fn ones(&self) -> impl Iterator<Item = usize> {
        self.filled().flat_map(|(index, word)| ones(word).map(move |bit| 64 * index + bit))
    }

    /// Whether the two have an odd number of ones in common.
    #[inline]
    pub fn dot(&self, other: &Self) -> bool {
        let start = self.first.max(other.first);
        let a = self.words.get(start - self.first..).unwrap_or_default();
        let b = other.words.get(start - other.first..).unwrap_or_default();
        let common = move || a.iter().zip(b).fold(0, |sum, (a, b)| sum ^ a & b);
        is_odd(vectorized(a.len().min(b.len()), common))
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        if other.is_zero() {
            return;
        }
        if self.is_zero() {
            self.first = other.first;
        }
        let before = self.first.saturating_sub(other.first);
        let after = other.end().saturating_sub(self.end());
        if before + after > 0 {
            self.widen(before, after);
        }
        let words = self.words.as_mut_slice();
        xor(&mut words[other.first - self.first..], &other.words);
        if words[0] == 0 || words[words.len() - 1] == 0 {
            self.trim();
        }
    }

    fn end(&self) -> usize {
        self.first + self.words.len()
    }

    #[cold]
    fn widen(&mut self, before: usize, after: usize) {
        self.words.reserve_exact(before + after);
        self.words.insert_many(0, repeat_n(0, before));
        self.words.extend(repeat_n(0, after));
        self.first -= before;
    }

    fn trim(&mut self) {
        let end = self.words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        let start = self.words.iter().position(|&word| word != 0).unwrap_or(0);
        self.words.copy_within(start..end, 0);
        self.words.truncate(end - start);
        self.first = if end == 0 { 0 } else { self.first + start };
    }
}

/// Adds `other` to `words`, as far as both reach.
#[inline]
pub(super) fn xor(words: &mut [u64], other: &[u64]) {
    // As arguments of a function the two are known not to overlap, which vectorizing needs.
    #[inline]
    fn add(words: &mut [u64], other: &[u64]) {
        words.iter_mut().zip(other).for_each(|(word, other)| *word ^= other);
    }
    vectorized(other.len(), move || add(words, other));
}

#[inline]
fn vectorized<R>(words: usize, job: impl FnOnce() -> R) -> R {
    if words < LONG { job() } else { pulp::Arch::new().dispatch(job) }
}

pub(super) fn is_odd(word: u64) -> bool {
    word.count_ones() % 2 == 1
}

/// The places of a word's ones, lowest first.
pub(super) fn ones(word: u64) -> impl Iterator<Item = usize> {
    successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}
