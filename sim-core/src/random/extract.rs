//! Fair bits from a chip's biased shots.
//!
//! Von Neumann's rule is exact for any bias, provided that the two bits of a pair have the same one
//! and are independent. So it pairs successive shots of one qubit, and only of qubits that show no
//! memory and do not follow another qubit.

use std::ops::RangeInclusive;

/// Fewer shots cannot show that a qubit is sound.
pub(super) const MIN_SHOTS: usize = 64;

/// Readout errors alone make a stuck qubit flicker in up to about one shot in eight.
const SHARE_OF_ONES: RangeInclusive<f64> = 0.15..=0.85;

/// Shots up to this far apart are tested for correlation.
const MAX_LAG: usize = 16;

/// A sound qubit exceeds this in one test of 500 million.
const MAX_SIGMAS: f64 = 6.0;

/// At depth d, a fair qubit gives 1 - (3/4)^d bits a shot.
const DEPTH: u32 = 5;

/// Bits a shot, a little under what a qubit with 40% ones gives.
pub(super) const YIELD: f64 = 0.7;

/// The fair bytes in each qubit's shots. Qubits that fail a health test give none.
pub(super) fn fair_bytes(qubits: &[Vec<bool>]) -> Vec<u8> {
    let mut sound: Vec<&[bool]> = Vec::new();
    let mut bits = Vec::new();
    for shots in qubits {
        if SHARE_OF_ONES.contains(&share_of_ones(shots))
            && (1..=MAX_LAG).all(|lag| independent(&shots[lag..], &shots[..shots.len() - lag]))
            && sound.iter().all(|other| independent(shots, other))
        {
            sound.push(shots);
            peres(shots, DEPTH, &mut bits);
        }
    }
    let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    bits.chunks_exact(8).map(byte).collect()
}

fn share_of_ones(bits: &[bool]) -> f64 {
    bits.iter().filter(|bit| **bit).count() as f64 / bits.len() as f64
}

/// Pearson's test on two series of one length.
fn independent(a: &[bool], b: &[bool]) -> bool {
    let (n, p, q) = (a.len() as f64, share_of_ones(a), share_of_ones(b));
    let both = a.iter().zip(b).filter(|(a, b)| **a && **b).count() as f64 / n;
    (both - p * q).abs() < MAX_SIGMAS * (p * (1.0 - p) * q * (1.0 - q) / n).sqrt()
}

/// Von Neumann's rule, then Peres's iteration of it on the two series that the rule leaves unused:
/// whether each pair differed, and the value of each pair that did not.
fn peres(bits: &[bool], depth: u32, fair: &mut Vec<bool>) {
    if depth == 0 {
        return;
    }
    let (mut differed, mut equal) = (Vec::new(), Vec::new());
    for &[first, second] in bits.as_chunks().0 {
        differed.push(first != second);
        if first == second { &mut equal } else { &mut *fair }.push(first);
    }
    peres(&differed, depth - 1, fair);
    peres(&equal, depth - 1, fair);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sha2::{Digest, Sha256};

    use super::*;

    const SHOTS: usize = 8192;

    fn qubit(seed: u8, ones: f64) -> Vec<bool> {
        let block = |index: usize| Sha256::digest([seed, index as u8]);
        (0..SHOTS / 32).flat_map(block).map(|byte| f64::from(byte) < 256.0 * ones).collect()
    }

    /// Inputs with the same number of ones are equally likely whatever the bias.
    #[test]
    fn outputs_of_one_length_are_equally_likely_at_any_bias() {
        let mut tally = BTreeMap::<_, BTreeMap<_, u32>>::new();
        for input in 0..=u16::MAX {
            let bits: Vec<_> = (0..16).map(|at| input >> at & 1 == 1).collect();
            let mut fair = Vec::new();
            peres(&bits, DEPTH, &mut fair);
            *tally.entry((input.count_ones(), fair.len())).or_default().entry(fair).or_default() +=
                1;
        }
        for ((ones, length), outputs) in tally {
            assert_eq!(outputs.len(), 1 << length, "{ones} ones");
            assert_eq!(outputs.values().min(), outputs.values().max(), "{ones} ones");
        }
    }

    #[test]
    fn biased_qubits_give_the_yield_that_jobs_are_sized_by() {
        let qubits: Vec<_> = (0..8).map(|seed| qubit(seed, 0.4)).collect();
        let per_shot = fair_bytes(&qubits).len() as f64 / SHOTS as f64;
        assert!((YIELD..0.77).contains(&per_shot), "{per_shot}");
    }

    #[test]
    fn an_unsound_qubit_adds_nothing() {
        let sound = qubit(0, 0.5);
        let pattern = |bit: &dyn Fn(usize) -> bool| (0..SHOTS).map(bit).collect::<Vec<_>>();
        let (other, rare) = (qubit(1, 0.5), qubit(2, 0.3));
        let faults = [
            ("stuck at 0", vec![false; SHOTS]),
            ("stuck at 1", vec![true; SHOTS]),
            ("stuck, with readout errors", qubit(3, 0.9)),
            ("stuck from halfway", pattern(&|at| at < SHOTS / 2 && other[at])),
            ("alternating", pattern(&|at| at % 2 == 0)),
            ("alternating, with noise", pattern(&|at| (at % 2 == 0) != rare[at])),
            ("alternating in pairs", pattern(&|at| at % 4 < 2)),
            ("in a loop", pattern(&|at| other[at % 100])),
            ("sorted", pattern(&|at| at > SHOTS / 2)),
            ("a copy", sound.clone()),
            ("a noisy opposite", pattern(&|at| sound[at] == rare[at])),
        ];
        let alone = fair_bytes(std::slice::from_ref(&sound));
        assert!(fair_bytes(&[sound.clone(), other.clone()]).len() > alone.len());
        for (fault, shots) in faults {
            assert!(fair_bytes(&[sound.clone(), shots]) == alone, "{fault}");
        }
    }
}
