//! The matching graph: integer weights, none negative, in flat arrays.

use std::ops::Range;

use crate::correlation::{Correlations, Joint};

/// The far end of an edge that flips one detector only.
pub const BOUNDARY: u32 = u32::MAX;

/// Steps between zero and the heaviest edge.
const LEVELS: f64 = (1 << 28) as f64;
/// Integer weights are multiples of this, so that half an edge is even and balls meet at whole times.
const STEP: u32 = 4;

/// An error that flips detectors `a` and `b`. A graph has at most one for each pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub a: u32,
    pub b: u32,
    /// Above 0 and at most 1.
    pub probability: f64,
    /// Bit k is set if the error flips observable k.
    pub observables: u64,
}

impl Edge {
    /// Whether a matching is free to use the edge or leave it.
    fn is_open(&self) -> bool {
        self.a != self.b && self.probability > 0.0 && self.probability < 1.0
    }
}

/// ln((1-p)/p), kept finite where p is subnormal.
fn log_odds(probability: f64) -> f64 {
    libm::log((1.0 - probability) / probability.max(f64::MIN_POSITIVE))
}

/// What a shot's matching is needed for. Each purpose takes in the detectors of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// Components that hold an observable.
    Predict,
    /// Components that share a mechanism with those.
    Reweight,
    Weigh,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Weights {
    pub arcs: Vec<u32>,
    /// For each node, the least weight of an edge that ends there.
    pub lightest: Vec<u32>,
}

/// Where an edge is stored. An edge to the boundary has one end and one arc, given twice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub ends: [u32; 2],
    pub arcs: [u32; 2],
}

/// A graph's arcs under one set of weights. The last node is the boundary, and no arc leaves it.
#[derive(Clone, Copy)]
pub(crate) struct Arcs<'a> {
    starts: &'a [u32],
    pub heads: &'a [u32],
    pub observables: &'a [u64],
    pub weights: &'a [u32],
    pub lightest: &'a [u32],
}

impl Arcs<'_> {
    #[inline]
    pub fn leaving(&self, node: u32) -> Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }
}

/// The edges likelier than not. They are taken to have happened, and matching one undoes it.
#[derive(Debug, Default)]
pub(crate) struct Presumed {
    pub events: Vec<u32>,
    pub observables: u64,
    pub weight: f64,
}

/// Detectors and the errors between them, shared by any number of [`Decoder`](crate::Decoder)s.
#[derive(Debug)]
pub struct Graph {
    starts: Vec<u32>,
    heads: Vec<u32>,
    observables: Vec<u64>,
    pub(crate) weights: Weights,
    /// The log odds that an integer weight of 1 stands for.
    pub(crate) unit: f64,
    /// For each detector, the first purpose that needs it.
    pub(crate) purposes: Vec<Purpose>,
    pub(crate) presumed: Presumed,
    pub(crate) correlations: Option<Correlations>,
}

impl Graph {
    /// Each end of an edge must be below `detectors`, or be [`BOUNDARY`].
    pub fn new(detectors: usize, edges: &[Edge]) -> Self {
        Self::correlated(detectors, edges, &[])
    }

    /// A graph whose predictions match twice, the second time with lower weights on the edges that
    /// share a mechanism with those chosen the first time.
    pub fn correlated(detectors: usize, edges: &[Edge], joints: &[Joint]) -> Self {
        let open = || edges.iter().filter(|edge| edge.is_open()).map(|edge| edge.probability);
        let extremes = [open().fold(0.5, f64::min), open().fold(0.5, f64::max)];
        let heaviest = extremes.map(log_odds).into_iter().map(f64::abs).fold(1e-9, f64::max);
        let mut graph = Self {
            starts: Vec::new(),
            heads: Vec::new(),
            observables: Vec::new(),
            weights: Weights::default(),
            unit: heaviest / LEVELS / f64::from(STEP),
            purposes: purposes(detectors, edges, joints),
            presumed: presume(detectors, edges),
            correlations: None,
        };
        let places = graph.lay_out(detectors, edges);
        if !joints.is_empty() {
            graph.correlations = Some(Correlations::new(&graph, edges, places, joints));
        }
        graph
    }

    /// False if events at `detector` cannot change a prediction, so that callers may leave them out.
    pub fn matters(&self, detector: u32) -> bool {
        self.purposes.get(detector as usize).is_some_and(|&purpose| purpose <= Purpose::Reweight)
    }

    pub(crate) fn boundary(&self) -> u32 {
        self.purposes.len() as u32
    }

    #[inline]
    pub(crate) fn arcs<'a>(&'a self, weights: &'a Weights) -> Arcs<'a> {
        Arcs {
            starts: &self.starts,
            heads: &self.heads,
            observables: &self.observables,
            weights: &weights.arcs,
            lightest: &weights.lightest,
        }
    }

    pub(crate) fn integer_weight(&self, probability: f64) -> u32 {
        let steps = log_odds(probability).abs() / (self.unit * f64::from(STEP));
        (steps + 0.5).min(LEVELS) as u32 * STEP
    }

    /// Stores each open edge as an arc from each of its detectors.
    fn lay_out(&mut self, detectors: usize, edges: &[Edge]) -> Vec<Option<Place>> {
        let open = edges.iter().filter(|edge| edge.is_open());
        let ends = open.flat_map(|edge| [edge.a, edge.b]).filter(|&end| end != BOUNDARY);
        self.starts = bucket_starts(detectors + 1, ends);
        let arcs = self.starts[detectors + 1] as usize;
        self.heads = vec![0; arcs];
        self.observables = vec![0; arcs];
        let heaviest = LEVELS as u32 * STEP;
        self.weights = Weights { arcs: vec![0; arcs], lightest: vec![heaviest; detectors + 1] };
        let mut free = self.starts.clone();
        let mut place = |edge: &Edge| {
            let weight = self.integer_weight(edge.probability);
            let mut add = |tail: u32, head: u32| {
                let arc = free[tail as usize];
                free[tail as usize] += 1;
                self.heads[arc as usize] = head;
                self.observables[arc as usize] = edge.observables;
                self.weights.arcs[arc as usize] = weight;
                for end in [tail, head] {
                    let lightest = &mut self.weights.lightest[end as usize];
                    *lightest = weight.min(*lightest);
                }
                arc
            };
            match (edge.a.min(edge.b), edge.a.max(edge.b)) {
                (a, BOUNDARY) => Place { ends: [a; 2], arcs: [add(a, detectors as u32); 2] },
                (a, b) => Place { ends: [a, b], arcs: [add(a, b), add(b, a)] },
            }
        };
        edges.iter().map(|edge| edge.is_open().then(|| place(edge))).collect()
    }
}

/// Where each bucket starts, and the last ends, when items with these keys are stored by key.
pub(crate) fn bucket_starts(buckets: usize, keys: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut starts = vec![0; buckets + 1];
    keys.for_each(|key| starts[key as usize + 1] += 1);
    for bucket in 0..buckets {
        starts[bucket + 1] += starts[bucket];
    }
    starts
}

fn presume(detectors: usize, edges: &[Edge]) -> Presumed {
    let mut presumed = Presumed::default();
    let mut flipped = vec![false; detectors];
    for edge in edges.iter().filter(|edge| edge.probability > 0.5) {
        for end in [edge.a, edge.b].into_iter().filter(|&end| end != BOUNDARY) {
            flipped[end as usize] ^= true;
        }
        presumed.observables ^= edge.observables;
        if edge.probability < 1.0 {
            presumed.weight += log_odds(edge.probability);
        }
    }
    presumed.events = (0..detectors as u32).filter(|&node| flipped[node as usize]).collect();
    presumed
}

/// Finds the components by union-find. The boundary joins none.
fn purposes(detectors: usize, edges: &[Edge], joints: &[Joint]) -> Vec<Purpose> {
    let mut roots: Vec<u32> = (0..detectors as u32).collect();
    for edge in edges.iter().filter(|edge| edge.is_open() && edge.a.max(edge.b) != BOUNDARY) {
        let [a, b] = [edge.a, edge.b].map(|mut node| {
            while roots[node as usize] != node {
                roots[node as usize] = roots[roots[node as usize] as usize];
                node = roots[node as usize];
            }
            node
        });
        roots[a.max(b) as usize] = a.min(b);
    }
    // Every node points at a lower one, so a pass upwards reaches the roots.
    for node in 0..detectors {
        roots[node] = roots[roots[node] as usize];
    }
    let component =
        |edge: &Edge| edge.is_open().then(|| roots[edge.a.min(edge.b) as usize] as usize);
    let mut purposes = vec![Purpose::Weigh; detectors];
    for root in edges.iter().filter(|edge| edge.observables != 0).filter_map(component) {
        purposes[root] = Purpose::Predict;
    }
    for (cause, effect) in joints.iter().flat_map(Joint::both_ways) {
        if let [Some(cause), Some(effect)] = [cause, effect].map(|e| component(&edges[e as usize]))
            && purposes[effect] == Purpose::Predict
        {
            purposes[cause] = purposes[cause].min(Purpose::Reweight);
        }
    }
    roots.iter().map(|&root| purposes[root as usize]).collect()
}
