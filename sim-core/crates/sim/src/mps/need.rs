//! The memory of a run. Bonds are known only as they grow, so `ample` is for the largest they can be.

use super::backend::{KEPT_GATES, MOST_ENTRIES};
use super::chain::{SITE_BYTES, SPLIT_BYTES};
use super::fuse::Block;
use super::sample::BATCH;
use super::{beam, max_bond};
use crate::memory::{BRANCH_BYTES, KEY_OVERHEAD, power_of_two};
use crate::walk::Program;
use crate::{Error, MAX_LISTED_QUBITS, MemoryNeed, Noise, Options};

/// The links of a wide gate's operator that there is sure to be room for.
const LINKS: u64 = 8;

pub(super) struct Sizes {
    /// Of keys, scripts and tables, which do not depend on the bonds.
    fixed: u64,
    /// How many states there can be at once.
    states: u64,
    /// Of one state and the work on it, with every bond 1 and with every bond at its largest.
    state: [u64; 2],
    /// Of the waiting branches of an exact distribution.
    branches: u64,
}

impl Sizes {
    pub fn new(program: &Program, options: &Options) -> Self {
        let (wires, bits) = (program.n_wires().max(1), program.key_width());
        let noise = options.noise.as_ref().unwrap_or(Noise::none());
        let forks = program.may_branch() || noise.follows_gates() || noise.misreads();
        let keys = options.shots.min(power_of_two(if forks { bits } else { bits.min(wires) }));
        let key = (bits + wires / 8) as u64 + 2 * KEY_OVERHEAD;
        let gates = program.n_gates.min(2 * KEPT_GATES) as u64;
        let has_table = options.exact_distribution && wires <= MAX_LISTED_QUBITS;
        let table = if has_table { 8 * power_of_two(bits.min(wires)) } else { 0 };
        let fixed = keys.saturating_mul(key) + 4 * gates * size_of::<Block>() as u64 + table;

        let doublings = options.shots.max(1).ilog2();
        let mut rows = beam(options.top_k).max(BATCH * doublings as usize / 4) as u64;
        if wires <= MAX_LISTED_QUBITS {
            rows = rows.max(32 << wires.div_ceil(2));
        }
        let search = u64::from(options.exact_distribution) * MOST_ENTRIES as u64;
        let state = |cap: u64, search: u64| {
            // Past a million, sizes would overflow and no memory holds them anyway.
            let bond = |cut: usize| power_of_two(cut.min(wires - cut)).min(cap).min(1 << 20);
            let sites = (0..wires).map(|site| SITE_BYTES + 32 * bond(site) * bond(site + 1));
            let widest = bond(wires / 2);
            let work = (widest * (LINKS * LINKS * widest).max(rows)).max(search) * SPLIT_BYTES;
            sites.fold(work, u64::saturating_add)
        };
        let state = [state(1, 0), state(max_bond(options) as u64, search)];
        // One more is the ideal state, or a copy with its wires in order.
        let states = 1
            + u64::from(forks || options.entanglement_views)
            + u64::from(forks) * u64::from(doublings);
        let branches = u64::from(forks && options.exact_distribution) * BRANCH_BYTES;
        Self { fixed, states, state, branches }
    }

    pub fn need(&self) -> MemoryNeed {
        let [least, ample] =
            self.state.map(|state| state.saturating_mul(self.states).saturating_add(self.fixed));
        MemoryNeed { least, ample: ample.saturating_add(self.branches) }
    }

    /// The bytes for each state and the work on it, and those for waiting branches.
    pub fn share_out(&self, program: &Program, options: &Options) -> Result<(u64, u64), Error> {
        let (needed, limit) = (self.need().least, options.memory_limit.min(isize::MAX as u64));
        let Some(spare) = limit.checked_sub(needed) else {
            let (shots, bits, qubits) = (options.shots, program.key_width(), program.n_wires());
            return Err(Error::TooManyShots { shots, bits, qubits, needed, limit });
        };
        let growth = (self.state[1] - self.state[0]).saturating_mul(self.states);
        let branches = self.branches.min(spare - growth.min(spare / 2));
        Ok((self.state[0] + (spare - branches) / self.states, branches))
    }
}
