//! Works out the edit that adds one gate to a text, in the text's own language.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sim_core::circuit::{
    self, Circuit, Diagnostic, Gate, GateOp, Language, Op, Parsed, TokenClass,
};
use sim_core::{Failure, Host};

use super::inspect::read;
use crate::worker::Job;

#[derive(Serialize, Deserialize)]
pub struct AddGate {
    pub source: Arc<str>,
    pub gate: String,
    /// As typed, such as `pi/4`.
    pub angles: Vec<String>,
    pub qubits: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Insertion {
    /// In bytes of the source.
    pub at: usize,
    pub text: String,
}

impl Job for AddGate {
    const NAME: &'static str = "page.add_gate";
    type Output = Insertion;

    async fn run(self, _: &dyn Host) -> Result<Insertion, Failure> {
        let source = &*self.source;
        let Parsed { circuit, language, .. } = read(source)?;
        let gate = Gate::named(&self.gate).ok_or_else(|| Failure::argument("gate", &self.gate))?;
        let angles: Vec<f64> =
            self.angles.iter().map(|typed| angle(typed)).collect::<Result<_, _>>()?;
        let names = circuit.qubit_names();
        if self.qubits.iter().any(|&qubit| qubit >= names.len()) {
            let message =
                format!("{} needs {} qubits; declare more in the code", gate.name, gate.n_qubits());
            return Err(Failure::new("too_few_qubits", message));
        }
        let is_repeated =
            |&(operand, qubit): &(usize, &usize)| self.qubits[..operand].contains(qubit);
        if let Some((_, &qubit)) = self.qubits.iter().enumerate().find(is_repeated) {
            let message = format!("{} is chosen twice; a gate's qubits must differ", names[qubit]);
            return Err(Failure::new("repeated_qubit", message));
        }
        let statement =
            circuit::write_gate(&GateOp::new(gate, &angles, &self.qubits), &names, language)
                .map_err(unplaced)?;

        // The reader has the last word: a qubit may be declared only after the measurements.
        let insert_at = |at: usize| {
            let (before, after) = source.split_at(at);
            let gap = if before.trim_end_matches([' ', '\t']).ends_with('\n') { "" } else { "\n" };
            let text = format!("{gap}{}\n", statement.trim_end());
            circuit::read_as(&[before, &text, after].concat(), language).map_err(unplaced)?;
            Ok(Insertion { at, text })
        };
        let before_measurements =
            final_measurements(source, &circuit, language).and_then(|at| insert_at(at).ok());
        before_measurements.map_or_else(|| insert_at(source.len()), Ok)
    }
}

/// For a fault in text that the user has not seen, where a line and column would mislead.
fn unplaced(fault: Diagnostic) -> Failure {
    Failure::new(fault.code, fault.message)
}

/// The value of an OpenQASM expression.
fn angle(typed: &str) -> Result<f64, Failure> {
    let program =
        circuit::read_as(&format!("OPENQASM 3.0; qubit q; U({typed}, 0, 0) q;"), Language::Qasm3);
    match program.as_ref().map(|parsed| &parsed.circuit.body[..]) {
        Ok([circuit::Instruction { op: Op::Gate(gate), .. }]) => Ok(gate.params()[0]),
        _ => Err(Failure::new(
            "invalid_angle",
            format!("`{typed}` is not an angle; write radians, as in 0.5 or pi/4"),
        )),
    }
}

/// Where the measurements that end the circuit begin, if they have statements to themselves.
fn final_measurements(source: &str, circuit: &Circuit, language: Language) -> Option<usize> {
    let is_readout = |op: &Op| {
        matches!(
            op,
            Op::Measure { .. } | Op::Barrier { .. } | Op::SetBit { .. } | Op::SetVariable { .. }
        )
    };
    let n_earlier = circuit
        .body
        .iter()
        .rposition(|instruction| !is_readout(&instruction.op))
        .map_or(0, |last| last + 1);
    let (earlier, readout) = circuit.body.split_at(n_earlier);
    readout.iter().find(|instruction| matches!(instruction.op, Op::Measure { .. }))?;
    let first = readout
        .iter()
        .find(|instruction| matches!(instruction.op, Op::Measure { .. } | Op::Barrier { .. }))?;
    let at = if language == Language::Cqasm {
        first.span.start
    } else {
        outer_statement(source, first.span.start)
    };
    earlier.iter().all(|instruction| instruction.span.end <= at).then_some(at)
}

/// The start of the top-level OpenQASM statement that holds `offset`, so that nothing is put inside a loop.
fn outer_statement(source: &str, offset: usize) -> usize {
    let (mut start, mut depth, mut ended, mut previous) = (0, 0_usize, true, "");
    let code =
        circuit::highlight(source).into_iter().filter(|(_, class)| *class != TokenClass::Comment);
    for (span, _) in code.take_while(|(span, _)| span.start <= offset) {
        let token = &source[span.start..span.end];
        if ended && token != "else" {
            start = span.start;
        }
        match token {
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        // A block closes after a statement, unlike the set in `for i in {0, 1}`.
        ended = depth == 0 && (token == ";" || token == "}" && matches!(previous, ";" | "{" | "}"));
        previous = token;
    }
    start
}
