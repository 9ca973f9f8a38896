//! Classical expressions over a group of shots.

use super::lanes::{Lanes, count, lanes_of, negate};
use crate::Error;
use crate::meter::Meter;
use crate::walk::eval;
use ketlab_circuit::{BinaryOp, Expr, Memory, Span, Type, UnaryOp, Value};

/// The classical memory of every shot of a group.
#[derive(Clone)]
pub(super) struct Memories {
    pub bits: Lanes,
    /// By variable and then by lane.
    pub variables: Vec<Vec<Value>>,
}

/// That of one shot.
pub(super) struct Lane<'m>(pub &'m Memories, pub usize);

impl Memory for Lane<'_> {
    fn bit(&self, bit: usize) -> bool {
        self.0.bits.get(bit, self.1)
    }

    fn variable(&self, variable: usize) -> Value {
        self.0.variables[variable][self.1]
    }
}

impl Memories {
    pub fn new(bits: usize, variables: usize, lanes: usize) -> Self {
        let variables = (0..variables).map(|_| vec![Value::default(); lanes]).collect();
        Self { bits: Lanes::new(bits, lanes), variables }
    }

    pub fn select(&self, lanes: &[usize]) -> Self {
        let select = |values: &Vec<Value>| lanes.iter().map(|&lane| values[lane]).collect();
        Self {
            bits: self.bits.select(lanes),
            variables: self.variables.iter().map(select).collect(),
        }
    }

    /// The lanes of `live` in which `expr` is true.
    pub fn holds(
        &self,
        expr: &Expr,
        live: &[u64],
        span: Span,
        meter: &Meter,
    ) -> Result<Vec<u64>, Error> {
        let mut reads = 1;
        expr.for_each_bit(&mut |_| reads += 1);
        if let Some(values) = self.boolean(expr) {
            meter.work(reads * (2 + live.len() / 8))?;
            return Ok(combine(values, live, |value, live| value & live));
        }
        meter.work(reads.saturating_mul(count(live)).min(1 << 24))?;
        let mut values = vec![0; live.len()];
        for lane in lanes_of(live) {
            let value = eval(&Lane(self, lane), expr, span)?;
            values[lane / 64] |= u64::from(value.is_true()) << (lane % 64);
        }
        Ok(values)
    }

    /// The value in all lanes at once, if everything in the expression is 0 or 1.
    fn boolean(&self, expr: &Expr) -> Option<Vec<u64>> {
        let constant = |value: bool| vec![u64::from(value).wrapping_neg(); self.bits.words()];
        Some(match expr {
            &Expr::Const(Value::Int(value @ 0..=1)) => constant(value == 1),
            Expr::Bits(bits) if bits.len() == 1 => self.bits.row(bits.start).to_vec(),
            Expr::BitsEqual(bits, number) => {
                let fits = constant(number.bits() <= bits.len() as u64);
                (0..).zip(bits.clone()).fold(fits, |equal, (place, bit)| {
                    let wanted = u64::from(number.bit(place)).wrapping_neg();
                    combine(equal, self.bits.row(bit), |equal, bit| equal & !(bit ^ wanted))
                })
            }
            Expr::Unary(UnaryOp::Not, operand) => {
                let mut values = self.boolean(operand)?;
                negate(&mut values);
                values
            }
            Expr::Unary(UnaryOp::Cast(Type::Bool | Type::Uint(1..)), operand) => {
                self.boolean(operand)?
            }
            Expr::Binary(op, operands) => {
                let op: fn(u64, u64) -> u64 = match op {
                    BinaryOp::And | BinaryOp::BitAnd => |a, b| a & b,
                    BinaryOp::Or | BinaryOp::BitOr => |a, b| a | b,
                    BinaryOp::NotEqual | BinaryOp::BitXor => |a, b| a ^ b,
                    BinaryOp::Equal => |a, b| !(a ^ b),
                    _ => return None,
                };
                combine(self.boolean(&operands[0])?, &self.boolean(&operands[1])?, op)
            }
            _ => return None,
        })
    }
}

/// Word by word.
pub(super) fn combine(mut row: Vec<u64>, other: &[u64], op: impl Fn(u64, u64) -> u64) -> Vec<u64> {
    row.iter_mut().zip(other).for_each(|(word, &other)| *word = op(*word, other));
    row
}
