//! Finds the instructions of a dynamic circuit that no measurement can feel.

use ketlab_circuit::{Circuit, Instruction, Op};

/// The top-level instructions that must run. Nested ones stand or fall with their parent.
pub(super) fn needed(circuit: &Circuit) -> Vec<&Instruction> {
    // Without dynamics the whole state is reported, so every gate counts.
    if !circuit.is_dynamic() {
        return circuit.body.iter().collect();
    }
    // Whether what happens to each qubit from here back can reach a measurement.
    let mut felt = vec![!circuit.has_measurement(); circuit.n_qubits()];
    let mut kept = Vec::new();
    for instruction in circuit.body.iter().rev() {
        if !matters(&instruction.op, &felt) {
            continue;
        }
        // The gates before a reset stay, although it discards their effect: they often return an
        // ancilla to 0, and without them the reset would have two outcomes to follow.
        for_each_op(&instruction.op, &mut |op| op.qubits().iter().for_each(|&q| felt[q] = true));
        kept.push(instruction);
    }
    kept.reverse();
    kept
}

/// Visits `op` and everything nested in it.
pub(crate) fn for_each_op<'c>(op: &'c Op, visit: &mut impl FnMut(&'c Op)) {
    visit(op);
    let blocks: [&[Instruction]; 2] = match op {
        Op::If { then, otherwise, .. } => [then, otherwise],
        Op::While { body, .. } => [body, &[]],
        _ => return,
    };
    for nested in blocks.into_iter().flatten() {
        for_each_op(&nested.op, visit);
    }
}

fn matters(op: &Op, felt: &[bool]) -> bool {
    let mut matters = false;
    for_each_op(op, &mut |op| {
        matters |= match op {
            Op::Gate(_) | Op::Reset { .. } => op.qubits().iter().any(|&qubit| felt[qubit]),
            Op::If { .. } | Op::Barrier { .. } => false,
            _ => true,
        };
    });
    matters
}
