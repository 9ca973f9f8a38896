//! Classical values and the arithmetic on them, shared by constant folding and by simulation.
//!
//! There are only integers and floats. Truth values, bit strings and fixed-point angles are
//! integers, and the reader spells out their wrap-around as casts.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Int(i128),
    /// Always finite.
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    #[error("division by zero")]
    DivisionByZero,
    #[error("integer overflow: the value needs more than 127 bits")]
    Overflow,
    #[error("`{0}` gives no finite real number here")]
    NotFinite(&'static str),
    #[error("`{0}` needs integers")]
    NotInteger(&'static str),
    #[error("a shift by a negative distance")]
    NegativeShift,
}

/// What a value can be cast to. Integers wrap around at their width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int(u8),
    Uint(u8),
    Float32,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Not,
    Popcount,
    Cast(Type),
    Call(Function),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum BinaryOp {
    Add, Subtract, Multiply, Divide, Remainder, Power,
    ShiftLeft, ShiftRight, BitAnd, BitOr, BitXor,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And, Or,
}

/// A real function of one real number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(u8);

/// A function's name in OpenQASM 3, its other name, and what it computes.
type FunctionRow = (&'static str, &'static str, fn(f64) -> f64);

const FUNCTIONS: [FunctionRow; 18] = [
    ("sin", "sin", libm::sin),
    ("cos", "cos", libm::cos),
    ("tan", "tan", libm::tan),
    ("arcsin", "asin", libm::asin),
    ("arccos", "acos", libm::acos),
    ("arctan", "atan", libm::atan),
    ("sinh", "sinh", libm::sinh),
    ("cosh", "cosh", libm::cosh),
    ("tanh", "tanh", libm::tanh),
    ("asinh", "asinh", libm::asinh),
    ("acosh", "acosh", libm::acosh),
    ("atanh", "atanh", libm::atanh),
    ("exp", "exp", libm::exp),
    ("log", "ln", libm::log),
    ("sqrt", "sqrt", libm::sqrt),
    ("abs", "abs", libm::fabs),
    ("floor", "floor", libm::floor),
    ("ceiling", "ceil", libm::ceil),
];

impl Function {
    pub const FLOOR: Self = Self(16);

    pub fn named(name: &str) -> Option<Self> {
        FUNCTIONS.iter().position(|row| row.0 == name || row.1 == name).map(|row| Self(row as u8))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        FUNCTIONS[usize::from(self.0)].0
    }
}

impl Value {
    pub fn is_true(self) -> bool {
        self.as_f64() != 0.0
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Value::Int(int) => int as f64,
            Value::Float(float) => float,
        }
    }

    fn finite(float: f64, operation: &'static str) -> Result<Self, EvalError> {
        if float.is_finite() {
            Ok(Value::Float(float))
        } else {
            Err(EvalError::NotFinite(operation))
        }
    }

    fn truncated(self) -> Result<i128, EvalError> {
        match self {
            Value::Int(int) => Ok(int),
            Value::Float(float) if float.abs() < i128::MAX as f64 => Ok(float as i128),
            Value::Float(_) => Err(EvalError::Overflow),
        }
    }

    fn key(self) -> (bool, i128) {
        match self {
            Value::Int(int) => (false, int),
            Value::Float(float) => (true, float.to_bits().into()),
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Value::Int(0)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Value::Int(truth.into())
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Int(int) => write!(f, "{int}"),
            Value::Float(float) => write!(f, "{float:?}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Bool => f.write_str("bool"),
            Type::Int(64) => f.write_str("int"),
            Type::Int(width) => write!(f, "int[{width}]"),
            Type::Uint(width) => write!(f, "uint[{width}]"),
            Type::Float32 => f.write_str("float[32]"),
            Type::Float => f.write_str("float"),
        }
    }
}

impl UnaryOp {
    pub fn apply(self, value: Value) -> Result<Value, EvalError> {
        let spare = |width: u8| 128 - u32::from(width.clamp(1, 128));
        Ok(match (self, value) {
            (Self::Negate, Value::Int(int)) => {
                Value::Int(int.checked_neg().ok_or(EvalError::Overflow)?)
            }
            (Self::Negate, Value::Float(float)) => Value::Float(-float),
            (Self::Not, _) => (!value.is_true()).into(),
            (Self::Popcount, _) => Value::Int(value.truncated()?.count_ones().into()),
            (Self::Cast(Type::Bool), _) => value.is_true().into(),
            (Self::Cast(Type::Int(w)), _) => Value::Int(value.truncated()? << spare(w) >> spare(w)),
            (Self::Cast(Type::Uint(w)), _) => {
                Value::Int(value.truncated()? & (u128::MAX >> spare(w)) as i128)
            }
            (Self::Cast(Type::Float32), _) => {
                Value::finite(f64::from(value.as_f64() as f32), "float[32]")?
            }
            (Self::Cast(Type::Float), _) => Value::Float(value.as_f64()),
            (Self::Call(function), _) => {
                let (name, _, compute) = FUNCTIONS[usize::from(function.0)];
                Value::finite(compute(value.as_f64()), name)?
            }
        })
    }
}

impl BinaryOp {
    /// As OpenQASM 3 and cQASM spell it.
    #[rustfmt::skip]
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+", Self::Subtract => "-", Self::Multiply => "*", Self::Divide => "/",
            Self::Remainder => "%", Self::Power => "**", Self::ShiftLeft => "<<", Self::ShiftRight => ">>",
            Self::BitAnd => "&", Self::BitOr => "|", Self::BitXor => "^", Self::And => "&&", Self::Or => "||",
            Self::Equal => "==", Self::NotEqual => "!=", Self::Less => "<", Self::LessEqual => "<=",
            Self::Greater => ">", Self::GreaterEqual => ">=",
        }
    }

    pub fn is_comparison(self) -> bool {
        use BinaryOp::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }

    /// Two integers give an integer, with division rounding towards zero. A negative power of one
    /// is a float.
    pub fn apply(self, left: Value, right: Value) -> Result<Value, EvalError> {
        match (self, left, right) {
            (Self::And, ..) => Ok((left.is_true() && right.is_true()).into()),
            (Self::Or, ..) => Ok((left.is_true() || right.is_true()).into()),
            (Self::Divide | Self::Remainder, ..) if !right.is_true() => {
                Err(EvalError::DivisionByZero)
            }
            (Self::ShiftLeft | Self::ShiftRight, _, Value::Int(..0)) => {
                Err(EvalError::NegativeShift)
            }
            (_, Value::Int(a), Value::Int(b)) if self != Self::Power || b >= 0 => {
                self.on_integers(a, b).map(Value::Int).ok_or(EvalError::Overflow)
            }
            _ => self.on_floats(left.as_f64(), right.as_f64()),
        }
    }

    fn on_integers(self, a: i128, b: i128) -> Option<i128> {
        let count = u32::try_from(b).ok();
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => a.checked_div(b),
            Self::Remainder => a.checked_rem(b),
            Self::Power => a.checked_pow(count?),
            Self::ShiftLeft => Some(a.unbounded_shl(count?)),
            Self::ShiftRight => Some(a >> b.min(127)),
            Self::BitAnd => Some(a & b),
            Self::BitOr => Some(a | b),
            Self::BitXor => Some(a ^ b),
            _ => Some(self.accepts(a.cmp(&b)).into()),
        }
    }

    fn on_floats(self, a: f64, b: f64) -> Result<Value, EvalError> {
        let result = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => libm::fmod(a, b),
            Self::Power => libm::pow(a, b),
            _ if self.is_comparison() => {
                return Ok(a.partial_cmp(&b).is_some_and(|order| self.accepts(order)).into());
            }
            _ => return Err(EvalError::NotInteger(self.symbol())),
        };
        Value::finite(result, self.symbol())
    }

    fn accepts(self, order: Ordering) -> bool {
        match order {
            Ordering::Less => matches!(self, Self::Less | Self::LessEqual | Self::NotEqual),
            Ordering::Equal => matches!(self, Self::Equal | Self::LessEqual | Self::GreaterEqual),
            Ordering::Greater => {
                matches!(self, Self::Greater | Self::GreaterEqual | Self::NotEqual)
            }
        }
    }
}
