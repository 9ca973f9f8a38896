//! The journal on disk. Any number of processes may share one, with no lock between them.
//!
//! A file is written under `tmp/`, synced, and only then linked into `runs/` or `artifacts/`, so a
//! killed writer leaves a whole record or none. Artifacts go first: a record never names a file that
//! is not there yet.

mod verify;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sim_core::Failure;
use sim_core::record::{Artifact, ArtifactName, Draft, Link, RunId, Writer};
use tempfile::NamedTempFile;

use crate::files::sync_folder;

const RUNS: &str = "runs";
const ARTIFACTS: &str = "artifacts";
const STAGING: &str = "tmp";
/// One line for each record stored. A chain cannot show that its last record is gone; this can.
const LEDGER: &str = "ledger.txt";

pub struct Journal {
    root: PathBuf,
    /// This process's place in its chain.
    writer: Mutex<Writer>,
}

impl Journal {
    /// Touches nothing on disk until a record is written.
    pub fn new(root: &Path) -> Result<Self, Failure> {
        let root = std::path::absolute(root).map_err(|error| failure("use", root, &error))?;
        Ok(Self { root, writer: Mutex::new(Writer::start()?) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn artifact_path(&self, name: &ArtifactName) -> PathBuf {
        self.root.join(ARTIFACTS).join(name.as_str())
    }

    fn record_path(&self, run_id: &RunId) -> PathBuf {
        self.root.join(RUNS).join(format!("{run_id}.json"))
    }

    pub fn run_ids(&self) -> Result<Vec<RunId>, Failure> {
        let list = || {
            let mut run_ids = Vec::new();
            for entry in if_present(fs::read_dir(self.root.join(RUNS)))?.into_iter().flatten() {
                let name = entry?.file_name();
                run_ids.extend(
                    name.to_str()
                        .and_then(|name| name.strip_suffix(".json")?.parse::<RunId>().ok()),
                );
            }
            Ok(run_ids)
        };
        list().map_err(|error| failure("read", &self.root, &error))
    }

    pub fn stored_record(&self, run_id: &RunId) -> Result<Option<Vec<u8>>, Failure> {
        read(&self.record_path(run_id))
    }

    pub fn append(&self, draft: &Draft) -> Result<RunId, Failure> {
        let unwritable = |error| failure("write to", &self.root, &error);
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let sealed = loop {
            let sealed = draft.seal(&writer)?;
            self.create_folders().map_err(unwritable)?;
            self.store(&draft.artifacts).map_err(unwritable)?;
            let staged = self.stage(sealed.text.as_bytes()).map_err(unwritable)?;
            match staged.persist_noclobber(self.record_path(&sealed.link.run_id)) {
                Ok(_) => break sealed,
                // Another writer drew the same id in the same second.
                Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => {}
                Err(refused) => return Err(unwritable(refused.error)),
            }
        };
        *writer = sealed.next;
        drop(writer);
        sync_folder(&self.root.join(RUNS)).map_err(unwritable)?;
        self.enter_in_ledger(&sealed.link).map_err(unwritable)?;
        Ok(sealed.link.run_id)
    }

    fn create_folders(&self) -> io::Result<()> {
        for name in [RUNS, ARTIFACTS, STAGING] {
            let folder = self.root.join(name);
            if !folder.is_dir() {
                fs::create_dir_all(folder)?;
                sync_folder(&self.root)?;
            }
        }
        Ok(())
    }

    fn store(&self, artifacts: &[Artifact]) -> io::Result<()> {
        for artifact in artifacts {
            let path = self.artifact_path(&artifact.name);
            // A file of this name with other content is damaged, and this mends it.
            if if_present(fs::read(&path))?.as_ref() != Some(&artifact.bytes) {
                self.stage(&artifact.bytes)?.persist(path)?;
            }
        }
        if artifacts.is_empty() { Ok(()) } else { sync_folder(&self.root.join(ARTIFACTS)) }
    }

    /// A synced temporary file with no write bit. It is removed if it is dropped.
    fn stage(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let mut staged = tempfile::Builder::new()
            .make_in(self.root.join(STAGING), |path| File::create_new(path))?;
        let file = staged.as_file_mut();
        file.write_all(bytes)?;
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        file.set_permissions(permissions)?;
        file.sync_all()?;
        Ok(staged)
    }

    fn enter_in_ledger(&self, link: &Link) -> io::Result<()> {
        // One write in append mode never mixes with another process's. The line end comes first, so
        // that a line cut short by a crash does not spoil the next.
        let line = format!("\n{} {}", link.run_id, link.record_sha256);
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.root.join(LEDGER))?
            .write_all(line.as_bytes())
    }

    /// The ledger's whole lines.
    fn ledger(&self) -> Result<Vec<Link>, Failure> {
        let bytes = read(&self.root.join(LEDGER))?.unwrap_or_default();
        let link = |line: &str| {
            let (run_id, hash) = line.split_once(' ').filter(|(_, hash)| hash.len() == 64)?;
            Some(Link { run_id: run_id.parse().ok()?, record_sha256: hash.to_owned() })
        };
        Ok(String::from_utf8_lossy(&bytes).lines().filter_map(link).collect())
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Failure> {
    if_present(fs::read(path)).map_err(|error| failure("read", path, &error))
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn failure(action: &str, path: &Path, error: &io::Error) -> Failure {
    let message = format!(
        "cannot {action} the journal at {}: {error}; mend that, or choose another folder with --journal",
        path.display(),
    );
    Failure::new("journal_unavailable", message)
}
