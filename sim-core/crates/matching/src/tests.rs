//! The decoder against exhaustive search, and its head start against blossom alone.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::{BOUNDARY, Decoder, Edge, Graph, Joint, NoMatching};

const TOLERANCE: f64 = 1e-5;

fn edge(a: u32, b: u32, weight: f64, observables: u64) -> Edge {
    Edge { a, b, probability: 1.0 / (1.0 + weight.exp()), observables }
}

/// Edges between nodes up to `span` apart, in one of several styles of weight.
fn random_edges(random: &mut Random, nodes: u32, span: u32) -> Vec<Edge> {
    let density = [0.15, 0.3, 0.5, 1.0][random.random_range(0..4)];
    let boundary = [0.0, 0.1, 0.5][random.random_range(0..3)];
    let style = random.random_range(0..6);
    let mut edges = Vec::new();
    for a in 0..nodes {
        for b in (a + 1..nodes.min(a + 1 + span)).chain([BOUNDARY]) {
            if random.random_bool(if b == BOUNDARY { boundary } else { density }) {
                let weight = match style {
                    0 => 1.0,
                    1 => f64::from(random.random_range(0..4)),
                    2 => f64::from(random.random_range(-2..8)),
                    3 => random.random_range(4.0..8.0),
                    4 => random.random_range(0.0..3.0_f64).powi(3),
                    _ => random.random_range(0.0..10.0),
                };
                let observables =
                    if random.random_bool(0.3) { random.random_range(0..4) } else { 0 };
                edges.push(edge(a, b, weight, observables));
            }
        }
    }
    edges
}

fn random_events(random: &mut Random, nodes: u32) -> Vec<u32> {
    let density = [0.1, 0.3, 0.6, 0.95][random.random_range(0..4)];
    (0..nodes).filter(|_| random.random_bool(density)).collect()
}

/// The least weight of any set of edges, for each syndrome (high bits) and two observables (low bits).
fn lightest_sets(nodes: u32, edges: &[Edge]) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; 4 << nodes];
    best[0] = 0.0;
    for edge in edges {
        let bit = |end| if end == BOUNDARY { 0 } else { 4_usize << end };
        let flips = bit(edge.a) ^ bit(edge.b) ^ edge.observables as usize;
        let weight = ((1.0 - edge.probability) / edge.probability).ln();
        best = (0..best.len()).map(|set| best[set].min(best[set ^ flips] + weight)).collect();
    }
    best
}

fn by_observables<'a>(best: &'a [f64], events: &[u32]) -> (&'a [f64], f64) {
    let weights = &best[events.iter().map(|event| 4 << event).sum::<usize>()..][..4];
    (weights, weights.iter().copied().fold(f64::INFINITY, f64::min))
}

#[test]
fn weights_and_predictions_are_those_of_exhaustive_search() {
    for seed in 0..1000 {
        let random = &mut Random::seed_from_u64(seed);
        let nodes = random.random_range(1..=12);
        let edges = random_edges(random, nodes, nodes);
        let best = lightest_sets(nodes, &edges);
        let graph = Graph::new(nodes as usize, &edges);
        let mut decoder = Decoder::new(&graph);
        for _ in 0..100 {
            let events = random_events(random, nodes);
            let (weights, least) = by_observables(&best, &events);
            let Ok(weight) = decoder.weigh(&graph, &events) else {
                assert!(least.is_infinite(), "seed {seed}: {events:?} can be matched");
                continue;
            };
            assert!((weight - least).abs() < TOLERANCE, "seed {seed}: {weight} for {least}");
            let predicted = decoder.predict(&graph, &events).unwrap();
            assert!(weights[predicted as usize] < least + TOLERANCE, "seed {seed}: {events:?}");
        }
    }
}

/// Exhaustive search along a band: only the parities of the next `span` nodes need be remembered.
fn lightest_in_band(nodes: u32, span: u32, edges: &[Edge], events: &[u32]) -> f64 {
    let mut best = vec![f64::INFINITY; 2 << span];
    best[0] = 0.0;
    for node in 0..nodes {
        for edge in edges.iter().filter(|edge| edge.a == node) {
            let flips = if edge.b == BOUNDARY { 1 } else { 1 | 1 << (edge.b - node) };
            let weight = ((1.0 - edge.probability) / edge.probability).ln();
            best = (0..best.len()).map(|set| best[set].min(best[set ^ flips] + weight)).collect();
        }
        let parity = usize::from(events.contains(&node));
        best = (0..best.len())
            .map(|set| *best.get(2 * set + parity).unwrap_or(&f64::INFINITY))
            .collect();
    }
    best[0]
}

#[test]
fn weights_on_long_bands_are_those_of_exhaustive_search() {
    for seed in 0..600 {
        let random = &mut Random::seed_from_u64(seed);
        let (nodes, span) = (random.random_range(20..100), random.random_range(2..7));
        let edges = random_edges(random, nodes, span);
        let graph = Graph::new(nodes as usize, &edges);
        let mut decoder = Decoder::new(&graph);
        for _ in 0..5 {
            let events = random_events(random, nodes);
            let least = lightest_in_band(nodes, span, &edges, &events);
            match decoder.weigh(&graph, &events) {
                Ok(weight) => assert!((weight - least).abs() < TOLERANCE, "seed {seed}"),
                Err(NoMatching) => assert!(least.is_infinite(), "seed {seed}"),
            }
        }
    }
}

#[test]
fn the_head_start_leaves_the_weight_as_blossom_alone_finds_it() {
    for seed in 0..200 {
        let random = &mut Random::seed_from_u64(seed);
        let mut edges = random_edges(random, 400, 20);
        edges.retain(|edge| edge.probability <= 0.5);
        let graph = Graph::new(400, &edges);
        let mut decoder = Decoder::new(&graph);
        for _ in 0..10 {
            let events = random_events(random, 400);
            let mut length = 0;
            let matcher = &mut decoder.matcher;
            matcher.place(&events);
            matcher.head_start.skip(events.len());
            let plain =
                matcher.finish(&graph.arcs(&graph.weights), &events, |l| length += l.length);
            let plain = plain.map(|()| length as f64 * graph.unit);
            assert_eq!(decoder.weigh(&graph, &events), plain, "seed {seed}");
        }
    }
}

fn random_joints(random: &mut Random, edges: &[Edge]) -> Vec<Joint> {
    let count = edges.len() as u32;
    let mut joints = Vec::new();
    for (first, second) in
        (0..count).flat_map(|second| (0..second).map(move |first| (first, second)))
    {
        if random.random_range(0..count) < 2 {
            let rarer = edges[first as usize].probability.min(edges[second as usize].probability);
            joints.push(Joint {
                first,
                second,
                probability: rarer * random.random_range(0.0..1.0),
            });
        }
    }
    joints
}

#[test]
fn predictions_ignore_order_earlier_shots_and_detectors_that_do_not_matter() {
    for seed in 0..300 {
        let random = &mut Random::seed_from_u64(seed);
        let edges = random_edges(random, 40, 4);
        let joints = if seed % 2 == 0 { random_joints(random, &edges) } else { Vec::new() };
        let graph = Graph::correlated(40, &edges, &joints);
        let mut used = Decoder::new(&graph);
        for _ in 0..20 {
            let mut events = random_events(random, 40);
            let fresh = Decoder::new(&graph).predict(&graph, &events);
            events.shuffle(random);
            events.retain(|&event| graph.matters(event));
            assert_eq!(used.predict(&graph, &events), fresh, "seed {seed}");
        }
    }
}

#[test]
fn correlated_predictions_are_those_of_two_exhaustive_searches() {
    let mut changed = 0;
    for seed in 0..300 {
        let random = &mut Random::seed_from_u64(seed);
        let mut edges = random_edges(random, 8, 3);
        // With no ties, an edge is in the first matching just when doing without it costs more.
        for edge in &mut edges {
            edge.probability = random.random_range(0.001..0.2);
        }
        let joints = random_joints(random, &edges);
        let (graph, plain) = (Graph::correlated(8, &edges, &joints), Graph::new(8, &edges));
        let mut decoder = Decoder::new(&graph);
        let best = lightest_sets(8, &edges);
        let without: Vec<_> = (0..edges.len())
            .map(|index| lightest_sets(8, &[&edges[..index], &edges[index + 1..]].concat()))
            .collect();
        for _ in 0..10 {
            let events = random_events(random, 8);
            let least = by_observables(&best, &events).1;
            if least.is_infinite() {
                continue;
            }
            let mut lowered = edges.clone();
            for joint in &joints {
                for (cause, effect) in joint.both_ways().map(|(a, b)| (a as usize, b as usize)) {
                    if by_observables(&without[cause], &events).1 > least + 1e-9 {
                        let implied = (joint.probability / edges[cause].probability).min(0.5);
                        lowered[effect].probability = lowered[effect].probability.max(implied);
                    }
                }
            }
            let second = lightest_sets(8, &lowered);
            let (weights, least) = by_observables(&second, &events);
            let predicted = decoder.predict(&graph, &events).unwrap();
            assert!(weights[predicted as usize] < least + TOLERANCE, "seed {seed}: {events:?}");
            changed += usize::from(Decoder::new(&plain).predict(&plain, &events) != Ok(predicted));
        }
    }
    assert!(changed > 20, "correlations changed only {changed} predictions");
}

#[test]
fn a_certain_edge_is_in_every_matching() {
    let certain = Edge { a: 0, b: 1, probability: 1.0, observables: 1 };
    let graph = Graph::new(3, &[certain, edge(1, BOUNDARY, 2.0, 2)]);
    let mut decoder = Decoder::new(&graph);
    assert_eq!(decoder.predict(&graph, &[0, 1]), Ok(1));
    assert_eq!(decoder.predict(&graph, &[0]), Ok(3));
    assert!((decoder.weigh(&graph, &[0]).unwrap() - 2.0).abs() < TOLERANCE);
    for impossible in [&[][..], &[0, 1, 2], &[0, 1, 3]] {
        assert_eq!(decoder.weigh(&graph, impossible), Err(NoMatching));
    }
}

#[test]
fn deeply_nested_blossoms_need_no_stack() {
    // Each pair of a strip of triangles is matched at once, and then wrapped about the blossom so
    // far, which grows from node 0 until it reaches the boundary at the far end.
    let pairs = 2000;
    let mut edges = vec![edge(2 * pairs, BOUNDARY, 9.0, 1)];
    for a in (0..pairs).map(|pair| 2 * pair) {
        edges.extend([edge(a, a + 1, 3.0, 0), edge(a, a + 2, 3.0, 0), edge(a + 1, a + 2, 1.0, 0)]);
    }
    let events: Vec<u32> = (0..=2 * pairs).collect();
    let graph = Graph::new(events.len(), &edges);
    let small = std::thread::Builder::new().stack_size(64 << 10);
    let weigh = small.spawn(move || Decoder::new(&graph).weigh(&graph, &events));
    let weight = weigh.unwrap().join().unwrap().unwrap();
    assert!((weight - f64::from(3 * pairs + 9)).abs() < 1e-3, "{weight}");
}
