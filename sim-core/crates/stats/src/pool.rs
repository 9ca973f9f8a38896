//! Sorting rows by their labels, and summing those that describe one experiment.

use std::borrow::Cow;
use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::error::listed;
use crate::json::{self, Object};
use crate::merge::Replays;
use crate::{Counts, Error, Row};

impl Row {
    /// A key's value: from the metadata or else, for `decoder` and `strong_id`, from the row itself.
    pub fn get(&self, key: &str) -> Option<Cow<'_, Value>> {
        match (self.json_metadata.get(key), key) {
            (Some(value), _) => Some(Cow::Borrowed(value)),
            (None, "decoder") => Some(Cow::Owned(self.decoder.as_str().into())),
            (None, "strong_id") => Some(Cow::Owned(self.strong_id.as_str().into())),
            (None, _) => None,
        }
    }

    pub(crate) fn require(&self, key: &str) -> Result<Cow<'_, Value>, Error> {
        self.get(key).ok_or_else(|| {
            let keys = self.json_metadata.keys().map(String::as_str);
            let keys = listed(keys.chain(["decoder", "strong_id"]).collect::<IndexSet<_>>());
            Error::new(format!("{} has no key `{key}`; its keys are {keys}", self.name()))
        })
    }

    pub(crate) fn select(&self, keys: &[String]) -> Result<Object, Error> {
        keys.iter().map(|key| Ok((key.clone(), self.require(key)?.into_owned()))).collect()
    }

    /// How a refusal points to this row.
    pub(crate) fn name(&self) -> String {
        match self.strong_id.as_str() {
            "" => format!("the row with metadata {}", json::brief(self.json_metadata.clone())),
            id => format!("the row with strong_id {}", json::brief(id)),
        }
    }
}

/// Something that says which experiment a row is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label<'a> {
    Decoder,
    Metadata(&'a str),
}

impl<'a> Label<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Decoder => "decoder",
            Self::Metadata(key) => key,
        }
    }

    pub fn of(self, row: &Row) -> Option<Value> {
        match self {
            Self::Decoder => Some(row.decoder.as_str().into()),
            Self::Metadata(key) => row.json_metadata.get(key).cloned(),
        }
    }
}

/// The labels on which the rows do not all agree. A missing key is a difference.
pub(crate) fn varying<'a>(rows: &[&'a Row]) -> Vec<Label<'a>> {
    // Each key's first value, and the number of rows that have that value.
    let mut keys: IndexMap<&str, (&Value, usize)> = IndexMap::new();
    for (key, value) in rows.iter().flat_map(|row| &row.json_metadata) {
        let (first, agreeing) = keys.entry(key).or_insert((value, 0));
        *agreeing += usize::from(json::same(first, value));
    }
    // A campaign repeats its decoder in the metadata, which is no second difference.
    let repeats =
        |row: &&Row| row.json_metadata.get("decoder").is_some_and(|name| *name == row.decoder);
    let repeated = rows.iter().all(repeats).then_some("decoder");
    keys.retain(|key, (_, agreeing)| *agreeing < rows.len() && Some(*key) != repeated);
    let decoder = rows.iter().any(|row| row.decoder != rows[0].decoder).then_some(Label::Decoder);
    decoder.into_iter().chain(keys.into_keys().map(Label::Metadata)).collect()
}

/// The labels' names for a message, each once.
pub(crate) fn names<'a>(labels: impl IntoIterator<Item = Label<'a>>) -> String {
    let names: IndexSet<&str> = labels.into_iter().map(Label::name).collect();
    listed(names.iter().map(|name| format!("`{name}`")))
}

/// Rows by `key`, in order of first appearance.
pub(crate) fn gather<'a, K: Hash + Eq>(
    rows: impl IntoIterator<Item = &'a Row>,
    key: impl Fn(&'a Row) -> Result<K, Error>,
) -> Result<IndexMap<K, Vec<&'a Row>>, Error> {
    let mut groups: IndexMap<K, Vec<&Row>> = IndexMap::new();
    for row in rows {
        groups.entry(key(row)?).or_default().push(row);
    }
    Ok(groups)
}

/// Rows by their values for `keys`, which all must have.
pub(crate) fn gather_by<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    keys: &[String],
) -> Result<IndexMap<String, Vec<&'a Row>>, Error> {
    gather(rows, |row| row.select(keys).map(json::identity))
}

/// Sums the rows of one point after another, and remembers what the reader should be told.
pub(crate) struct Pool {
    /// How to keep apart rows that must not be summed.
    remedy: &'static str,
    replays: Replays,
    points_with_several_ids: usize,
}

impl Pool {
    pub fn new(remedy: &'static str) -> Self {
        Self { remedy, replays: Replays::default(), points_with_several_ids: 0 }
    }

    pub fn sum(&mut self, rows: &[&Row], point: impl Fn() -> String) -> Result<Counts, Error> {
        rows.iter().try_for_each(|row| row.check())?;
        if let [row] = rows {
            return Ok(row.counts());
        }
        let labels = varying(rows);
        if !labels.is_empty() {
            return Err(Error::new(format!(
                "the {} rows at {} are different experiments and cannot be summed: they differ on \
                 {}; {}",
                rows.len(),
                point(),
                listed(labels.iter().map(|&label| Values { label, rows })),
                self.remedy,
            )));
        }
        let tasks = gather(rows.iter().copied(), |row| Ok(&row.strong_id))?;
        self.points_with_several_ids += usize::from(tasks.len() > 1);
        let mut kept = Vec::new();
        for task in tasks.into_values() {
            kept.extend(self.replays.sift(task)?);
        }
        Counts::total(kept.into_iter().map(Row::counts))
    }

    pub fn finish(self, warnings: &mut Vec<String>) {
        warnings.extend(self.replays.warning());
        if self.points_with_several_ids > 0 {
            warnings.push(format!(
                "At {} point(s), rows that differ only in `strong_id` were summed. Their metadata \
                 agree, but their circuits or the programs that ran them may not.",
                self.points_with_several_ids,
            ));
        }
    }
}

/// A label and its values, worked out only if they are shown.
struct Values<'a> {
    label: Label<'a>,
    rows: &'a [&'a Row],
}

impl std::fmt::Display for Values<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let value = |row: &&Row| self.label.of(row).map_or("missing".into(), json::brief);
        let values: IndexSet<String> = self.rows.iter().map(value).collect();
        write!(formatter, "`{}` ({})", self.label.name(), listed(values))
    }
}
