//! Quantum hardware as the tools see it. The relay speaks to the services; the checks, the
//! bookkeeping and the emulated devices are here, so that they also work in a browser.

pub(crate) mod catalog;
mod checks;
pub mod emulated;
pub(crate) mod listing;
pub(crate) mod logical;
pub(crate) mod plan;
mod provider;
pub(crate) mod readout;
pub(crate) mod submission;
pub(crate) mod tracking;

pub use catalog::{BackendName, uncalibrated};
pub use listing::{BackendInfo, BackendSource, Backends, ServiceError};
pub use plan::LAYOUT_SEED;
pub use provider::*;
pub use readout::Readout;
pub use submission::{JobId, Submission};
pub use tracking::{JobProgress, JobResults};
