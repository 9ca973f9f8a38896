//! Tests through the public interface, against a plain reference interpreter.

mod classical;
mod corpus;
mod errors;
mod gates;
mod reference;
