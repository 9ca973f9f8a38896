//! Classical expressions that depend on measurements.

use std::ops::Range;

use num_bigint::BigUint;

use crate::circuit::element_name;
use crate::{BinaryOp, Circuit, EvalError, UnaryOp, Value, format_angle};

/// The classical state of one shot.
pub trait Memory {
    fn bit(&self, bit: usize) -> bool;
    fn variable(&self, variable: usize) -> Value;
}

/// Ranges of bits lie within one register and read as an unsigned number, first bit lowest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(Value),
    Bits(Range<usize>),
    /// Whether the bits, however many, spell this number.
    BitsEqual(Range<usize>, Box<BigUint>),
    Variable(usize),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
}

impl Expr {
    pub fn int(int: i128) -> Self {
        Expr::Const(Value::Int(int))
    }

    pub fn bit(bit: usize) -> Self {
        Expr::Bits(bit..bit + 1)
    }

    pub fn eval(&self, memory: &impl Memory) -> Result<Value, EvalError> {
        match self {
            Expr::Const(value) => Ok(*value),
            Expr::Bits(bits) => (bits.clone().rev())
                .try_fold(0, |high: i128, bit| {
                    Some(high.checked_mul(2)? + i128::from(memory.bit(bit)))
                })
                .map(Value::Int)
                .ok_or(EvalError::Overflow),
            Expr::BitsEqual(bits, number) => {
                let fits = number.bits() <= bits.len() as u64;
                let agrees = |(place, bit)| number.bit(place) == memory.bit(bit);
                Ok((fits && (0..).zip(bits.clone()).all(agrees)).into())
            }
            Expr::Variable(variable) => Ok(memory.variable(*variable)),
            Expr::Unary(op, operand) => op.apply(operand.eval(memory)?),
            Expr::Binary(op, operands) => match (op, operands[0].eval(memory)?) {
                (BinaryOp::And, left) if !left.is_true() => Ok(false.into()),
                (BinaryOp::Or, left) if left.is_true() => Ok(true.into()),
                (_, left) => op.apply(left, operands[1].eval(memory)?),
            },
        }
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Unary(_, operand) => std::slice::from_ref(operand),
            Expr::Binary(_, operands) => operands.as_slice(),
            _ => &[],
        }
    }

    /// Visits every bit that it reads.
    pub fn for_each_bit(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Expr::Bits(bits) | Expr::BitsEqual(bits, _) => bits.clone().for_each(visit),
            _ => self.operands().iter().for_each(|operand| operand.for_each_bit(visit)),
        }
    }

    /// Visits every variable that it reads.
    pub fn for_each_variable(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Expr::Variable(variable) => visit(*variable),
            _ => self.operands().iter().for_each(|operand| operand.for_each_variable(visit)),
        }
    }

    /// A short form for diagrams, such as `m == 2`.
    pub fn describe(&self, circuit: &Circuit) -> String {
        let bits_name = |bits: &Range<usize>| {
            let Some((register, all)) =
                circuit.bit_ranges().find(|(_, all)| all.contains(&bits.start))
            else {
                return String::new();
            };
            match (bits.start - all.start, bits.len()) {
                _ if *bits == all => register.name.clone(),
                (first, 1) => element_name(&register.name, register.size, first),
                (first, count) => format!("{}[{first}:{}]", register.name, first + count - 1),
            }
        };
        self.render(&|leaf| match leaf {
            Expr::Const(Value::Float(float)) => Some(format_angle(*float)),
            Expr::Bits(bits) => Some(bits_name(bits)),
            Expr::BitsEqual(bits, number) => Some(format!("{} == {number}", bits_name(bits))),
            Expr::Variable(variable) => Some(circuit.variables[*variable].name.clone()),
            _ => None,
        })
    }

    /// In OpenQASM 3's syntax. `spell` gives the text of the bits and variables, and of any other
    /// part that it wishes to.
    pub(crate) fn render(&self, spell: &impl Fn(&Expr) -> Option<String>) -> String {
        let bracketed = |operand: &Expr| {
            let text = operand.render(spell);
            let is_call = matches!(
                operand,
                Expr::Unary(UnaryOp::Cast(_) | UnaryOp::Call(_) | UnaryOp::Popcount, _)
            );
            if !is_call && text.contains([' ', '-', '/']) { format!("({text})") } else { text }
        };
        spell(self).unwrap_or_else(|| match self {
            Expr::Const(value) => value.to_string(),
            Expr::Unary(UnaryOp::Negate, operand) => format!("-{}", bracketed(operand)),
            Expr::Unary(UnaryOp::Not, operand) => format!("!{}", bracketed(operand)),
            Expr::Unary(UnaryOp::Popcount, operand) => {
                format!("popcount({})", operand.render(spell))
            }
            Expr::Unary(UnaryOp::Cast(ty), operand) => format!("{ty}({})", operand.render(spell)),
            Expr::Unary(UnaryOp::Call(function), operand) => {
                format!("{}({})", function.name(), operand.render(spell))
            }
            Expr::Binary(op, operands) => {
                format!("{} {} {}", bracketed(&operands[0]), op.symbol(), bracketed(&operands[1]))
            }
            Expr::Bits(_) | Expr::BitsEqual(..) | Expr::Variable(_) => String::new(),
        })
    }
}
