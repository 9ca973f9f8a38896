//! This process as a host of the tools.

use std::sync::Arc;

use serde_json::Value;
use sim_core::record::{Artifact, ArtifactName, Draft, RunId};
use sim_core::sim::Progress;
use sim_core::{Ceilings, Failure, Host, InputFile, Machine, async_trait};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::journal::Journal;
use crate::{files, png};

/// What all calls share.
pub struct Lab {
    pub journal: Journal,
    pub ceilings: Ceilings,
}

/// Whether a caller may name files. One that comes over HTTP may not.
#[derive(Clone, Copy, PartialEq)]
pub enum Paths {
    Allowed,
    Refused,
}

impl Lab {
    /// Runs a tool on this thread.
    pub fn call(
        &self,
        name: &str,
        arguments: Value,
        paths: Paths,
        progress: Progress,
    ) -> Result<Value, Failure> {
        pollster::block_on(sim_core::call(&Call { lab: self, paths, progress }, name, arguments))
    }

    /// Does blocking work on a thread of its own, so that a server goes on answering.
    pub async fn spawn<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let lab = Arc::clone(self);
        tokio::task::spawn_blocking(move || work(&lab)).await.map_err(Failure::internal)?
    }
}

struct Call<'a> {
    lab: &'a Lab,
    paths: Paths,
    progress: Progress<'a>,
}

#[async_trait(?Send)]
impl Host for Call<'_> {
    fn machine(&self) -> Machine {
        let memory = memory();
        Machine {
            hostname: System::host_name().ok(),
            total_memory: memory.map(|(total, _)| total),
            available_memory: memory.map_or(u64::MAX, |(_, available)| available),
            threads: rayon::current_num_threads(),
        }
    }

    fn ceilings(&self) -> &Ceilings {
        &self.lab.ceilings
    }

    fn progress(&self) -> Progress<'_> {
        self.progress
    }

    fn journal_location(&self) -> String {
        self.lab.journal.root().display().to_string()
    }

    async fn run_ids(&self) -> Result<Vec<RunId>, Failure> {
        self.lab.journal.run_ids()
    }

    async fn stored_record(&self, run_id: &RunId) -> Result<Option<Vec<u8>>, Failure> {
        self.lab.journal.stored_record(run_id)
    }

    async fn append(&self, draft: &Draft) -> Result<RunId, Failure> {
        self.lab.journal.append(draft)
    }

    async fn read_file(&self, path: &str, max_bytes: u64) -> Result<InputFile, Failure> {
        match self.paths {
            Paths::Allowed => files::read(path, max_bytes),
            Paths::Refused => Err(Failure::no_files()),
        }
    }

    fn picture(&self, kind: &str, svg: String) -> Result<Artifact, Failure> {
        Ok(Artifact::new(kind, "png", png::render(&svg)?))
    }

    fn artifact_path(&self, name: &ArtifactName) -> String {
        self.lab.journal.artifact_path(name).display().to_string()
    }
}

/// Total and available bytes, where the system tells them.
fn memory() -> Option<(u64, u64)> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok()?;
    let (total, available) = (system.total_memory(), system.available_memory());
    // A container is killed at its own limit, however much the machine has free.
    Some(match system.cgroup_limits().filter(|container| container.total_memory < total) {
        Some(container) => (
            container.total_memory,
            available.min(container.total_memory.saturating_sub(container.rss)),
        ),
        None => (total, available),
    })
}
