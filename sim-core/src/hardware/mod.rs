//! Quantum hardware as the tools see it. The relay speaks to the services; the checks, the
//! bookkeeping and the emulated devices are here, so that they also work in a browser.

pub mod emulated;
mod provider;

pub use provider::*;
