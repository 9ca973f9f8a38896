//! Applies blocks to the chain, bringing distant slots together by swaps that are not undone.
//!
//! The route depends on the circuit alone, never on the state, so rounding cannot change it.

use super::chain::Chain;
use super::fuse::{Action, Block, SWAP};
use super::wide;
use crate::Error;
use crate::dense::Matrix;
use std::collections::{BTreeSet, HashMap};

/// How many of a slot's coming blocks help to decide whether it moves.
const LOOK_AHEAD: usize = 4;
/// The slots of a gate with more than this many stay where they are.
const MOST_GATHERED: usize = 4;

/// Which slot is at which site.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Order {
    pub slots: Vec<usize>,
    pub sites: Vec<usize>,
}

impl Order {
    /// The highest slot comes first, so that a sweep meets the bits of a key in their order.
    pub fn new(length: usize) -> Self {
        let descending: Vec<_> = (0..length).rev().collect();
        Self { slots: descending.clone(), sites: descending }
    }
}

pub(super) struct Router<'r, 'a> {
    chain: &'r mut Chain<'a>,
    order: &'r mut Order,
    /// An operator on a site and the next. It waits to see whether more follows on the same pair,
    /// and otherwise on which side the centre will be wanted.
    waiting: Option<(usize, Matrix<4>)>,
}

impl<'r, 'a> Router<'r, 'a> {
    pub fn new(chain: &'r mut Chain<'a>, order: &'r mut Order) -> Self {
        Self { chain, order, waiting: None }
    }

    /// Applies blocks that make up `share` of the run's progress.
    pub fn apply(mut self, blocks: &[Block], share: f64) -> Result<(), Error> {
        let mut uses: HashMap<usize, Vec<usize>> = HashMap::new();
        for (index, block) in blocks.iter().enumerate() {
            block.on.iter().for_each(|&slot| uses.entry(slot).or_default().push(index));
        }
        let mut start = 0;
        while start < blocks.len() {
            // Blocks on separate slots commute, so they go in one sweep from the nearer end.
            let mut busy = BTreeSet::new();
            let is_free = |&index: &usize| blocks[index].on.iter().all(|&slot| busy.insert(slot));
            let mut layer: Vec<_> = (start..blocks.len()).take_while(is_free).collect();
            start += layer.len();
            let site = |index: &usize| self.order.sites[blocks[*index].on[0]];
            layer.sort_unstable_by_key(site);
            let centre = self.waiting.as_ref().map_or(self.chain.centre(), |waiting| waiting.0);
            if 2 * centre > site(&layer[0]) + site(&layer[layer.len() - 1]) {
                layer.reverse();
            }
            for index in layer {
                self.block(blocks, index, &uses)?;
                self.chain.bounds.meter.advance(32, share / blocks.len() as f64)?;
            }
        }
        self.flush(0)
    }

    fn block(
        &mut self,
        blocks: &[Block],
        index: usize,
        uses: &HashMap<usize, Vec<usize>>,
    ) -> Result<(), Error> {
        let Block { on: slots, action } = &blocks[index];
        match action {
            Action::Single { matrix, unitary } => {
                let site = self.order.sites[slots[0]];
                self.flush(site)?;
                if *unitary {
                    self.chain.turn(site, matrix);
                    return Ok(());
                }
                self.chain.filter(site, matrix)
            }
            Action::Pair(matrix) => {
                let [a, b] = [slots[0], slots[1]];
                if self.order.sites[a].abs_diff(self.order.sites[b]) > 1 {
                    let cost = |mover, host| self.cost(mover, host, blocks, index, uses);
                    let (mover, host) = if cost(b, a) < cost(a, b) { (b, a) } else { (a, b) };
                    self.walk(mover, self.beside(mover, host))?;
                }
                let [low, high] = [a, b].map(|slot| self.order.sites[slot]);
                self.pair(low.min(high), if high < low { *matrix } else { matrix.reversed() })
            }
            Action::Wide(gate) => {
                if slots.len() <= MOST_GATHERED {
                    self.gather(slots)?;
                }
                let sites: Vec<_> = slots.iter().map(|&slot| self.order.sites[slot]).collect();
                self.flush(0)?;
                wide::apply(self.chain, gate, &sites)
            }
        }
    }

    /// The site next to `host`, on the side from which `mover` comes.
    fn beside(&self, mover: usize, host: usize) -> usize {
        let site = self.order.sites[host];
        if self.order.sites[mover] < site { site - 1 } else { site + 1 }
    }

    /// How much further `mover` would be from its coming partners if it went to `host`. The sooner
    /// a partner comes, the more it counts.
    fn cost(
        &self,
        mover: usize,
        host: usize,
        blocks: &[Block],
        now: usize,
        uses: &HashMap<usize, Vec<usize>>,
    ) -> f64 {
        let (from, to) = (self.order.sites[mover], self.beside(mover, host));
        let uses = &uses[&mover];
        let coming = uses[uses.partition_point(|&index| index <= now)..].iter().take(LOOK_AHEAD);
        let change = |&index: &usize| {
            let partner = blocks[index].on.iter().find(|&&slot| slot != mover)?;
            let site = self.order.sites[*partner];
            // A partner that it passes moves one site the other way.
            let passed = usize::from((from.min(to)..=from.max(to)).contains(&site));
            let change = (site.abs_diff(to) + passed) as f64 - site.abs_diff(from) as f64;
            Some(change / (index - now) as f64)
        };
        coming.filter_map(change).sum()
    }

    /// Brings slots to the middle one among them.
    fn gather(&mut self, slots: &[usize]) -> Result<(), Error> {
        let mut slots = slots.to_vec();
        slots.sort_unstable_by_key(|&slot| self.order.sites[slot]);
        let middle = slots.len() / 2;
        let site = self.order.sites[slots[middle]];
        for index in (0..middle).rev().chain(middle + 1..slots.len()) {
            self.walk(slots[index], site + index - middle)?;
        }
        Ok(())
    }

    pub fn walk(&mut self, slot: usize, to: usize) -> Result<(), Error> {
        while self.order.sites[slot] != to {
            let Order { slots, sites } = &mut *self.order;
            let site = sites[slot] - usize::from(sites[slot] > to);
            sites.swap(slots[site], slots[site + 1]);
            slots.swap(site, site + 1);
            self.pair(site, SWAP)?;
        }
        Ok(())
    }

    fn pair(&mut self, site: usize, mut matrix: Matrix<4>) -> Result<(), Error> {
        if let Some((_, earlier)) = self.waiting.take_if(|waiting| waiting.0 == site) {
            matrix = matrix * earlier;
        }
        self.flush(site)?;
        self.waiting = Some((site, matrix));
        Ok(())
    }

    /// Applies what is waiting, and leaves the centre on the side of `next`.
    pub fn flush(&mut self, next: usize) -> Result<(), Error> {
        let Some((site, matrix)) = self.waiting.take() else { return Ok(()) };
        self.chain.apply_pair(site, &matrix, next > site)
    }
}
