//! The matching graph of a model.

use ketlab_matching::{Edge, Graph, Joint};

use crate::limits::Meter;
use crate::noise::merge;
use crate::split::{Piece, Siblings, split};
use crate::symptom::Symptom;
use crate::tally::Tally;
use crate::{Error, Map, Model};

/// The mechanisms that are sampled but not decoded, as they cannot be split into edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dropped {
    pub count: u64,
    /// The sum of their probabilities.
    pub probability: f64,
}

/// What a matching graph is made from.
#[derive(Clone, Debug)]
pub struct Edges {
    /// Ascending by their detectors.
    pub edges: Vec<Edge>,
    pub joints: Vec<Joint>,
    pub dropped: Dropped,
}

/// The cases of all channels, split within their channel where they can be.
#[derive(Default)]
struct Sorted<'a> {
    pieces: Tally<'a, Piece>,
    pairs: Tally<'a, [Piece; 2]>,
    unsplit: Tally<'a, Symptom>,
}

impl Model {
    /// The graph for a matching decoder. Mechanisms that cannot be split into its edges are
    /// refused, unless `drop_hyperedges` leaves them out.
    pub fn graph(
        &self,
        correlated: bool,
        drop_hyperedges: bool,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(Graph, Dropped), Error> {
        let Edges { edges, joints, dropped } = self.edges(correlated, go_on)?;
        if dropped.count > 0 && !drop_hyperedges {
            let message = format!(
                "matching cannot decode this circuit: {} of its error mechanisms, of total probability {:.3e}, \
                 cannot be split into edges of at most 2 detectors; set drop_hyperedges to sample them without \
                 decoding them, which overstates the logical error rate",
                dropped.count, dropped.probability
            );
            return Err(Error::Refused { line: None, message });
        }
        let graph = if correlated {
            Graph::correlated(self.detectors, &edges, &joints)
        } else {
            Graph::new(self.detectors, &edges)
        };
        Ok((graph, dropped))
    }

    /// The edges of the matching graph and, if `correlated`, the pairs of them that flip together.
    pub fn edges(&self, correlated: bool, go_on: &dyn Fn() -> bool) -> Result<Edges, Error> {
        self.check_mixing()?;
        let meter = &mut Meter::new(go_on);
        let sorted = self.split_within_channels(correlated, meter)?;

        let mut found = Vec::new();
        sorted.pieces.total(self.detectors, meter, |piece, at, probability, meter| {
            found.push((piece.moved(0, at), probability));
            meter.hold(64)
        })?;
        let (known, mut probabilities): (Vec<_>, Vec<_>) =
            ascending(found, self.detectors, |entry| entry.0.a, |entry| entry.0, meter)?
                .into_iter()
                .unzip();

        let mut dropped = Dropped::default();
        let mut late_pairs = Map::<[Piece; 2], f64>::default();
        sorted.unsplit.total(self.detectors, meter, |symptom, at, probability, meter| {
            let Some(pieces) = split(symptom, at, &known, meter)? else {
                dropped.count += 1;
                dropped.probability += probability;
                return Ok(());
            };
            for index in pieces.iter().flat_map(|piece| known.binary_search(piece)) {
                probabilities[index] = merge(probabilities[index], probability);
            }
            let before = late_pairs.len();
            for pair in pairs(&pieces).filter(|_| correlated) {
                let p = late_pairs.entry(pair).or_default();
                *p = merge(*p, probability);
            }
            meter.hold(64 * (late_pairs.len() - before))
        })?;
        let edges = join_parallel(known.into_iter().zip(probabilities));

        let mut joints = Vec::new();
        if correlated {
            let starts = starts(edges.iter().map(|edge| edge.a), self.detectors);
            let index = |piece: Piece| {
                let (start, end) = (starts[piece.a as usize], starts[piece.a as usize + 1]);
                Some(
                    (start
                        + edges[start..end].binary_search_by_key(&piece.b, |edge| edge.b).ok()?)
                        as u32,
                )
            };
            let mut add = |pair: [Piece; 2], probability, meter: &mut Meter| {
                if let [Some(first), Some(second)] = pair.map(index) {
                    joints.push(Joint { first, second, probability });
                }
                meter.hold(32)
            };
            sorted.pairs.total(self.detectors, meter, |pair, at, probability, meter| {
                add(pair.map(|piece| piece.moved(0, at)), probability, meter)
            })?;
            late_pairs
                .into_iter()
                .try_for_each(|(pair, probability)| add(pair, probability, meter))?;
        }
        let joints = join_repeated(ascending(
            joints,
            edges.len(),
            |joint| joint.first,
            |joint| joint.second,
            meter,
        )?);
        Ok(Edges { edges, joints, dropped })
    }

    fn split_within_channels(
        &self,
        correlated: bool,
        meter: &mut Meter,
    ) -> Result<Sorted<'_>, Error> {
        let mut sorted = Sorted::default();
        for shape in self.shapes() {
            let cases = shape.independent();
            let siblings = Siblings::new(&cases, meter)?;
            for case in cases.iter().filter(|case| case.probability > 0.0) {
                meter.work(case.symptom.len())?;
                let Some(pieces) = siblings.split(&case.symptom, meter)? else {
                    sorted.unsplit.add_case(case, shape.bases);
                    continue;
                };
                for piece in &pieces {
                    sorted.pieces.add(
                        piece.moved(piece.a, 0),
                        shape.bases,
                        piece.a,
                        case.probability,
                    );
                }
                for pair in pairs(&pieces).filter(|_| correlated) {
                    let first = pair[0].a;
                    sorted.pairs.add(
                        pair.map(|piece| piece.moved(first, 0)),
                        shape.bases,
                        first,
                        case.probability,
                    );
                    meter.hold(32)?;
                }
            }
        }
        Ok(sorted)
    }
}

fn pairs(pieces: &[Piece]) -> impl Iterator<Item = [Piece; 2]> {
    (0..pieces.len())
        .flat_map(move |i| pieces[i + 1..].iter().map(move |&second| [pieces[i], second]))
}

/// Where each of `count` buckets starts once `buckets` is sorted, and where the last ends.
fn starts(buckets: impl Iterator<Item = u32>, count: usize) -> Vec<usize> {
    let mut starts = vec![0; count + 1];
    for bucket in buckets {
        starts[bucket as usize + 1] += 1;
    }
    for k in 0..count {
        starts[k + 1] += starts[k];
    }
    starts
}

/// A stable sort by `bucket` and then `key`. Unlike one big sort it is linear, and can be stopped.
fn ascending<T: Clone, K: Ord>(
    items: Vec<T>,
    buckets: usize,
    bucket: impl Fn(&T) -> u32,
    key: impl Fn(&T) -> K,
    meter: &mut Meter,
) -> Result<Vec<T>, Error> {
    let mut next = starts(items.iter().map(&bucket), buckets);
    let mut sorted = items.clone();
    for item in items {
        meter.work(1)?;
        let place = &mut next[bucket(&item) as usize];
        sorted[*place] = item;
        *place += 1;
    }
    for run in sorted.chunk_by_mut(|x, y| bucket(x) == bucket(y)) {
        meter.work(run.len())?;
        run.sort_by_key(&key);
    }
    Ok(sorted)
}

/// Makes one edge of ascending pieces between the same detectors, with the likeliest's observables.
fn join_parallel(pieces: impl ExactSizeIterator<Item = (Piece, f64)>) -> Vec<Edge> {
    let mut edges = Vec::<Edge>::with_capacity(pieces.len());
    let mut likeliest = 0.0;
    for (Piece { a, b, observables }, probability) in pieces {
        if let Some(edge) = edges.last_mut().filter(|edge| (edge.a, edge.b) == (a, b)) {
            edge.probability = merge(edge.probability, probability);
            if probability > likeliest {
                (edge.observables, likeliest) = (observables, probability);
            }
        } else {
            edges.push(Edge { a, b, probability, observables });
            likeliest = probability;
        }
    }
    edges.retain(|edge| edge.probability > 0.0);
    edges
}

fn join_repeated(mut joints: Vec<Joint>) -> Vec<Joint> {
    joints.dedup_by(|joint, kept| {
        let same = (joint.first, joint.second) == (kept.first, kept.second);
        if same {
            kept.probability = merge(kept.probability, joint.probability);
        }
        same
    });
    joints.retain(|joint| joint.probability > 0.0);
    joints
}
