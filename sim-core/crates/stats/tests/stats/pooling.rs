//! What is summed, what is kept apart and what is refused.

use ketlab_stats::{
    Compared, Error, Factor, Matching, RateAxes, Row, Verdict, compare, curves, merge,
};
use serde_json::{Value, from_value, json};

use crate::{fit_distances, row};

/// One task's row, with so many shots from each seed, and a tenth of them errors.
fn seeded(seeds: &[(u64, u64)]) -> Row {
    let runs = seeds.iter().map(|&(seed, shots)| {
        let mut run =
            Row { strong_id: "task".into(), ..row(shots, shots / 10, json!({ "d": 3, "r": 3 })) };
        run.mark_seed(seed);
        run
    });
    merge(runs, &mut Vec::new()).expect("distinct seeds").remove(0)
}

fn compare_on_d(
    a: &[Row],
    b: &[Row],
    rounds_key: Option<&str>,
) -> Result<(Compared, String), Error> {
    let (match_on, factor) = (&["d".to_owned()], Factor::default());
    let matching = Matching { match_on, where_a: None, where_b: None, rounds_key, factor };
    let mut warnings = Vec::new();
    Ok((compare(a, b, &matching, &mut warnings)?, warnings.join("\n")))
}

#[test]
fn replayed_shots_count_once_in_any_order_and_in_every_sum() {
    let unmarked = Row { custom_counts: [].into(), ..seeded(&[(0, 10)]) };
    let mut rows = [
        seeded(&[(1, 100)]),
        seeded(&[(2, 200)]),
        seeded(&[(1, 300), (2, 200)]),
        seeded(&[(3, 1000)]),
        unmarked,
    ];
    for _ in 0..rows.len() {
        rows.rotate_left(1);
        let mut warnings = Vec::new();
        let merged = merge(rows.clone(), &mut warnings).unwrap().remove(0);
        assert_eq!((merged.shots, merged.errors, merged.custom_counts["seed=1"]), (1510, 151, 300));
        assert!(merged.has_seed(3) && !merged.has_seed(4));
        let (groups, fit_warnings) = fit_distances(&rows).unwrap();
        assert_eq!(groups[0].points[0].estimate.counts, merged.counts());
        let (compared, compare_warnings) = compare_on_d(&rows, &rows[..1], None).unwrap();
        assert_eq!(compared.comparisons[0].a.counts, merged.counts());
        for warnings in [&warnings[0], &fit_warnings, &compare_warnings] {
            assert!(warnings.contains("2 row(s)") && warnings.contains("seed 1, 2"), "{warnings}");
        }
    }
}

#[test]
fn rows_that_partly_overlap_are_refused_by_seed() {
    let with_more = Row { shots: 150, ..seeded(&[(7, 100)]) };
    for other in [seeded(&[(7, 100), (9, 100)]), seeded(&[(7, 600)]), with_more] {
        let rows = [seeded(&[(7, 500), (8, 500)]), other];
        assert!(fit_distances(&rows).unwrap_err().message.contains("seed 7"));
        assert!(merge(rows, &mut Vec::new()).unwrap_err().message.contains("seed 7"));
    }
}

#[test]
fn numbers_are_compared_by_value_and_other_ids_are_summed_aloud() {
    let mut rows =
        [json!({ "d": 3, "r": 3 }), json!({ "r": 3.0, "d": 3.0 })].map(|at| row(10, 1, at));
    assert_eq!(merge(rows.clone(), &mut Vec::new()).unwrap().len(), 1);
    rows[1].strong_id = "other".into();
    let (groups, warnings) = fit_distances(&rows).unwrap();
    assert_eq!((groups[0].points.len(), groups[0].points[0].estimate.counts.shots), (1, 20));
    assert!(warnings.contains("differ only in `strong_id`"));
    let compared = compare_on_d(&rows[..1], &rows[1..], Some("r")).unwrap().0;
    assert!(compared.comparisons[0].differs_on.is_empty());
    assert_eq!(compared.comparisons[0].verdict, Verdict::NotDistinguishable);
}

#[test]
fn refusals_name_keys_and_values() {
    let refusal = |metadata: Value| {
        let rows = [row(10, 1, json!({ "d": 3, "r": 3 })), row(10, 1, metadata)];
        fit_distances(&rows).unwrap_err().message
    };
    assert!(refusal(json!({ "d": 3, "r": 3, "p": null })).contains("`p` (missing, null)"));
    assert!(refusal(json!({ "r": 3 })).contains(r#"{"r":3} has no key `d`"#));
    assert!(refusal(json!({ "d": "5", "r": 3 })).contains("`d` must be a number"));
    assert!(refusal(json!({ "d": 5, "r": 0.5 })).contains("`r` is 0.5"));
}

#[test]
fn compare_guards_the_rounds_under_any_name() {
    let [a, b] = [3, 9].map(|r| [row(10, 1, json!({ "d": 3, "r": r }))]);
    assert!(compare_on_d(&a, &b, Some("r")).unwrap_err().message.contains("`r` (3 and 9)"));
    assert!(compare_on_d(&a, &b, None).unwrap().1.contains("rounds_key"));
    let same = [seeded(&[(1, 100)])];
    assert!(compare_on_d(&same, &same, None).unwrap().1.contains("not independent"));
}

#[test]
fn a_given_row_takes_nulls_and_refuses_nonsense() {
    let given = json!({ "shots": 1e3, "errors": 2, "discards": null, "json_metadata": null });
    assert_eq!(from_value::<Row>(given).unwrap(), row(1000, 2, json!({})));
    for (key, value) in
        [("shots", 1.0), ("errors", -1.0), ("discards", 0.5), ("seconds", -1.0), ("x", 0.0)]
    {
        let mut given = json!({ "shots": 10, "errors": 2 });
        given[key] = value.into();
        assert!(from_value::<Row>(given).unwrap_err().to_string().contains(&format!("`{key}`")));
    }
}

#[test]
fn a_figure_chooses_its_axes_from_the_rows() {
    let chosen = |rows: &[Row]| {
        let found = curves(rows, &RateAxes::default()).unwrap();
        let names =
            found.curves.iter().map(|curve| format!("{}: {}", curve.name, curve.points.len()));
        format!("{} / {}", found.x.unwrap_or_default(), names.collect::<Vec<_>>().join(" / "))
    };
    let task = |d: u32, p: f64, basis: &str| {
        row(
            10,
            1,
            json!({ "path": format!("{d}{p}{basis}"), "r": 3 * d, "d": d, "p": p, "basis": basis }),
        )
    };
    let grid = [task(3, 0.1, "X"), task(3, 0.2, "X"), task(5, 0.1, "X"), task(5, 0.2, "X")];
    assert_eq!(chosen(&grid), "p / d=3: 2 / d=5: 2");
    assert_eq!(chosen(&[task(3, 0.1, "X"), task(5, 0.2, "X")]), "p / d=3: 1 / d=5: 1");
    let bases = [task(3, 0.1, "X"), task(5, 0.1, "X"), task(7, 0.1, "Z")];
    assert_eq!(chosen(&bases), "d / basis=X: 2 / basis=Z: 1");
    let families = [
        ("flat", 3, 1),
        ("flat", 5, 1),
        ("deep", 3, 3),
        ("deep", 5, 5),
        ("deep", 7, 7),
        ("flat", 7, 1),
    ];
    let families = families.map(|(c, d, r)| row(10, 1, json!({ "r": r, "d": d, "c": c })));
    assert_eq!(chosen(&families), "d / c=flat: 3 / c=deep: 3");
    assert_eq!(chosen(&grid[..1]), "p / : 1");
    let files = ["a", "b"].map(|path| row(10, 1, json!({ "path": path })));
    assert_eq!(chosen(&files), " / path=a: 1 / path=b: 1");
    assert_eq!(chosen(&[]), " / ");
}
