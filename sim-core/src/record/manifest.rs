//! How a result was obtained: enough to judge it without running it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub tool: String,
    pub versions: BTreeMap<String, String>,
    pub circuit_sha256: Vec<String>,
    #[schemars(with = "Map<String, Value>")]
    pub parameters: Value,
    pub estimator: String,
    pub ci_method: String,
    pub units: BTreeMap<String, String>,
    pub deterministically_reproducible: bool,
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub input_files: Vec<FileHash>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileHash {
    pub path: String,
    pub sha256: String,
}

impl Manifest {
    pub(crate) fn new(tool: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            versions: [("ketlab".to_owned(), crate::VERSION.to_owned())].into(),
            circuit_sha256: Vec::new(),
            parameters: Map::new().into(),
            estimator: "none".to_owned(),
            ci_method: "none".to_owned(),
            units: BTreeMap::new(),
            deterministically_reproducible: true,
            notes: Vec::new(),
            input_files: Vec::new(),
        }
    }

    pub(crate) fn add_units(&mut self, units: &[(&str, &str)]) {
        self.units.extend(units.iter().map(|&(quantity, unit)| (quantity.into(), unit.into())));
    }
}
