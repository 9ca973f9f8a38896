//! Where the numbers start in a CSV text, and what sets its cells apart.

use csv::{ReaderBuilder, StringRecord};

use super::{Series, cell};
use crate::Error;
use crate::sinter::{trimmed, unpadded};

/// In the order they are tried: the later ones also occur inside numbers, or as padding.
const DELIMITERS: [u8; 5] = *b";\t|, ";
/// Room for the largest series, checked before any line is cut into cells.
const MAX_LINES: usize = 4 * Series::MAX_ROWS;
const MAX_LINE_BYTES: usize = 40 * Series::MAX_COLUMNS;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

impl Line<'_> {
    pub fn fault(&self, message: impl Into<String>) -> Error {
        Error::new(message).on_line(self.number)
    }

    pub fn is_blank(&self) -> bool {
        trimmed(self.text).is_empty()
    }

    /// What lies between delimiters of any kind.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let parts = |c: char| c.is_whitespace() || ";|,\"".contains(c);
        self.text.split(parts).map(trimmed).filter(|word| !word.is_empty())
    }

    fn has_text(&self) -> bool {
        self.words().any(|word| cell::number(word).is_none())
    }

    /// How many cells it has, if one of them is a number. Quotes are not heeded.
    fn width_with_number(&self, delimiter: u8) -> Option<usize> {
        let mut cells =
            self.text.split(char::from(delimiter)).map(|text| trimmed(text.trim_matches('"')));
        let count = cells.clone().filter(|text| delimiter != b' ' || !text.is_empty()).count();
        cells.any(cell::is_finite).then_some(count)
    }

    pub fn has_open_quote(&self) -> bool {
        self.text.matches('"').count() % 2 == 1
    }
}

/// All but the comments. `#N/A` is a cell.
fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let texts = text.lines().flat_map(|line| line.split('\r'));
    let lines = texts.zip(1..).map(|(text, number)| Line { number, text });
    lines.filter(|line| {
        let is_marked = ["#", "//", "```"].iter().any(|mark| trimmed(line.text).starts_with(mark));
        !is_marked || line.words().next().and_then(cell::number).is_some()
    })
}

pub(super) struct Layout<'a> {
    text: &'a str,
    pub delimiter: u8,
    /// The last line of text above the numbers, which is the header or a title.
    pub heading: Option<Line<'a>>,
    /// The first line with something in a cell below that.
    pub first: Line<'a>,
}

impl<'a> Layout<'a> {
    pub fn find(text: &'a str, warnings: &mut Vec<String>) -> Result<Self, Error> {
        let is_beyond = |line: &Line| line.number > MAX_LINES || line.text.len() > MAX_LINE_BYTES;
        if let Some(line) = lines(text).find(is_beyond) {
            return Err(line.fault(format!(
                "the limit is {MAX_LINES} lines of {MAX_LINE_BYTES} bytes; heal the series in parts"
            )));
        }
        let filled = lines(text).filter(|line| line.words().next().is_some());
        let has_number =
            |line: &Line| DELIMITERS[..4].iter().any(|&d| line.width_with_number(d).is_some());
        let sample = (filled.clone().find(|line| !line.has_text()))
            .or_else(|| filled.clone().find(has_number))
            // Reading such a line shows which cell is at fault.
            .or_else(|| filled.clone().find(|line| line.words().all(cell::is_like_number)))
            .or_else(|| filled.clone().find(|line| line.words().any(cell::is_finite)))
            .ok_or_else(|| Error::new("the text has no row of numbers").on_line(1))?;
        // Rows with a remark or a slip in them may come just before the sample.
        let (found, mut first) = (delimiter(sample), None);
        let width = sample.width_with_number(found);
        for line in filled.clone().take_while(|line| line.number < sample.number) {
            let is_row = width.is_some() && line.width_with_number(found) == width;
            first = first.or(Some(line)).filter(|_| is_row);
        }
        let first = first.unwrap_or(sample);
        let above = filled.take_while(|line| line.number < first.number);
        let heading = above.clone().filter(|line| declared(line).is_none()).last();
        let mut layout = Self { text, delimiter: found, heading, first };
        if let Some(delimiter) = above.clone().find_map(|line| declared(&line)) {
            layout.delimiter = delimiter;
            return Ok(layout);
        }
        if layout.delimiter == b',' && layout.has_decimal_commas(warnings)? {
            layout.delimiter = b';';
        }
        let is_spaced = |line: Line| !line.text.contains('\t') && trimmed(line.text).contains(' ');
        if layout.delimiter == b'\t' && layout.body().any(is_spaced) {
            layout.delimiter = b' ';
        }
        Ok(layout)
    }

    /// The lines of text down to the heading.
    pub fn preamble(&self) -> impl Iterator<Item = Line<'a>> {
        let end = self.first.number;
        let above = lines(self.text).take_while(move |line| line.number < end);
        above.filter(|line| line.has_text() && declared(line).is_none())
    }

    /// The lines below the heading, blank ones too.
    pub fn body(&self) -> impl Iterator<Item = Line<'a>> + Clone + use<'a> {
        let start = self.heading.map_or(0, |line| line.number);
        let first = self.first.number;
        lines(self.text).filter(move |line| {
            line.number > start && (line.number >= first || declared(line).is_none())
        })
    }

    /// Whether lines such as `1,5` are one column, and not two of whole numbers.
    fn has_decimal_commas(&self, warnings: &mut Vec<String>) -> Result<bool, Error> {
        if self.heading.is_some_and(|line| cells(line.text, b',').len() > 1) {
            return Ok(false);
        }
        let (mut example, mut is_sure, mut is_likely) = (None, self.heading.is_some(), false);
        for line in self.body().filter(|line| !line.is_blank()) {
            let Some((whole, fraction)) = cell::around_comma(trimmed(line.text)) else {
                return Ok(false);
            };
            example = example.or((!fraction.is_empty()).then_some(line));
            is_sure |= whole == "-0" || (fraction.len() > 1 && fraction.starts_with('0'));
            is_likely |= !(1..=2).contains(&fraction.len());
        }
        let Some(line) = example else { return Ok(false) };
        let remedy = "add the first line `sep=,` for two columns, or `sep=;` for one";
        if is_likely && !is_sure {
            let cause = "the comma may be a decimal mark or may part two columns";
            return Err(line.fault(format!("{cause}; {remedy}")));
        }
        let reading = if is_sure { "a decimal mark" } else { "parting two columns" };
        warnings.push(format!(
            "The comma on line {} was read as {reading}. To settle it, {remedy}.",
            line.number,
        ));
        Ok(is_sure)
    }
}

/// The delimiter that a line such as `sep=;` names.
fn declared(line: &Line) -> Option<u8> {
    let rest = line.text.trim_start_matches(['\u{feff}', '"']).strip_prefix("sep=")?;
    rest.bytes().next().filter(|byte| DELIMITERS.contains(byte))
}

/// The first that cuts the line into numbers, or failing that the first that cuts it at all.
fn delimiter(line: Line) -> u8 {
    let cuts = DELIMITERS.map(|delimiter| (delimiter, cells(line.text, delimiter)));
    let mut cuts = cuts.iter().filter(|(_, cells)| cells.len() > 1);
    let clean = cuts.clone().find(|(delimiter, cells)| {
        // `1,5 200,5` is two numbers, not three with one in thousands.
        let is_split = |text: &str| *delimiter == b',' && text.contains(' ');
        cells.iter().map(trimmed).all(|text| cell::number(text).is_some() && !is_split(text))
    });
    clean.or_else(|| cuts.next()).map_or(b',', |(delimiter, _)| *delimiter)
}

pub(super) fn cells(text: &str, delimiter: u8) -> StringRecord {
    let mut tidy = String::new();
    push_tidied(&mut tidy, text, delimiter);
    reader(&tidy, delimiter).records().flatten().next().unwrap_or_default()
}

/// Adds a line without the padding that a CSV reader would take for part of the data.
pub(super) fn push_tidied(out: &mut String, text: &str, delimiter: u8) {
    let text = text.trim_start_matches('\u{feff}');
    if delimiter == b' ' {
        for word in text.split_ascii_whitespace() {
            out.extend([word, " "]);
        }
        out.pop();
    } else {
        out.push_str(&unpadded(text, delimiter));
    }
    out.push('\n');
}

pub(super) fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}
