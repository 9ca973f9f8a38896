//! How figures word and measure their text.

/// An upper estimate of the width of `text` in pixels. `DejaVu Sans` is the widest face that a figure is drawn in.
pub(crate) fn width(text: &str, size: f64) -> f64 {
    let ems = |c: char| match c {
        ' ' | ',' | '.' | '|' | '/' | '[' | ']' | '(' | ')' | '⟩' | 'i' | 'l' | 'f' | 't' | 'r' => {
            0.42
        }
        'm' | 'w' | 'M' | 'W' | '%' | '…' | '=' | '+' | '<' | '>' => 1.0,
        'A'..='Z' => 0.74,
        _ if c.is_ascii() || matches!(c, 'π' | '·' | '†' | '√' | '°') => 0.64,
        '¹' | '²' | '³' | '⁰'..='⁹' => 0.42,
        _ => 1.0,
    };
    size * text.chars().map(ems).sum::<f64>()
}

/// `text` in at most `most` characters. The middle gives way, since both ends of a key or a name matter.
pub fn elide(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let head = most / 2;
    let tail = text.chars().skip(length - (most - head - 1));
    text.chars().take(head).chain(['…']).chain(tail).collect()
}

/// A bit string in at most `most` characters. If it is longer, long runs become powers, as in `0⁴⁸ 1 0⁵¹`, and only
/// if that is not enough does its middle give way.
pub fn abbreviate(key: &str, most: usize) -> String {
    const LONG_RUN: usize = 8;
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    if key.len() <= most || key.contains(|c| c != '0' && c != '1') {
        return elide(key, most);
    }
    let mut short = String::new();
    for run in key.as_bytes().chunk_by(PartialEq::eq) {
        if run.len() < LONG_RUN {
            short.extend(run.iter().copied().map(char::from));
        } else {
            short.extend([' ', char::from(run[0])]);
            short.extend(run.len().to_string().bytes().map(|d| RAISED[usize::from(d - b'0')]));
            short.push(' ');
        }
    }
    let short = short.trim().replace("  ", " ");
    if short.chars().count() <= most { short } else { elide(key, most) }
}

/// A basis state as a ket, in at most `most` digits.
pub(crate) fn ket(n_qubits: usize, index: u64, most: usize) -> String {
    format!("|{}⟩", elide(&format!("{index:0n_qubits$b}"), most))
}

/// A share as a percentage, with enough digits that only none reads as 0 and only all as 100.
pub fn percent(share: f64) -> String {
    let margin = share.min(1.0 - share);
    let decimals =
        if (1e-9..1e-3).contains(&margin) { (-margin.log10()).ceil() as usize - 2 } else { 1 };
    format!("{:.decimals$}%", 100.0 * share)
}

/// A count with its thousands set apart: `1,048,576`.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `value` to three decimals, never as `-0.000`.
pub fn decimal(value: f64) -> String {
    format!("{:.3}", (value * 1e3).round() / 1e3 + 0.0)
}

/// `value` to at most `digits` significant digits, with an exponent if it is very small or large.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits - 1).parse().ok();
    // The largest values would round up to infinity.
    let rounded = rounded.filter(|rounded: &f64| rounded.is_finite()).unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// `text`, elided until it is at most `room` pixels wide.
pub(crate) fn fitted(text: &str, size: f64, room: f64) -> String {
    let longest = text.chars().count().min((room / width(" ", size)) as usize);
    let mut shorter = (1..=longest).rev().map(|most| elide(text, most));
    shorter.find(|text| width(text, size) <= room).unwrap_or_default()
}
