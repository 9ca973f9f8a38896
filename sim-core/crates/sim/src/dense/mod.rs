//! The state-vector simulator.
//!
//! Gates go through four stages: `fuse` makes them into a few kinds of operation, `schedule` groups
//! those into passes over memory, `lower` spells each pass as steps on a tile, and `engine` has the
//! `kernels` do the steps. A qubit is in the state only from when it is entangled until it is
//! measured, and moves to whichever bit of the index suits the plan.

#![allow(
    clippy::inline_always,
    reason = "only inlined code is compiled for the detected processor"
)]

mod bits;
mod blur;
mod buffer;
mod engine;
mod entropy;
mod expect;
mod fuse;
mod kernels;
mod layout;
mod lower;
mod matrix;
mod measure;
mod op;
mod row;
mod schedule;
mod state;
mod step;
mod summary;

pub(crate) use blur::mix;
pub(crate) use engine::Engine;
pub(crate) use entropy::entropy;
pub(crate) use fuse::Operator;
pub(crate) use matrix::Matrix;
pub(crate) use row::Real;
pub(crate) use summary::QSPHERE;

use crate::meter::Meter;
use crate::walk::{Backend, Program, Random, Segment};
use crate::{Error, Observable, StateSummary};
use layout::{Layout, Place};
use measure::Weights;
use num_complex::Complex64;
use state::State;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use step::Plan;

/// The plans that are kept are for at most this many gates in all.
const KEPT_GATES: usize = 1 << 17;

pub(crate) struct StateVector<'a, T> {
    engine: Engine<T>,
    program: &'a Program<'a>,
    meter: &'a Meter<'a>,
    state: State<T>,
    /// Of `state`, once something has asked.
    weights: OnceCell<Weights>,
    /// By segment and the layout that it starts from.
    plans: HashMap<(usize, Layout), Rc<Plan>>,
    kept_gates: usize,
}

impl<'a, T: Real> StateVector<'a, T> {
    pub fn new(engine: Engine<T>, program: &'a Program, meter: &'a Meter) -> Result<Self, Error> {
        // Targets must be row bits, so a tiny state can be wider than it has wires.
        let wires = program.n_wires();
        let state =
            State::new(wires, wires.max(T::LANE_BITS + wires.min(program.most_targets()).max(2)))?;
        Ok(Self {
            engine,
            program,
            meter,
            state,
            weights: OnceCell::new(),
            plans: HashMap::new(),
            kept_gates: 0,
        })
    }

    pub fn summary(&self, top_k: usize, views: bool) -> Result<StateSummary, Error> {
        let (state, wires, meter) = (&self.state, self.program.wires(), self.meter);
        summary::Summary { state, weights: self.weights()?, wires, meter }.report(top_k, views)
    }

    /// Lists the true amplitudes, by the values of the wires.
    pub fn amplitudes(&self, list: &mut Vec<Complex64>) -> Result<(), Error> {
        let (state, length) = (&self.state, 1 << self.program.n_wires());
        let scale = state.phase / self.weights()?.total.sqrt();
        if list.len() != length || state.layout.present().count_ones() != length.ilog2() {
            list.clear();
            let refused = |_| Error::OutOfMemory { bytes: 16 * length as u64 };
            list.try_reserve_exact(length).map_err(refused)?;
            list.resize(length, Complex64::ZERO);
        }
        let numbers = state.layout.translation(T::LANE_BITS, Some);
        state
            .for_each(&numbers, self.meter, |number, stored| list[number as usize] = stored * scale)
    }

    /// Applies operators that will not come again in this order, and empties their list.
    pub fn apply_once(&mut self, operators: &mut Vec<Operator>) -> Result<(), Error> {
        self.meter.work(32 * operators.len())?;
        let fades = operators.iter().any(|operator| matches!(operator, Operator::Fade { .. }));
        let fused = fuse::fuse(operators.drain(..), self.program, &self.state.layout);
        self.execute(&schedule::plan(fused, self.state.layout.clone(), self.engine.shape), 0.0)?;
        if fades {
            // How much shorter they made the state depends on the state.
            let (factor, meter) = (self.weights()?.total.sqrt() / self.state.length, self.meter);
            self.state_mut().lengthen(factor, meter)?;
        }
        Ok(())
    }

    fn execute(&mut self, plan: &Plan, share: f64) -> Result<(), Error> {
        self.weights.take();
        let state = &mut self.state;
        self.engine.execute(plan, &mut state.buffer, self.meter, share)?;
        state.layout.clone_from(&plan.layout);
        state.phase = matrix::unit(state.phase * plan.phase);
        state.steps += plan.passes.iter().map(|pass| pass.steps.len() as u64).sum::<u64>();
        state.lengthen(plan.growth, self.meter)
    }

    fn weights(&self) -> Result<&Weights, Error> {
        if let Some(weights) = self.weights.get() {
            return Ok(weights);
        }
        let weights = self.state.weights(self.meter)?;
        Ok(self.weights.get_or_init(|| weights))
    }

    fn place(&self, qubit: usize) -> Place {
        self.program.wires()[qubit]
            .map_or(Place::Known(false), |wire| self.state.layout.places[wire])
    }

    fn state_mut(&mut self) -> &mut State<T> {
        self.weights.take();
        &mut self.state
    }

    fn plan(&mut self, segment: &Segment, layout: Layout) -> Result<Rc<Plan>, Error> {
        let key = segment.id.filter(|_| self.program.may_branch()).map(|id| (id, layout.clone()));
        if let Some(plan) = key.as_ref().and_then(|key| self.plans.get(key)) {
            return Ok(Rc::clone(plan));
        }
        self.meter.work(32 * segment.gates.len())?;
        let gates = segment.gates.iter().map(|&gate| Operator::Gate(Cow::Borrowed(gate)));
        let fused = fuse::fuse(gates, self.program, &layout);
        let plan = Rc::new(schedule::plan(fused, layout, self.engine.shape));
        if let Some(key) = key {
            if self.kept_gates > KEPT_GATES {
                self.plans.clear();
                self.kept_gates = 0;
            }
            self.kept_gates += segment.gates.len() + 2;
            self.plans.insert(key, Rc::clone(&plan));
        }
        Ok(plan)
    }
}

impl<T: Real> Backend for StateVector<'_, T> {
    type Saved = State<T>;
    type Outcome = u64;

    fn meter(&self) -> &Meter<'_> {
        self.meter
    }

    fn restart(&mut self) {
        self.state_mut().restart();
    }

    fn apply(&mut self, segment: &Segment, share: f64) -> Result<(), Error> {
        // Branches share a plan even if they differ in known wires that these gates leave alone.
        let mut layout = self.state.layout.clone();
        let bystander = |wire: &usize| {
            layout.places[*wire] == Place::Known(true) && !segment.touched.contains(wire)
        };
        let bystanders = bits::mask_of((0..layout.places.len()).filter(bystander));
        bits::ones(bystanders).for_each(|wire| layout.places[wire] = Place::Known(false));
        let plan = self.plan(segment, layout)?;

        self.execute(&plan, share)?;
        bits::ones(bystanders).for_each(|wire| self.state.layout.places[wire] = Place::Known(true));
        Ok(())
    }

    fn chances(&self, wire: usize) -> Result<[f64; 2], Error> {
        match self.state.layout.places[wire] {
            Place::Known(one) => Ok([f64::from(!one), f64::from(one)]),
            Place::At(position) => self.state.chances(position.into(), self.meter),
        }
    }

    fn collapse(&mut self, wire: usize, outcome: bool, chance: f64) -> Result<(), Error> {
        let meter = self.meter;
        self.state_mut().collapse(wire, outcome, meter)?;
        self.state.lengthen(chance.sqrt(), meter)
    }

    fn clear(&mut self, wire: usize) {
        self.state.layout.places[wire] = Place::Known(false);
    }

    fn sample(
        &self,
        wires: &[usize],
        shots: u64,
        random: &mut Random,
    ) -> Result<Vec<(u64, u64)>, Error> {
        self.state.sample(self.weights()?, wires, shots, random, self.meter)
    }

    fn for_each_chance(&self, wires: &[usize], visit: impl FnMut(u64, f64)) -> Result<(), Error> {
        self.state.for_each_chance(self.weights()?.total, wires, self.meter, visit)
    }

    fn expectations(&self, observables: &[Observable]) -> Result<Vec<f64>, Error> {
        self.expect(observables)
    }

    fn saved_bytes(&self) -> u64 {
        size_of_val(self.state.rows()) as u64
    }

    fn save(&self) -> Result<State<T>, Error> {
        let mut saved = State::new(self.program.n_wires(), self.state.layout.width)?;
        saved.copy_from(&self.state, self.meter)?;
        Ok(saved)
    }

    fn restore(&mut self, saved: &State<T>) -> Result<(), Error> {
        let meter = self.meter;
        self.state_mut().copy_from(saved, meter)
    }

    fn noise(&self) -> f64 {
        self.state.noise()
    }

    fn fingerprint(&self) -> Result<f64, Error> {
        self.state.fingerprint(self.meter)
    }

    fn equals(&self, saved: &State<T>) -> Result<bool, Error> {
        self.state.equals(saved, self.meter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::build::{circuit, gate};
    use crate::walk::Cursor;

    #[test]
    fn amplitudes_that_fade_away_become_zero_and_not_subnormal() {
        // With k qubits flipped, an amplitude starts near 1e-4 to the power k.
        let turns = (0..14).map(|qubit| gate("rx", &[2e-4], &[qubit]));
        let mixing = (0..200).map(|i| gate("cx", &[], &[i % 14, (i + 1) % 14]));
        let circuit = circuit(14, 0, turns.chain(mixing));
        let (program, meter) = (Program::new(&circuit), Meter::start(&|_, _| true).unwrap());
        let mut vector = StateVector::new(Engine::<f32>::default(), &program, &meter).unwrap();
        Cursor::new(&program).advance(&mut vector, 1.0).unwrap();
        let parts: &[f32] = bytemuck::cast_slice(vector.state.rows());
        assert_eq!(parts.iter().filter(|part| part.is_subnormal()).count(), 0);
        assert!(parts.iter().any(|part| (1e-13..1e-11).contains(&part.abs())));
    }
}
