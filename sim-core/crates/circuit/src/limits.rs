//! The sizes past which a program is refused.

/// Bytes of source text, read or written.
pub const MAX_SOURCE_BYTES: usize = 128 << 20;
/// Qubits over all registers.
pub const MAX_QUBITS: usize = 100_000;
/// Bits over all registers, and elements over all arrays.
pub const MAX_BITS: usize = 1_000_000;
/// Instructions once gate definitions, subroutines and loops are expanded.
pub const MAX_INSTRUCTIONS: usize = 8_000_000;
/// Statements, terms and operands visited during that expansion, whether or not they give an
/// instruction.
pub const MAX_STEPS: usize = 100_000_000;
/// Passes through loops that are unrolled, over the whole program.
pub const MAX_LOOP_PASSES: usize = 4_000_000;
/// Brackets, blocks, gate definitions and subroutine calls inside one another.
pub const MAX_NESTING: usize = 128;
/// Qubits of a defined gate under a fractional power, which needs the gate's matrix.
pub const MAX_POWER_QUBITS: usize = 6;
/// Bits of a number. Wider bit registers can still be indexed, copied and tested for equality.
pub const MAX_WIDTH: usize = 126;
/// Characters of a number as written.
pub const MAX_DIGITS: usize = 40_000;
/// Warnings kept for one program.
pub const MAX_WARNINGS: usize = 100;
