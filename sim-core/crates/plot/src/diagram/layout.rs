//! Packs a circuit's operations into columns, each as far left as the wires that it crosses allow.
//!
//! Classical steps and the borders of `if` and `while` take a whole column, so they come after every measurement
//! that they may read.

use std::ops::Range;

use ketlab_circuit::{Circuit, GateOp, Instruction, Op, format_angle};

use super::symbol::{NOTE_SIZE, Shape, Symbol};
use crate::text::{self, elide};

pub(super) struct Layout {
    /// Each symbol with its column.
    pub symbols: Vec<(usize, Symbol)>,
    pub regions: Vec<Region>,
    /// Where each column begins, and then where the last one ends.
    pub edges: Vec<f64>,
}

/// A frame round the body of an `if`, `else` or `while`. Its first column holds the heading.
pub(super) struct Region {
    pub heading: String,
    pub readout: String,
    pub columns: Range<usize>,
    pub wires: Range<usize>,
    pub depth: usize,
}

impl Layout {
    pub fn of(circuit: &Circuit, qubit_names: &[String]) -> Self {
        let mut packer = Packer {
            circuit,
            qubit_names,
            bit_names: circuit.bit_names(),
            free: vec![0; qubit_names.len().max(1)],
            widths: Vec::new(),
            symbols: Vec::new(),
            regions: Vec::new(),
        };
        // The closing measurements line up, as readers expect.
        let is_measurement = |step: &&Instruction| matches!(step.op, Op::Measure { .. });
        let n_closing = circuit.body.iter().rev().take_while(is_measurement).count();
        let (earlier, closing) = circuit.body.split_at(circuit.body.len() - n_closing);
        packer.pack(earlier, 0, 0);
        packer.free.fill(packer.widths.len());
        packer.pack(closing, 0, 0);
        let mut edges = vec![0.0];
        for width in packer.widths {
            edges.push(edges[edges.len() - 1] + width);
        }
        Self { symbols: packer.symbols, regions: packer.regions, edges }
    }

    /// Cuts the columns into rows no longer than `width`.
    pub fn fold(&self, width: f64) -> Vec<Range<usize>> {
        let (mut rows, mut start) = (Vec::new(), 0);
        let n_columns = self.edges.len() - 1;
        for column in 1..n_columns {
            if self.edges[column + 1] - self.edges[start] > width {
                rows.push(start..column);
                start = column;
            }
        }
        rows.push(start..n_columns);
        rows
    }
}

struct Packer<'a> {
    circuit: &'a Circuit,
    qubit_names: &'a [String],
    bit_names: Vec<String>,
    /// The first free column of each wire.
    free: Vec<usize>,
    widths: Vec<f64>,
    symbols: Vec<(usize, Symbol)>,
    regions: Vec<Region>,
}

impl Packer<'_> {
    /// Notes, which have no wire of their own, go above `top_wire`.
    fn pack(&mut self, body: &[Instruction], top_wire: usize, depth: usize) {
        let circuit = self.circuit;
        for instruction in body {
            let note = |text: String| Symbol {
                shape: Shape::Note { wire: top_wire, text: elide(&text, 32) },
                readout: text,
            };
            let symbol = match &instruction.op {
                Op::Gate(gate) => self.gate(
                    gate,
                    gate.params().iter().map(|&angle| format_angle(angle)),
                    top_wire,
                ),
                Op::LateGate { gate, params } => self.gate(
                    gate,
                    params.iter().map(|angle| elide(&angle.describe(circuit), 16)),
                    top_wire,
                ),
                &Op::Measure { qubit, bit } => Symbol {
                    readout: format!(
                        "measure {} into {}",
                        self.qubit_names[qubit],
                        elide(&self.bit_names[bit], 200)
                    ),
                    shape: Shape::Measure { wire: qubit, bit: elide(&self.bit_names[bit], 14) },
                },
                &Op::Reset { qubit } => Symbol {
                    readout: format!("reset {}", self.qubit_names[qubit]),
                    shape: Shape::Reset { wire: qubit },
                },
                Op::Barrier { qubits } if qubits.is_empty() => continue,
                Op::Barrier { qubits } => {
                    Symbol { readout: "barrier".to_owned(), shape: Shape::Barrier(qubits.clone()) }
                }
                Op::SetBit { bit, value } => {
                    note(format!("{} = {}", self.bit_names[*bit], value.describe(circuit)))
                }
                Op::SetVariable { variable, value } => note(format!(
                    "{} = {}",
                    circuit.variables[*variable].name,
                    value.describe(circuit)
                )),
                Op::Break => note("break".to_owned()),
                Op::Continue => note("continue".to_owned()),
                Op::Fail { message } => note(format!("error: {message}")),
                Op::If { condition, then, otherwise } => {
                    let wires =
                        wires_of(then.iter().chain(otherwise)).unwrap_or(top_wire..top_wire + 1);
                    self.region(
                        format!("if {}", condition.describe(circuit)),
                        then,
                        wires.clone(),
                        depth,
                    );
                    if !otherwise.is_empty() {
                        self.region("else".to_owned(), otherwise, wires, depth);
                    }
                    continue;
                }
                Op::While { condition, body } => {
                    let wires = wires_of(body).unwrap_or(top_wire..top_wire + 1);
                    self.region(
                        format!("while {}", condition.describe(circuit)),
                        body,
                        wires,
                        depth,
                    );
                    continue;
                }
            };
            let column = self.take(symbol.wires().unwrap_or(0..self.free.len()), symbol.width());
            self.symbols.push((column, symbol));
        }
    }

    fn gate(&self, gate: &GateOp, angles: impl Iterator<Item = String>, top_wire: usize) -> Symbol {
        let angles = angles.collect::<Vec<_>>().join(", ");
        let call = if angles.is_empty() {
            gate.label().to_owned()
        } else {
            format!("{}({angles})", gate.label())
        };
        if gate.qubits().is_empty() {
            return Symbol {
                shape: Shape::Note { wire: top_wire, text: call.clone() },
                readout: call,
            };
        }
        let controls = gate.controls().map(|control| {
            format!(
                "{} {}",
                if control.value { "control" } else { "negative control" },
                self.qubit_names[control.qubit]
            )
        });
        let targets =
            gate.targets().iter().map(|&target| format!("target {}", self.qubit_names[target]));
        let readout =
            [call].into_iter().chain(controls).chain(targets).collect::<Vec<_>>().join(", ");
        Symbol { readout, shape: Shape::Gate { gate: gate.clone(), angles } }
    }

    fn region(&mut self, readout: String, body: &[Instruction], wires: Range<usize>, depth: usize) {
        let heading = elide(&readout, 40);
        let first = self.take(0..self.free.len(), text::width(&heading, NOTE_SIZE) + 8.0);
        self.pack(body, wires.start, depth + 1);
        let last = self.take(0..self.free.len(), 8.0);
        self.regions.push(Region { heading, readout, columns: first..last + 1, wires, depth });
    }

    /// Claims the first column that is free on all of `wires`.
    fn take(&mut self, wires: Range<usize>, width: f64) -> usize {
        let free = &mut self.free[wires];
        let column = free.iter().copied().max().unwrap_or(0);
        free.fill(column + 1);
        match self.widths.get_mut(column) {
            Some(widest) => *widest = widest.max(width),
            None => self.widths.push(width),
        }
        column
    }
}

/// The wires from the first to the last that `body` touches.
fn wires_of<'a>(body: impl IntoIterator<Item = &'a Instruction>) -> Option<Range<usize>> {
    let mut pending: Vec<&Instruction> = body.into_iter().collect();
    let mut wires = Vec::new();
    while let Some(instruction) = pending.pop() {
        match &instruction.op {
            Op::Gate(gate) | Op::LateGate { gate, .. } => wires.extend(gate.qubits()),
            Op::Measure { qubit, .. } | Op::Reset { qubit } => wires.push(*qubit),
            Op::Barrier { qubits } => wires.extend(qubits),
            Op::If { then, otherwise, .. } => pending.extend(then.iter().chain(otherwise)),
            Op::While { body, .. } => pending.extend(body),
            _ => {}
        }
    }
    super::symbol::extent(&wires)
}
