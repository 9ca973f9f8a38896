//! Between a matrix and its Pauli coefficients.
//!
//! The operator named by two masks has X on the qubits in `x` alone, Z on those in `z` alone, and Y on
//! those in both. All operators with one `x` lie on the same band of the matrix, the entries at
//! `[j, j ^ x]`, and a Walsh-Hadamard transform takes their coefficients to that band and back.

use num_complex::Complex64;

const POWERS_OF_I: [Complex64; 4] =
    [Complex64::ONE, Complex64::I, Complex64::new(-1.0, 0.0), Complex64::new(0.0, -1.0)];

/// Fills in a band, given the expectation of the operator for each `z`.
pub(super) fn to_band(x: usize, band: &mut [Complex64], expectation: impl Fn(usize) -> f64) {
    let scale = 1.0 / band.len() as f64;
    for (z, entry) in band.iter_mut().enumerate() {
        *entry = phase(x & z).conj() * (scale * expectation(z));
    }
    transform(band);
}

/// Uses up a band, and gives the expectation of the operator for each `z`.
pub(super) fn from_band(x: usize, band: &mut [Complex64]) -> impl Iterator<Item = f64> {
    transform(band);
    band.iter().enumerate().map(move |(z, entry)| (phase(x & z) * entry).re)
}

fn phase(ys: usize) -> Complex64 {
    POWERS_OF_I[ys.count_ones() as usize % 4]
}

fn transform(values: &mut [Complex64]) {
    if let [a, b] = values {
        (*a, *b) = (*a + *b, *a - *b);
    } else if values.len() >= 4 {
        let quarter = values.len() / 4;
        if quarter > 1 {
            values.chunks_exact_mut(quarter).for_each(transform);
        }
        let (low, high) = values.split_at_mut(2 * quarter);
        let ((a, b), (c, d)) = (low.split_at_mut(quarter), high.split_at_mut(quarter));
        for ((a, b), (c, d)) in a.iter_mut().zip(b).zip(c.iter_mut().zip(d)) {
            let (sums, differences) = ([*a + *b, *c + *d], [*a - *b, *c - *d]);
            (*a, *c) = (sums[0] + sums[1], sums[0] - sums[1]);
            (*b, *d) = (differences[0] + differences[1], differences[0] - differences[1]);
        }
    }
}

/// Every sum of one choice for each digit, with the first digit counting fastest. A digit of `radix`
/// 2 picks I or X, and twice such a sum picks I or Z; one of `radix` 4 picks I, X, Z or Y.
pub(super) fn offsets(radix: usize, digits: impl IntoIterator<Item = usize>) -> Vec<usize> {
    digits.into_iter().fold(vec![0], |lower, digit| {
        (0..radix)
            .flat_map(|value| lower.iter().map(move |at| at + (value << (2 * digit))))
            .collect()
    })
}
