//! The options that every command takes.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use sim_core::{Ceiling, Ceilings, Failure};

use crate::files;
use crate::journal::Journal;
use crate::lab::Lab;

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// The journal's folder
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "KETLAB_JOURNAL",
        default_value = "~/.ketlab/journal"
    )]
    journal: PathBuf,
    /// Threads for simulation; they never change a result [default: one for each core]
    #[arg(long, global = true, value_name = "N", env = "KETLAB_THREADS")]
    threads: Option<NonZeroU16>,
    #[command(flatten)]
    ceilings: CeilingFlags,
}

impl Settings {
    pub fn open_lab(self) -> Result<Lab, Failure> {
        if let Some(threads) = self.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().into());
            pool.build_global().map_err(|error| {
                Failure::new("threads", format!("--threads {threads}: {error}"))
            })?;
        }
        Ok(Lab::new(Journal::new(&files::expand_home(&self.journal))?, self.ceilings.0))
    }
}

/// One flag for each entry of [`Ceiling::ALL`].
struct CeilingFlags(Ceilings);

impl Args for CeilingFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Ceiling::ALL.iter().map(|ceiling| {
            Arg::new(ceiling.flag())
                .long(ceiling.flag())
                .env(ceiling.variable())
                .default_value(ceiling.default.to_string())
                .value_parser(value_parser!(u64).range(1..))
                .value_name("N")
                .help(ceiling.help)
                .global(true)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for CeilingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let value = |ceiling: &Ceiling| Some((*ceiling, *matches.get_one(&ceiling.flag())?));
        Ok(Self(Ceiling::ALL.iter().filter_map(value).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
