use std::borrow::Cow;
use std::fmt;

use ketlab_stats::{self as stats, Healing, HealingMethod, Series};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer, Unexpected, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::record::{Artifact, RunId};
use crate::{Bounded, Ceiling, Context, Effect, Failure, Tool, Toolset};

/// Repair a series of vectors, such as an energy history or a trajectory: fill its gaps and replace
/// its spikes. Give one of `vectors`, `csv`, `path` and `run_id`. The limits are 1,000,000 rows,
/// 100,000 columns and 2,000,000 entries.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VectorHealing {
    /// Rows of equal length, one for each step. null, "NaN", "Infinity" and "-Infinity" are missing.
    pub vectors: Option<Vec<Vec<VectorEntry>>>,
    /// The rows as CSV text, with a header or none. Empty cells, NaN, inf and NA are missing.
    pub csv: Option<String>,
    /// A CSV file to read in place of `csv`. The healed series is then saved as CSV too.
    pub path: Option<String>,
    /// A record whose outputs hold the series. It becomes this record's parent.
    pub run_id: Option<RunId>,
    /// With `run_id`: the dotted path of a list of numbers, of rows or of objects, such as `results`
    /// or `results.delta`. It is needed if the record has several.
    pub field: Option<String>,
    /// How many steps set the local scale. The default is a third of the rows, from 3 to 20.
    pub radius_baseline: Option<Bounded<1>>,
    /// `robust` replaces only spikes. `phi` is dense-evolution's rule, which also rewrites clean data.
    pub method: HealingMethod,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HealedVectors {
    #[serde(flatten)]
    pub healing: Healing,
    pub method: HealingMethod,
    /// The columns' names, from a header or a record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    /// The record's field that was healed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Present with `path`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub healed_csv_path: Option<String>,
}

impl HealedVectors {
    pub fn to_csv(&self) -> String {
        stats::write_series(self.columns.as_deref(), &self.healing.healed_vectors)
    }
}

impl Tool for VectorHealing {
    const NAME: &'static str = "vector_healing";
    const TOOLSET: Toolset = Toolset::MITIGATION;
    const EFFECT: Effect = Effect::Records;
    type Output = HealedVectors;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<HealedVectors, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let is_file = self.path.is_some();
        let series = self.read(cx).await?;
        let (radius, go_on) = (self.radius_baseline.map(|radius| radius.0), cx.progress());
        let healing = stats::heal(&series, self.method, radius, &mut cx.warnings, &go_on);
        let healing = healing.ok_or_else(|| cx.stopped())?;
        cx.manifest.parameters =
            json!({ "method": self.method, "radius_baseline": healing.adaptive_radius_used });
        cx.manifest.estimator = match self.method {
            HealingMethod::Robust => "spikes against the local median step, interpolated linearly",
            HealingMethod::Phi => "rows that fail the Phi-Trigger, replaced by window medians",
        }
        .into();
        cx.manifest.add_units(&[("reconstruction_error", "those of the input")]);
        let mut healed = HealedVectors {
            healing,
            method: self.method,
            columns: series.names,
            field: self.field.clone(),
            healed_csv_path: None,
        };
        if is_file {
            let file = Artifact::with_short_name("healed", "csv", healed.to_csv().into_bytes());
            healed.healed_csv_path = Some(cx.keep(file).path);
        }
        Ok(healed)
    }
}

impl VectorHealing {
    async fn read(&mut self, cx: &mut Context<'_>) -> Result<Series, Failure> {
        if self.field.is_some() && self.run_id.is_none() {
            return Err(Failure::argument("field", "names a part of a record, so give `run_id`"));
        }
        match (&self.vectors, self.csv.is_some() || self.path.is_some(), &self.run_id) {
            (Some(rows), false, None) => {
                Series::from_rows(rows).map_err(|error| Failure::argument("vectors", error))
            }
            (None, true, None) => {
                let ceilings = cx.host.ceilings();
                let limit = ceilings.get(Ceiling::CSV_BYTES);
                let text = cx.text("csv", &mut self.csv, &mut self.path, limit).await?;
                ceilings.check(Ceiling::CSV_BYTES, "the size of `csv`", text.len() as f64)?;
                stats::read_series(text, &mut cx.warnings).map_err(|error| {
                    let line = error.line.unwrap_or(1);
                    Failure::on_line("invalid_csv", None, line, &error.message, text)
                })
            }
            (None, false, Some(run_id)) => {
                let record = cx.parent(run_id).await?;
                let name = if self.field.is_some() { "field" } else { "run_id" };
                let (series, field) = stats::record_series(&record.outputs, self.field.as_deref())
                    .map_err(|error| Failure::argument(name, error))?;
                cx.manifest.circuit_sha256.extend(record.manifest.circuit_sha256);
                self.field = Some(field);
                Ok(series)
            }
            _ => Err(Failure::argument(
                "vectors",
                "give exactly one of it, `csv`, `path` and `run_id`",
            )),
        }
    }
}

/// A number, or NaN for a missing one, which is written as null.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct VectorEntry(pub f64);

const MISSING: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

impl From<VectorEntry> for f64 {
    fn from(entry: VectorEntry) -> Self {
        entry.0
    }
}

impl<'de> Deserialize<'de> for VectorEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrMissing).map(Self)
    }
}

struct NumberOrMissing;

impl Visitor<'_> for NumberOrMissing {
    type Value = f64;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a number, or for a missing one null or one of {MISSING:?}")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_unit<E: de::Error>(self) -> Result<f64, E> {
        Ok(f64::NAN)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        let missing = MISSING.contains(&text).then_some(f64::NAN);
        missing.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl JsonSchema for VectorEntry {
    fn schema_name() -> Cow<'static, str> {
        "VectorEntry".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            { "type": ["number", "null"] },
            { "type": "string", "enum": MISSING },
        ] })
    }
}
