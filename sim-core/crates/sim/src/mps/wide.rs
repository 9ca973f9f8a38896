//! Gates on three or more wires, applied as the matrix product operator I + P ⊗ (U - I), where P
//! projects the controls. However many controls there are, one target needs a bond of only 2.

use super::chain::Chain;
use super::split::{Split, split};
use super::tensor::{reshape, wide};
use crate::Error;
use crate::meter::Meter;
use ketlab_circuit::GateOp;
use ketlab_linalg::Matrix;
use ndarray::s;
use num_complex::Complex64;
use std::collections::BTreeMap;

/// One site of an operator: rows of its left bond, by (new value, old value, right bond).
type Piece = Matrix;

/// Applies `gate`, whose controls and then targets are at `sites`.
pub(super) fn apply(chain: &mut Chain, gate: &GateOp, sites: &[usize]) -> Result<(), Error> {
    let meter = chain.bounds.meter;
    let (controls, targets) = sites.split_at(sites.len() - gate.targets().len());
    let values = gate.controls().map(|control| usize::from(control.value));
    let controls: BTreeMap<_, _> = controls.iter().copied().zip(values).collect();
    let mut pieces = target_pieces(gate, targets, meter)?;
    let first = sites.iter().copied().fold(usize::MAX, usize::min);
    let last = sites.iter().copied().fold(0, usize::max);
    // With no target, the gate is a phase that the first control carries.
    let mut factor = if targets.is_empty() { gate.matrix()[[0, 0]] - 1.0 } else { Complex64::ONE };

    // The operator is zipped in from the left without loss, and the way back truncates.
    chain.move_centre(first)?;
    let mut bond = chain.sites()[first].nrows() / 2;
    let (mut carry, mut links) = (Matrix::eye(bond), 1);
    for site in first..=last {
        let piece = pieces.remove(&site).unwrap_or_else(|| {
            let mut piece = Piece::zeros((links, 4 * links));
            for value in (0..2).filter(|value| controls.get(&site).is_none_or(|kept| kept == value))
            {
                piece.slice_mut(s![.., 3 * value * links..;1]).diag_mut().fill(factor);
            }
            piece
        });
        factor = Complex64::ONE;
        links = piece.ncols() / 4;
        let piece = beside_identity(&piece, site > first, site < last);

        let right_bond = chain.sites()[site].ncols();
        let (before, after) = (piece.nrows(), piece.ncols() / 4);
        chain.make_room(2 * bond, before.max(after) * right_bond)?;
        let old = chain.product(carry.view(), wide(&chain.sites()[site]))?;
        let mut new = Matrix::zeros((2 * bond, after * right_bond));
        for ((from, column), &entry) in piece.indexed_iter().filter(|x| *x.1 != Complex64::ZERO) {
            let (value, was, to) = (column / after / 2, column / after % 2, column % after);
            let source = old.slice(s![from..;before, was * right_bond..(was + 1) * right_bond]);
            new.slice_mut(s![value..;2, to * right_bond..(to + 1) * right_bond])
                .scaled_add(entry, &source);
        }
        if site == last {
            chain.set_centre(site, new, bond);
            break;
        }
        let Split { left, right, .. } = split(new.t(), usize::MAX, false, meter)?;
        chain.set(site, right.reversed_axes(), bond);
        bond = left.ncols();
        carry = reshape(left.reversed_axes(), bond * after);
    }
    chain.move_centre(first)?;
    chain.note_size();
    Ok(())
}

/// U - I as a product of pieces, by the sites of the targets.
fn target_pieces(
    gate: &GateOp,
    targets: &[usize],
    meter: &Meter,
) -> Result<BTreeMap<usize, Piece>, Error> {
    let mut order: Vec<_> = (0..targets.len()).collect();
    order.sort_unstable_by_key(|&target| std::cmp::Reverse(targets[target]));
    let unitary = gate.matrix();
    let mut rest = Matrix::zeros((unitary.len(), 1));
    for ((row, column), &entry) in unitary.indexed_iter() {
        let digit = |target: usize| 2 * (row >> target & 1) + (column >> target & 1);
        let index = order.iter().rev().fold(0, |index, &target| 4 * index + digit(target));
        rest[[index, 0]] = entry - f64::from(row == column);
    }
    let mut pieces = BTreeMap::new();
    for target in order {
        let rows = rest.nrows() / 4;
        let matrix = reshape(rest, rows);
        if rows == 1 {
            pieces.insert(targets[target], matrix);
            break;
        }
        let Split { left, right, .. } = split(matrix.view(), usize::MAX, false, meter)?;
        pieces.insert(targets[target], right);
        rest = left;
    }
    Ok(pieces)
}

/// Adds the identity, in a link of its own on each side where the operator goes on.
fn beside_identity(piece: &Piece, on_left: bool, on_right: bool) -> Piece {
    let (rows, links) = (usize::from(on_left), piece.ncols() / 4);
    let after = links + usize::from(on_right);
    let mut sum = Piece::zeros((rows + piece.nrows(), 4 * after));
    for ((row, column), &entry) in piece.indexed_iter() {
        sum[[rows + row, column / links * after + column % links + after - links]] = entry;
    }
    sum[[0, 0]] += 1.0;
    sum[[0, 3 * after]] += 1.0;
    sum
}
