//! A circuit of turns and CZs that simplifies itself as it grows.
//!
//! Each wire holds back its latest turn, so that turns merge. A diagonal turn or a flip passes
//! through a CZ and stays held back. CZs commute, so a new one cancels an equal one if only CZs lie
//! between them on both wires, and that lets the turns around them merge in their turn.

use crate::turn::Turn;

/// How many CZs back an equal one is looked for.
const REACH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Turn(usize, Turn),
    Cz([usize; 2]),
    Measure { wire: usize, bit: usize },
    Reset(usize),
    Barrier(Box<[usize]>),
}

impl Step {
    pub fn wires(&self) -> &[usize] {
        match self {
            Self::Turn(wire, _) | Self::Measure { wire, .. } | Self::Reset(wire) => {
                std::slice::from_ref(wire)
            }
            Self::Cz(wires) => wires,
            Self::Barrier(wires) => wires,
        }
    }

    pub fn moved(&self, place: impl Fn(usize) -> usize) -> Self {
        match *self {
            Self::Turn(wire, turn) => Self::Turn(place(wire), turn),
            Self::Cz(wires) => Self::Cz(wires.map(place)),
            Self::Measure { wire, bit } => Self::Measure { wire: place(wire), bit },
            Self::Reset(wire) => Self::Reset(place(wire)),
            Self::Barrier(ref wires) => Self::Barrier(wires.iter().copied().map(place).collect()),
        }
    }
}

pub struct Wires {
    /// `None` where a step was taken back.
    steps: Vec<Option<Step>>,
    /// For each wire, the indices of its steps.
    history: Vec<Vec<u32>>,
    held: Vec<Turn>,
}

impl Wires {
    pub fn new(count: usize) -> Self {
        Self { steps: Vec::new(), history: vec![Vec::new(); count], held: vec![Turn::NONE; count] }
    }

    /// Counting those that were taken back.
    pub fn length(&self) -> usize {
        self.steps.len()
    }

    pub fn push(&mut self, step: Step) {
        match step {
            Step::Turn(wire, turn) => self.turn(wire, turn),
            Step::Cz([a, b]) => self.cz(a, b),
            _ => {
                step.wires().iter().for_each(|&wire| self.release(wire));
                self.record(step);
            }
        }
    }

    pub fn turn(&mut self, wire: usize, turn: Turn) {
        self.held[wire] = turn * self.held[wire];
    }

    pub fn cz(&mut self, a: usize, b: usize) {
        for wire in [a, b] {
            if !self.held[wire].is_diagonal() && !self.held[wire].is_flip() {
                self.release(wire);
            }
        }
        // A flip on one wire leaves a Z on the other as it passes.
        for (wire, other) in [(a, b), (b, a)] {
            if self.held[wire].is_flip() {
                self.turn(other, Turn::Z);
            }
        }
        let twins = self.twin(a, b).and_then(|on_a| Some((on_a, self.twin(b, a)?)));
        let Some((on_a, on_b)) = twins else { return self.record(Step::Cz([a, b])) };
        self.steps[self.history[a].remove(on_a) as usize] = None;
        self.history[b].remove(on_b);
        for wire in [a, b] {
            if let Some(&last) = self.history[wire].last()
                && let Some(Step::Turn(_, turn)) = self.steps[last as usize]
            {
                self.held[wire] = self.held[wire] * turn;
                self.steps[last as usize] = None;
                self.history[wire].pop();
            }
        }
    }

    pub fn cx(&mut self, control: usize, target: usize) {
        self.turn(target, Turn::ROOT_Y.inverse());
        self.cz(control, target);
        self.turn(target, Turn::ROOT_Y);
    }

    /// The held turns change places, so that the swap's first CZ can cancel one just before it.
    pub fn swap(&mut self, a: usize, b: usize) {
        let held = [a, b].map(|wire| std::mem::replace(&mut self.held[wire], Turn::NONE));
        for _ in 0..3 {
            self.cz(a, b);
            self.turn(a, Turn::H);
            self.turn(b, Turn::H);
        }
        self.turn(a, held[1]);
        self.turn(b, held[0]);
    }

    /// Takes out all steps. No other wire than these may have one.
    pub fn take(&mut self, wires: impl Iterator<Item = usize>) -> Vec<Step> {
        for wire in wires {
            self.release(wire);
            self.history[wire].clear();
        }
        self.steps.drain(..).flatten().collect()
    }

    pub fn finish(mut self) -> Vec<Step> {
        self.take(0..self.held.len())
    }

    /// Where a CZ with `other` is in the history of `wire`, if only CZs come after it.
    fn twin(&self, wire: usize, other: usize) -> Option<usize> {
        for (place, &index) in self.history[wire].iter().enumerate().rev().take(REACH) {
            match &self.steps[index as usize] {
                Some(Step::Cz(pair)) if pair.contains(&other) => return Some(place),
                Some(Step::Cz(_)) => {}
                _ => break,
            }
        }
        None
    }

    fn release(&mut self, wire: usize) {
        let turn = std::mem::replace(&mut self.held[wire], Turn::NONE);
        if !turn.is_none() {
            self.record(Step::Turn(wire, turn));
        }
    }

    fn record(&mut self, step: Step) {
        step.wires().iter().for_each(|&wire| self.history[wire].push(self.steps.len() as u32));
        self.steps.push(Some(step));
    }
}
