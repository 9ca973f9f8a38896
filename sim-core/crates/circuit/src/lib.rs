//! One circuit type and one gate table, with readers and writers for OpenQASM and cQASM.
