//! How much memory a run needs, worked out before the tableau is made.

use super::gates::Recogniser;
use super::plan::Act;
use super::shots::{group_bytes, group_size};
use super::support::Support;
use super::tableau::Tableau;
use crate::error::size;
use crate::memory::{BRANCH_BYTES, KEY_OVERHEAD, power_of_two};
use crate::{Error, MemoryNeed, Options};
use ketlab_circuit::{Circuit, Instruction, Op};

/// How many keys there are shows only as the circuit runs, so no more is demanded for them.
const LEAST_FOR_KEYS: u64 = 256 << 20;
/// The operations on rows and the faults for one qubit of one gate.
const ACTS_PER_OPERAND: u64 = 8;

pub(crate) fn memory_need(circuit: &Circuit, options: &Options) -> MemoryNeed {
    Room::measure(circuit, options).need()
}

pub(super) struct Room {
    wires: usize,
    /// Of a key.
    width: usize,
    shots: u64,
    limit: u64,
    /// For all but the keys and the branches of an exact distribution.
    working: u64,
    most_keys: u64,
    branches: u64,
}

impl Room {
    /// Refuses a circuit that does not fit.
    pub fn new(circuit: &Circuit, options: &Options) -> Result<Self, Error> {
        let room = Self::measure(circuit, options);
        if room.working > room.limit {
            return Err(Error::Unsupported(format!(
                "the stabilizer backend needs {} for this circuit of {} qubits, but the memory \
                 limit is {}; use fewer qubits or more memory",
                size(room.working),
                room.wires,
                size(room.limit)
            )));
        }
        Ok(room)
    }

    pub fn check_keys(&self, keys: u64) -> Result<(), Error> {
        let needed = self.working.saturating_add(self.key_bytes(keys));
        let &Self { shots, width: bits, wires: qubits, limit, .. } = self;
        if needed > limit {
            return Err(Error::TooManyShots { shots, bits, qubits, needed, limit });
        }
        Ok(())
    }

    pub fn for_branches(&self) -> u64 {
        self.branches.min(self.limit - self.working)
    }

    fn need(&self) -> MemoryNeed {
        let keys = self.key_bytes(self.most_keys);
        let ample = self.working.saturating_add(keys).saturating_add(self.branches);
        MemoryNeed { least: self.working.saturating_add(keys.min(LEAST_FOR_KEYS)), ample }
    }

    /// As text, and packed while they are gathered.
    fn key_bytes(&self, keys: u64) -> u64 {
        keys.saturating_mul(self.width as u64 * 9 / 8 + 2 * KEY_OVERHEAD)
    }

    fn measure(circuit: &Circuit, options: &Options) -> Self {
        let (qubits, shots) = (circuit.n_qubits(), options.shots);
        let (mut touched, mut operands, mut partings) = (vec![false; qubits], 0, 0);
        let mut recogniser = Recogniser::default();
        for Instruction { op, .. } in circuit.instructions() {
            if let Op::Gate(gate) | Op::LateGate { gate, .. } = op {
                gate.qubits().iter().for_each(|&qubit| touched[qubit] = true);
                operands += gate.qubits().len() as u64;
            }
            partings += most_partings(op, &mut recogniser);
        }
        let wires = touched.into_iter().filter(|&touched| touched).count();
        let (mut width, mut bits) = (circuit.reported_bits().len(), circuit.n_bits());
        if !circuit.has_measurement() {
            (width, bits) = (qubits, bits + qubits);
        }

        let listed = 2 * options.top_k.min(512) as u64 * (width.max(qubits) as u64 + KEY_OVERHEAD);
        let mut working = Tableau::bytes(wires)
            + Support::bytes(wires, width.max(qubits))
            + operands * ACTS_PER_OPERAND * size_of::<Act>() as u64
            + listed
            + 8 * shots;
        let (mut random_bits, mut branches) = (width.min(wires), 0);
        if circuit.is_dynamic() || options.noise.is_some() {
            let variables = circuit.variables.len();
            let lanes = group_size(wires, bits, variables, shots);
            let waiting = partings.min(u64::from(lanes.ilog2()) + 1);
            let group = group_bytes(wires, bits, variables, lanes);
            working += (2 + waiting) * group + waiting * Tableau::bytes(wires);
            random_bits = width;
            if options.exact_distribution {
                branches = BRANCH_BYTES.max(4 * Tableau::bytes(wires));
            }
        }
        let limit = options.memory_limit.min(isize::MAX as u64);
        let most_keys = shots.min(power_of_two(random_bits));
        Self { wires, width, shots, limit, working, most_keys, branches }
    }
}

/// How often shots can part at this operation; 64 stands for any number.
fn most_partings(op: &Op, recogniser: &mut Recogniser) -> u64 {
    let mut is_feedback = |Instruction { op, .. }: &Instruction| match op {
        Op::Gate(gate) => {
            recogniser.spell(gate).is_some_and(|ops| ops.iter().all(|op| op.is_pauli()))
        }
        _ => matches!(op, Op::SetBit { .. } | Op::SetVariable { .. } | Op::Barrier { .. }),
    };
    match op {
        Op::If { then, otherwise, .. } => {
            u64::from(!then.iter().chain(otherwise).all(&mut is_feedback))
        }
        Op::While { .. } | Op::LateGate { .. } => 64,
        _ => 0,
    }
}
