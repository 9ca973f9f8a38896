//! Walks over a graph that is given as each node's edges, with `end` telling where an edge leads.

use std::cmp::Reverse;

/// The nodes that `root` leads to and `hops` does not have yet, whose hops from it are filled in.
fn spread<E>(
    edges: &[Vec<E>],
    end: fn(&E) -> usize,
    root: usize,
    hops: &mut [usize],
) -> Vec<usize> {
    let (mut reached, mut next) = (vec![root], 0);
    hops[root] = 0;
    while let Some(&node) = reached.get(next) {
        for neighbour in edges[node].iter().map(end) {
            if hops[neighbour] == usize::MAX {
                hops[neighbour] = hops[node] + 1;
                reached.push(neighbour);
            }
        }
        next += 1;
    }
    reached
}

/// For each node, the fewest edges from `root`, or `usize::MAX`.
pub fn hops<E>(edges: &[Vec<E>], end: fn(&E) -> usize, root: usize) -> Vec<usize> {
    let mut hops = vec![usize::MAX; edges.len()];
    spread(edges, end, root, &mut hops);
    hops
}

/// The connected parts, largest first.
pub fn components<E>(edges: &[Vec<E>], end: fn(&E) -> usize) -> Vec<Vec<usize>> {
    let (mut parts, mut hops) = (Vec::new(), vec![usize::MAX; edges.len()]);
    for root in 0..edges.len() {
        if hops[root] == usize::MAX {
            parts.push(spread(edges, end, root, &mut hops));
        }
    }
    parts.sort_by_key(|part| Reverse(part.len()));
    parts
}
