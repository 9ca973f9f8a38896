//! One side's Hamiltonian, its spectrum and its exact evolution. Energies are in units of |J|.

use ketlab_linalg::{Matrix, eigh};
use ndarray::Array1;
use num_complex::Complex64;

use crate::blocks::{Blocks, adjoint, both, product, product_work, state_of};
use crate::pauli::Pauli;
use crate::work::{self, Meter};
use crate::{Ensemble, Error};

/// Diagonalising a block takes as long as this many products.
pub(crate) const EIGH_PRODUCTS: f64 = 4.0;

pub(crate) struct Hamiltonian {
    /// The rows of a block.
    pub size: usize,
    pub terms: Vec<(Pauli, f64)>,
}

pub(crate) struct Spectrum {
    pub energies: [Vec<f64>; 2],
    /// The eigenvectors, as columns.
    pub vectors: Blocks,
}

impl Hamiltonian {
    pub fn new(ensemble: &Ensemble, seed: u64, coupling: f64) -> Self {
        let strength = coupling.signum() / (ensemble.k_terms as f64).sqrt();
        let terms = ensemble.draw(seed).map(|(_, pauli, sign)| (pauli, sign * strength)).collect();
        Self { size: 1 << (ensemble.n_qubits() - 1), terms }
    }

    pub fn spectrum(&self, meter: &Meter) -> Result<Spectrum, Error> {
        let each = EIGH_PRODUCTS * product_work(self.size);
        let mut solved = work::map(vec![0, 1], each, &|block| {
            let solved = eigh(self.block(block).view())?;
            meter.add(each).map(|()| solved)
        })?;
        let [even, odd] = [0, 1].map(|block| std::mem::take(&mut solved[block]));
        Ok(Spectrum { energies: [even.0, odd.0], vectors: [even.1, odd.1] })
    }

    fn block(&self, block: usize) -> Matrix {
        let mut matrix = Matrix::zeros((self.size, self.size));
        for row in 0..self.size {
            let state = state_of(block, row);
            for &(pauli, weight) in &self.terms {
                let source = state ^ pauli.flips;
                matrix[(row, source >> 1)] += weight * pauli.phase(source);
            }
        }
        matrix
    }
}

impl Spectrum {
    /// exp(-iEt) for each energy of a block.
    pub fn phases(&self, block: usize, time: f64) -> Array1<Complex64> {
        let phase = |energy: &f64| {
            let (sin, cos) = libm::sincos(energy * time);
            Complex64::new(cos, -sin)
        };
        self.energies[block].iter().map(phase).collect()
    }

    /// exp(-iht).
    pub fn propagator(&self, time: f64, meter: &Meter) -> Result<Blocks, Error> {
        both(|block| {
            let vectors = &self.vectors[block];
            let turned = vectors * &self.phases(block, time);
            product(turned.view(), adjoint(vectors.view()).view(), meter)
        })
    }
}
