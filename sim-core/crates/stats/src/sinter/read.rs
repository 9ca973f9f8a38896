//! Finding the header, and turning the lines below it into rows.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

use super::{COLUMNS, cell};
use crate::error::listed;
use crate::{Error, Row};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A line that names this many columns is a header. A title may well name one or two.
const HEADER_NAMES: usize = 3;
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// Hands each line's row to `take`, whose refusals get the line too.
pub(crate) fn read_rows(
    text: &str,
    mut take: impl FnMut(Row) -> Result<(), Error>,
) -> Result<(), Error> {
    let (start, delimiter) = find_header(text)?;
    let body = unpadded(text[start..].trim_start_matches('\u{feff}'), delimiter);
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    let mut reader = builder.from_reader(body.as_bytes());
    let mut header = Header { places: [None; 8], n_cells: 0, delimiter };
    let (mut record, mut end) = (StringRecord::new(), 0);
    while reader.read_record(&mut record).map_err(|_| Error::new("this is not CSV text"))? {
        let begin = std::mem::replace(&mut end, reader.position().byte() as usize);
        let raw = body[begin..end].trim_start_matches(LINE_ENDS);
        let row = header.read(&record, raw);
        row.and_then(|row| row.map_or(Ok(()), &mut take)).map_err(|error| {
            error.on_line(1 + line_ends(&text[..start]) + line_ends(&body[..end - raw.len()]))
        })?;
    }
    Ok(())
}

fn line_ends(text: &str) -> usize {
    text.matches(LINE_ENDS).count() - text.matches("\r\n").count()
}

pub(crate) fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// The column that a header's cell names, in any case and with a space or a hyphen for `_`.
fn column(cell: &str) -> Option<usize> {
    let name = trimmed(trimmed(cell).trim_matches('"'));
    let plain = |byte: u8| if b" -".contains(&byte) { b'_' } else { byte.to_ascii_lowercase() };
    COLUMNS
        .iter()
        .position(|column| name.len() == column.len() && name.bytes().map(plain).eq(column.bytes()))
}

/// Where the first header starts, and its delimiter. Titles above it are passed over; counts are not.
fn find_header(text: &str) -> Result<(usize, u8), Error> {
    let mut start = 0;
    for line in text.split_inclusive(LINE_ENDS) {
        for delimiter in DELIMITERS {
            let cells = line.split(char::from(delimiter));
            if cells.clone().filter_map(column).count() >= HEADER_NAMES {
                return Ok((start, delimiter));
            }
            let is_count = |cell: &&str| trimmed(cell).trim_matches('"').parse::<u64>().is_ok();
            if cells.clone().count() >= 7 && cells.filter(is_count).count() >= 3 {
                return Err(no_header().on_line(1 + line_ends(&text[..start])));
            }
        }
        start += line.len();
    }
    Err(no_header().on_line(1))
}

fn no_header() -> Error {
    Error::new(format!("the header is missing; the counts must follow `{}`", COLUMNS.join(",")))
}

/// Drops the padding before an opening quote, which would otherwise make the quote part of the cell.
pub(crate) fn unpadded(text: &str, delimiter: u8) -> Cow<'_, str> {
    let delimiter = char::from(delimiter);
    let is_padding = |c: char| matches!(c, ' ' | '\t') && c != delimiter;
    if !text.contains(" \"") && (delimiter == '\t' || !text.contains("\t\"")) {
        return text.into();
    }
    let (mut out, mut quoted) = (String::with_capacity(text.len()), false);
    for (index, piece) in text.split('"').enumerate() {
        if index > 0 {
            out.push('"');
        }
        let bare = piece.trim_end_matches(is_padding);
        let opens =
            !quoted && (bare.ends_with([delimiter, '\r', '\n']) || out.len() + bare.len() == 0);
        out.push_str(if opens { bare } else { piece });
        // Two quotes in a row stand for one, inside the cell.
        quoted = opens || (!quoted && piece.is_empty());
    }
    out.into()
}

/// The header in force. Joined files have several, each with its own order.
struct Header {
    /// The cell that holds each of [`COLUMNS`].
    places: [Option<usize>; 8],
    n_cells: usize,
    delimiter: u8,
}

impl Header {
    /// The record's row, unless it is blank or a header. `raw` is its text.
    fn read(&mut self, record: &StringRecord, raw: &str) -> Result<Option<Row>, Error> {
        if record.iter().all(|cell| trimmed(cell).is_empty()) {
            return Ok(None);
        }
        let has_several_lines = LINE_ENDS.iter().any(|&end| raw.trim_end().contains(end));
        if has_several_lines && raw.matches('"').count() % 2 == 1 {
            return Err(Error::new("a quote opens on this line and is not closed"));
        }
        if record.iter().filter_map(column).count() >= HEADER_NAMES {
            return self.replace(record).map(|()| None);
        }
        self.check_length(record, raw.ends_with(LINE_ENDS))?;
        self.row(record).map(Some)
    }

    fn replace(&mut self, record: &StringRecord) -> Result<(), Error> {
        (self.places, self.n_cells) = ([None; 8], record.len());
        for (place, cell) in record.iter().enumerate() {
            if let Some(column) = column(cell)
                && self.places[column].replace(place).is_some()
            {
                let name = COLUMNS[column];
                return Err(Error::new(format!("the header has `{name}` twice; remove one")));
            }
        }
        let required = COLUMNS[..7].iter().zip(self.places);
        let missing = listed(required.filter(|(_, at)| at.is_none()).map(|(name, _)| name));
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("the header lacks the required column(s) {missing}")))
    }

    /// Empty cells at the end of a line may be left out or added, if the line is known to be whole.
    fn check_length(&self, record: &StringRecord, is_ended: bool) -> Result<(), Error> {
        let (found, expected) = (record.len(), self.n_cells);
        let lacks_required = self.places[..7].iter().any(|&place| place >= Some(found));
        // A stray delimiter shifts the cells after it, which only a column of JSON is sure to show.
        let ends_in_json = self.places[6..].iter().flatten().any(|place| place + 1 == expected);
        let cause = if found < expected && (lacks_required || !is_ended) {
            "it is cut short or is no row of counts, so complete it or remove it"
        } else if record
            .iter()
            .skip(expected)
            .any(|cell| !(ends_in_json && trimmed(cell).is_empty()))
        {
            "a cell that holds the delimiter must be in double quotes"
        } else {
            return Ok(());
        };
        Err(Error::new(format!("the line has {found} cell(s) and the header {expected}; {cause}")))
    }

    fn row(&self, record: &StringRecord) -> Result<Row, Error> {
        let cells =
            self.places.map(|place| trimmed(place.and_then(|at| record.get(at)).unwrap_or("")));
        let fault =
            |column: usize| move |cause| Error::new(format!("`{}` {cause}", COLUMNS[column]));
        let count =
            |column: usize| cell::count(cells[column], self.delimiter).map_err(fault(column));
        if let Some(column) = cells.iter().position(|cell| cell.contains('\u{fffd}')) {
            return Err(fault(column)("has a character that was lost; save the file as UTF-8"));
        }
        Ok(Row {
            shots: count(0)?,
            errors: count(1)?,
            discards: count(2)?,
            seconds: cell::seconds(cells[3], self.delimiter).map_err(fault(3))?,
            decoder: cell::unguarded(cells[4]),
            strong_id: cell::unguarded(cells[5]),
            json_metadata: cell::metadata(cells[6]).map_err(fault(6))?,
            custom_counts: cell::custom_counts(cells[7]).map_err(fault(7))?,
        })
    }
}
