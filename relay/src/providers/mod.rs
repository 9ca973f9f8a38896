//! The services that the relay reaches: hardware, and random numbers.

pub mod ibm;
pub mod qi;
pub mod web;
