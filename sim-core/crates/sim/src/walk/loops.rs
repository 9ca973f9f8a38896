//! Tells when a loop is not going to end.
//!
//! As in Brent's cycle finding, the classical memory is noted whenever the number of laps doubles.
//! A later lap with the same memory is a stall. Stalls are normal while a loop waits for a random
//! outcome, but two with the same quantum state and no fork between them prove a cycle.

use super::Backend;
use super::cursor::Classical;
use crate::Error;
use ketlab_circuit::Span;
use std::rc::Rc;

/// For one shot, over all its loops.
const MAX_LAPS: u32 = 1 << 20;
/// The stalls allowed on 12 wires or fewer. Each further wire doubles a lap's cost and halves this.
const MOST_STALLS: u32 = 1 << 16;
/// The stalls allowed however large the state is.
const LEAST_STALLS: u32 = 1 << 10;

/// Refuses a shot that has gone round its loops too often.
pub(crate) fn check_laps(laps: u32, span: Span) -> Result<(), Error> {
    if laps <= MAX_LAPS {
        return Ok(());
    }
    let message = format!(
        "this loop has not ended after {MAX_LAPS} iterations, the limit for one shot; check that \
         its condition can become false"
    );
    Err(Error::fault("endless-loop", message, span))
}

#[derive(Clone, Default)]
pub(super) struct LoopGuard {
    laps: u32,
    noted: Option<Rc<Classical>>,
    stalls: u32,
    forked: bool,
    /// Of the state at the first stall.
    fingerprint: Option<f64>,
}

impl LoopGuard {
    pub fn note_fork(&mut self) {
        self.forked = true;
    }

    pub fn lap(
        &mut self,
        memory: &Classical,
        backend: &impl Backend,
        wires: usize,
        span: Span,
    ) -> Result<(), Error> {
        let refuse = |message| Err(Error::fault("endless-loop", message, span));
        self.laps += 1;
        check_laps(self.laps, span)?;
        if self.noted.as_deref() == Some(memory) {
            self.stalls += 1;
            let limit =
                MOST_STALLS.unbounded_shr(wires.saturating_sub(12) as u32).max(LEAST_STALLS);
            if self.stalls > limit {
                return refuse(format!(
                    "this loop has come back to the same classical values {limit} times, the limit \
                     for a {wires}-qubit state; check that its condition can become false"
                ));
            }
            if !self.forked {
                let now = backend.fingerprint()?;
                if self.fingerprint.is_some_and(|then| (now - then).abs() < 1e-13) {
                    return refuse(
                        "this loop never ends: it comes back to the same state with its condition still true".into(),
                    );
                }
                self.fingerprint.get_or_insert(now);
            }
        }
        if self.laps.is_power_of_two() {
            *self =
                Self { laps: self.laps, noted: Some(Rc::new(memory.clone())), ..Self::default() };
        }
        Ok(())
    }
}
