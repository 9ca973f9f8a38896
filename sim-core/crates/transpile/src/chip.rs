//! A target's working couplers as a graph, with costs from its calibration.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ketlab_circuit::Target;

use crate::graph::components;
use crate::{Error, MAX_CHIP_QUBITS};

/// The length of a link of median quality.
pub const HOP: i32 = 64;
/// The distance between qubits that no path joins.
pub const APART: i32 = i32::MAX;

/// A working coupler, seen from one end.
#[derive(Clone, Copy)]
pub struct Link {
    pub to: usize,
    /// Of one two-qubit gate: its [`loss`], plus the median loss so that every gate counts.
    pub cost: f64,
    /// For routing, which goes round a link that is several times worse than most.
    pub length: i32,
    /// Whether the native gate works as well with this end first as with the other.
    leads: bool,
}

pub struct Chip {
    /// For each qubit, cheapest first.
    pub links: Vec<Vec<Link>>,
    /// For each qubit, the loss of a one-qubit gate and of a measurement.
    pub losses: Vec<[f64; 2]>,
    /// For each ordered pair, its place in `links` counted from 1, or 0.
    places: Vec<u16>,
    distances: Vec<OnceCell<Vec<i32>>>,
}

/// Minus the logarithm of the chance of success, which adds up over a circuit.
fn loss(error: f64) -> f64 {
    if error > 0.0 { -libm::log1p(-error.min(0.999)) } else { 0.0 }
}

impl Chip {
    pub fn new(target: &Target) -> Result<Self, Error> {
        let size = target.qubits.len();
        if !(1..=MAX_CHIP_QUBITS).contains(&size) {
            return Err(Error::ChipSize { qubits: size });
        }
        let mut working = Vec::new();
        for coupler in &target.couplers {
            let [a, b] = coupler.qubits;
            if a == b || a.max(b) >= size {
                return Err(Error::BadCoupler { qubits: coupler.qubits, size });
            }
            if !coupler.is_dead() {
                working.push((loss(coupler.error), a, b));
            }
        }
        working.sort_by(|a, b| a.0.total_cmp(&b.0));
        let median = working.get(working.len() / 2).map_or(0.0, |middle| middle.0).max(1e-3);
        let (mut links, mut places) = (vec![Vec::<Link>::new(); size], vec![0_u16; size * size]);
        for (loss, a, b) in working {
            if let Some(place) = usize::from(places[a * size + b]).checked_sub(1) {
                let link = &mut links[a][place];
                link.leads |= loss + median <= link.cost;
            } else {
                let excess = (loss / median - 1.0).clamp(0.0, 32.0);
                let length = HOP + (excess * f64::from(HOP) / 8.0) as i32;
                for (from, to, leads) in [(a, b, true), (b, a, false)] {
                    links[from].push(Link { to, cost: loss + median, length, leads });
                    places[from * size + to] = links[from].len() as u16;
                }
            }
        }
        let losses = target.qubits.iter().map(|qubit| {
            let [zero, one] = qubit.readout_error;
            [loss(qubit.gate_error), loss(zero.midpoint(one))]
        });
        Ok(Self { links, losses: losses.collect(), places, distances: vec![OnceCell::new(); size] })
    }

    pub fn size(&self) -> usize {
        self.links.len()
    }

    pub fn link(&self, from: usize, to: usize) -> Option<&Link> {
        let place = self.places[from * self.size() + to].checked_sub(1)?;
        Some(&self.links[from][usize::from(place)])
    }

    /// Whether to give the native gate its qubits in this order.
    pub fn allows(&self, first: usize, second: usize) -> bool {
        self.link(first, second).is_some_and(|link| link.leads)
    }

    /// The length of the shortest path to each qubit.
    pub fn distances(&self, from: usize) -> &[i32] {
        self.distances[from].get_or_init(|| {
            let mut distances = vec![APART; self.size()];
            let mut open = BinaryHeap::from([Reverse((0, from))]);
            distances[from] = 0;
            while let Some(Reverse((distance, qubit))) = open.pop() {
                for link in &self.links[qubit] {
                    if distance + link.length < distances[link.to] {
                        distances[link.to] = distance + link.length;
                        open.push(Reverse((distances[link.to], link.to)));
                    }
                }
            }
            distances
        })
    }

    pub fn islands(&self) -> Vec<Vec<usize>> {
        components(&self.links, |link| link.to)
    }
}
