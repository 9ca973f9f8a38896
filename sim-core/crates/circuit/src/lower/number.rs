//! Typed numbers and the casts between them. Everything folds where its operands are constant.

use std::f64::consts::TAU;

use crate::{BinaryOp, EvalError, Expr, Function, Type, UnaryOp, Value};

pub type Folded<T> = Result<T, EvalError>;

/// A type of the source language, with its width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    /// A literal or the result of arithmetic. As in C, it wraps only when stored or cast.
    Integer,
    Int(u8),
    Uint(u8),
    Bits(u8),
    /// A fraction of a turn, held as an unsigned integer.
    Angle(u8),
    Float32,
    Float,
}

impl Kind {
    /// What holds it at run time.
    pub fn storage(self) -> Type {
        match self {
            Kind::Bool => Type::Bool,
            Kind::Integer => Type::Int(64),
            Kind::Int(width) => Type::Int(width),
            Kind::Uint(width) | Kind::Bits(width) | Kind::Angle(width) => Type::Uint(width),
            Kind::Float32 => Type::Float32,
            Kind::Float => Type::Float,
        }
    }

    /// `None` for a float.
    pub fn width(self) -> Option<u8> {
        match self.storage() {
            Type::Bool => Some(1),
            Type::Int(width) | Type::Uint(width) => Some(width),
            Type::Float32 | Type::Float => None,
        }
    }

    pub fn is_float(self) -> bool {
        self.width().is_none()
    }

    pub fn is_angle(self) -> bool {
        matches!(self, Kind::Angle(_))
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self.storage(), Type::Bool | Type::Uint(_))
    }

    /// Whether every value of `other` is one of its own.
    fn holds(self, other: Kind) -> bool {
        let (own, others) = (self.width(), other.width());
        match (self.is_unsigned(), other.is_unsigned()) {
            _ if self.is_float() || other.is_float() => self == other,
            _ if other == Kind::Integer => self == other,
            (true, false) => false,
            (false, true) => own > others,
            _ => own >= others,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Number {
    pub expr: Expr,
    pub kind: Kind,
}

impl Number {
    pub fn integer(int: i128) -> Self {
        Self { expr: Expr::int(int), kind: Kind::Integer }
    }

    pub fn float(float: f64) -> Self {
        Self { expr: Expr::Const(Value::Float(float)), kind: Kind::Float }
    }

    pub fn boolean(expr: Expr) -> Self {
        Self { expr, kind: Kind::Bool }
    }

    pub fn constant(&self) -> Option<Value> {
        constant(&self.expr)
    }

    pub fn cast(self, kind: Kind) -> Folded<Self> {
        let Self { expr, kind: from } = self;
        let turn = |width: u8| Expr::Const(Value::Float(TAU / (1i128 << width) as f64));
        let expr = match (from, kind) {
            _ if from == kind => expr,
            (Kind::Angle(from), Kind::Angle(to)) if from < to => {
                binary(BinaryOp::Multiply, expr, Expr::int(1 << (to - from)))?
            }
            (Kind::Angle(from), Kind::Angle(to)) => {
                binary(BinaryOp::ShiftRight, expr, Expr::int((from - to).into()))?
            }
            (Kind::Angle(width), Kind::Float | Kind::Float32) => {
                return Self {
                    expr: binary(BinaryOp::Multiply, expr, turn(width))?,
                    kind: Kind::Float,
                }
                .cast(kind);
            }
            (Kind::Bits(_), Kind::Angle(_)) if kind.holds(from) => expr,
            (Kind::Bits(_), Kind::Angle(_)) => wrap(expr, kind)?,
            (_, Kind::Angle(width)) => {
                let within_a_turn = binary(BinaryOp::Remainder, expr, Self::float(TAU).expr)?;
                let steps = binary(BinaryOp::Divide, within_a_turn, turn(width))?;
                let rounded = binary(BinaryOp::Add, steps, Self::float(0.5).expr)?;
                wrap(unary(UnaryOp::Call(Function::FLOOR), rounded)?, kind)?
            }
            _ if kind.holds(from) => expr,
            _ => wrap(expr, kind)?,
        };
        Ok(Self { expr, kind })
    }

    /// Its bit at `position`, counted from the lowest.
    pub fn bit(&self, position: usize) -> Folded<Expr> {
        match &self.expr {
            Expr::Bits(bits) if position < bits.len() => Ok(Expr::bit(bits.start + position)),
            _ if position == 0 && self.kind.is_unsigned() && self.kind.width() == Some(1) => {
                Ok(self.expr.clone())
            }
            expr => {
                let shifted =
                    binary(BinaryOp::ShiftRight, expr.clone(), Expr::int(position as i128))?;
                binary(BinaryOp::BitAnd, shifted, Expr::int(1))
            }
        }
    }
}

pub fn constant(expr: &Expr) -> Option<Value> {
    if let Expr::Const(value) = expr { Some(*value) } else { None }
}

pub fn unary(op: UnaryOp, operand: Expr) -> Folded<Expr> {
    match operand {
        Expr::Const(value) => op.apply(value).map(Expr::Const),
        _ => Ok(Expr::Unary(op, Box::new(operand))),
    }
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Folded<Expr> {
    match (constant(&left), constant(&right)) {
        (Some(left), Some(right)) => op.apply(left, right).map(Expr::Const),
        _ => Ok(joined(op, left, right)),
    }
}

/// A binary expression, unfolded.
pub fn joined(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, Box::new([left, right]))
}

pub fn not(operand: Expr) -> Expr {
    match operand {
        Expr::Const(value) => Expr::Const((!value.is_true()).into()),
        _ => Expr::Unary(UnaryOp::Not, Box::new(operand)),
    }
}

pub fn wrap(expr: Expr, kind: Kind) -> Folded<Expr> {
    unary(UnaryOp::Cast(kind.storage()), expr)
}

/// Joins `terms` in a balanced tree, so that many of them make no deep expression.
pub fn reduce(op: BinaryOp, mut terms: Vec<Expr>) -> Folded<Expr> {
    if terms.len() <= 1 {
        return Ok(terms.pop().unwrap_or(Expr::Const((op == BinaryOp::And).into())));
    }
    let upper = terms.split_off(terms.len() / 2);
    binary(op, reduce(op, terms)?, reduce(op, upper)?)
}

/// The number that has each bit at its position.
pub fn assemble(bits: impl Iterator<Item = (usize, Expr)>) -> Folded<Expr> {
    let terms =
        bits.map(|(position, bit)| binary(BinaryOp::Multiply, bit, Expr::int(1 << position)));
    reduce(BinaryOp::BitOr, terms.collect::<Folded<_>>()?)
}

pub fn depth(expr: &Expr) -> usize {
    1 + expr.operands().iter().map(depth).max().unwrap_or(0)
}
