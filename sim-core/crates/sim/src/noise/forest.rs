//! Deals shots out to trees, and gathers what those find in an order that never changes.

use super::action::{Action, Speller};
use super::frame::{Frame, Passage};
use super::register::Planned;
use super::shot::Shot;
use super::small::{self, Small};
use super::survey::{Findings, Survey};
use super::tree::{Course, Tree};
use super::{MOST_PARTS, NoisyCircuit, Tally, merge};
use crate::dense::{Engine, Real, StateVector};
use crate::meter::Meter;
use crate::walk::{Random, Step};
use crate::{Error, Precision, parallel};
use rand::{RngExt, SeedableRng};
use std::borrow::Cow;
use std::ops::Range;

type Harvest = (Tally, Findings);

pub(super) struct Forest<'c> {
    circuit: &'c NoisyCircuit<'c>,
    /// Of each step that is made of gates.
    actions: Vec<Vec<Action<'c>>>,
    /// They apply the frames to the state.
    clearing: Vec<Action<'c>>,
    /// That of shot 0.
    seed: u64,
    /// How many trees fit in the memory.
    at_once: u64,
    meter: &'c Meter<'c>,
}

impl<'c> Forest<'c> {
    pub fn new(
        circuit: &'c NoisyCircuit<'c>,
        seed: u64,
        memory_limit: u64,
        meter: &'c Meter<'c>,
    ) -> Result<Self, Error> {
        let mut speller = Speller::new(&circuit.program, circuit.noise);
        let spell = |(step, _): &(Step<'c>, _)| {
            let mut actions = Vec::new();
            if let Step::Gates(segment) = step {
                meter.work(64 * segment.gates.len())?;
                for &gate in &segment.gates {
                    speller.spell(Cow::Borrowed(gate), &mut actions);
                }
            }
            actions.shrink_to_fit();
            Ok(actions)
        };
        let actions = circuit.program.steps.iter().map(spell).collect::<Result<_, Error>>()?;
        let clear = |wire| Action::Pass { wires: [wire; 2], passage: Passage::closed() };
        let clearing = (0..circuit.program.n_wires()).map(clear).collect();
        let mut at_once = circuit.most_at_once();
        while at_once > 1 && circuit.bytes(at_once) > memory_limit {
            at_once /= 2;
        }
        // Seeds that are near each other must not share shots.
        let seed = Random::seed_from_u64(seed).random();
        Ok(Self { circuit, actions, clearing, seed, at_once, meter })
    }

    /// Runs the shots with these numbers.
    pub fn harvest(&self, shots: Range<u64>, survey: &Survey) -> Result<Harvest, Error> {
        self.halve(shots, survey, 1)
    }

    /// `shots` are one of `parts`. Memory decides only whether their halves go side by side.
    fn halve(&self, shots: Range<u64>, survey: &Survey, parts: u64) -> Result<Harvest, Error> {
        let trees = (shots.end - shots.start).div_ceil(self.circuit.tree_shots);
        if trees <= 1 || parts == MOST_PARTS {
            return self.grow(shots, survey);
        }
        let middle = shots.start + trees / 2 * self.circuit.tree_shots;
        let low = || self.halve(shots.start..middle, survey, 2 * parts);
        let high = || self.halve(middle..shots.end, survey, 2 * parts);
        let ((tally, mut findings), more) =
            if parts < self.at_once { parallel::both(low, high)? } else { (low()?, high()?) };
        findings.merge(&more.1);
        Ok((merge(tally, more.0), findings))
    }

    fn grow(&self, shots: Range<u64>, survey: &Survey) -> Result<Harvest, Error> {
        let (circuit, program) = (self.circuit, &self.circuit.program);
        let closing = if survey.takes_frames() { &[] } else { &self.clearing[..] };
        let course = Course { circuit, actions: &self.actions, closing, meter: self.meter };
        let is_small = survey.is_empty() && small::takes(program);
        let mut harvest = (Tally::new(), survey.blank());
        for start in shots.clone().step_by(circuit.tree_shots as usize) {
            let numbers = start..shots.end.min(start + circuit.tree_shots);
            let shots = numbers.map(|n| Shot::new(self.seed.wrapping_add(n), program)).collect();
            match circuit.precision {
                _ if is_small => {
                    Tree::run(&course, Small::new(program), shots, &mut harvest.0, &mut |_, _| {
                        Ok(())
                    })?;
                }
                Precision::F64 => grow_on::<f64>(&course, shots, survey, &mut harvest)?,
                Precision::F32 => grow_on::<f32>(&course, shots, survey, &mut harvest)?,
            }
        }
        Ok(harvest)
    }
}

fn grow_on<'c, T: Real>(
    course: &'c Course<'c>,
    shots: Vec<Shot>,
    survey: &Survey,
    (tally, findings): &mut Harvest,
) -> Result<(), Error> {
    let (program, meter, mut room) = (&course.circuit.program, course.meter, Vec::new());
    let vector = StateVector::new(Engine::<T>::default(), program, meter)?;
    Tree::run(
        course,
        Planned::new(vector, program.n_wires()),
        shots,
        tally,
        &mut |register, shots| {
            let frames: Vec<Frame> = shots.iter().map(|shot| shot.frame).collect();
            survey.look(register.settled()?, &frames, &mut room, findings, meter)
        },
    )
}
