//! SABRE routing (Li, Ding and Xie, 2019): run every block whose wires are coupled, then add the
//! swap that most shortens the waiting blocks and, with less weight, those behind them.
//!
//! Here each wire has a queue of its blocks, so the lookahead needs no upkeep, and a swap is priced
//! at the CZs it adds: three, but one or none straight after a block on the same pair.

use rand::Rng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use crate::blocks::Blocks;
use crate::chip::{Chip, HOP, Link};
use crate::embed::{NOWHERE, wires_on};
use crate::error::check_length;
use crate::wires::Step;
use crate::{Error, Meter};

/// The weight of a block's distance, by how many blocks are ahead of it on its two wires.
const WEIGHTS: [i32; 10] = [64, 36, 23, 15, 10, 6, 4, 3, 2, 1];
/// The price of each CZ that a swap adds.
const CZ_PRICE: i32 = 30 * HOP;
/// Added for each time that a swap's qubits have moved since a block last ran.
const DECAY: i32 = 8 * HOP;
/// Random amounts below this settle near ties.
const JITTER: u32 = 32 * HOP as u32;

#[derive(Clone, Copy)]
pub enum Move {
    Run { block: usize, then_swap: bool },
    Swap([usize; 2]),
}

pub struct Route {
    /// For each wire, its physical qubit or [`NOWHERE`].
    pub start: Vec<usize>,
    pub end: Vec<usize>,
    pub moves: Vec<Move>,
    pub cost: f64,
}

impl Route {
    /// Every block in order, with no swap.
    pub fn direct(start: Vec<usize>, blocks: &Blocks) -> Self {
        let moves = (0..blocks.list.len()).map(|block| Move::Run { block, then_swap: false });
        Self { end: start.clone(), start, moves: moves.collect(), cost: 0.0 }
    }

    /// From its end to its start: what a pass backwards in time gives for the circuit itself.
    pub fn reversed(mut self) -> Self {
        self.moves.reverse();
        Self { start: self.end, end: self.start, ..self }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    block: usize,
    /// For a block on a pair, the other wire and the block's place in that wire's queue.
    partner: Option<(u32, u32)>,
}

/// The order that blocks must keep, in one direction of time.
pub struct Queues {
    /// One for each wire, then one for each bit that is measured into.
    queues: Vec<Vec<Entry>>,
    bit_queues: FxHashMap<usize, usize>,
}

impl Queues {
    pub fn new(blocks: &Blocks, backwards: bool) -> Self {
        let (mut queues, mut bit_queues) = (vec![Vec::new(); blocks.n_wires], FxHashMap::default());
        for k in 0..blocks.list.len() {
            let block = if backwards { blocks.list.len() - 1 - k } else { k };
            let step = blocks.last(&blocks.list[block]);
            if let Step::Cz([a, b]) = *step {
                let seats = [b, a].map(|other| (other as u32, queues[other].len() as u32));
                queues[a].push(Entry { block, partner: Some(seats[0]) });
                queues[b].push(Entry { block, partner: Some(seats[1]) });
                continue;
            }
            step.wires().iter().for_each(|&wire| queues[wire].push(Entry { block, partner: None }));
            if let Step::Measure { bit, .. } = *step {
                let queue = *bit_queues.entry(bit).or_insert_with(|| {
                    queues.push(Vec::new());
                    queues.len() - 1
                });
                queues[queue].push(Entry { block, partner: None });
            }
        }
        Self { queues, bit_queues }
    }
}

/// What last happened on a physical qubit.
#[derive(Clone, Copy, PartialEq)]
enum Past {
    /// Nothing, and the wire on it may as well have started elsewhere.
    Nothing,
    /// The move of this index ran a block on a pair, to which a swap would add this many CZs.
    Pair(usize, i32),
    Other,
}

pub struct Router<'r> {
    blocks: &'r Blocks,
    order: &'r Queues,
    chip: &'r Chip,
    route: Route,
    /// For each queue, how many of its blocks have run.
    heads: Vec<usize>,
    /// For each block, at the head of how many queues it is.
    arrivals: Vec<u32>,
    /// The queues that have a new head.
    advanced: Vec<usize>,
    /// The blocks on pairs that wait only for their wires to be coupled.
    front: Vec<[usize; 2]>,
    wire_on: Vec<usize>,
    past: Vec<Past>,
    /// The qubits of the swaps since a block last ran.
    recent: Vec<usize>,
}

impl<'r> Router<'r> {
    /// Unless `is_fixed`, swaps that come before any gate change the start instead.
    pub fn new(
        blocks: &'r Blocks,
        order: &'r Queues,
        chip: &'r Chip,
        start: &[usize],
        is_fixed: bool,
    ) -> Self {
        let moves = Vec::with_capacity(2 * blocks.list.len());
        Self {
            heads: vec![0; order.queues.len()],
            arrivals: vec![0; blocks.list.len()],
            advanced: (0..order.queues.len()).collect(),
            front: Vec::new(),
            wire_on: wires_on(start, chip.size()),
            past: vec![if is_fixed { Past::Other } else { Past::Nothing }; chip.size()],
            recent: Vec::new(),
            route: Route { start: start.to_vec(), end: start.to_vec(), moves, cost: 0.0 },
            blocks,
            order,
            chip,
        }
    }

    /// The wires of each block must start on one island of the chip.
    pub fn route(mut self, rng: &mut Xoshiro256PlusPlus, meter: Meter) -> Result<Route, Error> {
        for round in 0.. {
            meter.tick(round)?;
            check_length(self.route.moves.len())?;
            self.run_what_can();
            let Some(&[a, b]) = self.front.first() else { break };
            let distance = self.chip.distances(self.route.end[a])[self.route.end[b]];
            // The scores can go round in circles. Then one block gets its way.
            let is_stuck =
                self.recent.len() > 16 + 4 * (distance / HOP) as usize + self.front.len();
            let considered = if is_stuck { &self.front[..1] } else { &self.front };
            let mut best = None;
            for [wire, other] in considered.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
                let (from, goal) = (self.route.end[wire], self.route.end[other]);
                let to_goal = self.chip.distances(goal);
                for link in self.chip.links[from].iter().filter(|l| to_goal[l.to] < to_goal[from]) {
                    let score = self.score(from, link) + (rng.next_u32() % JITTER) as i32;
                    if best.is_none_or(|(least, _, _)| score < least) {
                        best = Some((score, from, link));
                    }
                }
            }
            let (_, from, link) = best.expect("a path joins the wires of a block");
            self.swap(from, link);
        }
        Ok(self.route)
    }

    fn run_what_can(&mut self) {
        let mut front = std::mem::take(&mut self.front);
        front.retain(|&pair| !self.run_pair(pair));
        while let Some(queue) = self.advanced.pop() {
            let Some(&Entry { block, partner }) = self.order.queues[queue].get(self.heads[queue])
            else {
                continue;
            };
            self.arrivals[block] += 1;
            match partner {
                None => self.run_other(block),
                Some((other, _)) if self.arrivals[block] == 2 => {
                    let pair = [queue, other as usize];
                    if !self.run_pair(pair) {
                        front.push(pair);
                    }
                }
                Some(_) => {}
            }
        }
        self.front = front;
    }

    /// Runs the block at the head of both wires' queues, if they are coupled.
    fn run_pair(&mut self, pair: [usize; 2]) -> bool {
        let [p, q] = pair.map(|wire| self.route.end[wire]);
        let Some(link) = self.chip.link(p, q) else { return false };
        let block = self.order.queues[pair[0]][self.heads[pair[0]]].block;
        let czs = self.blocks.list[block].czs;
        let past = Past::Pair(self.route.moves.len(), i32::from(czs < 3));
        (self.past[p], self.past[q]) = (past, past);
        self.route.cost += czs as f64 * link.cost;
        self.recent.clear();
        self.run(block, pair.into_iter());
        true
    }

    /// Runs a block that is not on a pair, if it has reached the head of all its queues.
    fn run_other(&mut self, block: usize) {
        let step = self.blocks.last(&self.blocks.list[block]);
        let bit = match step {
            Step::Measure { bit, .. } => Some(self.order.bit_queues[bit]),
            _ => None,
        };
        if self.arrivals[block] as usize == step.wires().len() + usize::from(bit.is_some()) {
            step.wires().iter().for_each(|&wire| self.past[self.route.end[wire]] = Past::Other);
            self.run(block, step.wires().iter().copied().chain(bit));
        }
    }

    fn run(&mut self, block: usize, queues: impl Iterator<Item = usize>) {
        self.route.moves.push(Move::Run { block, then_swap: false });
        for queue in queues {
            self.heads[queue] += 1;
            self.advanced.push(queue);
        }
    }

    fn added_czs(&self, p: usize, q: usize) -> i32 {
        match self.past[p] {
            _ if self.past[p] != self.past[q] => 3,
            Past::Nothing => 0,
            Past::Pair(_, added) => added,
            Past::Other => 3,
        }
    }

    /// Lower is better.
    fn score(&self, p: usize, link: &Link) -> i32 {
        let q = link.to;
        let repeats = self.recent.iter().rev().take(8).filter(|&&r| r == p || r == q).count();
        let price = self.added_czs(p, q) * CZ_PRICE / HOP * link.length;
        self.lengthening(p, q) + self.lengthening(q, p) + price + DECAY * repeats as i32
    }

    /// The weighted change in distance of the next blocks of the wire on `from`, were it on `to`.
    fn lengthening(&self, from: usize, to: usize) -> i32 {
        let wire = self.wire_on[from];
        let Some(queue) = self.order.queues.get(wire) else { return 0 };
        let (old, new) = (self.chip.distances(from), self.chip.distances(to));
        let mut change = 0;
        for (ahead, entry) in queue[self.heads[wire]..].iter().take(WEIGHTS.len()).enumerate() {
            let Some((other, seat)) = entry.partner else { continue };
            let ahead = ahead + seat as usize - self.heads[other as usize];
            let there = self.route.end[other as usize];
            if there != to && ahead < WEIGHTS.len() {
                change += WEIGHTS[ahead] * (new[there] - old[there]);
            }
        }
        change
    }

    fn swap(&mut self, p: usize, link: &Link) {
        let q = link.to;
        self.route.cost += f64::from(self.added_czs(p, q)) * link.cost;
        self.recent.extend([p, q]);
        let shared = if self.past[p] == self.past[q] { self.past[p] } else { Past::Other };
        self.wire_on.swap(p, q);
        for qubit in [p, q] {
            let wire = self.wire_on[qubit];
            if wire != NOWHERE {
                self.route.end[wire] = qubit;
            }
            match shared {
                Past::Nothing if wire != NOWHERE => self.route.start[wire] = qubit,
                Past::Nothing => {}
                _ => self.past[qubit] = Past::Other,
            }
        }
        match shared {
            Past::Nothing => {}
            Past::Pair(index, _) => {
                if let Move::Run { then_swap, .. } = &mut self.route.moves[index] {
                    *then_swap = true;
                }
            }
            Past::Other => self.route.moves.push(Move::Swap([p, q])),
        }
    }
}
