//! What gates and channels do to the Pauli coefficients of their own qubits.

use super::basis::{from_band, offsets, to_band};
use crate::Channel;
use ketlab_circuit::GateOp;
use ndarray::{Array2, array};
use num_complex::Complex64;

/// A Pauli transfer matrix. An index has a digit for each qubit, lowest first, in the order I, X, Z, Y.
pub(super) type Transfer = Array2<f64>;

/// Of channels that act in this order.
pub(super) fn of_channels(channels: &[Channel]) -> Transfer {
    channels.iter().fold(Transfer::eye(4), |before, channel| {
        let ([x, z, y], decay) = match *channel {
            Channel::Pauli([x, y, z]) => ([y + z, x + y, x + z].map(|odds| 1.0 - 2.0 * odds), 0.0),
            Channel::Damping(p) => ([(1.0 - p).sqrt(), 1.0 - p, (1.0 - p).sqrt()], p),
        };
        let mut transfer = Transfer::from_diag(&array![1.0, x, z, y]);
        transfer[[2, 0]] = decay;
        transfer.dot(&before)
    })
}

pub(super) fn of_gate(gate: &GateOp) -> Transfer {
    let mut conjugation = Conjugation::new(gate);
    let mut images = Transfer::eye(1 << (2 * gate.qubits().len()));
    for mut image in images.rows_mut() {
        let image = image.as_slice_mut().expect("rows are contiguous");
        conjugation.apply(image, &offsets(2, 0..gate.qubits().len()));
    }
    images.reversed_axes()
}

/// Applies a gate of any width, by way of the matrix that the coefficients stand for.
pub(super) struct Conjugation {
    unitary: Array2<Complex64>,
    /// For each basis state of the targets, its index where the controls hold.
    active: Vec<usize>,
    /// One after the other.
    bands: Vec<Complex64>,
    line: Vec<Complex64>,
}

impl Conjugation {
    pub fn new(gate: &GateOp) -> Self {
        let (unitary, size) = (gate.matrix(), 1 << gate.qubits().len());
        let held: usize =
            gate.controls().enumerate().map(|(i, one)| usize::from(one.value) << i).sum();
        let active = (held..size).step_by(size / unitary.nrows()).collect();
        Self { unitary, active, bands: vec![Complex64::ZERO; size * size], line: Vec::new() }
    }

    /// `spread` has the offset in `values` of X on each subset of the gate's qubits.
    pub fn apply(&mut self, values: &mut [f64], spread: &[usize]) {
        let size = spread.len();
        for (x, band) in self.bands.chunks_exact_mut(size).enumerate() {
            to_band(x, band, |z| values[spread[x] + 2 * spread[z]]);
        }
        for column in 0..size {
            self.turn(|row| (row ^ column) * size + row, |entry| entry);
        }
        for row in 0..size {
            self.turn(|column| (row ^ column) * size + row, |entry| entry.conj());
        }
        for (x, band) in self.bands.chunks_exact_mut(size).enumerate() {
            for (z, value) in from_band(x, band).enumerate() {
                values[spread[x] + 2 * spread[z]] = value;
            }
        }
    }

    /// Multiplies one column or row, whose entries lie at `place`.
    fn turn(&mut self, place: impl Fn(usize) -> usize, side: impl Fn(Complex64) -> Complex64) {
        self.line.clear();
        self.line.extend(self.active.iter().map(|&index| self.bands[place(index)]));
        for (row, &index) in self.active.iter().enumerate() {
            let terms = self.line.iter().enumerate();
            self.bands[place(index)] =
                terms.map(|(column, entry)| side(self.unitary[[row, column]]) * entry).sum();
        }
    }
}
