//! The entanglement across each cut of the line of qubits.

use super::StateVector;
use super::bits::{mask_of, subsets};
use super::row::Real;
use crate::Error;
use ketlab_linalg::{self as linalg, Matrix};
use ndarray::s;

/// The most qubits on the smaller side of a cut.
const MAX_SIDE: usize = 8;
/// A side's Gram matrix takes at most two to this power multiplications, unless it is of one qubit.
const MAX_WORK_BITS: usize = 27;
/// The columns that are gathered at a time.
const COLUMNS: usize = 256;

/// In bits, of a density matrix with these eigenvalues.
pub(crate) fn entropy(weights: Vec<f64>) -> f64 {
    let weights = weights.into_iter().filter(|&weight| weight > 1e-14);
    weights.map(|w| -w * libm::log2(w)).sum::<f64>().max(0.0)
}

impl<T: Real> StateVector<'_, T> {
    /// As [`crate::Run::entropies`].
    pub fn entropies(&self) -> Result<Vec<Option<f64>>, Error> {
        let places = (0..self.program.wires().len()).map(|qubit| self.place(qubit).position());
        let mut positions: Vec<usize> = places.clone().flatten().collect();
        let present = positions.len();
        let side = (present / 2).min(MAX_WORK_BITS.saturating_sub(present).clamp(1, MAX_SIDE));
        let from_left = self.nested_entropies(&positions[..side])?;
        positions.reverse();
        let from_right = self.nested_entropies(&positions[..side])?;
        let cuts = places.clone().take(places.len().saturating_sub(1)).scan(0, |left, place| {
            *left += usize::from(place.is_some());
            Some(from_left.get(*left).or(from_right.get(present - *left)).copied())
        });
        Ok(cuts.collect())
    }

    /// The entropy of the first 0, 1, 2, ... of `positions`.
    fn nested_entropies(&self, positions: &[usize]) -> Result<Vec<f64>, Error> {
        let mut entropies = vec![0.0; positions.len() + 1];
        let mut reduced = self.reduced(positions)?;
        for count in (1..=positions.len()).rev() {
            let (weights, _) = linalg::eigh(reduced.view())
                .map_err(|error| Error::Unsupported(error.to_string()))?;
            entropies[count] = entropy(weights);
            let half = 1 << (count - 1);
            reduced = &reduced.slice(s![..half, ..half]) + &reduced.slice(s![half.., half..]);
        }
        Ok(entropies)
    }

    /// The density matrix of some index bits, the first of them lowest.
    fn reduced(&self, positions: &[usize]) -> Result<Matrix, Error> {
        let mut offsets = vec![0u64];
        for position in positions {
            offsets.extend(offsets.clone().iter().map(|offset| offset | 1 << position));
        }
        let others = self.state.layout.occupied() & !mask_of(positions.iter().copied());
        let (mut columns, size) = (subsets(others).peekable(), offsets.len());
        let mut gram = Matrix::zeros((size, size));
        while columns.peek().is_some() {
            let batch: Vec<u64> = columns.by_ref().take(COLUMNS).collect();
            self.meter.work(size * batch.len() * (1 + size / 16))?;
            let part = Matrix::from_shape_fn((size, batch.len()), |(row, column)| {
                self.state.at(offsets[row] | batch[column])
            });
            gram += &linalg::product(part.view(), part.t().mapv(|entry| entry.conj()).view());
        }
        Ok(gram / self.weights()?.total)
    }
}
