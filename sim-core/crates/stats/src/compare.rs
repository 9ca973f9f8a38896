//! Two sets of rows, point by point.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::json::{self, Object};
use crate::lambda::FEW_ERRORS;
use crate::pool::{Pool, gather_by, varying};
use crate::{Counts, Error, Estimate, Factor, Row, fit};

/// Which rows of each side are compared, and which with which.
#[derive(Clone, Copy, Debug)]
pub struct Matching<'a> {
    pub match_on: &'a [String],
    pub where_a: Option<&'a Map<String, Value>>,
    pub where_b: Option<&'a Map<String, Value>>,
    /// A key that must be equal on both sides of a point, as `rounds` always must.
    pub rounds_key: Option<&'a str>,
    pub factor: Factor,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Compared {
    /// Sorted by the key's JSON text.
    pub comparisons: Vec<Comparison>,
    pub only_in_a: Vec<Map<String, Value>>,
    pub only_in_b: Vec<Map<String, Value>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub key: Map<String, Value>,
    pub a: Estimate,
    pub b: Estimate,
    /// For each key on which the sides differ, a's value and b's; null for a missing one.
    pub differs_on: Map<String, Value>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    NoEstimate,
    NotDistinguishable,
    ALowerErrorRate,
    BLowerErrorRate,
}

impl Verdict {
    fn new(a: &Estimate, b: &Estimate) -> Self {
        match a.per_shot.zip(b.per_shot) {
            None => Self::NoEstimate,
            Some((a, b)) if a.high < b.low => Self::ALowerErrorRate,
            Some((a, b)) if b.high < a.low => Self::BLowerErrorRate,
            Some(_) => Self::NotDistinguishable,
        }
    }
}

/// One side's rows at one key.
struct Pooled<'a> {
    key: Object,
    rows: Vec<&'a Row>,
    counts: Counts,
}

/// By the key's identity, in its order.
type Side<'a> = IndexMap<String, Pooled<'a>>;

pub fn compare(
    a: &[Row],
    b: &[Row],
    matching: &Matching,
    warnings: &mut Vec<String>,
) -> Result<Compared, Error> {
    let mut pool =
        Pool::new("add those keys to `match_on`, or fix them in `where_a` and `where_b`");
    let a = side("a", a, matching.where_a, matching.match_on, &mut pool)?;
    let b = side("b", b, matching.where_b, matching.match_on, &mut pool)?;
    let pairs: Vec<_> = a.iter().filter_map(|(key, a)| Some((a, b.get(key)?))).collect();
    if pairs.is_empty() {
        let first = |side: &Side| json::brief(side[0].key.clone());
        return Err(Error::new(format!(
            "the two sides have no point in common: a has {}, such as {}, and b has {}, such as {}; \
             leave out of `match_on` what is meant to differ",
            a.len(),
            first(&a),
            b.len(),
            first(&b),
        )));
    }
    let comparisons = pairs.iter().map(|(a, b)| comparison(a, b, matching));
    let comparisons = comparisons.collect::<Result<Vec<_>, _>>()?;

    pool.finish(warnings);
    let mut warn = |count: usize, text: &str| {
        warnings.extend((count > 0).then(|| format!("At {count} point(s), {text}")));
    };
    let count = |test: fn(&Comparison) -> bool| comparisons.iter().filter(|at| test(at)).count();
    warn(
        pairs.iter().filter(|(a, b)| share_shots(a, b)).count(),
        "both sides hold shots of one task and one seed, so they are not independent.",
    );
    warn(
        count(|at| at.differs_on.contains_key("r")),
        "the sides differ on `r`. If that is the rounds, their rates per shot cannot be compared: \
         name it in `rounds_key`.",
    );
    warn(
        count(|at| at.a.has_few_errors() || at.b.has_few_errors()),
        &format!("a side has {FEW_ERRORS}"),
    );
    let only = |here: &Side, there: &Side| {
        let alone = here.iter().filter(|(key, _)| !there.contains_key(*key));
        alone.map(|(_, point)| point.key.clone()).collect()
    };
    Ok(Compared { comparisons, only_in_a: only(&a, &b), only_in_b: only(&b, &a) })
}

fn side<'a>(
    name: &str,
    rows: &'a [Row],
    filter: Option<&Object>,
    match_on: &[String],
    pool: &mut Pool,
) -> Result<Side<'a>, Error> {
    let passes = |row: &&Row| {
        let mut wanted = filter.into_iter().flatten();
        wanted.all(|(key, value)| row.get(key).is_some_and(|found| json::same(&found, value)))
    };
    let mut side = Side::new();
    for (identity, rows) in gather_by(rows.iter().filter(passes), match_on)? {
        let key = rows[0].select(match_on)?;
        let counts = pool.sum(&rows, || format!("{} of side {name}", json::brief(key.clone())))?;
        side.insert(identity, Pooled { key, rows, counts });
    }
    if side.is_empty() {
        let cause = match rows.len() {
            0 => format!("`run_{name}` has no rows"),
            n => format!("`where_{name}` keeps none of the {n} rows of `run_{name}`"),
        };
        return Err(Error::new(format!("the two sides have no point in common: {cause}")));
    }
    side.sort_unstable_keys();
    Ok(side)
}

fn comparison(a: &Pooled, b: &Pooled, matching: &Matching) -> Result<Comparison, Error> {
    let rows = [a.rows[0], b.rows[0]];
    if let Some(key) = matching.rounds_key {
        rows.iter().try_for_each(|row| fit::rounds(row, key).map(drop))?;
    }
    let mut differs_on = Object::new();
    for label in varying(&rows) {
        let (name, values) = (label.name(), rows.map(|row| label.of(row)));
        if name == "rounds" || Some(name) == matching.rounds_key {
            let [in_a, in_b] = values.map(|value| value.map_or("missing".into(), json::brief));
            return Err(Error::new(format!(
                "at {} the sides differ on `{name}` ({in_a} and {in_b}), and rates per shot over \
                 different rounds cannot be compared; add `{name}` to `match_on`, or use fit with \
                 `rounds_key` for rates per round",
                json::brief(a.key.clone()),
            )));
        }
        differs_on.insert(name.to_owned(), values.into_iter().collect());
    }
    let key = a.key.clone();
    let [a, b] = [a, b].map(|side| Estimate::new(side.counts, None, matching.factor));
    Ok(Comparison { key, verdict: Verdict::new(&a, &b), a, b, differs_on })
}

fn share_shots(a: &Pooled, b: &Pooled) -> bool {
    let [a, b] = [a, b].map(|side| {
        let rows = side.rows.iter().filter(|row| !row.strong_id.is_empty());
        rows.flat_map(|row| row.seeds().map(|(seed, _)| (&row.strong_id, seed)))
            .collect::<BTreeSet<_>>()
    });
    !a.is_disjoint(&b)
}
