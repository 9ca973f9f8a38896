//! Turns the operations of one pass into steps on the lanes and rows of a tile.

use super::bits::{Condition, extract, low, ones};
use super::layout::{Layout, Place};
use super::op::{Action, Op, Term};
use super::step::{Guard, Pass, Step, TABLE_BITS, Table, Turn, transposition};
use num_complex::Complex64;

/// Turns lengthen the state. It is scaled back at this length, well within the range of f32.
const MAX_GROWTH: f64 = (1u64 << 50) as f64;
/// How many operations ahead to look for the next use of a slot.
const LOOKAHEAD: usize = 48;

/// Sizes, as numbers of index bits.
#[derive(Clone, Copy)]
#[expect(clippy::struct_field_names, reason = "the suffix is the unit")]
pub(super) struct Shape {
    pub lane_bits: usize,
    /// A tile is made of contiguous runs at least this long.
    pub run_bits: usize,
    pub tile_bits: usize,
}

pub(super) struct PassBuilder<'a> {
    layout: &'a mut Layout,
    growth: &'a mut f64,
    lane_bits: usize,
    /// The index bits that vary within a tile, lanes included.
    tile: u64,
    /// The other index bits.
    outer: u64,
    /// The targets of the operations still to come, the next one last.
    upcoming: Vec<u64>,
    steps: Vec<Step>,
}

impl<'a> PassBuilder<'a> {
    pub fn new(layout: &'a mut Layout, growth: &'a mut f64, shape: Shape, ops: &[Op]) -> Self {
        let targets = ops.iter().fold(0, |all, op| all | op.targets);
        let joining = (targets & !layout.present()).count_ones() as usize;
        let all = low(layout.width);
        let vacant = all & !layout.occupied();
        let mut tile = layout.positions(targets) | vacant | all & low(shape.run_bits);
        // Spare room goes to the lowest bits, which lengthens the runs.
        let spare = shape.tile_bits.saturating_sub(tile.count_ones() as usize + joining);
        ones(all & !tile).take(spare).for_each(|position| tile |= 1 << position);
        let upcoming = ops.iter().rev().map(|op| op.targets).collect();
        Self {
            layout,
            growth,
            lane_bits: shape.lane_bits,
            tile,
            outer: all & !tile,
            upcoming,
            steps: Vec::new(),
        }
    }

    pub fn build(mut self, ops: Vec<Op>) -> Pass {
        let width = self.layout.width;
        let mut phases = Vec::new();
        let mut ops = ops.into_iter().peekable();
        while let Some(op) = ops.next() {
            self.upcoming.pop();
            if let Action::Phase(term) = op.action {
                phases.push(term);
                continue;
            }
            self.diagonal(&std::mem::take(&mut phases));
            // Making room for the next turn too lets the two share a sweep.
            let is_turn = |op: &Op| matches!(op.action, Action::Turn { .. });
            let next = ops
                .peek()
                .filter(|next| is_turn(next) && is_turn(&op) && !self.can_pair(op.targets));
            self.make_rows(op.targets | next.map_or(0, |next| next.targets));
            match op.action {
                Action::Turn { target, tangent, terms } => self.turn(target, tangent, terms),
                Action::Matrix { targets, control, entries } => {
                    self.matrix(&targets, control, entries)
                }
                Action::Phase(_) => {}
            }
        }
        self.diagonal(&phases);
        Pass {
            tile: self.tile >> self.lane_bits,
            row_bits: self.layout.width - self.lane_bits,
            new_bits: self.layout.width - width,
            steps: self.steps,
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
            for &targets in self.upcoming.iter().rev().take(LOOKAHEAD) {
                let unused = candidates & !self.layout.positions(targets);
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

    /// Whether the last step is a lone turn that a turn of this slot could join.
    fn can_pair(&self, slot_mask: u64) -> bool {
        let position = self.layout.positions(slot_mask) & !low(self.lane_bits);
        let other =
            |turn: &Turn| position != 0 && turn.target != self.row(position.ilog2() as usize);
        matches!(self.steps.last(), Some(Step::Turn(turn)) if other(turn))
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
        if *self.growth > MAX_GROWTH {
            surplus.push(Term { condition: Condition::ALWAYS, factor: MAX_GROWTH.recip().into() });
            *self.growth /= MAX_GROWTH;
        }
        self.diagonal(&surplus);
        *self.growth *= (1.0 + tangent * tangent).sqrt();

        let turn =
            Turn { target: self.row(self.position(slot)), tangent, table: table(bits, factors) };
        let pairs = self.can_pair(1 << slot);
        let step = match self.steps.pop_if(|_| pairs) {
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
