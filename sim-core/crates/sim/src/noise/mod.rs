//! Noisy sampling by Kraus trajectories.
//!
//! Every shot draws its own errors, but shots share a state vector for as long as they can. A Pauli
//! error only changes the shot's `frame`, which passes through Clifford gates for nothing. The `tree`
//! parts a group of shots where a gate, a decay or a measurement treats them differently, and gates
//! fuse from one parting to the next.

mod action;
mod frame;
mod model;
mod register;
mod shot;
mod small;
mod tree;

pub use model::{Channel, Noise, NoiseModel, Placement, QubitNoise};

use crate::dense::{Engine, StateVector};
use crate::memory::{KEY_OVERHEAD, power_of_two, state_bytes};
use crate::meter::Meter;
use crate::walk::{Program, Random, Step};
use crate::{Error, MemoryNeed, Precision, Progress, max_dense_qubits, parallel};
use action::{Action, Speller};
use ketlab_circuit::Circuit;
use rand::{RngExt, SeedableRng};
use register::Planned;
use shot::Shot;
use small::Small;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use tree::{Course, Tree};

/// From this many wires on, the state vector keeps the threads busy by itself.
const WIDE: usize = 16;
/// The shots of one tree, below [`WIDE`] and from there on.
const TREE_SHOTS: [u64; 2] = [1 << 11, 1 << 17];
/// What one tree may spend on copies of the state, and again on its shots.
const TREE_BYTES: u64 = 256 << 20;
const MOST_TREES_AT_ONCE: u64 = 64;
/// A passage, the gate, and two channels on each of two qubits.
const ACTIONS_PER_GATE: u64 = 6;

type Tally = BTreeMap<String, u64>;

/// Shots of a circuit under noise, in f64. Only the qubits that gates touch are simulated.
pub struct NoisyCircuit<'c> {
    program: Program<'c>,
    noise: &'c Noise,
    shots: u64,
    // These two decide which outcome a random number picks, so they must not follow the machine.
    tree_shots: u64,
    /// How many copies of the state a tree may keep.
    copies: usize,
}

impl<'c> NoisyCircuit<'c> {
    pub fn new(circuit: &'c Circuit, noise: &'c Noise, shots: u64) -> Result<Self, Error> {
        noise.check()?;
        let program = Program::new(circuit);
        let tree_shots = TREE_SHOTS[usize::from(program.n_wires() >= WIDE)]
            .min(TREE_BYTES / Shot::bytes(&program))
            .min(shots)
            .max(1);
        let room = TREE_BYTES / state_bytes(program.n_wires(), Precision::F64);
        let copies = room.min(tree_shots.ilog2().into()) as usize;
        Ok(Self { program, noise, shots, tree_shots, copies })
    }

    pub fn memory_need(&self) -> MemoryNeed {
        MemoryNeed { least: self.bytes(1), ample: self.bytes(self.most_at_once()) }
    }

    /// Refuses a run that does not fit in `limit` bytes.
    pub fn check(&self, limit: u64) -> Result<(), Error> {
        let (qubits, limit) = (self.program.n_wires(), limit.min(isize::MAX as u64));
        let most = (max_dense_qubits(limit, Precision::F64) as usize).min(frame::MAX_WIRES);
        if qubits > most {
            return Err(Error::TooManyInUse { qubits, most, limit });
        }
        let (needed, bits) = (self.memory_need().least, self.program.key_width());
        if needed > limit {
            return Err(Error::TooManyShots { shots: self.shots, bits, qubits, needed, limit });
        }
        Ok(())
    }

    /// The counts by key. They depend on the circuit, the noise, the shots and `seed` alone.
    pub fn sample(
        &self,
        seed: u64,
        memory_limit: u64,
        progress: Progress,
    ) -> Result<BTreeMap<String, u64>, Error> {
        self.check(memory_limit)?;
        let meter = Meter::start(progress)?;
        let course = Course { circuit: self, actions: &self.actions(&meter)?, meter: &meter };
        let (program, is_small) = (&self.program, self.is_small());
        // Seeds that are near each other must not share shots.
        let first_seed: u64 = Random::seed_from_u64(seed).random();
        let grow = |trees: Range<usize>| {
            let mut tally = Tally::new();
            for start in trees.map(|tree| tree as u64 * self.tree_shots) {
                let numbers = start..self.shots.min(start + self.tree_shots);
                let shots =
                    numbers.map(|n| Shot::new(first_seed.wrapping_add(n), program)).collect();
                if is_small {
                    Tree::run(&course, Small::new(program), shots, &mut tally)?;
                } else {
                    let vector = StateVector::new(Engine::default(), program, &meter)?;
                    Tree::run(&course, Planned::new(vector, program.n_wires()), shots, &mut tally)?;
                }
            }
            Ok(tally)
        };

        let mut at_once = self.most_at_once();
        while at_once > 1 && self.bytes(at_once) > memory_limit {
            at_once /= 2;
        }
        let trees = self.shots.div_ceil(self.tree_shots);
        let grain = trees.div_ceil(at_once) as usize;
        let tally = parallel::reduce(0..trees as usize, grain, &grow, &|mut all, more| {
            for (key, count) in more {
                *all.entry(key).or_default() += count;
            }
            all
        })?;
        meter.finish()?;
        Ok(tally)
    }

    /// The actions of each step that is made of gates.
    fn actions(&self, meter: &Meter) -> Result<Vec<Vec<Action<'c>>>, Error> {
        let mut speller = Speller::new(&self.program, self.noise);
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
        self.program.steps.iter().map(spell).collect()
    }

    fn is_small(&self) -> bool {
        self.program.n_wires() <= small::MAX_WIRES
            && self.program.steps.iter().all(|(step, _)| match step {
                Step::Gates(segment) => segment.gates.iter().all(|gate| small::takes(gate)),
                Step::LateGate { gate, .. } => small::takes(gate),
                _ => true,
            })
    }

    /// A power of two, so that halving the trees gives no more parts than this.
    fn most_at_once(&self) -> u64 {
        let most = if self.program.n_wires() >= WIDE { 1 } else { MOST_TREES_AT_ONCE };
        self.shots.div_ceil(self.tree_shots).min(most).next_power_of_two()
    }

    /// The memory for `trees` at once.
    fn bytes(&self, trees: u64) -> u64 {
        let (wires, bits) = (self.program.n_wires(), self.program.key_width());
        let states = state_bytes(wires, Precision::F64).saturating_mul(1 + self.copies as u64);
        let tree = states.saturating_add(self.tree_shots * Shot::bytes(&self.program));
        let keys = self.shots.min(power_of_two(bits).saturating_mul(trees));
        let actions = self.program.n_gates as u64 * ACTIONS_PER_GATE * size_of::<Action>() as u64;
        let shared = keys.saturating_mul(bits as u64 + KEY_OVERHEAD).saturating_add(actions);
        tree.saturating_mul(trees).saturating_add(shared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::build::{GateSource, circuit, measure, when};
    use ketlab_circuit::Expr;

    #[test]
    fn shots_that_start_again_come_the_same_way() {
        for seed in 0..20 {
            // A step after the measurements makes them collapse, so that the layout cannot matter.
            let last = (0..3)
                .map(|qubit| measure(qubit, qubit))
                .chain([when(Expr::bit(0), [measure(0, 0)])]);
            let ops = GateSource::new(seed, 3).dynamic(16, 3, 1).into_iter().chain(last);
            let circuit = circuit(3, 3, ops);
            let after_gate = vec![Channel::depolarizing(0.05), Channel::Damping(0.05)];
            let qubits = vec![QubitNoise { after_gate, readout: [0.0; 2] }; 3];
            let noise = Noise { qubits, ..Noise::default() };
            let mut noisy = NoisyCircuit::new(&circuit, &noise, 200).unwrap();
            let with_copies = noisy.sample(seed, 1 << 30, &|_, _| true).unwrap();
            noisy.copies = 0;
            assert_eq!(
                noisy.sample(seed, 1 << 30, &|_, _| true).unwrap(),
                with_copies,
                "seed {seed}"
            );
        }
    }
}
