//! Rates along one key, group by group.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::lambda::{self, FEW_ERRORS};
use crate::pool::{Label, Pool, gather, gather_by, names, varying};
use crate::{Error, Estimate, Factor, Lambda, Row, json};

pub(crate) const REMEDY: &str = "add those keys to `group_by`, or leave rows out";

/// Which keys make the groups and the points.
#[derive(Clone, Copy, Debug)]
pub struct Sweep<'a> {
    pub group_by: &'a [String],
    pub x: &'a str,
    pub rounds_key: Option<&'a str>,
    pub x_is_distance: bool,
    pub factor: Factor,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Group {
    pub group: Map<String, Value>,
    /// In ascending order of x.
    pub points: Vec<Point>,
    pub lambda: Lambda,
    /// Present if some rates are conditional on post-selection.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_discards: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    pub x: Number,
    pub rounds: Option<Number>,
    pub n_rows: usize,
    #[serde(flatten)]
    pub estimate: Estimate,
}

impl Point {
    pub fn position(&self) -> f64 {
        json::float(&self.x)
    }

    /// The point that `rows`, of which there is at least one, make at `x`.
    pub(crate) fn new(
        rows: &[&Row],
        x: Number,
        sweep: &Sweep,
        pool: &mut Pool,
    ) -> Result<Self, Error> {
        let counts = pool.sum(rows, || {
            let mut place = rows[0].select(sweep.group_by).unwrap_or_default();
            place.extend(rows[0].get(sweep.x).map(|x| (sweep.x.to_owned(), x.into_owned())));
            json::brief(place)
        })?;
        let rounds = sweep.rounds_key.map(|key| rounds(rows[0], key)).transpose()?;
        let estimate = Estimate::new(counts, rounds.as_ref().map(json::float), sweep.factor);
        Ok(Self { x, rounds, n_rows: rows.len(), estimate })
    }
}

/// The groups, in order of first appearance.
pub fn fit(rows: &[Row], sweep: &Sweep, warnings: &mut Vec<String>) -> Result<Vec<Group>, Error> {
    let mut pool = Pool::new(REMEDY);
    let (mut groups, mut confounded) = (Vec::new(), Vec::new());
    for rows in gather_by(rows, sweep.group_by)?.into_values() {
        let points = points(&rows, sweep, &mut pool)?;
        let mut others = varying(&rows);
        others.retain(|label| label.name() != sweep.x && Some(label.name()) != sweep.rounds_key);
        groups.push(Group {
            group: rows[0].select(sweep.group_by)?,
            lambda: lambda::estimate(&points, sweep, confounding(&others, sweep.x)),
            has_discards: points.iter().any(|point| point.estimate.counts.discards > 0),
            points,
        });
        confounded.extend(others);
    }
    pool.finish(warnings);
    warnings.extend(confounding(&confounded, sweep.x));
    let points = || groups.iter().flat_map(|group| &group.points);
    let n_few = points().filter(|point| point.estimate.has_few_errors()).count();
    if n_few > 0 {
        warnings.push(format!("{n_few} point(s) have {FEW_ERRORS}"));
    }
    let n_saturated = points().filter(|point| point.estimate.is_saturated()).count();
    if n_saturated > 0 {
        warnings.push(format!("{n_saturated} point(s) are {}", lambda::SATURATED));
    }
    Ok(groups)
}

fn confounding(others: &[Label], x: &str) -> Option<String> {
    (!others.is_empty()).then(|| {
        format!(
            "Along with `{x}`, the points of a group also differ on {}. Unless that follows from \
             `{x}`, the trend mixes several causes: add it to `group_by`.",
            names(others.iter().copied()),
        )
    })
}

/// One group's points, in ascending order.
pub(crate) fn points(rows: &[&Row], sweep: &Sweep, pool: &mut Pool) -> Result<Vec<Point>, Error> {
    let places = gather(rows.iter().copied(), |row| number(row, sweep.x).map(json::identity))?;
    let point = |rows: &Vec<&Row>| Point::new(rows, number(rows[0], sweep.x)?, sweep, pool);
    let mut points = places.values().map(point).collect::<Result<Vec<_>, _>>()?;
    points.sort_by(|a, b| a.position().total_cmp(&b.position()));
    Ok(points)
}

fn number(row: &Row, key: &str) -> Result<Number, Error> {
    match row.require(key)?.into_owned() {
        Value::Number(number) => Ok(number),
        other => Err(Error::new(format!(
            "`{key}` must be a number, but is {} in {}",
            json::brief(other),
            row.name(),
        ))),
    }
}

pub(crate) fn rounds(row: &Row, key: &str) -> Result<Number, Error> {
    let rounds = number(row, key)?;
    if json::float(&rounds) >= 1.0 {
        return Ok(rounds);
    }
    Err(Error::new(format!("rounds must be at least 1, but `{key}` is {rounds} in {}", row.name())))
}
