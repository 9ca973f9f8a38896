//! Stand-ins for the services that the relay reaches. They listen on loopback, refuse what the real
//! service would refuse, log every request, and fail on demand.

#![allow(clippy::unwrap_used, clippy::missing_panics_doc, reason = "a test fails by panicking")]

pub mod anu;
pub mod ibm;
pub mod qi;
mod server;

pub use server::{Fault, Request, Response, Server};
