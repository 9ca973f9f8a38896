//! The one error that every door shows.

use std::fmt;

use ketlab_circuit::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

/// Why a call was refused or ended. A failed call writes no record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The cause and the way forward, led by line and column if the fault is in a text.
    #[serde(rename = "error")]
    pub message: String,
    /// A stable name for the kind of fault, such as `invalid_argument`.
    pub code: String,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The backend that refused, for tools whose results name one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
}

/// A place in an input text. Line and column count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub line: usize,
    pub column: usize,
    pub span: Span,
}

impl Failure {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { message: message.into(), code: code.to_owned(), location: None, backend: None }
    }

    pub fn argument(name: &str, problem: impl fmt::Display) -> Self {
        Self::new("invalid_argument", format!("argument `{name}`: {problem}"))
    }

    /// The argument that [`Self::argument`] named, and the problem with it, for a form to show beside that field.
    pub fn blame(&self) -> Option<(&str, &str)> {
        self.message.strip_prefix("argument `")?.split_once("`: ")
    }

    pub fn no_files() -> Self {
        Self::argument("path", "only MCP and the command line read files; give the text itself")
    }

    pub(crate) fn no_relay(service: &str) -> Self {
        let message =
            format!("{service} needs the relay: run `ketlab` and open the address that it prints");
        Self::new("no_relay", message)
    }

    /// A fault in `source`, the text that the diagnostic's span points into.
    pub fn in_source(diagnostic: &Diagnostic, source: &str) -> Self {
        let (line, column) = diagnostic.span.line_column(source);
        let message = format!("line {line}, column {column}: {}", diagnostic.message);
        let location = Some(Location { line, column, span: diagnostic.span });
        Self { location, ..Self::new(diagnostic.code, message) }
    }

    /// A fault somewhere on a line of `source`, which is called `name` if there are several inputs.
    pub fn on_line(code: &str, name: Option<&str>, line: usize, cause: &str, source: &str) -> Self {
        let mut lines = source.split_inclusive('\n');
        let start = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
        let span =
            Span { start, end: start + lines.next().map_or(0, |text| text.trim_end().len()) };
        let name = name.map_or_else(String::new, |name| format!("{name}, "));
        let location = Some(Location { line, column: 1, span });
        Self { location, ..Self::new(code, format!("{name}line {line}: {cause}")) }
    }

    /// A fault of ours, not of the caller.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new("internal", format!("internal error: {cause}"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
