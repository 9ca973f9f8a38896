//! Multiplies gates into blocks on two slots. A swap only exchanges the slots of two wires.

use crate::dense::Matrix;
use crate::noise::small_matrix;
use crate::walk::Program;
use ketlab_circuit::GateOp;
use num_complex::Complex64;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) const SWAP: Matrix<4> = {
    let (o, i) = (Complex64::ZERO, Complex64::ONE);
    Matrix([[i, o, o, o], [o, o, i, o], [o, i, o, o], [o, o, o, i]])
};

/// An operator on wires or, once fused, on slots.
#[derive(Clone)]
pub(super) struct Block {
    /// The first is the lowest bit of a matrix's index.
    pub on: SmallVec<[usize; 2]>,
    pub action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    Single { matrix: Matrix<2>, unitary: bool },
    Pair(Matrix<4>),
    Wide(Rc<GateOp>),
}

impl Block {
    pub fn single(on: usize, matrix: Matrix<2>, unitary: bool) -> Self {
        Self { on: [on].into_iter().collect(), action: Action::Single { matrix, unitary } }
    }

    /// `None` for the identity, as the far rotations of a long Fourier transform are but for rounding.
    pub fn of(gate: &GateOp, program: &Program) -> Option<Self> {
        let on: SmallVec<_> = gate.qubits().iter().map(|&qubit| program.wire(qubit)).collect();
        let is_kept = |((row, column), entry): (_, &Complex64)| {
            (entry - f64::from(usize::eq(&row, &column))).norm_sqr() < 1e-30
        };
        let action = match on.len() {
            0 => return Some(Self::single(0, Matrix::diagonal([gate.matrix()[[0, 0]]; 2]), true)),
            1 => Action::Single { matrix: small_matrix(gate), unitary: true },
            _ if gate.matrix().indexed_iter().all(is_kept) => return None,
            2 => Action::Pair(small_matrix(gate)),
            _ => Action::Wide(Rc::new(gate.clone())),
        };
        Some(Self { on, action })
    }
}

/// What the next gate on a slot can be multiplied into.
enum Open {
    /// Not yet among the blocks, as a later pair may take it in.
    Single {
        matrix: Matrix<2>,
        unitary: bool,
    },
    Pair(usize),
}

#[derive(Default)]
struct Fuser {
    blocks: Vec<Block>,
    open: BTreeMap<usize, Open>,
}

/// `slots` gives each wire's slot, and follows the swaps.
pub(super) fn fuse(gates: &[Block], slots: &mut [usize]) -> Vec<Block> {
    let mut fuser = Fuser::default();
    for Block { on, action } in gates {
        match *action {
            Action::Single { matrix, unitary } => fuser.single(slots[on[0]], matrix, unitary),
            Action::Pair(matrix) if matrix == SWAP => slots.swap(on[0], on[1]),
            Action::Pair(matrix) => fuser.pair([slots[on[0]], slots[on[1]]], matrix),
            Action::Wide(_) => {
                let on: SmallVec<_> = on.iter().map(|&wire| slots[wire]).collect();
                on.iter().for_each(|&slot| fuser.close(slot));
                fuser.blocks.push(Block { on, action: action.clone() });
            }
        }
    }
    while let Some((&slot, _)) = fuser.open.first_key_value() {
        fuser.close(slot);
    }
    fuser.blocks
}

impl Fuser {
    fn single(&mut self, slot: usize, gate: Matrix<2>, is_unitary: bool) {
        let nothing = Open::Single { matrix: Matrix::identity(), unitary: true };
        match self.open.entry(slot).or_insert(nothing) {
            Open::Single { matrix, unitary } => {
                (*matrix, *unitary) = (gate * *matrix, *unitary && is_unitary);
            }
            &mut Open::Pair(index) => {
                if let Block { on, action: Action::Pair(matrix) } = &mut self.blocks[index] {
                    *matrix = matrix.then(usize::from(on[1] == slot), &gate);
                }
            }
        }
    }

    fn pair(&mut self, pair: [usize; 2], mut gate: Matrix<4>) {
        if let [Some(&Open::Pair(index)), Some(&Open::Pair(other))] =
            pair.map(|slot| self.open.get(&slot))
            && index == other
            && let Block { on, action: Action::Pair(matrix) } = &mut self.blocks[index]
        {
            *matrix = if on[0] == pair[0] { gate } else { gate.reversed() } * *matrix;
            return;
        }
        for (side, slot) in pair.into_iter().enumerate() {
            let earlier = self.open.insert(slot, Open::Pair(self.blocks.len()));
            if let Some(Open::Single { matrix, .. }) = earlier {
                gate = gate.after(side, &matrix);
            }
        }
        self.blocks.push(Block { on: pair.into(), action: Action::Pair(gate) });
    }

    fn close(&mut self, slot: usize) {
        if let Some(Open::Single { matrix, unitary }) = self.open.remove(&slot) {
            self.blocks.push(Block::single(slot, matrix, unitary));
        }
    }
}
