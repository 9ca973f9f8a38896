//! Bit matrices with a lane for each shot, so that one word serves 64 shots.

use super::band::{ones, xor};
use crate::walk::{Bits, Random};
use rand::Rng;
use smallvec::SmallVec;

#[derive(Clone)]
pub(super) struct Lanes {
    rows: usize,
    /// In each row; never 0.
    words: usize,
    data: Vec<u64>,
}

impl Lanes {
    pub fn new(rows: usize, lanes: usize) -> Self {
        let words = lanes.div_ceil(64).max(1);
        Self { rows, words, data: vec![0; rows * words] }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    pub fn row(&self, row: usize) -> &[u64] {
        &self.data[row * self.words..][..self.words]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [u64] {
        &mut self.data[row * self.words..][..self.words]
    }

    pub fn get(&self, row: usize, lane: usize) -> bool {
        self.row(row)[lane / 64] >> (lane % 64) & 1 == 1
    }

    pub fn flip(&mut self, row: usize, lane: usize) {
        self.row_mut(row)[lane / 64] ^= 1 << (lane % 64);
    }

    pub fn scramble(&mut self, row: usize, random: &mut Random) {
        self.row_mut(row).fill_with(|| random.next_u64());
    }

    pub fn add(&mut self, row: usize, other: usize) {
        let [row, other] = self.pair([row, other]);
        xor(row, other);
    }

    pub fn swap(&mut self, row: usize, other: usize) {
        let [row, other] = self.pair([row, other]);
        row.swap_with_slice(other);
    }

    fn pair(&mut self, rows: [usize; 2]) -> [&mut [u64]; 2] {
        let ranges = rows.map(|row| row * self.words..(row + 1) * self.words);
        self.data.get_disjoint_mut(ranges).expect("the rows are distinct")
    }

    /// Only these lanes.
    pub fn select(&self, lanes: &[usize]) -> Self {
        let mut selected = Self::new(self.rows, lanes.len());
        for (new, old) in selected.data.chunks_mut(selected.words).zip(self.data.chunks(self.words))
        {
            for (to, from) in lanes.iter().enumerate() {
                new[to / 64] |= (old[from / 64] >> (from % 64) & 1) << (to % 64);
            }
        }
        selected
    }

    /// Writes a number down each lane, with its lowest bit in the last of the first `rows`.
    pub fn write(&mut self, rows: usize, numbers: &[u64]) {
        for (word, numbers) in numbers.chunks(64).enumerate() {
            let mut block = [0; 64];
            block[..numbers.len()].copy_from_slice(numbers);
            transpose(&mut block);
            (0..rows).rev().zip(block).for_each(|(row, bits)| self.row_mut(row)[word] = bits);
        }
    }

    /// The numbers down those lanes of one word that are `wanted`, with row 0 as the lowest bit.
    pub fn read(&self, word: usize, wanted: u64) -> Vec<Bits> {
        let empty = |_| Bits(SmallVec::with_capacity(self.rows.div_ceil(64)));
        let mut numbers: Vec<_> = ones(wanted).map(empty).collect();
        for rows in self.data.chunks(64 * self.words) {
            let mut block = [0; 64];
            for (bits, row) in block.iter_mut().zip(rows.chunks_exact(self.words)) {
                *bits = row[word];
            }
            transpose(&mut block);
            ones(wanted).zip(&mut numbers).for_each(|(lane, number)| number.0.push(block[lane]));
        }
        numbers
    }
}

/// A row with ones in the first `lanes` lanes.
pub(super) fn first_lanes(lanes: usize) -> Vec<u64> {
    (0..lanes).step_by(64).map(|start| u64::MAX >> (64 - (lanes - start).min(64))).collect()
}

/// The lanes in which a row has ones.
pub(super) fn lanes_of(row: &[u64]) -> impl Iterator<Item = usize> {
    row.iter().enumerate().flat_map(|(word, &bits)| ones(bits).map(move |bit| 64 * word + bit))
}

pub(super) fn count(row: &[u64]) -> usize {
    row.iter().map(|word| word.count_ones() as usize).sum()
}

pub(super) fn negate(row: &mut [u64]) {
    for word in row {
        *word = !*word;
    }
}

/// Exchanges ever smaller off-diagonal blocks.
fn transpose(block: &mut [u64; 64]) {
    #[inline]
    fn exchange<const SIZE: usize>(block: &mut [u64; 64]) {
        let low_halves = u64::MAX / ((1 << SIZE) + 1);
        for rows in block.chunks_exact_mut(2 * SIZE) {
            let (upper, lower) = rows.split_at_mut(SIZE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differences = (*upper >> SIZE ^ *lower) & low_halves;
                *upper ^= differences << SIZE;
                *lower ^= differences;
            }
        }
    }
    exchange::<32>(block);
    exchange::<16>(block);
    exchange::<8>(block);
    exchange::<4>(block);
    exchange::<2>(block);
    exchange::<1>(block);
}
