//! A time in which a source is left alone.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sim_core::Failure;

pub const AFTER_FAILURE: Duration = Duration::from_mins(1);

/// Longer, as finding out again costs the caller a long wait.
const AFTER_TIMEOUT: Duration = Duration::from_mins(5);

/// On the wall clock, so that other processes can keep it too.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rest {
    since: SystemTime,
    length: Duration,
    cause: Failure,
}

impl Rest {
    pub fn new(length: Duration, cause: Failure) -> Self {
        Self { since: SystemTime::now(), length, cause }
    }

    pub fn after(failure: &Failure) -> Self {
        let length = if failure.code == "timeout" { AFTER_TIMEOUT } else { AFTER_FAILURE };
        Self::new(length, failure.clone())
    }

    /// A clock that was set back ends the rest.
    pub fn left(&self) -> Duration {
        self.since.elapsed().map_or(Duration::ZERO, |past| self.length.saturating_sub(past))
    }

    /// What a draw is told meanwhile.
    pub fn refusal(&self) -> Failure {
        let seconds = self.left().as_secs_f64().ceil();
        let message = format!("{}; ketlab will not ask again for {seconds} s", self.cause);
        Failure::new(&self.cause.code, message)
    }
}
