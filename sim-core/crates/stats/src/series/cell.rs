//! The number in one cell, however its marks are written.

use crate::sinter::{is_digits, is_grouped};

/// Without case or sign. Rust's parser knows NaN and the infinities.
const MISSING: [&str; 12] = [
    "", "?", "na", "n/a", "<na>", "null", "none", "missing", "#n/a", "#num!", "#div/0!", "#value!",
];
const GROUP_MARKS: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What a cell shows of the file's decimal mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    None,
    Point,
    Comma,
    /// As in `1,234`, which is read with a decimal comma.
    CommaOrThousands,
}

/// A value that is not finite is a missing one. `text` is trimmed.
pub(super) fn number(text: &str) -> Option<(f64, Mark)> {
    if let Ok(value) = text.parse() {
        return Some((value, if text.contains('.') { Mark::Point } else { Mark::None }));
    }
    let text = text.replace(['−', '–'], "-");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    if MISSING.iter().any(|word| word.eq_ignore_ascii_case(unsigned)) {
        return Some((f64::NAN, Mark::None));
    }
    let sign = &text[..text.len() - unsigned.len()];
    let decimal = unsigned.rfind([',', '.']).filter(|&at| {
        let mark = &unsigned[at..=at];
        unsigned.matches(mark).count() == 1
    });
    let (whole, fraction) = unsigned.split_at(decimal.unwrap_or(unsigned.len()));
    let mark = match fraction.as_bytes() {
        [] => Mark::None,
        [b'.', ..] => Mark::Point,
        _ if is_grouped(unsigned, ',') => Mark::CommaOrThousands,
        [_, digit, ..] if digit.is_ascii_digit() && whole.ends_with(char::is_numeric) => {
            Mark::Comma
        }
        _ => return None,
    };
    let group = GROUP_MARKS.into_iter().find(|&mark| is_grouped(whole, mark));
    let whole = group.map_or_else(|| whole.to_owned(), |mark| whole.replace(mark, ""));
    Some((format!("{sign}{whole}{}", fraction.replace(',', ".")).parse().ok()?, mark))
}

pub(super) fn is_finite(text: &str) -> bool {
    number(text).is_some_and(|(value, _)| value.is_finite())
}

/// Whether a digit comes before any letter, as in `(74.5)` or `3 V`.
pub(super) fn is_like_number(text: &str) -> bool {
    text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric)
}

/// Whether a cell that is no number is a word, a date or a time, and so no spoilt number either.
pub(super) fn is_label(text: &str) -> bool {
    let inner = text.trim_matches(|c: char| !c.is_numeric());
    let is_date = ['-', '/', '.'].into_iter().any(|mark| inner.matches(mark).count() >= 2);
    !is_like_number(text) || is_date || inner.contains(':')
}

/// The two sides of a line that is a number with a decimal comma or none, and nothing else.
pub(super) fn around_comma(line: &str) -> Option<(&str, &str)> {
    let (whole, fraction) = line.split_once(',').unwrap_or((line, ""));
    let is_whole = is_digits(whole.trim_start_matches(['+', '-', '−']));
    let is_one = number(line).is_some_and(|(value, _)| is_whole || !value.is_finite());
    (is_one && !line.contains('.')).then_some((whole, fraction))
}
