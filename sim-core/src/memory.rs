//! One memory budget for the process, so that large runs queue instead of exhausting the machine.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use ketlab_sim::MemoryNeed;

use crate::{Ceiling, Host};

pub(crate) const MIB: u64 = 1 << 20;

/// The share of free memory that simulations leave alone.
pub(crate) const KEPT_FREE: f64 = 0.15;

pub(crate) static BUDGET: Budget = Budget::new();

/// The bytes that simulations could take if none were running.
pub(crate) fn usable(host: &dyn Host) -> u64 {
    let free = (host.machine().available_memory as f64 * (1.0 - KEPT_FREE)) as u64;
    free.min(host.ceilings().get(Ceiling::MEMORY_MB).saturating_mul(MIB))
}

pub(crate) struct Budget {
    account: Mutex<Account>,
    released: Condvar,
}

struct Account {
    /// Measured when nothing was reserved: running jobs distort the system's figure.
    total: u64,
    reserved: u64,
}

/// Memory set aside until this is dropped.
pub(crate) struct Grant<'a> {
    budget: &'a Budget,
    reserved: u64,
    /// Below the job's least need if it can never fit, so that the engine refuses with its reasons.
    pub limit: u64,
}

impl Budget {
    const fn new() -> Self {
        Self { account: Mutex::new(Account { total: 0, reserved: 0 }), released: Condvar::new() }
    }

    /// The most that one job can be given.
    pub fn total(&self, usable: impl Fn() -> u64) -> u64 {
        let account = self.account.lock().unwrap_or_else(PoisonError::into_inner);
        if account.reserved == 0 { usable() } else { account.total }
    }

    /// Waits until the job fits. Gives `None` if `go_on` ends the wait.
    pub fn reserve(
        &self,
        need: &MemoryNeed,
        usable: impl Fn() -> u64,
        go_on: impl Fn() -> bool,
    ) -> Option<Grant<'_>> {
        let mut account = self.account.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if account.reserved == 0 {
                account.total = usable();
            }
            if need.least > account.total {
                return Some(Grant { budget: self, reserved: 0, limit: account.total });
            }
            let free = account.total - account.reserved;
            if need.least <= free {
                // Memory that only adds speed comes from half of what is left, so others still start.
                let limit = need.ample.min(free / 2).max(need.least);
                account.reserved += limit;
                return Some(Grant { budget: self, reserved: limit, limit });
            }
            if !go_on() {
                return None;
            }
            let waited = self.released.wait_timeout(account, Duration::from_millis(100));
            account = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account.lock().unwrap_or_else(PoisonError::into_inner);
        account.reserved -= self.reserved;
        self.budget.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_waits_while_others_hold_what_it_needs() {
        let budget = Budget::new();
        let try_now = |least, ample| budget.reserve(&MemoryNeed { least, ample }, || 100, || false);
        let first = try_now(10, 1000).unwrap();
        assert_eq!(first.limit, 50);
        assert!(try_now(60, 60).is_none());
        assert_eq!(try_now(40, 40).unwrap().limit, 40);
        assert_eq!(try_now(101, 101).unwrap().limit, 100, "what can never fit does not wait");
        drop(first);
        assert_eq!(try_now(60, 60).unwrap().limit, 60);
    }
}
