//! Turns the operations of one pass into steps on the lanes and rows of a tile.

use super::bits::{Condition, extract, low, ones};
use super::layout::{Layout, Place};
use super::op::{Action, Op, Order, Term};
use super::step::{Guard, Pass, Step, TABLE_BITS, Table, Turn, transposition};
use num_complex::Complex64;
use std::collections::VecDeque;

/// Turns lengthen the state. It is scaled back at this length, well within the range of f32.
const MAX_GROWTH: f64 = (1u64 << 50) as f64;
/// How many operations ahead to look when trying to spare an exchange of lanes.
const LOOKAHEAD: usize = 64;

/// What a plan needs to know of the engine. Sizes are numbers of index bits.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub lane_bits: usize,
    /// A tile is made of contiguous runs at least this long.
    pub run_bits: usize,
    pub tile_bits: usize,
    /// In steps.
    pub tidy_every: usize,
}

impl Shape {
    /// The bits of a tile in which an operation has this many targets.
    pub fn room(self, targets: u32) -> usize {
        self.tile_bits.max(self.run_bits + targets as usize)
    }
}

/// What has built up over the steps of a plan.
pub(super) struct Drift {
    /// The factor by which they lengthen the state.
    pub growth: f64,
    pub steps_since_tidy: usize,
}

pub(super) struct PassBuilder<'a> {
    layout: &'a mut Layout,
    drift: &'a mut Drift,
    lane_bits: usize,
    tidy_every: usize,
    /// The index bits that vary within a tile, lanes included.
    tile: u64,
    /// The other index bits.
    outer: u64,
    upcoming: VecDeque<Op>,
    steps: Vec<Step>,
}

impl<'a> PassBuilder<'a> {
    pub fn new(
        layout: &'a mut Layout,
        drift: &'a mut Drift,
        shape: Shape,
        ops: VecDeque<Op>,
    ) -> Self {
        let targets = ops.iter().fold(0, |all, op| all | op.targets);
        let widest = ops.iter().map(|op| op.targets.count_ones()).max().unwrap_or(0);
        let all = low(layout.width);
        let vacant = all & !layout.occupied();
        let new_bits =
            (targets & !layout.present()).count_ones().saturating_sub(vacant.count_ones());
        let mut tile = layout.positions(targets) | vacant | all & low(shape.run_bits);
        // Spare room goes to the lowest bits, which lengthens the runs.
        let spare = shape.room(widest).saturating_sub((tile.count_ones() + new_bits) as usize);
        ones(all & !tile).take(spare).for_each(|position| tile |= 1 << position);
        Self {
            layout,
            drift,
            lane_bits: shape.lane_bits,
            tidy_every: shape.tidy_every,
            tile,
            outer: all & !tile,
            upcoming: ops,
            steps: Vec::new(),
        }
    }

    pub fn build(mut self) -> Pass {
        let width = self.layout.width;
        let mut phases = Vec::new();
        while let Some(op) = self.next() {
            if let Action::Phase(term) = op.action {
                phases.push(term);
                continue;
            }
            self.diagonal(&std::mem::take(&mut phases));
            self.tidy();
            let steps = self.steps.len();
            self.make_rows(op.targets | self.partner(&op));
            match op.action {
                Action::Turn { target, tangent, terms } => self.turn(target, tangent, terms),
                Action::Matrix { targets, control, entries } => {
                    self.matrix(&targets, control, entries);
                }
                Action::Phase(_) => {}
            }
            self.drift.steps_since_tidy += self.steps.len() - steps;
        }
        self.diagonal(&phases);
        Pass {
            tile: self.tile >> self.lane_bits,
            row_bits: self.layout.width - self.lane_bits,
            new_bits: self.layout.width - width,
            steps: self.steps,
        }
    }

    /// The first operation that needs no exchange of lanes, or else the first of all.
    fn next(&mut self) -> Option<Op> {
        let first = self.upcoming.front()?;
        let mut index = 0;
        if self.layout.positions(first.targets) & low(self.lane_bits) != 0 {
            let rows = self.layout.present() & !self.layout.wires_below(self.lane_bits);
            let mut order = Order::default();
            let ready = |op: &Op| order.admits(op, rows);
            index = self.upcoming.iter().take(LOOKAHEAD).position(ready).unwrap_or(0);
        }
        self.upcoming.remove(index)
    }

    /// The target of the next turn, if `op` is a turn that opens a sweep which the two could share.
    fn partner(&self, op: &Op) -> u64 {
        let is_turn = |op: &Op| matches!(op.action, Action::Turn { .. });
        let next = self.upcoming.front().filter(|next| is_turn(op) && is_turn(next));
        next.filter(|_| !self.is_rows(op.targets)).map_or(0, |next| next.targets)
    }

    fn is_rows(&self, slots: u64) -> bool {
        (self.layout.positions(slots) >> self.lane_bits).count_ones() == slots.count_ones()
    }

    fn tidy(&mut self) {
        let too_long = self.drift.growth > MAX_GROWTH;
        if too_long || self.drift.steps_since_tidy >= self.tidy_every {
            let scale = if too_long { MAX_GROWTH.recip() } else { 1.0 };
            *self.drift = Drift { growth: self.drift.growth * scale, steps_since_tidy: 0 };
            self.steps.push(Step::Tidy { scale });
        }
    }

    fn position(&self, slot: usize) -> usize {
        self.layout.places[slot].position().expect("a slot joins the state before it is used")
    }

    /// The row of the tile that has only this index bit set.
    fn row(&self, position: usize) -> usize {
        extract(1 << position, self.tile) as usize >> self.lane_bits
    }

    fn guard(&self, condition: Condition) -> Guard {
        let placed = ones(condition.mask).fold(Condition::ALWAYS, |all, slot| {
            all.and(self.position(slot), condition.requires(slot))
        });
        let lanes = low(self.lane_bits);
        Guard {
            lanes: placed.within(lanes),
            rows: placed.extract(self.tile & !lanes),
            tiles: placed.extract(self.outer),
        }
    }

    /// Gives the state a new highest bit, which is vacant.
    fn grow(&mut self) -> usize {
        self.steps.push(Step::Grow);
        self.tile |= 1 << self.layout.width;
        self.layout.width += 1;
        self.layout.width - 1
    }

    /// Brings slots into the state, and out of the lanes.
    fn make_rows(&mut self, slots: u64) {
        for slot in ones(slots) {
            if self.layout.places[slot].position().is_none() {
                let vacant = ones(self.tile & !self.layout.occupied()).last();
                self.layout.places[slot] = Place::At(vacant.unwrap_or_else(|| self.grow()) as u8);
            }
        }
        for slot in ones(slots) {
            let lane_bit = self.position(slot);
            if lane_bit >= self.lane_bits {
                continue;
            }
            // The lane goes to whichever row bit can do without being a target for longest.
            let mut candidates = self.tile & !low(self.lane_bits) & !self.layout.positions(slots);
            for op in self.upcoming.iter().take(LOOKAHEAD) {
                let unused = candidates & !self.layout.positions(op.targets);
                if unused == 0 {
                    break;
                }
                candidates = unused;
            }
            let position = ones(candidates).last().unwrap_or_else(|| self.grow());
            self.steps.push(Step::Exchange { lane_bit, row: self.row(position) });
            if let Some(place) =
                self.layout.places.iter_mut().find(|place| place.position() == Some(position))
            {
                *place = Place::At(lane_bit as u8);
            }
            self.layout.places[slot] = Place::At(position as u8);
        }
    }

    fn matrix(&mut self, targets: &[usize], control: Condition, entries: Vec<Complex64>) {
        let guard = self.guard(control);
        let offset = |state| ones(state).map(|side| self.row(self.position(targets[side]))).sum();
        let offsets: Vec<usize> = (0..1 << targets.len()).map(offset).collect();
        self.steps.push(match transposition(&entries, offsets.len()) {
            Some(states) if guard.lanes.mask == 0 => Step::Swap {
                guard,
                targets: offsets[offsets.len() - 1] as u64,
                offsets: states.map(|state| offsets[state]),
            },
            _ => Step::Matrix { guard, offsets, entries },
        });
    }

    fn turn(&mut self, slot: usize, tangent: f64, terms: Vec<Term>) {
        let mut bits = 0;
        let mut factors = Vec::with_capacity(terms.len());
        let mut surplus = Vec::new();
        for term in terms {
            let guard = self.guard(term.condition);
            if (bits | guard.rows.mask).count_ones() as usize <= TABLE_BITS {
                bits |= guard.rows.mask;
                factors.push((guard, term.factor));
            } else {
                surplus.push(Term { condition: term.condition.and(slot, true), ..term });
            }
        }
        self.diagonal(&surplus);
        self.drift.growth *= (1.0 + tangent * tangent).sqrt();

        let turn =
            Turn { target: self.row(self.position(slot)), tangent, table: table(bits, factors) };
        let pairs =
            |last: &mut Step| matches!(last, Step::Turn(first) if first.target != turn.target);
        let step = match self.steps.pop_if(pairs) {
            Some(Step::Turn(first)) => Step::Turns([first, turn]),
            _ => Step::Turn(turn),
        };
        self.steps.push(step);
    }

    /// Packs terms into as few tables as first fit finds. Rows that no term concerns are skipped.
    fn diagonal(&mut self, terms: &[Term]) {
        struct Group {
            shared: Condition,
            bits: u64,
            factors: Vec<(Guard, Complex64)>,
        }
        let mut groups: Vec<Group> = Vec::new();
        for term in terms {
            let guard = self.guard(term.condition);
            let has_room = |group: &&mut Group| {
                let varying =
                    (group.bits | guard.rows.mask) & !group.shared.shared(guard.rows).mask;
                varying.count_ones() as usize <= TABLE_BITS
            };
            if let Some(group) = groups.iter_mut().find(has_room) {
                group.shared = group.shared.shared(guard.rows);
                group.bits |= guard.rows.mask;
                group.factors.push((guard, term.factor));
            } else {
                groups.push(Group {
                    shared: guard.rows,
                    bits: guard.rows.mask,
                    factors: vec![(guard, term.factor)],
                });
            }
        }
        self.steps.extend(groups.into_iter().map(|Group { shared, bits, factors }| {
            Step::Diagonal { rows: shared, table: table(bits & !shared.mask, factors) }
        }));
    }
}

fn table(bits: u64, mut factors: Vec<(Guard, Complex64)>) -> Table {
    for (guard, _) in &mut factors {
        guard.rows = guard.rows.extract(bits);
    }
    factors.sort_by_key(|(guard, _)| guard.rows.mask);
    Table { bits, factors }
}
