//! Takes a group of shots through the program on one state, and parts it where they need two.
//!
//! The smaller part goes on, so at most log2(shots) parts wait at a time. A part with no copy of its
//! state starts again, and comes the same way because each shot has its own random numbers.

use super::action::{Action, Speller};
use super::frame::{self, X, Z};
use super::register::Register;
use super::shot::Shot;
use super::{NoisyCircuit, Tally, count};
use crate::Error;
use crate::dense::Operator;
use crate::meter::Meter;
use crate::walk::{Step, angles, check_laps, eval};
use ketlab_circuit::{Span, Value};
use rand::RngExt;
use std::borrow::Cow;

/// After this many laps one shot goes ahead, so that an endless loop is found at the cost of one.
const LAPS_TOGETHER: u32 = 256;
/// The work that is gathered before the meter, which threads share, is told.
const TELL_EVERY: usize = 1 << 14;

#[derive(Clone, Copy, Default)]
struct Position {
    step: usize,
    action: usize,
    laps: u32,
}

struct Waiting<Saved> {
    shots: Vec<Shot>,
    copy: Option<(Position, Saved)>,
}

/// What all the trees of a run have in common.
pub(super) struct Course<'c> {
    pub circuit: &'c NoisyCircuit<'c>,
    /// By step.
    pub actions: &'c [Vec<Action<'c>>],
    /// They come just before the final measurements.
    pub closing: &'c [Action<'c>],
    pub meter: &'c Meter<'c>,
}

/// Is shown the state that a group of shots shares, just before their final measurements.
pub(super) type Look<'a, R> = &'a mut dyn FnMut(&mut R, &[Shot]) -> Result<(), Error>;

pub(super) struct Tree<'c, R: Register<'c>> {
    course: &'c Course<'c>,
    register: R,
    /// Never empty. They stay in the order of their numbers, which says nothing of their frames.
    shots: Vec<Shot>,
    at: Position,
    waiting: Vec<Waiting<R::Saved>>,
    /// The work and the finished shots that the meter has yet to hear of.
    untold: (usize, usize),
}

impl<'c, R: Register<'c>> Tree<'c, R> {
    /// Runs `shots` to the end and adds their keys to `tally`.
    pub fn run(
        course: &'c Course<'c>,
        register: R,
        shots: Vec<Shot>,
        tally: &mut Tally,
        look: Look<R>,
    ) -> Result<(), Error> {
        let program = &course.circuit.program;
        let at = Position::default();
        let mut tree = Self { course, register, shots, at, waiting: Vec::new(), untold: (0, 0) };
        loop {
            while let Some((step, span)) = program.steps.get(tree.at.step) {
                tree.at.step = tree.step(step, *span)?;
            }
            tree.act_all(course.closing)?;
            look(&mut tree.register, &tree.shots)?;
            tree.finish(tally)?;
            let Some(Waiting { shots, copy }) = tree.waiting.pop() else { return tree.tell() };
            if let Some((at, state)) = copy {
                (tree.shots, tree.at) = (shots, at);
                tree.register.restore(state)?;
            } else {
                tree.shots = shots.into_iter().map(|shot| Shot::new(shot.seed, program)).collect();
                tree.at = Position::default();
                tree.register.restart();
            }
        }
    }

    /// Parts the group until its shots agree on `key`. Those that are left to wait will do the
    /// current step or action again, so nothing may have changed in it yet.
    fn agree<K: PartialEq>(&mut self, key: impl Fn(&Shot) -> K) -> Result<K, Error> {
        loop {
            let first = key(&self.shots[0]);
            let others = self.shots[1..].iter().filter(|shot| key(shot) != first).count();
            if others == 0 {
                return Ok(first);
            }
            let follow_first = 2 * others >= self.shots.len();
            let fewer = self.shots.extract_if(.., |shot| (key(shot) == first) == follow_first);
            let fewer = fewer.collect();
            let shots = std::mem::replace(&mut self.shots, fewer);
            let has_room = self.waiting.len() < self.course.circuit.copies;
            let copy = if has_room { Some((self.at, self.register.save()?)) } else { None };
            self.waiting.push(Waiting { shots, copy });
        }
    }

    /// Does a step and gives the next.
    fn step(&mut self, step: &'c Step<'c>, span: Span) -> Result<usize, Error> {
        let NoisyCircuit { program, noise, .. } = self.course.circuit;
        self.work()?;
        match *step {
            Step::Gates(_) => self.act_all(&self.course.actions[self.at.step])?,
            Step::LateGate { gate, params } => {
                self.agree(|shot| angles(shot, gate, params, span).ok())?;
                let gate = gate.with_params(&angles(&self.shots[0], gate, params, span)?);
                let mut actions = Vec::new();
                Speller::new(program, noise).spell(Cow::Owned(gate), &mut actions);
                self.act_all(&actions)?;
            }
            Step::Measure { .. } if self.at.step >= self.course.circuit.first_final => {}
            Step::Measure { qubit, wire, bit } => {
                let value = wire.map_or(Ok(false), |wire| self.measure(wire))?;
                for shot in &mut self.shots {
                    shot.read(wire, value, noise.readout(qubit, bit), bit);
                }
            }
            Step::Reset { wire } => {
                let value = self.measure(wire)?;
                for shot in &mut self.shots {
                    shot.frame.multiply(wire, X * u64::from(shot.frame.flips(wire) != value));
                }
            }
            Step::SetBit { bit, value } => {
                for shot in &mut self.shots {
                    shot.bits[bit] = eval(shot, value, span)?.is_true();
                }
            }
            Step::SetVariable { variable, value } => {
                for shot in &mut self.shots {
                    shot.variables[variable] = eval(shot, value, span)?;
                }
            }
            Step::JumpUnless { condition, to } => {
                self.agree(|shot| condition.eval(shot).ok().map(Value::is_true))?;
                if !eval(&self.shots[0], condition, span)?.is_true() {
                    return Ok(to);
                }
            }
            Step::Jump { to } => return Ok(to),
            Step::Repeat { to } => {
                // The count comes first, or the shots that wait would send another ahead.
                self.at.laps += 1;
                check_laps(self.at.laps, span)?;
                if self.at.laps == LAPS_TOGETHER {
                    let scout = self.shots[0].seed;
                    self.agree(|shot| shot.seed == scout)?;
                }
                return Ok(to);
            }
            Step::Fail { message } => return Err(Error::fault("failed", message.to_owned(), span)),
        }
        Ok(self.at.step + 1)
    }

    fn act_all(&mut self, actions: &[Action<'c>]) -> Result<(), Error> {
        while let Some(action) = actions.get(self.at.action) {
            self.work()?;
            self.act(action)?;
            self.at.action += 1;
        }
        self.at.action = 0;
        Ok(())
    }

    fn act(&mut self, action: &Action<'c>) -> Result<(), Error> {
        match *action {
            Action::Pass { wires, ref passage } => {
                if passage.remainder != [0; 16] {
                    let remainder = self.agree(|shot| passage.remainder[shot.frame.on(wires)])?;
                    for (wire, pauli) in wires.into_iter().zip([remainder & 3, remainder >> 2]) {
                        if pauli != 0 {
                            let matrix = frame::matrix(pauli.into());
                            self.register.push(&Operator::Single { wire, matrix })?;
                        }
                    }
                }
                for Shot { frame, .. } in &mut self.shots {
                    frame.multiply_pair(wires, passage.change[frame.on(wires)].into());
                }
            }
            Action::Apply(ref operator) => self.register.push(operator)?,
            Action::Pauli { wire, bounds: [x, y, z] } => {
                for shot in &mut self.shots {
                    let draw = shot.draw();
                    if draw < z {
                        shot.frame
                            .multiply(wire, X * u64::from(draw < y) + Z * u64::from(draw >= x));
                    }
                }
            }
            Action::Depolarize { wires, chance } => {
                for shot in &mut self.shots {
                    if shot.draw() < chance {
                        shot.frame.multiply_pair(wires, shot.random.random_range(1..16));
                    }
                }
            }
            Action::Damp { wire, decay } => self.damp(wire, decay)?,
        }
        Ok(())
    }

    /// A shot decays with chance `decay` times that of finding 1. Only a draw below `decay` calls
    /// for a look at the state, so most gates still fuse.
    fn damp(&mut self, wire: usize, decay: f64) -> Result<(), Error> {
        let excited = !self.agree(|shot| shot.frame.flips(wire))?;
        let (mut decays, mut chance) = (false, 0.0);
        if self.shots.iter().any(|shot| shot.peek() < decay) {
            chance = self.register.chances(wire)?[usize::from(excited)];
            decays = self.agree(|shot| shot.peek() < decay * chance)?;
        }
        for shot in &mut self.shots {
            shot.draw();
            shot.frame.multiply(wire, X * u64::from(decays));
        }
        if decays {
            self.register.collapse(wire, excited, chance)
        } else {
            let factor = (1.0 - decay).sqrt();
            self.register.push(&Operator::Fade { wire, value: excited, factor })
        }
    }

    /// Collapses a wire of the shared state, and gives its value there.
    fn measure(&mut self, wire: usize) -> Result<bool, Error> {
        let chances = self.register.chances(wire)?;
        let value = self.agree(|shot| shot.peek() < chances[1])?;
        for shot in &mut self.shots {
            shot.draw();
        }
        self.register.collapse(wire, value, chances[usize::from(value)])?;
        Ok(value)
    }

    /// Does the measurements that end the program, all from one state.
    fn finish(&mut self, tally: &mut Tally) -> Result<(), Error> {
        let circuit = self.course.circuit;
        let outcomes = self.register.sample(self.shots.len(), &mut self.shots[0].random)?;
        let mut key = String::new();
        for (mut shot, outcome) in std::mem::take(&mut self.shots).into_iter().zip(outcomes) {
            self.untold.0 += shot.finish(circuit, outcome, &mut key);
            count(tally, &key, 1);
            self.untold.1 += 1;
            self.work()?;
        }
        Ok(())
    }

    /// Counts a sweep over the shots, and one over a small state.
    fn work(&mut self) -> Result<(), Error> {
        self.untold.0 += 4 + self.shots.len() / 4;
        if self.untold.0 < TELL_EVERY { Ok(()) } else { self.tell() }
    }

    fn tell(&mut self) -> Result<(), Error> {
        let (work, finished) = std::mem::take(&mut self.untold);
        self.course.meter.advance(work, finished as f64 / self.course.circuit.shots as f64)
    }
}
