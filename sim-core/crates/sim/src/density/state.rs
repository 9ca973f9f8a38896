//! A finished density matrix, and what can be read from it.

use super::basis::to_band;
use crate::{Observable, Pauli};
use ndarray::Array2;
use num_complex::Complex64;

/// The expectations of I, X, Z and Y in the state 0.
pub(super) const ZERO: [f64; 4] = [1.0, 0.0, 1.0, 0.0];

#[derive(Clone, Copy)]
pub(super) enum Place {
    Digit(usize),
    /// Never entangled, and with these expectations of I, X, Z and Y.
    Apart([f64; 4]),
}

pub(crate) struct Density {
    /// The expectation of each Pauli string, by an index with a digit for each entangled qubit.
    pub(super) values: Vec<f64>,
    /// By qubit.
    pub(super) places: Vec<Place>,
}

impl Density {
    pub fn expectation(&self, observable: &Observable) -> f64 {
        let product = |factors: &[(usize, Pauli)]| {
            // The strings that the factors multiply out to.
            let (mut strings, mut scale) = (vec![(0, 1.0)], 1.0);
            for &(qubit, pauli) in factors {
                let (code, decay) = match pauli {
                    Pauli::X => (1, 0.0),
                    Pauli::Z => (2, observable.decay),
                    Pauli::Y => (3, 0.0),
                };
                match self.places[qubit] {
                    Place::Apart(own) => scale *= (1.0 - decay) * own[code] + decay,
                    Place::Digit(digit) => {
                        let spared = strings.iter().filter(|_| decay > 0.0);
                        let spared: Vec<_> = spared.map(|&(at, w)| (at, w * decay)).collect();
                        for (at, weight) in &mut strings {
                            (*at, *weight) = (*at + (code << (2 * digit)), *weight * (1.0 - decay));
                        }
                        strings.extend(spared);
                    }
                }
            }
            scale * strings.iter().map(|&(at, weight)| weight * self.values[at]).sum::<f64>()
        };
        observable.terms.iter().map(|term| term.weight * product(&term.factors)).sum()
    }

    /// For each qubit, the expectations of X, Y and Z.
    pub fn bloch(&self) -> Vec<[f64; 3]> {
        let vector = |place: &Place| match *place {
            Place::Digit(digit) => [1, 3, 2].map(|code| self.values[code << (2 * digit)]),
            Place::Apart([_, x, z, y]) => [x, y, z],
        };
        self.places.iter().map(vector).collect()
    }

    /// The chance of each value of `qubits`, of which the first is the lowest bit.
    pub fn probabilities(&self, qubits: &[usize]) -> Vec<f64> {
        Bands::new(self, qubits).band(0).iter().map(|entry| entry.re.max(0.0)).collect()
    }

    /// The matrix of `qubits`, with the others traced out.
    pub fn matrix(&self, qubits: &[usize]) -> Array2<Complex64> {
        let (mut bands, size) = (Bands::new(self, qubits), 1 << qubits.len());
        let mut matrix = Array2::zeros((size, size));
        for x in 0..size {
            bands.band(x).iter().enumerate().for_each(|(j, &entry)| matrix[[j, j ^ x]] = entry);
        }
        matrix
    }

    /// ⟨ψ|ρ|ψ⟩ for a state of `qubits`.
    pub fn fidelity(&self, qubits: &[usize], state: &[Complex64]) -> f64 {
        let mut bands = Bands::new(self, qubits);
        let along = |x: usize| {
            let entries = bands.band(x).iter().enumerate();
            entries.map(|(j, entry)| (state[j].conj() * entry * state[j ^ x]).re).sum::<f64>()
        };
        (0..state.len()).map(along).sum::<f64>().clamp(0.0, 1.0)
    }
}

/// The matrix of some qubits, a band at a time.
struct Bands<'a> {
    values: &'a [f64],
    places: Vec<Place>,
    /// For each `z`, where the string's entangled part is, and the expectation of the rest.
    strings: Vec<(usize, f64)>,
    band: Vec<Complex64>,
}

impl<'a> Bands<'a> {
    fn new(density: &'a Density, qubits: &[usize]) -> Self {
        let places = qubits.iter().map(|&qubit| density.places[qubit]).collect();
        let size = 1 << qubits.len();
        let (strings, band) = (vec![(0, 0.0); size], vec![Complex64::ZERO; size]);
        Self { values: &density.values, places, strings, band }
    }

    fn band(&mut self, x: usize) -> &[Complex64] {
        self.strings[0] = (0, 1.0);
        for (bit, place) in self.places.iter().enumerate() {
            let [without, with] = [0, 2].map(|z| match (*place, z + (x >> bit & 1)) {
                (Place::Digit(digit), code) => (code << (2 * digit), 1.0),
                (Place::Apart(own), code) => (0, own[code]),
            });
            let (low, high) = self.strings.split_at_mut(1 << bit);
            for (low, high) in low.iter_mut().zip(high) {
                *high = (low.0 + with.0, low.1 * with.1);
                *low = (low.0 + without.0, low.1 * without.1);
            }
        }
        to_band(x, &mut self.band, |z| self.values[self.strings[z].0] * self.strings[z].1);
        &self.band
    }
}
