//! The one spelling of a JSON value that records are hashed in.
//!
//! It is what Python's `json.dumps(value, sort_keys=True, separators=(",", ":"))` writes, so anyone
//! can check a record without ketlab. It is spelled out here because a JSON library is free to
//! change how it prints a number, and stored hashes must hold for ever.

use std::fmt::Write;

use serde_json::Value;

pub(super) fn object<'a>(fields: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let mut text = String::new();
    write_object(&mut text, fields);
    text
}

fn write_object<'a>(out: &mut String, fields: impl Iterator<Item = (&'a str, &'a Value)>) {
    let mut fields: Vec<_> = fields.collect();
    fields.sort_unstable_by_key(|(key, _)| *key);
    write_list(out, ['{', '}'], &fields, |out, (key, value)| {
        write_string(out, key);
        out.push(':');
        write_value(out, value);
    });
}

fn write_list<T>(
    out: &mut String,
    brackets: [char; 2],
    items: &[T],
    write: impl Fn(&mut String, &T),
) {
    out.push(brackets[0]);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(brackets[1]);
}

fn write_value(out: &mut String, value: &Value) {
    match value {
        Value::Object(_) => write_object(out, super::fields(value)),
        Value::Array(items) => write_list(out, ['[', ']'], items, write_value),
        Value::String(text) => write_string(out, text),
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() => write_float(out, float),
            _ => _ = write!(out, "{number}"),
        },
        Value::Bool(_) | Value::Null => _ = write!(out, "{value}"),
    }
}

/// The shortest digits that read back as `value`: in plain form from 1e-4 up to 1e16, and otherwise
/// with a signed exponent of at least two digits.
fn write_float(out: &mut String, value: f64) {
    let shortest = format!("{value:e}");
    let count = shortest.bytes().take_while(|c| *c != b'e').filter(u8::is_ascii_digit).count();
    // Of two such digit strings that lie equally near, Python takes the even one.
    let even = format!("{value:.*e}", count - 1);
    let text = if even.parse() == Ok(value) { even } else { shortest };
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    _ = match exponent.parse().unwrap_or(0) {
        exponent @ -4..16 => {
            write!(out, "{value:.*}", (count as i32 - 1 - exponent).max(1) as usize)
        }
        exponent => write!(out, "{digits}e{exponent:+03}"),
    };
}

/// Escapes everything but printable ASCII.
fn write_string(out: &mut String, mut text: &str) {
    out.push('"');
    loop {
        let plain =
            text.bytes().position(|c| !matches!(c, b' '..=b'~') || matches!(c, b'"' | b'\\'));
        let (plain, rest) = text.split_at(plain.unwrap_or(text.len()));
        out.push_str(plain);
        let mut rest = rest.chars();
        match rest.next() {
            None => break,
            Some(quoted @ ('"' | '\\')) => out.extend(['\\', quoted]),
            Some('\n') => out.push_str("\\n"),
            Some('\r') => out.push_str("\\r"),
            Some('\t') => out.push_str("\\t"),
            Some('\u{8}') => out.push_str("\\b"),
            Some('\u{c}') => out.push_str("\\f"),
            Some(other) => {
                for unit in other.encode_utf16(&mut [0; 2]) {
                    _ = write!(out, "\\u{unit:04x}");
                }
            }
        }
        text = rest.as_str();
    }
    out.push('"');
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn canonical(value: &Value) -> String {
        let mut text = String::new();
        write_value(&mut text, value);
        text
    }

    #[test]
    fn spells_values_as_python_does() {
        let value = json!({
            "b": [0.0, -0.0, 1.0, 0.1, 1e-4, 1e-5, -1.5e-7, 1e15, 1e16, 1.25e100, 5e-324, -3, u64::MAX],
            "a": { "é": "π\n\"\\\u{1}\u{7f}😀", "Z": [true, null] },
        });
        let python = concat!(
            r#"{"a":{"Z":[true,null],"\u00e9":"\u03c0\n\"\\\u0001\u007f\ud83d\ude00"},"#,
            r#""b":[0.0,-0.0,1.0,0.1,0.0001,1e-05,-1.5e-07,1000000000000000.0,1e+16,1.25e+100,"#,
            r"5e-324,-3,18446744073709551615]}",
        );
        assert_eq!(canonical(&value), python);
        assert_eq!(canonical(&json!(2f64.powi(-25))), "2.9802322387695312e-08");
    }

    #[test]
    fn every_float_reads_back_exactly() {
        let mut bits = 1_u64;
        let mixed = (0..50_000).map(|index| {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            if index % 2 == 0 { f64::from_bits(bits) } else { bits as f64 / 2f64.powi(index % 80) }
        });
        let powers = (-1074..1024).map(|exponent| libm::scalbn(1.0, exponent));
        for value in mixed.chain(powers).filter(|value| value.is_finite()) {
            let text = canonical(&json!(value));
            let read: f64 = serde_json::from_str(&text).unwrap();
            assert_eq!(read.to_bits(), value.to_bits(), "{text}");
        }
    }
}
