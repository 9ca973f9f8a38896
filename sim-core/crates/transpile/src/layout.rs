//! Where the wires start on the chip, and the circuit as routed from there.
//!
//! A layout that needs no swap is taken if one is found. Otherwise each of several seeded guesses
//! is routed forwards and backwards, the end of one pass being the start of the next. The cheapest
//! pass wins, and is moved as a whole to the best couplers of the same shape.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::blocks::Blocks;
use crate::chip::{APART, Chip, HOP, components};
use crate::embed::{Demand, NOWHERE};
use crate::error::check_length;
use crate::lower::Measurement;
use crate::route::{Move, Queues, Route, Router, wires_on};
use crate::wires::{Step, Wires};
use crate::{Error, Layout, Meter, Options};

/// From each guess.
const PASSES: usize = 4;

/// Fewer for a long circuit, where the start matters less and luck evens out.
fn guesses(blocks: &Blocks) -> usize {
    (1500 / (blocks.blocks.len() + 1)).clamp(1, 8)
}

pub struct Fitted {
    /// On physical qubits.
    pub steps: Vec<Step>,
    /// For each wire, its physical qubit.
    pub start: Vec<usize>,
    pub end: Vec<usize>,
    pub swaps: usize,
}

pub fn fit(
    blocks: &Blocks,
    last_measurements: &[Measurement],
    chip: &Chip,
    options: &Options,
    meter: Meter,
) -> Result<Fitted, Error> {
    let read: Vec<usize> = last_measurements.iter().map(|&(wire, _)| wire).collect();
    let demand = Demand::new(&mut blocks.steps(), &read, blocks.n_wires);
    let used = demand.order.len() + demand.loners.len();
    if used > chip.size() {
        return Err(Error::TooManyQubits { used, size: chip.size() });
    }
    if !demand.order.is_empty() && chip.links.iter().all(Vec::is_empty) {
        return Err(Error::NoCouplers);
    }
    let rng = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let mut search = Search { blocks, chip, demand: demand.sorted(), rng, meter };
    let route = if let Layout::Given(start) = &options.layout {
        search.check(start)?;
        search.from(start)?
    } else if let Some(places) = search.demand.embed(chip, f64::INFINITY) {
        let start = with_loners(places, &search.demand, chip);
        let moves = (0..blocks.blocks.len()).map(|block| Move::Run { block, then_swap: false });
        Route { end: start.clone(), start, moves: moves.collect(), cost: 0.0 }
    } else {
        let route = search.anywhere()?;
        return Ok(follow(route, blocks, chip, meter.at(80))?.on_best_qubits(&read, chip));
    };
    follow(route, blocks, chip, meter.at(80))
}

struct Search<'s> {
    blocks: &'s Blocks,
    chip: &'s Chip,
    demand: Demand,
    rng: Xoshiro256PlusPlus,
    meter: Meter<'s>,
}

impl Search<'_> {
    fn check(&self, start: &[usize]) -> Result<(), Error> {
        let size = self.chip.size();
        if start.len() != self.blocks.n_wires {
            return Err(Error::LayoutLength { given: start.len(), qubits: self.blocks.n_wires });
        }
        let wire_on = wires_on(start, size);
        for (wire, &qubit) in start.iter().enumerate() {
            match wire_on.get(qubit) {
                None => return Err(Error::NoSuchQubit { qubit, size, span: None }),
                Some(&holder) if holder != wire => return Err(Error::LayoutRepeats { qubit }),
                Some(_) => {}
            }
        }
        let pairs = self.blocks.blocks.iter().filter_map(|block| self.blocks.pair(block));
        let mut pairs = pairs.map(|pair| pair.map(|wire| start[wire]));
        let apart = pairs.find(|&[p, q]| self.chip.distances(p)[q] == APART);
        apart.map_or(Ok(()), |qubits| Err(Error::LayoutApart { qubits }))
    }

    fn from(&mut self, start: &[usize]) -> Result<Route, Error> {
        let (order, count) = (Queues::new(self.blocks, false), guesses(self.blocks));
        let mut best = None;
        for round in 0..count {
            let router = Router::new(self.blocks, &order, self.chip, start.to_vec(), true);
            let route = router.route(&mut self.rng, self.meter.at(20 + 60 * round / count))?;
            keep_cheaper(&mut best, route);
        }
        Ok(best.expect("there is at least one guess"))
    }

    fn anywhere(&mut self) -> Result<Route, Error> {
        let islands = self.chip.islands();
        let homes = self.homes(&islands)?;
        let orders = [false, true].map(|backwards| Queues::new(self.blocks, backwards));
        let (count, mut best, mut places) = (guesses(self.blocks) * PASSES, None, Vec::new());
        for pass in 0..count {
            if pass % PASSES == 0 {
                places = self.guess(&homes);
            }
            let router = Router::new(self.blocks, &orders[pass % 2], self.chip, places, false);
            let route = router.route(&mut self.rng, self.meter.at(20 + 60 * pass / count))?;
            places = route.end.clone();
            keep_cheaper(&mut best, if pass % 2 == 0 { route } else { route.reversed() });
        }
        Ok(best.expect("there is at least one guess"))
    }

    /// For each wire with partners, its island: each group that gates join takes the roomiest.
    fn homes<'i>(&self, islands: &'i [Vec<usize>]) -> Result<Vec<&'i [usize]>, Error> {
        let partners = &self.demand.partners;
        let groups = components(partners.len(), &|w| partners[w].iter().map(|p| p.0).collect());
        let mut rooms: Vec<usize> = islands.iter().map(Vec::len).collect();
        let mut homes = vec![&[][..]; partners.len()];
        for group in groups.iter().filter(|group| group.len() > 1) {
            let island = (0..rooms.len()).max_by_key(|&island| rooms[island]).unwrap_or(0);
            let (joined, room) = (group.len(), rooms[island]);
            rooms[island] = room.checked_sub(joined).ok_or(Error::Disconnected { joined, room })?;
            group.iter().for_each(|&wire| homes[wire] = &islands[island]);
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
        with_loners(places, &self.demand, self.chip)
    }
}

fn keep_cheaper(best: &mut Option<Route>, route: Route) {
    if best.as_ref().is_none_or(|best| route.cost < best.cost) {
        *best = Some(route);
    }
}

/// Gives each wire in use that has no partner the best qubit left.
fn with_loners(mut places: Vec<usize>, demand: &Demand, chip: &Chip) -> Vec<usize> {
    let mut wire_on = wires_on(&places, chip.size());
    for &wire in &demand.loners {
        let cost = |qubit: usize| demand.own_cost(wire, qubit, chip);
        let free = (0..chip.size()).filter(|&qubit| wire_on[qubit] == NOWHERE);
        places[wire] = free.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("the wires fit");
        wire_on[places[wire]] = wire;
    }
    places
}

/// Gives all that have no place the lowest numbers left, on the chip and then past it.
fn completed(mut places: Vec<usize>, size: usize) -> Vec<usize> {
    let wire_on = wires_on(&places, size);
    let free = (0..size).filter(|&qubit| wire_on[qubit] == NOWHERE).chain(size..);
    let homeless = places.iter_mut().filter(|place| **place == NOWHERE);
    homeless.zip(free).for_each(|(place, qubit)| *place = qubit);
    places
}

/// The circuit on physical qubits.
fn follow(route: Route, blocks: &Blocks, chip: &Chip, meter: Meter) -> Result<Fitted, Error> {
    let start = completed(route.start, chip.size());
    let (mut places, mut wire_on) = (start.clone(), wires_on(&start, chip.size()));
    let (mut wires, mut swaps) = (Wires::new(chip.size()), 0);
    for (round, next) in route.moves.into_iter().enumerate() {
        meter.tick(round)?;
        check_length(wires.length())?;
        let swapped = match next {
            Move::Swap(qubits) => Some(qubits),
            Move::Run { block, then_swap } => {
                let block = &blocks.blocks[block];
                blocks.of(block).iter().for_each(|step| wires.push(step.moved(|w| places[w])));
                blocks.pair(block).filter(|_| then_swap).map(|pair| pair.map(|wire| places[wire]))
            }
        };
        if let Some([p, q]) = swapped {
            wires.swap(p, q);
            wire_on.swap(p, q);
            swaps += 1;
            for qubit in [p, q].into_iter().filter(|&qubit| wire_on[qubit] != NOWHERE) {
                places[wire_on[qubit]] = qubit;
            }
        }
    }
    blocks.tail().iter().for_each(|step| wires.push(step.moved(|wire| places[wire])));
    Ok(Fitted { steps: wires.finish(), start, end: places, swaps })
}

impl Fitted {
    fn on_best_qubits(self, read: &[usize], chip: &Chip) -> Self {
        let read: Vec<usize> = read.iter().map(|&wire| self.end[wire]).collect();
        let demand = Demand::new(&mut self.steps.iter(), &read, chip.size()).sorted();
        let Some(places) = demand.embed(chip, demand.cost_in_place(chip)) else { return self };
        let places = completed(with_loners(places, &demand, chip), chip.size());
        let place = |qubit: usize| places.get(qubit).copied().unwrap_or(qubit);
        Self {
            steps: self.steps.iter().map(|step| step.moved(place)).collect(),
            start: self.start.into_iter().map(place).collect(),
            end: self.end.into_iter().map(place).collect(),
            swaps: self.swaps,
        }
    }
}
