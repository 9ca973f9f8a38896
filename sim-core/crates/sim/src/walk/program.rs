//! A circuit flattened into steps and jumps, with its gates gathered into segments.
//!
//! Only qubits that some gate touches become wires. The others are 0 whenever they are measured.

use super::prune;
use ketlab_circuit::{Circuit, Expr, GateOp, Instruction, Op, Span};
use num_complex::Complex64;
use std::collections::BTreeSet;

/// Bounds what a backend has to plan, and keep, at one time.
const SEGMENT_GATES: usize = 8192;

/// Gates with nothing between them.
#[derive(Default)]
pub(crate) struct Segment<'c> {
    /// Set if the same gates may run again, so that a plan for them is worth keeping.
    pub id: Option<usize>,
    pub gates: Vec<&'c GateOp>,
    /// The wires that they act on.
    pub touched: BTreeSet<usize>,
    /// The wires whose measurement these gates do not commute with.
    pub(super) disturbed: BTreeSet<usize>,
}

pub(crate) enum Step<'c> {
    Gates(Segment<'c>),
    LateGate {
        gate: &'c GateOp,
        params: &'c [Expr],
    },
    Measure {
        qubit: usize,
        wire: Option<usize>,
        bit: usize,
    },
    Reset {
        wire: usize,
    },
    SetBit {
        bit: usize,
        value: &'c Expr,
    },
    SetVariable {
        variable: usize,
        value: &'c Expr,
    },
    JumpUnless {
        condition: &'c Expr,
        to: usize,
    },
    Jump {
        to: usize,
    },
    /// The end of a loop's body: the only step that goes backwards.
    Repeat {
        to: usize,
    },
    Fail {
        message: &'c str,
    },
}

pub(crate) struct Program<'c> {
    pub(crate) steps: Vec<(Step<'c>, Span)>,
    /// The bits of a key, rightmost first.
    pub(crate) reported: Vec<usize>,
    /// Each bit that is in no key, with the last step that can lead to a read of it.
    pub(super) local_bits: Vec<(usize, usize)>,
    pub(crate) n_bits: usize,
    pub(crate) n_variables: usize,
    pub(crate) n_gates: usize,
    wires: Vec<Option<usize>>,
    n_wires: usize,
    most_targets: usize,
    may_branch: bool,
}

impl<'c> Program<'c> {
    pub fn new(circuit: &'c Circuit) -> Self {
        let body = prune::needed(circuit);
        let mut wires = vec![None; circuit.n_qubits()];
        let mut most_targets = 0;
        for instruction in &body {
            prune::for_each_op(&instruction.op, &mut |op| {
                if let Op::Gate(gate) | Op::LateGate { gate, .. } = op {
                    gate.qubits().iter().for_each(|&qubit| wires[qubit] = Some(0));
                    most_targets = most_targets.max(gate.targets().len());
                }
            });
        }
        let n_wires = wires.iter_mut().flatten().enumerate().map(|(i, wire)| *wire = i).count();

        let mut compiler = Compiler {
            last_read: vec![0; circuit.n_bits()],
            program: Self {
                steps: Vec::new(),
                reported: circuit.reported_bits(),
                local_bits: Vec::new(),
                n_bits: circuit.n_bits(),
                n_variables: circuit.variables.len(),
                n_gates: 0,
                wires,
                n_wires,
                most_targets,
                may_branch: false,
            },
            measured: vec![false; n_wires],
            touched_at: vec![None; n_wires],
            disturbed_at: vec![None; n_wires],
            reads: Vec::new(),
            exits: Vec::new(),
        };
        for instructions in body.chunk_by(|a, b| is_quantum(&a.op) && is_quantum(&b.op)) {
            compiler.block(instructions.iter().copied());
            for bit in compiler.reads.drain(..) {
                compiler.last_read[bit] = compiler.program.steps.len();
            }
        }
        let Compiler { mut program, last_read, .. } = compiler;
        if !circuit.has_measurement() {
            program.measure_all();
        }
        let reported: BTreeSet<_> = program.reported.iter().collect();
        let local = last_read.into_iter().enumerate().filter(|(bit, _)| !reported.contains(bit));
        program.local_bits = local.collect();
        program
    }

    /// Gives each qubit a new bit, and reports those in place of the circuit's own.
    fn measure_all(&mut self) {
        self.reported = (self.n_bits..self.n_bits + self.wires.len()).collect();
        self.n_bits += self.wires.len();
        for (qubit, (&wire, &bit)) in self.wires.iter().zip(&self.reported).enumerate() {
            self.steps.push((Step::Measure { qubit, wire, bit }, Span::default()));
        }
    }

    /// For each qubit of the circuit, its wire. Wires keep the qubits' order.
    pub fn wires(&self) -> &[Option<usize>] {
        &self.wires
    }

    pub fn wire(&self, qubit: usize) -> usize {
        self.wires[qubit].expect("a qubit that a gate touches has a wire")
    }

    pub fn n_wires(&self) -> usize {
        self.n_wires
    }

    /// For each wire, its qubit.
    pub fn qubits(&self) -> Vec<usize> {
        (0..self.wires.len()).filter(|&qubit| self.wires[qubit].is_some()).collect()
    }

    /// The index of the basis state in which the wires have these values, and other qubits 0.
    pub fn index_of(&self, values: u64) -> u64 {
        let is_one = |qubit: &usize| self.wires[*qubit].is_some_and(|wire| values >> wire & 1 == 1);
        (0..self.wires.len()).filter(is_one).map(|qubit| 1 << qubit).sum()
    }

    /// The gates whose angles are known, in the order of the steps.
    pub fn gates(&self) -> impl Iterator<Item = &'c GateOp> {
        self.steps.iter().flat_map(|(step, _)| match step {
            Step::Gates(segment) => segment.gates.iter().copied(),
            _ => [].iter().copied(),
        })
    }

    /// Of any one gate.
    pub fn most_targets(&self) -> usize {
        self.most_targets
    }

    pub fn key_width(&self) -> usize {
        self.reported.len()
    }

    /// False if the state is sure not to collapse before the end.
    pub fn may_branch(&self) -> bool {
        self.may_branch
    }
}

fn is_quantum(op: &Op) -> bool {
    matches!(op, Op::Gate(_) | Op::Measure { .. } | Op::Reset { .. } | Op::Barrier { .. })
}

struct Compiler<'c> {
    program: Program<'c>,
    /// Whether each wire has been measured so far.
    measured: Vec<bool>,
    /// For each wire, the last segment that touched it and that disturbed it, to save look-ups.
    touched_at: Vec<Option<usize>>,
    disturbed_at: Vec<Option<usize>>,
    last_read: Vec<usize>,
    /// The bits read in the current top-level instruction.
    reads: Vec<usize>,
    /// The jumps out of the loop bodies being compiled, each with whether it is a `break`.
    exits: Vec<(usize, bool)>,
}

impl<'c> Compiler<'c> {
    fn block(&mut self, instructions: impl IntoIterator<Item = &'c Instruction>) {
        // A gate moves up into the open segment, past measurements and resets of other wires.
        let mut open = None;
        let mut passed = BTreeSet::new();
        for Instruction { op, span } in instructions {
            match op {
                Op::Gate(gate) => {
                    let blocked = gate.qubits().iter().any(|qubit| passed.contains(qubit));
                    if !open.is_some_and(|step| !blocked && self.extend(step, gate)) {
                        let step = self.here();
                        self.push(
                            Step::Gates(Segment { id: Some(step), ..Segment::default() }),
                            *span,
                        );
                        self.extend(step, gate);
                        open = Some(step);
                        passed.clear();
                    }
                }
                &Op::Measure { qubit, bit } => {
                    let wire = self.program.wires[qubit];
                    wire.inspect(|&wire| self.measured[wire] = true);
                    self.push(Step::Measure { qubit, wire, bit }, *span);
                    passed.insert(qubit);
                }
                &Op::Reset { qubit } => {
                    // Before the first step every wire is 0 already.
                    if let Some(wire) = self.program.wires[qubit].filter(|_| self.here() > 0) {
                        self.program.may_branch = true;
                        self.push(Step::Reset { wire }, *span);
                        passed.insert(qubit);
                    }
                }
                Op::Barrier { .. } => {}
                _ => {
                    self.program.may_branch = true;
                    self.classical(op, *span);
                    open = None;
                }
            }
        }
    }

    /// Adds a gate to the segment at `step`, if there is room.
    fn extend(&mut self, step: usize, gate: &'c GateOp) -> bool {
        let Step::Gates(segment) = &mut self.program.steps[step].0 else { return false };
        if segment.gates.len() == SEGMENT_GATES {
            return false;
        }
        segment.gates.push(gate);
        for wire in gate.qubits().iter().filter_map(|&qubit| self.program.wires[qubit]) {
            if self.touched_at[wire].replace(step) != Some(step) {
                segment.touched.insert(wire);
            }
        }
        self.program.n_gates += 1;
        let wires = gate.targets().iter().filter_map(|&qubit| self.program.wires[qubit]);
        if wires.clone().any(|wire| self.disturbed_at[wire] != Some(step)) && !is_diagonal(gate) {
            self.program.may_branch |= wires.clone().any(|wire| self.measured[wire]);
            wires.clone().for_each(|wire| self.disturbed_at[wire] = Some(step));
            segment.disturbed.extend(wires);
        }
        true
    }

    fn classical(&mut self, op: &'c Op, span: Span) {
        match op {
            Op::LateGate { gate, params } => {
                for param in params {
                    self.read(param);
                }
                self.program.n_gates += 1;
                self.push(Step::LateGate { gate, params }, span);
            }
            Op::SetBit { bit, value } => {
                self.read(value);
                self.push(Step::SetBit { bit: *bit, value }, span);
            }
            Op::SetVariable { variable, value } => {
                self.read(value);
                self.push(Step::SetVariable { variable: *variable, value }, span);
            }
            Op::If { condition, then, otherwise } => {
                let test = self.test(condition, span);
                self.block(then);
                let skip = self.here();
                self.push(Step::Jump { to: 0 }, span);
                self.aim(test, self.here());
                self.block(otherwise);
                self.aim(skip, self.here());
            }
            Op::While { condition, body } => {
                let outer_exits = self.exits.len();
                let test = self.test(condition, span);
                self.block(body);
                let repeat = self.here();
                self.push(Step::Repeat { to: test }, span);
                self.aim(test, self.here());
                for (jump, breaks) in self.exits.split_off(outer_exits) {
                    self.aim(jump, repeat + usize::from(breaks));
                }
            }
            Op::Break | Op::Continue => {
                self.exits.push((self.here(), matches!(op, Op::Break)));
                self.push(Step::Jump { to: usize::MAX }, span);
            }
            Op::Fail { message } => self.push(Step::Fail { message }, span),
            Op::Gate(_) | Op::Measure { .. } | Op::Reset { .. } | Op::Barrier { .. } => {}
        }
    }

    fn here(&self) -> usize {
        self.program.steps.len()
    }

    fn push(&mut self, step: Step<'c>, span: Span) {
        self.program.steps.push((step, span));
    }

    fn read(&mut self, expr: &Expr) {
        expr.for_each_bit(&mut |bit| self.reads.push(bit));
    }

    /// Adds a conditional jump that is yet to be aimed, and returns its step.
    fn test(&mut self, condition: &'c Expr, span: Span) -> usize {
        self.read(condition);
        self.push(Step::JumpUnless { condition, to: 0 }, span);
        self.here() - 1
    }

    fn aim(&mut self, jump: usize, target: usize) {
        if let Step::Jump { to } | Step::JumpUnless { to, .. } = &mut self.program.steps[jump].0 {
            *to = target;
        }
    }
}

fn is_diagonal(gate: &GateOp) -> bool {
    gate.matrix()
        .indexed_iter()
        .all(|((row, column), &entry)| row == column || entry == Complex64::ZERO)
}
