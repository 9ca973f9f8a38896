//! Noisy runs on the dense backend: `exact` on the density matrix, `sampled` by Kraus trajectories.
//!
//! Every trajectory draws its own errors, but they share a state vector for as long as they can. A
//! Pauli error only changes the shot's `frame`, which passes through Clifford gates for nothing. The
//! `tree` parts a group of shots where a gate, a decay or a measurement treats them differently, and
//! gates fuse from one parting to the next.

mod action;
mod exact;
mod forest;
mod frame;
mod mean;
mod model;
mod overlap;
mod register;
mod sampled;
mod shot;
mod small;
mod survey;
mod tree;

pub(crate) use action::small_matrix;
pub(crate) use mean::Mean;
pub use model::{Channel, Noise, NoiseModel, Placement, QubitNoise};

use crate::density::Density;
use crate::memory::{KEY_OVERHEAD, power_of_two, state_bytes};
use crate::meter::Meter;
use crate::walk::{Program, Step};
use crate::{Error, MAX_DENSITY_QUBITS, MemoryNeed, Options, Precision, Progress, Run};
use action::Action;
use forest::Forest;
use ketlab_circuit::Circuit;
use shot::Shot;
use std::collections::BTreeMap;
use survey::Survey;

/// From this many wires on, the state vector keeps the threads busy by itself.
const WIDE: usize = 16;
/// The shots of one tree, below [`WIDE`] and from there on.
const TREE_SHOTS: [u64; 2] = [1 << 11, 1 << 17];
/// What one tree may spend on copies of the state, and again on its shots.
const TREE_BYTES: u64 = 256 << 20;
/// The trees are dealt into at most this many parts, which can grow side by side.
const MOST_PARTS: u64 = 64;
/// A passage, the gate, and two channels on each of two qubits.
const ACTIONS_PER_GATE: u64 = 6;
/// A shot by trajectory costs about as much as this many entries of a density matrix.
const ENTRIES_PER_SHOT: u64 = 512;

type Tally = BTreeMap<String, u64>;

fn count(tally: &mut Tally, key: &str, shots: u64) {
    if let Some(count) = tally.get_mut(key) {
        *count += shots;
    } else {
        tally.insert(key.to_owned(), shots);
    }
}

fn merge(mut all: Tally, more: Tally) -> Tally {
    for (key, count) in more {
        *all.entry(key).or_default() += count;
    }
    all
}

pub(crate) fn memory_need(circuit: &Circuit, options: &Options) -> MemoryNeed {
    NoisyCircuit::for_run(circuit, options).memory_need()
}

/// Noise at the end shows only in what a density matrix says of the state, and in no count.
pub(crate) fn run(circuit: &Circuit, options: &Options, progress: Progress) -> Result<Run, Error> {
    NoisyCircuit::for_run(circuit, options).run(options, progress)
}

/// Shots of a circuit under noise. Only the qubits that gates touch are simulated.
pub struct NoisyCircuit<'c> {
    program: Program<'c>,
    noise: &'c Noise,
    shots: u64,
    precision: Precision,
    /// Measurements from this step on wait for the end.
    first_final: usize,
    // These three decide which outcome a random number picks, so they must not follow the machine.
    /// Whether the density matrix is used.
    is_exact: bool,
    tree_shots: u64,
    /// How many copies of the state a tree may keep.
    copies: usize,
    /// Whether trajectories are compared with the state without noise.
    compares: bool,
}

impl<'c> NoisyCircuit<'c> {
    /// For the counts alone, in f64 and by whichever method is the cheaper.
    pub fn new(circuit: &'c Circuit, noise: &'c Noise, shots: u64) -> Result<Self, Error> {
        noise.check()?;
        let mut noisy = Self::plan(circuit, noise, shots, Precision::F64);
        let entries = power_of_two(2 * noisy.program.n_wires());
        noisy.is_exact &= entries <= shots.saturating_mul(ENTRIES_PER_SHOT);
        noisy.compares = false;
        Ok(noisy)
    }

    pub(crate) fn for_run(circuit: &'c Circuit, options: &'c Options) -> Self {
        let noise = options.noise.as_ref().unwrap_or(Noise::none());
        Self::plan(circuit, noise, options.shots, options.precision)
    }

    fn plan(circuit: &'c Circuit, noise: &'c Noise, shots: u64, precision: Precision) -> Self {
        let (program, is_static) = (Program::new(circuit), !circuit.is_dynamic());
        let stays = |(step, _): &(Step, _)| !is_static && !matches!(step, Step::Measure { .. });
        let first_final = program.steps.iter().rposition(stays).map_or(0, |step| step + 1);
        let tree_shots = TREE_SHOTS[usize::from(program.n_wires() >= WIDE)]
            .min(TREE_BYTES / Shot::bytes(&program))
            .min(shots)
            .max(1);
        let room = TREE_BYTES / state_bytes(program.n_wires(), precision);
        let copies = room.min(tree_shots.ilog2().into()) as usize;
        let is_exact = is_static && program.n_wires() <= MAX_DENSITY_QUBITS;
        let compares = is_static;
        Self {
            program,
            noise,
            shots,
            precision,
            first_final,
            is_exact,
            tree_shots,
            copies,
            compares,
        }
    }

    /// The same shots by trajectories, however few the qubits.
    #[cfg(test)]
    pub(crate) fn by_trajectories(self) -> Self {
        Self { is_exact: false, ..self }
    }

    pub fn memory_need(&self) -> MemoryNeed {
        MemoryNeed { least: self.bytes(1), ample: self.bytes(self.most_at_once()) }
    }

    /// Refuses a run that does not fit in `limit` bytes.
    pub fn check(&self, limit: u64) -> Result<(), Error> {
        let (qubits, limit) = (self.program.n_wires(), limit.min(isize::MAX as u64));
        let most = (1..=frame::MAX_WIRES).take_while(|&n| self.state_bytes(n) <= limit).count();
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
        let (program, meter) = (&self.program, Meter::start(progress)?);
        let tally = if self.is_exact {
            let chances =
                Density::new(program, self.noise, &meter)?.probabilities(&program.qubits());
            self.shots_from(&chances, seed, &meter)?
        } else {
            let forest = Forest::new(self, seed, memory_limit, &meter)?;
            forest.harvest(0..self.shots, &Survey::new(program, &[], None))?.0
        };
        meter.finish()?;
        Ok(tally)
    }

    pub(crate) fn run(&self, options: &Options, progress: Progress) -> Result<Run, Error> {
        self.noise.check()?;
        self.check(options.memory_limit)?;
        let meter = Meter::start(progress)?;
        let method = if self.is_exact { Self::run_exactly } else { Self::run_sampled };
        let run = method(self, options, &meter)?;
        meter.finish()?;
        Ok(run)
    }

    /// A power of two, so that halving the trees gives no more parts than this.
    fn most_at_once(&self) -> u64 {
        let most = if self.is_exact || self.program.n_wires() >= WIDE { 1 } else { MOST_PARTS };
        self.shots.div_ceil(self.tree_shots).min(most).next_power_of_two()
    }

    /// Of one state of `wires`, with what it is compared by.
    fn state_bytes(&self, wires: usize) -> u64 {
        if self.is_exact {
            return Density::bytes(wires);
        }
        // The amplitudes with noise and without, and the sums of the probabilities.
        let lists = power_of_two(wires).saturating_mul(if self.compares { 16 + 16 + 8 } else { 0 });
        state_bytes(wires, self.precision).saturating_add(lists)
    }

    /// The memory for `trees` at once.
    fn bytes(&self, trees: u64) -> u64 {
        let (wires, bits) = (self.program.n_wires(), self.program.key_width());
        let keys = self.shots.min(power_of_two(bits).saturating_mul(trees));
        let mut own = self.state_bytes(wires);
        let mut shared = keys.saturating_mul(bits as u64 + KEY_OVERHEAD);
        if !self.is_exact {
            let copies = state_bytes(wires, self.precision) * self.copies as u64;
            own = own.saturating_add(copies + self.tree_shots * Shot::bytes(&self.program));
            let actions =
                self.program.n_gates as u64 * ACTIONS_PER_GATE * size_of::<Action>() as u64;
            shared = shared.saturating_add(actions);
        }
        own.saturating_mul(trees).saturating_add(shared)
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
            let mut noisy = NoisyCircuit::new(&circuit, &noise, 200).unwrap().by_trajectories();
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
