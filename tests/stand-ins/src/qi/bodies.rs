//! What the API's models require of a request's body.

use serde_json::{Value, json};

use self::Field::{Bool, Id, Integer, Name, Object, OneOf, Optional, Text};

enum Field {
    /// Of a row in this table.
    Id(&'static str),
    Integer,
    Bool,
    Text,
    /// At most 255 characters.
    Name,
    Object,
    OneOf(&'static [&'static str]),
    Optional(&'static Field),
}

const STAGES: &[&str] = &["none", "decomposition", "mapping", "optimization", "routing"];

fn model(name: &str) -> &'static [(&'static str, Field)] {
    match name {
        "projects" => &[
            ("owner_id", Id("members")),
            ("name", Name),
            ("description", Text),
            ("starred", Optional(&Bool)),
        ],
        "algorithms" => &[
            ("project_id", Id("projects")),
            ("type", OneOf(&["quantum", "hybrid"])),
            ("shared", OneOf(&["private", "link_only", "team"])),
            ("name", Name),
        ],
        "commits" => &[("algorithm_id", Id("algorithms")), ("description", Text)],
        "files" => &[
            ("commit_id", Id("commits")),
            ("content", Text),
            ("language_id", Id("languages")),
            ("compile_stage", OneOf(STAGES)),
            ("compile_properties", Object),
        ],
        "batch_jobs" => &[("backend_type_id", Id("backend_types"))],
        "jobs" => &[
            ("file_id", Id("files")),
            ("batch_job_id", Id("batch_jobs")),
            ("number_of_shots", Optional(&Integer)),
            ("raw_data_enabled", Optional(&Bool)),
        ],
        "job_patch" => &[("status", OneOf(&["cancelled"])), ("message", Optional(&Text))],
        _ => unreachable!("no model `{name}`"),
    }
}

/// The `detail` of a 422 reply, if `body` does not fit the model. `exists` looks up an id in a table.
pub fn check(name: &str, body: &Value, exists: &dyn Fn(&str, &Value) -> bool) -> Result<(), Value> {
    let faults: Vec<Value> = (model(name).iter())
        .filter(|(key, field)| !field.admits(&body[key], exists))
        .map(|(key, _)| json!({ "loc": ["body", key], "msg": "Missing or invalid", "type": "value_error" }))
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.into()) }
}

impl Field {
    fn admits(&self, value: &Value, exists: &dyn Fn(&str, &Value) -> bool) -> bool {
        match self {
            Id(table) => exists(table, value),
            Integer => value.is_u64(),
            Bool => value.is_boolean(),
            Text => value.is_string(),
            Name => value.as_str().is_some_and(|name| name.chars().count() <= 255),
            Object => value.is_object(),
            OneOf(words) => words.iter().any(|word| value == word),
            Optional(field) => value.is_null() || field.admits(value, exists),
        }
    }
}
