//! A campaign in three steps: `source` plans its circuits, `schedule` deals their shots out to a
//! crew, and `tally` merges what comes back in order.

mod schedule;
mod source;
mod tally;

pub(crate) use schedule::{Schedule, Task};
pub(crate) use source::Planned;
pub use source::{GeneratorSource, NoiseSpec, Source, StimPaths, StimTexts};
pub(crate) use tally::{BATCH, Tally};

use crate::Failure;

/// Refuses a list that is empty or longer than `most`.
pub(crate) fn check_length(name: &str, length: usize, most: usize) -> Result<(), Failure> {
    if (1..=most).contains(&length) {
        return Ok(());
    }
    Err(Failure::argument(name, format!("has {length} entries, and must have 1 to {most}")))
}

/// As [`check_length`], and refuses a repeated entry, whose shots would be counted twice.
pub(crate) fn check_distinct<T: PartialEq>(
    name: &str,
    list: &[T],
    most: usize,
) -> Result<(), Failure> {
    check_length(name, list.len(), most)?;
    match (1..list.len()).find(|&index| list[..index].contains(&list[index])) {
        Some(index) => Err(Failure::argument(
            &format!("{name}[{index}]"),
            "repeats an earlier entry; they must be distinct",
        )),
        None => Ok(()),
    }
}
