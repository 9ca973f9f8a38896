//! Rows arranged for a figure, with whatever the caller left open chosen from the rows.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fit::{REMEDY, points};
use crate::pool::{Label, Pool, gather, gather_by, names, varying};
use crate::{Error, Factor, Point, Row, Sweep, json};

/// Keys that are set in an experiment and never follow from another, in the order a legend names them.
const SETTINGS: [&str; 5] = ["d", "p", "decoder", "code", "noise_model"];
const MOST_VARYING_KEYS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RateAxes {
    /// If absent: `p` if that varies, else `d`, else another number, else the rows side by side.
    pub x: Option<String>,
    /// If absent: all else that differs, except what only follows x.
    pub group_by: Option<Vec<String>>,
    /// Gives rates per round.
    pub rounds_key: Option<String>,
    pub max_likelihood_factor: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Curves {
    /// With none, each curve is one point, and their x count from 1.
    pub x: Option<String>,
    pub factor: Factor,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug)]
pub struct Curve {
    /// Such as `d=5, pymatching`. Empty if nothing tells the rows apart.
    pub name: String,
    pub points: Vec<Point>,
}

pub fn curves(rows: &[Row], axes: &RateAxes) -> Result<Curves, Error> {
    let factor = axes.max_likelihood_factor.map(Factor::try_from).transpose()?.unwrap_or_default();
    let rows: Vec<&Row> = rows.iter().collect();
    let group_by = axes.group_by.as_deref().unwrap_or_default();
    let mut labels = varying(&rows);
    labels.sort_by_key(|label| setting(*label).unwrap_or(SETTINGS.len()));
    let x = axes.x.as_deref().or_else(|| choose_x(&rows, &labels, group_by));
    let rounds_key = axes.rounds_key.as_deref();
    let sweep =
        Sweep { group_by, x: x.unwrap_or_default(), rounds_key, x_is_distance: false, factor };

    let groups: Vec<(String, Vec<&Row>)> = if axes.group_by.is_some() {
        let groups = gather_by(rows, group_by)?.into_values();
        groups.map(|rows| Ok((name(rows[0].select(group_by)?), rows))).collect::<Result<_, _>>()?
    } else {
        let labels = choose_labels(&rows, labels, x)?;
        let key = |row| Ok(labels.iter().map(|label| identity(*label, row)).collect::<Vec<_>>());
        let fields =
            |row| labels.iter().filter_map(move |at| Some((at.name().into(), at.of(row)?)));
        let groups = gather(rows, key)?.into_values();
        groups.map(|rows| (name(fields(rows[0]).collect()), rows)).collect()
    };
    let mut pool = Pool::new(REMEDY);
    let curves = groups.into_iter().zip(1_u64..).map(|((name, rows), place)| {
        let points = match x {
            Some(_) => points(&rows, &sweep, &mut pool)?,
            None => vec![Point::new(&rows, place.into(), &sweep, &mut pool)?],
        };
        Ok(Curve { name, points })
    });
    Ok(Curves { x: x.map(str::to_owned), factor, curves: curves.collect::<Result<_, _>>()? })
}

fn setting(label: Label) -> Option<usize> {
    SETTINGS.iter().position(|&name| name == label.name())
}

fn identity(label: Label, row: &Row) -> Option<String> {
    label.of(row).map(json::identity)
}

fn choose_x<'a>(rows: &[&Row], varying: &[Label<'a>], group_by: &[String]) -> Option<&'a str> {
    let is_number = |key: &&str| rows.iter().all(|row| row.get(key).is_some_and(|x| x.is_number()));
    if varying.is_empty() {
        return ["p", "d"].into_iter().find(is_number).filter(|_| !rows.is_empty());
    }
    let free =
        varying.iter().map(|label| label.name()).filter(|key| !group_by.iter().any(|by| by == key));
    free.filter(is_number).min_by_key(|&key| key != "p")
}

/// The labels that tell series apart. Left out are those that add nothing to the ones before, and
/// those that change at every step of x, as rounds or a circuit's hash do.
fn choose_labels<'a>(
    rows: &[&Row],
    mut varying: Vec<Label<'a>>,
    x: Option<&'a str>,
) -> Result<Vec<Label<'a>>, Error> {
    if varying.len() > MOST_VARYING_KEYS {
        return Err(Error::new(format!(
            "the rows differ on more than {MOST_VARYING_KEYS} keys ({}); choose some with `group_by`",
            names(varying),
        )));
    }
    let x = x.map(Label::Metadata);
    varying.retain(|&label| Some(label) != x);
    // Each row's series is a number, and a label splits the series further.
    let split = |series: &[usize], label: Option<Label>| -> Vec<usize> {
        let mut seen = IndexSet::new();
        let keys =
            series.iter().zip(rows).map(|(n, row)| (n, label.and_then(|at| identity(at, row))));
        keys.map(|key| seen.insert_full(key).0).collect()
    };
    let mut series = vec![0; rows.len()];
    // Names of families come before numbers, and labels that give x away, such as a path, come last.
    varying.sort_by_cached_key(|&label| {
        let alone = split(&series, Some(label));
        let is_number = label.of(rows[0]).is_some_and(|value| value.is_number());
        setting(label).ok_or((split(&alone, x) == alone, is_number, alone.into_iter().max()))
    });
    varying.retain(|&label| {
        let (finer, places) = (split(&series, Some(label)), split(&series, x));
        let mut sizes = parts(&series, &finer).into_iter().zip(parts(&series, &places));
        let follows_x = setting(label).is_none()
            && split(&places, Some(label)) == places
            && sizes.all(|(n_values, n_places)| n_values == 1 || n_values == n_places);
        let is_needed = finer != series && !follows_x;
        if is_needed {
            series = finer;
        }
        is_needed
    });
    Ok(varying)
}

/// Into how many of the `finer` series each of the `series` falls.
fn parts(series: &[usize], finer: &[usize]) -> Vec<usize> {
    let pairs = Vec::from_iter(series.iter().zip(finer).collect::<BTreeSet<_>>());
    pairs.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).collect()
}

fn name(fields: json::Object) -> String {
    let parts = fields.into_iter().map(|(key, value)| match value {
        Value::String(text) if SETTINGS[2..].contains(&key.as_str()) => text,
        Value::String(text) => format!("{key}={text}"),
        other => format!("{key}={other}"),
    });
    parts.collect::<Vec<_>>().join(", ")
}
