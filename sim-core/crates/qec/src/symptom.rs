//! Sets of detectors and observables.

use smallvec::SmallVec;

use crate::random::mix;

/// What an error flips, ascending: detector indices, then observable indices plus [`OBSERVABLE`].
pub(crate) type Symptom = SmallVec<[u32; 6]>;

pub(crate) const OBSERVABLE: u32 = 1 << 31;
/// Leaves `u32::MAX` free to be a separator.
pub(crate) const MAX_OBSERVABLES: u32 = OBSERVABLE - 1;

pub(crate) fn xor(mut a: &[u32], mut b: &[u32]) -> Symptom {
    let mut out = Symptom::new();
    while let (Some(&x), Some(&y)) = (a.first(), b.first()) {
        if x != y {
            out.push(x.min(y));
        }
        a = &a[usize::from(x <= y)..];
        b = &b[usize::from(y <= x)..];
    }
    out.extend(if a.is_empty() { b } else { a }.iter().copied());
    out
}

pub(crate) fn detectors(symptom: &[u32]) -> &[u32] {
    &symptom[..symptom.iter().take_while(|&&id| id < OBSERVABLE).count()]
}

pub(crate) fn first_detector(symptom: &[u32]) -> Option<u32> {
    symptom.first().copied().filter(|&id| id < OBSERVABLE)
}

pub(crate) fn observables(symptom: &[u32]) -> impl Iterator<Item = u32> {
    symptom.iter().filter_map(|id| id.checked_sub(OBSERVABLE))
}

/// The same symptom with its detectors counted from `base`.
pub(crate) fn relative(symptom: &[u32], base: u32) -> impl Iterator<Item = u32> {
    symptom.iter().map(move |&id| if id < OBSERVABLE { id - base } else { id })
}

/// The mask that stands for a set of flipped observables in shots and matching graphs.
///
/// Observable k < 64 is bit k, and each later one is a fixed pseudorandom word. The map is linear
/// over GF(2), so two different sets get the same mask with a chance of 2^-64.
pub fn observable_mask(observables: impl IntoIterator<Item = u32>) -> u64 {
    let word = |k: u32| if k < 64 { 1_u64 << k } else { mix(u64::from(k)) };
    observables.into_iter().fold(0, |mask, k| mask ^ word(k))
}
