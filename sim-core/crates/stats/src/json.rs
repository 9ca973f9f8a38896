//! Metadata compared by value, so that 3 and 3.0 are one thing and the order of keys is none.

use std::io;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use serde_json::{Map, Number, Value};

pub(crate) type Object = Map<String, Value>;

/// The number as an integer, if it is one.
pub(crate) fn whole(number: &Number) -> Option<i128> {
    let float = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e38);
    number.as_i128().or(float.map(|float| float as i128))
}

pub(crate) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            a == b || whole(a).is_some_and(|a| Some(a) == whole(b))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => same_fields(a, b),
        _ => a == b,
    }
}

pub(crate) fn same_fields(a: &Object, b: &Object) -> bool {
    a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
}

/// Compact ASCII with sorted keys, which reads the same whatever encoding a program assumes.
pub(crate) fn text(value: impl Into<Value>) -> String {
    spell(value.into(), Spelling { by_value: false })
}

/// A text that two values share exactly if they are the [`same`].
pub(crate) fn identity(value: impl Into<Value>) -> String {
    spell(value.into(), Spelling { by_value: true })
}

fn spell(mut value: Value, spelling: Spelling) -> String {
    value.sort_all_objects();
    let mut bytes = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut bytes, spelling);
    value.serialize(&mut serializer).expect("a Vec takes any JSON value");
    String::from_utf8(bytes).expect("the spelling is ASCII")
}

struct Spelling {
    by_value: bool,
}

impl Formatter for Spelling {
    fn write_f64<W: ?Sized + io::Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        match Number::from_f64(value).as_ref().and_then(whole) {
            Some(integer) if self.by_value => write!(out, "{integer}"),
            _ => write!(out, "{value:?}"),
        }
    }

    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        fragment.encode_utf16().try_for_each(|unit| match unit {
            0..128 => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

/// A value for a message, cut off if it is long.
pub(crate) fn brief(value: impl Into<Value>) -> String {
    let text = value.into().to_string();
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub(crate) fn float(number: &Number) -> f64 {
    number.as_f64().expect("every JSON number has a nearest float")
}
