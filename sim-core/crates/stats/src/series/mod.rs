//! A series of vectors with gaps, and the forms that it comes in.

mod cell;
mod layout;
mod read;
mod record;

pub use read::read_series;
pub use record::{record_series, series_fields};

use crate::Error;
use crate::sinter::guarded;

/// Rows of equal length.
#[derive(Clone, Debug)]
pub struct Series {
    /// The columns' names, if they have any.
    pub names: Option<Vec<String>>,
    n_rows: usize,
    /// NaN where an entry is missing, and finite elsewhere.
    columns: Vec<Vec<f64>>,
}

impl Series {
    pub const MAX_ROWS: usize = 1_000_000;
    pub const MAX_COLUMNS: usize = 100_000;
    pub const MAX_ENTRIES: usize = 2_000_000;

    /// Whatever is not finite is missing.
    pub fn from_rows<T: Copy + Into<f64>>(rows: &[Vec<T>]) -> Result<Self, Error> {
        let width = rows.first().map_or(0, Vec::len);
        if let Some(step) = rows.iter().position(|row| row.len() != width) {
            return Err(Error::new(format!(
                "the rows are ragged: row {step} has length {} and row 0 has length {width}; \
                 give rows of equal length, with null for a missing entry",
                rows[step].len(),
            )));
        }
        Self::check_size(rows.len(), width)?;
        let entry = |value: f64| if value.is_finite() { value } else { f64::NAN };
        let column = |at: usize| rows.iter().map(|row| entry(row[at].into())).collect();
        Ok(Self { names: None, n_rows: rows.len(), columns: (0..width).map(column).collect() })
    }

    fn check_size(n_rows: usize, width: usize) -> Result<(), Error> {
        let sizes = [
            (n_rows, Self::MAX_ROWS, "rows"),
            (width, Self::MAX_COLUMNS, "columns"),
            (n_rows.saturating_mul(width), Self::MAX_ENTRIES, "entries"),
        ];
        match sizes.into_iter().find(|(size, limit, _)| size > limit) {
            None => Ok(()),
            Some((size, limit, what)) => Err(Error::new(format!(
                "the series has {size} {what} or more, and the limit is {limit}; heal it in parts"
            ))),
        }
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// NaN where an entry is missing.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }
}

/// CSV that [`read_series`] reads back, with names that no spreadsheet takes for a formula.
#[expect(clippy::missing_panics_doc, reason = "writing text to memory cannot fail")]
pub fn write_series(names: Option<&[String]>, rows: &[Vec<f64>]) -> String {
    // A spreadsheet that splits at semicolons would find a cell's start inside a bare name.
    let mut builder = csv::WriterBuilder::new();
    let mut header = builder.quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    if let Some(names) = names {
        header
            .write_record(names.iter().map(|name| guarded(name)))
            .expect("a Vec takes any record");
    }
    let header = header.into_inner().expect("a Vec takes any record");
    let mut text = String::from_utf8(header).expect("every name is text");
    for row in rows {
        let cells: Vec<_> = row.iter().map(|value| format!("{value:?}")).collect();
        text.extend([&cells.join(","), "\n"]);
    }
    text
}
