//! Threads where there are any. Callers cut their work at fixed sizes, so results never depend on them.

use crate::Error;
use std::ops::Range;

/// Runs two jobs, side by side if it can. Small work must not come here.
pub(crate) fn both<A: Send, B: Send>(
    first: impl FnOnce() -> Result<A, Error> + Send,
    second: impl FnOnce() -> Result<B, Error> + Send,
) -> Result<(A, B), Error> {
    #[cfg(not(target_family = "wasm"))]
    if rayon::current_num_threads() > 1 {
        let (a, b) = rayon::join(first, second);
        return Ok((a?, b?));
    }
    Ok((first()?, second()?))
}

/// Halves `range` down to pieces of at most `grain`, maps each, and merges the results in order.
pub(crate) fn reduce<R: Send>(
    range: Range<usize>,
    grain: usize,
    map: &(impl Fn(Range<usize>) -> Result<R, Error> + Sync),
    merge: &(impl Fn(R, R) -> R + Sync),
) -> Result<R, Error> {
    if range.len() <= grain {
        return map(range);
    }
    let middle = range.start.midpoint(range.end);
    let (low, high) = both(
        || reduce(range.start..middle, grain, map, merge),
        || reduce(middle..range.end, grain, map, merge),
    )?;
    Ok(merge(low, high))
}
