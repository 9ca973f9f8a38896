//! Where the wires start on the chip, and the circuit as routed from there.
//!
//! A layout that needs no swap is taken if one is found. Otherwise each of several seeded guesses
//! is routed forwards and backwards, the end of one pass being the start of the next. The cheapest
//! pass wins, and is moved as a whole to the best couplers of the same shape.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::blocks::Blocks;
use crate::chip::{APART, Chip, HOP};
use crate::embed::{Demand, NOWHERE, wires_on};
use crate::fitted::Fitted;
use crate::graph::components;
use crate::lower::Lowered;
use crate::route::{Queues, Route, Router};
use crate::{Error, Layout, Meter, Options};

/// From each guess.
const PASSES: usize = 6;

pub struct Search<'s> {
    lowered: &'s Lowered,
    blocks: &'s Blocks,
    chip: &'s Chip,
    given: Option<&'s [usize]>,
    demand: Demand,
    rng: Xoshiro256PlusPlus,
    meter: Meter<'s>,
}

impl<'s> Search<'s> {
    pub fn new(
        lowered: &'s Lowered,
        chip: &'s Chip,
        options: &'s Options,
        meter: Meter<'s>,
    ) -> Result<Self, Error> {
        let blocks = &lowered.blocks;
        let demand = Demand::new(blocks, &lowered.last_measurements);
        let used = demand.order.len() + demand.loners.len();
        if used > chip.size() {
            return Err(Error::TooManyQubits { used, size: chip.size() });
        }
        if !demand.order.is_empty() && chip.links.iter().all(Vec::is_empty) {
            return Err(Error::NoCouplers);
        }
        let given =
            if let Layout::Given(start) = &options.layout { Some(&start[..]) } else { None };
        given.map(|start| check(start, blocks.n_wires, chip.size())).transpose()?;
        let rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
        Ok(Self { lowered, blocks, chip, given, demand: demand.sorted(), rng, meter })
    }

    /// With no swap, if a way is found.
    pub fn direct(&self) -> Result<Option<Fitted>, Error> {
        let start = if let Some(start) = self.given {
            let fits = self.pairs(start).all(|[p, q]| self.chip.link(p, q).is_some());
            fits.then(|| start.to_vec())
        } else {
            let places = self.demand.embed(self.chip, f64::INFINITY, self.meter.at(15))?;
            places.map(|places| self.demand.with_loners(places, self.chip))
        };
        start.map(|start| self.follow(Route::direct(start, self.blocks))).transpose()
    }

    pub fn routed(mut self) -> Result<Fitted, Error> {
        if let Some(start) = self.given {
            let route = self.route_from(start)?;
            return self.follow(route);
        }
        let route = self.route_anywhere()?;
        let mut fitted = self.follow(route)?;
        fitted.move_to_best(self.chip, self.meter.at(85))?;
        Ok(fitted)
    }

    fn follow(&self, route: Route) -> Result<Fitted, Error> {
        Fitted::new(self.lowered, route, self.chip.size(), self.meter.at(80))
    }

    /// The physical qubits of each block on a pair, were nothing to move.
    fn pairs(&self, start: &[usize]) -> impl Iterator<Item = [usize; 2]> {
        let pairs = self.blocks.list.iter().filter_map(|block| self.blocks.pair(block));
        pairs.map(|pair| pair.map(|wire| start[wire]))
    }

    /// Fewer for a long circuit, where the start matters less and luck evens out.
    fn passes(&self) -> usize {
        (4000 / (self.blocks.list.len() + 1)).clamp(3, 6 * PASSES)
    }

    fn route_from(&mut self, start: &[usize]) -> Result<Route, Error> {
        if let Some(qubits) = self.pairs(start).find(|&[p, q]| self.chip.distances(p)[q] == APART) {
            return Err(Error::LayoutApart { qubits });
        }
        let (order, count, mut best) = (Queues::new(self.blocks, false), self.passes() / 3, None);
        for pass in 0..count {
            let router = Router::new(self.blocks, &order, self.chip, start, true);
            let route = router.route(&mut self.rng, self.meter.at(20 + 60 * pass / count))?;
            self.keep_cheaper(&mut best, route);
        }
        Ok(best.expect("there is at least one pass"))
    }

    fn route_anywhere(&mut self) -> Result<Route, Error> {
        let islands = self.chip.islands();
        let homes = self.homes(&islands, false).or_else(|_| self.homes(&islands, true))?;
        let orders = [false, true].map(|backwards| Queues::new(self.blocks, backwards));
        let (count, mut best, mut places) = (self.passes(), None, Vec::new());
        for pass in 0..count {
            if pass % PASSES == 0 {
                places = self.guess(&homes);
            }
            let router = Router::new(self.blocks, &orders[pass % 2], self.chip, &places, false);
            let route = router.route(&mut self.rng, self.meter.at(20 + 60 * pass / count))?;
            places.clone_from(&route.end);
            self.keep_cheaper(&mut best, if pass % 2 == 0 { route } else { route.reversed() });
        }
        Ok(best.expect("there is at least one pass"))
    }

    fn keep_cheaper(&self, best: &mut Option<Route>, mut route: Route) {
        for &wire in &self.demand.order {
            route.cost += self.demand.own_cost(wire, route.end[wire], self.chip);
        }
        if best.as_ref().is_none_or(|best| route.cost < best.cost) {
            *best = Some(route);
        }
    }

    /// For each wire with partners, its island. Each group that gates join takes the roomiest or,
    /// if `is_tight`, the smallest that will do.
    fn homes<'i>(
        &self,
        islands: &'i [Vec<usize>],
        is_tight: bool,
    ) -> Result<Vec<&'i [usize]>, Error> {
        let partners = &self.demand.partners;
        let groups = components(partners, |partner| partner.0);
        let mut rooms: Vec<usize> = islands.iter().map(Vec::len).collect();
        let mut homes = vec![&[][..]; partners.len()];
        for group in groups.iter().filter(|group| group.len() > 1) {
            let (joined, room) = (group.len(), rooms.iter().copied().max().unwrap_or(0));
            let least = if is_tight { joined } else { joined.max(room) };
            let fitting = (0..rooms.len()).filter(|&island| rooms[island] >= least);
            let island =
                fitting.min_by_key(|&k| rooms[k]).ok_or(Error::Disconnected { joined, room })?;
            rooms[island] -= joined;
            for &wire in group {
                homes[wire] = &islands[island];
            }
        }
        Ok(homes)
    }

    /// Puts each wire near its partners, and the first of a group anywhere.
    fn guess(&mut self, homes: &[&[usize]]) -> Vec<usize> {
        let mut places = vec![NOWHERE; homes.len()];
        let mut is_taken = vec![false; self.chip.size()];
        for &wire in &self.demand.order {
            let placed = self.demand.partners[wire].iter().filter(|p| places[p.0] != NOWHERE);
            let pulls: Vec<_> = placed
                .map(|&(other, czs)| (self.chip.distances(places[other]), czs as i64))
                .collect();
            let free = homes[wire].iter().copied().filter(|&qubit| !is_taken[qubit]);
            let nearest = free.min_by_key(|&qubit| {
                let far: i64 = pulls.iter().map(|(to, czs)| i64::from(to[qubit]) * czs).sum();
                far + i64::from(self.rng.next_u32() % (2 * HOP as u32))
            });
            places[wire] = nearest.expect("the island has room");
            is_taken[places[wire]] = true;
        }
        self.demand.with_loners(places, self.chip)
    }
}

fn check(layout: &[usize], qubits: usize, size: usize) -> Result<(), Error> {
    if layout.len() != qubits {
        return Err(Error::LayoutLength { given: layout.len(), qubits });
    }
    let wire_on = wires_on(layout, size);
    layout.iter().enumerate().try_for_each(|(wire, &qubit)| match wire_on.get(qubit) {
        None => Err(Error::NoSuchQubit { qubit, size, span: None }),
        Some(&holder) if holder != wire => Err(Error::LayoutRepeats { qubit }),
        Some(_) => Ok(()),
    })
}
