//! Takes thousands of shots through a program on one tableau, each with its Pauli frame.
//!
//! The tableau follows a reference shot, whose random outcomes are all 0. A frame holds a shot's
//! errors and feedback, times a random stabilizer: whatever was just prepared or measured is
//! multiplied in by the toss of a coin, and that makes the later outcomes random where they should
//! be. Shots part only where they need different Clifford gates. The smaller part goes on, so at most
//! log2(shots) parts wait at a time.

use super::condition::{Lane, Memories, combine};
use super::frames::{disturb, misread, pass};
use super::gates::Recogniser;
use super::lanes::{Lanes, count, first_lanes, lanes_of, negate};
use super::plan::{Act, Detail, Plan};
use super::support::Support;
use super::tableau::{Tableau, x_row, z_row};
use crate::Error;
use crate::meter::Meter;
use crate::walk::{Random, Step, angles, check_laps, eval};
use ketlab_circuit::{Expr, GateOp, Span, Value};
use std::ops::Range;

/// What the frames and the classical memory of a group may take.
const GROUP_BYTES: u64 = 64 << 20;
/// After this many laps one shot goes ahead, so that an endless loop is found at the cost of one.
const LAPS_TOGETHER: u32 = 256;

/// The shots that start together. Like a seed it decides the counts, so it follows no machine.
pub(super) fn group_size(wires: usize, bits: usize, variables: usize, shots: u64) -> usize {
    // Enough that the tableau is the lesser part of the work.
    let wanted = (16 * wires as u64).max(1 << 14);
    let fitting = 64 * GROUP_BYTES / group_bytes(wires, bits, variables, 64);
    wanted.min(fitting).max(1).next_multiple_of(64).min(shots).max(1) as usize
}

/// Without the tableau.
pub(super) fn group_bytes(wires: usize, bits: usize, variables: usize, lanes: usize) -> u64 {
    let rows = 2 * wires as u64 + bits as u64 + 8 * (variables * size_of::<Value>()) as u64;
    (rows + 1) * 8 * lanes.div_ceil(64) as u64
}

/// Shots that have had the same Clifford gates and measurements.
#[derive(Clone)]
pub(super) struct Group {
    pub tableau: Tableau,
    pub frames: Lanes,
    pub memories: Memories,
    /// The lanes that hold its shots; never none.
    pub live: Vec<u64>,
    step: usize,
    laps: u32,
}

impl Group {
    fn new(plan: &Plan, lanes: usize, random: &mut Random) -> Self {
        let (program, wires) = (&plan.program, plan.program.n_wires());
        let mut frames = Lanes::new(2 * wires, lanes);
        (0..wires).for_each(|wire| frames.scramble(x_row(wire), random));
        let memories = Memories::new(program.n_bits, program.n_variables, lanes);
        let live = first_lanes(lanes);
        Self { tableau: Tableau::new(wires), frames, memories, live, step: 0, laps: 0 }
    }

    /// Only these lanes, in fewer words if most would be empty.
    fn part(&self, live: Vec<u64>) -> Self {
        if live.len() == 1 || 16 * count(&live) > 64 * live.len() {
            return Self { live, ..self.clone() };
        }
        let lanes: Vec<_> = lanes_of(&live).collect();
        Self {
            tableau: self.tableau.clone(),
            frames: self.frames.select(&lanes),
            memories: self.memories.select(&lanes),
            live: first_lanes(lanes.len()),
            ..*self
        }
    }

    /// What each shot gives if these wires are measured now.
    pub fn readings(&self, wires: &[Option<usize>], meter: &Meter) -> Result<Lanes, Error> {
        let reference = Support::new(&self.tableau.readings(wires), meter)?;
        let mut readings = Lanes::new(wires.len(), 64 * self.live.len());
        for (row, (wire, bit)) in wires.iter().zip(&reference.bits).enumerate() {
            if let Some(wire) = *wire {
                self.read(wire, bit.constant, readings.row_mut(row));
            }
        }
        Ok(readings)
    }

    fn read(&self, wire: usize, reference: bool, row: &mut [u64]) {
        row.copy_from_slice(self.frames.row(z_row(wire)));
        if reference {
            negate(row);
        }
    }
}

pub(super) struct Sampler<'p> {
    plan: &'p Plan<'p>,
    meter: &'p Meter<'p>,
    random: &'p mut Random,
    recogniser: Recogniser,
    waiting: Vec<Group>,
    /// The share of the progress for one shot and one step.
    share: f64,
}

impl<'p> Sampler<'p> {
    pub fn new(plan: &'p Plan<'p>, meter: &'p Meter<'p>, random: &'p mut Random) -> Self {
        Self {
            plan,
            meter,
            random,
            recogniser: Recogniser::default(),
            waiting: Vec::new(),
            share: 0.0,
        }
    }

    /// Hands over each group just before its final measurements.
    pub fn run(
        mut self,
        shots: u64,
        finish: &mut dyn FnMut(Group) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let program = &self.plan.program;
        self.share = 1.0 / (shots as f64 * (program.n_gates + program.steps.len()) as f64);
        let size = group_size(program.n_wires(), program.n_bits, program.n_variables, shots);
        for start in (0..shots).step_by(size) {
            let lanes = (shots - start).min(size as u64) as usize;
            self.waiting.push(Group::new(self.plan, lanes, self.random));
            while let Some(mut group) = self.waiting.pop() {
                while let Some((step, span)) = program.steps.get(group.step) {
                    group.step = self.step(&mut group, step, *span)?;
                }
                finish(group)?;
            }
        }
        Ok(())
    }

    /// Does a step and gives the next.
    fn step(&mut self, group: &mut Group, step: &Step, span: Span) -> Result<usize, Error> {
        let (plan, here) = (self.plan, group.step);
        let mut work = 2 + group.live.len() / 4;
        let mut steps = 1;
        match (step, &plan.details[here]) {
            (Step::Gates(segment), Detail::Acts(acts)) => {
                self.act(group, acts)?;
                steps += segment.gates.len();
            }
            (&Step::LateGate { gate, params }, _) => self.late_gate(group, gate, params, span)?,
            (&Step::Measure { bit, .. }, Detail::Final) => {
                group.memories.bits.row_mut(bit).fill(0);
            }
            (&Step::Measure { qubit, wire, bit }, _) => {
                let mut row = vec![0; group.live.len()];
                if let Some(wire) = wire {
                    work += self.measure(group, wire);
                    group.read(wire, group.tableau.z(wire).outcome() == Some(true), &mut row);
                }
                misread(&mut row, plan.noise.readout(qubit, bit), self.random);
                group.memories.bits.row_mut(bit).copy_from_slice(&row);
            }
            (&Step::Reset { wire }, _) => {
                work += self.measure(group, wire);
                group.tableau.clear(wire);
                group.frames.row_mut(z_row(wire)).fill(0);
            }
            (_, &Detail::Feedback { end }) => {
                self.feed_back(group, here..end, &group.live.clone())?;
                return Ok(end);
            }
            (&Step::JumpUnless { condition, to }, _) => {
                let holds = group.memories.holds(condition, &group.live, span, self.meter)?;
                return Ok(if self.part(group, holds) { here + 1 } else { to });
            }
            (&Step::Jump { to }, _) => return Ok(to),
            (&Step::Repeat { to }, _) => {
                (group.laps, group.step) = (group.laps + 1, to);
                check_laps(group.laps, span)?;
                if group.laps == LAPS_TOGETHER {
                    let mut scout = vec![0; group.live.len()];
                    let lane = lanes_of(&group.live).next().unwrap_or(0);
                    scout[lane / 64] = 1 << (lane % 64);
                    self.part(group, scout);
                }
                return Ok(to);
            }
            (Step::Fail { message }, _) => {
                return Err(Error::fault("failed", (*message).to_owned(), span));
            }
            _ => self.feed_back(group, here..here + 1, &group.live.clone())?,
        }
        self.meter.advance(work, self.share * (steps * count(&group.live)) as f64)?;
        Ok(here + 1)
    }

    fn act(&mut self, group: &mut Group, acts: &[Act]) -> Result<(), Error> {
        let words = group.live.len();
        for acts in acts.chunks(1024) {
            let mut work = 0;
            for &act in acts {
                if let Act::Row(op) = act {
                    work += group.tableau.apply(op) + words / 32;
                    pass(&mut group.frames, op);
                } else {
                    work += 2 + words / 2;
                    disturb(&mut group.frames, act, &group.live, self.random);
                }
            }
            self.meter.work(work)?;
        }
        Ok(())
    }

    /// Returns the work done.
    fn measure(&mut self, group: &mut Group, wire: usize) -> usize {
        group.frames.scramble(x_row(wire), self.random);
        group.tableau.collapse(wire, false)
    }

    /// Does steps that leave the tableau alone, for the shots in `live`.
    fn feed_back(
        &mut self,
        group: &mut Group,
        mut steps: Range<usize>,
        live: &[u64],
    ) -> Result<(), Error> {
        while let Some(here) = steps.next() {
            let (step, span) = &self.plan.program.steps[here];
            let memories = &mut group.memories;
            match (step, &self.plan.details[here]) {
                (_, Detail::Acts(acts)) => {
                    for &act in acts {
                        disturb(&mut group.frames, act, live, self.random);
                        self.meter.work(1 + live.len() / 8)?;
                    }
                }
                (&Step::SetBit { bit, value }, _) => {
                    let values = memories.holds(value, live, *span, self.meter)?;
                    let old = memories.bits.row_mut(bit).iter_mut().zip(live);
                    old.zip(values).for_each(|((old, live), new)| *old = *old & !live | new);
                }
                (&Step::SetVariable { variable, value }, _) => {
                    for lane in lanes_of(live) {
                        memories.variables[variable][lane] =
                            eval(&Lane(memories, lane), value, *span)?;
                    }
                    self.meter.work(2 * count(live))?;
                }
                (&Step::JumpUnless { condition, to }, &Detail::Feedback { end }) => {
                    let holds = memories.holds(condition, live, *span, self.meter)?;
                    self.feed_back(group, here + 1..to - 1, &holds)?;
                    self.feed_back(group, to..end, &combine(holds, live, |a, b| a ^ b))?;
                    steps.start = end;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn late_gate(
        &mut self,
        group: &mut Group,
        gate: &GateOp,
        params: &[Expr],
        span: Span,
    ) -> Result<(), Error> {
        loop {
            let (mut first, mut alike) = (None, vec![0; group.live.len()]);
            for lane in lanes_of(&group.live) {
                let own = angles(&Lane(&group.memories, lane), gate, params, span)?;
                let is_alike = *first.get_or_insert_with(|| own.clone()) == own;
                alike[lane / 64] |= u64::from(is_alike) << (lane % 64);
            }
            self.meter.work(4 * count(&group.live))?;
            if self.part(group, alike) {
                let (gate, mut acts) = (gate.with_params(&first.unwrap_or_default()), Vec::new());
                self.plan.spell(&gate, &mut self.recogniser, &mut acts, &|| span)?;
                return self.act(group, &acts);
            }
        }
    }

    /// Goes on with `some` or with the other shots, whichever are fewer, and says if with `some`.
    /// The rest wait to do the current step again.
    fn part(&mut self, group: &mut Group, some: Vec<u64>) -> bool {
        let others = combine(some.clone(), &group.live, |some, live| some ^ live);
        let [n_some, n_others] = [&some, &others].map(|lanes| count(lanes));
        if n_some == 0 || n_others == 0 {
            return n_others == 0;
        }
        let follow = n_some <= n_others;
        let (fewer, more) = if follow { (some, others) } else { (others, some) };
        group.live = more;
        let part = group.part(fewer);
        self.waiting.push(std::mem::replace(group, part));
        follow
    }
}
