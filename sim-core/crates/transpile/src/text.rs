//! A transpiled circuit as the text that a service takes.

use ketlab_circuit::{
    BitRegister, Circuit, Diagnostic, Instruction, Language, Op, PHYSICAL, Register, Span, write,
    write_for_chip,
};

use crate::native::gate;

/// cQASM as a Tuna chip runs it: all bits in one register `b`, and at least one gate.
pub fn cqasm_text(circuit: &Circuit) -> Result<String, Diagnostic> {
    let bits = BitRegister { name: "b".to_owned(), size: circuit.n_bits(), reported: true };
    let mut circuit = Circuit { bit_registers: vec![bits], ..circuit.clone() };
    if circuit.gate_count() == 0 && circuit.n_qubits() > 0 {
        let qubit = used_qubits(&circuit).next().unwrap_or(0);
        let op = Op::Gate(gate("ry", &[0.0], &[qubit]));
        circuit.body.insert(0, Instruction { op, span: Span::default() });
    }
    write(&circuit, Language::Cqasm)
}

/// OpenQASM 3 as an IBM chip runs it: on physical qubits such as `$3`, with no block to hide bits in.
pub fn isa_text(circuit: &Circuit) -> Result<String, Diagnostic> {
    let register = |last: usize| Register { name: PHYSICAL.to_owned(), size: last + 1 };
    let qubit_registers = used_qubits(circuit).max().map(register).into_iter().collect();
    let mut circuit = Circuit { qubit_registers, ..circuit.clone() };
    circuit.bit_registers.iter_mut().for_each(|register| register.reported = true);
    write_for_chip(&circuit, Language::Qasm3)
}

fn used_qubits(circuit: &Circuit) -> impl Iterator<Item = usize> {
    circuit.instructions().flat_map(|instruction| instruction.op.qubits()).copied()
}
