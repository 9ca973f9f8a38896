//! Multiplies gates and channels into blocks on two qubits, and applies those.

use super::basis::{from_band, offsets};
use super::state::{Density, Place, ZERO};
use super::sweep;
use super::transfer::{self, Conjugation, Transfer};
use crate::meter::Meter;
use crate::walk::Program;
use crate::{Error, Noise};
use ketlab_circuit::GateOp;
use ndarray::linalg::kron;
use num_complex::Complex64;
use std::collections::HashMap;

/// Beyond this many qubits, a gate's transfer matrix costs more to make than it saves.
const MOST_TABULATED: usize = 3;

pub(super) struct Evolution<'a> {
    program: &'a Program<'a>,
    noise: &'a Noise,
    meter: &'a Meter<'a>,
    values: Vec<f64>,
    /// The wires that have joined `values`, by digit. The others are at 0, but for what is waiting.
    joined: Vec<usize>,
    /// Blocks that are yet to be applied. No two share a wire.
    blocks: Vec<([usize; 2], Transfer)>,
    /// By wire, what has happened to it alone since its last block.
    waiting: Vec<Option<Transfer>>,
    /// The transfer matrices of the gates that have no angles, by name.
    fixed: HashMap<&'static str, Transfer>,
}

impl<'a> Evolution<'a> {
    pub fn new(program: &'a Program, noise: &'a Noise, meter: &'a Meter) -> Result<Self, Error> {
        let (mut values, length) = (Vec::new(), 1 << (2 * program.n_wires()));
        let refused = |_| Error::OutOfMemory { bytes: 8 * length as u64 };
        values.try_reserve_exact(length).map_err(refused)?;
        values.push(1.0);
        let (waiting, fixed) = (vec![None; program.n_wires()], HashMap::new());
        let (joined, blocks) = (Vec::new(), Vec::new());
        Ok(Self { program, noise, meter, values, joined, blocks, waiting, fixed })
    }

    /// Takes the place of all the gates, if no noise follows them.
    pub fn start_from(&mut self, amplitudes: &[Complex64]) {
        self.joined = (0..self.program.n_wires()).collect();
        self.values.resize(amplitudes.len().pow(2), 0.0);
        let (spread, mut band) = (offsets(2, 0..self.joined.len()), amplitudes.to_vec());
        for x in 0..amplitudes.len() {
            for (j, entry) in band.iter_mut().enumerate() {
                *entry = amplitudes[j] * amplitudes[j ^ x].conj();
            }
            for (z, value) in from_band(x, &mut band).enumerate() {
                self.values[spread[x] + 2 * spread[z]] = value;
            }
        }
    }

    /// Does the program's gates, each with its noise.
    pub fn apply_gates(&mut self) -> Result<(), Error> {
        let (program, noise) = (self.program, self.noise);
        let used = program.qubits().into_iter();
        let channels: Vec<_> =
            used.map(|qubit| transfer::of_channels(noise.after_gate(qubit))).collect();
        for gate in program.gates() {
            self.meter.advance(256, 1.0 / program.n_gates as f64)?;
            let wires: Vec<_> = gate.qubits().iter().map(|&qubit| program.wire(qubit)).collect();
            let is_noisy = noise.follows(gate);
            let coupler = noise.coupler(gate.qubits()).filter(|_| is_noisy);
            match *wires {
                // A global phase.
                [] => {}
                [wire] => {
                    let transfer = self.transfer(gate);
                    self.put_off(wire, &transfer);
                }
                [first, second] => {
                    let mut transfer = self.transfer(gate);
                    if let Some(chance) = coupler {
                        let mut traceless = transfer.slice_mut(ndarray::s![1.., ..]);
                        traceless *= 1.0 - chance * 16.0 / 15.0;
                    }
                    self.add_to_block([first, second], &transfer)?;
                }
                _ => self.apply_wide(gate, &wires)?,
            }
            if is_noisy && coupler.is_none() {
                for wire in wires {
                    self.put_off(wire, &channels[wire]);
                }
            }
        }
        Ok(())
    }

    /// Adds the noise at the end, and applies all that is left.
    pub fn finish(mut self) -> Result<Density, Error> {
        let at_end = transfer::of_channels(&self.noise.at_end);
        let wires: Vec<usize> = (0..self.program.n_wires()).collect();
        if !self.noise.at_end.is_empty() {
            for &wire in &wires {
                self.put_off(wire, &at_end);
            }
        }
        self.settle(&wires)?;
        let apart = |transfer: &Transfer| {
            Place::Apart([0, 1, 2, 3].map(|pauli| transfer.row(pauli).dot(&ndarray::aview1(&ZERO))))
        };
        let place = |wire: &Option<usize>| match *wire {
            None => apart(&at_end),
            Some(wire) => match (self.digit(wire), &self.waiting[wire]) {
                (Some(digit), _) => Place::Digit(digit),
                (None, waiting) => waiting.as_ref().map_or(Place::Apart(ZERO), apart),
            },
        };
        let places = self.program.wires().iter().map(place).collect();
        Ok(Density { values: self.values, places })
    }

    fn transfer(&mut self, gate: &GateOp) -> Transfer {
        let is_plain = gate.added_controls().is_empty() && gate.powers().is_empty();
        match gate.gate().filter(|named| is_plain && named.n_params == 0) {
            Some(named) => {
                self.fixed.entry(named.name).or_insert_with(|| transfer::of_gate(gate)).clone()
            }
            None => transfer::of_gate(gate),
        }
    }

    fn put_off(&mut self, wire: usize, transfer: &Transfer) {
        let waiting = &mut self.waiting[wire];
        *waiting = Some(waiting.as_ref().map_or_else(|| transfer.clone(), |w| transfer.dot(w)));
    }

    /// What is waiting on two wires, which then wait for nothing.
    fn take(&mut self, wires: [usize; 2]) -> Transfer {
        let [low, high] = wires.map(|wire| self.waiting[wire].take().unwrap_or(Transfer::eye(4)));
        kron(&high, &low)
    }

    fn add_to_block(&mut self, wires: [usize; 2], gate: &Transfer) -> Result<(), Error> {
        let gate = gate.dot(&self.take(wires));
        match self.blocks.iter_mut().find(|(pair, _)| wires.iter().all(|w| pair.contains(w))) {
            Some((pair, block)) if *pair == wires => *block = gate.dot(block),
            Some((_, block)) => {
                let other = |index: usize| index / 4 + index % 4 * 4;
                *block = Transfer::from_shape_fn((16, 16), |(i, j)| gate[[other(i), other(j)]])
                    .dot(block);
            }
            None => {
                for (pair, block) in self.close(&wires) {
                    self.sweep(&pair, &block)?;
                }
                self.blocks.push((wires, gate));
            }
        }
        Ok(())
    }

    fn close(&mut self, wires: &[usize]) -> Vec<([usize; 2], Transfer)> {
        self.blocks.extract_if(.., |(pair, _)| pair.iter().any(|w| wires.contains(w))).collect()
    }

    /// Leaves nothing to be applied to those of `wires` that are entangled.
    fn settle(&mut self, wires: &[usize]) -> Result<(), Error> {
        for (pair, block) in self.close(wires) {
            let block = self.take(pair).dot(&block);
            self.sweep(&pair, &block)?;
        }
        let is_behind = |wire: &usize| self.joined.contains(wire) && self.waiting[*wire].is_some();
        let behind: Vec<usize> = wires.iter().copied().filter(is_behind).collect();
        for some in behind.chunks(2) {
            let waiting = some.iter().filter_map(|&wire| self.waiting[wire].take());
            let all = waiting.fold(Transfer::eye(1), |low, high| kron(&high, &low));
            self.sweep(some, &all)?;
        }
        Ok(())
    }

    fn apply_wide(&mut self, gate: &GateOp, wires: &[usize]) -> Result<(), Error> {
        let digits = self.join(wires);
        self.settle(wires)?;
        if wires.len() <= MOST_TABULATED {
            let transfer = self.transfer(gate);
            return self.sweep(wires, &transfer);
        }
        let (mut conjugation, spread) = (Conjugation::new(gate), offsets(2, digits.clone()));
        for start in offsets(4, sweep::other_digits(&self.values, &digits)) {
            conjugation.apply(&mut self.values[start..], &spread);
        }
        self.meter.work(4 * self.values.len())
    }

    fn sweep(&mut self, wires: &[usize], transfer: &Transfer) -> Result<(), Error> {
        let digits = self.join(wires);
        sweep::apply(&mut self.values, transfer, &digits);
        self.meter.work(self.values.len() / 8)
    }

    fn digit(&self, wire: usize) -> Option<usize> {
        self.joined.iter().position(|&joined| joined == wire)
    }

    /// The digits of `wires`. One that has none yet becomes the highest.
    fn join(&mut self, wires: &[usize]) -> Vec<usize> {
        let digit = |&wire: &usize| {
            self.digit(wire).unwrap_or_else(|| {
                let length = self.values.len();
                self.values.resize(4 * length, 0.0);
                self.values.copy_within(..length, 2 * length);
                self.joined.push(wire);
                self.joined.len() - 1
            })
        };
        wires.iter().map(digit).collect()
    }
}
