//! Quantum circuit simulators.
