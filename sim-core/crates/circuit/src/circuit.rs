//! The circuit that every reader gives and every simulator and writer takes.
//!
//! Gate definitions and subroutines are inlined, constant loops unrolled and constant conditions
//! folded, so control flow remains only where it depends on a measurement.

use std::ops::Range;

use crate::{Expr, GateOp, Span, Type};

/// The name of the register that holds OpenQASM 3's physical qubits `$0`, `$1`, …
pub const PHYSICAL: &str = "$";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    pub name: String,
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitRegister {
    pub name: String,
    pub size: usize,
    /// False for a register local to a block or subroutine, which results leave out.
    pub reported: bool,
}

/// A classical value that is known only at run time. It starts at 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// What fits in it. Expressions carry their own casts, so a simulator need not look.
    pub ty: Type,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Circuit {
    pub qubit_registers: Vec<Register>,
    pub bit_registers: Vec<BitRegister>,
    pub variables: Vec<Variable>,
    pub body: Vec<Instruction>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub op: Op,
    /// The statement that gave it.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Gate(GateOp),
    /// A gate whose angles are known only at run time: apply `gate.with_params(&values)`.
    LateGate {
        gate: GateOp,
        params: Vec<Expr>,
    },
    Measure {
        qubit: usize,
        bit: usize,
    },
    Reset {
        qubit: usize,
    },
    Barrier {
        qubits: Vec<usize>,
    },
    SetBit {
        bit: usize,
        value: Expr,
    },
    SetVariable {
        variable: usize,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Vec<Instruction>,
        otherwise: Vec<Instruction>,
    },
    While {
        condition: Expr,
        body: Vec<Instruction>,
    },
    Break,
    Continue,
    /// An error if reached, such as a run-time index out of range.
    Fail {
        message: String,
    },
}

impl Op {
    /// The qubits it acts on, without those of nested instructions.
    pub fn qubits(&self) -> &[usize] {
        match self {
            Op::Gate(gate) | Op::LateGate { gate, .. } => gate.qubits(),
            Op::Measure { qubit, .. } | Op::Reset { qubit } => std::slice::from_ref(qubit),
            Op::Barrier { qubits } => qubits,
            _ => &[],
        }
    }

    /// The bit it writes.
    pub fn written_bit(&self) -> Option<usize> {
        match self {
            Op::Measure { bit, .. } | Op::SetBit { bit, .. } => Some(*bit),
            _ => None,
        }
    }

    /// The expressions it evaluates, without those of nested instructions.
    pub fn expressions(&self) -> &[Expr] {
        match self {
            Op::LateGate { params, .. } => params,
            Op::SetBit { value: expr, .. }
            | Op::SetVariable { value: expr, .. }
            | Op::If { condition: expr, .. }
            | Op::While { condition: expr, .. } => std::slice::from_ref(expr),
            _ => &[],
        }
    }
}

/// The instructions of `block` in the order of the source, nested ones too.
pub(crate) fn walk(block: &[Instruction]) -> impl Iterator<Item = &Instruction> {
    let mut open = vec![block.iter()];
    std::iter::from_fn(move || {
        loop {
            let Some(instruction) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            match &instruction.op {
                Op::If { then, otherwise, .. } => open.extend([otherwise.iter(), then.iter()]),
                Op::While { body, .. } => open.push(body.iter()),
                _ => {}
            }
            return Some(instruction);
        }
    })
}

impl Circuit {
    pub fn n_qubits(&self) -> usize {
        self.qubit_registers.iter().map(|register| register.size).sum()
    }

    pub fn n_bits(&self) -> usize {
        self.bit_registers.iter().map(|register| register.size).sum()
    }

    /// The bits that make up a result's key, rightmost first.
    pub fn reported_bits(&self) -> Vec<usize> {
        self.bit_ranges()
            .filter(|(register, _)| register.reported)
            .flat_map(|(_, bits)| bits)
            .collect()
    }

    /// Each bit register with the numbers of its bits.
    pub fn bit_ranges(&self) -> impl Iterator<Item = (&BitRegister, Range<usize>)> {
        self.bit_registers.iter().scan(0, |next, register| {
            *next += register.size;
            Some((register, *next - register.size..*next))
        })
    }

    /// `q[0]`, `$3`, or `coin` for a register of one.
    pub fn qubit_names(&self) -> Vec<String> {
        self.qubit_registers.iter().flat_map(|r| element_names(&r.name, r.size)).collect()
    }

    pub(crate) fn qubit_name(&self, mut qubit: usize) -> String {
        for register in &self.qubit_registers {
            if qubit < register.size {
                return element_name(&register.name, register.size, qubit);
            }
            qubit -= register.size;
        }
        String::new()
    }

    pub fn bit_names(&self) -> Vec<String> {
        self.bit_registers.iter().flat_map(|r| element_names(&r.name, r.size)).collect()
    }

    /// Every instruction in the order of the source, nested ones too.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        walk(&self.body)
    }

    pub fn has_measurement(&self) -> bool {
        self.instructions().any(|instruction| matches!(instruction.op, Op::Measure { .. }))
    }

    /// Whether it has a reset, anything classical but measurement, or a gate on a measured qubit.
    pub fn is_dynamic(&self) -> bool {
        self.first_dynamic().is_some()
    }

    /// The first instruction that makes it dynamic.
    pub fn first_dynamic(&self) -> Option<&Instruction> {
        let mut measured = vec![false; self.n_qubits()];
        self.body.iter().find(|instruction| match &instruction.op {
            Op::Gate(gate) => gate.qubits().iter().any(|&qubit| measured[qubit]),
            Op::Measure { qubit, .. } => {
                measured[*qubit] = true;
                false
            }
            Op::Barrier { .. } => false,
            _ => true,
        })
    }

    /// The longest chain of gates, measurements and resets that share qubits. A barrier aligns its
    /// qubits and adds nothing; each branch and loop body counts once.
    pub fn depth(&self) -> usize {
        let mut levels = vec![0; self.n_qubits()];
        for Instruction { op, .. } in self.instructions() {
            let reached = op.qubits().iter().map(|&qubit| levels[qubit]).max().unwrap_or(0);
            let level = reached + usize::from(!matches!(op, Op::Barrier { .. }));
            for &qubit in op.qubits() {
                levels[qubit] = level;
            }
        }
        levels.into_iter().max().unwrap_or(0)
    }

    pub fn gate_count(&self) -> usize {
        self.instructions().filter(|i| matches!(i.op, Op::Gate(_) | Op::LateGate { .. })).count()
    }
}

pub(crate) fn element_name(register: &str, size: usize, index: usize) -> String {
    match (register, size) {
        (PHYSICAL, _) => format!("${index}"),
        (_, 1) => register.to_owned(),
        _ => format!("{register}[{index}]"),
    }
}

fn element_names(register: &str, size: usize) -> impl Iterator<Item = String> {
    (0..size).map(move |index| element_name(register, size, index))
}
