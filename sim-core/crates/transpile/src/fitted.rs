//! A circuit on physical qubits, made by following a route.

use crate::blocks::Blocks;
use crate::chip::Chip;
use crate::embed::{Demand, NOWHERE, wires_on};
use crate::error::check_length;
use crate::lower::{Lowered, Measurement};
use crate::route::{Move, Route};
use crate::wires::Wires;
use crate::{Error, Meter};

pub struct Fitted {
    /// On physical qubits.
    pub blocks: Blocks,
    pub last_measurements: Vec<Measurement>,
    /// For each of the circuit's qubits, its physical qubit.
    pub start: Vec<usize>,
    pub end: Vec<usize>,
    pub swaps: usize,
}

impl Fitted {
    pub fn new(lowered: &Lowered, route: Route, size: usize, meter: Meter) -> Result<Self, Error> {
        let (blocks, start) = (&lowered.blocks, completed(route.start, size));
        let (mut places, mut wire_on) = (start.clone(), wires_on(&start, size));
        let (mut wires, mut swaps) = (Wires::new(size), 0);
        for (round, next) in route.moves.into_iter().enumerate() {
            meter.tick(round)?;
            check_length(wires.length())?;
            let swapped = match next {
                Move::Swap(qubits) => Some(qubits),
                Move::Run { block, then_swap } => {
                    let block = &blocks.list[block];
                    blocks.of(block).iter().for_each(|step| wires.push(step.moved(|w| places[w])));
                    blocks
                        .pair(block)
                        .filter(|_| then_swap)
                        .map(|pair| pair.map(|wire| places[wire]))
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

        let last = lowered.last_measurements.iter();
        Ok(Self {
            blocks: Blocks::shortened(wires.finish(), size, meter)?,
            last_measurements: last.map(|&(wire, bit)| (places[wire], bit)).collect(),
            start,
            end: lowered.wire_of.iter().map(|&wire| places[wire]).collect(),
            swaps,
        })
    }

    /// Moves the whole to cheaper couplers of the same shape, if any are found.
    pub fn move_to_best(&mut self, chip: &Chip, meter: Meter) -> Result<(), Error> {
        let demand = Demand::new(&self.blocks, &self.last_measurements).sorted();
        let Some(places) = demand.embed(chip, demand.cost_in_place(chip), meter)? else {
            return Ok(());
        };
        let places = completed(demand.with_loners(places, chip), chip.size());
        let place = |qubit: usize| places.get(qubit).copied().unwrap_or(qubit);
        self.blocks.renumber(place);
        let read = self.last_measurements.iter_mut().map(|(qubit, _)| qubit);
        read.chain(&mut self.start).chain(&mut self.end).for_each(|qubit| *qubit = place(*qubit));
        Ok(())
    }
}

/// Gives all that have no place the lowest numbers left, on the chip and then past it.
fn completed(mut places: Vec<usize>, size: usize) -> Vec<usize> {
    let wire_on = wires_on(&places, size);
    let free = (0..size).filter(|&qubit| wire_on[qubit] == NOWHERE).chain(size..);
    let homeless = places.iter_mut().filter(|place| **place == NOWHERE);
    homeless.zip(free).for_each(|(place, qubit)| *place = qubit);
    places
}
