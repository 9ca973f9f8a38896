//! Evaluating expressions.

use num_bigint::BigUint;

use super::number::{Folded, Kind, Number, assemble, binary, not, reduce, unary, wrap};
use super::{Item, Lowering, Wires};
use crate::diagnostic::{Result, bail, counted, fault};
use crate::limits::MAX_WIDTH;
use crate::syntax::ast::{Name, Node, NodeKind, TypeNode};
use crate::syntax::words::suggestion;
use crate::{BinaryOp, Expr, Function, Language, Op, Span, UnaryOp, Value};

/// The functions of OpenQASM 3 that are not real functions of one real number.
pub const OTHER_FUNCTIONS: [&str; 6] = ["mod", "pow", "popcount", "rotl", "rotr", "sizeof"];

impl<'a> Lowering<'a> {
    #[inline]
    pub fn eval(&mut self, node: &Node<'a>) -> Result<Item> {
        match node.kind {
            NodeKind::Name(name) => self.lookup(name, node.span),
            NodeKind::Element(name, index) => self.element(name, index, node.span),
            NodeKind::Float(float) => Ok(Item::Number(Number::float(float))),
            NodeKind::Int(int) => Ok(Item::Number(Number::integer(int.into()))),
            _ => self.nested(|this| this.compound(node)),
        }
    }

    #[inline(never)]
    fn compound(&mut self, node: &Node<'a>) -> Result<Item> {
        let span = node.span;
        match &node.kind {
            NodeKind::Bool(truth) => {
                Ok(Item::Number(Number::boolean(Expr::Const((*truth).into()))))
            }
            NodeKind::BigInt(value) => Ok(literal(value, None)),
            NodeKind::BitString(value, width) => Ok(literal(value, Some(*width))),
            NodeKind::Duration if self.language != Language::Qasm2 => Ok(Item::Duration),
            NodeKind::Physical(index) => self.physical_qubit(*index, span),
            NodeKind::Index(base, selectors) => self.index(base, selectors),
            NodeKind::List(nodes) => {
                nodes.iter().map(|node| self.eval(node)).collect::<Result<_>>().map(Item::Array)
            }
            NodeKind::Prefix(prefix, operand) => self.prefix(*prefix, operand),
            NodeKind::Chain(first, rest) => self.chain(first, rest),
            NodeKind::Conditional(parts) => {
                let is_false = self.condition(&parts[0])? == Expr::int(0);
                self.eval(&parts[1 + usize::from(is_false)])
            }
            NodeKind::Call(name, args) => self.call(Name { text: name, span }, args),
            NodeKind::Cast(ty, value) => self.cast(ty, value),
            NodeKind::Measure(qubits) => self.measure_aside(qubits, span),
            _ => bail!("type", span, "`{}` is not a value", self.quote(span)),
        }
    }

    #[inline(never)]
    fn cast(&mut self, ty: &TypeNode<'a>, value: &Node<'a>) -> Result<Item> {
        let (declared, item) = (self.declared(ty)?, self.eval(value)?);
        self.convert(item, &declared, value.span)
    }

    /// Measures into bits that results leave out.
    fn measure_aside(&mut self, operand: &Node<'a>, span: Span) -> Result<Item> {
        let qubits = self.qubits(operand, "measure")?;
        let bits = Item::Bits(self.new_bits(
            Name { text: "outcome", span },
            qubits.sample().wires().len(),
            false,
        )?);
        self.measure(qubits, bits.clone()).map(|()| bits)
    }

    pub(super) fn folded<T>(&self, result: Folded<T>, span: Span) -> Result<T> {
        result.map_err(|error| {
            fault!("arithmetic", span, "cannot work out `{}`: {error}", self.quote(span))
        })
    }

    #[inline]
    pub(super) fn number(&mut self, item: Item, span: Span) -> Result<Number> {
        match item {
            Item::Number(number) => Ok(number),
            Item::Cell(cell) => Ok(self.read_cell(cell)),
            _ => self.gathered(&item, span),
        }
    }

    /// A number that has to be put together from bits or picked from options.
    #[inline(never)]
    fn gathered(&mut self, item: &Item, span: Span) -> Result<Number> {
        match (item, self.string_width(item)) {
            (Item::Choice(..), _) => {
                let kind = self.number(item.sample().clone(), span)?.kind;
                let variable = self.new_variable("value", kind);
                self.resolved(std::slice::from_ref(item), &mut |this, option| {
                    let value = this.number(option[0].clone(), span)?.expr;
                    this.emit(Op::SetVariable { variable, value })
                })?;
                Ok(Number { expr: Expr::Variable(variable), kind })
            }
            (_, Some(width @ 1..=MAX_WIDTH)) => {
                let expr = match item {
                    Item::Bits(Wires::Range(bits)) => Ok(Expr::Bits(bits.clone())),
                    _ => match self.bits_of(item, width, span)? {
                        mut bits if width == 1 => Ok(bits.remove(0)),
                        bits => assemble(bits.into_iter().enumerate()),
                    },
                };
                Ok(Number { expr: self.folded(expr, span)?, kind: Kind::Bits(width as u8) })
            }
            (Item::Bits(_) | Item::CellBits(..) | Item::Wide(..), _) => {
                bail!(
                    "limit",
                    span,
                    "`{}` is outside the limit of 1 to {MAX_WIDTH} bits for a number; index it, or test it with `==`",
                    self.quote(span)
                )
            }
            _ => bail!(
                "type",
                span,
                "`{}` is {}, where a number is needed",
                self.quote(span),
                item.describe()
            ),
        }
    }

    /// The width of a bit string. Other numbers take whatever width is asked of them.
    pub(super) fn string_width(&self, item: &Item) -> Option<usize> {
        let of_kind =
            |kind| if let Kind::Bits(width) = kind { Some(usize::from(width)) } else { None };
        match item.sample() {
            Item::Bits(wires) | Item::CellBits(_, wires) => Some(wires.len()),
            Item::Number(number) => of_kind(number.kind),
            Item::Cell(cell) => of_kind(self.cells[*cell].kind),
            _ => None,
        }
    }

    /// The lowest `count` bits of a value, lowest first.
    pub(super) fn bits_of(&mut self, item: &Item, count: usize, span: Span) -> Result<Vec<Expr>> {
        self.spend(count)?;
        let (number, positions) = match item {
            Item::Wide(value, _) => {
                return Ok((0..count).map(|k| Expr::Const(value.bit(k as u64).into())).collect());
            }
            Item::Bits(bits) => {
                return Ok(bits
                    .iter()
                    .map(Expr::bit)
                    .chain(std::iter::repeat(Expr::int(0)))
                    .take(count)
                    .collect());
            }
            Item::CellBits(cell, positions) => (self.read_cell(*cell), positions.clone()),
            _ => {
                let number = self.number(item.clone(), span)?;
                (if count > 1 { self.repeatable(number)? } else { number }, Wires::Range(0..count))
            }
        };
        let bits = positions
            .iter()
            .map(|position| number.bit(position))
            .chain(std::iter::repeat(Ok(Expr::int(0))));
        self.folded(bits.take(count).collect(), span)
    }

    pub(super) fn unsigned_constant(item: &Item) -> Option<BigUint> {
        match item {
            Item::Wide(value, _) => Some(BigUint::clone(value)),
            Item::Number(Number { expr: Expr::Const(Value::Int(int)), kind })
                if !kind.is_angle() =>
            {
                BigUint::try_from(*int).ok()
            }
            _ => None,
        }
    }

    /// 1 where the value is not zero, and otherwise 0.
    pub(super) fn truth(&mut self, item: Item, span: Span) -> Result<Expr> {
        let truth = match &item {
            Item::Bits(Wires::Range(bits)) if bits.len() != 1 => {
                Ok(not(Expr::BitsEqual(bits.clone(), Box::default())))
            }
            Item::Bits(bits) => reduce(BinaryOp::Or, self.bits_of(&item, bits.len(), span)?),
            _ => self.number(item, span)?.cast(Kind::Bool).map(|number| number.expr),
        };
        self.folded(truth, span)
    }

    pub(super) fn condition(&mut self, node: &Node<'a>) -> Result<Expr> {
        let item = self.eval(node)?;
        self.truth(item, node.span)
    }

    pub(super) fn whole_number(&mut self, node: &Node<'a>, what: &str) -> Result<Number> {
        let item = self.eval(node)?;
        if matches!(item.sample(), Item::Qubits(_))
            || (self.language == Language::Cqasm && matches!(item, Item::Bits(_)))
        {
            bail!(
                "type",
                node.span,
                "{what} must be an integer, but `{}` is {}",
                self.quote(node.span),
                item.describe()
            );
        }
        let number = self.number(item, node.span)?;
        if number.kind.is_float() || number.kind.is_angle() {
            bail!("type", node.span, "{what} must be an integer, not `{}`", self.quote(node.span));
        }
        Ok(number)
    }

    /// An integer that is known before the circuit runs.
    pub fn integer(&mut self, node: &Node<'a>, what: &str) -> Result<i128> {
        match self.whole_number(node, what)?.constant() {
            Some(Value::Int(int)) => Ok(int),
            _ => bail!(
                "not_constant",
                node.span,
                "{what} must be constant, but `{}` depends on a measurement",
                self.quote(node.span)
            ),
        }
    }

    /// A real parameter of the gate or modifier `user`.
    #[inline]
    pub(super) fn real(&mut self, node: &Node<'a>, user: &str) -> Result<Expr> {
        let item = self.eval(node)?;
        if matches!(item, Item::Qubits(_) | Item::Duration)
            || (self.language != Language::Qasm3 && matches!(item, Item::Bits(_)))
        {
            bail!(
                "type",
                node.span,
                "`{user}` needs a number, but `{}` is {}",
                self.quote(node.span),
                item.describe()
            );
        }
        let number = self.number(item, node.span)?.cast(Kind::Float);
        self.folded(number, node.span).map(|number| number.expr)
    }

    /// A real parameter that is known before the circuit runs.
    pub fn constant_real(&mut self, node: &Node<'a>, user: &str) -> Result<f64> {
        match self.real(node, user)? {
            Expr::Const(value) => Ok(value.as_f64()),
            _ => bail!(
                "not_constant",
                node.span,
                "`{user}` needs a constant, but `{}` depends on a measurement",
                self.quote(node.span)
            ),
        }
    }

    /// Qubits, or a run-time choice of them, as an operand of `user`.
    #[inline]
    pub fn qubits(&mut self, node: &Node<'a>, user: &str) -> Result<Item> {
        let item = self.eval(node)?;
        if !matches!(item.sample(), Item::Qubits(_)) {
            bail!(
                "type",
                node.span,
                "`{user}` needs a qubit, but `{}` is {}",
                self.quote(node.span),
                item.describe()
            );
        }
        Ok(item)
    }

    #[inline(never)]
    fn call(&mut self, name: Name<'a>, args: &[Node<'a>]) -> Result<Item> {
        let Name { text, span } = name;
        if self.subroutines.contains_key(text) {
            let value = self.call_subroutine(name, &args.iter().collect::<Vec<_>>())?;
            return value.ok_or_else(|| fault!("type", span, "`{text}` returns no value here"));
        }
        let items = args.iter().map(|arg| self.eval(arg)).collect::<Result<Vec<_>>>()?;
        self.function(name, items)
    }

    #[inline(never)]
    fn function(
        &mut self,
        Name { text: name, span }: Name<'a>,
        mut items: Vec<Item>,
    ) -> Result<Item> {
        let function = Function::named(name);
        if function.is_none()
            && !(self.language == Language::Qasm3 && OTHER_FUNCTIONS.contains(&name))
        {
            let hint = suggestion(
                name,
                Function::names()
                    .chain(OTHER_FUNCTIONS)
                    .map(|name| -> &str { name })
                    .chain(self.subroutines.keys().copied()),
            );
            bail!("unknown_name", span, "`{name}` is not a function{hint}");
        }
        let wanted = match name {
            "sizeof" => items.len().clamp(1, 2),
            "mod" | "pow" | "rotl" | "rotr" => 2,
            _ => 1,
        };
        if items.len() != wanted {
            bail!(
                "arity",
                span,
                "`{name}` takes {}, not {}",
                counted(wanted, "argument"),
                items.len()
            );
        }
        let (first, second) =
            (items.remove(0), items.pop().unwrap_or(Item::Number(Number::integer(0))));
        match name {
            "mod" => return self.operate(BinaryOp::Remainder, first, second, span),
            "pow" => return self.operate(BinaryOp::Power, first, second, span),
            "sizeof" => return self.size_of(&first, second, span),
            "rotl" | "rotr" => return self.rotate(name, first, second, span).map(Item::Number),
            _ => {}
        }
        let number = self.number(first, span)?;
        let (kind, expr) = match (function, number.constant()) {
            (_, Some(Value::Int(int))) if name == "abs" && !number.kind.is_angle() => {
                (Kind::Integer, Ok(Expr::int(int.saturating_abs())))
            }
            (Some(function), _) => (
                Kind::Float,
                number.cast(Kind::Float).and_then(|real| unary(UnaryOp::Call(function), real.expr)),
            ),
            (None, _) if number.kind.is_unsigned() => {
                (Kind::Integer, unary(UnaryOp::Popcount, number.expr))
            }
            (None, _) => {
                let unsigned = Kind::Uint(number.kind.width().unwrap_or(64));
                (
                    Kind::Integer,
                    wrap(number.expr, unsigned).and_then(|bits| unary(UnaryOp::Popcount, bits)),
                )
            }
        };
        Ok(Item::Number(Number { expr: self.folded(expr, span)?, kind }))
    }

    fn size_of(&mut self, array: &Item, dimension: Item, span: Span) -> Result<Item> {
        let dimension =
            self.number(dimension, span)?.constant().map(Value::as_f64).filter(|d| *d >= 0.0);
        let mut levels = std::iter::successors(Some(array.sample()), |level| match level {
            Item::Array(items) => items.first(),
            _ => None,
        });
        let size = match dimension.and_then(|dimension| levels.nth(dimension as usize)) {
            Some(Item::Array(items)) => items.len(),
            Some(Item::Qubits(wires) | Item::Bits(wires)) => wires.len(),
            _ => bail!("type", span, "`sizeof` needs an array and one of its dimensions"),
        };
        Ok(Item::Number(Number::integer(size as i128)))
    }

    fn rotate(&mut self, name: &str, value: Item, distance: Item, span: Span) -> Result<Number> {
        let (value, distance) = (self.number(value, span)?, self.number(distance, span)?);
        let (Some(width), true) = (value.kind.width(), value.kind.is_unsigned()) else {
            bail!("type", span, "`{name}` needs a bit string or a `uint`");
        };
        let (Number { expr: value, kind }, distance) =
            (self.repeatable(value)?, self.repeatable(distance)?.expr);
        let width = || Expr::int(width.into());
        let rotated = || {
            let signed = if name == "rotr" { unary(UnaryOp::Negate, distance)? } else { distance };
            let positive =
                binary(BinaryOp::Add, binary(BinaryOp::Remainder, signed, width())?, width())?;
            let left = binary(BinaryOp::Remainder, positive, width())?;
            let low = binary(
                BinaryOp::ShiftRight,
                value.clone(),
                binary(BinaryOp::Subtract, width(), left.clone())?,
            )?;
            binary(BinaryOp::BitOr, wrap(binary(BinaryOp::ShiftLeft, value, left)?, kind)?, low)
        };
        Ok(Number { expr: self.folded(rotated(), span)?, kind })
    }
}

/// A bit string of this width, or an integer.
fn literal(value: &BigUint, width: Option<usize>) -> Item {
    match i128::try_from(value) {
        Ok(int) if width <= Some(MAX_WIDTH) => Item::Number(Number {
            expr: Expr::int(int),
            kind: width.map_or(Kind::Integer, |width| Kind::Bits(width as u8)),
        }),
        _ => Item::Wide(value.clone().into(), width.unwrap_or(value.bits() as usize)),
    }
}
