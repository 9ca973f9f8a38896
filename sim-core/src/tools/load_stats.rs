use std::collections::{BTreeMap, BTreeSet};

use ketlab_stats::{self as stats, Counts, Merger, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::record::{FileHash, RunId, sha256};
use crate::{Ceiling, Context, Effect, Failure, Tool, Toolset};

const MAX_INPUTS: usize = 100;

/// Load raw counts from CSV files in sinter's format. Lines with one `strong_id` add up, within and
/// across files. Pass the `run_id` to `fit` or `compare`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadStats {
    /// The files to read.
    #[schemars(length(min = 1, max = MAX_INPUTS))]
    pub paths: Option<Vec<String>>,
    /// The files' contents, in place of `paths`.
    #[schemars(length(min = 1, max = MAX_INPUTS))]
    pub texts: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoadedStats {
    /// One for each task, in order of first appearance.
    pub rows: Vec<Row>,
    pub n_rows: usize,
    pub totals: Counts,
}

impl Tool for LoadStats {
    const NAME: &'static str = "load_stats";
    const TOOLSET: Toolset = Toolset::QEC;
    const EFFECT: Effect = Effect::Records;
    type Output = LoadedStats;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<LoadedStats, Failure> {
        let texts = self.read(cx).await?;
        let (ceilings, go_on) = (cx.host.ceilings(), cx.progress());
        let mut merger = Merger::default();
        for (done, (text, file)) in texts.iter().zip(&cx.manifest.input_files).enumerate() {
            if !go_on(done as u64, texts.len() as u64) {
                return Err(cx.stopped());
            }
            merger.add_csv(text).map_err(|error| {
                let line = error.line.unwrap_or(1);
                Failure::on_line("invalid_csv", Some(&file.path), line, &error.message, text)
            })?;
            ceilings.check(Ceiling::ROWS, "the number of rows", merger.n_rows() as f64)?;
        }
        let mut seen = BTreeMap::new();
        for (index, file) in cx.manifest.input_files.iter().enumerate() {
            let (first, name) = *seen.entry(&file.sha256).or_insert((index, &file.path));
            if first != index {
                cx.warnings.push(format!(
                    "{name} and {} have identical content, so their shots are counted twice, except \
                     in rows that name their seed.",
                    file.path,
                ));
            }
        }
        let rows = merger.finish(&mut cx.warnings)?;
        cx.manifest.parameters = json!({ "n_inputs": texts.len() });
        cx.manifest
            .notes
            .push("Raw counts, summed by strong_id and not checked against any circuit.".into());
        cx.manifest.add_units(&[("seconds", "seconds of sampling, summed over workers")]);
        describe_rows(cx, &rows);
        let totals = Counts::total(rows.iter().map(Row::counts))?;
        Ok(LoadedStats { n_rows: rows.len(), totals, rows })
    }
}

impl LoadStats {
    /// The texts, which replace the paths. Each gets its entry in the manifest's `input_files`.
    async fn read(&mut self, cx: &mut Context<'_>) -> Result<&[String], Failure> {
        let (name, inputs) = match (self.paths.take(), self.texts.take()) {
            (Some(paths), None) => ("paths", paths),
            (None, Some(texts)) => ("texts", texts),
            _ => return Err(Failure::argument("paths", "give either it or `texts`")),
        };
        if !(1..=MAX_INPUTS).contains(&inputs.len()) {
            let problem = format!("has {} entries; give 1 to {MAX_INPUTS}", inputs.len());
            return Err(Failure::argument(name, problem));
        }
        let ceilings = cx.host.ceilings();
        let (texts, mut total) = (self.texts.insert(Vec::new()), 0.0);
        for (index, input) in inputs.into_iter().enumerate() {
            let text = if name == "paths" {
                read_file(cx, input).await?
            } else {
                let path = format!("texts[{index}]");
                ceilings.check(
                    Ceiling::CSV_BYTES,
                    &format!("the size of {path}"),
                    input.len() as f64,
                )?;
                cx.manifest.input_files.push(FileHash { path, sha256: sha256(input.as_bytes()) });
                input
            };
            total += text.len() as f64;
            ceilings.check(Ceiling::TOTAL_CSV_BYTES, "the size of the inputs together", total)?;
            texts.push(text);
        }
        Ok(texts)
    }
}

/// A host knows only the number that a file is too large for, so the ceiling's name is added here.
async fn read_file(cx: &mut Context<'_>, path: String) -> Result<String, Failure> {
    let ceiling = Ceiling::CSV_BYTES;
    let limit = cx.host.ceilings().get(ceiling);
    cx.file(path, limit).await.map_err(|failure| {
        if failure.code != "too_large" {
            return failure;
        }
        let (name, flag, variable) = (ceiling.name, ceiling.flag(), ceiling.variable());
        let remedy = format!("start ketlab with a higher --{flag} (or {variable})");
        Failure::new("above_ceiling", format!("{failure}, the ceiling {name}; {remedy}"))
    })
}

impl From<stats::Error> for Failure {
    fn from(error: stats::Error) -> Self {
        Self::new("invalid_statistics", error.to_string())
    }
}

/// The rows of a record, which becomes a parent and passes on its circuits' hashes.
pub(super) async fn parent_rows(
    cx: &mut Context<'_>,
    argument: &str,
    run_id: &RunId,
) -> Result<Vec<Row>, Failure> {
    let record = cx.parent(run_id).await?;
    let Ok(rows) = Vec::<Row>::deserialize(&record.outputs["rows"]) else {
        let problem = format!(
            "{run_id} is a record of {}, which has no rows; give one of run_campaign or load_stats",
            record.tool,
        );
        return Err(Failure::argument(argument, problem));
    };
    cx.host.ceilings().check(Ceiling::ROWS, "the number of rows", rows.len() as f64)?;
    if record.outputs["partial"] == true {
        cx.warnings
            .push(format!("{run_id} is partial: it stopped before every task reached its limit."));
    }
    cx.manifest.circuit_sha256.extend(record.manifest.circuit_sha256);
    Ok(rows)
}

/// Gives the manifest the units of counts, and the hashes of the circuits that the rows name.
pub(super) fn describe_rows<'a>(cx: &mut Context, rows: impl IntoIterator<Item = &'a Row>) {
    let named =
        rows.into_iter().filter_map(|row| row.json_metadata.get("circuit_sha256")?.as_str());
    let mut hashes: BTreeSet<String> = named.map(str::to_owned).collect();
    hashes.extend(cx.manifest.circuit_sha256.drain(..));
    cx.manifest.circuit_sha256.extend(hashes);
    cx.manifest.add_units(&[
        ("shots", "shots taken"),
        ("errors", "kept shots with a mispredicted observable"),
        ("discards", "shots dropped by post-selection"),
    ]);
}
