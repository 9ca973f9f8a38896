//! A chain with its wires: where each is, and the gates that wait to be fused.

use super::chain::{Bounds, Chain};
use super::fuse::{Block, fuse};
use super::route::{Order, Router};
use crate::Error;
use crate::dense::Matrix;

/// Bounds what is fused at one time.
const MOST_WAITING: usize = 8192;

#[derive(Clone)]
pub(super) struct State<'a> {
    pub chain: Chain<'a>,
    order: Order,
    /// Of each wire.
    slots: Vec<usize>,
    waiting: Vec<Block>,
}

impl<'a> State<'a> {
    /// There is always a site, as even a circuit without wires has a phase.
    pub fn new(wires: usize, bounds: &'a Bounds<'a>) -> Self {
        let length = wires.max(1);
        let (chain, order) = (Chain::new(length, bounds), Order::new(length));
        Self { chain, order, slots: (0..length).collect(), waiting: Vec::new() }
    }

    /// A copy of a settled state, under other bounds.
    pub fn under<'b>(&self, bounds: &'b Bounds<'b>) -> State<'b> {
        let (order, slots) = (self.order.clone(), self.slots.clone());
        State { chain: self.chain.under(bounds), order, slots, waiting: Vec::new() }
    }

    /// Applies gates that make up `share` of the run's progress.
    pub fn apply(&mut self, gates: &[Block], share: f64) -> Result<(), Error> {
        let blocks = fuse(gates, &mut self.slots);
        self.chain.bounds.meter.work(16 * gates.len())?;
        Router::new(&mut self.chain, &mut self.order).apply(&blocks, share)
    }

    /// Puts a gate off until [`State::settle`], which must come before any look at the state.
    pub fn push(&mut self, gate: Block) -> Result<(), Error> {
        self.waiting.push(gate);
        if self.waiting.len() < MOST_WAITING { Ok(()) } else { self.settle() }
    }

    pub fn settle(&mut self) -> Result<(), Error> {
        let waiting = std::mem::take(&mut self.waiting);
        if waiting.is_empty() { Ok(()) } else { self.apply(&waiting, 0.0) }
    }

    pub fn site(&self, wire: usize) -> usize {
        self.order.sites[self.slots[wire]]
    }

    /// The site of each wire.
    pub fn sites(&self) -> Vec<usize> {
        (0..self.slots.len()).map(|wire| self.site(wire)).collect()
    }

    /// For each site, the bit that is given with its wire.
    pub fn bits(&self, wires: impl IntoIterator<Item = (usize, usize)>) -> Vec<Option<usize>> {
        let mut bits = vec![None; self.slots.len()];
        wires.into_iter().for_each(|(bit, wire)| bits[self.site(wire)] = Some(bit));
        bits
    }

    /// Moves each wire to its entry in `sites`.
    pub fn arrange(&mut self, sites: &[usize]) -> Result<(), Error> {
        let mut moves: Vec<_> = sites.iter().zip(&self.slots).collect();
        moves.sort_unstable();
        let mut router = Router::new(&mut self.chain, &mut self.order);
        moves.into_iter().try_for_each(|(&site, &slot)| router.walk(slot, site))?;
        router.flush(0)
    }

    pub fn collapse(&mut self, wire: usize, outcome: bool) -> Result<(), Error> {
        let kept = [!outcome, outcome].map(|kept| f64::from(kept).into());
        self.chain.filter(self.site(wire), &Matrix::diagonal(kept))
    }

    pub fn flip(&mut self, wire: usize) {
        self.chain.turn(self.site(wire), &Matrix::X);
    }
}
