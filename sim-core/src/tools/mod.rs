//! The tools, one to a file.

mod build_circuit;
mod compare;
mod convert_circuit;
mod fit;
mod generate_circuit;
mod health;
mod inspect_circuit;
mod journal_get;
mod journal_list;
mod journal_replay;
mod list_gates;
mod list_presets;
mod load_stats;
mod login_status;
mod qi_run_local;
mod quantum_random;
mod run_campaign;
mod run_circuit;
mod system_limits;

pub use build_circuit::*;
pub use compare::*;
pub use convert_circuit::*;
pub use fit::*;
pub use generate_circuit::*;
pub use health::*;
pub use inspect_circuit::*;
pub use journal_get::*;
pub use journal_list::*;
pub use journal_replay::*;
pub use list_gates::*;
pub use list_presets::*;
pub use load_stats::*;
pub use login_status::*;
pub use qi_run_local::*;
pub use quantum_random::*;
pub use run_campaign::*;
pub use run_circuit::*;
pub use system_limits::*;

use crate::Entry;

/// Every tool, in the order that clients see.
pub static TABLE: &[Entry] = &[
    Entry::of::<Health>(),
    Entry::of::<SystemLimits>(),
    Entry::of::<ListPresets>(),
    Entry::of::<ListGates>(),
    Entry::of::<BuildCircuit>(),
    Entry::of::<ConvertCircuit>(),
    Entry::of::<RunCircuit>(),
    Entry::of::<QiRunLocal>(),
    Entry::of::<GenerateCircuit>(),
    Entry::of::<InspectCircuit>(),
    Entry::of::<LoadStats>(),
    Entry::of::<Fit>(),
    Entry::of::<Compare>(),
    Entry::of::<RunCampaign>(),
    Entry::of::<LoginStatus>(),
    Entry::of::<QuantumRandomInt>(),
    Entry::of::<QuantumCoinFlip>(),
    Entry::of::<QuantumRandomHex>(),
    Entry::of::<QuantumDiceRoll>(),
    Entry::of::<QuantumRandomFloat>(),
    Entry::of::<JournalList>(),
    Entry::of::<JournalGet>(),
    Entry::of::<JournalReplay>(),
];
