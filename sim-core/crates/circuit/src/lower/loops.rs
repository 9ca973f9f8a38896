//! `for` and `while`: unrolled while their passes are known, and kept in the circuit otherwise.

use super::declare::Declared;
use super::flow::Flow;
use super::number::{Kind, Number, constant, joined, not};
use super::{Item, Lowering};
use crate::diagnostic::{Result, bail};
use crate::limits::MAX_LOOP_PASSES;
use crate::syntax::ast::{ForLoop, Jump, Node, NodeKind, Statement, StatementKind};
use crate::{BinaryOp, Expr, Op, Value};

#[derive(Clone, Copy)]
pub enum Loop {
    Unrolled,
    Kept,
}

type Lower<'f, 'a, T> = &'f mut dyn FnMut(&mut Lowering<'a>) -> Result<T>;

impl<'a> Lowering<'a> {
    #[inline(never)]
    pub(super) fn while_loop(
        &mut self,
        condition: &Node<'a>,
        body: &[Statement<'a>],
    ) -> Result<Flow> {
        let cells = self.assigned(&[body], &[condition])?;
        let can_change = self.mentions(condition, &cells);
        let mut flow = Flow::default();
        while !flow.may_jump() && flow.certain.is_none() {
            // A test that has effects is not known either, and runs inside the kept loop instead.
            let mut has_call = false;
            condition.walk(&mut |node| has_call |= matches!(node.kind, NodeKind::Call(name, _) if self.subroutines.contains_key(name)));
            let may_write = has_call && !self.assigned(&[], &[condition])?.is_empty();
            let known = if may_write { None } else { self.known_condition(condition)? };
            match known {
                Some(false) => return Ok(flow),
                Some(true) if can_change => {
                    flow = self.pass("while", flow, body, &mut |this| this.block(body))?;
                }
                Some(true) if !can_leave(body, true) => {
                    bail!(
                        "endless_loop",
                        condition.span,
                        "this `while` loop never ends: `{}` stays true and nothing leaves the loop",
                        self.quote(condition.span)
                    )
                }
                _ => break,
            }
        }
        if flow.certain.is_none() {
            flow = self.unless_jumped(flow, body, &mut |this| {
                this.pinned(&cells, |this| {
                    this.kept_loop(&mut |this| this.condition(condition), &mut |this| {
                        this.block(body)
                    })
                })
            })?;
        }
        self.land(flow, Jump::Break)
    }

    /// Evaluates `condition` and, unless it is a plain constant, leaves no trace of having done so.
    #[inline(never)]
    fn known_condition(&mut self, condition: &Node<'a>) -> Result<Option<bool>> {
        let before = (self.circuit.bit_registers.len(), self.used.bits);
        let (effects, value) = self.capture(|this| this.condition(condition))?;
        self.circuit.bit_registers.truncate(before.0);
        self.used.bits = before.1;
        Ok(constant(&value).filter(|_| effects.is_empty()).map(Value::is_true))
    }

    /// One pass of an unrolled loop, after passes that ended as `flow`.
    fn pass(
        &mut self,
        keyword: &str,
        flow: Flow,
        body: &[Statement<'a>],
        lower: Lower<'_, 'a, Flow>,
    ) -> Result<Flow> {
        self.count_pass(keyword)?;
        self.within(
            |context| context.innermost_loop = Some(Loop::Unrolled),
            |this| {
                this.unless_jumped(flow, body, &mut |this| {
                    lower(this).and_then(|flow| this.land(flow, Jump::Continue))
                })
            },
        )
    }

    /// A loop that stays in the circuit. Its variables must be pinned.
    #[inline(never)]
    fn kept_loop(&mut self, test: Lower<'_, 'a, Expr>, lower: Lower<'_, 'a, Flow>) -> Result<Flow> {
        let enter = |context: &mut super::Context| {
            (context.innermost_loop, context.repeats) = (Some(Loop::Kept), true);
        };
        self.within(enter, |this| {
            let (mut body, mut condition) = this.capture(test)?;
            if !body.is_empty() {
                let fails = not(std::mem::replace(&mut condition, Expr::int(1)));
                body.extend(
                    this.capture(|this| this.only_if(fails, |this| this.emit(Op::Break)))?.0,
                );
            }
            let (rest, flow) = this.conditional(lower)?;
            body.extend(rest);
            if flow.may_jump() {
                let jumped = this.jump_taken();
                body.extend(
                    this.capture(|this| this.only_if(jumped, |this| this.emit(Op::Break)))?.0,
                );
            }
            this.emit(Op::While { condition, body }).map(|()| flow)
        })
    }

    #[inline(never)]
    pub(super) fn for_loop(&mut self, for_loop: &ForLoop<'a>) -> Result<Flow> {
        let values = &for_loop.values;
        let declared = for_loop.ty.as_ref().map(|ty| self.declared(ty)).transpose()?;
        let declared = declared.as_ref();
        let NodeKind::Range(parts) = &values.kind else {
            let item = self.eval(values)?;
            let item = if matches!(item.sample(), Item::Bits(_))
                && !self.context.repeats
                && self.is_untouched(for_loop)
            {
                item
            } else {
                self.detached(item, values.span)?
            };
            let count = self.length(&item, values.span)?;
            return self.unroll(for_loop, declared, count, &mut |this, position| {
                this.nth(&item, position, values.span)
            });
        };
        let [Some(start), step, Some(stop)] = &**parts else {
            bail!("type", values.span, "the range of a `for` loop needs both its ends")
        };
        let step = step.as_ref().map_or(Ok(1), |step| self.integer(step, "the step of a range"))?;
        if step == 0 {
            bail!(
                "endless_loop",
                values.span,
                "this `for` loop never ends: the step of `{}` is 0",
                self.quote(values.span)
            );
        }
        let (start, stop) = (
            self.whole_number(start, "the end of a range")?,
            self.whole_number(stop, "the end of a range")?,
        );
        if let (Some(Value::Int(first)), Some(Value::Int(last))) =
            (start.constant(), stop.constant())
        {
            let is_empty = if step > 0 { first > last } else { first < last };
            let count = if is_empty {
                0
            } else {
                (first.abs_diff(last) / step.unsigned_abs()).saturating_add(1)
            };
            if count <= MAX_LOOP_PASSES as u128 || !can_leave(&for_loop.body, true) {
                let nth = |position: usize| first.wrapping_add(step.wrapping_mul(position as i128));
                let count = count.try_into().unwrap_or(usize::MAX);
                return self.unroll(for_loop, declared, count, &mut |_, position| {
                    Ok(Item::Number(Number::integer(nth(position))))
                });
            }
        }
        self.kept_range(for_loop, declared, start, step, stop)
    }

    /// Whether the body can write no bit, so that bits can be read as the loop reaches them.
    fn is_untouched(&self, for_loop: &ForLoop<'a>) -> bool {
        let mut assigns = false;
        crate::syntax::ast::walk(&for_loop.body, &mut |statement| {
            assigns |= matches!(statement.kind, StatementKind::Assign { .. });
        });
        !assigns && self.subroutines.is_empty()
    }

    #[inline(never)]
    fn unroll(
        &mut self,
        for_loop: &ForLoop<'a>,
        declared: Option<&Declared>,
        count: usize,
        nth: &mut dyn FnMut(&mut Self, usize) -> Result<Item>,
    ) -> Result<Flow> {
        let certain = if can_leave(&for_loop.body, true) {
            1
        } else {
            count.saturating_mul(self.context.revisits + 1)
        };
        if certain > MAX_LOOP_PASSES {
            bail!(
                "limit",
                for_loop.values.span,
                "this `for` loop makes {certain} passes in all, more than the limit of {MAX_LOOP_PASSES}"
            );
        }
        let passes = |this: &mut Self| {
            let mut flow = Flow::default();
            for position in 0..count {
                flow = this.pass("for", flow, &for_loop.body, &mut |this| {
                    let value = nth(this, position)?;
                    this.for_body(for_loop, declared, value)
                })?;
                if flow.certain.is_some() {
                    break;
                }
            }
            this.land(flow, Jump::Break)
        };
        self.within(|context| context.revisits = certain.saturating_sub(1), passes)
    }

    #[inline(never)]
    fn kept_range(
        &mut self,
        for_loop: &ForLoop<'a>,
        declared: Option<&Declared>,
        start: Number,
        step: i128,
        stop: Number,
    ) -> Result<Flow> {
        let (variable, stop) =
            (self.new_variable("next", Kind::Integer), self.snapshot(stop)?.expr);
        let next = || Expr::Variable(variable);
        self.emit(Op::SetVariable { variable, value: start.expr })?;
        let within_range = joined(
            if step > 0 { BinaryOp::LessEqual } else { BinaryOp::GreaterEqual },
            next(),
            stop,
        );
        let cells = self.assigned(&[&for_loop.body], &[])?;
        self.pinned(&cells, |this| {
            this.kept_loop(&mut |_| Ok(within_range.clone()), &mut |this| {
                // The counter moves first, so that `continue` cannot skip it.
                this.emit(Op::SetVariable {
                    variable,
                    value: joined(BinaryOp::Add, next(), Expr::int(step)),
                })?;
                let expr = joined(BinaryOp::Subtract, next(), Expr::int(step));
                this.for_body(
                    for_loop,
                    declared,
                    Item::Number(Number { expr, kind: Kind::Integer }),
                )
            })
        })
    }

    fn for_body(
        &mut self,
        for_loop: &ForLoop<'a>,
        declared: Option<&Declared>,
        value: Item,
    ) -> Result<Flow> {
        self.scoped(|this| {
            this.bind_loop_variable(for_loop, declared, value)?;
            this.block(&for_loop.body)
        })
    }

    #[inline(never)]
    fn bind_loop_variable(
        &mut self,
        for_loop: &ForLoop<'a>,
        declared: Option<&Declared>,
        value: Item,
    ) -> Result<()> {
        let (name, span) = (for_loop.name, for_loop.values.span);
        let place = match (declared, &value) {
            (Some(Declared::Bits(1)), Item::Bits(_)) => return self.bind(name, value),
            (Some(declared), _) => self.allocate(name.text, declared)?,
            (None, _) => {
                let kind = self.number(value.clone(), span)?.kind;
                Item::Cell(
                    self.new_cell(name.text, if kind.is_float() { kind } else { Kind::Int(64) }),
                )
            }
        };
        self.store(&place, value, name.span, span)?;
        self.bind(name, place)
    }
}

/// Whether `body` has a jump out of its loop. An inner loop's `break` is not one.
fn can_leave(body: &[Statement], own_breaks: bool) -> bool {
    body.iter().any(|statement| match statement.kind {
        StatementKind::Jump(jump, _) => jump > Jump::Break || (own_breaks && jump == Jump::Break),
        ref kind => {
            let is_loop = matches!(kind, StatementKind::For(_) | StatementKind::While(..));
            statement.blocks().iter().any(|block| can_leave(block, own_breaks && !is_loop))
        }
    })
}
