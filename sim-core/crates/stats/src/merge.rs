//! Adding up the rows of one task, without counting a replayed shot twice.
//!
//! A seeded run always takes the first shots of its seed's stream. So of two runs of one task with one
//! seed, the longer holds every shot of the shorter.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::error::listed;
use crate::{Error, Row, json, sinter};

/// Sums rows by `strong_id`, in order of first appearance.
pub fn merge(
    rows: impl IntoIterator<Item = Row>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Row>, Error> {
    let mut merger = Merger::default();
    rows.into_iter().try_for_each(|row| merger.add(row))?;
    merger.finish(warnings)
}

/// [`merge`] for rows that come from several places.
#[derive(Debug, Default)]
pub struct Merger {
    /// By `strong_id`. A row with none is known by its decoder and metadata, in the second place.
    tasks: IndexMap<(String, String), Task>,
}

#[derive(Debug)]
struct Task {
    /// The task's labels, and the sum of its rows that name no seed.
    sum: Row,
    /// The numbers of the others. They wait until all are known, so that their order cannot matter.
    seeded: Vec<Row>,
}

impl Merger {
    pub fn add(&mut self, mut row: Row) -> Result<(), Error> {
        use std::mem::take;
        row.check()?;
        let (decoder, strong_id) = (take(&mut row.decoder), take(&mut row.strong_id));
        let json_metadata = take(&mut row.json_metadata);
        let labels = match strong_id.as_str() {
            "" => json::identity(json_metadata.clone()) + &decoder,
            _ => String::new(),
        };
        let task = match self.tasks.entry((strong_id.clone(), labels)) {
            Entry::Vacant(entry) => {
                let sum = Row { decoder, strong_id, json_metadata, ..Row::default() };
                entry.insert(Task { sum, seeded: Vec::new() })
            }
            Entry::Occupied(entry) => {
                let task = entry.into_mut();
                if task.sum.decoder != decoder {
                    return Err(conflict("decoder"));
                }
                if !json::same_fields(&task.sum.json_metadata, &json_metadata) {
                    return Err(conflict("json_metadata"));
                }
                task
            }
        };
        if row.seeds().next().is_none() {
            return task.sum.add(&row);
        }
        task.seeded.push(row);
        Ok(())
    }

    /// Adds every line of a text in sinter's CSV format.
    pub fn add_csv(&mut self, text: &str) -> Result<(), Error> {
        sinter::read_rows(text, |row| self.add(row))
    }

    /// How many rows [`Self::finish`] would give.
    pub fn n_rows(&self) -> usize {
        self.tasks.len()
    }

    pub fn finish(self, warnings: &mut Vec<String>) -> Result<Vec<Row>, Error> {
        let mut replays = Replays::default();
        let mut rows = Vec::with_capacity(self.tasks.len());
        for Task { mut sum, seeded } in self.tasks.into_values() {
            replays.sift(&seeded)?.into_iter().try_for_each(|row| sum.add(row))?;
            rows.push(sum);
        }
        warnings.extend(replays.warning());
        Ok(rows)
    }
}

fn conflict(column: &str) -> Error {
    Error::new(format!(
        "an earlier row has the same `strong_id` but a different `{column}`; an id stands for one \
         task, so correct the row or give it an id of its own"
    ))
}

/// The rows left out so far because others hold their shots.
#[derive(Default)]
pub(crate) struct Replays {
    n_rows: usize,
    seeds: BTreeSet<u64>,
}

impl Replays {
    /// Those of one task's rows that hold each shot once.
    pub fn sift<'a>(
        &mut self,
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> Result<Vec<&'a Row>, Error> {
        let seeded_shots =
            |row: &Row| row.seeds().map(|(_, shots)| u128::from(shots)).sum::<u128>();
        let mut rows: Vec<&Row> = rows.into_iter().collect();
        rows.sort_by_cached_key(|row| Reverse((seeded_shots(row), row.shots)));
        let mut kept: Vec<&Row> = Vec::new();
        // For each seed, the kept row that has it and that row's shots from it.
        let mut holders = BTreeMap::new();
        for row in rows {
            let shared = row.seeds().find_map(|(seed, _)| Some((seed, *holders.get(&seed)?)));
            let Some((seed, (holder, _))) = shared else {
                holders.extend(row.seeds().map(|(seed, shots)| (seed, (kept.len(), shots))));
                kept.push(row);
                continue;
            };
            let covered = row.seeds().all(|(seed, shots)| {
                holders.get(&seed).is_some_and(|&(index, held)| index == holder && held >= shots)
            });
            let has_other_shots =
                u128::from(row.shots) > seeded_shots(row) && row.counts() != kept[holder].counts();
            if !covered || has_other_shots {
                return Err(Error::new(format!(
                    "two rows of one task share shots from seed {seed}, and each has shots that the \
                     other lacks, so their sum would count some twice; leave one out, or give the \
                     runs that they were summed from"
                )));
            }
            self.n_rows += 1;
            self.seeds.extend(row.seeds().map(|(seed, _)| seed));
        }
        Ok(kept)
    }

    pub fn warning(&self) -> Option<String> {
        (self.n_rows > 0).then(|| {
            format!(
                "Replayed shots were counted once: {} row(s) only repeat shots that another row of \
                 the same task took from seed {}. Run with another seed to get new shots.",
                self.n_rows,
                listed(&self.seeds),
            )
        })
    }
}
