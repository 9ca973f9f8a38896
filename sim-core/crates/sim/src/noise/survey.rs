//! What is read from each state that trajectories end in, beside their shots.
//!
//! A state is looked at once, whatever the frames of the shots that share it. A frame only changes
//! the sign of a Pauli string, and the order of the probabilities.

use super::frame::{Frame, X, Z};
use super::mean::{Kinds, Mean, tally};
use super::overlap::Support;
use crate::dense::{Real, StateVector};
use crate::meter::Meter;
use crate::walk::{Backend, Program};
use crate::{Error, Observable, Pauli, Term};
use num_complex::Complex64;

/// Which probabilities to estimate.
#[derive(Clone, Copy)]
pub(super) enum Chances<'a> {
    /// Roughly and without errors, to find the largest.
    All,
    /// By the values of the wires.
    Of(&'a [u64]),
}

pub(super) struct Survey<'a> {
    observables: &'a [Observable],
    /// Each term of those by itself.
    terms: Vec<Observable>,
    /// For each term, the bits of a frame that change its sign.
    signs: Vec<u64>,
    /// The state without noise, if fidelity and probabilities are wanted.
    against: Option<(&'a [Complex64], Chances<'a>)>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub expectations: Vec<Mean>,
    pub fidelity: Mean,
    /// For [`Chances::Of`].
    pub chances: Vec<Mean>,
    /// For [`Chances::All`], summed over the trajectories.
    pub totals: Vec<f64>,
    /// The greatest probability of a basis state in any trajectory.
    pub peak: f64,
}

impl Findings {
    pub fn merge(&mut self, other: &Self) {
        self.expectations.iter_mut().zip(&other.expectations).for_each(|(a, b)| a.merge(*b));
        self.chances.iter_mut().zip(&other.chances).for_each(|(a, b)| a.merge(*b));
        self.totals.iter_mut().zip(&other.totals).for_each(|(a, b)| *a += b);
        self.fidelity.merge(other.fidelity);
        self.peak = self.peak.max(other.peak);
    }
}

impl<'a> Survey<'a> {
    pub fn new(
        program: &Program,
        observables: &'a [Observable],
        against: Option<(&'a [Complex64], Chances<'a>)>,
    ) -> Self {
        let alone = |&Observable { ref terms, decay }| {
            terms.iter().map(move |term: &Term| Observable { terms: vec![term.clone()], decay })
        };
        let sign = |&(qubit, pauli): &(usize, Pauli)| {
            let bits = X * u64::from(pauli != Pauli::X) + Z * u64::from(pauli != Pauli::Z);
            program.wires()[qubit].map_or(0, |wire| bits << (2 * wire))
        };
        let terms = observables.iter().flat_map(|observable| &observable.terms);
        let signs = terms.map(|term| term.factors.iter().map(sign).sum()).collect();
        Self { observables, terms: observables.iter().flat_map(alone).collect(), signs, against }
    }

    pub fn is_empty(&self) -> bool {
        self.observables.is_empty() && self.against.is_none()
    }

    /// A flip does more than change the sign of a damped Z, so then no frame may be left.
    pub fn takes_frames(&self) -> bool {
        self.observables.iter().all(|observable| observable.decay == 0.0)
    }

    pub fn blank(&self) -> Findings {
        let (totals, chances) = match self.against {
            Some((ideal, Chances::All)) => (ideal.len(), 0),
            Some((_, Chances::Of(listed))) => (0, listed.len()),
            None => (0, 0),
        };
        Findings {
            expectations: vec![Mean::default(); self.observables.len()],
            chances: vec![Mean::default(); chances],
            totals: vec![0.0; totals],
            ..Findings::default()
        }
    }

    /// Adds the trajectories that are `vector` under each of `frames`. `room` is for its amplitudes.
    pub fn look<T: Real>(
        &self,
        vector: &StateVector<T>,
        frames: &[Frame],
        room: &mut Vec<Complex64>,
        findings: &mut Findings,
        meter: &Meter,
    ) -> Result<(), Error> {
        if !self.observables.is_empty() {
            self.expect(&vector.expectations(&self.terms)?, frames, findings, meter)?;
        }
        if let Some((ideal, chances)) = self.against {
            vector.amplitudes(room)?;
            compare(room, frames, ideal, chances, findings, meter)?;
        }
        Ok(())
    }

    fn expect(
        &self,
        terms: &[f64],
        frames: &[Frame],
        findings: &mut Findings,
        meter: &Meter,
    ) -> Result<(), Error> {
        for (frame, count) in tally(frames.to_vec()) {
            meter.work(terms.len() / 2)?;
            let signed = |(term, &bits): (&f64, _)| if frame.is_odd(bits) { -term } else { *term };
            let mut terms = terms.iter().zip(&self.signs).map(signed);
            for (mean, observable) in findings.expectations.iter_mut().zip(self.observables) {
                mean.add(terms.by_ref().take(observable.terms.len()).sum(), count);
            }
        }
        Ok(())
    }
}

fn compare(
    state: &[Complex64],
    frames: &[Frame],
    ideal: &[Complex64],
    chances: Chances,
    findings: &mut Findings,
    meter: &Meter,
) -> Result<(), Error> {
    let support = Support::new(state);
    let fidelity = |&frame: &Frame| support.fidelity(frame, ideal, meter);
    findings.fidelity.merge(Kinds::new(frames, support.len()).mean(fidelity)?);

    let flips: Vec<usize> = frames.iter().map(|frame| frame.wires_with(X)).collect();
    match chances {
        Chances::All => {
            for (&flips, count) in Kinds::new(&flips, support.len()).iter() {
                for (start, block) in support.blocks() {
                    for (index, amplitude) in (start..).zip(block) {
                        findings.totals[index ^ flips] += count * amplitude.norm_sqr();
                    }
                }
                meter.work(support.len() / 8)?;
            }
            let weights = support.blocks().flat_map(|(_, block)| block).map(Complex64::norm_sqr);
            findings.peak = weights.fold(findings.peak, f64::max);
        }
        Chances::Of(listed) => {
            for (flips, count) in tally(flips) {
                meter.work(listed.len())?;
                for (mean, &index) in findings.chances.iter_mut().zip(listed) {
                    mean.add(state[index as usize ^ flips].norm_sqr(), count);
                }
            }
        }
    }
    Ok(())
}
