//! `ctrl`, `negctrl`, `inv` and `pow`. They rewrite the instructions that the bare gate gave.

use super::Lowering;
use crate::diagnostic::{Result, bail};
use crate::gate::matrix;
use crate::limits::MAX_POWER_QUBITS;
use crate::syntax::ast::{Call, Name};
use crate::{Control, GateOp, Instruction, Op};

/// A whole power that would repeat more instructions than this is taken of the matrix instead.
const MOST_REPEATED: f64 = 10_000.0;

/// Controls commute with powers, so they are kept apart.
#[derive(Default)]
pub struct Modifiers {
    /// The value of each control, in the order of the operands.
    controls: Vec<bool>,
    /// Innermost first. An inverse is the power -1.
    powers: Vec<f64>,
}

impl Modifiers {
    pub fn n_controls(&self) -> usize {
        self.controls.len()
    }
}

type Bare<'f, 'a> = &'f mut dyn FnMut(&mut Lowering<'a>, &[usize]) -> Result<()>;

impl<'a> Lowering<'a> {
    #[inline]
    pub fn modifiers(&mut self, call: &Call<'a>) -> Result<Modifiers> {
        let mut modifiers = Modifiers::default();
        for (name, argument) in &call.modifiers {
            match (name.text, argument) {
                ("inv", _) => modifiers.powers.push(-1.0),
                ("pow", Some(exponent)) => {
                    modifiers.powers.push(self.constant_real(exponent, "pow")?);
                }
                (word, count) => {
                    let count = count
                        .as_ref()
                        .map_or(Ok(1), |count| self.integer(count, "the number of controls"))?;
                    if count < 1
                        || count
                            > crate::limits::MAX_QUBITS.saturating_sub(modifiers.controls.len())
                                as i128
                    {
                        bail!(
                            "arity",
                            name.span,
                            "`{word}` cannot give `{}` {count} controls",
                            call.name.text
                        );
                    }
                    modifiers.controls.extend(std::iter::repeat_n(word == "ctrl", count as usize));
                }
            }
        }
        modifiers.powers.reverse();
        Ok(modifiers)
    }

    /// Applies a gate under `modifiers`. `bare` emits it on the qubits that are not controls.
    #[inline]
    pub fn modified(
        &mut self,
        name: Name<'a>,
        modifiers: &Modifiers,
        qubits: &[usize],
        bare: Bare<'_, 'a>,
    ) -> Result<()> {
        if modifiers.controls.is_empty() && modifiers.powers.is_empty() {
            return bare(self, qubits);
        }
        let (targets, is_controlled) =
            (&qubits[modifiers.controls.len()..], !modifiers.controls.is_empty());
        let (body, ()) = self.within(
            |context| context.controlled |= is_controlled,
            |this| this.capture(|this| bare(this, targets)),
        )?;
        self.rewrite(name, modifiers, qubits, body)
    }

    #[inline(never)]
    fn rewrite(
        &mut self,
        name: Name<'a>,
        modifiers: &Modifiers,
        qubits: &[usize],
        body: Vec<Instruction>,
    ) -> Result<()> {
        self.used.instructions -= body.len();
        self.spend(body.len().saturating_mul(modifiers.controls.len() + modifiers.powers.len()))?;
        let mut ops = Vec::new();
        for Instruction { op, .. } in body {
            match op {
                Op::Gate(_) | Op::LateGate { .. } | Op::Barrier { .. } => ops.push(op),
                // Each of these holds a run-time angle and is written once, so it can go first.
                Op::SetVariable { .. } => self.emit(op)?,
                _ => bail!(
                    "unsupported",
                    name.span,
                    "`{}` branches at run time, so it cannot take a modifier",
                    name.text
                ),
            }
        }
        for &exponent in &modifiers.powers {
            ops = self.power(name, ops, exponent, &qubits[modifiers.controls.len()..])?;
        }
        let controls: Vec<_> = qubits
            .iter()
            .zip(&modifiers.controls)
            .map(|(&qubit, &value)| Control { qubit, value })
            .collect();
        self.spend(ops.len().saturating_mul(controls.len()))?;
        ops.into_iter()
            .try_for_each(|op| self.emit(map_gate(op, |gate| gate.controlled(&controls))))
    }

    fn power(
        &mut self,
        name: Name<'a>,
        mut ops: Vec<Op>,
        exponent: f64,
        targets: &[usize],
    ) -> Result<Vec<Op>> {
        let times = exponent.abs();
        let is_small = targets.len() <= MAX_POWER_QUBITS;
        let is_constant = !ops.iter().any(|op| matches!(op, Op::LateGate { .. }));
        if ops.len() == 1 && times > 0.0 && (times - 1.0).abs() > 0.0 {
            return Ok(ops
                .into_iter()
                .map(|op| map_gate(op, |gate| gate.power(exponent)))
                .collect());
        }
        if ops.is_empty()
            || (times.fract() == 0.0
                && !(is_small
                    && is_constant
                    && times > 1.0
                    && times * ops.len() as f64 > MOST_REPEATED))
        {
            let count = ops.len().saturating_mul(times as usize);
            self.reserve(count, &format!("the power of `{}`", name.text))?;
            self.spend(count)?;
            if exponent < 0.0 {
                ops = ops.into_iter().rev().map(inverse).collect();
            }
            return Ok(ops.iter().cycle().take(count).cloned().collect());
        }
        if !is_small {
            bail!(
                "limit",
                name.span,
                "a fractional `pow` of `{}` needs its matrix, and its {} qubits are more than the limit of {MAX_POWER_QUBITS}",
                name.text,
                targets.len()
            );
        }
        if !is_constant {
            bail!(
                "not_constant",
                name.span,
                "a fractional `pow` of `{}` needs angles that do not depend on a measurement",
                name.text
            );
        }
        // Taking the power costs about as much as applying 4ⁿ gates.
        self.spend(
            ops.len().saturating_add(16 << targets.len()).saturating_mul(1 << (2 * targets.len()))
                / 8,
        )?;
        let local = |qubit| targets.iter().position(|target| *target == qubit).unwrap_or_default();
        let gates: Vec<_> = (ops.into_iter())
            .filter_map(
                |op| if let Op::Gate(gate) = op { Some(gate.map_qubits(local)) } else { None },
            )
            .collect();
        let unitary = matrix::power(&matrix::of_sequence(&gates, targets.len()), exponent);
        let label = format!("{}^{}", name.text, crate::angle::short_decimal(exponent));
        Ok(vec![Op::Gate(GateOp::from_matrix(&label, unitary, targets))])
    }
}

fn map_gate(op: Op, change: impl FnOnce(GateOp) -> GateOp) -> Op {
    match op {
        Op::Gate(gate) => Op::Gate(change(gate)),
        Op::LateGate { gate, params } => Op::LateGate { gate: change(gate), params },
        other => other,
    }
}

fn inverse(op: Op) -> Op {
    match op {
        Op::LateGate { .. } => map_gate(op, |gate| gate.power(-1.0)),
        _ => map_gate(op, GateOp::inverse),
    }
}
