//! Classical statements: all of them in OpenQASM 3, and in OpenQASM 2 the conditions that
//! `if (register == value)` can spell.

use std::ops::Range;

use super::{Program, real};
use crate::circuit::walk;
use crate::diagnostic::Result;
use crate::{BinaryOp, Expr, GateOp, Instruction, Language, Memory, Op, UnaryOp, Value};

/// The widest register whose values are tried one by one against a condition.
const WIDEST_TRIED: usize = 10;

/// One value of a register.
struct Assignment {
    first: usize,
    value: usize,
}

impl Memory for Assignment {
    fn bit(&self, bit: usize) -> bool {
        self.value >> (bit - self.first) & 1 == 1
    }

    fn variable(&self, _: usize) -> Value {
        Value::default()
    }
}

/// An instruction, and the values of the register for which it runs.
type Guarded<'c> = (&'c Instruction, Vec<String>);

impl Program<'_, '_> {
    pub(super) fn classical(&mut self, op: &Op) -> Result<()> {
        let what = match (self.text.language, op) {
            (Language::Qasm3, _) => return self.qasm3(op),
            (Language::Qasm2, Op::If { condition, then, otherwise }) => {
                return self.qasm2_if(condition, then, otherwise);
            }
            (_, Op::If { .. }) => "classical control (`if`)".to_owned(),
            (_, Op::While { .. } | Op::Break | Op::Continue) => {
                "a `while` loop that depends on a measurement".to_owned()
            }
            (_, Op::SetBit { bit, .. }) => {
                format!("an assignment to the bit `{}`", self.names.bits[*bit])
            }
            (_, Op::SetVariable { variable, .. }) => {
                format!("the classical variable `{}`", self.circuit.variables[*variable].name)
            }
            _ => "an angle or index that depends on a measurement".to_owned(),
        };
        self.text.refuse(&what)
    }

    pub(super) fn braced(
        &mut self,
        head: &str,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.text.line(format_args!("{head} {{"))?;
        self.text.prefix.push_str("  ");
        body(self)?;
        self.text.prefix.truncate(self.text.prefix.len() - 2);
        self.text.line(format_args!("}}"))
    }

    fn qasm3(&mut self, op: &Op) -> Result<()> {
        let names = self.names;
        let statement = match op {
            Op::If { condition, then, otherwise } => {
                return self.qasm3_if(condition, then, otherwise);
            }
            Op::While { condition, body } => {
                return self.braced(&format!("while ({})", self.expression(condition)), |this| {
                    this.block(body)
                });
            }
            Op::LateGate { gate, params } => return self.late_gate(gate, params),
            Op::SetBit { bit, value: Expr::Const(value) } => {
                format!("{} = {}", names.bits[*bit], u8::from(value.is_true()))
            }
            Op::SetBit { bit, value } => {
                format!("{} = bool({})", names.bits[*bit], self.expression(value))
            }
            Op::SetVariable { variable, value } => {
                format!("{} = {}", names.variables[*variable], self.expression(value))
            }
            Op::Break => "break".to_owned(),
            Op::Continue => "continue".to_owned(),
            // The language cannot raise an error, but it can divide by a zero known only at run time.
            _ => {
                let known_late =
                    names.variables.first().or(names.bits.first()).map_or("0", String::as_str);
                let reason = if let Op::Fail { message } = op {
                    message.replace(['\n', '\r'], " ")
                } else {
                    String::new()
                };
                return self.text.line(format_args!(
                    "if (true) {{ int failure_ = 1 / ({known_late} * 0); }} // {reason}"
                ));
            }
        };
        self.text.statement(format_args!("{statement}"))
    }

    fn qasm3_if(
        &mut self,
        condition: &Expr,
        then: &[Instruction],
        otherwise: &[Instruction],
    ) -> Result<()> {
        // Qiskit reads `c == 2` but not `c != 2`.
        if let Expr::Unary(UnaryOp::Not, inner) = condition
            && matches!(&**inner, Expr::BitsEqual(bits, _) if bits.len() > 1)
        {
            return self.qasm3_if(inner, otherwise, then);
        }
        self.braced(&format!("if ({})", self.expression(condition)), |this| this.block(then))?;
        if otherwise.is_empty() {
            Ok(())
        } else {
            self.braced("else", |this| this.block(otherwise))
        }
    }

    fn late_gate(&mut self, gate: &GateOp, params: &[Expr]) -> Result<()> {
        let controls = gate
            .added_controls()
            .iter()
            .map(|&value| if value { "ctrl @ " } else { "negctrl @ " }.to_owned());
        let powers =
            gate.powers().iter().rev().map(|&exponent| format!("pow({}) @ ", real(exponent)));
        let name =
            gate.gate().map(|gate| gate.name_in(Language::Qasm3).unwrap_or(gate.name).to_owned());
        let params: Vec<_> = params.iter().map(|param| self.expression(param)).collect();
        self.text.call(
            &controls.chain(powers).chain(name).collect::<String>(),
            &params,
            gate.qubits(),
        )
    }

    fn expression(&self, expr: &Expr) -> String {
        let range = |bits: &Range<usize>| self.names.bit_range(self.circuit, bits);
        expr.render(&|part| match part {
            Expr::Bits(bits) => Some(range(bits)),
            Expr::BitsEqual(bits, value) if bits.len() == 1 && value.bits() <= 1 => {
                Some(format!("{}{}", if value.bit(0) { "" } else { "!" }, range(bits)))
            }
            Expr::BitsEqual(bits, value) => Some(format!("{} == {value}", range(bits))),
            Expr::Unary(UnaryOp::Not, inner) => match &**inner {
                Expr::BitsEqual(bits, value) if bits.len() == 1 && value.bits() == 0 => {
                    Some(range(bits))
                }
                _ => None,
            },
            Expr::Variable(variable) => Some(self.names.variables[*variable].clone()),
            // Shifting a bit string or a `uint` would wrap at its width; a sum has none.
            Expr::Binary(BinaryOp::ShiftLeft, operands) => Some(format!(
                "(({}) + 0) << ({})",
                self.expression(&operands[0]),
                self.expression(&operands[1])
            )),
            _ => None,
        })
    }

    fn qasm2_if(
        &mut self,
        condition: &Expr,
        then: &[Instruction],
        otherwise: &[Instruction],
    ) -> Result<()> {
        let mut first = None;
        condition.for_each_bit(&mut |bit| first = Some(bit));
        let Some(first) = first else { return self.text.refuse("an `if` on a classical variable") };
        let (bits, mut guarded) = (self.names.register_bits(self.circuit, first), Vec::new());
        let is_flat = otherwise.is_empty() && walk(then).count() == then.len();
        match condition {
            Expr::BitsEqual(tested, value) if *tested == bits && is_flat => {
                guarded
                    .extend(then.iter().map(|instruction| (instruction, vec![value.to_string()])));
            }
            _ if bits.len() > WIDEST_TRIED => {
                return self
                    .text
                    .refuse("an `if` other than `register == value` on so wide a register");
            }
            _ => self.tabulate(
                &bits,
                &(0..1 << bits.len()).collect::<Vec<_>>(),
                condition,
                [then, otherwise],
                &mut guarded,
            )?,
        }
        let register = &self.names.bit_registers[self.names.bit_register(first)];
        if !self.circuit.bit_registers[self.names.bit_register(first)].reported {
            return self.text.refuse(&format!("an `if` on the local bits `{register}`"));
        }
        // Each line tests the register anew, so only the very last may change it.
        let mut is_changed = false;
        for (instruction, values) in guarded {
            for value in values {
                self.text.span = instruction.span;
                if is_changed {
                    return self.text.refuse(&format!(
                        "an `if` that goes on after measuring into `{register}`, which it tests"
                    ));
                }
                self.text.prefix = format!("if({register}=={value}) ");
                self.op(&instruction.op)?;
                is_changed = instruction.op.written_bit().is_some_and(|bit| bits.contains(&bit));
            }
        }
        self.text.prefix.clear();
        Ok(())
    }

    /// Shares `values` of the register `bits` between the two branches of `condition`.
    fn tabulate<'c>(
        &self,
        bits: &Range<usize>,
        values: &[usize],
        condition: &Expr,
        branches: [&'c [Instruction]; 2],
        guarded: &mut Vec<Guarded<'c>>,
    ) -> Result<()> {
        let mut reads_more = false;
        condition.for_each_bit(&mut |bit| reads_more |= !bits.contains(&bit));
        condition.for_each_variable(&mut |_| reads_more = true);
        let mut shares = [Vec::new(), Vec::new()];
        for &value in values {
            match (!reads_more).then(|| condition.eval(&Assignment { first: bits.start, value })) {
                Some(Ok(truth)) => shares[usize::from(!truth.is_true())].push(value),
                _ => {
                    return self.text.refuse(&format!(
                        "`if ({})` here, since an `if` tests one register",
                        condition.describe(self.circuit)
                    ));
                }
            }
        }
        for (branch, share) in branches.into_iter().zip(shares) {
            for instruction in branch {
                match &instruction.op {
                    Op::If { condition, then, otherwise } => {
                        let changes = |(earlier, _): &Guarded| {
                            earlier.op.written_bit().is_some_and(|bit| bits.contains(&bit))
                        };
                        if guarded.last().is_some_and(changes) {
                            return self.text.refuse(
                                "an `if` inside another that measures into the register it tests",
                            );
                        }
                        self.tabulate(bits, &share, condition, [then, otherwise], guarded)?;
                    }
                    _ => guarded.push((instruction, share.iter().map(usize::to_string).collect())),
                }
            }
        }
        Ok(())
    }
}
