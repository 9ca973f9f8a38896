//! The mutual information of P and R0, from the state of P and R just after the coupling.
//!
//! What happens to L later cannot reach them. Parity leaves their density matrix four free entries,
//! and each is the overlap of the reduced state with an operator on R0, moved back in time.

use std::f64::consts::LN_2;

use ketlab_linalg::Matrix;
use num_complex::Complex64;

use crate::blocks::{Blocks, add, adjoint, both, half, product};
use crate::evolution::Spectrum;
use crate::work::Meter;
use crate::{Error, Model};

/// Smaller eigenvalues add nothing to an entropy.
const NEGLIGIBLE: f64 = 1e-14;

/// Twice the conjugate density matrix of P and R, in blocks by the parity of the rows of R.
pub(crate) struct Reduced {
    /// Where P is 0, and where it is 1.
    given: [Blocks; 2],
    /// Between the two values of P.
    coherence: Blocks,
}

impl Reduced {
    pub fn zeros(size: usize) -> Self {
        let zeros = || [0, 1].map(|_| Matrix::zeros((size, size)));
        Self { given: [zeros(), zeros()], coherence: zeros() }
    }

    /// Traces out one parity of L and one value of Q. `parts` are the amplitudes for each value of P,
    /// and R has the parity `right` in the first.
    pub fn absorb(
        &mut self,
        parts: &[Matrix; 2],
        [left, right]: [usize; 2],
        model: Model,
        meter: &Meter,
    ) -> Result<(), Error> {
        let [zero, one] = [parts[0].view(), parts[1].view()];
        add(&mut self.given[1][right ^ 1], adjoint(one).view(), one, meter)?;
        let mut bra = adjoint(zero);
        add(&mut self.given[0][right], bra.view(), zero, meter)?;
        // The closing CZs commute with L's evolution, and only sign the coherences of R0.
        if model == Model::Fermionic && left == 1 {
            bra.map_inplace(|entry| *entry = -*entry);
        }
        add(&mut self.coherence[right], bra.view(), one, meter)
    }
}

/// Operators on R0, as they are before a unitary on R.
pub(crate) struct Probes {
    /// |0⟩⟨0|, |0⟩⟨1| and |1⟩⟨0|.
    zero: Blocks,
    lowering: Blocks,
    raising: Blocks,
}

/// One block's share of an entry of [`Pair`]: the sum of `state` times `probe`, entry by entry.
struct Share<'a> {
    entry: usize,
    /// The parities of the rows and of the columns.
    parities: [usize; 2],
    state: &'a Matrix,
    probe: &'a Matrix,
}

impl Probes {
    pub fn before(unitary: &Blocks, meter: &Meter) -> Result<Self, Error> {
        let bras = unitary.each_ref().map(|block| adjoint(half(block.view(), 0)));
        let to = |value: usize| {
            both(|block| {
                product(bras[block].view(), half(unitary[block ^ value].view(), value), meter)
            })
        };
        let (zero, lowering) = (to(0)?, to(1)?);
        let raising = [1, 0].map(|block| adjoint(lowering[block].view()));
        Ok(Self { zero, lowering, raising })
    }

    fn shares<'a>(&'a self, state: &'a Reduced) -> impl Iterator<Item = Share<'a>> {
        let entries = [
            (&state.given[0], &self.zero),
            (&state.given[1], &self.zero),
            (&state.coherence, &self.lowering),
            (&state.coherence, &self.raising),
        ];
        (0..8).map(move |index| {
            let (entry, block) = (index / 2, index % 2);
            let (state, probe) = (&entries[entry].0[block], &entries[entry].1[block]);
            Share { entry, parities: [block, block ^ (entry / 2)], state, probe }
        })
    }

    /// The information after the unitary.
    pub fn read(&self, state: &Reduced) -> f64 {
        let mut pair = Pair::default();
        for Share { entry, state, probe, .. } in self.shares(state) {
            let rows = state.rows().into_iter().zip(probe.rows());
            pair.0[entry] += rows.map(|(state, probe)| state.dot(&probe)).sum::<Complex64>();
        }
        pair.information()
    }

    /// The information at each time, if the state and the probes are in the basis of `spectrum`.
    /// There time only turns phases, so all the times are one matrix product.
    pub fn sweep(
        &self,
        states: &[Reduced],
        spectrum: &Spectrum,
        times: &[f64],
        meter: &Meter,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let phases = [0, 1].map(|block| {
            let mut phases = Matrix::zeros((times.len(), spectrum.energies[block].len()));
            for (mut row, &time) in phases.rows_mut().into_iter().zip(times) {
                row.assign(&spectrum.phases(block, time));
            }
            phases
        });
        let back = phases.each_ref().map(|phases| phases.mapv(|phase| phase.conj()));
        let curve = |state| {
            let mut pairs = vec![Pair::default(); times.len()];
            for Share { entry, parities: [rows, columns], state, probe } in self.shares(state) {
                let sums = product(back[rows].view(), (state * probe).view(), meter)?;
                for (point, pair) in pairs.iter_mut().enumerate() {
                    pair.0[entry] += sums.row(point).dot(&phases[columns].row(point));
                }
            }
            Ok(pairs.iter().map(Pair::information).collect())
        };
        states.iter().map(curve).collect()
    }
}

/// Twice the density matrix of P and R0, by its entries (00, 00), (10, 10), (00, 11) and (01, 10).
/// P alone stays maximally mixed, which gives the rest of the diagonal.
#[derive(Clone, Default)]
struct Pair([Complex64; 4]);

impl Pair {
    fn information(&self) -> f64 {
        let [given_zero, given_one, outer, inner] = self.0.map(|entry| entry / 2.0);
        let (a, b) = (given_zero.re, given_one.re);
        let entropy = |first: f64, second: f64, coherence: Complex64| {
            let mean = first.midpoint(second);
            let spread = ((first - mean) * (first - mean) + coherence.norm_sqr()).sqrt();
            let eigenvalues = [mean - spread, mean + spread].into_iter();
            eigenvalues.filter(|&e| e > NEGLIGIBLE).map(|e| -e * libm::log(e)).sum::<f64>()
        };
        let together = entropy(a, 0.5 - b, outer) + entropy(0.5 - a, b, inner);
        (LN_2 + entropy(a + b, 1.0 - a - b, Complex64::ZERO) - together).clamp(0.0, 2.0 * LN_2)
    }
}
