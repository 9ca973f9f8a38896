//! The value in one cell. An error is the rest of a sentence that begins with the column's name.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::Object;

type Parsed<T> = Result<T, &'static str>;

const AMBIGUOUS: &str = "has a mark before three digits, which may be a decimal mark or set \
                         thousands apart; save the column without thousands separators";

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `mark` splits the digits of `text` as thousands are split.
pub(crate) fn is_grouped(text: &str, mark: char) -> bool {
    text.split_once(mark).is_some_and(|(head, rest)| {
        is_digits(head)
            && head.len() <= 3
            && !head.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

pub(super) fn count(text: &str, delimiter: u8) -> Parsed<u64> {
    const TOO_LARGE: &str = "is more than 64 bits hold";
    let text = text.strip_prefix('+').unwrap_or(text);
    if is_digits(text) {
        return text.parse().map_err(|_| TOO_LARGE);
    }
    let marks = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];
    if let Some(mark) = marks.into_iter().find(|&mark| is_grouped(text, mark)) {
        let may_be_decimal = mark == '.' || (mark == ',' && delimiter != b',');
        if may_be_decimal && text.matches(mark).count() == 1 {
            return Err(AMBIGUOUS);
        }
        return text.replace(mark, "").parse().map_err(|_| TOO_LARGE);
    }
    match text.split_once(['.', ',']) {
        Some((whole, zeros)) if is_digits(whole) && zeros.bytes().all(|byte| byte == b'0') => {
            whole.parse().map_err(|_| TOO_LARGE)
        }
        _ if text.is_empty() => Err("is empty; write 0 for none"),
        _ if text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok() => Err(
            "is in scientific notation, which drops digits; use the original file, or save the \
                 column as whole numbers",
        ),
        _ => Err("is not a whole number, 0 or more"),
    }
}

pub(super) fn seconds(text: &str, delimiter: u8) -> Parsed<f64> {
    // Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    if delimiter != b';' && is_grouped(text, ',') {
        return Err(AMBIGUOUS);
    }
    text.replace(',', ".").parse().map_err(|_| "is not a plain number, such as 1234.5")
}

/// Metadata that is no object is kept under the key `value`.
pub(super) fn metadata(text: &str) -> Parsed<Object> {
    match serde_json::from_str(text) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(Value::Null) => Ok(Object::new()),
        Ok(other) => Ok(Object::from_iter([("value".to_owned(), other)])),
        Err(_) if text.is_empty() => Err("is empty; write {} for none"),
        Err(error) if error.is_eof() => Err("is cut short: its JSON does not end"),
        Err(_) => {
            Err("is not JSON, which has names in double quotes, no NaN or Infinity, and here \
                       at most 127 levels")
        }
    }
}

pub(super) fn custom_counts(text: &str) -> Parsed<BTreeMap<String, i64>> {
    if text.is_empty() {
        return Ok(BTreeMap::new());
    }
    let counts: Result<Option<_>, _> = serde_json::from_str(text);
    counts.map(Option::unwrap_or_default).map_err(|_| "is not a JSON object of 64-bit integers")
}

/// Whether a spreadsheet would run `text`, or it looks like such a text after [`guarded`].
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

/// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
pub(crate) fn guarded(text: &str) -> String {
    if needs_guard(text) { format!("'{text}") } else { text.to_owned() }
}

pub(crate) fn unguarded(text: &str) -> String {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text).to_owned()
}
