//! What the tools get from a browser.

use sim_core::crew::Crew;
use sim_core::record::{Draft, RunId};
use sim_core::sim::Progress;
use sim_core::stats::Row;
use sim_core::{Ceilings, Failure, Host, Machine, async_trait};

use super::pool::Pool;
use super::{Reply, post, store};
use crate::relay::Relay;

/// wasm32 addresses 4 GiB, but no one allocation can reach half of that.
const LARGEST_ALLOCATION: u64 = i32::MAX as u64;

/// The journal is the relay's if the page has one, and otherwise the browser profile's.
pub struct BrowserHost {
    relay: Option<Relay>,
    ceilings: Ceilings,
}

impl BrowserHost {
    pub fn new(relay: Option<Relay>) -> Self {
        Self { relay, ceilings: Ceilings::default() }
    }
}

#[async_trait(?Send)]
impl Host for BrowserHost {
    fn machine(&self) -> Machine {
        Machine {
            hostname: None,
            total_memory: None,
            available_memory: LARGEST_ALLOCATION,
            threads: 1,
        }
    }

    fn ceilings(&self) -> &Ceilings {
        &self.ceilings
    }

    fn progress(&self) -> Progress<'_> {
        &super::report_progress
    }

    async fn crew(&self, workers: usize) -> Result<Box<dyn Crew>, Failure> {
        Ok(Box::new(Pool::start(workers).await?))
    }

    fn show_rows(&self, rows: &[Row]) {
        post(&Reply::Rows(rows.to_vec()));
    }

    fn journal_location(&self) -> String {
        if self.relay.is_some() { "the relay's journal" } else { "this browser's storage" }
            .to_owned()
    }

    async fn run_ids(&self) -> Result<Vec<RunId>, Failure> {
        match &self.relay {
            Some(relay) => relay.run_ids().await,
            None => Ok(store::run_ids().await?),
        }
    }

    async fn stored_record(&self, run_id: &RunId) -> Result<Option<Vec<u8>>, Failure> {
        match &self.relay {
            Some(relay) => relay.stored_record(run_id).await,
            None => Ok(store::stored_record(run_id).await?),
        }
    }

    async fn append(&self, draft: &Draft) -> Result<RunId, Failure> {
        match &self.relay {
            Some(relay) => relay.append(draft).await,
            None => Ok(store::append(draft).await?),
        }
    }
}
