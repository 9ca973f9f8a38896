//! Bounds on size, memory and the time between chances to stop.

use ketlab_stim::Counts;

use crate::Error;

/// The most targets a circuit may have once its loops are unrolled.
pub const MAX_UNROLLED_TARGETS: u128 = 50_000_000;
/// The most detectors a circuit may have.
pub const MAX_DETECTORS: u128 = 4_000_000;
/// The most memory that one step may fill with what a circuit's counts do not foretell.
const MAX_MIB: u64 = 1024;

pub(crate) fn check_size(counts: &Counts) -> Result<(), Error> {
    let fewer = "use fewer rounds or a smaller code";
    let observables = u128::from(crate::symptom::MAX_OBSERVABLES);
    for (what, count, limit, advice) in [
        ("targets once unrolled", counts.unrolled_targets, MAX_UNROLLED_TARGETS, fewer),
        ("detectors", counts.detectors, MAX_DETECTORS, fewer),
        ("observables", counts.observables.into(), observables, "number them from 0"),
    ] {
        if count > limit {
            let count = if count == u128::MAX { "over 10^38".into() } else { count.to_string() };
            let message =
                format!("the circuit has {count} {what}, but the limit is {limit}; {advice}");
            return Err(Error::Refused { line: None, message });
        }
    }
    Ok(())
}

/// Counts the work and the memory of one step.
pub(crate) struct Meter<'a> {
    go_on: &'a dyn Fn() -> bool,
    /// Units, of some tens of nanoseconds at most, until `go_on` is next asked.
    credit: usize,
    bytes: u64,
}

impl<'a> Meter<'a> {
    pub fn new(go_on: &'a dyn Fn() -> bool) -> Self {
        Self { go_on, credit: 0, bytes: 0 }
    }

    #[inline]
    pub fn work(&mut self, units: usize) -> Result<(), Error> {
        if units < self.credit {
            self.credit -= units;
            return Ok(());
        }
        self.credit = 1 << 13;
        if (self.go_on)() { Ok(()) } else { Err(Error::Stopped) }
    }

    /// Callers count in the sizes of a 64-bit machine, so that every machine refuses alike.
    #[inline]
    pub fn hold(&mut self, bytes: usize) -> Result<(), Error> {
        self.bytes += bytes as u64;
        if self.bytes > MAX_MIB << 20 {
            let message = format!(
                "the circuit's error model outgrows the limit of {MAX_MIB} MiB; use fewer rounds, \
                 or detectors that compare neighbouring rounds so that each error flips only a few"
            );
            return Err(Error::Refused { line: None, message });
        }
        self.work(bytes / 16 + 1)
    }

    pub fn release(&mut self, bytes: usize) {
        self.bytes -= bytes as u64;
    }
}
