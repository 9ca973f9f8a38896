//! The Stim circuit language, its generators and a plain Pauli-frame simulator.
