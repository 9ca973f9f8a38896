//! This process as a host of the tools.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use sim_core::crew::Crew;
use sim_core::hardware::{Provider, Service};
use sim_core::random::{QuantumSource, Supply};
use sim_core::record::{Artifact, ArtifactName, Draft, RunId};
use sim_core::sim::Progress;
use sim_core::stats::Row;
use sim_core::{Ceilings, Failure, Host, InputFile, Machine, async_trait};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::checkpoint::Checkpoint;
use crate::journal::Journal;
use crate::providers::ibm::Ibm;
use crate::providers::qi::Qi;
use crate::providers::web::{self, Web};
use crate::random::{Anu, Tuna};
use crate::threads::Threads;
use crate::{files, png};

/// How long stopped calls get to record what they have, before the process ends.
const WIND_DOWN: Duration = Duration::from_secs(3);

/// What all calls share.
pub struct Lab {
    pub journal: Journal,
    ceilings: Ceilings,
    stopping: AtomicBool,
    running: AtomicUsize,
    read_only: AtomicBool,
    anu: Anu,
    tuna: Tuna,
}

/// Whether a caller may name files. One that comes over HTTP may not.
#[derive(Clone, Copy, PartialEq)]
pub enum Paths {
    Allowed,
    Refused,
}

/// While one exists, [`Lab::wind_down`] waits.
pub struct Busy<'a>(&'a AtomicUsize);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Lab {
    pub fn new(journal: Journal, ceilings: Ceilings) -> Self {
        Self {
            journal,
            ceilings,
            stopping: AtomicBool::new(false),
            running: AtomicUsize::new(0),
            read_only: AtomicBool::new(false),
            anu: Anu::from_environment(),
            tuna: Tuna::default(),
        }
    }

    pub fn ceilings(&self) -> &Ceilings {
        &self.ceilings
    }

    /// Keeps random draws from submitting jobs.
    pub fn set_read_only(&self, read_only: bool) {
        self.read_only.store(read_only, Ordering::Relaxed);
    }

    /// Runs a tool on this thread.
    pub fn call(
        &self,
        name: &str,
        arguments: Value,
        paths: Paths,
        progress: Progress,
    ) -> Result<Value, Failure> {
        self.call_saving(
            name,
            arguments,
            paths,
            progress,
            &mut Checkpoint::in_journal(&self.journal),
        )
    }

    /// As [`Self::call`], with a campaign's rows kept in `checkpoint` as they grow.
    pub fn call_saving(
        &self,
        name: &str,
        arguments: Value,
        paths: Paths,
        progress: Progress,
        checkpoint: &mut Checkpoint,
    ) -> Result<Value, Failure> {
        let _busy = self.busy();
        let progress =
            &|done, total| progress(done, total) && !self.stopping.load(Ordering::Relaxed);
        let checkpoint = RefCell::new(checkpoint);
        let save_rows = &|rows: &[Row]| checkpoint.borrow_mut().update(rows);
        let call = Call { lab: self, paths, progress, save_rows };
        let result = pollster::block_on(sim_core::call(&call, name, arguments))?;
        checkpoint.borrow_mut().close()?;
        Ok(result)
    }

    pub fn busy(&self) -> Busy<'_> {
        self.running.fetch_add(1, Ordering::SeqCst);
        Busy(&self.running)
    }

    /// Cancels every call, and waits while new tokens, queued jobs and campaigns' shots are saved.
    pub fn wind_down(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        web::finish_steps();
        let started = Instant::now();
        while self.running.load(Ordering::SeqCst) > 0 && started.elapsed() < WIND_DOWN {
            std::thread::sleep(Duration::from_millis(10));
        }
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

#[derive(Clone, Copy)]
pub struct Call<'a> {
    lab: &'a Lab,
    paths: Paths,
    pub progress: Progress<'a>,
    save_rows: &'a dyn Fn(&[Row]),
}

impl<'a> Call<'a> {
    /// The same call, with waits that end when `progress` says so.
    pub fn until(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }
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

    async fn crew(&self, workers: usize) -> Result<Box<dyn Crew>, Failure> {
        Ok(Box::new(Threads::start(workers.min(rayon::current_num_threads()))?))
    }

    fn show_rows(&self, rows: &[Row]) {
        (self.save_rows)(rows);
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

    fn provider(&self, service: Service) -> Result<Box<dyn Provider + '_>, Failure> {
        match service {
            Service::Ibm => Ok(Box::new(Ibm::new(self))),
            Service::Qi => Ok(Box::new(Qi::new(self))),
        }
    }

    async fn quantum_bytes(
        &self,
        source: QuantumSource,
        count: usize,
        go_on: Progress<'_>,
    ) -> Result<Supply, Failure> {
        let call = self.until(go_on);
        match source {
            QuantumSource::Anu => self.lab.anu.draw(count, Web::new("ANU", &call)),
            QuantumSource::Tuna if self.lab.read_only.load(Ordering::Relaxed) => {
                Err(Failure::new("read_only", "Tuna: it takes a job, and --read-only submits none"))
            }
            QuantumSource::Tuna => self.lab.tuna.draw(count, call),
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
