//! One circuit type and one gate table, with readers and writers for OpenQASM 2, OpenQASM 3 and
//! cQASM 3.0.
//!
//! Qubits and bits are numbered through their registers in order of declaration. Number 0 is the
//! lowest bit of a matrix index and the rightmost character of a bit string. Angles are in radians.

mod angle;
mod circuit;
mod cqasm;
mod diagnostic;
mod expr;
mod gate;
mod highlight;
mod language;
pub mod limits;
mod lower;
mod read;
mod syntax;
mod target;
mod value;
mod write;

pub use angle::format_angle;
pub use circuit::{BitRegister, Circuit, Instruction, Op, PHYSICAL, Register, Variable};
pub use diagnostic::{Diagnostic, Span};
pub use expr::{Expr, Memory};
pub use gate::{Control, GATES, Gate, GateOp};
pub use highlight::{TokenClass, highlight};
pub use language::Language;
pub use read::{Parsed, detect, read, read_as};
pub use target::{Coupler, QubitQuality, Target};
pub use value::{BinaryOp, EvalError, Function, Type, UnaryOp, Value};
pub use write::{decompose, write, write_for_chip, write_gate};
