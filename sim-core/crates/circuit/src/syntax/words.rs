//! The reserved words of each language.

use std::f64::consts::{E, PI, TAU};

use crate::Language;

const QASM2: &[&str] =
    &["OPENQASM", "include", "qreg", "creg", "gate", "opaque", "measure", "reset", "barrier", "if"];

/// Those beyond OpenQASM 2's and the types.
#[rustfmt::skip]
const QASM3: &[&str] = &[
    "else", "for", "in", "while", "break", "continue", "end", "return", "switch", "case", "default",
    "def", "extern", "defcal", "defcalgrammar", "cal", "box", "let", "const", "input", "output",
    "readonly", "mutable", "ctrl", "negctrl", "inv", "pow", "delay", "durationof", "nop", "pragma",
    "true", "false", "void", "im",
];

#[rustfmt::skip]
pub const TYPES: &[&str] = &[
    "qubit", "bit", "bool", "int", "uint", "float", "angle", "complex", "duration", "stretch", "array",
];

#[rustfmt::skip]
const CQASM: &[&str] = &[
    "version", "qubit", "bit", "measure", "reset", "init", "barrier", "wait", "inv", "pow", "ctrl",
    "asm", "true", "false",
];

pub fn keywords(language: Language) -> impl Iterator<Item = &'static str> {
    let lists: &[&[&str]] = match language {
        Language::Qasm2 => &[QASM2],
        Language::Qasm3 => &[QASM2, QASM3, TYPES],
        Language::Cqasm => &[CQASM],
    };
    lists.iter().flat_map(|list| list.iter().copied())
}

pub fn is_keyword(word: &str, language: Language) -> bool {
    keywords(language).any(|keyword| keyword == word)
}

pub fn constants(language: Language) -> &'static [(&'static str, f64)] {
    match language {
        Language::Qasm2 => &[("pi", PI), ("π", PI)],
        Language::Qasm3 => {
            &[("pi", PI), ("π", PI), ("tau", TAU), ("τ", TAU), ("euler", E), ("ℇ", E)]
        }
        Language::Cqasm => &[("pi", PI), ("tau", TAU), ("eu", E)],
    }
}

pub fn constant(name: &str, language: Language) -> Option<f64> {
    constants(language).iter().find(|constant| constant.0 == name).map(|constant| constant.1)
}

/// The end of a message about the unknown `name`: the nearest of `known`, if one is near.
pub fn suggestion<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> String {
    let lowered = name.to_lowercase();
    let nearest = known
        .filter(|known| *known != name && name.len() <= 64 && known.len().abs_diff(name.len()) <= 2)
        .map(|known| (strsim::osa_distance(&lowered, &known.to_lowercase()), known))
        .min();
    match nearest {
        Some((0, known)) => format!("; names are case-sensitive, so did you mean `{known}`?"),
        Some((distance, known)) if distance <= (name.len() / 3).min(2) => {
            format!("; did you mean `{known}`?")
        }
        _ => String::new(),
    }
}
