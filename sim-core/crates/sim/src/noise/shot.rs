//! What each shot has to itself.

use super::NoisyCircuit;
use super::frame::Frame;
use crate::walk::{Program, Random, Step};
use ketlab_circuit::{Memory, Value};
use rand::{RngExt, SeedableRng};

pub(super) struct Shot {
    pub seed: u64,
    pub random: Random,
    pub frame: Frame,
    pub bits: Vec<bool>,
    pub variables: Vec<Value>,
}

impl Shot {
    pub fn new(seed: u64, program: &Program) -> Self {
        Self {
            seed,
            random: Random::seed_from_u64(seed),
            frame: Frame::default(),
            bits: vec![false; program.n_bits],
            variables: vec![Value::default(); program.n_variables],
        }
    }

    pub fn bytes(program: &Program) -> u64 {
        // A list that has been parted keeps its room.
        (4 * size_of::<Self>() + program.n_bits + program.n_variables * size_of::<Value>()) as u64
    }

    /// Uniform from 0 to 1.
    pub fn draw(&mut self) -> f64 {
        self.random.random()
    }

    /// What [`Shot::draw`] will give next.
    pub fn peek(&self) -> f64 {
        self.random.clone().random()
    }

    /// Stores the reading of a wire that has `value` in the shared state. Without a wire it is 0.
    pub fn read(&mut self, wire: Option<usize>, value: bool, errors: [f64; 2], bit: usize) {
        let value = wire.is_some_and(|wire| value != self.frame.flips(wire));
        self.bits[bit] = value != (self.draw() < errors[usize::from(value)]);
    }

    /// Does the final measurements, given the wires' values in the shared state, and spells the key.
    /// Gives the work done.
    pub fn finish(&mut self, circuit: &NoisyCircuit, values: u64, key: &mut String) -> usize {
        let last = &circuit.program.steps[circuit.first_final..];
        for (step, _) in last {
            if let Step::Measure { qubit, wire, bit } = *step {
                let value = wire.is_some_and(|wire| values >> wire & 1 == 1);
                self.read(wire, value, circuit.noise.readout(qubit, bit), bit);
            }
        }
        let digit = |&bit: &usize| if self.bits[bit] { '1' } else { '0' };
        key.clear();
        key.extend(circuit.program.reported.iter().rev().map(digit));
        last.len() + key.len()
    }
}

impl Memory for Shot {
    fn bit(&self, bit: usize) -> bool {
        self.bits[bit]
    }

    fn variable(&self, variable: usize) -> Value {
        self.variables[variable]
    }
}
