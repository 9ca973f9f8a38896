//! States of L and R together, as matrices with a row for each state of L: the thermofield double,
//! and the coupling.

use ketlab_linalg::Matrix;
use num_complex::Complex64;

use crate::blocks::{Blocks, adjoint, both, parity, product, state_of, transpose};
use crate::evolution::Spectrum;
use crate::pauli::Pauli;
use crate::work::Meter;
use crate::{Error, Model};

/// Overlaps and gaps below this are rounding errors, which a large β would otherwise magnify.
const ROUNDING: f64 = 1e-11;

/// The work of one qubit's coupling, for each entry of a block.
pub(crate) const COUPLING_WORK: f64 = 60.0;

pub(crate) struct Sides {
    size: usize,
    /// For each qubit, the factors on L and on R of the first of its two coupling terms.
    links: Vec<(Pauli, Pauli)>,
    /// The state of R in |I⟩ where L is all 0.
    mirror: usize,
}

impl Sides {
    pub fn new(model: Model, n_qubits: usize) -> Self {
        let all = (1 << n_qubits) - 1;
        // In one chain, R's Majoranas carry the parity of L.
        let (string, mirror) = match model {
            Model::Fermionic => (Pauli { flips: 0, signs: all, turns: 1 }, all),
            Model::Qubit => (Pauli::IDENTITY, 0),
        };
        let majoranas = (0..n_qubits).map(|qubit| Pauli::majorana(2 * qubit, n_qubits));
        let links = majoranas.map(|majorana| (majorana * string, majorana)).collect();
        Self { size: 1 << (n_qubits - 1), links, mirror }
    }

    /// The parity of L and R together, before the message.
    pub fn parity(&self) -> usize {
        parity(self.mirror)
    }

    /// The maximally entangled state |I⟩, as each state of L with its amplitude, not normalised.
    fn entangled(&self) -> Vec<(usize, Complex64)> {
        let mut amplitudes = vec![(0, Complex64::ONE)];
        for (left, right) in &self.links {
            for index in 0..amplitudes.len() {
                let (state, amplitude) = amplitudes[index];
                let phase = left.phase(state) * right.phase(state ^ self.mirror);
                amplitudes.push((state ^ left.flips, amplitude * phase));
            }
        }
        amplitudes
    }

    fn zeros(&self) -> Blocks {
        [0, 1].map(|_| Matrix::zeros((self.size, self.size)))
    }

    /// The thermofield double at β = 0.
    pub fn hottest(&self) -> Blocks {
        let mut blocks = self.zeros();
        for (state, amplitude) in self.entangled() {
            blocks[parity(state)][(state >> 1, (state ^ self.mirror) >> 1)] = amplitude;
        }
        normalised(blocks)
    }

    /// exp(-βH/4)|I⟩, normalised.
    pub fn thermal(&self, spectrum: &Spectrum, beta: f64, meter: &Meter) -> Result<Blocks, Error> {
        let Spectrum { energies, vectors } = spectrum;
        let right = |block| block ^ self.parity();
        let mut mirrored = self.zeros();
        for (state, amplitude) in self.entangled() {
            let partner = vectors[right(parity(state))].row((state ^ self.mirror) >> 1);
            let mut row = mirrored[parity(state)].row_mut(state >> 1);
            row.zip_mut_with(&partner, |entry, value| *entry = amplitude * value.conj());
        }
        let mut overlaps = both(|block| {
            product(adjoint(vectors[block].view()).view(), mirrored[block].view(), meter)
        })?;
        drop(mirrored);

        // Weights count from the lowest energy that |I⟩ holds, which need not be the ground state's.
        let energy =
            |block: usize, (m, n): (usize, usize)| energies[block][m] + energies[right(block)][n];
        let is_held = |overlap: &Complex64| overlap.norm_sqr() > ROUNDING * ROUNDING;
        let mut lowest = f64::INFINITY;
        for (block, overlaps) in overlaps.iter().enumerate() {
            let held = overlaps.indexed_iter().filter(|(_, overlap)| is_held(overlap));
            lowest = held.fold(lowest, |lowest, (at, _)| lowest.min(energy(block, at)));
        }
        let cooled = both(|block| {
            for (at, overlap) in overlaps[block].indexed_iter_mut() {
                let gap = energy(block, at) - lowest;
                if !is_held(overlap) {
                    *overlap = Complex64::ZERO;
                } else if gap > ROUNDING {
                    // Weights stop short of subnormal numbers, which are very slow.
                    *overlap *= libm::exp((-beta * gap / 4.0).max(-100.0));
                }
            }
            let on_left = product(vectors[block].view(), overlaps[block].view(), meter)?;
            product(on_left.view(), transpose(vectors[right(block)].view()).view(), meter)
        })?;
        Ok(normalised(cooled))
    }

    /// Applies exp(-iμV) to a state of the given total parity.
    pub fn couple(
        &self,
        [even, odd]: &mut Blocks,
        total: usize,
        mu: f64,
        meter: &Meter,
    ) -> Result<(), Error> {
        // A qubit's two terms are equal where L and R differ on it, and cancel elsewhere.
        let (sin, cos) = libm::sincos(mu / (4 * self.links.len()) as f64);
        for &(left, right) in &self.links {
            let flip = left.flips;
            let columns = [flip, 0].map(|value| {
                let states = (0..self.size).map(|column| state_of(total, column));
                let differing = states.filter(|state| state & flip == value);
                let link = |state| (state >> 1, (state ^ flip) >> 1, right.phase(state).re);
                differing.map(link).collect::<Vec<_>>()
            });
            for row in 0..self.size {
                let state = state_of(0, row);
                let factor = Complex64::new(0.0, -sin) * left.phase(state);
                let (mut own, mut other) = (even.row_mut(row), odd.row_mut((state ^ flip) >> 1));
                for &(from, to, sign) in &columns[usize::from(state & flip != 0)] {
                    let (a, b, there) = (own[from], other[to], sign * factor);
                    own[from] = cos * a - there.conj() * b;
                    other[to] = cos * b + there * a;
                }
            }
            meter.add(COUPLING_WORK * even.len() as f64)?;
        }
        Ok(())
    }
}

fn normalised(mut blocks: Blocks) -> Blocks {
    // Row by row, as one running sum of millions of terms would lose digits.
    let rows = blocks.iter().flat_map(|block| block.rows());
    let norm = rows.map(|row| row.iter().map(Complex64::norm_sqr).sum::<f64>()).sum::<f64>().sqrt();
    for block in &mut blocks {
        block.map_inplace(|entry| *entry /= norm);
    }
    blocks
}
