//! `docs/tools.md` is written from the tool table. `KETLAB_UPDATE_DOCS=1` writes it anew.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Map, Value};
use sim_core::tools::TABLE;

const INTRODUCTION: &str = "# Tools

Every tool takes one JSON object and gives one, over MCP, `ketlab call` and the HTTP API alike. A null
argument counts as absent, and an unknown one is refused. A tool that writes a record adds `run_id`,
`manifest` and `parent_run_ids` to its result, and `warnings` if there are any.

This page is generated from the tool table by `KETLAB_UPDATE_DOCS=1 tests/run`.
";

#[test]
fn the_tool_reference_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for entry in TABLE {
        let tool = entry.describe();
        let effect = if entry.effect.records() { "writes a record" } else { "writes no record" };
        write!(
            page,
            "\n## {}\n\n{}\n\nToolset `{}`; {effect}.\n",
            entry.name, tool.text, entry.toolset.0
        )
        .unwrap();
        table(&mut page, "Argument", &tool.input);
        table(&mut page, "Result", &tool.output);
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/tools.md");
    if std::env::var_os("KETLAB_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run the tests with KETLAB_UPDATE_DOCS=1"
    );
}

fn table(page: &mut String, heading: &str, schema: &Map<String, Value>) {
    let fields = schema["properties"].as_object().unwrap();
    if !fields.is_empty() {
        write!(page, "\n| {heading} | Type | Meaning |\n|---|---|---|\n").unwrap();
    }
    let is_argument = heading == "Argument";
    let is_trace = |name: &str| {
        fields.contains_key("warnings")
            && ["run_id", "manifest", "parent_run_ids", "warnings"].contains(&name)
    };
    for (name, field) in fields.iter().filter(|(name, _)| !is_trace(name)) {
        let required = schema
            .get("required")
            .and_then(Value::as_array)
            .is_some_and(|names| names.contains(&name.as_str().into()));
        let presence = match &field["default"] {
            _ if !is_argument => String::new(),
            _ if required => "; required".to_owned(),
            Value::Null => String::new(),
            default => format!("; default `{default}`"),
        };
        let meaning = field["description"].as_str().unwrap_or_default();
        writeln!(page, "| `{name}` | {}{presence} | {meaning} |", kind(field)).unwrap();
    }
}

fn kind(field: &Value) -> String {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let choices = ["oneOf", "anyOf"].iter().find_map(|key| field.get(key)).map(list);
    let parts: Vec<String> = match (choices, field.get("enum").or(field.get("const"))) {
        (Some(choices), _) => choices.iter().map(kind).collect(),
        (None, Some(values)) => {
            list(values).iter().filter_map(Value::as_str).map(|name| format!("`{name}`")).collect()
        }
        (None, None) => list(&field["type"])
            .iter()
            .filter_map(Value::as_str)
            .map(|name| named(name, field))
            .collect(),
    };
    parts.into_iter().filter(|part| part != "null").collect::<Vec<_>>().join(" or ")
}

fn named(name: &str, field: &Value) -> String {
    match (name, &field["items"], field["properties"].as_object(), field["maximum"].as_u64()) {
        ("array", items, ..) => format!("list of {}", kind(items)),
        ("object", _, Some(fields), _) => {
            format!("{{{}}}", fields.keys().cloned().collect::<Vec<_>>().join(", "))
        }
        ("integer", _, _, Some(most)) if most < 1 << 52 => {
            format!("integer, {} to {most}", field["minimum"])
        }
        _ => name.to_owned(),
    }
}
