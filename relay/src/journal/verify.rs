//! The check of a whole journal: every record, every reference to one, and every artifact.

use std::collections::BTreeMap;

use serde::Serialize;
use sim_core::Failure;
use sim_core::record::{Link, Record, RunId, sha256};

use super::{Journal, read};

#[derive(Serialize)]
pub struct Report {
    pub records: usize,
    pub artifacts: usize,
    pub problems: Vec<String>,
}

impl Journal {
    pub fn verify(&self) -> Result<Report, Failure> {
        // Who vouches for which record, and with which hash if any.
        let mut references: Vec<(RunId, Option<String>, String)> = Vec::new();
        let vouch = |link: Link, witness: String| (link.run_id, Some(link.record_sha256), witness);
        let ledger = self.ledger()?;
        let mut run_ids = self.run_ids()?;
        run_ids.sort_unstable();

        let (mut hashes, mut artifacts, mut problems) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for run_id in &run_ids {
            let opened = self
                .stored_record(run_id)
                .and_then(|stored| Record::open(run_id, &stored.unwrap_or_default()));
            match opened {
                Err(failure) => problems.push(failure.message),
                Ok(Record { writer, parent_run_ids, record_sha256, artifacts: own, .. }) => {
                    hashes.insert(run_id, record_sha256);
                    let chain = format!("the chain of writer {} before {run_id}", writer.id);
                    references.extend(writer.previous.map(|link| vouch(link, chain)));
                    let child = |parent| (parent, None, format!("its child {run_id}"));
                    references.extend(parent_run_ids.into_iter().map(child));
                    artifacts.extend(own.into_iter().map(|artifact| (artifact, run_id)));
                }
            }
        }

        references.extend(ledger.into_iter().map(|link| vouch(link, "the ledger".to_owned())));
        let mut faults = BTreeMap::new();
        for (run_id, expected, witness) in references {
            let fault = match (hashes.get(&run_id), expected) {
                (Some(found), Some(expected)) if *found != expected => {
                    format!("was altered and hashed again: {witness} has another hash for it")
                }
                // A file that is there was reported as damaged, or was written during this check.
                (None, _) if !self.record_path(&run_id).exists() => {
                    format!("is missing: {witness} names it")
                }
                _ => continue,
            };
            faults.entry(run_id).or_insert(fault);
        }
        problems.extend(faults.iter().map(|(run_id, fault)| format!("record {run_id} {fault}")));

        for (artifact, run_id) in &artifacts {
            let fault = match read(&self.artifact_path(&artifact.name))? {
                None => "is missing",
                Some(bytes) if sha256(&bytes) != artifact.sha256 => {
                    "is damaged: its content was altered"
                }
                Some(_) => continue,
            };
            problems.push(format!("artifact {} of record {run_id} {fault}", artifact.name));
        }
        Ok(Report { records: run_ids.len(), artifacts: artifacts.len(), problems })
    }
}
