//! Writing a circuit, in the forms that Qiskit and libqasm also read.

mod classical;
mod names;
mod synthesis;

use std::borrow::Cow;
use std::fmt::{Arguments, Write, from_fn};

use crate::angle::as_fraction_of_pi;
use crate::circuit::PHYSICAL;
use crate::diagnostic::{Result, bail};
use crate::limits::MAX_SOURCE_BYTES;
use crate::{Circuit, Diagnostic, Gate, GateOp, Instruction, Language, Op, Span};
use names::Names;
use synthesis::Synthesis;
pub use synthesis::decompose;

/// No standard library has `ecr`.
const ECR: &str = "gate ecr a,b { s a; rx(pi/2) b; cx a,b; x a; }";

/// The whole program. Gates that `language` lacks are decomposed, and what it cannot express at
/// all is refused.
pub fn write(circuit: &Circuit, language: Language) -> std::result::Result<String, Diagnostic> {
    write_program(circuit, language, false)
}

/// As [`write`], except that OpenQASM keeps `ecr`, a native gate of some chips, and defines it.
pub fn write_for_chip(
    circuit: &Circuit,
    language: Language,
) -> std::result::Result<String, Diagnostic> {
    write_program(circuit, language, language != Language::Cqasm)
}

fn write_program(
    circuit: &Circuit,
    language: Language,
    keeps_ecr: bool,
) -> std::result::Result<String, Diagnostic> {
    let names = Names::new(circuit, language);
    let mut text = Text { keeps_ecr, ..Text::new(language, &names.qubits) };
    Program { circuit, names: &names, text: &mut text }.write().map_err(|fault| *fault)?;
    let header = match language {
        Language::Qasm2 => "OPENQASM 2.0;\ninclude \"qelib1.inc\";\n",
        Language::Qasm3 => "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n",
        Language::Cqasm => "version 3.0\n",
    };
    let definitions = text.defined.iter().flat_map(|definition| [*definition, "\n"]);
    Ok(std::iter::once(header).chain(definitions).chain([text.lines.as_str()]).collect())
}

/// The statements for one gate, one to a line, to put in a file that has the standard include.
pub fn write_gate(
    gate: &GateOp,
    qubit_names: &[String],
    language: Language,
) -> std::result::Result<String, Diagnostic> {
    if let Some(qubit) = gate.qubits().iter().find(|qubit| **qubit >= qubit_names.len()) {
        let message = format!(
            "there is no qubit {qubit} for `{}`: the circuit has {}",
            gate.label(),
            qubit_names.len()
        );
        return Err(Diagnostic::new("index", message, Span::default()));
    }
    let mut text = Text::new(language, qubit_names);
    text.gate(gate).map_err(|fault| *fault)?;
    Ok(text.lines.trim_end().to_owned())
}

/// The lines written so far.
struct Text<'w> {
    language: Language,
    qubits: &'w [String],
    lines: String,
    /// What starts each line: an indent, or OpenQASM 2's `if`.
    prefix: String,
    /// The definitions that readers with only the original `qelib1.inc` need.
    defined: Vec<&'static str>,
    keeps_ecr: bool,
    /// Of the instruction being written.
    span: Span,
}

impl<'w> Text<'w> {
    fn new(language: Language, qubits: &'w [String]) -> Self {
        Self {
            language,
            qubits,
            lines: String::new(),
            prefix: String::new(),
            defined: Vec::new(),
            keeps_ecr: false,
            span: Span::default(),
        }
    }

    fn line(&mut self, line: Arguments) -> Result<()> {
        if writeln!(self.lines, "{}{line}", self.prefix).is_err()
            || self.lines.len() > MAX_SOURCE_BYTES
        {
            bail!(
                "limit",
                self.span,
                "in {} the circuit is longer than the limit of {MAX_SOURCE_BYTES} bytes",
                self.language
            );
        }
        Ok(())
    }

    fn statement(&mut self, statement: Arguments) -> Result<()> {
        let end = if self.language == Language::Cqasm { "" } else { ";" };
        self.line(format_args!("{statement}{end}"))
    }

    /// `head(params) qubits`.
    fn call(&mut self, head: &str, params: &[String], qubits: &[usize]) -> Result<()> {
        let (comma, names) =
            (if self.language == Language::Qasm2 { "," } else { ", " }, self.qubits);
        let operands = from_fn(|out| {
            for (k, param) in params.iter().enumerate() {
                out.write_str(if k == 0 { "(" } else { comma })?;
                out.write_str(param)?;
            }
            out.write_str(if params.is_empty() { "" } else { ")" })?;
            qubits.iter().enumerate().try_for_each(|(k, &qubit)| {
                out.write_str(if k == 0 { " " } else { comma })?;
                out.write_str(&names[qubit])
            })
        });
        self.statement(format_args!("{head}{operands}"))
    }

    fn gate(&mut self, gate: &GateOp) -> Result<()> {
        if self.keeps_ecr && gate.label() == "ECR" && gate.qubits().len() == 2 {
            self.define(ECR);
            return self.call("ecr", &[], gate.qubits());
        }
        let (language, span) = (self.language, self.span);
        let emit = &mut |table, n_controls, params: &[f64], qubits: &[usize]| {
            self.native(table, n_controls, params, qubits)
        };
        Synthesis { language, span, emit }.gate(gate)
    }

    fn define(&mut self, definition: &'static str) {
        if !self.defined.contains(&definition) {
            self.defined.push(definition);
        }
    }

    /// A gate that the language has, under `n_controls` added controls.
    fn native(
        &mut self,
        gate: &Gate,
        n_controls: usize,
        params: &[f64],
        qubits: &[usize],
    ) -> Result<()> {
        if let Some(angle) = params.iter().find(|angle| !angle.is_finite()) {
            bail!(
                "type",
                self.span,
                "`{}` has the angle {angle}, which is not a finite number",
                gate.name
            );
        }
        if let Some(definition) = gate.qasm2_definition.filter(|_| self.language == Language::Qasm2)
        {
            self.define(definition);
        }
        let name = gate.name_in(self.language).unwrap_or(gate.name);
        let head = match (n_controls, self.language) {
            (0, _) => Cow::from(name),
            (_, Language::Cqasm) => format!("ctrl.{name}").into(),
            (1, _) => format!("ctrl @ {name}").into(),
            _ => format!("ctrl({n_controls}) @ {name}").into(),
        };
        self.call(&head, &params.iter().map(|&angle| real(angle)).collect::<Vec<_>>(), qubits)
    }

    fn refuse<T>(&self, what: &str) -> Result<T> {
        bail!(
            "inexpressible",
            self.span,
            "{} cannot express {what}; write the circuit as OpenQASM 3",
            self.language
        )
    }
}

/// Text that reads back as exactly this number. It always has a point, which libqasm insists on.
fn real(number: f64) -> String {
    as_fraction_of_pi(number, 0.0, "pi", "*").unwrap_or_else(|| {
        match format!("{:?}", number + 0.0) {
            text if text.contains('.') => text,
            text => text.replace('e', ".0e"),
        }
    })
}

struct Program<'p, 'w> {
    circuit: &'p Circuit,
    names: &'p Names,
    text: &'p mut Text<'w>,
}

impl Program<'_, '_> {
    fn write(&mut self) -> Result<()> {
        let Self { circuit, names, .. } = *self;
        let is_qasm3 = self.text.language == Language::Qasm3;
        for (register, name) in circuit.qubit_registers.iter().zip(&names.qubit_registers) {
            if name != PHYSICAL {
                self.declare(["qreg", "qubit"], name, register.size)?;
            } else if !circuit
                .instructions()
                .any(|instruction| instruction.op.qubits().contains(&(register.size - 1)))
            {
                // The highest physical qubit sets the number of qubits.
                self.text.call("id", &[], &[register.size - 1])?;
            }
        }
        let bit_registers = || circuit.bit_registers.iter().zip(&names.bit_registers);
        for (register, name) in bit_registers().filter(|(register, _)| register.reported) {
            self.declare(["creg", "bit"], name, register.size)?;
        }
        for (variable, name) in circuit.variables.iter().zip(&names.variables).filter(|_| is_qasm3)
        {
            self.text.statement(format_args!("{} {name} = 0", variable.ty))?;
        }
        if !is_qasm3 || bit_registers().all(|(register, _)| register.reported) {
            return self.block(&circuit.body);
        }
        // Bits stay out of the results only if they are declared in a block.
        self.braced("if (true)", |this| {
            for (register, name) in bit_registers().filter(|(register, _)| !register.reported) {
                this.declare(["creg", "bit"], name, register.size)?;
            }
            this.block(&circuit.body)
        })
    }

    fn declare(&mut self, [old, new]: [&str; 2], name: &str, size: usize) -> Result<()> {
        match self.text.language {
            _ if size == 0 => Ok(()),
            Language::Qasm2 => self.text.statement(format_args!("{old} {name}[{size}]")),
            _ => self.text.statement(format_args!("{new}[{size}] {name}")),
        }
    }

    fn block(&mut self, mut block: &[Instruction]) -> Result<()> {
        while let Some(first) = block.first() {
            self.text.span = first.span;
            let mut count = 1;
            if let Some((qubits, bits, size)) = self.names.measured_registers(self.circuit, block) {
                self.measure(qubits, bits)?;
                count = size;
            } else {
                self.op(&first.op)?;
            }
            block = &block[count..];
        }
        Ok(())
    }

    fn op(&mut self, op: &Op) -> Result<()> {
        let names = self.names;
        match op {
            Op::Gate(gate) => self.text.gate(gate),
            Op::Measure { bit, .. }
                if self.text.language != Language::Qasm3
                    && !self.circuit.bit_registers[names.bit_register(*bit)].reported =>
            {
                self.text.refuse(&format!(
                    "a `measure` into the local bit `{}`, which results leave out",
                    names.bits[*bit]
                ))
            }
            Op::Measure { qubit, bit } => self.measure(&names.qubits[*qubit], &names.bits[*bit]),
            Op::Reset { qubit } => self.text.call("reset", &[], &[*qubit]),
            Op::Barrier { qubits } if self.text.language == Language::Cqasm => names
                .by_register(qubits)
                .try_for_each(|operand| self.text.statement(format_args!("barrier {operand}"))),
            // OpenQASM 2 has no conditional barrier, and a barrier changes no result.
            Op::Barrier { .. } if self.text.prefix.starts_with("if") => Ok(()),
            Op::Barrier { qubits } => self.text.call("barrier", &[], qubits),
            _ => self.classical(op),
        }
    }

    fn measure(&mut self, qubits: &str, bits: &str) -> Result<()> {
        match self.text.language {
            Language::Qasm2 => self.text.statement(format_args!("measure {qubits} -> {bits}")),
            _ => self.text.statement(format_args!("{bits} = measure {qubits}")),
        }
    }
}
