//! Indices, slices and sets. An index known only at run time gives a choice among all elements.

use super::number::{Kind, Number, assemble, joined};
use super::{Item, Lowering, Wires};
use crate::diagnostic::{Result, bail};
use crate::limits::{MAX_BITS, MAX_WIDTH};
use crate::syntax::ast::{Node, NodeKind};
use crate::{BinaryOp, Expr, Language, Op, Span, Value};

enum Selection {
    One(usize),
    Many(Wires),
    /// The position in this variable.
    Late(usize),
}

type Action<'f, 'a> = &'f mut dyn FnMut(&mut Lowering<'a>, &[Item]) -> Result<()>;

impl<'a> Lowering<'a> {
    /// `name[index]`.
    #[inline]
    pub(super) fn element(&mut self, name: &str, index: u64, span: Span) -> Result<Item> {
        let base = Span { start: span.start, end: span.start + name.len() };
        match self.lookup(name, span)? {
            Item::Qubits(qubits) if index < qubits.len() as u64 => {
                Ok(Item::Qubits(Wires::one(qubits.get(index as usize))))
            }
            item => {
                let position =
                    self.position(index.into(), self.length(&item, base)?, name, span)?;
                self.select(&item, &[Selection::One(position)], span)
            }
        }
    }

    #[inline(never)]
    pub(super) fn index(&mut self, base: &Node<'a>, selectors: &[Node<'a>]) -> Result<Item> {
        let (item, name) = (self.eval(base)?, base.root().unwrap_or("the value"));
        let mut selections = Vec::new();
        if matches!(item.sample(), Item::Array(_)) {
            let mut level = item.clone();
            for selector in selectors {
                let length = self.length(&level, base.span)?;
                selections.push(self.selection(selector, length, name)?);
                level = self.select(level.sample(), &[Selection::One(0)], base.span)?;
            }
        } else {
            let length = self.length(&item, base.span)?;
            selections.push(match selectors {
                [only] => self.selection(only, length, name)?,
                _ => self.union(selectors, length, name)?,
            });
        }
        self.select(&item, &selections, base.span)
    }

    /// The number of things in `item` that an index can pick.
    pub(super) fn length(&self, item: &Item, span: Span) -> Result<usize> {
        let length = match item.sample() {
            Item::Qubits(wires) | Item::Bits(wires) | Item::CellBits(_, wires) => Some(wires.len()),
            Item::Array(items) if !items.is_empty() => Some(items.len()),
            Item::Wide(_, width) => Some(*width),
            Item::Cell(cell) => self.cells[*cell].kind.width().map(usize::from),
            Item::Number(number) => number.kind.width().map(usize::from),
            _ => None,
        };
        length.ok_or_else(|| {
            crate::diagnostic::fault!(
                "type",
                span,
                "`{}` has no elements to index",
                self.quote(span)
            )
        })
    }

    /// In OpenQASM 3 a negative index counts from the end.
    fn position(&self, index: i128, length: usize, name: &str, span: Span) -> Result<usize> {
        let from_start = if index < 0 && self.language == Language::Qasm3 {
            index + length as i128
        } else {
            index
        };
        match usize::try_from(from_start) {
            Ok(position) if position < length => Ok(position),
            _ => bail!(
                "index",
                span,
                "index {index} is out of range for `{name}`, which has size {length}"
            ),
        }
    }

    fn selection(&mut self, selector: &Node<'a>, length: usize, name: &str) -> Result<Selection> {
        match &selector.kind {
            NodeKind::Range(parts) => {
                self.slice(parts, length, name, selector.span).map(Selection::Many)
            }
            NodeKind::List(members) => self.union(members, length, name),
            _ => {
                let index = self.whole_number(selector, &format!("an index into `{name}`"))?;
                match index.constant() {
                    Some(Value::Int(index)) => {
                        self.position(index, length, name, selector.span).map(Selection::One)
                    }
                    _ if length == 0 => {
                        self.position(0, length, name, selector.span).map(Selection::One)
                    }
                    _ => self.late_position(index, length, name).map(Selection::Late),
                }
            }
        }
    }

    fn union(&mut self, members: &[Node<'a>], length: usize, name: &str) -> Result<Selection> {
        let mut positions = Vec::new();
        for member in members {
            match self.nested(|this| this.selection(member, length, name))? {
                Selection::One(position) => positions.push(position),
                Selection::Many(more) => positions.extend(more.iter()),
                Selection::Late(_) => bail!(
                    "not_constant",
                    member.span,
                    "a set of indices must be constant, but `{}` depends on a measurement",
                    self.quote(member.span)
                ),
            }
            if positions.len() > MAX_BITS {
                bail!(
                    "limit",
                    member.span,
                    "the indices into `{name}` are more than the limit of {MAX_BITS}"
                );
            }
        }
        self.spend(positions.len())?;
        Ok(Selection::Many(positions.into_iter().collect()))
    }

    /// Both ends are included.
    fn slice(
        &mut self,
        [start, step, stop]: &[Option<Node<'a>>; 3],
        length: usize,
        name: &str,
        span: Span,
    ) -> Result<Wires> {
        let step = step.as_ref().map_or(Ok(1), |step| self.integer(step, "the step of a range"))?;
        let last = length as i128 - 1;
        let mut end = |node: &Option<Node<'a>>, default: i128| {
            let index = node
                .as_ref()
                .map_or(Ok(default), |node| self.integer(node, "the end of a range"))?;
            self.position(index, length, name, span)
        };
        let (start, stop) = if step < 0 {
            (end(start, last)?, end(stop, 0)?)
        } else {
            (end(start, 0)?, end(stop, last)?)
        };
        let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
        match step {
            1 if start <= stop => return Ok(Wires::Range(start..stop + 1)),
            _ => self.spend(start.abs_diff(stop))?,
        }
        match step {
            2.. if start <= stop => Ok((start..=stop).step_by(stride).collect()),
            ..0 if start >= stop => Ok((stop..=start).rev().step_by(stride).collect()),
            _ => bail!(
                "index",
                span,
                "the range `{}` of `{name}` is empty; its first index must lead to its last",
                self.quote(span)
            ),
        }
    }

    /// A variable that holds `index` counted from the start, after a check of its range.
    fn late_position(&mut self, index: Number, length: usize, name: &str) -> Result<usize> {
        let (index, size) = (self.repeatable(index)?.expr, length as i128);
        let below = joined(BinaryOp::Less, index.clone(), Expr::int(-size));
        let outside = joined(
            BinaryOp::Or,
            below,
            joined(BinaryOp::GreaterEqual, index.clone(), Expr::int(size)),
        );
        let message = format!("an index is out of range for `{name}`, which has size {length}");
        self.only_if(outside, |this| this.emit(Op::Fail { message }))?;
        let variable = self.new_variable("index", Kind::Integer);
        let value = joined(
            BinaryOp::Remainder,
            joined(BinaryOp::Add, index, Expr::int(size)),
            Expr::int(size),
        );
        self.emit(Op::SetVariable { variable, value }).map(|()| variable)
    }

    pub(super) fn nth(&mut self, item: &Item, position: usize, span: Span) -> Result<Item> {
        self.select(item, &[Selection::One(position)], span)
    }

    /// Applies one selection to each dimension.
    fn select(&mut self, item: &Item, selections: &[Selection], span: Span) -> Result<Item> {
        let Some((selection, inner)) = selections.split_first() else { return Ok(item.clone()) };
        self.spend(1)?;
        if let Item::Choice(variable, options) = item {
            let options = options
                .iter()
                .map(|option| self.nested(|this| this.select(option, selections, span)));
            return Ok(Item::Choice(*variable, options.collect::<Result<_>>()?));
        }
        let length = self.length(item, span)?;
        let positions = match selection {
            Selection::One(position) => Wires::one(*position),
            Selection::Many(positions) => positions.clone(),
            Selection::Late(variable) => {
                let options = (0..length).map(|position| {
                    let option = self.nth(item, position, span)?;
                    self.select(&option, inner, span)
                });
                return Ok(Item::Choice(*variable, options.collect::<Result<_>>()?));
            }
        };
        if !matches!(
            (item, &positions),
            (Item::Qubits(Wires::Range(_)) | Item::Bits(Wires::Range(_)), Wires::Range(_))
        ) {
            self.spend(positions.len())?;
            if positions.iter().any(|position| position >= length) {
                bail!("index", span, "the rows of `{}` differ in size", self.quote(span));
            }
        } else if positions.get(positions.len()) > length {
            bail!("index", span, "the rows of `{}` differ in size", self.quote(span));
        }
        Ok(match (item, selection) {
            (Item::Array(items), Selection::One(position)) => {
                self.select(&items[*position], inner, span)?
            }
            (Item::Array(items), _) => Item::Array(
                positions
                    .iter()
                    .map(|position| self.select(&items[position], inner, span))
                    .collect::<Result<_>>()?,
            ),
            (Item::Qubits(wires), _) => Item::Qubits(wires.select(&positions)),
            (Item::Bits(wires), _) => Item::Bits(wires.select(&positions)),
            (Item::CellBits(cell, wires), _) => Item::CellBits(*cell, wires.select(&positions)),
            (Item::Cell(cell), _) => Item::CellBits(*cell, positions),
            _ if !(1..=MAX_WIDTH).contains(&positions.len()) => {
                bail!(
                    "limit",
                    span,
                    "this slice of `{}` is outside the limit of 1 to {MAX_WIDTH} bits for a number",
                    self.quote(span)
                )
            }
            _ => {
                let bits = self.bits_of(item, length, span)?;
                let expr =
                    assemble(positions.iter().map(|position| bits[position].clone()).enumerate());
                Item::Number(Number {
                    expr: self.folded(expr, span)?,
                    kind: Kind::Bits(positions.len() as u8),
                })
            }
        })
    }

    /// Runs `act` on `items` with every choice made: once, or under a condition for each option.
    #[inline]
    pub(super) fn resolved(&mut self, items: &[Item], act: Action<'_, 'a>) -> Result<()> {
        let choice = items.iter().enumerate().find_map(|(at, item)| match item {
            Item::Choice(variable, options) => Some((at, *variable, options)),
            _ => None,
        });
        let Some((at, variable, options)) = choice else { return act(self, items) };
        let mut chosen = items.to_vec();
        for (position, option) in options.iter().enumerate() {
            chosen[at] = option.clone();
            let is_chosen =
                joined(BinaryOp::Equal, Expr::Variable(variable), Expr::int(position as i128));
            self.only_if(is_chosen, |this| {
                match this.nested(|this| this.resolved(&chosen, act)) {
                    // Two choices may well never pick the same qubit.
                    Err(fault) if fault.code == "repeated_qubit" => {
                        this.emit(Op::Fail { message: fault.message })
                    }
                    result => result,
                }
            })?;
        }
        Ok(())
    }
}
