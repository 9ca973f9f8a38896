//! The matching graph of a model.

use ketlab_matching::{Edge, Graph, Joint};

use crate::limits::Meter;
use crate::noise::merge;
use crate::split::{Piece, Siblings, split_detectors};
use crate::symptom::{Symptom, first_detector};
use crate::tally::Tally;
use crate::{Error, Map, Model};

/// What a piece and a joint take, with their copies while they are sorted.
const PIECE_BYTES: usize = 64;
const JOINT_BYTES: usize = 32;

/// The mechanisms of more than 2 detectors that are sampled but not decoded.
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

impl Dropped {
    fn add(&mut self, probability: f64) {
        self.count += 1;
        self.probability += probability;
    }
}

impl Model {
    /// The graph for a matching decoder, from [`Model::edges`].
    pub fn graph(
        &self,
        correlated: bool,
        drop_hyperedges: bool,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(Graph, Dropped), Error> {
        let Edges { edges, joints, dropped } = self.edges(correlated, drop_hyperedges, go_on)?;
        Ok((Graph::correlated(self.detectors, &edges, &joints), dropped))
    }

    /// The edges of the matching graph and, if `correlated`, the pairs of them that flip together.
    ///
    /// A mechanism that cannot be split into edges is refused unless `drop_hyperedges` is set.
    /// Plain matching then does as sinter does, so that their rates can be compared: it splits
    /// nothing, and drops every mechanism of more than 2 detectors. Correlated matching lives on
    /// the splits, so it drops only what cannot be split.
    pub fn edges(
        &self,
        correlated: bool,
        drop_hyperedges: bool,
        go_on: &dyn Fn() -> bool,
    ) -> Result<Edges, Error> {
        self.check_mixing()?;
        let split = self.split_edges(correlated, &mut Meter::new(go_on))?;
        let Dropped { count, probability } = split.dropped;
        if count > 0 && !drop_hyperedges {
            let message = format!(
                "matching cannot decode this circuit: {count} of its error mechanisms, of total \
                 probability {probability:.3e}, cannot be split into edges of at most 2 detectors; \
                 set drop_hyperedges to sample such mechanisms without decoding them, which \
                 overstates the logical error rate"
            );
            return Err(Error::Refused { line: None, message });
        }
        if count == 0 || correlated {
            return Ok(split);
        }
        drop(split);
        self.whole_edges(&mut Meter::new(go_on))
    }

    fn whole_edges(&self, meter: &mut Meter) -> Result<Edges, Error> {
        let (mut pieces, mut dropped) = (Vec::new(), Dropped::default());
        self.symptoms(meter)?.total(self.detectors, meter, |symptom, at, probability, meter| {
            if let Some(piece) = Piece::of(symptom) {
                pieces.push((piece.moved(0, at), probability));
                meter.hold(PIECE_BYTES)?;
            } else if first_detector(symptom).is_some() {
                dropped.add(probability);
            }
            Ok(())
        })?;
        let edges = join_parallel(self.ascending_pieces(pieces, meter)?);
        Ok(Edges { edges, joints: Vec::new(), dropped })
    }

    fn split_edges(&self, correlated: bool, meter: &mut Meter) -> Result<Edges, Error> {
        let within = self.split_within_channels(correlated, meter)?;
        let mut pieces = Vec::new();
        within.pieces.total(self.detectors, meter, |piece, at, probability, meter| {
            pieces.push((piece.moved(0, at), probability));
            meter.hold(PIECE_BYTES)
        })?;
        let mut pieces = self.ascending_pieces(pieces, meter)?;

        let known: Vec<Piece> = pieces.iter().map(|entry| entry.0).collect();
        let mut dropped = Dropped::default();
        let mut late_pairs = Map::default();
        within.unsplit.total(self.detectors, meter, |symptom, at, probability, meter| {
            let Some(parts) = split_detectors(symptom, at, &known, meter)? else {
                dropped.add(probability);
                return Ok(());
            };
            for index in parts.iter().flat_map(|part| known.binary_search(part)) {
                pieces[index].1 = merge(pieces[index].1, probability);
            }
            let before = late_pairs.len();
            for pair in pairs(&parts).filter(|_| correlated) {
                let p = late_pairs.entry(pair).or_default();
                *p = merge(*p, probability);
            }
            meter.hold(PIECE_BYTES * (late_pairs.len() - before))
        })?;
        let edges = join_parallel(pieces);
        let joints = if correlated {
            self.joints(&edges, &within.pairs, late_pairs, meter)?
        } else {
            Vec::new()
        };
        Ok(Edges { edges, joints, dropped })
    }

    fn split_within_channels(
        &self,
        correlated: bool,
        meter: &mut Meter,
    ) -> Result<Within<'_>, Error> {
        let mut within = Within::default();
        for shape in self.shapes() {
            let (cases, bases) = (shape.independent(), shape.bases);
            let siblings = Siblings::new(&cases, meter)?;
            for case in cases.iter().filter(|case| case.probability > 0.0) {
                meter.work(case.symptom.len())?;
                let Some(pieces) = siblings.split(&case.symptom, meter)? else {
                    within.unsplit.add_case(case, bases);
                    continue;
                };
                for piece in &pieces {
                    within.pieces.add(piece.moved(piece.a, 0), bases, piece.a, case.probability);
                }
                for pair in pairs(&pieces).filter(|_| correlated) {
                    let first = pair[0].a;
                    let pattern = pair.map(|piece| piece.moved(first, 0));
                    within.pairs.add(pattern, bases, first, case.probability);
                    meter.hold(JOINT_BYTES)?;
                }
            }
        }
        Ok(within)
    }

    fn ascending_pieces(
        &self,
        pieces: Vec<(Piece, f64)>,
        meter: &mut Meter,
    ) -> Result<Vec<(Piece, f64)>, Error> {
        ascending(pieces, self.detectors, |entry| entry.0.a, |entry| entry.0, meter)
    }

    fn joints(
        &self,
        edges: &[Edge],
        pairs: &Tally<[Piece; 2]>,
        late_pairs: Map<[Piece; 2], f64>,
        meter: &mut Meter,
    ) -> Result<Vec<Joint>, Error> {
        let starts = starts(edges.iter().map(|edge| edge.a), self.detectors);
        let index = |piece: Piece| {
            let (start, end) = (starts[piece.a as usize], starts[piece.a as usize + 1]);
            let found = edges[start..end].binary_search_by_key(&piece.b, |edge| edge.b);
            found.map(|offset| (start + offset) as u32)
        };
        let mut joints = Vec::new();
        let mut add = |pair: [Piece; 2], probability, meter: &mut Meter| {
            // An edge is absent if its certain errors cancel.
            if let [Ok(first), Ok(second)] = pair.map(index) {
                joints.push(Joint { first, second, probability });
            }
            meter.hold(JOINT_BYTES)
        };
        pairs.total(self.detectors, meter, |pair, at, probability, meter| {
            add(pair.map(|piece| piece.moved(0, at)), probability, meter)
        })?;
        for (pair, probability) in late_pairs {
            add(pair, probability, meter)?;
        }
        ascending(joints, edges.len(), |j| j.first, |j| j.second, meter).map(join_repeated)
    }
}

/// The cases of all channels, split within their channel where they can be.
#[derive(Default)]
struct Within<'a> {
    pieces: Tally<'a, Piece>,
    pairs: Tally<'a, [Piece; 2]>,
    unsplit: Tally<'a, Symptom>,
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
fn join_parallel(pieces: Vec<(Piece, f64)>) -> Vec<Edge> {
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
