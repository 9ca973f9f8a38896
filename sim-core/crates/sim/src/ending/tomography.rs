//! The density matrix of the first qubits, from the expectations of all their Pauli strings.

use crate::{DensityView, Estimate, Observable, Pauli};
use ndarray::Array2;
use num_complex::Complex64;

/// Each string as its bits with X or Y, and its bits with Y or Z.
fn strings(qubits: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..1 << qubits).flat_map(move |x| (0..1 << qubits).map(move |z| [x, z]))
}

pub(crate) fn probes(qubits: usize) -> impl Iterator<Item = Observable> {
    strings(qubits).map(move |[x, z]| {
        let paulis = [[None, Some(Pauli::Z)], [Some(Pauli::X), Some(Pauli::Y)]];
        let factor = |qubit: usize| Some((qubit, paulis[x >> qubit & 1][z >> qubit & 1]?));
        Observable::of((0..qubits).filter_map(factor).collect())
    })
}

pub(crate) fn view(qubits: usize, values: &[Estimate]) -> DensityView {
    let size = 1 << qubits;
    let mut matrix = Array2::zeros((size, size));
    for ([x, z], estimate) in strings(qubits).zip(values) {
        for column in 0..size {
            let turns = (x & z).count_ones() + 2 * (column & z).count_ones();
            matrix[[column ^ x, column]] += Complex64::I.powu(turns) * estimate.value / size as f64;
        }
    }
    DensityView { qubits, matrix }
}
