//! What a tool works with during one call: its inputs, its deadline and its record so far.

use ketlab_circuit::{self as circuit, Circuit, Parsed};
use ketlab_sim::{self as sim, Backend, MemoryNeed, Options, Run};
use ketlab_stats::Row;
use web_time::Instant;

use crate::bounded::MAX_EXACT;
use crate::memory::Grant;
use crate::record::{Artifact, FileHash, Manifest, Record, RunId, sha256};
use crate::{Bounded, Ceiling, Failure, Host, Seed, entropy, memory};

/// A result lists this many of a reader's warnings, and counts the rest.
const MAX_SOURCE_WARNINGS: usize = 20;

pub struct Context<'a> {
    pub host: &'a dyn Host,
    pub manifest: Manifest,
    pub warnings: Vec<String>,
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) parents: Vec<RunId>,
    /// See [`crate::record::Draft::filed_under`].
    pub(crate) filed_under: Option<String>,
    /// Fields of the result that go to the caller but not into the record.
    pub(crate) withheld: Vec<&'static str>,
    /// What this call has done that cannot be taken back. If its record is lost, the error tells it.
    pub(crate) deeds: Vec<String>,
    /// False in a preview or a replay, which neither reads nor writes a file.
    recording: bool,
    started: Instant,
    max_seconds: f64,
}

impl<'a> Context<'a> {
    pub(crate) fn new(host: &'a dyn Host, tool: &str, recording: bool) -> Self {
        Self {
            host,
            manifest: Manifest::new(tool),
            warnings: Vec::new(),
            artifacts: Vec::new(),
            parents: Vec::new(),
            filed_under: None,
            withheld: Vec::new(),
            deeds: Vec::new(),
            recording,
            started: Instant::now(),
            max_seconds: host.ceilings().get(Ceiling::SECONDS) as f64,
        }
    }

    /// For a step of this call that has a record of its own and the same deadline.
    pub(crate) fn for_step(&self, tool: &str) -> Self {
        let Self { host, recording, started, max_seconds, .. } = *self;
        Self { started, max_seconds, ..Self::new(host, tool, recording) }
    }

    /// The caller's seed, or a fresh one that is written back for the rerun.
    pub fn seed(seed: &mut Option<Seed>) -> Result<u64, Failure> {
        let value =
            seed.map_or_else(|| entropy().map(|bits| bits & MAX_EXACT), |seed| Ok(seed.0))?;
        *seed = Some(Bounded(value));
        Ok(value)
    }

    /// Applies the caller's time limit in place of the ceiling.
    pub fn limit_seconds(&mut self, max_seconds: Option<f64>) -> Result<(), Failure> {
        let Some(seconds) = max_seconds else { return Ok(()) };
        if seconds <= 0.0 {
            return Err(Failure::argument("max_seconds", format!("{seconds} is not above 0")));
        }
        self.host.ceilings().check(Ceiling::SECONDS, "max_seconds", seconds)?;
        self.max_seconds = seconds;
        Ok(())
    }

    /// A record from the journal, its hash checked.
    pub async fn record(&self, run_id: &RunId) -> Result<Record, Failure> {
        let Some(stored) = self.host.stored_record(run_id).await? else {
            let location = self.host.journal_location();
            let message =
                format!("no record {run_id} in {location}; journal_list shows what is there");
            return Err(Failure::new("record_missing", message));
        };
        Record::open(run_id, &stored)
    }

    /// The newest record that was filed under `key` and that `fits`. Keys may share a hash.
    pub(crate) async fn filed_record(
        &self,
        key: &str,
        fits: impl Fn(&Record) -> bool,
    ) -> Result<Option<Record>, Failure> {
        for run_id in RunId::filed_under(self.host.run_ids().await?, key) {
            let record = self.record(&run_id).await?;
            if fits(&record) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Refuses, in a replay or a preview, a step that cannot be repeated or taken back.
    pub(crate) fn only_once(&self, step: &str) -> Result<(), Failure> {
        if self.recording {
            return Ok(());
        }
        Err(Failure::new("not_replayable", format!("this cannot be replayed: it would {step}")))
    }

    /// The text given as argument `name` or by `path`. A file's text replaces its path in the
    /// request, so that a rerun never depends on what the path holds later.
    pub async fn text<'t>(
        &mut self,
        name: &str,
        text: &'t mut Option<String>,
        path: &mut Option<String>,
        max_bytes: u64,
    ) -> Result<&'t str, Failure> {
        match (text, path.take()) {
            (Some(text), None) => Ok(text),
            (None, None) => {
                Err(Failure::argument(name, "missing; give the text, or a file as `path`"))
            }
            (Some(_), Some(_)) => Err(Failure::argument(name, "give it or `path`, not both")),
            (text @ None, Some(path)) => Ok(text.insert(self.file(path, max_bytes).await?)),
        }
    }

    /// A file's text. Its bytes become an artifact, and the manifest gets their hash.
    pub async fn file(&mut self, path: String, max_bytes: u64) -> Result<String, Failure> {
        if !self.recording {
            return Err(Failure::no_files());
        }
        let file = self.host.read_file(&path, max_bytes).await?;
        self.manifest.input_files.push(FileHash { path, sha256: sha256(&file.bytes) });
        self.artifacts.push(Artifact::new("input", "txt", file.bytes));
        Ok(file.text)
    }

    /// Keeps a file with this call's record.
    pub fn keep(&mut self, artifact: Artifact) -> FileHash {
        let path = self.host.artifact_path(&artifact.name);
        let kept = FileHash { path, sha256: sha256(&artifact.bytes) };
        self.artifacts.push(artifact);
        kept
    }

    /// A record that this call computes from, which becomes its parent.
    pub async fn parent(&mut self, run_id: &RunId) -> Result<Record, Failure> {
        self.add_parent(run_id);
        self.record(run_id).await
    }

    pub(crate) fn add_parent(&mut self, run_id: &RunId) {
        if !self.parents.contains(run_id) {
            self.parents.push(run_id.clone());
        }
    }

    /// Reads a circuit in any language, given as for [`Self::text`], and returns its source too.
    pub async fn circuit<'t>(
        &mut self,
        name: &str,
        text: &'t mut Option<String>,
        path: &mut Option<String>,
    ) -> Result<(Parsed, &'t str), Failure> {
        let source = self.text(name, text, path, circuit::limits::MAX_SOURCE_BYTES as u64).await?;
        let parsed = circuit::read(source).map_err(|fault| Failure::in_source(&fault, source))?;
        let (shown, rest) =
            parsed.warnings.split_at(parsed.warnings.len().min(MAX_SOURCE_WARNINGS));
        self.warnings
            .extend(shown.iter().map(|warning| Failure::in_source(warning, source).message));
        if !rest.is_empty() {
            self.warnings.push(format!("The circuit has {} more warnings.", rest.len()));
        }
        self.manifest.circuit_sha256.push(sha256(source.as_bytes()));
        Ok((parsed, source))
    }

    /// Runs a circuit within the shot ceiling, the memory budget and the deadline. The budget sets
    /// `options.memory_limit`.
    pub fn simulate(
        &self,
        circuit: &Circuit,
        source: &str,
        mut options: Options,
    ) -> Result<Run, Failure> {
        self.host.ceilings().check(Ceiling::SHOTS, "the number of shots", options.shots as f64)?;
        options.backend = self.choose_backend(circuit, &options);
        let grant = self.reserve(&sim::memory_need(circuit, &options))?;
        options.memory_limit = grant.limit;
        sim::run(circuit, &options, &self.progress())
            .map_err(|error| self.sim_failure(error, source))
    }

    /// The backend that `options` names or, for `auto`, that suits the process's memory budget.
    pub(crate) fn choose_backend(&self, circuit: &Circuit, options: &Options) -> Backend {
        if options.backend != Backend::Auto {
            return options.backend;
        }
        sim::choose_backend(
            circuit,
            &Options { memory_limit: self.most_memory(), ..options.clone() },
        )
    }

    /// The bytes that this call could be given, which decide what `auto` stands for.
    pub(crate) fn most_memory(&self) -> u64 {
        memory::BUDGET.total(|| memory::usable(self.host))
    }

    pub(crate) fn sim_failure(&self, error: sim::Error, source: &str) -> Failure {
        match error {
            sim::Error::Stopped => self.stopped(),
            sim::Error::Circuit(fault) => Failure::in_source(&fault, source),
            sim::Error::Unsupported(message) => Failure::new("unsupported", message),
            sim::Error::TooEntangled { .. } => Failure::new("too_entangled", error.to_string()),
            other => Failure::new("too_large", other.to_string()),
        }
    }

    /// Waits for memory in the process's budget.
    pub(crate) fn reserve(&self, need: &MemoryNeed) -> Result<Grant<'static>, Failure> {
        let go_on = self.progress();
        let grant = memory::BUDGET.reserve(need, || memory::usable(self.host), || go_on(0, 0));
        grant.ok_or_else(|| self.stopped())
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.recording
    }

    /// Passes a campaign's rows so far to the host, unless they only repeat a record.
    pub(crate) fn show_rows(&self, rows: &[Row]) {
        if self.recording {
            self.host.show_rows(rows);
        }
    }

    /// How much of the time limit has passed, as a share.
    pub(crate) fn share_of_time(&self) -> f64 {
        self.started.elapsed().as_secs_f64() / self.max_seconds
    }

    /// Keeps a figure as an artifact of this call's record, and gives its path.
    pub fn picture(&mut self, kind: &str, svg: String) -> Result<Option<String>, Failure> {
        if !self.recording {
            return Ok(None);
        }
        Ok(Some(self.keep(self.host.picture(kind, svg)?).path))
    }

    /// The host's progress callback, which also says "stop" at the deadline.
    pub(crate) fn progress(&self) -> impl Fn(u64, u64) -> bool + Sync + use<'a> {
        let (report, started, max_seconds) = (self.host.progress(), self.started, self.max_seconds);
        move |done, total| report(done, total) && started.elapsed().as_secs_f64() < max_seconds
    }

    /// The failure for work that [`Self::progress`] stopped.
    pub(crate) fn stopped(&self) -> Failure {
        if self.share_of_time() < 1.0 {
            return Failure::new("cancelled", "the call was cancelled");
        }
        let message = format!(
            "stopped at max_seconds = {}; ask for less work, or allow more time with `max_seconds` \
             and, above its ceiling, --{}",
            self.max_seconds,
            Ceiling::SECONDS.flag(),
        );
        Failure::new("out_of_time", message)
    }
}
