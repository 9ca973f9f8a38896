//! What a gate makes of a Pauli operator.

use ketlab_circuit::GateOp;
use ndarray::Array2;
use num_complex::Complex64;

/// The powers of i.
pub(crate) const TURNS: [Complex64; 4] =
    [Complex64::ONE, Complex64::I, Complex64::new(-1.0, 0.0), Complex64::new(0.0, -1.0)];

/// On the controls and then the targets, from the lowest bit.
pub(crate) fn whole_matrix(gate: &GateOp) -> Array2<Complex64> {
    let matrix = gate.matrix();
    let size = 1 << gate.qubits().len();
    let cases = size / matrix.nrows();
    let active: usize =
        gate.controls().enumerate().map(|(i, one)| usize::from(one.value) << i).sum();
    Array2::from_shape_fn([size, size], |(row, column)| {
        if row % cases == active && column % cases == active {
            matrix[[row / cases, column / cases]]
        } else {
            f64::from(row == column).into()
        }
    })
}

/// G† X^x Z^z G as `([x, z], k)` for i^k X^x Z^z, if it is a Pauli operator.
///
/// `gate` gives the entry in a row and a column, and may be off by `rounding`.
pub(crate) fn conjugate(
    gate: &dyn Fn(usize, usize) -> Complex64,
    size: usize,
    [x, z]: [usize; 2],
    rounding: f64,
) -> Option<([usize; 2], u8)> {
    let sign = |bits: usize| if bits.count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
    let after = |row: usize, column| gate(row ^ x, column) * sign((row ^ x) & z);
    let image = |row, column| -> Complex64 {
        (0..size).map(|k| gate(k, row).conj() * after(k, column)).sum()
    };
    // A few entries leave one candidate, which is then held against all the others.
    let new_x = (0..size).find(|&row| image(row, 0).norm_sqr() > 0.5)?;
    let turns = TURNS.iter().position(|turn| (image(new_x, 0) - turn).norm_sqr() < 0.5)?;
    let phase = TURNS[turns];
    let bits = (0..size.ilog2()).map(|qubit| 1 << qubit);
    let new_z: usize = bits.filter(|bit| (image(new_x ^ bit, *bit) * phase.conj()).re < 0.0).sum();
    let fits = |row, column: usize| {
        let before = gate(row, column ^ new_x) * phase * sign(column & new_z);
        (after(row, column) - before).norm_sqr() < rounding * rounding
    };
    (0..size * size).all(|i| fits(i / size, i % size)).then_some(([new_x, new_z], turns as u8))
}
