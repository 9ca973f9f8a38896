//! Error-rate statistics, and sinter's CSV.
//!
//! Everything starts from a [`Row`] of raw counts. Rows are summed only where they describe the same
//! experiment, and a shot that two rows hold is counted once.

mod error;
mod json;
mod merge;
mod rate;
mod row;
mod sinter;

pub use error::Error;
pub use merge::{Merger, merge};
pub use rate::{Counts, Estimate, Factor, Rate, per_round};
pub use row::Row;
pub use sinter::{read_csv, write_csv};
