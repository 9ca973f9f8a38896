//! From text to statements. One lexer and one expression grammar serve all three languages.
//!
//! Statements are parsed one at a time and borrow from the source, so a long file never exists as
//! a whole tree.

pub mod ast;
mod expression;
pub mod lexer;
mod parser;
mod qasm;
pub mod words;

pub use parser::Parser;
