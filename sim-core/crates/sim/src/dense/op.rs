//! The operations that gates are fused into, and the queue that puts each as late as it can go.
//!
//! They act on slots. A slot is a wire, until a swap gate exchanges the slots of two wires.

use super::bits::{Condition, mask_of, ones};
use super::matrix::{Matrix, is_one, magnitude, unit};
use num_complex::Complex64;
use smallvec::{SmallVec, smallvec};

pub(super) type Targets = SmallVec<[usize; 2]>;

/// Multiplies the amplitudes that meet a condition. Every diagonal gate is a product of these.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub condition: Condition,
    pub factor: Complex64,
}

pub(super) enum Action {
    Phase(Term),
    /// Multiplies the half where `target` is 1 by `terms`, then applies `[[1, -tangent], [tangent, 1]]`.
    ///
    /// That is half the arithmetic of a general matrix, with every diagonal gate on the target
    /// thrown in. The missing cosine is the same for all amplitudes, so it is left to the norm.
    Turn {
        target: usize,
        tangent: f64,
        terms: Vec<Term>,
    },
    /// The entries are row by row.
    Matrix {
        targets: Targets,
        control: Condition,
        entries: Vec<Complex64>,
    },
}

pub(super) struct Op {
    pub action: Action,
    /// The slots whose values it mixes.
    pub targets: u64,
    /// The slots whose values it only looks at. Operations that share no more than these commute.
    pub reads: u64,
}

impl Op {
    fn new(action: Action) -> Self {
        let (targets, reads) = match &action {
            Action::Phase(term) => (0, term.condition.mask),
            Action::Turn { target, terms, .. } => {
                (1 << target, terms.iter().fold(0, |reads, term| reads | term.condition.mask))
            }
            Action::Matrix { targets, control, .. } => {
                (mask_of(targets.iter().copied()), control.mask)
            }
        };
        Self { action, targets, reads }
    }
}

/// Goes through operations in order, keeping track of those that are left for later.
#[derive(Default)]
pub(super) struct Order {
    /// The slots that those mix.
    mixed: u64,
    /// The slots that those mix or read.
    pub used: u64,
}

impl Order {
    pub fn is_free(&self, op: &Op) -> bool {
        op.targets & self.used == 0 && op.reads & self.mixed == 0
    }

    /// Whether the next operation can be done now, with targets among `slots`.
    pub fn admits(&mut self, op: &Op, slots: u64) -> bool {
        let admitted = op.targets & !slots == 0 && self.is_free(op);
        if !admitted {
            self.mixed |= op.targets;
            self.used |= op.targets | op.reads;
        }
        admitted
    }
}

/// Holds back diagonal terms, so that they gather, and the first operation on a slot that is not
/// in the state yet, so that the state stays small.
pub(super) struct Queue {
    ops: Vec<Op>,
    terms: Vec<Term>,
    firsts: Vec<Option<Op>>,
    /// The slots that are in the state after `ops`.
    present: u64,
    /// The global phase that the operations leave out.
    pub phase: Complex64,
}

impl Queue {
    pub fn new(slots: usize, present: u64) -> Self {
        let firsts = (0..slots).map(|_| None).collect();
        Self { ops: Vec::new(), terms: Vec::new(), firsts, present, phase: Complex64::ONE }
    }

    pub fn term(&mut self, condition: Condition, factor: Complex64) {
        if condition.mask == 0 {
            self.phase *= factor;
        } else if let Some(index) = self.terms.iter().rposition(|term| term.condition == condition)
        {
            self.terms[index].factor *= factor;
            if is_one(self.terms[index].factor) {
                self.terms.remove(index);
            }
        } else if !is_one(factor) {
            self.terms.push(Term { condition, factor });
        }
    }

    pub fn matrix(&mut self, targets: Targets, control: Condition, entries: Vec<Complex64>) {
        let op = Op::new(Action::Matrix { targets, control, entries });
        self.release_terms(op.targets);
        self.push(op);
    }

    /// Applies a one-qubit gate.
    pub fn single(&mut self, slot: usize, gate: &Matrix<2>) {
        let [[m00, m01], [m10, m11]] = gate.0;
        match gate.flips() {
            Some(false) => {
                self.phase *= m00;
                self.term(Condition::ALWAYS.and(slot, true), m11 / m00);
            }
            _ => self.matrix(smallvec![slot], Condition::ALWAYS, vec![m00, m01, m10, m11]),
        }
    }

    /// Applies the part of a one-qubit gate that mixes basis states, and returns what must follow.
    pub fn turn(&mut self, slot: usize, gate: &Matrix<2>) -> Matrix<2> {
        if gate.flips().is_some() {
            return *gate;
        }
        let [[m00, m01], [m10, m11]] = gate.0;
        let (cosine, sine) = (magnitude(m00), magnitude(m10));
        // A huge tangent would use up the range of the floats.
        if cosine < 1e-3 {
            self.single(slot, gate);
            return Matrix::identity();
        }
        let after = [m00 / cosine, m10 / sine];
        // The phase of the smaller entries is the less accurate.
        let before = unit(if sine > cosine { -m01 / after[0] } else { m11 / after[1] });

        let on_one = Condition::ALWAYS.and(slot, true);
        let mut terms = vec![Term { condition: Condition::ALWAYS, factor: before }];
        for term in self.terms.extract_if(.., |term| term.condition.within(on_one.mask) == on_one) {
            terms.push(Term { condition: term.condition.within(!on_one.mask), ..term });
        }
        let op = Op::new(Action::Turn { target: slot, tangent: sine / cosine, terms });
        self.release_terms(op.targets);
        if self.present & op.targets == 0 && op.reads == 0 && self.firsts[slot].is_none() {
            self.firsts[slot] = Some(op);
        } else {
            self.push(op);
        }
        Matrix::diagonal(after)
    }

    /// The operations in order, and the global phase.
    pub fn finish(mut self) -> (Vec<Op>, Complex64) {
        self.ops.extend(
            self.firsts
                .iter_mut()
                .filter_map(Option::take)
                .inspect(|op| self.present |= op.targets),
        );
        self.release_terms(u64::MAX);
        (self.ops, self.phase)
    }

    fn release_terms(&mut self, slots: u64) {
        let released: Vec<_> =
            self.terms.extract_if(.., |term| term.condition.mask & slots != 0).collect();
        // A slot must be in the state before it is read, and bringing it in would part the terms.
        self.bring_in(released.iter().fold(0, |reads, term| reads | term.condition.mask), 0);
        self.ops.extend(released.into_iter().map(|term| Op::new(Action::Phase(term))));
    }

    fn push(&mut self, op: Op) {
        self.bring_in(op.reads, op.targets);
        self.ops.push(op);
    }

    fn bring_in(&mut self, reads: u64, targets: u64) {
        for slot in ones((reads | targets) & !self.present) {
            // A slot joins the state as the target of an operation, if need be of one that does nothing.
            let idle = || Op::new(Action::Turn { target: slot, tangent: 0.0, terms: Vec::new() });
            self.ops
                .extend(self.firsts[slot].take().or_else(|| (targets >> slot & 1 == 0).then(idle)));
        }
        self.present |= reads | targets;
    }
}
