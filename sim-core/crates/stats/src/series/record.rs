//! The series in a tool's outputs.

use serde_json::Value;

use super::Series;
use crate::Error;
use crate::error::listed;

/// The dotted paths of the lists in `outputs` that hold a series.
pub fn series_fields(outputs: &Value) -> Vec<String> {
    let mut fields = Vec::new();
    for (key, value) in outputs.as_object().into_iter().flatten() {
        if value.is_array() && has_number(value) {
            fields.push(key.clone());
        }
        fields.extend(series_fields(value).iter().map(|rest| format!("{key}.{rest}")));
    }
    fields
}

fn has_number(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_number),
        Value::Object(fields) => fields.values().any(has_number),
        other => other.is_number(),
    }
}

/// The series at `field`, or with none the only one there is, and its path.
///
/// Each item of the list is a row: all the numbers in it, however nested. In a path, a number picks
/// an item of a list, and a name picks that field of every item.
pub fn record_series(outputs: &Value, field: Option<&str>) -> Result<(Series, String), Error> {
    let fields = series_fields(outputs);
    let refuse = |cause: &str| match fields.as_slice() {
        [] => Error::new("the record holds no series of numbers"),
        _ => Error::new(format!("{cause}; set `field` to one of {}", listed(&fields))),
    };
    let field = match (field, fields.as_slice()) {
        (Some(field), _) => field,
        (None, [only]) => only,
        (None, _) => return Err(refuse("the record holds several series")),
    };
    let items = items(outputs, field).filter(|items| items.iter().any(|item| has_number(item)));
    let items = items.ok_or_else(|| refuse(&format!("`{field}` is no series of numbers")))?;

    let last = field.rsplit('.').next().unwrap_or(field);
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    for (step, item) in items.iter().enumerate() {
        let (mut row, mut is_alike) = (Vec::new(), true);
        let mut name = if item.is_object() { String::new() } else { last.to_owned() };
        leaves(item, &mut name, &mut |name, value| {
            if step == 0 {
                names.push(name.to_owned());
            }
            is_alike &= names.get(row.len()).is_some_and(|first| first == name);
            row.push(value);
        });
        if !is_alike || row.len() != names.len() {
            return Err(Error::new(format!(
                "`{field}` is ragged: item {step} has another shape than item 0; name a part \
                 that every item has"
            )));
        }
        Series::check_size(items.len(), names.len())?;
        rows.push(row);
    }
    Ok((Series { names: Some(names), ..Series::from_rows(&rows)? }, field.to_owned()))
}

fn items<'a>(outputs: &'a Value, field: &str) -> Option<Vec<&'a Value>> {
    let child = |value: &'a Value, key: &str| value.get(key).or_else(|| value.get(index(key)?));
    let (mut value, mut keys) = (outputs, field.split('.').peekable());
    while let Some(key) = keys.next_if(|key| !value.is_array() || index(key).is_some()) {
        value = child(value, key)?;
    }
    let part = |item| keys.clone().try_fold(item, child).unwrap_or(&Value::Null);
    Some(value.as_array()?.iter().map(part).collect())
}

fn index(key: &str) -> Option<usize> {
    key.parse().ok()
}

/// Visits each number with its name, and each null as a missing one.
fn leaves(value: &Value, name: &mut String, visit: &mut dyn FnMut(&str, f64)) {
    let length = name.len();
    let mut descend = |step: &[&str], value| {
        name.extend(step.iter().copied());
        leaves(value, name, visit);
        name.truncate(length);
    };
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                descend(&["[", &index.to_string(), "]"], item);
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                descend(&[if length == 0 { "" } else { "." }, key], item);
            }
        }
        Value::Number(_) | Value::Null => visit(name, value.as_f64().unwrap_or(f64::NAN)),
        Value::Bool(_) | Value::String(_) => {}
    }
}
