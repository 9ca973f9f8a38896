//! The raw counts of one task.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::{Counts, Error, json};

const SEED_MARK: &str = "seed=";

/// The raw counts of one task, as in a line of sinter's CSV.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "GivenRow")]
pub struct Row {
    pub shots: u64,
    pub errors: u64,
    pub discards: u64,
    pub seconds: f64,
    pub decoder: String,
    pub strong_id: String,
    pub json_metadata: Map<String, Value>,
    pub custom_counts: BTreeMap<String, i64>,
}

/// The raw counts of one task, as in a line of sinter's CSV.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenRow {
    #[schemars(with = "u64")]
    shots: Number,
    /// Kept shots in which an observable was mispredicted.
    #[schemars(with = "u64")]
    errors: Number,
    /// Shots dropped by post-selection.
    #[schemars(with = "Option<u64>")]
    discards: Option<Number>,
    #[schemars(range(min = 0))]
    seconds: Option<f64>,
    decoder: Option<String>,
    /// Identifies the task.
    strong_id: Option<String>,
    /// What the task was, such as `{"d": 5, "p": 0.001}`.
    json_metadata: Option<Map<String, Value>>,
    /// `seed=N` counts the shots taken from the start of seed N's stream.
    custom_counts: Option<BTreeMap<String, i64>>,
}

impl TryFrom<GivenRow> for Row {
    type Error = Error;

    fn try_from(given: GivenRow) -> Result<Self, Error> {
        let count = |name: &str, number: &Number| {
            json::whole(number).and_then(|count| u64::try_from(count).ok()).ok_or_else(|| {
                Error::new(format!("`{name}` is {number}, not a whole number from 0 to 2^64 - 1"))
            })
        };
        let row = Self {
            shots: count("shots", &given.shots)?,
            errors: count("errors", &given.errors)?,
            discards: given.discards.map_or(Ok(0), |number| count("discards", &number))?,
            seconds: given.seconds.unwrap_or_default(),
            decoder: given.decoder.unwrap_or_default(),
            strong_id: given.strong_id.unwrap_or_default(),
            json_metadata: given.json_metadata.unwrap_or_default(),
            custom_counts: given.custom_counts.unwrap_or_default(),
        };
        row.check()?;
        Ok(row)
    }
}

impl Row {
    /// Says that this row's shots are the first of `seed`'s stream.
    pub fn mark_seed(&mut self, seed: u64) {
        let shots = i64::try_from(self.shots).unwrap_or(i64::MAX);
        self.custom_counts.insert(format!("{SEED_MARK}{seed}"), shots);
    }

    pub fn has_seed(&self, seed: u64) -> bool {
        self.custom_counts.contains_key(&format!("{SEED_MARK}{seed}"))
    }

    /// Each seed that gave shots, with how many.
    pub(crate) fn seeds(&self) -> impl Iterator<Item = (u64, u64)> {
        self.custom_counts.iter().filter(|(_, shots)| **shots > 0).filter_map(|(key, &shots)| {
            Some((key.strip_prefix(SEED_MARK)?.parse().ok()?, shots as u64))
        })
    }

    pub fn counts(&self) -> Counts {
        Counts { shots: self.shots, errors: self.errors, discards: self.discards }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.errors.checked_add(self.discards).is_none_or(|both| both > self.shots) {
            return Err(Error::new("`errors` plus `discards` is more than `shots`"));
        }
        if !(self.seconds.is_finite() && self.seconds >= 0.0) {
            return Err(Error::new("`seconds` must be a finite number, 0 or more"));
        }
        Ok(())
    }

    /// Adds the numbers of `other`, whatever task it is of.
    pub(crate) fn add(&mut self, other: &Self) -> Result<(), Error> {
        Counts { shots: self.shots, errors: self.errors, discards: self.discards } =
            Counts::total([self.counts(), other.counts()])?;
        self.seconds += other.seconds;
        for (key, &count) in &other.custom_counts {
            let sum = self.custom_counts.entry(key.clone()).or_default();
            *sum = sum
                .checked_add(count)
                .ok_or_else(|| Error::new("a custom count adds up to more than 64 bits hold"))?;
        }
        self.check()
    }
}
