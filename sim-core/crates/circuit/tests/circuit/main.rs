//! Tests through the public interface, against a plain reference interpreter.

mod corpus;
mod reference;
