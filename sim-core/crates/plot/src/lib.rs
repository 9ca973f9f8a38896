//! Every ketlab figure, as SVG, for the page and for picture files alike.
//!
//! Each function returns a whole `<svg>` with a size, a `viewBox` and an accessible name, and each mark in it has a
//! `<title>` that reads out its value. In keys and kets, qubit 0 is the rightmost digit. Phase 0 points right and
//! grows counter-clockwise.

mod amplitudes;
mod axis;
mod bloch;
mod chart;
mod chip;
mod cividis;
mod comparison;
mod density;
mod diagram;
mod entanglement;
mod globe;
mod histogram;
mod lines;
mod phase;
mod qsphere;
mod rates;
mod svg;
mod text;
mod theme;

pub use amplitudes::{MOST_DISCS, amplitudes};
pub use bloch::bloch;
pub use chip::coupling_map;
pub use comparison::{UNLISTED, comparison};
pub use density::density;
pub use diagram::{TooLarge, circuit};
pub use entanglement::entanglement;
pub use histogram::{Outcome, histogram, spread};
pub use lines::{Callout, Level, LinePlot, LinePoint, LineSeries, Trace, lines};
pub use qsphere::qsphere;
pub use rates::{RatePlot, RatePoint, RateSeries, rates};
pub use text::{abbreviate, decimal, elide, grouped, percent, significant};
pub use theme::{Canvas, Theme};
