//! Operators, and the types that they give.

use super::number::{
    Folded, Kind, Number, binary, constant, depth, joined, not, reduce, unary, wrap,
};
use super::{Item, Lowering, Wires};
use crate::diagnostic::{Result, bail};
use crate::limits::{MAX_BITS, MAX_WIDTH};
use crate::syntax::ast::{Infix, Node, Prefix};
use crate::{BinaryOp, Expr, Language, Op, Span, Type, UnaryOp, Value};

/// A run-time expression deeper than this is stored in a variable before it grows further.
const DEEPEST: usize = 24;

impl<'a> Lowering<'a> {
    #[inline(never)]
    pub(super) fn prefix(&mut self, prefix: Prefix, operand: &Node<'a>) -> Result<Item> {
        let (item, span) = (self.eval(operand)?, operand.span);
        let Number { expr, kind } = match (prefix, item) {
            (Prefix::Plus, item) | (Prefix::Minus, item @ Item::Duration) => return Ok(item),
            (Prefix::Not, item) => {
                return Ok(Item::Number(Number::boolean(not(self.truth(item, span)?))));
            }
            (_, item) => self.number(item, span)?,
        };
        let (expr, kind) = match (prefix, kind.width()) {
            (Prefix::Minus, None) => (unary(UnaryOp::Negate, expr), Kind::Float),
            (Prefix::Minus, _) if kind.is_angle() => {
                (unary(UnaryOp::Negate, expr).and_then(|e| wrap(e, kind)), kind)
            }
            (Prefix::Minus, _) => (unary(UnaryOp::Negate, expr), Kind::Integer),
            (_, None) => bail!("type", span, "`~` needs an integer, not `{}`", self.quote(span)),
            (_, Some(1)) if kind.is_unsigned() => (Ok(not(expr)), kind),
            (_, Some(width)) => {
                let ones = if kind.is_unsigned() { (1 << width) - 1 } else { -1 };
                (binary(BinaryOp::BitXor, expr, Expr::int(ones)), kind)
            }
        };
        Ok(Item::Number(Number { expr: self.folded(expr, span)?, kind }))
    }

    #[inline(never)]
    pub(super) fn chain(&mut self, first: &Node<'a>, rest: &[(Infix, Node<'a>)]) -> Result<Item> {
        self.spend(rest.len())?;
        let mut left = self.eval(first)?;
        for (infix, node) in rest {
            let span = first.span.to(node.span);
            left = match *infix {
                Infix::Binary(op @ (BinaryOp::And | BinaryOp::Or)) => {
                    self.short_circuit(op, left, node, span)?
                }
                infix => {
                    let right = self.eval(node)?;
                    self.combine(infix, left, right, span)?
                }
            };
        }
        Ok(left)
    }

    #[inline(never)]
    fn combine(&mut self, infix: Infix, left: Item, right: Item, span: Span) -> Result<Item> {
        match infix {
            Infix::Binary(op) => self.operate(op, left, right, span),
            Infix::Concatenate => self.concatenate(&left, &right, span),
            Infix::LogicalXor => {
                let differ =
                    binary(BinaryOp::NotEqual, self.truth(left, span)?, self.truth(right, span)?);
                Ok(Item::Number(Number::boolean(self.folded(differ, span)?)))
            }
        }
    }

    /// `&&` or `||`. The right side may call a subroutine, which must run only if it is needed.
    #[inline(never)]
    fn short_circuit(
        &mut self,
        op: BinaryOp,
        left: Item,
        right: &Node<'a>,
        span: Span,
    ) -> Result<Item> {
        let left = Number::boolean(self.truth(left, span)?);
        let expr = match left.constant() {
            Some(known) if known.is_true() == (op == BinaryOp::Or) => left.expr,
            Some(_) => self.condition(right)?,
            None => {
                let (left, cells) = (self.shallow(left)?.expr, self.assigned(&[], &[right])?);
                let (mut then, value) =
                    self.pinned(&cells, |this| this.capture(|this| this.condition(right)))?;
                if then.is_empty() {
                    joined(op, left, value)
                } else {
                    let variable = self.new_variable("value", Kind::Bool);
                    self.emit(Op::SetVariable { variable, value: left })?;
                    then.extend(
                        self.capture(|this| this.emit(Op::SetVariable { variable, value }))?.0,
                    );
                    let so_far = Expr::Variable(variable);
                    self.emit_if(
                        if op == BinaryOp::And { so_far } else { not(so_far) },
                        then,
                        Vec::new(),
                    )?;
                    Expr::Variable(variable)
                }
            }
        };
        Ok(Item::Number(Number::boolean(expr)))
    }

    fn shallow(&mut self, number: Number) -> Result<Number> {
        if depth(&number.expr) > DEEPEST { self.snapshot(number) } else { Ok(number) }
    }

    fn concatenate(&mut self, left: &Item, right: &Item, span: Span) -> Result<Item> {
        let item = match (left, right) {
            (Item::Qubits(a), Item::Qubits(b)) => Item::Qubits(a.iter().chain(b.iter()).collect()),
            (Item::Bits(a), Item::Bits(b)) => Item::Bits(a.iter().chain(b.iter()).collect()),
            (Item::Array(a), Item::Array(b)) => {
                Item::Array(a.iter().chain(b.iter()).cloned().collect())
            }
            _ => bail!(
                "type",
                span,
                "`++` joins two lists of qubits, of bits or of array elements, with constant indices"
            ),
        };
        let length = if let Item::Array(items) = &item { items.len() } else { item.wires().len() };
        if length > MAX_BITS {
            bail!("limit", span, "`++` gives {length} elements, more than the limit of {MAX_BITS}");
        }
        self.spend(length).map(|()| item)
    }

    /// Any binary operator that evaluates both sides.
    pub(super) fn operate(
        &mut self,
        op: BinaryOp,
        left: Item,
        right: Item,
        span: Span,
    ) -> Result<Item> {
        use BinaryOp::{Add, Divide, Equal, Multiply, NotEqual, Subtract};
        match (
            op,
            matches!(left.sample(), Item::Duration),
            matches!(right.sample(), Item::Duration),
        ) {
            (_, false, false) => {}
            (Add | Subtract, true, true)
            | (Multiply | Divide, true, false)
            | (Multiply, false, true) => return Ok(Item::Duration),
            _ => bail!(
                "unsupported",
                span,
                "`{}` needs the value of a `duration`, and time is not simulated",
                self.quote(span)
            ),
        }
        if matches!(op, Equal | NotEqual)
            && let Some(equal) = self.bits_equal(&left, &right, span)?
        {
            return Ok(Item::Number(Number::boolean(if op == Equal { equal } else { not(equal) })));
        }
        let (left, right) = (self.number(left, span)?, self.number(right, span)?);
        let (mut left, right) = (self.shallow(left)?, self.shallow(right)?);
        let is_real = self.language == Language::Qasm2
            || (self.language == Language::Cqasm && op == BinaryOp::Power);
        if is_real && !op.is_comparison() {
            left = self.folded(left.cast(Kind::Float), span)?;
        }
        if let (Divide, Some(Value::Int(a)), Some(Value::Int(b))) =
            (op, left.constant(), right.constant())
            && a.checked_rem(b).is_some_and(|remainder| remainder != 0)
            && !left.kind.is_angle()
        {
            self.warn("integer_division", span, || {
                format!(
                    "{a}/{b} is an integer division and gives {}; write {a}.0/{b} for the fraction",
                    a / b
                )
            });
        }
        let number = if left.kind.is_angle() || right.kind.is_angle() {
            on_angles(op, left, right)
        } else {
            on_numbers(op, left, right)
        };
        self.folded(number, span).map(Item::Number)
    }

    /// Equality of a register with a constant, or of bit strings too wide to be numbers.
    fn bits_equal(&mut self, left: &Item, right: &Item, span: Span) -> Result<Option<Expr>> {
        for (register, other) in [(left, right), (right, left)] {
            let Some(value) = Self::unsigned_constant(other) else { continue };
            let bits = match register {
                Item::Bits(Wires::Range(bits))
                | Item::Number(Number {
                    expr: Expr::Bits(bits),
                    kind: Kind::Int(_) | Kind::Uint(_) | Kind::Bits(_),
                    ..
                }) => bits,
                // The specification's own examples test `int[2](c) == 3`, meaning the pattern 11.
                Item::Number(Number {
                    expr: Expr::Unary(UnaryOp::Cast(Type::Int(width)), inner),
                    ..
                }) => match &**inner {
                    Expr::Bits(bits) if bits.len() == usize::from(*width) => {
                        if value.bits() == u64::from(*width) {
                            self.warn("signed_range", span, || format!("{value} is too large for `int[{width}]`, so the bits are compared as a `uint[{width}]`"));
                        }
                        bits
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let decided = bits.is_empty() || value.bits() > bits.len() as u64;
            return Ok(Some(if decided {
                Expr::Const((value.bits() == 0).into())
            } else {
                Expr::BitsEqual(bits.clone(), Box::new(value))
            }));
        }
        let width = |item: &Item| {
            if let Item::Wide(_, width) = item { Some(*width) } else { self.string_width(item) }
        };
        let Some(width) = width(left).max(width(right)).filter(|width| *width > MAX_WIDTH) else {
            return Ok(None);
        };
        let pairs =
            self.bits_of(left, width, span)?.into_iter().zip(self.bits_of(right, width, span)?);
        let all =
            reduce(BinaryOp::And, pairs.map(|(a, b)| joined(BinaryOp::Equal, a, b)).collect());
        self.folded(all, span).map(Some)
    }
}

fn on_numbers(op: BinaryOp, left: Number, right: Number) -> Folded<Number> {
    use BinaryOp::{BitAnd, BitOr, BitXor, Power, ShiftLeft, ShiftRight};
    let (a, b) = (left.kind, right.kind);
    let is_bitwise = matches!(op, BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight);
    if is_bitwise && (a.is_float() || b.is_float()) {
        return Err(crate::EvalError::NotInteger(op.symbol()));
    }
    let fits = |kind: Kind, other: &Number| {
        let small = matches!(other.constant(), Some(Value::Int(int)) if int >> kind.width().unwrap_or(0) == 0);
        kind.is_unsigned()
            && (small || (other.kind.is_unsigned() && other.kind.width() <= kind.width()))
    };
    let kind = match op {
        _ if op.is_comparison() => Kind::Bool,
        _ if a.is_float() || b.is_float() => Kind::Float,
        Power if right.constant().is_some_and(|exponent| exponent.as_f64() < 0.0) => Kind::Float,
        ShiftLeft | ShiftRight if a.is_unsigned() && a != Kind::Bool => a,
        BitAnd | BitOr | BitXor if fits(a, &right) => a,
        BitAnd | BitOr | BitXor if fits(b, &left) => b,
        _ => Kind::Integer,
    };
    if op == ShiftLeft
        && kind == Kind::Integer
        && constant(&left.expr).is_some()
        && constant(&right.expr).is_some()
    {
        // Nothing wraps here, so bits shifted out are an overflow.
        binary(op, Expr::int(0), right.expr.clone())?;
        return Ok(Number {
            expr: binary(BinaryOp::Multiply, left.expr, binary(Power, Expr::int(2), right.expr)?)?,
            kind,
        });
    }
    let expr = binary(op, left.expr, right.expr)?;
    Ok(Number {
        expr: if op == ShiftLeft && kind != Kind::Integer { wrap(expr, kind)? } else { expr },
        kind,
    })
}

/// Angles stay fixed-point among themselves and under whole multiples, and are otherwise radians.
fn on_angles(op: BinaryOp, left: Number, right: Number) -> Folded<Number> {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, ShiftLeft, ShiftRight, Subtract};
    let angle_width = |number: &Number| number.kind.width().filter(|_| number.kind.is_angle());
    let angle = Kind::Angle(angle_width(&left).max(angle_width(&right)).unwrap_or(64));
    let both = left.kind.is_angle() && right.kind.is_angle();
    let whole = !both && !left.kind.is_float() && !right.kind.is_float();
    let (left, right, kind) = match op {
        _ if op.is_comparison() => (left.cast(angle)?, right.cast(angle)?, Kind::Bool),
        Add | Subtract | BitAnd | BitOr | BitXor if both => {
            (left.cast(angle)?, right.cast(angle)?, angle)
        }
        Divide if both => (left.cast(angle)?, right.cast(angle)?, Kind::Integer),
        Multiply | BitAnd | BitOr | BitXor if whole => (left, right, angle),
        Divide | ShiftLeft | ShiftRight if whole && left.kind.is_angle() => (left, right, angle),
        _ => return on_numbers(op, left.cast(Kind::Float)?, right.cast(Kind::Float)?),
    };
    let expr = binary(op, left.expr, right.expr)?;
    Ok(Number { expr: if kind == angle { wrap(expr, kind)? } else { expr }, kind })
}
