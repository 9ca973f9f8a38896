//! What the generators share: operations with their noise, loops and look-backs.

use std::mem;

use super::Channels;
use crate::{Circuit, Gate, Instruction, Item, Pauli, Target};

pub(super) struct Writer {
    channels: Channels,
    block: Circuit,
}

impl Writer {
    pub fn new(channels: Channels) -> Self {
        Self { channels, block: Circuit::default() }
    }

    pub fn finish(mut self) -> Circuit {
        number_lines(&mut self.block, &mut 0);
        self.block
    }

    fn push(&mut self, name: &str, args: &[f64], targets: Vec<Target>) {
        let gate = Gate::named(name).expect("generators name only instructions of the table");
        let instruction =
            Instruction { gate, tag: String::new(), args: args.into(), targets, line: 0 };
        self.block.items.push(Item::Instruction(instruction));
    }

    /// An instruction with no noise around it.
    pub fn plain(&mut self, name: &str, args: &[f64], qubits: &[u32]) {
        let targets = qubits.iter().map(|&qubit| Target::Qubit { qubit, inverted: false });
        self.push(name, args, targets.collect());
    }

    fn noise(&mut self, name: &str, p: f64, qubits: &[u32]) {
        if p > 0.0 {
            self.plain(name, &[p], qubits);
        }
    }

    pub fn start_round(&mut self, data: &[u32]) {
        self.plain("TICK", &[], &[]);
        self.noise("DEPOLARIZE1", self.channels.before_round_data_depolarization, data);
    }

    /// A layer of one gate, which is `CX` or acts on single qubits, and the tick that ends it.
    pub fn layer(&mut self, name: &str, qubits: &[u32]) {
        self.plain(name, &[], qubits);
        let channel = if name == "CX" { "DEPOLARIZE2" } else { "DEPOLARIZE1" };
        self.noise(channel, self.channels.after_clifford_depolarization, qubits);
        self.plain("TICK", &[], &[]);
    }

    pub fn reset(&mut self, basis: Pauli, qubits: &[u32]) {
        self.plain(&format!("R{basis:?}"), &[], qubits);
        self.noise(flip(basis), self.channels.after_reset_flip_probability, qubits);
    }

    pub fn measure(&mut self, basis: Pauli, qubits: &[u32]) {
        self.noise(flip(basis), self.channels.before_measure_flip_probability, qubits);
        self.plain(&format!("M{basis:?}"), &[], qubits);
    }

    pub fn measure_and_reset(&mut self, qubits: &[u32]) {
        self.noise("X_ERROR", self.channels.before_measure_flip_probability, qubits);
        self.plain("MR", &[], qubits);
        self.noise("X_ERROR", self.channels.after_reset_flip_probability, qubits);
    }

    pub fn detector(&mut self, coordinates: &[f64], backs: impl IntoIterator<Item = u32>) {
        self.push("DETECTOR", coordinates, records(backs));
    }

    pub fn observable(&mut self, backs: impl IntoIterator<Item = u32>) {
        self.push("OBSERVABLE_INCLUDE", &[0.0], records(backs));
    }

    /// A loop, which is left out for no repetitions and written inline for one.
    pub fn repeat(&mut self, count: u64, write_body: impl FnOnce(&mut Self)) {
        let outer = mem::take(&mut self.block);
        write_body(self);
        let body = mem::replace(&mut self.block, outer);
        match count {
            0 => {}
            1 => self.block.items.extend(body.items),
            _ => self.block.items.push(Item::Repeat { count, tag: String::new(), body, line: 0 }),
        }
    }
}

/// The look-back to `qubit` just after the ascending list `measured`, which holds it, was measured.
pub(super) fn back(measured: &[u32], qubit: u32) -> u32 {
    (measured.len() - measured.partition_point(|&other| other < qubit)) as u32
}

fn flip(basis: Pauli) -> &'static str {
    if basis == Pauli::X { "Z_ERROR" } else { "X_ERROR" }
}

fn records(backs: impl IntoIterator<Item = u32>) -> Vec<Target> {
    let mut backs = Vec::from_iter(backs);
    backs.sort_unstable();
    backs.into_iter().map(Target::Record).collect()
}

fn number_lines(block: &mut Circuit, last: &mut usize) {
    for item in block.items.chunk_by_mut(crate::text::fuse) {
        *last += 1;
        for part in item {
            match part {
                Item::Instruction(instruction) => instruction.line = *last,
                Item::Repeat { body, line, .. } => {
                    *line = *last;
                    number_lines(body, last);
                    *last += 1;
                }
            }
        }
    }
}
