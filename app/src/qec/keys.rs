//! The keys that rows have, for the screen's tables and choices.

use std::collections::HashSet;

use serde_json::{Map, Value};
use sim_core::plot::elide;
use sim_core::stats::Row;

const MOST_KEYS: usize = 32;
const MOST_CHARACTERS: usize = 80;

#[derive(Clone, PartialEq)]
pub struct Key {
    pub name: String,
    /// Distinct, in order of first appearance.
    pub values: Vec<Value>,
    /// Every row has it.
    pub is_everywhere: bool,
    /// Every row has a number for it.
    pub is_number: bool,
}

impl Key {
    pub fn varies(&self) -> bool {
        self.values.len() > 1 || !self.is_everywhere
    }
}

/// The first keys of the metadata, and `decoder`.
pub fn keys_of(rows: &[Row]) -> Vec<Key> {
    let mut seen = HashSet::from(["decoder"]);
    let names = rows.iter().flat_map(|row| row.json_metadata.keys()).map(String::as_str);
    let names = names.filter(|name| seen.insert(name)).take(MOST_KEYS).chain(["decoder"]);
    let key = |name: &str| {
        let mut seen = HashSet::new();
        let values = rows.iter().filter_map(|row| row.get(name));
        let values: Vec<_> = values
            .map(std::borrow::Cow::into_owned)
            .filter(|value| seen.insert(value.clone()))
            .collect();
        let is_everywhere = rows.iter().all(|row| row.get(name).is_some());
        let is_number = is_everywhere && values.iter().all(Value::is_number);
        Key { name: name.to_owned(), values, is_everywhere, is_number }
    };
    names.map(key).filter(|key| !key.values.is_empty()).collect()
}

pub fn names(keys: &[Key], wanted: impl Fn(&Key) -> bool) -> Vec<String> {
    keys.iter().filter(|key| wanted(key)).map(|key| key.name.clone()).collect()
}

/// The first of `wanted` that is among `names`.
pub fn first_of<'a>(names: &[String], wanted: impl IntoIterator<Item = &'a str>) -> Option<String> {
    wanted.into_iter().find(|wanted| names.iter().any(|name| name == wanted)).map(str::to_owned)
}

/// The key that holds the rounds, by the names that are usual for it.
pub fn rounds_key(numbers: &[String]) -> Option<String> {
    first_of(numbers, ["rounds", "r"])
}

/// The keys that are needed, beside `x`, to tell the rows apart. Those with fewer values are tried first.
pub fn separating(rows: &[Row], keys: &[Key], x: &str) -> Vec<String> {
    let count = |names: &[&str]| {
        let places =
            rows.iter().map(|row| names.iter().map(|name| row.get(name)).collect::<Vec<_>>());
        places.collect::<HashSet<_>>().len()
    };
    let mut candidates: Vec<_> =
        keys.iter().filter(|key| key.varies() && key.is_everywhere).collect();
    candidates.sort_by_key(|key| (key.name != "p", key.values.len()));
    let mut chosen = vec![x];
    for key in candidates {
        if count(&[&chosen[..], &[&key.name]].concat()) > count(&chosen) {
            chosen.push(&key.name);
        }
    }
    names(keys, |key| chosen[1..].contains(&key.name.as_str()))
}

/// Text as it is and anything else as JSON, cut short if it is long.
pub fn spelled(value: &Value) -> String {
    elide(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), MOST_CHARACTERS)
}

/// `d = 3, p = 0.001`.
pub fn described(fields: &Map<String, Value>) -> String {
    let parts = fields.iter().map(|(name, value)| format!("{name} = {}", spelled(value)));
    parts.collect::<Vec<_>>().join(", ")
}
