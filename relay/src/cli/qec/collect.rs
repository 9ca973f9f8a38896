//! `ketlab qec collect`: a campaign from flags.

use clap::{ArgGroup, Args};
use serde_json::{Map, Value, json};
use sim_core::stim::Channels;
use sim_core::tools::{Campaign, RunCampaign, Termination};
use sim_core::{Ceiling, Failure, Recorded, Tool};

use super::{load, print_csv};
use crate::checkpoint::Checkpoint;
use crate::cli::terminal;
use crate::files;
use crate::lab::{Lab, Paths};

#[derive(Args)]
#[command(rename_all = "snake_case", group(ArgGroup::new("source").required(true).args(["circuits", "code"])))]
pub struct Collect {
    /// Stim files
    #[arg(long, num_args = 1.., value_name = "FILE")]
    circuits: Vec<String>,
    /// A generator in place of files, such as `surface_code:rotated_memory_z`
    #[arg(long, requires_all = ["distances", "physical_error_rates", "channels"])]
    code: Option<String>,
    /// The generator's code distances
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "D", conflicts_with = "circuits")]
    distances: Vec<u64>,
    /// The generator's values of p
    #[arg(long, short, alias = "physical-error-rates", num_args = 1.., value_delimiter = ',', value_name = "P", conflicts_with = "circuits")]
    physical_error_rates: Vec<f64>,
    /// The generator's channels, each at p times its multiplier; `all` is all four at p
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "NAME[=MULTIPLIER]", conflicts_with = "circuits")]
    channels: Vec<String>,
    /// The generator's rounds; with files, a label
    #[arg(long, value_name = "N")]
    rounds: u64,
    /// A label for the noise
    #[arg(long, alias = "noise-model", value_name = "NAME")]
    noise_model: String,
    /// pymatching, pymatching-correlated or vacuous
    #[arg(long, required = true, num_args = 1.., value_delimiter = ',', value_name = "NAME")]
    decoders: Vec<String>,
    /// A task ends at this many shots
    #[arg(long, alias = "max-shots", value_name = "N", value_parser = count)]
    max_shots: u64,
    /// A task ends at this many logical errors
    #[arg(long, alias = "max-errors", value_name = "N", value_parser = count)]
    max_errors: u64,
    /// The campaign ends after this long, and keeps its shots
    #[arg(long, alias = "max-seconds", value_name = "SECONDS")]
    max_seconds: f64,
    /// Refuse more tasks than this [default: the ceiling]
    #[arg(long, alias = "max-tasks", value_name = "N")]
    max_tasks: Option<u64>,
    /// Worker threads, or auto; they never change a count
    #[arg(long, alias = "num_workers", value_name = "N", default_value = "1")]
    processes: String,
    /// Fixes the shots [default: drawn, and shown]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Let matching ignore mechanisms that cannot be split into edges
    #[arg(long, alias = "drop-hyperedges")]
    drop_hyperedges: bool,
    /// Add the rows to this CSV file as they grow. What it already has counts toward the limits
    #[arg(long, alias = "save-resume-filepath", value_name = "CSV")]
    save_resume_filepath: Option<String>,
    /// More CSV files whose rows count toward the limits
    #[arg(long, alias = "existing-data-filepaths", num_args = 1.., value_name = "CSV")]
    existing_data_filepaths: Vec<String>,
    /// Show no progress bar
    #[arg(long)]
    quiet: bool,
    /// Print the tool's whole result as JSON, in place of CSV
    #[arg(long)]
    json: bool,
}

/// Takes `1_000_000`, as sinter does.
fn count(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.replace('_', "").parse()
}

impl Collect {
    pub fn execute(self, lab: &Lab) -> Result<(), Failure> {
        // An interrupted campaign still prints its rows.
        let _busy = lab.busy();
        let mut request = self.request(lab)?;
        let mut existing = self.existing_data_filepaths;
        if let Some(path) = &self.save_resume_filepath
            && std::fs::metadata(path).is_ok_and(|file| file.len() > 0)
            && !existing.contains(path)
        {
            existing.push(path.clone());
        }
        if !existing.is_empty() {
            request["extend_run_id"] = json!(load(lab, &existing)?.run_id);
        }
        let mut checkpoint = match &self.save_resume_filepath {
            Some(path) => Checkpoint::resuming(path.as_ref())?,
            None => Checkpoint::in_journal(&lab.journal),
        };
        let result = terminal::with_progress_bar(|bar| {
            let progress = |done, total| self.quiet || bar(done, total);
            lab.call_saving(
                RunCampaign::NAME,
                json!({ "request": request }),
                Paths::Allowed,
                &progress,
                &mut checkpoint,
            )
        })?;
        if self.json {
            terminal::print_json(&result)?;
        }
        let Recorded::<Campaign> { output: campaign, warnings, run_id, .. } =
            terminal::typed(result)?;
        if !self.json {
            print_csv(&campaign.rows)?;
        }
        terminal::warn(&warnings);
        anstream::eprintln!("Seed {}, recorded as {run_id}", campaign.seed);
        match campaign.terminated_by {
            Termination::Completed => {}
            Termination::MaxSeconds => {
                terminal::warn(&["stopped at --max_seconds; the record is partial".to_owned()]);
            }
            Termination::Cancelled => {
                return Err(Failure::new(
                    "cancelled",
                    "interrupted; the shots so far are in a partial record",
                ));
            }
        }
        Ok(())
    }

    fn request(&self, lab: &Lab) -> Result<Value, Failure> {
        let mut source = if let Some(code) = &self.code {
            json!({
                "kind": "generator",
                "code": code,
                "distances": self.distances,
                "physical_error_rates": self.physical_error_rates,
                "noise_model": { "channels": self.channels()? },
            })
        } else {
            let paths: Vec<_> = self.circuits.iter().map(|path| files::follow_link(path)).collect();
            json!({ "kind": "stim_paths", "paths": paths })
        };
        source["rounds"] = json!(self.rounds);
        source["noise_model"]["name"] = json!(self.noise_model);
        let workers = match self.processes.as_str() {
            "auto" => lab.ceilings().get(Ceiling::WORKERS),
            number => number
                .parse()
                .map_err(|_| Failure::argument("--processes", "must be a number or auto"))?,
        };
        Ok(json!({
            "source": source,
            "decoders": self.decoders,
            "max_shots": self.max_shots,
            "max_errors": self.max_errors,
            "max_seconds": self.max_seconds,
            "max_tasks": self.max_tasks.unwrap_or(lab.ceilings().get(Ceiling::TASKS)),
            "num_workers": workers,
            "seed": self.seed,
            "drop_hyperedges": self.drop_hyperedges,
        }))
    }

    fn channels(&self) -> Result<Map<String, Value>, Failure> {
        let mut channels = Map::new();
        for given in &self.channels {
            let (name, multiplier) = given.split_once('=').unwrap_or((given, "1"));
            let multiplier = multiplier.parse().ok().and_then(serde_json::Number::from_f64);
            let multiplier = multiplier.ok_or_else(|| {
                Failure::argument("--channels", format!("`{given}` is not NAME=NUMBER"))
            })?;
            let all = Channels::default().named().map(|(name, _)| name);
            let names = if name == "all" { &all[..] } else { &[name] };
            channels
                .extend(names.iter().map(|name| ((*name).to_owned(), multiplier.clone().into())));
        }
        Ok(channels)
    }
}
