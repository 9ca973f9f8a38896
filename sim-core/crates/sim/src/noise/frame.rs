//! Pauli frames: the errors by which a shot's state differs from the one that it shares.
//!
//! A Pauli operator is a number with two bits for each wire, X below Z. Its phase is of no account.

use crate::conjugate::conjugate;
use crate::dense::Matrix;
use num_complex::Complex64;

pub(super) const X: u64 = 1;
pub(super) const Z: u64 = 2;
pub(super) const MAX_WIRES: usize = 32;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Frame(u64);

impl Frame {
    /// Whether the shot's value on `wire` is the opposite of the shared state's.
    pub fn flips(self, wire: usize) -> bool {
        self.0 >> (2 * wire) & X != 0
    }

    /// The wires on which it has `pauli`, alone or in a Y, as bits of an index.
    pub fn wires_with(self, pauli: u64) -> usize {
        (0..MAX_WIRES).map(|wire| usize::from(self.0 >> (2 * wire) & pauli != 0) << wire).sum()
    }

    /// Whether it has an odd number of these bits.
    pub fn is_odd(self, bits: u64) -> bool {
        (self.0 & bits).count_ones() % 2 == 1
    }

    /// Its part on two wires. The second may be the first again.
    pub fn on(self, [first, second]: [usize; 2]) -> usize {
        (self.0 >> (2 * first) & 3 | (self.0 >> (2 * second) & 3) << 2) as usize
    }

    pub fn multiply(&mut self, wire: usize, pauli: u64) {
        self.0 ^= pauli << (2 * wire);
    }

    pub fn multiply_pair(&mut self, [first, second]: [usize; 2], pauli: u64) {
        self.multiply(first, pauli & 3);
        self.multiply(second, pauli >> 2);
    }
}

/// The matrix of a Pauli operator, without the factor i of each Y.
pub(super) fn matrix<const N: usize>(pauli: usize) -> Matrix<N> {
    Matrix::from_fn(|row, column| match entry(pauli, column) {
        (found, sign) if found == row => sign.into(),
        _ => Complex64::ZERO,
    })
}

/// The wires with X, and those with Z, of an operator on two wires.
fn parts(pauli: usize) -> [usize; 2] {
    [pauli, pauli >> 1].map(|bits| bits & 1 | bits >> 1 & 2)
}

/// The row and the value of the one entry in a column of that matrix.
fn entry(pauli: usize, column: usize) -> (usize, f64) {
    let [x, z] = parts(pauli);
    (column ^ x, if (column & z).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 })
}

/// What a gate does to frames, by their part on its wires.
///
/// The operators that the gate turns into Pauli operators form a group: all of them for a Clifford
/// gate, I and Z for `rz`. A frame is one of those times a remainder, which has to be applied to the
/// state first. Frames with the same remainder go on sharing a state.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    pub remainder: [u8; 16],
    /// What the frame is multiplied by.
    pub change: [u8; 16],
}

impl Passage {
    /// For a gate on one wire or two.
    pub fn through<const N: usize>(gate: &Matrix<N>) -> Self {
        let adjoint = |row: usize, column: usize| gate.0[column][row].conj();
        let image = |pauli| {
            let ([x, z], _) = conjugate(&adjoint, N, parts(pauli), 1e-12 / N as f64)?;
            Some(x & 1 | (z & 1) << 1 | (x & 2) << 1 | (z & 2) << 2)
        };
        Self::new(&(0..N * N).map(image).collect::<Vec<_>>())
    }

    /// For one wire of a gate that lets no error pass.
    pub fn closed() -> Self {
        Self::new(&[Some(0), None, None, None])
    }

    fn new(images: &[Option<usize>]) -> Self {
        let mut passage = Self { remainder: [0; 16], change: [0; 16] };
        for part in 0..16 {
            let pauli = part % images.len();
            let (remainder, image) = (0..images.len())
                .find_map(|remainder| Some((remainder, images[pauli ^ remainder]?)))
                .unwrap_or((pauli, 0));
            passage.remainder[part] = remainder as u8;
            passage.change[part] = (pauli ^ image) as u8;
        }
        passage
    }
}
