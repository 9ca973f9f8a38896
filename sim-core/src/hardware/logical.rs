//! The circuit that a job is meant to run.

use ketlab_circuit::{
    self as circuit, BitRegister, Circuit, Diagnostic, Instruction, Language, Op, Span,
};

use crate::{Context, Failure};

/// A circuit as its author wrote it, with every qubit measured if it measures none.
pub(crate) struct Logical<'s> {
    pub circuit: Circuit,
    /// What the circuit's spans point into.
    pub source: &'s str,
    pub is_cqasm: bool,
    pub is_unmeasured: bool,
}

impl<'s> Logical<'s> {
    pub fn new(parsed: circuit::Parsed, source: &'s str) -> Result<Self, Failure> {
        let mut circuit = parsed.circuit;
        let size = circuit.n_qubits();
        if size == 0 {
            return Err(Failure::new("no_qubits", "the circuit has no qubits; declare some"));
        }
        let is_unmeasured = !circuit.has_measurement();
        if is_unmeasured {
            circuit.bit_registers = vec![BitRegister { name: "b".into(), size, reported: true }];
            circuit.body.extend((0..size).map(|qubit| added(Op::Measure { qubit, bit: qubit })));
        }
        let is_cqasm = parsed.language == Language::Cqasm;
        Ok(Self { circuit, source, is_cqasm, is_unmeasured })
    }

    /// Reads a tool's argument, as [`Context::circuit`] does.
    pub async fn read(
        cx: &mut Context<'_>,
        name: &str,
        text: &'s mut Option<String>,
        path: &mut Option<String>,
    ) -> Result<Self, Failure> {
        let (parsed, source) = cx.circuit(name, text, path).await?;
        let logical = Self::new(parsed, source)?;
        if logical.is_unmeasured {
            let warning = "The circuit measures nothing, so every qubit is measured at the end.";
            cx.warnings.push(warning.into());
        }
        Ok(logical)
    }

    pub(super) fn refuse<T>(
        &self,
        code: &'static str,
        span: Span,
        problem: String,
    ) -> Result<T, Failure> {
        Err(Failure::in_source(&Diagnostic::new(code, problem, span), self.source))
    }
}

pub(super) fn added(op: Op) -> Instruction {
    Instruction { op, span: Span::default() }
}
