//! Turns gates into few, cheap operations.
//!
//! One-qubit gates wait on their slot and multiply up. Gates on the same two slots multiply into a
//! block, which is inspected only when something else needs one of them; so `cx`, `rz`, `cx` is
//! seen to be diagonal, whichever gates spelt it. A slot outside the state that holds a basis state
//! is a classical bit, and gates that it controls are decided here.

use super::bits::{Condition, ones};
use super::layout::{Layout, Place};
use super::matrix::{Matrix, is_one, is_zero};
use super::op::{Op, Queue, Targets};
use crate::walk::Program;
use ketlab_circuit::GateOp;
use num_complex::Complex64;
use smallvec::smallvec;
use std::borrow::Cow;

/// What can be done to the state.
#[derive(Clone)]
pub(crate) enum Operator<'c> {
    Gate(Cow<'c, GateOp>),
    /// A unitary on one wire.
    Single {
        wire: usize,
        matrix: Matrix<2>,
    },
    /// Shrinks the amplitudes in which a wire has `value`.
    Fade {
        wire: usize,
        value: bool,
        factor: f64,
    },
}

pub(super) struct Fused {
    pub ops: Vec<Op>,
    pub phase: Complex64,
    /// For each wire, the slot that it ends in.
    pub slots: Vec<usize>,
    /// The values of the slots that no operation brings into the state.
    pub known: u64,
}

pub(super) fn fuse<'c>(
    operators: impl Iterator<Item = Operator<'c>>,
    program: &Program,
    layout: &Layout,
) -> Fused {
    let n = layout.places.len();
    let start =
        |place: &Place| if *place == Place::Known(true) { Matrix::X } else { Matrix::identity() };
    let mut fuser = Fuser {
        waiting: layout.places.iter().map(start).collect(),
        blocks: vec![None; n],
        partners: vec![None; n],
        entangled: layout.present(),
        queue: Queue::new(n, layout.present()),
    };
    let mut slots: Vec<usize> = (0..n).collect();
    for operator in operators {
        let gate = match operator {
            Operator::Gate(gate) => gate,
            Operator::Single { wire, matrix } => {
                fuser.add(Condition::ALWAYS, &[slots[wire]], matrix.0.as_flattened());
                continue;
            }
            Operator::Fade { wire, value, factor } => {
                // On a classical slot it would change only the norm.
                let control = fuser.undecided(Condition::ALWAYS.and(slots[wire], value));
                if let Some(control) = control.filter(|control| control.mask != 0) {
                    fuser.add_wide(control, &[], &[factor.into()]);
                }
                continue;
            }
        };
        let slot = |qubit| slots[program.wire(qubit)];
        let control =
            gate.controls().fold(Condition::ALWAYS, |all, one| all.and(slot(one.qubit), one.value));
        let targets: Targets = gate.targets().iter().map(|&qubit| slot(qubit)).collect();
        let Some(control) = fuser.undecided(control) else { continue };
        let matrix = gate.matrix();
        let matrix = matrix.as_standard_layout();
        let entries = matrix.as_slice().expect("the standard layout is contiguous");
        if control.mask == 0
            && targets.len() == 2
            && super::step::transposition(entries, 4) == Some([1, 2])
        {
            slots.swap(program.wire(gate.targets()[0]), program.wire(gate.targets()[1]));
        } else {
            fuser.add(control, &targets, entries);
        }
    }
    fuser.finish(slots)
}

/// Gates on two slots, from the first that involves both to the last.
#[derive(Clone, Copy)]
struct Block {
    /// What was waiting on the lower slot and on the higher one when the block began.
    before: [Matrix<2>; 2],
    core: Matrix<4>,
}

struct Fuser {
    /// The one-qubit gates on each slot since its last block. A slot outside the state starts at 0.
    waiting: Vec<Matrix<2>>,
    /// The open blocks, each at the lower of its slots.
    blocks: Vec<Option<Block>>,
    partners: Vec<Option<usize>>,
    /// The slots that `waiting` does not describe in full.
    entangled: u64,
    queue: Queue,
}

impl Fuser {
    /// What is left of a condition once classical slots are read, or `None` if they fail it.
    fn undecided(&self, mut control: Condition) -> Option<Condition> {
        for slot in ones(control.mask & !self.entangled) {
            match self.waiting[slot].flips() {
                Some(value) if value != control.requires(slot) => return None,
                Some(_) => control = control.within(!(1 << slot)),
                None => {}
            }
        }
        Some(control)
    }

    fn add(&mut self, control: Condition, targets: &[usize], entries: &[Complex64]) {
        let size = 1 << targets.len();
        let entry = |row: usize, column: usize| entries[row * size + column];
        if let (0, &[slot]) = (control.mask, targets) {
            self.waiting[slot] = Matrix::from_fn(entry) * self.waiting[slot];
            return;
        }
        // A target whose value never changes is a control on two smaller gates.
        let cells = || (0..size).flat_map(|row| (0..size).map(move |column| (row, column)));
        let kept =
            |&side: &usize| cells().all(|(i, j)| (i ^ j) >> side & 1 == 0 || is_zero(entry(i, j)));
        if let Some(side) = (0..targets.len()).find(kept) {
            let mut others = Targets::from_slice(targets);
            let slot = others.remove(side);
            for value in 0..2 {
                if let Some(control) = self.undecided(control.and(slot, value == 1)) {
                    let case =
                        cells().filter(|(i, j)| i >> side & 1 == value && j >> side & 1 == value);
                    let case: smallvec::SmallVec<[_; 4]> = case.map(|(i, j)| entry(i, j)).collect();
                    self.add(control, &others, &case);
                }
            }
            return;
        }
        if targets.is_empty() && is_one(entries[0]) {
            return;
        }

        let slots: Targets = targets.iter().copied().chain(ones(control.mask)).collect();
        // The gate as a matrix on its targets and then its controls.
        let active = control.extract(control.mask).value as usize;
        let widened = |row: usize, column: usize| {
            if row / size == active && column / size == active {
                entry(row % size, column % size)
            } else {
                f64::from(row == column).into()
            }
        };
        match *slots {
            [] => self.queue.phase *= entries[0],
            [slot] => self.waiting[slot] = Matrix::from_fn(widened) * self.waiting[slot],
            [a, b] if a < b => self.add_to_block([a, b], &Matrix::from_fn(widened)),
            [a, b] => self.add_to_block([b, a], &Matrix::from_fn(widened).reversed()),
            _ => self.add_wide(control, targets, entries),
        }
    }

    fn add_to_block(&mut self, slots: [usize; 2], gate: &Matrix<4>) {
        let [low, high] = slots;
        if self.partners[low] != Some(high) {
            self.close(low);
            self.close(high);
        }
        let before = slots.map(|slot| self.take(slot));
        if let Some(block) = &mut self.blocks[low] {
            for (side, single) in before.iter().enumerate() {
                if *single != Matrix::identity() {
                    block.core = block.core.then(side, single);
                }
            }
            block.core = *gate * block.core;
        } else {
            self.blocks[low] = Some(Block { before, core: *gate });
            (self.partners[low], self.partners[high]) = (Some(high), Some(low));
        }
    }

    /// Adds what is never fused: a gate on three slots or more, or a factor that is not a phase.
    fn add_wide(&mut self, mut control: Condition, targets: &[usize], entries: &[Complex64]) {
        for slot in ones(control.mask) {
            self.close(slot);
            let waiting = self.take(slot);
            self.waiting[slot] = self.queue.turn(slot, &waiting);
            // A flip can go on waiting if the gate looks for the other value.
            control.value ^= u64::from(self.waiting[slot].flips() == Some(true)) << slot;
        }
        for &slot in targets {
            self.close(slot);
            let waiting = self.take(slot);
            self.queue.single(slot, &waiting);
        }
        if targets.is_empty() {
            self.queue.term(control, entries[0]);
        } else {
            self.queue.matrix(targets.into(), control, entries.to_vec());
        }
    }

    fn take(&mut self, slot: usize) -> Matrix<2> {
        self.entangled |= 1 << slot;
        std::mem::replace(&mut self.waiting[slot], Matrix::identity())
    }

    /// Sends on the block at `slot`, if there is one, in the cheapest form that it has.
    fn close(&mut self, slot: usize) {
        let Some(partner) = self.partners[slot].take() else { return };
        self.partners[partner] = None;
        let slots = [slot.min(partner), slot.max(partner)];
        let Some(Block { mut before, core }) = self.blocks[slots[0]].take() else { return };
        if core.is_diagonal() {
            return self.close_diagonal(slots, &before, &core);
        }
        let begun = core.after(0, &before[0]).after(1, &before[1]);
        let whole = begun.then(0, &self.waiting[slots[0]]).then(1, &self.waiting[slots[1]]);
        if whole.is_diagonal() {
            for slot in slots {
                self.take(slot);
            }
            return self.close_diagonal(slots, &[Matrix::identity(); 2], &whole);
        }
        if self.close_controlled(slots, &begun)
            || self.close_controlled([slots[1], slots[0]], &begun.reversed())
        {
            return;
        }
        // A `cx` among other rotations is a `cz` between Hadamards that merge with them.
        for side in (0..2).filter(|side| core.keeps(2 >> side)) {
            let turned = core.after(side, &Matrix::H).then(side, &Matrix::H);
            if turned.is_diagonal() {
                before[side] = Matrix::H * before[side];
                self.waiting[slots[side]] = self.waiting[slots[side]] * Matrix::H;
                return self.close_diagonal(slots, &before, &turned);
            }
        }
        for slot in slots {
            self.take(slot);
        }
        self.queue.matrix(slots.into(), Condition::ALWAYS, whole.0.as_flattened().to_vec());
    }

    /// Only the phase on 11 involves both slots; the others go on waiting.
    fn close_diagonal(&mut self, slots: [usize; 2], before: &[Matrix<2>; 2], core: &Matrix<4>) {
        let rest = [0, 1].map(|side| self.queue.turn(slots[side], &before[side]));
        let flipped = usize::from(rest[0].flips() == Some(true))
            + 2 * usize::from(rest[1].flips() == Some(true));
        let phases = [0, 1, 2, 3].map(|index| core.0[index ^ flipped][index ^ flipped]);
        self.queue.phase *= phases[0];
        for side in 0..2 {
            let own = Matrix::diagonal([Complex64::ONE, phases[1 << side] / phases[0]]);
            self.waiting[slots[side]] = self.waiting[slots[side]] * rest[side] * own;
        }
        let both = Condition::ALWAYS.and(slots[0], true).and(slots[1], true);
        self.queue.term(both, phases[3] * phases[0] / (phases[1] * phases[2]));
    }

    /// Sends on a gate that does no more than a diagonal one for some value of `control`, if it is one.
    fn close_controlled(&mut self, [target, control]: [usize; 2], gate: &Matrix<4>) -> bool {
        let quiet = |&value: &bool| gate.keeps(2) && gate.case(value).is_diagonal();
        let Some(value) = [false, true].into_iter().find(quiet) else { return false };
        let always = gate.case(value);
        self.waiting[target] = self.waiting[target] * always;
        let active = always.adjoint() * gate.case(!value);
        let control = Condition::ALWAYS.and(control, !value);
        self.queue.matrix(smallvec![target], control, active.0.as_flattened().to_vec());
        true
    }

    fn finish(mut self, slots: Vec<usize>) -> Fused {
        (0..slots.len()).for_each(|slot| self.close(slot));
        let mut known = 0;
        for (slot, waiting) in self.waiting.iter().enumerate() {
            match waiting.flips() {
                Some(value) if self.entangled >> slot & 1 == 0 => {
                    known |= u64::from(value) << slot;
                    self.queue.phase *= waiting.0[usize::from(value)][0];
                }
                // The last phases of many slots share a sweep, as their turns do in pairs.
                _ => {
                    let rest = self.queue.turn(slot, waiting);
                    self.queue.single(slot, &rest);
                }
            }
        }
        let (ops, phase) = self.queue.finish();
        Fused { ops, phase, slots, known }
    }
}
