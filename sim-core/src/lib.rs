//! The ketlab tool table and its records.
//!
//! A tool is a request type that implements [`Tool`]. Every door (MCP, the command line, HTTP, the
//! page's worker) runs tools through [`call`], which checks the arguments, runs the tool and records
//! the result. A door supplies only a [`Host`]: this crate knows nothing of files, sockets or the DOM.

mod bounded;
mod campaign;
mod ceilings;
mod context;
pub mod crew;
mod failure;
pub mod hardware;
mod host;
mod memory;
pub mod random;
mod rate_figure;
pub mod record;
mod stim_input;
mod table;
pub mod tools;

pub use async_trait::async_trait;
pub use ketlab_circuit as circuit;
pub use ketlab_plot as plot;
pub use ketlab_qec as qec;
pub use ketlab_sim as sim;
pub use ketlab_stats as stats;
pub use ketlab_stim as stim;
pub use ketlab_transpile as transpile;
pub use ketlab_wormhole as wormhole;

pub use bounded::{Bounded, Seed};
pub use ceilings::{Ceiling, Ceilings};
pub use context::Context;
pub use failure::{Failure, Location};
pub use host::{Host, InputFile, Machine};
pub use ketlab_stats::RateAxes;
pub use rate_figure::rate_figure;
pub use stim_input::StimSummary;
pub use table::{Description, Effect, Entry, Recorded, Tool, Toolset, call, find, preview};

/// The engine version that manifests carry. It changes whenever a seed could give other results.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The most that a door reads as one request: the largest circuit, with room for JSON's escapes.
pub const MAX_REQUEST_BYTES: usize = 2 * circuit::limits::MAX_SOURCE_BYTES;

/// Bits from the operating system's generator, for seeds and ids.
fn entropy() -> Result<u64, Failure> {
    getrandom::u64().map_err(no_entropy)
}

fn no_entropy(error: getrandom::Error) -> Failure {
    Failure::new("entropy", format!("no random source: {error}"))
}
