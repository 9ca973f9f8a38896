//! What a door gives the tools: storage, files, memory and a way to report progress.

use async_trait::async_trait;
use ketlab_sim::Progress;
use ketlab_stats::Row;

use crate::crew::Crew;
use crate::hardware::{Provider, Service};
use crate::random::{QuantumSource, Supply};
use crate::record::{Artifact, ArtifactName, Draft, RunId};
use crate::{Ceilings, Failure};

/// The methods are asynchronous because a browser's storage is. Tools await them before and after
/// they compute, so the engines see only plain values.
#[async_trait(?Send)]
pub trait Host {
    fn machine(&self) -> Machine;

    fn ceilings(&self) -> &Ceilings;

    /// Hears `(done, total)` many times a second, from any thread, and answers whether to go on.
    fn progress(&self) -> Progress<'_>;

    /// Starts at most `workers` workers for a campaign, and at least one.
    async fn crew(&self, workers: usize) -> Result<Box<dyn Crew>, Failure>;

    /// Hears a campaign's own rows so far, a few times a second and at its end.
    fn show_rows(&self, rows: &[Row]);

    /// Where the journal is, for people to read.
    fn journal_location(&self) -> String;

    /// The id of every stored record, in any order.
    async fn run_ids(&self) -> Result<Vec<RunId>, Failure>;

    /// A record as it is stored, unchecked.
    async fn stored_record(&self, run_id: &RunId) -> Result<Option<Vec<u8>>, Failure>;

    /// Seals the draft as this writer's next record, and returns once that is durable.
    async fn append(&self, draft: &Draft) -> Result<RunId, Failure>;

    /// Reads a file that the caller named. Only MCP and the command line allow it. A file of more
    /// than `max_bytes` fails with the code `too_large`.
    async fn read_file(&self, _path: &str, _max_bytes: u64) -> Result<InputFile, Failure> {
        Err(Failure::no_files())
    }

    /// A hardware service. Only the relay reaches one, and no login is read until a request needs it.
    fn provider(&self, service: Service) -> Result<Box<dyn Provider + '_>, Failure> {
        Err(Failure::no_relay(service.name()))
    }

    /// Exactly `count` bytes from one source. A failure uses up none. Waits end when `go_on` says so.
    async fn quantum_bytes(
        &self,
        source: QuantumSource,
        _count: usize,
        _go_on: Progress<'_>,
    ) -> Result<Supply, Failure> {
        Err(Failure::no_relay(match source {
            QuantumSource::Anu => "ANU",
            QuantumSource::Tuna => "a Tuna chip",
        }))
    }

    /// Turns a figure into the file that this door's callers can view.
    fn picture(&self, kind: &str, svg: String) -> Result<Artifact, Failure> {
        Ok(Artifact::new(kind, "svg", svg.into_bytes()))
    }

    /// Where a caller finds an artifact once its record is stored.
    fn artifact_path(&self, name: &ArtifactName) -> String {
        format!("artifacts/{name}")
    }
}

/// Memory is in bytes. What a browser cannot know is `None`.
#[derive(Clone, Debug)]
pub struct Machine {
    pub hostname: Option<String>,
    pub total_memory: Option<u64>,
    /// What is free now; in a browser, what the worker can address.
    pub available_memory: u64,
    pub threads: usize,
}

#[derive(Clone, Debug)]
pub struct InputFile {
    pub bytes: Vec<u8>,
    pub text: String,
}
