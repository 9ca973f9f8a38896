//! Sets a circuit's final measurements apart.
//!
//! A measurement is final if it is outside every branch and loop, and if all that later uses its qubit
//! or its bit is other final measurements and plain copies of their bits.

use crate::{Observable, Pauli};
use ketlab_circuit::{BitRegister, Circuit, Expr, Instruction, Op, Span, Type, Variable};
use std::collections::BTreeSet;
use std::ops::Range;

/// A final measurement that shows in the keys.
pub(super) struct Reading {
    pub qubit: usize,
    /// Where the qubit's value is in the engine's keys.
    pub source: usize,
    /// The characters of a key that it gives.
    pub columns: Vec<usize>,
}

pub(super) struct Finals {
    /// Ends by measuring qubits once each, into `bits`. Its keys are their values, followed by the
    /// original key if anything but a final measurement writes to that.
    pub circuit: Circuit,
    pub bits: Range<usize>,
    pub readings: Vec<Reading>,
    /// Of the original keys.
    pub width: usize,
    pub measures_earlier: bool,
}

impl Finals {
    /// The circuit also measures `more` qubits, which keeps the gates on them from being left out.
    pub fn new(original: &Circuit, more: impl IntoIterator<Item = usize>) -> Self {
        let Circuit { qubit_registers, bit_registers, variables, .. } = original;
        let (mut body, tail) = split(original);
        // The qubit of each final measurement, and the one that each bit ends up with.
        let (mut measured, mut holds) = (Vec::new(), vec![None; original.n_bits()]);
        for instruction in tail {
            if let Op::Measure { qubit, bit } = instruction.op {
                holds[bit] = Some(measured.len());
                measured.push(qubit);
            } else if let Some([from, to]) = copied(&instruction.op) {
                holds[to] = holds[from];
                body.extend(holds[to].is_none().then(|| instruction.clone()));
            }
        }
        let mut key: Vec<_> = original.reported_bits().iter().map(|&bit| holds[bit]).collect();
        if !original.has_measurement() {
            measured = (0..original.n_qubits()).collect();
            key = (0..original.n_qubits()).map(Some).collect();
        }

        let qubits: BTreeSet<usize> = measured.iter().copied().chain(more).collect();
        let qubits: Vec<usize> = qubits.into_iter().collect();
        let reading = |qubit| Reading {
            qubit,
            source: qubits.len() - qubits.partition_point(|&other| other <= qubit),
            columns: Vec::new(),
        };
        let mut readings: Vec<_> = measured.into_iter().map(reading).collect();
        for (column, reading) in key.iter().rev().enumerate() {
            reading.inspect(|&reading| readings[reading].columns.push(column));
        }
        readings.retain(|reading| !reading.columns.is_empty());

        let mut circuit = Circuit {
            qubit_registers: qubit_registers.clone(),
            bit_registers: bit_registers.clone(),
            variables: variables.clone(),
            body,
        };
        let measures_earlier = circuit.has_measurement();
        let writes = circuit.instructions().any(|one| one.op.written_bit().is_some());
        for register in &mut circuit.bit_registers {
            register.reported &= writes && original.has_measurement();
        }
        let bits = circuit.n_bits()..circuit.n_bits() + qubits.len();
        let register = BitRegister { name: String::new(), size: bits.len(), reported: true };
        circuit.bit_registers.push(register);
        circuit.body.extend(qubits.into_iter().zip(bits.clone()).map(|(qubit, bit)| Instruction {
            op: Op::Measure { qubit, bit },
            span: Span::default(),
        }));
        Self { circuit, bits, readings, width: key.len(), measures_earlier }
    }

    /// An engine puts off a collapse that no later step can tell from none, but X and Y can. This
    /// has each earlier measurement of their qubits read at once.
    pub fn collapse_for(&mut self, observables: &[Observable]) {
        let factors = observables.iter().flat_map(|sum| &sum.terms).flat_map(|term| &term.factors);
        let turned = factors.filter(|(_, pauli)| *pauli != Pauli::Z).map(|&(qubit, _)| qubit);
        let Circuit { variables, body, .. } = &mut self.circuit;
        read_at_once(body, &turned.collect(), self.bits.start, variables.len());
        variables.push(Variable { name: String::new(), ty: Type::Bool });
    }
}

fn read_at_once(
    block: &mut Vec<Instruction>,
    qubits: &BTreeSet<usize>,
    first_final: usize,
    variable: usize,
) {
    for mut instruction in std::mem::take(block) {
        let mut read = None;
        match &mut instruction.op {
            &mut Op::Measure { qubit, bit } if bit < first_final && qubits.contains(&qubit) => {
                let op = Op::SetVariable { variable, value: Expr::bit(bit) };
                read = Some(Instruction { op, span: instruction.span });
            }
            Op::If { then, otherwise, .. } => {
                read_at_once(then, qubits, first_final, variable);
                read_at_once(otherwise, qubits, first_final, variable);
            }
            Op::While { body, .. } => read_at_once(body, qubits, first_final, variable),
            _ => {}
        }
        block.push(instruction);
        block.extend(read);
    }
}

/// What has to stay in place, and the measurements and copies that can wait until after it.
fn split(circuit: &Circuit) -> (Vec<Instruction>, Vec<&Instruction>) {
    let (mut head, mut tail) = (Vec::new(), Vec::new());
    // By what stays, from here on.
    let mut touched = vec![false; circuit.n_qubits()];
    let [mut used, mut written] = [(); 2].map(|()| vec![false; circuit.n_bits()]);
    for instruction in circuit.body.iter().rev() {
        let can_wait = match instruction.op {
            Op::Measure { qubit, bit } => !touched[qubit] && !used[bit],
            Op::Barrier { .. } => continue,
            ref op => copied(op).is_some_and(|[from, to]| !written[from] && !used[to]),
        };
        if can_wait {
            tail.push(instruction);
            continue;
        }
        crate::walk::for_each_op(&instruction.op, &mut |op| {
            if !matches!(op, Op::Barrier { .. }) {
                op.qubits().iter().for_each(|&qubit| touched[qubit] = true);
            }
            op.written_bit().inspect(|&bit| (used[bit], written[bit]) = (true, true));
            op.expressions().iter().for_each(|expr| expr.for_each_bit(&mut |bit| used[bit] = true));
        });
        head.push(instruction.clone());
    }
    head.reverse();
    tail.reverse();
    (head, tail)
}

/// The bit that `op` copies, and the bit that it copies to.
fn copied(op: &Op) -> Option<[usize; 2]> {
    match op {
        Op::SetBit { bit, value: Expr::Bits(from) } if from.len() == 1 => Some([from.start, *bit]),
        _ => None,
    }
}
