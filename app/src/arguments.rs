//! Turns what was typed into a tool's arguments. Their own types do the checking.

use serde::de::DeserializeOwned;
use serde_json::Value;
use sim_core::Failure;

use crate::worker::from_json;

/// Reads a typed field as the argument `name`. Blank is absent.
pub fn argument<T: DeserializeOwned>(name: &str, typed: &str) -> Result<T, Failure> {
    let typed = typed.trim();
    let absent = typed.is_empty().then(|| from_json(Value::Null).ok()).flatten();
    absent.map_or_else(|| read(name, scalar(typed)), Ok)
}

/// Reads items that commas or spaces set apart.
pub fn list<T: DeserializeOwned>(name: &str, typed: &str) -> Result<T, Failure> {
    let items = typed.split([',', ' ', '\t']).filter(|item| !item.is_empty());
    read(name, items.map(scalar).collect())
}

fn scalar(typed: &str) -> Value {
    // People write `.001`, which JSON does not allow.
    let number = if typed.starts_with('.') { format!("0{typed}").parse() } else { typed.parse() };
    number.map_or_else(|_| typed.into(), Value::Number)
}

fn read<T: DeserializeOwned>(name: &str, value: Value) -> Result<T, Failure> {
    serde_json::from_value(value).map_err(|problem| Failure::argument(name, problem))
}
