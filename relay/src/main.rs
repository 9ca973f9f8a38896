//! The relay: ketlab's command line, MCP server and HTTP server, and the journal on disk.
//!
//! Each door only translates. Arguments are checked, and results computed, in `sim_core`.

mod checkpoint;
mod cli;
mod files;
mod http;
mod journal;
mod lab;
mod mcp;
mod png;
mod providers;
mod random;
mod site;
mod threads;

fn main() -> std::process::ExitCode {
    cli::main()
}
