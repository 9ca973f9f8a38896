//! Errors and warnings as data, so that the editor, the terminal and the tools show the same thing.

use serde::{Deserialize, Serialize};

/// A range of bytes in the source.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// Where the span starts, counted from 1. Columns count characters; LF, CRLF and CR end a line.
    pub fn line_column(&self, source: &str) -> (usize, usize) {
        let before = &source[..source.floor_char_boundary(self.start)];
        let before = before.trim_start_matches('\u{feff}');
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let last_line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        (breaks + 1, last_line.chars().count() + 1)
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

/// An error or a warning. The message names the offender and holds no position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    /// A stable name for the kind of fault, such as `unknown_name`.
    pub code: &'static str,
    pub message: String,
    pub span: Span,
}

impl Diagnostic {
    #[cold]
    pub fn new(code: &'static str, message: impl Into<String>, span: Span) -> Self {
        Self { code, message: message.into(), span }
    }
}

/// The error is boxed to keep the frames of the recursive readers small.
pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// A boxed diagnostic from a code, a span and a format string.
macro_rules! fault {
    ($code:expr, $span:expr, $($message:tt)+) => {
        $crate::diagnostic::boxed($code, $span, format_args!($($message)+))
    };
}

/// Returns a [`fault`].
macro_rules! bail {
    ($($fault:tt)+) => {
        return Err($crate::diagnostic::fault!($($fault)+))
    };
}

pub(crate) use {bail, fault};

#[cold]
#[inline(never)]
pub(crate) fn boxed(
    code: &'static str,
    span: Span,
    message: std::fmt::Arguments,
) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(code, message.to_string(), span))
}

/// As much of `text` as a message should quote.
pub(crate) fn excerpt(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    let kept = &line[..line.floor_char_boundary(60)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

/// `1 qubit`, `2 qubits`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
