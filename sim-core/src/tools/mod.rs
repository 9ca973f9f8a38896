//! The tools, one to a file, with a tool for Quantum Inspire beside its twin for IBM.

mod build_circuit;
mod cancel_job;
mod check_job;
mod compare;
mod compare_backends;
mod convert_circuit;
mod fit;
mod generate_circuit;
mod get_results;
mod health;
mod inspect_circuit;
mod journal_get;
mod journal_list;
mod journal_replay;
mod list_backends;
mod list_gates;
mod list_noise_models;
mod list_presets;
mod load_stats;
mod login_status;
mod mitigate;
mod qi_run_local;
mod quantum_random;
mod run_campaign;
mod run_circuit;
mod submit_circuit;
mod system_limits;
mod transpile_circuit;
mod vector_healing;
mod wormhole;
mod wormhole_select_instance;

pub use build_circuit::*;
pub use cancel_job::*;
pub use check_job::*;
pub use compare::*;
pub use compare_backends::*;
pub use convert_circuit::*;
pub use fit::*;
pub use generate_circuit::*;
pub use get_results::*;
pub use health::*;
pub use inspect_circuit::*;
pub use journal_get::*;
pub use journal_list::*;
pub use journal_replay::*;
pub use list_backends::*;
pub use list_gates::*;
pub use list_noise_models::*;
pub use list_presets::*;
pub use load_stats::*;
pub use login_status::*;
pub use mitigate::*;
pub use qi_run_local::*;
pub use quantum_random::*;
pub use run_campaign::*;
pub use run_circuit::*;
pub use submit_circuit::*;
pub use system_limits::*;
pub use transpile_circuit::*;
pub use vector_healing::*;
pub use wormhole::*;
pub use wormhole_select_instance::*;

use crate::Entry;

/// Every tool, in the order that clients see.
pub static TABLE: &[Entry] = &[
    Entry::of::<Health>(),
    Entry::of::<SystemLimits>(),
    Entry::of::<ListPresets>(),
    Entry::of::<ListGates>(),
    Entry::of::<ListNoiseModels>(),
    Entry::of::<BuildCircuit>(),
    Entry::of::<ConvertCircuit>(),
    Entry::of::<TranspileCircuit>(),
    Entry::of::<RunCircuit>(),
    Entry::of::<QiRunLocal>(),
    Entry::of::<MitigateZne>(),
    Entry::of::<MitigateDensityMatrix>(),
    Entry::of::<VectorHealing>(),
    Entry::of::<WormholeSelectInstance>(),
    Entry::of::<WormholeTeleportation>(),
    Entry::of::<WormholeScan>(),
    Entry::of::<GenerateCircuit>(),
    Entry::of::<InspectCircuit>(),
    Entry::of::<LoadStats>(),
    Entry::of::<Fit>(),
    Entry::of::<Compare>(),
    Entry::of::<RunCampaign>(),
    Entry::of::<LoginStatus>(),
    Entry::of::<QiListBackends>(),
    Entry::of::<QiSubmitCircuit>(),
    Entry::of::<QiCheckJob>(),
    Entry::of::<QiGetResults>(),
    Entry::of::<IbmListBackends>(),
    Entry::of::<IbmSubmitCircuit>(),
    Entry::of::<IbmCheckJob>(),
    Entry::of::<IbmGetResults>(),
    Entry::of::<CancelJob>(),
    Entry::of::<CompareBackends>(),
    Entry::of::<QuantumRandomInt>(),
    Entry::of::<QuantumCoinFlip>(),
    Entry::of::<QuantumRandomHex>(),
    Entry::of::<QuantumDiceRoll>(),
    Entry::of::<QuantumRandomFloat>(),
    Entry::of::<JournalList>(),
    Entry::of::<JournalGet>(),
    Entry::of::<JournalReplay>(),
];
