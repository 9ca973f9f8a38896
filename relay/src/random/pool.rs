//! Random bytes in memory, each handed out once.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use sim_core::Failure;
use sim_core::random::Supply;

use super::rest::Rest;
use crate::providers::web::Web;

/// The most requests or jobs that one draw may cause. Both are rationed by their services.
const MAX_FETCHES: usize = 3;

#[derive(Default)]
pub struct Pool {
    stock: Mutex<Supply>,
    /// Locked by the one call that may fetch. Others wait for its bytes, or learn of its failure.
    rest: Mutex<Option<Rest>>,
}

/// What a draw still needs.
pub struct Need {
    pub bytes: usize,
    fetches_left: usize,
}

impl Need {
    /// Refuses, before anything is spent on it, a draw that the fetches left would not fill.
    pub fn check(&self, web: Web, bytes_per_fetch: usize) -> Result<(), Failure> {
        let most = bytes_per_fetch * self.fetches_left;
        if self.bytes <= most {
            return Ok(());
        }
        let problem = format!(
            "this draw needs {} more bytes, and at most {most} are fetched for it; ask for less",
            self.bytes,
        );
        Err(web.failure("too_large", problem))
    }
}

impl Pool {
    /// All `count` bytes or none. What was fetched for a draw that fails stays for the next.
    pub fn draw(
        &self,
        count: usize,
        web: Web,
        fetch: impl Fn(&Need, &mut Option<Rest>) -> Result<Supply, Failure>,
    ) -> Result<Supply, Failure> {
        let (mut turn, mut fetches_left) = (None, MAX_FETCHES);
        loop {
            let need = match self.take(count) {
                Ok(supply) => return Ok(supply),
                Err(bytes) => Need { bytes, fetches_left },
            };
            let Some(rest) = &mut turn else {
                turn = self.try_turn();
                web.pause(Duration::from_millis(if turn.is_some() { 0 } else { 10 }))?;
                continue;
            };
            if fetches_left == 0 {
                let problem = format!("{MAX_FETCHES} fetches gave too few bytes; ask for less");
                return Err(web.failure("too_large", problem));
            }
            self.add(fetch(&need, rest)?);
            fetches_left -= 1;
        }
    }

    fn try_turn(&self) -> Option<MutexGuard<'_, Option<Rest>>> {
        match self.rest.try_lock() {
            Ok(rest) => Some(rest),
            Err(TryLockError::Poisoned(rest)) => Some(rest.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// The oldest bytes, or how many are missing.
    fn take(&self, count: usize) -> Result<Supply, usize> {
        let mut stock = self.stock.lock().unwrap_or_else(PoisonError::into_inner);
        if stock.bytes.len() < count {
            return Err(count - stock.bytes.len());
        }
        let bytes = stock.bytes.drain(..count).collect();
        Ok(Supply { bytes, source: stock.source.clone(), method: stock.method.clone() })
    }

    /// Another chip's bytes replace the stock, so that no draw mixes two.
    fn add(&self, supply: Supply) {
        let mut stock = self.stock.lock().unwrap_or_else(PoisonError::into_inner);
        if stock.source == supply.source {
            stock.bytes.extend(supply.bytes);
        } else {
            *stock = supply;
        }
    }
}
