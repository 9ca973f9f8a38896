//! Blocks, branches and jumps.
//!
//! An unrolled loop or an inlined subroutine has no end in the circuit to jump to. A jump out of one
//! under a run-time condition therefore sets a variable, and what it would skip tests that variable.

use super::loops::Loop;
use super::number::{Kind, Number, constant, joined, not, reduce};
use super::{Item, Lowering};
use crate::diagnostic::{Result, bail};
use crate::syntax::ast::{Block, Jump, Node, NodeKind, Statement};
use crate::{BinaryOp, Expr, Instruction, Op};

/// More arms than this are written one after another, since nesting them would be too deep.
const NESTED_ARMS: usize = 4;

/// How a piece of code may end, other than by reaching its end.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    /// The jump that it always takes.
    pub certain: Option<Jump>,
    /// One bit for each jump that it may have recorded at run time.
    possible: u8,
}

impl Flow {
    pub fn may_jump(self) -> bool {
        self.possible != 0
    }

    pub fn may(self, jump: Jump) -> bool {
        self.possible & 1 << jump as u8 != 0
    }

    /// This, then `next`.
    pub fn then(self, next: Flow) -> Flow {
        Flow { certain: next.certain, possible: self.possible | next.possible }
    }
}

type Arm<'a> = (Node<'a>, Block<'a>);

impl<'a> Lowering<'a> {
    pub(super) fn block(&mut self, body: &[Statement<'a>]) -> Result<Flow> {
        self.scoped(|this| this.sequence(body))
    }

    pub(super) fn sequence(&mut self, body: &[Statement<'a>]) -> Result<Flow> {
        let mut flow = Flow::default();
        for statement in body {
            flow = self.after(flow, statement)?;
            if flow.certain.is_some() {
                break;
            }
        }
        Ok(flow)
    }

    #[inline]
    pub(super) fn after(&mut self, flow: Flow, statement: &Statement<'a>) -> Result<Flow> {
        if !flow.may_jump() {
            return self.statement(statement);
        }
        self.unless_jumped(flow, std::slice::from_ref(statement), &mut |this| {
            this.statement(statement)
        })
    }

    /// Lowers `body` to run only if `flow` took no jump.
    #[inline(never)]
    pub(super) fn unless_jumped(
        &mut self,
        flow: Flow,
        body: &[Statement<'a>],
        lower: &mut dyn FnMut(&mut Self) -> Result<Flow>,
    ) -> Result<Flow> {
        if !flow.may_jump() {
            return lower(self);
        }
        let cells = self.assigned(&[body], &[])?;
        let (then, next) = self.pinned(&cells, |this| this.conditional(lower))?;
        let running = not(self.jump_taken());
        self.emit_if(running, then, Vec::new()).map(|()| flow.then(next))
    }

    /// Captures code that runs under a run-time condition. Its variables must be pinned.
    pub(super) fn conditional(
        &mut self,
        lower: &mut dyn FnMut(&mut Self) -> Result<Flow>,
    ) -> Result<(Vec<Instruction>, Flow)> {
        self.context.conditions += 1;
        let captured = self.capture(|this| {
            let mut flow = this.nested(lower)?;
            match (flow.certain.take(), this.context.innermost_loop) {
                (None, _) => {}
                (Some(Jump::Break), Some(Loop::Kept)) => this.emit(Op::Break)?,
                (Some(Jump::Continue), Some(Loop::Kept)) => this.emit(Op::Continue)?,
                (Some(jump), _) => {
                    this.record_jump(jump as i128)?;
                    flow.possible |= 1 << jump as u8;
                }
            }
            Ok(flow)
        });
        self.context.conditions -= 1;
        captured
    }

    fn jump_slot(&mut self) -> usize {
        let variable =
            self.jump_variable.unwrap_or_else(|| self.new_variable("jump", Kind::Integer));
        *self.jump_variable.insert(variable)
    }

    /// Zero, or the jump being taken.
    pub(super) fn jump_taken(&mut self) -> Expr {
        Expr::Variable(self.jump_slot())
    }

    fn record_jump(&mut self, jump: i128) -> Result<()> {
        let variable = self.jump_slot();
        self.emit(Op::SetVariable { variable, value: Expr::int(jump) })
    }

    /// Marks the place where `jump` lands.
    pub(super) fn land(&mut self, mut flow: Flow, jump: Jump) -> Result<Flow> {
        if flow.may(jump) {
            let is_taken = joined(BinaryOp::Equal, self.jump_taken(), Expr::int(jump as i128));
            self.only_if(is_taken, |this| this.record_jump(0))?;
            flow.possible &= !(1 << jump as u8);
        }
        flow.certain.take_if(|certain| *certain == jump);
        Ok(flow)
    }

    pub(super) fn emit_if(
        &mut self,
        condition: Expr,
        then: Vec<Instruction>,
        otherwise: Vec<Instruction>,
    ) -> Result<()> {
        if then.is_empty() && otherwise.is_empty() {
            Ok(())
        } else {
            self.emit(Op::If { condition, then, otherwise })
        }
    }

    pub(super) fn only_if(
        &mut self,
        condition: Expr,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (then, ()) = self.capture(write)?;
        self.emit_if(condition, then, Vec::new())
    }

    #[inline(never)]
    pub(super) fn jump(&mut self, jump: Jump, value: Option<&Node<'a>>) -> Result<Flow> {
        let (word, context) = (format!("{jump:?}").to_lowercase(), &self.context);
        match jump {
            Jump::Break | Jump::Continue if context.innermost_loop.is_none() => {
                bail!("scope", self.span, "`{word}` is outside any loop")
            }
            Jump::End if context.call.is_some() => bail!(
                "unsupported",
                self.span,
                "`end` inside a subroutine is not supported; use `return`"
            ),
            Jump::Return => self.give_back(value)?,
            _ => {}
        }
        Ok(Flow { certain: Some(jump), possible: 0 })
    }

    /// `if` with its `else if` arms, or `switch`.
    #[inline(never)]
    pub(super) fn branch(
        &mut self,
        subject: Option<&Node<'a>>,
        arms: &[Arm<'a>],
        otherwise: &[Statement<'a>],
    ) -> Result<Flow> {
        let subject = subject.map(|subject| self.switch_subject(subject, arms)).transpose()?;
        self.within(
            |context| context.revisits = 0,
            |this| this.arms(subject.as_ref(), arms, otherwise),
        )
    }

    #[inline(never)]
    fn switch_subject(&mut self, subject: &Node<'a>, arms: &[Arm<'a>]) -> Result<Number> {
        let number = self.whole_number(subject, "the subject of `switch`")?;
        if arms.len() > NESTED_ARMS { self.snapshot(number) } else { self.repeatable(number) }
    }

    #[inline(never)]
    fn test(&mut self, subject: Option<&Number>, test: &Node<'a>) -> Result<Expr> {
        let (Some(subject), NodeKind::List(values)) = (subject, &test.kind) else {
            return self.condition(test);
        };
        let mut matches = Vec::new();
        for value in values {
            let case = Item::Number(Number::integer(self.integer(value, "a `case`")?));
            let equal =
                self.operate(BinaryOp::Equal, Item::Number(subject.clone()), case, value.span)?;
            matches.push(self.truth(equal, value.span)?);
        }
        self.folded(reduce(BinaryOp::Or, matches), test.span)
    }

    fn arms(
        &mut self,
        subject: Option<&Number>,
        arms: &[Arm<'a>],
        otherwise: &[Statement<'a>],
    ) -> Result<Flow> {
        for (at, (test, body)) in arms.iter().enumerate() {
            let condition = self.test(subject, test)?;
            match constant(&condition) {
                Some(known) if known.is_true() => return self.block(body),
                Some(_) => {}
                None => return self.late_arms(subject, condition, &arms[at..], otherwise),
            }
        }
        self.block(otherwise)
    }

    /// Arms of which the first has the run-time test `condition`.
    #[inline(never)]
    fn late_arms(
        &mut self,
        subject: Option<&Number>,
        condition: Expr,
        arms: &[Arm<'a>],
        otherwise: &[Statement<'a>],
    ) -> Result<Flow> {
        let blocks: Vec<_> = arms.iter().map(|arm| arm.1.as_slice()).chain([otherwise]).collect();
        let cells =
            self.assigned(&blocks, &arms[1..].iter().map(|arm| &arm.0).collect::<Vec<_>>())?;
        self.pinned(&cells, |this| {
            if arms.len() > NESTED_ARMS {
                return this.flat_arms(subject, condition, arms, otherwise);
            }
            let (then, first) = this.conditional(&mut |this| this.block(&arms[0].1))?;
            let (rest, second) =
                this.conditional(&mut |this| this.arms(subject, &arms[1..], otherwise))?;
            this.emit_if(condition, then, rest).map(|()| first.then(second))
        })
    }

    #[inline(never)]
    fn flat_arms(
        &mut self,
        subject: Option<&Number>,
        first: Expr,
        arms: &[Arm<'a>],
        otherwise: &[Statement<'a>],
    ) -> Result<Flow> {
        let variable = self.new_variable("undecided", Kind::Bool);
        let set = |value: bool| Op::SetVariable { variable, value: Expr::Const(value.into()) };
        self.emit(set(true))?;
        let (mut first, mut flow) = (Some(first), Flow::default());
        for (test, body) in arms {
            self.only_if(Expr::Variable(variable), |this| {
                let condition = first.take().map_or_else(|| this.test(subject, test), Ok)?;
                let (then, arm) = this.conditional(&mut |this| {
                    this.emit(set(false)).and_then(|()| this.block(body))
                })?;
                flow = flow.then(arm);
                this.emit_if(condition, then, Vec::new())
            })?;
        }
        let (then, last) = self.conditional(&mut |this| this.block(otherwise))?;
        self.emit_if(Expr::Variable(variable), then, Vec::new()).map(|()| flow.then(last))
    }
}
