//! Error-rate statistics, sinter's CSV, and the healing of series.
//!
//! Every rate starts from a [`Row`] of raw counts. Rows are summed only where they describe the same
//! experiment, and a shot that two rows hold is counted once.

mod compare;
mod curves;
mod distance;
mod error;
mod fit;
mod healing;
mod json;
mod lambda;
mod likeliest;
mod merge;
mod pool;
mod rate;
mod row;
mod series;
mod sinter;

pub use compare::{Compared, Comparison, Matching, Verdict, compare};
pub use curves::{Curve, Curves, RateAxes, curves};
pub use distance::{Distances, RESAMPLES, distances};
pub use error::Error;
pub use fit::{Group, Point, Sweep, fit};
pub use healing::{Healing, HealingMethod, ReplacedEntries, heal};
pub use lambda::{Excluded, Interval, Lambda, LambdaFit};
pub use likeliest::Likeliest;
pub use merge::{Merger, merge};
pub use rate::{Counts, Estimate, Factor, Rate, per_round};
pub use row::Row;
pub use series::{Series, read_series, record_series, series_fields, write_series};
pub use sinter::{read_csv, write_csv};
