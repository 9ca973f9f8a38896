//! Pauli frames, 64 shots to a word: the operator by which each shot differs from a reference state.
//!
//! The rows are a tableau's, and say whether the frame anticommutes with that X or Z. A gate then
//! does to them what it does to the tableau, without the phases.

use super::band::{ones, xor};
use super::lanes::Lanes;
use super::plan::Act;
use super::tableau::{RowOp, x_row, z_row};
use crate::walk::Random;
use rand::{Rng, RngExt};

/// Takes frames through a gate, or back through it if its operations come in reverse.
pub(super) fn pass(frames: &mut Lanes, op: RowOp) {
    match op {
        RowOp::Swap(a, b) => frames.swap(a as usize, b as usize),
        RowOp::Multiply(a, b) => frames.add(a as usize, b as usize),
        RowOp::Turn(..) => {}
    }
}

/// Does a fault or a Pauli gate to the frames of the `live` lanes.
pub(super) fn disturb(frames: &mut Lanes, act: Act, live: &[u64], random: &mut Random) {
    let mut multiply = |wire: u32, word: usize, x: u64, z: u64| {
        frames.row_mut(z_row(wire as usize))[word] ^= x;
        frames.row_mut(x_row(wire as usize))[word] ^= z;
    };
    match act {
        Act::Row(RowOp::Turn(row, _)) => xor(frames.row_mut(row as usize), live),
        Act::Row(_) => {}
        Act::Fault(wire, &[x, y, z]) => {
            strike(live, x + y + z, random, |word, hit, random| {
                let flips = thin(hit, (x + y) / (x + y + z), random);
                multiply(wire, word, flips, hit ^ flips | thin(flips, y / (x + y), random));
            });
        }
        Act::PairFault([first, second], chance) => {
            strike(live, chance, random, |word, hit, random| {
                for lane in ones(hit) {
                    let error = random.random_range(1..16_u64);
                    let [a, b, c, d] = [0, 1, 2, 3].map(|bit| (error >> bit & 1) << lane);
                    multiply(first, word, a, b);
                    multiply(second, word, c, d);
                }
            });
        }
    }
}

/// Flips zeros with the first chance and ones with the second.
pub(super) fn misread(row: &mut [u64], [rise, fall]: [f64; 2], random: &mut Random) {
    for word in row {
        *word ^= thin(!*word, rise, random) | thin(*word, fall, random);
    }
}

/// Picks each live lane with this chance, and hands over some of a word's at a time.
fn strike(
    live: &[u64],
    chance: f64,
    random: &mut Random,
    mut hit: impl FnMut(usize, u64, &mut Random),
) {
    // Skipping to the next hit takes a logarithm, which costs as much as thinning two words.
    let words = live.len() as f64;
    if 2.0 * (64.0 * words * chance + 2.0) > words {
        for (word, &lanes) in live.iter().enumerate() {
            let lanes = thin(lanes, chance, random);
            hit(word, lanes, random);
        }
        return;
    }
    let (hazard, mut next) = (-libm::log1p(-chance), 0.0);
    loop {
        next += (-libm::log(1.0 - random.random::<f64>()) / hazard).floor();
        if next >= 64.0 * words || next.is_nan() {
            return;
        }
        let lane = next as usize;
        hit(lane / 64, live[lane / 64] & 1 << (lane % 64), random);
        next += 1.0;
    }
}

/// Keeps each 1 with this chance, by holding a uniform number for each against it, digit by digit.
fn thin(mut undecided: u64, chance: f64, random: &mut Random) -> u64 {
    if chance >= 1.0 {
        return undecided;
    }
    let (mut digits, mut kept) = ((chance * u64::MAX as f64) as u64, 0);
    while undecided != 0 && digits != 0 {
        let differ = undecided & random.next_u64();
        kept |= differ & (digits >> 63).wrapping_neg();
        undecided ^= differ;
        digits <<= 1;
    }
    kept
}
