//! One path through a program: where it is, and what its classical memory holds.

use super::loops::LoopGuard;
use super::program::Step;
use super::{Backend, Program, Segment};
use crate::Error;
use ketlab_circuit::{Expr, GateOp, Memory, Span, Value};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Classical {
    pub step: usize,
    /// False where the bit is deferred.
    pub bits: Vec<bool>,
    /// The wire whose measurement each undecided bit is waiting for.
    pub deferred: BTreeMap<usize, usize>,
    /// The same pairs, wire first.
    readers: BTreeSet<(usize, usize)>,
    /// The wires that have been measured and have yet to collapse, even if their bit was overwritten.
    measured: Vec<bool>,
    variables: Vec<Value>,
    /// Whether the step is a measurement that has been made, and may yet be misread.
    reading: bool,
}

impl Classical {
    pub fn bytes(&self) -> u64 {
        (self.bits.len() + size_of_val(&*self.variables) + 64 * self.deferred.len()) as u64
    }

    fn set(&mut self, bit: usize, value: bool) {
        if let Some(wire) = self.deferred.remove(&bit) {
            self.readers.remove(&(wire, bit));
        }
        self.bits[bit] = value;
    }

    fn defer(&mut self, bit: usize, wire: usize) {
        self.set(bit, false);
        self.deferred.insert(bit, wire);
        self.readers.insert((wire, bit));
        self.measured[wire] = true;
    }

    /// A qubit without a wire is 0.
    fn measure(&mut self, bit: usize, wire: Option<usize>) {
        match wire {
            Some(wire) => self.defer(bit, wire),
            None => self.set(bit, false),
        }
    }

    /// A wire that must collapse before `expr` has a value.
    fn awaited(&self, expr: &Expr) -> Option<usize> {
        let mut wire = None;
        if !self.deferred.is_empty() {
            expr.for_each_bit(&mut |bit| wire = wire.or_else(|| self.deferred.get(&bit).copied()));
        }
        wire
    }

    /// The wire of the deferred bit that `expr` merely copies, if it does.
    fn copied(&mut self, expr: &Expr) -> Option<usize> {
        let (mut source, mut reads) = (0, 0);
        expr.for_each_bit(&mut |bit| (source, reads) = (bit, reads + 1));
        let wire = *self.deferred.get(&source).filter(|_| reads == 1)?;
        let follows = [true, false].map(|value| {
            self.bits[source] = value;
            expr.eval(self).is_ok_and(|result| result.is_true() == value)
        });
        (follows == [true; 2]).then_some(wire)
    }
}

pub(crate) fn eval(memory: &impl Memory, expr: &Expr, span: Span) -> Result<Value, Error> {
    expr.eval(memory).map_err(|error| Error::fault("evaluation", error.to_string(), span))
}

/// The angles of a gate that has them only at run time.
pub(crate) fn angles(
    memory: &impl Memory,
    gate: &GateOp,
    params: &[Expr],
    span: Span,
) -> Result<Vec<f64>, Error> {
    let angle = |expr| {
        let angle = eval(memory, expr, span)?.as_f64();
        if angle.is_finite() {
            return Ok(angle);
        }
        let message = format!("an angle of {} is {angle}, but must be finite", gate.label());
        Err(Error::fault("evaluation", message, span))
    };
    params.iter().map(angle).collect()
}

impl Memory for Classical {
    fn bit(&self, bit: usize) -> bool {
        self.bits[bit]
    }

    fn variable(&self, variable: usize) -> Value {
        self.variables[variable]
    }
}

/// What a path cannot go on without.
#[derive(Clone, Copy)]
enum Question {
    /// The value of a wire.
    Wire(usize),
    /// Whether the backend's hazard, which has this chance, comes about.
    Hazard(f64),
    /// Whether a bit that was just measured is misread.
    Misreading { bit: usize, chance: f64 },
}

/// A question with two possible answers.
#[derive(Clone, Copy)]
pub(crate) struct Fork {
    question: Question,
    pub(super) chances: [f64; 2],
}

#[derive(Clone, Copy)]
pub(crate) enum Stop {
    Fork(Fork),
    /// At the end of a loop's body.
    Lap,
    End,
}

#[derive(Clone)]
pub(crate) struct Cursor<'p> {
    pub(super) program: &'p Program<'p>,
    pub(super) classical: Classical,
    guard: LoopGuard,
    /// The wires below this one are known not to hold up the current step's gates.
    checked: usize,
}

impl<'p> Cursor<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        let classical = Classical {
            step: 0,
            bits: vec![false; program.n_bits],
            deferred: BTreeMap::new(),
            readers: BTreeSet::new(),
            measured: vec![false; program.n_wires()],
            variables: vec![Value::default(); program.n_variables],
            reading: false,
        };
        Self { program, classical, guard: LoopGuard::default(), checked: 0 }
    }

    pub fn restart(&mut self, backend: &mut impl Backend) {
        *self = Self::new(self.program);
        backend.restart();
    }

    /// Runs to the next fork or to the end. The whole program would be `share` of the run's progress.
    pub fn advance(&mut self, backend: &mut impl Backend, share: f64) -> Result<Stop, Error> {
        loop {
            match self.advance_one_lap(backend, share)? {
                Stop::Lap => {}
                stop => return Ok(stop),
            }
        }
    }

    /// As [`Cursor::advance`], but also stops on arriving at the end of a loop's body.
    pub(super) fn advance_one_lap(
        &mut self,
        backend: &mut impl Backend,
        share: f64,
    ) -> Result<Stop, Error> {
        let program = self.program;
        let share_per_gate = share / program.n_gates.max(1) as f64;
        loop {
            let question = if let Some(chance) = backend.hazard()? {
                Some(Question::Hazard(chance))
            } else if let Some((step, span)) = program.steps.get(self.classical.step) {
                backend.meter().work(8)?;
                self.execute(step, *span, backend, share_per_gate)?
            } else {
                return Ok(Stop::End);
            };
            if let Some(question) = question {
                let chances = match question {
                    Question::Wire(wire) => backend.chances(wire)?,
                    Question::Hazard(chance) | Question::Misreading { chance, .. } => {
                        [1.0 - chance, chance]
                    }
                };
                let fork = Fork { question, chances };
                let Some(impossible) = fork.chances.iter().position(|&chance| chance == 0.0) else {
                    return Ok(Stop::Fork(fork));
                };
                self.answer(backend, fork, impossible == 0)?;
            } else if let Some((Step::Repeat { .. }, _)) = program.steps.get(self.classical.step) {
                return Ok(Stop::Lap);
            }
        }
    }

    /// Takes one side of the fork at which the path stopped.
    pub(super) fn choose(
        &mut self,
        backend: &mut impl Backend,
        fork: Fork,
        outcome: bool,
    ) -> Result<(), Error> {
        self.guard.note_fork();
        self.answer(backend, fork, outcome)
    }

    /// Zeroes the local bits that nothing will read again, so that they do not keep equal paths apart.
    pub(super) fn forget_spent_bits(&mut self) {
        for &(bit, last_read) in &self.program.local_bits {
            if last_read <= self.classical.step {
                self.classical.set(bit, false);
            }
        }
    }

    fn answer(
        &mut self,
        backend: &mut impl Backend,
        fork: Fork,
        outcome: bool,
    ) -> Result<(), Error> {
        let wire = match fork.question {
            Question::Wire(wire) => wire,
            Question::Hazard(_) => return backend.resolve(outcome),
            Question::Misreading { bit, .. } => {
                self.classical.bits[bit] ^= outcome;
                self.classical.reading = false;
                self.classical.step += 1;
                return Ok(());
            }
        };
        backend.collapse(wire, outcome, fork.chances[usize::from(outcome)])?;
        let Classical { step, bits, deferred, readers, measured, .. } = &mut self.classical;
        measured[wire] = false;
        for (_, bit) in readers.extract_if((wire, 0)..(wire + 1, 0), |_| true) {
            deferred.remove(&bit);
            bits[bit] = outcome;
        }
        if let Step::Reset { wire } = self.program.steps[*step].0 {
            backend.clear(wire);
            *step += 1;
        }
        Ok(())
    }

    /// Does a step and moves on, or returns what has to be answered first.
    fn execute(
        &mut self,
        step: &Step,
        span: Span,
        backend: &mut impl Backend,
        share_per_gate: f64,
    ) -> Result<Option<Question>, Error> {
        let memory = &mut self.classical;
        if let Step::Measure { qubit, wire, bit } = *step
            && let errors = backend.readout(qubit, bit)
            && errors.iter().any(|&chance| chance > 0.0)
        {
            if !std::mem::replace(&mut memory.reading, true) {
                memory.measure(bit, wire);
            }
            let misreading =
                Question::Misreading { bit, chance: errors[usize::from(memory.bits[bit])] };
            return Ok(Some(
                memory.deferred.get(&bit).map_or(misreading, |&wire| Question::Wire(wire)),
            ));
        }
        if let Step::SetBit { bit, value } = *step
            && let Some(wire) = memory.copied(value)
        {
            memory.defer(bit, wire);
            memory.step += 1;
            return Ok(None);
        }
        let awaited = match *step {
            Step::Gates(ref segment) => {
                let mut wires = segment.disturbed.range(self.checked..).copied();
                let wire = wires.find(|&wire| memory.measured[wire]);
                self.checked = wire.unwrap_or(0);
                wire
            }
            Step::LateGate { gate, params } => {
                let mut wires = gate.targets().iter().map(|&qubit| self.program.wire(qubit));
                let disturbed = wires.find(|&wire| memory.measured[wire]);
                disturbed.or_else(|| params.iter().find_map(|param| memory.awaited(param)))
            }
            Step::Reset { wire } => Some(wire),
            Step::SetBit { value, .. }
            | Step::SetVariable { value, .. }
            | Step::JumpUnless { condition: value, .. } => memory.awaited(value),
            _ => None,
        };
        if let Some(wire) = awaited {
            return Ok(Some(Question::Wire(wire)));
        }

        let mut next = memory.step + 1;
        match *step {
            Step::Gates(ref segment) => {
                backend.apply(segment, share_per_gate * segment.gates.len() as f64)?;
            }
            Step::LateGate { gate, params } => {
                let gate = gate.with_params(&angles(memory, gate, params, span)?);
                let touched = gate.qubits().iter().map(|&qubit| self.program.wire(qubit)).collect();
                backend.apply(
                    &Segment { gates: vec![&gate], touched, ..Segment::default() },
                    share_per_gate,
                )?;
            }
            Step::Measure { wire, bit, .. } => memory.measure(bit, wire),
            // A reset is finished by the collapse that it waits for.
            Step::Reset { .. } => {}
            Step::SetBit { bit, value } => memory.set(bit, eval(memory, value, span)?.is_true()),
            Step::SetVariable { variable, value } => {
                memory.variables[variable] = eval(memory, value, span)?;
            }
            Step::JumpUnless { condition, to } => {
                if !eval(memory, condition, span)?.is_true() {
                    next = to;
                }
            }
            Step::Jump { to } => next = to,
            Step::Repeat { to } => {
                self.guard.lap(memory, backend, self.program.n_wires(), span)?;
                next = to;
            }
            Step::Fail { message } => return Err(Error::fault("failed", message.to_owned(), span)),
        }
        memory.step = next;
        Ok(None)
    }
}
