//! `ketlab qec`. A flag that means what sinter's does has sinter's name.

mod collect;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Deserialize;
use serde_json::json;
use sim_core::plot::Theme;
use sim_core::record::RunId;
use sim_core::stats::{self, Row};
use sim_core::tools::{JournalGet, LoadStats};
use sim_core::{Failure, RateAxes, Recorded, Tool};

use super::terminal::{self, print};
use crate::lab::Lab;
use crate::{files, png};

#[derive(Subcommand)]
pub enum Command {
    /// Sample and decode circuits, and print the counts as sinter CSV
    Collect(Box<collect::Collect>),
    /// Merge sinter CSV files, and print the result
    Combine {
        #[arg(required = true, value_name = "CSV")]
        paths: Vec<String>,
    },
    /// Draw logical error rates with their likelihood regions
    Plot(Plot),
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct Plot {
    /// sinter CSV files
    #[arg(long = "in", num_args = 1.., value_name = "CSV", required_unless_present = "run_id")]
    paths: Vec<String>,
    /// A record with rows, in place of files
    #[arg(long, alias = "run-id", conflicts_with = "paths")]
    run_id: Option<RunId>,
    /// The picture to write: .png or .svg
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The metadata key along the x axis [default: p if it varies, else d]
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// The keys that tell curves apart [default: all others that differ]
    #[arg(long, alias = "group-by", num_args = 1.., value_delimiter = ',', value_name = "KEY")]
    group_by: Option<Vec<String>>,
    /// Plot rates per round, with the rounds from this key [default: per shot]
    #[arg(long, alias = "rounds-key", value_name = "KEY")]
    rounds_key: Option<String>,
    /// The bands hold every rate within this factor of the best likelihood [default: 1000]
    #[arg(long, value_name = "FACTOR")]
    highlight_max_likelihood_factor: Option<f64>,
}

/// The part that all results with rows share.
#[derive(Deserialize)]
struct Rows {
    rows: Vec<Row>,
}

impl Command {
    pub fn execute(self, lab: &Lab) -> Result<(), Failure> {
        match self {
            Self::Collect(collect) => collect.execute(lab),
            Self::Combine { paths } => print_csv(&load(lab, &paths)?.output.rows),
            Self::Plot(plot) => plot.execute(lab),
        }
    }
}

fn load(lab: &Lab, paths: &[String]) -> Result<Recorded<Rows>, Failure> {
    let paths: Vec<_> = paths.iter().map(|path| files::follow_link(path)).collect();
    let loaded: Recorded<Rows> =
        terminal::typed(terminal::call(lab, LoadStats::NAME, json!({ "paths": paths }))?)?;
    terminal::warn(&loaded.warnings);
    anstream::eprintln!("Loaded {} rows, recorded as {}", loaded.output.rows.len(), loaded.run_id);
    Ok(loaded)
}

fn print_csv(rows: &[Row]) -> Result<(), Failure> {
    print(stats::write_csv(rows).trim_end_matches('\n'))
}

impl Plot {
    fn execute(self, lab: &Lab) -> Result<(), Failure> {
        let extension =
            self.out.extension().map(std::ffi::OsStr::to_ascii_lowercase).unwrap_or_default();
        if extension != "png" && extension != "svg" {
            return Err(Failure::argument("--out", "the file's name must end in .png or .svg"));
        }
        let Rows { rows } = match self.run_id {
            None => load(lab, &self.paths)?.output,
            Some(run_id) => {
                let mut record =
                    terminal::call(lab, JournalGet::NAME, json!({ "run_id": run_id }))?;
                serde_json::from_value(record["outputs"].take()).map_err(|_| {
                    Failure::argument("--run_id", format!("record {run_id} has no rows"))
                })?
            }
        };
        let axes = RateAxes {
            x: self.x,
            group_by: self.group_by,
            rounds_key: self.rounds_key,
            max_likelihood_factor: self.highlight_max_likelihood_factor,
        };
        let svg = sim_core::rate_figure(&rows, &axes, Theme::Light)?;
        let bytes = if extension == "png" { png::render(&svg)? } else { svg.into_bytes() };
        std::fs::write(&self.out, bytes).map_err(|error| {
            Failure::new("unwritable_file", format!("cannot write {}: {error}", self.out.display()))
        })
    }
}
