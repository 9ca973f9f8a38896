//! Expressions, by precedence climbing. The languages differ in what `^` means and in whether a
//! sign binds tighter than a power.

use std::borrow::Cow;

use num_bigint::BigUint;

use super::Parser;
use super::ast::{Infix, Node, NodeKind, Prefix, TypeNode};
use super::lexer::{Kind, Token};
use super::words::TYPES;
use crate::diagnostic::{Result, bail, excerpt, fault};
use crate::limits::MAX_DIGITS;
use crate::{BinaryOp, Language};

const POWER: u8 = 13;
const TIME_UNITS: [&str; 7] = ["dt", "ns", "us", "µs", "μs", "ms", "s"];

/// An operator and how tightly it binds.
pub fn infix(text: &str, language: Language) -> Option<(Infix, u8)> {
    let (op, strength) = match (text, language) {
        ("+", _) => (BinaryOp::Add, 11),
        ("-", _) => (BinaryOp::Subtract, 11),
        ("*", _) => (BinaryOp::Multiply, 12),
        ("/", _) => (BinaryOp::Divide, 12),
        ("==", _) => (BinaryOp::Equal, 8),
        ("^", Language::Qasm2) => (BinaryOp::Power, POWER),
        (_, Language::Qasm2) => return None,
        ("**", _) => (BinaryOp::Power, POWER),
        ("%", _) => (BinaryOp::Remainder, 12),
        ("<<", _) => (BinaryOp::ShiftLeft, 10),
        (">>", _) => (BinaryOp::ShiftRight, 10),
        ("<", _) => (BinaryOp::Less, 9),
        ("<=", _) => (BinaryOp::LessEqual, 9),
        (">", _) => (BinaryOp::Greater, 9),
        (">=", _) => (BinaryOp::GreaterEqual, 9),
        ("!=", _) => (BinaryOp::NotEqual, 8),
        ("&", _) => (BinaryOp::BitAnd, 7),
        ("^", _) => (BinaryOp::BitXor, 6),
        ("|", _) => (BinaryOp::BitOr, 5),
        ("&&", _) => (BinaryOp::And, 4),
        ("^^", Language::Cqasm) => return Some((Infix::LogicalXor, 3)),
        ("||", _) => (BinaryOp::Or, 2),
        ("++", Language::Qasm3) => return Some((Infix::Concatenate, 1)),
        _ => return None,
    };
    Some((Infix::Binary(op), strength))
}

impl<'a> Parser<'a> {
    pub fn expression(&mut self) -> Result<Node<'a>> {
        let first = self.operators(0)?;
        if self.language != Language::Cqasm || !self.eat("?") {
            return Ok(first);
        }
        let (start, then) = (first.span.start, self.nested(Self::expression)?);
        self.expect(":")?;
        let parts = Box::new([first, then, self.nested(Self::expression)?]);
        Ok(self.node(start, NodeKind::Conditional(parts)))
    }

    pub fn node(&self, start: usize, kind: NodeKind<'a>) -> Node<'a> {
        Node { kind, span: self.since(start) }
    }

    /// Operands joined by operators of at least this strength.
    fn operators(&mut self, weakest: u8) -> Result<Node<'a>> {
        let first = self.nested(Self::signed)?;
        let mut rest = Vec::new();
        while let Some((op, strength)) =
            infix(self.token.text, self.language).filter(|op| op.1 >= weakest)
        {
            self.advance();
            // Powers group to the right.
            rest.push((op, self.nested(|parser| parser.operators((strength + 1).min(POWER)))?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.node(first.span.start, NodeKind::Chain(Box::new(first), rest))
        })
    }

    fn signed(&mut self) -> Result<Node<'a>> {
        let prefix = match self.token.text {
            "+" => Prefix::Plus,
            "-" => Prefix::Minus,
            "!" => Prefix::Not,
            "~" => Prefix::Complement,
            _ => return self.operand(),
        };
        let start = self.advance().start;
        let operand = self.operators(POWER + u8::from(self.language == Language::Cqasm))?;
        Ok(self.node(start, NodeKind::Prefix(prefix, Box::new(operand))))
    }

    /// An expression with no operator outside brackets.
    pub fn operand(&mut self) -> Result<Node<'a>> {
        let Token { kind, text, start } = self.token;
        let qasm3 = self.language == Language::Qasm3;
        let kind = match (kind, text) {
            (Kind::Name, _) => self.word()?,
            (Kind::Number, _) => return self.number(),
            (Kind::Physical, _) if qasm3 => {
                self.advance();
                NodeKind::Physical(
                    text[1..].parse().map_err(|_| self.malformed(start, "a physical qubit"))?,
                )
            }
            (Kind::Text, _) if qasm3 => {
                self.advance();
                let digits = without_separators(&text[1..text.len() - 1]);
                let value =
                    BigUint::parse_bytes(digits.as_bytes(), 2).filter(|_| !digits.starts_with('+'));
                NodeKind::BitString(
                    value.ok_or_else(|| self.malformed(start, "a string of 0 and 1"))?,
                    digits.len(),
                )
            }
            (_, "(") => {
                self.advance();
                let inner = self.expression()?;
                self.expect(")")?;
                inner.kind
            }
            (_, "{") if qasm3 => {
                self.advance();
                NodeKind::List(self.list("}", Self::expression)?)
            }
            _ => return Err(self.unexpected("a name or a value")),
        };
        self.indexed(self.node(start, kind))
    }

    /// What starts with a name: a variable, a call, a cast or a measurement.
    fn word(&mut self) -> Result<NodeKind<'a>> {
        let qasm3 = self.language == Language::Qasm3;
        if qasm3 && self.token.text.len() > 2 && TYPES.contains(&self.token.text) {
            let ty = Box::new(self.type_node()?);
            self.expect("(")?;
            let value = Box::new(self.expression()?);
            self.expect(")")?;
            return Ok(NodeKind::Cast(ty, value));
        }
        Ok(match self.advance().text {
            word @ ("true" | "false") if self.language != Language::Qasm2 => {
                NodeKind::Bool(word == "true")
            }
            "measure" if qasm3 => NodeKind::Measure(Box::new(self.nested(Self::operand)?)),
            "durationof" if qasm3 => {
                self.arguments(Self::block)?;
                NodeKind::Duration
            }
            name if self.at("(") => NodeKind::Call(name, self.arguments(Self::expression)?),
            name => NodeKind::Name(name),
        })
    }

    /// `base` with any indices that follow it.
    #[inline]
    pub fn indexed(&mut self, base: Node<'a>) -> Result<Node<'a>> {
        if !self.eat("[") {
            return Ok(base);
        }
        let start = base.span.start;
        let first = self.nested(Self::selector)?;
        let kind = match (&base.kind, &first.kind) {
            (NodeKind::Name(name), NodeKind::Int(index)) if self.eat("]") => {
                NodeKind::Element(name, *index)
            }
            _ => {
                let mut selectors = vec![first];
                if self.eat(",") {
                    selectors.extend(self.nested(|parser| parser.list("]", Self::selector))?);
                } else {
                    self.expect("]")?;
                }
                NodeKind::Index(Box::new(base), selectors)
            }
        };
        let node = self.node(start, kind);
        if self.at("[") { self.nested(|parser| parser.indexed(node)) } else { Ok(node) }
    }

    /// An index, a set of them, or a range with its step in the middle.
    pub fn selector(&mut self) -> Result<Node<'a>> {
        let start = self.token.start;
        let first = self.range_part()?;
        if self.language == Language::Qasm2 || !self.eat(":") {
            return first.ok_or_else(|| self.unexpected("an index"));
        }
        let second = self.range_part()?;
        let has_step = self.language == Language::Qasm3 && self.eat(":");
        let parts =
            if has_step { [first, second, self.range_part()?] } else { [first, None, second] };
        Ok(self.node(start, NodeKind::Range(Box::new(parts))))
    }

    fn range_part(&mut self) -> Result<Option<Node<'a>>> {
        let left_out =
            self.language == Language::Qasm3 && matches!(self.token.text, ":" | "]" | ",");
        if left_out { Ok(None) } else { self.expression().map(Some) }
    }

    pub fn type_node(&mut self) -> Result<TypeNode<'a>> {
        if !TYPES.contains(&self.token.text) {
            return Err(self.unexpected("a type"));
        }
        let mut ty = TypeNode { name: self.name()?, element: None, sizes: Vec::new() };
        if ty.name.text == "complex" {
            bail!(
                "unsupported",
                ty.name.span,
                "`complex` values are not supported; use two of type `float`"
            );
        }
        if !self.eat("[") {
            return Ok(ty);
        }
        if ty.name.text != "array" {
            ty.sizes.push(self.expression()?);
            return self.expect("]").map(|()| ty);
        }
        ty.element = Some(Box::new(self.nested(Self::type_node)?));
        self.expect(",")?;
        // A parameter's `#dim = n` leaves the sizes to the argument.
        if self.eat("#") {
            self.expect("dim")?;
            self.expect("=")?;
            self.list("]", Self::expression)?;
        } else {
            ty.sizes = self.list("]", Self::expression)?;
        }
        Ok(ty)
    }

    fn number(&mut self) -> Result<Node<'a>> {
        let Token { text, start, .. } = self.advance();
        let kind = match text.parse() {
            Ok(int) => NodeKind::Int(int),
            Err(_) => self.longer_number(text, start)?,
        };
        if self.token.kind == Kind::Name
            && self.language == Language::Qasm3
            && TIME_UNITS.contains(&self.token.text)
        {
            self.advance();
            return Ok(self.node(start, NodeKind::Duration));
        }
        Ok(self.node(start, kind))
    }

    fn longer_number(&self, text: &str, start: usize) -> Result<NodeKind<'a>> {
        let span = self.since(start);
        if text.len() > MAX_DIGITS {
            bail!(
                "limit",
                span,
                "the number `{}` is longer than the limit of {MAX_DIGITS} digits",
                excerpt(text)
            );
        }
        if text.ends_with("im") || self.at("im") {
            bail!(
                "unsupported",
                span,
                "`complex` values such as `{}` are not supported",
                excerpt(text)
            );
        }
        let text = without_separators(text);
        let (radix, digits) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'o' | b'O', ..] => (8, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            _ => (10, &text[..]),
        };
        if digits.chars().all(|digit| digit.is_digit(radix))
            && let Some(int) = BigUint::parse_bytes(digits.as_bytes(), radix)
        {
            return Ok(u64::try_from(&int).map_or(NodeKind::BigInt(int), NodeKind::Int));
        }
        if let Some(float) = text.parse().ok().filter(|float: &f64| float.is_finite()) {
            return Ok(NodeKind::Float(float));
        }
        let is_time = |unit| {
            text.strip_suffix(unit).is_some_and(|amount: &str| amount.parse::<f64>().is_ok())
        };
        if TIME_UNITS.into_iter().any(is_time) {
            Ok(NodeKind::Duration)
        } else {
            Err(self.malformed(start, "a finite number"))
        }
    }

    #[expect(clippy::unnecessary_box_returns, reason = "the crate's errors are boxed")]
    fn malformed(&self, start: usize, wanted: &str) -> Box<crate::Diagnostic> {
        fault!("syntax", self.since(start), "`{}` is not {wanted}", excerpt(self.previous.text))
    }
}

fn without_separators(digits: &str) -> Cow<'_, str> {
    if digits.contains('_') { digits.replace('_', "").into() } else { digits.into() }
}
