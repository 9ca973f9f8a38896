//! Counts work for the progress report, carries the request to stop, and shares work among threads.
//! Work is in floating-point operations, or as many as a matrix product does in the same time.

use std::sync::{Mutex, PoisonError};

use crate::Error;

/// Told `(done, total)` as work goes on, possibly from any thread; answers false to stop it.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) -> bool + Sync);

const STEPS: u64 = 1000;

/// About a third of a millisecond. Less than this is worth neither a report nor another thread.
const NOTABLE: f64 = 1e7;

pub(crate) struct Meter<'a> {
    progress: Progress<'a>,
    total: f64,
    /// The work done, and what was done at the last report that was told to go on.
    reading: Mutex<(f64, f64)>,
}

impl<'a> Meter<'a> {
    pub fn start(progress: Progress<'a>, total: f64) -> Result<Self, Error> {
        let meter = Self { progress, total, reading: Mutex::default() };
        meter.report(0).map(|()| meter)
    }

    pub fn add(&self, work: f64) -> Result<(), Error> {
        let (done, reported) = &mut *self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        *done += work;
        if *done - *reported >= NOTABLE {
            self.report(((*done / self.total * STEPS as f64) as u64).min(STEPS - 1))?;
            *reported = *done;
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Error> {
        self.report(STEPS)
    }

    fn report(&self, step: u64) -> Result<(), Error> {
        (self.progress)(step, STEPS).then_some(()).ok_or(Error::Stopped)
    }
}

/// Does jobs of about `each` work, on several threads if that pays, and keeps their order.
pub(crate) fn map<T: Send, R: Send>(
    jobs: Vec<T>,
    each: f64,
    work: &(dyn Fn(T) -> Result<R, Error> + Sync),
) -> Result<Vec<R>, Error> {
    if jobs.len() > 1 && each * jobs.len() as f64 >= NOTABLE && threads() > 1 {
        #[cfg(not(target_family = "wasm"))]
        {
            use rayon::prelude::*;
            return jobs.into_par_iter().map(work).collect();
        }
    }
    jobs.into_iter().map(work).collect()
}

pub(crate) fn threads() -> usize {
    #[cfg(not(target_family = "wasm"))]
    return rayon::current_num_threads();
    #[cfg(target_family = "wasm")]
    1
}
