//! Expectations of Pauli strings.
//!
//! Strings that flip the same index bits share the products of each amplitude with its partner. They
//! differ only in the signs with which those are summed, and share that sum bit by bit as far as
//! their signs agree, so that any number of them cost no more than a Walsh-Hadamard transform.

use super::StateVector;
use super::layout::Place;
use super::row::{Real, Row};
use super::state::BATCH;
use crate::{Error, Observable, Pauli, Term, parallel};
use std::ops::Range;

/// The rows whose products are held at a time.
const BLOCK: usize = 256;

/// What the strings of one pass have in common.
#[derive(Clone, Copy, PartialEq)]
struct Pass {
    /// The index bits with X or Y.
    flips: u64,
    /// Whether the number of Ys is odd.
    imaginary: bool,
    /// What Z gives for a 1.
    z_of_one: f64,
}

impl Pass {
    fn factor(&self, bit: u32) -> f64 {
        if self.flips >> bit & 1 == 1 { -1.0 } else { self.z_of_one }
    }
}

/// A term, on the bits of the index.
struct Probe {
    pass: Pass,
    /// The index bits with Y or Z.
    signs: u64,
    weight: f64,
    observable: usize,
}

impl<T: Real> StateVector<'_, T> {
    pub(super) fn expect(&self, observables: &[Observable]) -> Result<Vec<f64>, Error> {
        let rows = self.state.rows();
        let block = rows.len().min(BLOCK);
        let inner = (block * T::LANES) as u64 - 1;
        let mut probes = Vec::new();
        for (number, Observable { terms, decay }) in observables.iter().enumerate() {
            probes.extend(terms.iter().filter_map(|term| self.probe(term, *decay, number)));
        }
        if probes.is_empty() {
            return Ok(vec![0.0; observables.len()]);
        }
        probes.sort_by_key(|Probe { pass, signs, .. }| {
            (pass.flips, pass.imaginary, pass.z_of_one.to_bits(), signs & inner)
        });
        let (meter, total) = (self.meter, self.weights()?.total);
        let sum = |batch: Range<usize>| {
            let mut sums = vec![0.0; observables.len()];
            let mut room = vec![0.0; 2 * block * T::LANES];
            let (products, scratch) = room.split_at_mut(block * T::LANES);
            for start in batch.step_by(block) {
                let index = (start * T::LANES) as u64;
                for probes in probes.chunk_by(|a, b| a.pass == b.pass) {
                    let pass = probes[0].pass;
                    // A block and its partner give the same sum, so the lower one counts twice.
                    let outer = pass.flips & !inner;
                    if index ^ outer < index {
                        continue;
                    }
                    meter.work(2 * block + 4 * probes.len())?;
                    multiply::<T>(rows, start, pass, products);
                    fold(products, scratch, probes, &mut |probe, mut sum| {
                        for bit in super::bits::ones(probe.signs & index) {
                            sum *= pass.factor(bit as u32);
                        }
                        sums[probe.observable] +=
                            sum * probe.weight * if outer == 0 { 1.0 } else { 2.0 };
                    });
                }
            }
            Ok(sums)
        };
        let add = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let sums = parallel::reduce(0..rows.len(), BATCH, &sum, &add)?;
        Ok(sums.into_iter().map(|sum| sum / total).collect())
    }

    /// `None` if the term flips a qubit that is in a basis state, and so gives 0.
    fn probe(&self, term: &Term, decay: f64, observable: usize) -> Option<Probe> {
        let z_of_one = 2.0 * decay - 1.0;
        let (mut flips, mut signs, mut weight) = (0u64, 0, term.weight);
        for &(qubit, pauli) in &term.factors {
            match (self.place(qubit), pauli) {
                (Place::At(position), _) => {
                    flips |= u64::from(pauli != Pauli::Z) << position;
                    signs |= u64::from(pauli != Pauli::X) << position;
                }
                (Place::Known(one), Pauli::Z) => weight *= if one { z_of_one } else { 1.0 },
                (Place::Known(_), _) => return None,
            }
        }
        // Y is iXZ.
        let ys = (flips & signs).count_ones() as usize;
        weight *= [1.0, -1.0, -1.0, 1.0][ys % 4];
        let pass = Pass { flips, imaginary: ys % 2 == 1, z_of_one };
        Some(Probe { pass, signs, weight, observable })
    }
}

/// One part of each amplitude from row `start` on, times the conjugate of its partner.
fn multiply<T: Real>(rows: &[Row], start: usize, pass: Pass, products: &mut [f64]) {
    let (row_flips, lane_flips) = (pass.flips as usize / T::LANES, pass.flips as usize % T::LANES);
    for (row, products) in (start..).zip(products.chunks_exact_mut(T::LANES)) {
        let (own, partner) = (&rows[row], &rows[row ^ row_flips]);
        for (lane, product) in products.iter_mut().enumerate() {
            let both = own.get::<T>(lane) * partner.get::<T>(lane ^ lane_flips).conj();
            *product = if pass.imaginary { both.im } else { both.re };
        }
    }
}

/// Sums `values` with the signs of each probe. The probes are in the order of those signs.
fn fold(
    values: &[f64],
    scratch: &mut [f64],
    probes: &[Probe],
    visit: &mut impl FnMut(&Probe, f64),
) {
    let Some(bit) = (values.len() / 2).checked_ilog2() else {
        return probes.iter().for_each(|probe| visit(probe, values[0]));
    };
    let (zeros, ones) = values.split_at(1 << bit);
    let (half, scratch) = scratch.split_at_mut(1 << bit);
    let (plain, signed) = probes.split_at(probes.partition_point(|p| p.signs >> bit & 1 == 0));
    for (side, factor) in [(plain, 1.0), (signed, probes[0].pass.factor(bit))] {
        if !side.is_empty() {
            for ((sum, zero), one) in half.iter_mut().zip(zeros).zip(ones) {
                *sum = zero + factor * one;
            }
            fold(half, scratch, side, visit);
        }
    }
}
