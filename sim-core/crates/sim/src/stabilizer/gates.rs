//! Recognises Clifford gates by their matrices, and spells them as operations on rows.

use super::band::{Band, ones};
use super::tableau::{PauliString, RowOp, Tableau};
use crate::conjugate::{conjugate, whole_matrix};
use crate::walk::Program;
use ketlab_circuit::GateOp;
use ndarray::Array2;
use num_complex::Complex64;
use rustc_hash::FxHashMap;

/// How far an entry may be from a Clifford gate's. It lets π/2 be written with ten decimals.
const ROUNDING: f64 = 1e-10;

/// Works out each distinct gate once.
#[derive(Default)]
pub(super) struct Recogniser {
    known: FxHashMap<Vec<u64>, usize>,
    spellings: Vec<Option<Vec<RowOp>>>,
    key: Vec<u64>,
}

impl Recogniser {
    /// On the rows of a program's wires, or `None` if the gate is not Clifford.
    pub fn place(
        &mut self,
        gate: &GateOp,
        program: &Program,
    ) -> Option<impl Iterator<Item = RowOp>> {
        let place = |row: u32| 2 * program.wire(gate.qubits()[row as usize / 2]) as u32 + row % 2;
        Some(self.spell(gate)?.iter().map(move |op| op.map_rows(place)))
    }

    /// On the rows of the gate's own qubits in their order, or `None` if it is not Clifford.
    pub fn spell(&mut self, gate: &GateOp) -> Option<&[RowOp]> {
        let Self { known, spellings, key } = self;
        key.clear();
        let named = gate.gate().map_or(0, |named| std::ptr::from_ref(named).addr());
        key.extend([named as u64, gate.qubits().len() as u64]);
        key.extend(gate.added_controls().iter().map(|&value| u64::from(value)));
        if named == 0 {
            key.extend(gate.matrix().iter().flat_map(|z| [z.re.to_bits(), z.im.to_bits()]));
        } else {
            key.extend(gate.params().iter().chain(gate.powers()).map(|real| real.to_bits()));
        }
        let index = known.get(key.as_slice()).copied().unwrap_or_else(|| {
            known.insert(key.clone(), spellings.len());
            spellings.push(images(gate).map(|images| row_ops(&images)));
            spellings.len() - 1
        });
        spellings[index].as_deref()
    }
}

/// The tableau of the gate alone.
fn images(gate: &GateOp) -> Option<Tableau> {
    // Two controls on a sign make CZ. Under more, only doing nothing is Clifford.
    if gate.controls().count() > 2 {
        let matrix = gate.matrix();
        let change = Array2::<Complex64>::eye(matrix.nrows()) - matrix;
        let is_identity = change.iter().all(|entry| entry.norm_sqr() < ROUNDING * ROUNDING);
        return is_identity.then(|| Tableau::new(0));
    }
    let matrix = whole_matrix(gate);
    let band = |bits: usize| {
        let mut band = Band::default();
        ones(bits as u64).for_each(|place| band.set(place, true));
        band
    };
    let image = |pauli| {
        let entry = |row, column| matrix[[row, column]];
        let ([x, z], turns) = conjugate(&entry, matrix.nrows(), pauli, ROUNDING)?;
        Some(PauliString { turns, x: band(x), z: band(z) })
    };
    let paulis = (0..gate.qubits().len()).flat_map(|qubit| [[1 << qubit, 0], [0, 1 << qubit]]);
    Some(Tableau { rows: paulis.map(image).collect::<Option<_>>()? })
}

/// Operations that make `wanted` of a new tableau, and so apply its gate to any other.
fn row_ops(wanted: &Tableau) -> Vec<RowOp> {
    let size = wanted.rows.len() as u32;
    let has = |tableau: &Tableau, row: u32, column: u32| {
        let PauliString { x, z, .. } = &tableau.rows[row as usize];
        [x, z][column as usize % 2].get(column as usize / 2)
    };
    // Gauss-Jordan elimination undoes the gate, and but for phases each step is its own inverse.
    let (mut rest, mut ops) = (wanted.clone(), Vec::new());
    for column in 0..size {
        let pivot = (column..size).find(|&row| has(&rest, row, column));
        if let Some(pivot) = pivot.filter(|&pivot| pivot != column) {
            ops.push(RowOp::Swap(column, pivot));
            rest.apply(RowOp::Swap(column, pivot));
        }
        for row in (0..size).filter(|&row| row != column) {
            if has(&rest, row, column) {
                ops.push(RowOp::Multiply(row, column));
                rest.apply(RowOp::Multiply(row, column));
            }
        }
    }
    ops.reverse();

    let mut made = Tableau::new(wanted.n_wires());
    for &op in &ops {
        made.apply(op);
    }
    let lags = made.rows.iter().zip(&wanted.rows).map(|(is, due)| (4 + due.turns - is.turns) % 4);
    ops.extend((0..).zip(lags).filter(|&(_, lag)| lag > 0).map(|(row, lag)| RowOp::Turn(row, lag)));
    ops
}
