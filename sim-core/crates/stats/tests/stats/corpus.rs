//! The answers of sinter and `SciPy` in a corpus's `expected.json`.

use std::path::Path;

use ketlab_stats::{
    Counts, Error, Factor, Matching, Merger, Rate, Row, Sweep, compare, fit, per_round,
};
use serde_json::{Value, from_value, json};

#[test]
fn the_fixtures_give_their_answers() {
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/qec"));
}

#[test]
#[ignore = "needs the shared corpus"]
fn the_shared_corpus_gives_its_answers() {
    check(&Path::new(&std::env::var("KETLAB_CORPUS").unwrap()).join("qec"));
}

type Check = fn(&Path, &Value) -> Result<(), Error>;

fn check(folder: &Path) {
    let text = std::fs::read(folder.join("expected.json")).expect("a corpus");
    let expected: Value = serde_json::from_slice(&text).expect("JSON");
    let sections: [(&str, Check); 5] = [
        ("binomial", check_binomial),
        ("per_round", check_per_round),
        ("load_stats", check_load),
        ("fit", check_fit),
        ("compare", check_compare),
    ];
    for (section, check) in sections {
        assert!(!list(&expected[section]).is_empty(), "no case of {section}");
        for (index, case) in list(&expected[section]).iter().enumerate() {
            let outcome = check(folder, case);
            let is_refused = case["refused"] == true || case["refused_naming"].is_array();
            assert_eq!(outcome.is_err(), is_refused, "{section} {index}: {outcome:?}");
            for key in list(&case["refused_naming"]) {
                let message = &outcome.as_ref().expect_err("a refusal").message;
                assert!(message.contains(&format!("`{}`", string(key))), "{key}: {message}");
            }
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn factor(arguments: &Value) -> Factor {
    let given: Option<Factor> =
        from_value(arguments["max_likelihood_factor"].clone()).expect("above 1");
    given.unwrap_or_default()
}

/// Everything in `expected` is in `found`, integers exactly and floats to 1e-6.
fn assert_holds(found: &Value, expected: &Value, path: &str) {
    match expected {
        Value::Object(fields) => {
            for (key, expected) in fields.iter().filter(|(key, _)| !key.starts_with("sinter")) {
                assert_holds(&found[key], expected, &format!("{path}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(list(found).len(), items.len(), "{path}");
            for (index, expected) in items.iter().enumerate() {
                assert_holds(&found[index], expected, &format!("{path}.{index}"));
            }
        }
        _ => match found.as_f64().zip(expected.as_f64()).filter(|_| expected.is_f64()) {
            Some((a, b)) => {
                assert!((a - b).abs() <= 1e-6 * b.abs(), "{path}: {a:e} is not {b:e}");
            }
            None => assert_eq!(found, expected, "{path}"),
        },
    }
}

fn load(folder: &Path, files: &[Value]) -> Result<Vec<Row>, Error> {
    let mut merger = Merger::default();
    for file in files {
        merger.add_csv(&std::fs::read_to_string(folder.join(string(file))).expect("a file"))?;
    }
    merger.finish(&mut Vec::new())
}

fn check_binomial(_: &Path, case: &Value) -> Result<(), Error> {
    let [shots, errors] = ["shots", "errors"].map(|key| case[key].as_u64().expect("a count"));
    let factor = Factor::try_from(case["max_likelihood_factor"].as_f64().expect("a factor"))?;
    assert_holds(&json!(Rate::binomial(shots, errors, factor)), &case["exact"], &case.to_string());
    Ok(())
}

#[expect(clippy::unnecessary_wraps, reason = "every section's check has one type")]
fn check_per_round(_: &Path, case: &Value) -> Result<(), Error> {
    let [rate, rounds] = ["per_shot", "rounds"].map(|key| case[key].as_f64().expect("a number"));
    assert_holds(&json!(per_round(rate, rounds)), &case["exact"], &case.to_string());
    Ok(())
}

fn check_load(folder: &Path, case: &Value) -> Result<(), Error> {
    let rows = load(folder, list(&case["files"]))?;
    let path = case["files"].to_string();
    assert_eq!(rows.len(), case["n_rows"], "{path}");
    assert_eq!(json!(Counts::total(rows.iter().map(Row::counts))?), case["totals"], "{path}");
    assert_holds(&json!(rows[..list(&case["first_rows"]).len()]), &case["first_rows"], &path);
    Ok(())
}

fn check_fit(folder: &Path, case: &Value) -> Result<(), Error> {
    let arguments = &case["arguments"];
    let group_by: Vec<String> = from_value(arguments["group_by"].clone()).expect("keys");
    let sweep = Sweep {
        group_by: &group_by,
        x: string(&arguments["x"]),
        rounds_key: arguments["rounds_key"].as_str(),
        x_is_distance: arguments["x_is_distance"] == true,
        factor: factor(arguments),
    };
    let groups = fit(&load(folder, &[case["file"].clone()])?, &sweep, &mut Vec::new())?;
    assert_eq!(groups.len(), case["n_groups"]);
    for (group, expected) in groups.iter().zip(list(&case["groups"])) {
        let mut found = json!(group);
        let excluded = list(&found["lambda"]["excluded_points"]).iter().map(|at| at["x"].clone());
        found["lambda"]["excluded_x"] = excluded.collect();
        assert_holds(&found, expected, &expected["group"].to_string());
    }
    Ok(())
}

fn check_compare(folder: &Path, case: &Value) -> Result<(), Error> {
    let arguments = &case["arguments"];
    let match_on: Vec<String> = from_value(arguments["match_on"].clone()).expect("keys");
    let matching = Matching {
        match_on: &match_on,
        where_a: arguments["where_a"].as_object(),
        where_b: arguments["where_b"].as_object(),
        rounds_key: None,
        factor: factor(arguments),
    };
    let [a, b] = ["file_a", "file_b"].map(|key| load(folder, &[case[key].clone()]));
    let compared = compare(&a?, &b?, &matching, &mut Vec::new())?;
    let mut found = json!(compared);
    for (index, comparison) in compared.comparisons.iter().enumerate() {
        let mut keys: Vec<_> = comparison.differs_on.keys().collect();
        keys.sort();
        found["comparisons"][index]["differs_on_keys"] = json!(keys);
    }
    for part in ["comparisons", "only_in_a", "only_in_b"] {
        assert_holds(&found[part], &case[part], part);
    }
    Ok(())
}
