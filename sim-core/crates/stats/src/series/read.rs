//! A series from CSV, as programs, spreadsheets and people write it.
//!
//! What could be read in two ways is refused with its line. Whatever is passed over, other than
//! comments and blank lines, is told in a warning.

use std::collections::BTreeMap;

use csv::StringRecord;

use super::Series;
use super::cell::{self, Mark};
use super::layout::{Layout, Line, cells, push_tidied, reader};
use crate::Error;
use crate::error::listed;
use crate::sinter::{trimmed, unguarded};

pub fn read_series(text: &str, warnings: &mut Vec<String>) -> Result<Series, Error> {
    let layout = Layout::find(text, warnings)?;
    let names = header(&layout, warnings)?;
    let n_names = names.as_ref().map_or(0, Vec::len);
    let (mut rows, labels) = rows(&layout, n_names)?;
    if names.is_none() && layout.heading.is_some() {
        rows.drain(..rows.iter().take_while(|row| row.extent == 0).count());
    }
    let width = width(&rows, n_names)?;
    if width == 1 {
        check_blank_lines(&layout)?;
    }

    let mut tell = |rows: &[&Row], fate: &str| {
        if !rows.is_empty() {
            let lines = listed(rows.iter().map(|row| row.line.number));
            warnings.push(format!("Rows with only empty cells {fate}: line(s) {lines}."));
        }
    };
    let end = rows.iter().rposition(|row| row.extent > 0 || width == 1).map_or(0, |at| at + 1);
    let spare: Vec<_> = rows[end..].iter().collect();
    tell(&spare, "were left out at the end; write NaN in a cell to keep its row");
    let empty: Vec<_> = rows[..end].iter().filter(|row| row.extent == 0).collect();
    tell(&empty, "were read as missing steps");

    rows.truncate(end);
    let fitted = |mut row: Row| {
        row.values.resize(width, f64::NAN);
        row.values
    };
    let mut series = Series::from_rows(&rows.into_iter().map(fitted).collect::<Vec<_>>())?;
    if let Some(mut names) = names {
        // A column with neither a name nor a number is a spreadsheet's margin.
        names.resize(width, String::new());
        let is_kept = |(at, (name, column)): &(usize, (String, Vec<f64>))| {
            !labels.contains_key(at) && (!name.is_empty() || column.iter().any(|x| !x.is_nan()))
        };
        let columns = names.into_iter().zip(series.columns).enumerate();
        let (names, columns) = columns.filter(is_kept).map(|(_, column)| column).unzip();
        (series.names, series.columns) = (Some(names), columns);
    }
    if !labels.is_empty() {
        let cells = listed(labels.keys().map(|at| at + 1));
        warnings.push(format!("Columns of text were left out: cell(s) {cells} of each line."));
    }
    Ok(series)
}

/// The number of cells up to the last that is not empty.
fn extent(cells: &StringRecord) -> usize {
    cells.len() - cells.iter().rev().take_while(|text| trimmed(text).is_empty()).count()
}

/// The names in the heading, unless it is a title.
fn header(layout: &Layout, warnings: &mut Vec<String>) -> Result<Option<Vec<String>>, Error> {
    let first = cells(layout.first.text, layout.delimiter);
    let Some(heading) = layout.heading else {
        let mut labels = first.iter().skip_while(|text| text.is_empty()).zip(0_usize..);
        if first.len() > 2 && labels.all(|(text, index)| text == index.to_string()) {
            let line = layout.first.number;
            warnings.push(format!(
                "Line {line} counts 0, 1, … and was read as data. If it is a header, start it with #."
            ));
        }
        return Ok(None);
    };
    // A quoted name may run over several lines.
    let mut titles: Vec<Line> = layout.preamble().filter(|l| l.number < heading.number).collect();
    let opening = titles.iter().rposition(|l| heading.has_open_quote() && l.has_open_quote());
    let parts = titles.split_off(opening.unwrap_or(titles.len())).into_iter().chain([heading]);
    let record =
        cells(&parts.map(|line| line.text).collect::<Vec<_>>().join(" "), layout.delimiter);
    let names: Vec<_> = record.iter().map(trimmed).collect();

    let fits = extent(&record) <= first.len() && extent(&first) <= record.len();
    let is_padded = extent(&record) == 1 && extent(&first) > 1;
    let is_title = is_padded || !fits && (record.len() == 1 || layout.delimiter == b' ');
    let named = || names.iter().copied().filter(|name| !name.is_empty());
    // Alone in its line, `about 1.5` is more likely a value than a name.
    let ends_in_value = first.len() == 1
        && heading.words().last().is_some_and(|word| word.contains('.') && cell::is_finite(word));
    if !is_title
        && (named().any(cell::is_finite) || named().all(cell::is_like_number) || ends_in_value)
    {
        return Err(not_a_number(
            heading,
            names.iter().position(|name| cell::number(name).is_none()).unwrap_or(0),
        ));
    }
    if layout.first.words().all(|word| matches!(word, "-" | "–")) {
        return Err(layout.first.fault(
            "a row of dashes under the header may be units or missing values; remove it, or write NaN",
        ));
    }
    if is_title {
        titles.push(heading);
    } else if !fits {
        return Err(layout.first.fault(format!(
            "the rows are ragged: this line has {} cell(s) and the header on line {} has {}; make \
             them equal, or start that line with # if it is a title",
            first.len(),
            heading.number,
            record.len(),
        )));
    }
    if !titles.is_empty() {
        let lines = listed(titles.iter().map(|line| line.number));
        warnings.push(format!("Text above the table was passed over: line(s) {lines}."));
    }
    Ok((!is_title).then(|| names[..extent(&record)].iter().copied().map(unguarded).collect()))
}

struct Row<'a> {
    line: Line<'a>,
    n_cells: usize,
    extent: usize,
    /// As many as `extent`.
    values: Vec<f64>,
}

fn not_a_number(line: Line, at: usize) -> Error {
    line.fault(format!(
        "cell {} is not a number; write a plain one, or NaN if it is missing, or start the line \
         with # if it is no data. Only a named column with no number in it may hold text",
        at + 1,
    ))
}

/// The columns of text, each with its first line.
type Labels<'a> = BTreeMap<usize, Line<'a>>;

fn rows<'a>(layout: &Layout<'a>, n_names: usize) -> Result<(Vec<Row<'a>>, Labels<'a>), Error> {
    let lines = layout
        .body()
        .filter(|line| !line.is_blank() || (layout.delimiter == b'\t' && line.text.contains('\t')));
    let mut text = String::new();
    for line in lines.clone() {
        if line.has_open_quote() {
            return Err(line.fault("a quote opens on this line and is not closed"));
        }
        push_tidied(&mut text, line.text, layout.delimiter);
    }
    let (mut reader, mut record) = (reader(&text, layout.delimiter), StringRecord::new());
    let (mut rows, mut marks, mut width) = (Vec::new(), Marks::default(), 0);
    let mut labels = Labels::new();
    for line in lines {
        reader.read_record(&mut record).map_err(|_| line.fault("this is not CSV text"))?;
        let extent = extent(&record);
        width = width.max(extent);
        Series::check_size(rows.len() + 1, width).map_err(|error| error.on_line(line.number))?;
        let mut values = Vec::with_capacity(extent);
        for (at, text) in record.iter().take(extent).map(trimmed).enumerate() {
            let (value, mark) = match cell::number(text) {
                Some(number) => number,
                None if at < n_names && cell::is_label(text) => {
                    labels.entry(at).or_insert(line);
                    (f64::NAN, Mark::None)
                }
                None => return Err(not_a_number(line, at)),
            };
            marks.note(mark, line)?;
            values.push(value);
        }
        rows.push(Row { line, n_cells: record.len(), extent, values });
    }
    let entries = rows.iter().flat_map(|row| row.values.iter().enumerate());
    let mut numbers = entries.filter(|(_, value)| value.is_finite());
    let slip = match numbers.clone().next() {
        Some(_) => numbers.find_map(|(at, _)| labels.get_key_value(&at)),
        None => labels.first_key_value(),
    };
    if let Some((&at, &line)) = slip {
        return Err(not_a_number(line, at));
    }
    marks.check(layout.delimiter)?;
    Ok((rows, labels))
}

/// The first line with each decimal mark.
#[derive(Default)]
struct Marks<'a> {
    point: Option<Line<'a>>,
    comma: Option<Line<'a>>,
    comma_is_decimal: bool,
}

impl<'a> Marks<'a> {
    fn note(&mut self, mark: Mark, line: Line<'a>) -> Result<(), Error> {
        match mark {
            Mark::None => return Ok(()),
            Mark::Point => self.point.get_or_insert(line),
            Mark::Comma | Mark::CommaOrThousands => self.comma.get_or_insert(line),
        };
        self.comma_is_decimal |= mark == Mark::Comma;
        let (Some(point), Some(comma)) = (self.point, self.comma) else { return Ok(()) };
        Err(line.fault(format!(
            "a number on line {} has a point and one on line {} a comma, so one of them may set \
             thousands apart; use one decimal mark and no thousands separators",
            point.number, comma.number,
        )))
    }

    fn check(&self, delimiter: u8) -> Result<(), Error> {
        // Semicolons are what a spreadsheet writes where the comma is the decimal mark.
        let unsure = self.comma.filter(|_| !self.comma_is_decimal && delimiter != b';');
        unsure.map_or(Ok(()), |line| {
            Err(line.fault(
                "a comma before three digits may be a decimal mark or set thousands apart; use \
                 decimal points and no thousands separators",
            ))
        })
    }
}

/// The number of columns. Empty cells may follow them, but a row with a number has them all.
fn width(rows: &[Row], n_names: usize) -> Result<usize, Error> {
    let filled = rows.iter().filter(|row| row.extent > 0);
    let Some(first) = filled.clone().next() else { return Ok(0) };
    let (mut narrowest, mut widest) = (first, first);
    for row in filled {
        let other = if row.extent > narrowest.n_cells {
            narrowest
        } else if row.n_cells < widest.extent.max(n_names) {
            widest
        } else {
            narrowest = if row.n_cells < narrowest.n_cells { row } else { narrowest };
            widest = if row.extent > widest.extent { row } else { widest };
            continue;
        };
        return Err(row.line.fault(format!(
            "the rows are ragged: this line has {} cell(s) and line {} has {}; give every row the \
             same number, with NaN for a missing entry",
            row.n_cells, other.line.number, other.n_cells,
        )));
    }
    Ok(widest.extent.max(n_names))
}

/// A spreadsheet saves an empty cell of a single column as a blank line, and people also add blank
/// lines that mean nothing. Only where one follows every line is it sure to be spacing.
fn check_blank_lines(layout: &Layout) -> Result<(), Error> {
    let (mut blank, mut doubtful) = (None, None);
    let (mut n_rows, mut is_double_spaced) = (0, true);
    for line in layout.body() {
        if line.is_blank() {
            blank = blank.or((n_rows > 0 || layout.heading.is_some()).then_some(line));
        } else {
            is_double_spaced &= n_rows == 0 || blank.is_some();
            doubtful = doubtful.or(blank.take());
            blank = None;
            n_rows += 1;
        }
    }
    doubtful.filter(|_| !is_double_spaced || n_rows < 4).map_or(Ok(()), |line| {
        Err(line.fault(
            "a blank line in a single column may be a missing value; write NaN there if it is, \
             and remove the line if not",
        ))
    })
}
