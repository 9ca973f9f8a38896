//! The command line.

mod journal;
mod login;
mod qec;
mod run;
mod settings;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use serde_json::Value;
use sim_core::{Failure, MAX_REQUEST_BYTES, Toolset};

use self::terminal::{Complaint, print};
use crate::lab::Lab;
use crate::{files, http, mcp, site};

/// A quantum lab in which every number has a record that can be replayed.
///
/// With no command, serves the Composer and opens it.
#[derive(Parser)]
#[command(name = "ketlab", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: Serve,
    #[command(flatten)]
    settings: settings::Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the Composer on 127.0.0.1 and open it
    Serve(Serve),
    /// Serve the tools to an MCP client, over standard input and output
    Mcp {
        /// Offer only these toolsets; the journal's tools are always on
        #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Toolset::ALL.iter().map(|set| set.0)))]
        toolsets: Vec<String>,
        /// Leave out every tool that submits or cancels a job, and keep random draws off hardware
        #[arg(long)]
        read_only: bool,
    },
    /// Simulate an OpenQASM or cQASM file and draw its histogram
    Run(run::Run),
    /// Call any tool and print its result as JSON
    Call {
        #[arg(value_parser = PossibleValuesParser::new(sim_core::tools::TABLE.iter().map(|entry| entry.name)))]
        tool: String,
        /// The arguments as a JSON object, or - to read them from standard input
        #[arg(value_name = "JSON")]
        arguments: Option<String>,
    },
    /// Collect, combine or plot logical error rates
    #[command(subcommand)]
    Qec(qec::Command),
    /// List, show, verify or replay records
    #[command(subcommand)]
    Journal(journal::Command),
    /// Log in to a hardware service, by a code that you confirm in a browser
    Login(login::Login),
    /// Revoke and delete a login
    Logout(login::Place),
    /// Write the Composer as static files, for any file host
    ExportSite {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Args)]
struct Serve {
    /// The port to serve on; 0 picks a free one [default: 8642, or a free one if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Print the page's address without opening a browser
    #[arg(long)]
    no_open: bool,
}

pub fn main() -> ExitCode {
    let Cli { command, serve, settings } = Cli::parse();
    match execute(command.unwrap_or(Command::Serve(serve)), settings) {
        Ok(()) => ExitCode::SUCCESS,
        Err(complaint) => {
            complaint.show();
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command, settings: settings::Settings) -> Result<(), Complaint> {
    let lab = Arc::new(settings.open_lab()?);
    #[cfg(unix)]
    wind_down_on_signal(Arc::clone(&lab))?;
    match command {
        Command::Serve(options) => block_on(serve(lab, options))?,
        Command::Mcp { toolsets, read_only } => {
            lab.set_read_only(read_only);
            let served = block_on(mcp::serve(Arc::clone(&lab), &toolsets, read_only));
            lab.wind_down();
            served?;
        }
        Command::Run(options) => options.execute(&lab)?,
        Command::Call { tool, arguments } => {
            let arguments = parse_arguments(arguments)?;
            // An interrupted campaign still prints its partial result.
            let _busy = lab.busy();
            terminal::print_json(&terminal::call(&lab, &tool, arguments)?)?;
        }
        Command::Qec(command) => command.execute(&lab)?,
        Command::Journal(command) => command.execute(&lab)?,
        Command::Login(options) => options.execute(&lab)?,
        Command::Logout(place) => place.log_out(&lab)?,
        Command::ExportSite { folder } => {
            site::export(&folder)?;
            print(format_args!(
                "The Composer is in {}. Serve that folder from any file host.",
                folder.display()
            ))?;
        }
    }
    Ok(())
}

/// Lets campaigns record their shots before the process ends. A hang-up is left alone, for `nohup`.
#[cfg(unix)]
fn wind_down_on_signal(lab: Arc<Lab>) -> Result<(), Failure> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).map_err(Failure::internal)?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            lab.wind_down();
            std::process::exit(128 + signal);
        }
    });
    Ok(())
}

fn block_on(server: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
    // These threads only move messages. Tools run on blocking threads, and engines on Rayon's.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(Failure::internal)?;
    let result = runtime.block_on(server);
    // Nobody is left to hear the calls that still run.
    runtime.shutdown_background();
    result
}

async fn serve(lab: Arc<Lab>, options: Serve) -> Result<(), Failure> {
    let journal = lab.journal.root().display().to_string();
    let server = http::Server::bind(lab, options.port).await?;
    print(&server.url)?;
    anstream::eprintln!(
        "The Composer is at the address above, and the journal in {journal}. Ctrl+C stops ketlab."
    );
    if !options.no_open {
        let url = server.url.clone();
        tokio::task::spawn_blocking(move || {
            if let Err(error) = webbrowser::open(&url) {
                anstream::eprintln!("No browser opened ({error}); open the address yourself.");
            }
        });
    }
    server.run().await
}

fn parse_arguments(given: Option<String>) -> Result<Value, Failure> {
    let text = match given {
        None => return Ok(Value::Null),
        Some(dash) if dash == "-" => files::read_standard_input(MAX_REQUEST_BYTES as u64)?,
        Some(text) => text,
    };
    serde_json::from_str(&text).map_err(|error| {
        Failure::new(
            "invalid_json",
            format!("the arguments are not JSON: {error}; write them as '{{\"shots\": 100}}'"),
        )
    })
}
