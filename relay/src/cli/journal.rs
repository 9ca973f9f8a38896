//! `ketlab journal`.

use clap::Subcommand;
use serde_json::json;
use sim_core::record::RunId;
use sim_core::tools::{JournalGet, JournalList, JournalReplay, Listing, Replay, Verdict};
use sim_core::{Failure, Tool};

use super::terminal::{call, print, print_json, typed};
use crate::lab::Lab;

#[derive(Subcommand)]
pub enum Command {
    /// List the newest records
    List {
        /// Only the records of this tool
        #[arg(long)]
        tool: Option<String>,
        /// The most records to list [default: 50]
        #[arg(long, value_name = "N")]
        limit: Option<u64>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a whole record as JSON
    Show { run_id: RunId },
    /// Check every record, chain and artifact; fails if any is damaged or missing
    Verify {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run a record again and compare; fails unless it is reproduced
    Replay {
        run_id: RunId,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn execute(self, lab: &Lab) -> Result<(), Failure> {
        match self {
            Self::List { tool, limit, json } => {
                let listing =
                    call(lab, JournalList::NAME, json!({ "tool": tool, "limit": limit }))?;
                if json { print_json(&listing) } else { list(&typed(listing)?) }
            }
            Self::Show { run_id } => {
                print_json(&call(lab, JournalGet::NAME, json!(JournalGet { run_id }))?)
            }
            Self::Verify { json } => verify(lab, json),
            Self::Replay { run_id, json } => replay(
                &typed(call(lab, JournalReplay::NAME, json!(JournalReplay { run_id }))?)?,
                json,
            ),
        }
    }
}

fn list(listing: &Listing) -> Result<(), Failure> {
    if listing.records.is_empty() {
        return print(format_args!("No such records in {}.", listing.journal));
    }
    listing.records.iter().try_for_each(|record| match (&record.tool, &record.error) {
        (Some(tool), _) => print(format_args!(
            "{}  {}  ok      {}",
            record.run_id,
            record.created_at,
            tool.escape_debug()
        )),
        (None, error) => print(format_args!(
            "{}  {:27}  failed  {}",
            record.run_id,
            "",
            error.as_deref().unwrap_or_default()
        )),
    })
}

fn verify(lab: &Lab, json: bool) -> Result<(), Failure> {
    let report = lab.journal.verify()?;
    let checked = format!(
        "{} records and {} artifacts in {}",
        report.records,
        report.artifacts,
        lab.journal.root().display()
    );
    if json {
        print_json(&report)?;
    } else if report.problems.is_empty() {
        print(format_args!("ok: {checked}"))?;
    } else {
        print(report.problems.join("\n"))?;
    }
    match report.problems.len() {
        0 => Ok(()),
        count => Err(Failure::new(
            "journal_damaged",
            format!("checked {checked}; problems found: {count}"),
        )),
    }
}

fn replay(replay: &Replay, json: bool) -> Result<(), Failure> {
    if json {
        print_json(replay)?;
    } else {
        print(format_args!(
            "{}: {}",
            replay.run_id,
            json!(replay.verdict).as_str().unwrap_or_default()
        ))?;
        for difference in &replay.differences {
            let field = difference.field.escape_debug();
            print(format_args!(
                "  {field}: recorded {}, now {}",
                difference.recorded, difference.replayed
            ))?;
        }
    }
    match replay.verdict {
        Verdict::Reproduced => Ok(()),
        _ => Err(Failure::new(
            "not_reproduced",
            format!("fields that differ: {}", replay.total_differences),
        )),
    }
}
