//! How much memory a run needs, worked out before any is allocated.

use crate::walk::{MAX_WAITING_BRANCHES, Program};
use crate::{Error, Options, Precision};
use ketlab_circuit::Circuit;

/// What a key costs in a list or a map, beyond its characters.
pub(crate) const KEY_OVERHEAD: u64 = 80;
/// The waiting branches of an exact distribution get this much, or four states if that is more.
pub(crate) const BRANCH_BYTES: u64 = 512 << 20;

/// In bytes, saturating.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryNeed {
    /// The run is refused below this.
    pub least: u64,
    /// The run is no faster above this.
    pub ample: u64,
}

impl MemoryNeed {
    /// For two jobs, one after the other.
    pub(crate) fn max(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), ample: self.ample.max(other.ample) }
    }
}

/// Of a run without noise on the state vector.
pub(crate) fn need(circuit: &Circuit, options: &Options) -> MemoryNeed {
    let Sizes { least, copies, branches, .. } = Sizes::new(&Program::new(circuit), options);
    MemoryNeed { least, ample: least.saturating_add(copies.max(branches)) }
}

/// The most qubits whose state, with its working tables, fits in `bytes` on this target.
pub fn max_dense_qubits(bytes: u64, precision: Precision) -> u32 {
    let bytes = bytes.min(isize::MAX as u64);
    (1..64).take_while(|&qubits| state_bytes(qubits, precision) <= bytes).count() as u32
}

pub(crate) fn state_bytes(qubits: usize, precision: Precision) -> u64 {
    let amplitude = match precision {
        Precision::F64 => 16,
        Precision::F32 => 8,
    };
    let amplitudes = power_of_two(qubits).saturating_mul(amplitude);
    amplitudes.saturating_add(amplitudes / 256)
}

pub(crate) fn power_of_two(exponent: usize) -> u64 {
    if exponent < 64 { 1 << exponent } else { u64::MAX }
}

struct Sizes {
    state: u64,
    least: u64,
    copies: u64,
    branches: u64,
}

impl Sizes {
    fn new(program: &Program, options: &Options) -> Self {
        let state = state_bytes(program.n_wires(), options.precision);
        let bits = program.key_width();
        let random_bits = if program.may_branch() { bits } else { bits.min(program.n_wires()) };
        let keys = options.shots.min(power_of_two(random_bits));
        let least = state.saturating_add(keys.saturating_mul(bits as u64 + KEY_OVERHEAD));
        let mut sizes = Self { state, least, copies: 0, branches: 0 };
        if program.may_branch() {
            // Even the smallest state takes this much as a waiting branch.
            let copy = state.max(4096);
            sizes.copies = copy.saturating_mul(options.shots.max(1).ilog2().into());
            if options.exact_distribution {
                let most = copy.saturating_mul(MAX_WAITING_BRANCHES as u64);
                sizes.branches = most.min(BRANCH_BYTES).max(copy.saturating_mul(4));
            }
        }
        sizes
    }
}

/// The bytes that a run may spend beyond what it cannot do without.
pub(crate) struct Budget {
    /// On copies of the state while sampling.
    pub copies: u64,
    /// On the waiting branches and the keys of an exact distribution.
    pub branches: u64,
}

impl Budget {
    pub fn new(program: &Program, options: &Options) -> Result<Self, Error> {
        let sizes = Sizes::new(program, options);
        let limit = options.memory_limit.min(isize::MAX as u64);
        let qubits = program.n_wires();
        if sizes.state > limit {
            return Err(Error::TooLarge {
                qubits,
                needed: sizes.state,
                limit,
                fit_f64: max_dense_qubits(limit, Precision::F64),
                fit_f32: max_dense_qubits(limit, Precision::F32),
            });
        }
        let spare = limit.checked_sub(sizes.least).ok_or(Error::TooManyShots {
            shots: options.shots,
            bits: program.key_width(),
            qubits,
            needed: sizes.least,
            limit,
        })?;
        Ok(Self { copies: spare, branches: spare.min(sizes.branches) })
    }
}
