//! The journal's record: written once, hashed, and chained to its writer's previous record.
//!
//! This format is released. A change to it needs a new `schema_version` and a tested migration.

mod artifact;
mod canonical;
mod manifest;
mod run_id;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use web_time::{SystemTime, UNIX_EPOCH};

pub use artifact::{Artifact, ArtifactHash, ArtifactName};
pub use manifest::{FileHash, Manifest};
pub use run_id::RunId;

use crate::{Failure, entropy};

pub const SCHEMA_VERSION: u64 = 1;

const HASH_FIELD: &str = "record_sha256";

/// SHA-256 as lower-case hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The hash of an object in the spelling that records are hashed in.
pub(crate) fn canonical_sha256(object: &Value) -> String {
    sha256(canonical::object(fields(object)).as_bytes())
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub schema_version: u64,
    pub run_id: RunId,
    pub tool: String,
    /// ISO 8601 in UTC, with microseconds.
    pub created_at: String,
    /// The arguments as they were given.
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub inputs: Value,
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub outputs: Value,
    pub manifest: Manifest,
    pub parent_run_ids: Vec<RunId>,
    pub rerun: Rerun,
    pub artifacts: Vec<ArtifactHash>,
    pub writer: Writer,
    /// SHA-256 of all other fields, as JSON with sorted keys and no spaces.
    pub record_sha256: String,
}

/// The call that gives the same outputs again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rerun {
    pub tool: String,
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub arguments: Value,
}

/// A place in the chain of one writer: a process, or a browser profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Writer {
    pub id: String,
    /// Counts from 1.
    pub sequence: u64,
    pub previous: Option<Link>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub run_id: RunId,
    pub record_sha256: String,
}

impl Writer {
    /// The start of a new chain.
    pub fn start() -> Result<Self, Failure> {
        Ok(Self { id: format!("{:016x}", entropy()?), sequence: 1, previous: None })
    }
}

/// A finished call that has no id, time or place in a chain yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    pub inputs: Value,
    pub outputs: Value,
    pub manifest: Manifest,
    pub parent_run_ids: Vec<RunId>,
    pub rerun: Rerun,
    pub artifacts: Vec<Artifact>,
    /// A key whose hash ends the record's id, so that it is found without reading any other.
    pub filed_under: Option<String>,
}

/// A record ready to store.
#[derive(Clone, Debug)]
pub struct Sealed {
    pub link: Link,
    /// Store exactly this.
    pub text: String,
    /// The writer's place once this record is stored.
    pub next: Writer,
}

impl Draft {
    pub fn seal(&self, writer: &Writer) -> Result<Sealed, Failure> {
        let since_epoch =
            SystemTime::now().duration_since(UNIX_EPOCH).map_err(Failure::internal)?;
        let now = Timestamp::from_microsecond(since_epoch.as_micros() as i64);
        let now = now.map_err(Failure::internal)?;
        let run_id = match &self.filed_under {
            Some(key) => RunId::new(now, RunId::suffix_for(key)),
            None => RunId::new(now, entropy()? as u32),
        };
        let artifacts: Vec<_> =
            self.artifacts.iter().map(Artifact::hash).collect::<Result<_, _>>()?;
        let small = json!({
            "schema_version": SCHEMA_VERSION,
            "run_id": run_id,
            "tool": self.manifest.tool,
            "created_at": format!("{now:.6}"),
            "manifest": self.manifest,
            "parent_run_ids": self.parent_run_ids,
            "rerun": self.rerun,
            "artifacts": artifacts,
            "writer": writer,
        });
        let large = [("inputs", &self.inputs), ("outputs", &self.outputs)];
        let mut text = canonical::object(fields(&small).chain(large));
        let record_sha256 = sha256(text.as_bytes());
        // The hash goes last, so the stored text is the hashed text with one field added.
        text.pop();
        text.extend([",\"", HASH_FIELD, "\":\"", &record_sha256, "\"}\n"]);
        let link = Link { run_id, record_sha256 };
        let previous = Some(link.clone());
        let next = Writer { id: writer.id.clone(), sequence: writer.sequence + 1, previous };
        Ok(Sealed { link, text, next })
    }
}

fn fields(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

impl Record {
    /// Reads what is stored under `run_id`, and refuses it unless it is exactly what was sealed.
    pub fn open(run_id: &RunId, stored: &[u8]) -> Result<Self, Failure> {
        let damaged = |cause: &str| {
            let message =
                format!("record {run_id} is damaged and fails its integrity check: {cause}");
            Failure::new("record_damaged", message)
        };
        let value: Value = serde_json::from_slice(stored)
            .map_err(|error| damaged(&format!("it is not JSON ({error})")))?;
        let hashed = canonical::object(fields(&value).filter(|(key, _)| *key != HASH_FIELD));
        if value[HASH_FIELD] != sha256(hashed.as_bytes()) {
            return Err(damaged("its content does not match record_sha256, so it was altered"));
        }
        if let Some(version) = value["schema_version"].as_u64().filter(|v| *v > SCHEMA_VERSION) {
            let message =
                format!("record {run_id} has schema_version {version}; update ketlab to read it");
            return Err(Failure::new("record_too_new", message));
        }
        let record: Self =
            serde_json::from_value(value).map_err(|error| damaged(&error.to_string()))?;
        if record.run_id != *run_id {
            return Err(damaged(&format!("it is a copy of {}", record.run_id)));
        }
        Ok(record)
    }

    pub fn link(&self) -> Link {
        Link { run_id: self.run_id.clone(), record_sha256: self.record_sha256.clone() }
    }
}
