//! Splits symptoms into edges: pieces of one or two detectors.

use ketlab_matching::BOUNDARY;
use smallvec::SmallVec;

use crate::Error;
use crate::limits::Meter;
use crate::model::Case;
use crate::symptom::{self, observable_mask};

/// A symptom of more detectors is not split.
const MAX_DETECTORS: usize = 64;
/// The search is exponential at worst, so it gives up after trying this many pieces.
const MAX_TRIES: usize = 100_000;

/// Detectors `a` < `b`, where `b` may be the boundary, and a mask of observables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Piece {
    pub a: u32,
    pub b: u32,
    pub observables: u64,
}

/// Ascending, with no detector in two of them.
pub(crate) type Pieces = SmallVec<[Piece; 4]>;

impl Piece {
    pub fn of(symptom: &[u32]) -> Option<Self> {
        let (a, b) = match *symptom::detectors(symptom) {
            [a] => (a, BOUNDARY),
            [a, b] => (a, b),
            _ => return None,
        };
        Some(Self { a, b, observables: observable_mask(symptom::observables(symptom)) })
    }

    /// The piece moved so that detector `from` lands on `to`.
    pub fn moved(self, from: u32, to: u32) -> Self {
        let b = if self.b == BOUNDARY { BOUNDARY } else { self.b - from + to };
        Self { a: self.a - from + to, b, ..self }
    }
}

/// Finds pieces among the ascending `known` that add up to `symptom` shifted by `at`.
fn split(
    symptom: &[u32],
    at: u32,
    known: &[Piece],
    meter: &mut Meter,
) -> Result<Option<Pieces>, Error> {
    let observables = observable_mask(symptom::observables(symptom));
    search(symptom::detectors(symptom), Some(observables), at, known, meter)
}

/// Like [`split`], but settles for the right detectors where no pieces give the right observables.
/// stim does too: matching then explains the events, and mispredicts.
pub(crate) fn split_detectors(
    symptom: &[u32],
    at: u32,
    known: &[Piece],
    meter: &mut Meter,
) -> Result<Option<Pieces>, Error> {
    match split(symptom, at, known, meter)? {
        None => search(symptom::detectors(symptom), None, at, known, meter),
        found => Ok(found),
    }
}

fn search(
    detectors: &[u32],
    observables: Option<u64>,
    at: u32,
    known: &[Piece],
    meter: &mut Meter,
) -> Result<Option<Pieces>, Error> {
    if detectors.len() > MAX_DETECTORS {
        return Ok(None);
    }
    let mut search = Search { detectors, observables, at, known, chosen: Pieces::new(), tries: 0 };
    let found = search.cover(0, 0);
    meter.work(1 + 4 * search.tries)?;
    Ok(found.then_some(search.chosen))
}

struct Search<'a> {
    detectors: &'a [u32],
    observables: Option<u64>,
    at: u32,
    known: &'a [Piece],
    chosen: Pieces,
    tries: usize,
}

impl Search<'_> {
    /// Bit k of `covered` says that a chosen piece has detector k.
    fn cover(&mut self, covered: u64, observables: u64) -> bool {
        let first = covered.trailing_ones() as usize;
        let Some(a) = self.detectors.get(first).map(|offset| self.at + offset) else {
            return self.observables.is_none_or(|wanted| wanted == observables);
        };
        let known = &self.known[self.known.partition_point(|piece| piece.a < a)..];
        for piece in known.iter().take_while(|piece| piece.a == a) {
            self.tries += 1;
            if self.tries > MAX_TRIES {
                return false;
            }
            let second = match piece.b {
                BOUNDARY => Ok(first),
                b => self.detectors.binary_search(&(b - self.at)),
            };
            if let Ok(second) = second
                && covered >> second & 1 == 0
            {
                self.chosen.push(*piece);
                if self.cover(covered | 1 << first | 1 << second, observables ^ piece.observables) {
                    return true;
                }
                self.chosen.pop();
            }
        }
        false
    }
}

/// The cases of one channel that can serve as pieces of its other cases.
pub(crate) struct Siblings {
    /// Those with one detector that can happen.
    singles: Vec<Piece>,
    /// Those that can happen and are not themselves split.
    edges: Vec<Piece>,
    /// Those of probability 0 as well.
    all: Vec<Piece>,
}

impl Siblings {
    pub fn new(cases: &[Case], meter: &mut Meter) -> Result<Self, Error> {
        let pieces = || cases.iter().filter_map(|case| Some((case, Piece::of(&case.symptom)?)));
        let singles =
            pieces().filter(|(case, piece)| case.probability > 0.0 && piece.b == BOUNDARY);
        let mut singles: Vec<_> = singles.map(|(_, piece)| piece).collect();
        singles.sort_unstable();
        let (mut edges, mut all) = (Vec::new(), Vec::new());
        for (case, piece) in pieces() {
            if piece.b == BOUNDARY || split(&case.symptom, 0, &singles, meter)?.is_none() {
                edges.extend((case.probability > 0.0).then_some(piece));
                all.push(piece);
            }
        }
        edges.sort_unstable();
        all.sort_unstable();
        Ok(Self { singles, edges, all })
    }

    /// The pieces of one of the channel's cases: none if it has no detector, and itself if it is
    /// an edge that stays whole.
    pub fn split(&self, symptom: &[u32], meter: &mut Meter) -> Result<Option<Pieces>, Error> {
        if symptom::first_detector(symptom).is_none() {
            return Ok(Some(Pieces::new()));
        }
        if let Some(whole) = Piece::of(symptom) {
            return Ok(
                split(symptom, 0, &self.singles, meter)?.or(Some(Pieces::from_slice(&[whole])))
            );
        }
        match split(symptom, 0, &self.edges, meter)? {
            None => split(symptom, 0, &self.all, meter),
            found => Ok(found),
        }
    }
}
