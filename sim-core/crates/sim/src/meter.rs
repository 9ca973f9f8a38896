//! Reports progress at a steady rate of work, and carries the request to stop.

use crate::{Error, Progress};
use std::sync::{Mutex, PoisonError};

const TOTAL: u64 = 1_000_000;
/// The work between two reports: about a millisecond.
const REPORT_EVERY: usize = 1 << 16;

pub(crate) struct Meter<'a> {
    progress: Progress<'a>,
    // Reporting under the lock keeps `done` from going backwards when threads share the meter.
    reading: Mutex<Reading>,
}

#[derive(Default)]
struct Reading {
    fraction: f64,
    unreported: usize,
    stopped: bool,
}

impl<'a> Meter<'a> {
    pub fn start(progress: Progress<'a>) -> Result<Self, Error> {
        let meter = Self { progress, reading: Mutex::default() };
        meter.work(REPORT_EVERY)?;
        Ok(meter)
    }

    /// Records `work`, in units of about ten nanoseconds, that completes `share` of the run.
    pub fn advance(&self, work: usize, share: f64) -> Result<(), Error> {
        let mut reading = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        reading.fraction += share;
        reading.unreported += work;
        if reading.unreported >= REPORT_EVERY && !reading.stopped {
            reading.unreported = 0;
            // Loops can overrun the estimate.
            let done = ((reading.fraction * TOTAL as f64) as u64).min(TOTAL - 1);
            reading.stopped = !(self.progress)(done, TOTAL);
        }
        if reading.stopped { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Records work that the estimate of progress leaves out.
    pub fn work(&self, work: usize) -> Result<(), Error> {
        self.advance(work, 0.0)
    }

    pub fn finish(&self) -> Result<(), Error> {
        if (self.progress)(TOTAL, TOTAL) { Ok(()) } else { Err(Error::Stopped) }
    }
}

/// The progress of a stage, as that of the whole from share `start` to share `end`.
pub(crate) fn stage(progress: Progress, start: f64, end: f64) -> impl Fn(u64, u64) -> bool + Sync {
    move |done, total| {
        let share = start + (end - start) * (done as f64 / total.max(1) as f64);
        progress((share * TOTAL as f64).round() as u64, TOTAL)
    }
}
