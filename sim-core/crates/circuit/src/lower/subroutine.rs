//! Subroutines, which are inlined at each call.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::declare::Declared;
use super::number::Number;
use super::{Context, Item, Lowering};
use crate::diagnostic::{Result, bail, counted};
use crate::limits::{MAX_NESTING, MAX_WIDTH};
use crate::syntax::ast::{Declaration, Jump, Name, Node, Subroutine};
use crate::{Expr, Op};

/// One call in progress.
pub struct Frame {
    result: Option<Declared>,
    /// The run-time conditions around the call. A `return` under more of them may not be reached.
    conditions: usize,
    /// Where each such `return` leaves its value.
    variable: Cell<Option<usize>>,
    value: RefCell<Option<Item>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn define_subroutine(&mut self, subroutine: &Rc<Subroutine<'a>>) -> Result<()> {
        self.check_definition(subroutine.name)?;
        self.subroutines.insert(subroutine.name.text, Rc::clone(subroutine));
        Ok(())
    }

    /// Inlines a subroutine that is known to exist.
    #[inline(never)]
    pub(super) fn call_subroutine(
        &mut self,
        name: Name<'a>,
        args: &[&Node<'a>],
    ) -> Result<Option<Item>> {
        let subroutine = Rc::clone(&self.subroutines[name.text]);
        if args.len() != subroutine.params.len() {
            bail!(
                "arity",
                name.span,
                "`{}` takes {}, not {}",
                name.text,
                counted(subroutine.params.len(), "argument"),
                args.len()
            );
        }
        if self.used.depth > MAX_NESTING {
            bail!(
                "limit",
                name.span,
                "calls of `{}` nest deeper than the limit of {MAX_NESTING}; recursion must end on constants",
                name.text
            );
        }
        self.count_pass(name.text)?;
        let items = args.iter().map(|arg| self.eval(arg)).collect::<Result<Vec<_>>>()?;
        self.framed(|this| {
            for ((param, arg), item) in subroutine.params.iter().zip(args).zip(items) {
                this.bind_param(param, arg, item)?;
            }
            let result = subroutine.result.as_ref().map(|ty| this.declared(ty)).transpose()?;
            let frame = Rc::new(Frame {
                result,
                conditions: this.context.conditions,
                variable: Cell::default(),
                value: RefCell::default(),
            });
            let enter = |context: &mut Context| {
                (context.call, context.innermost_loop) = (Some(Rc::clone(&frame)), None);
            };
            let flow = this.within(enter, |this| this.block(&subroutine.body))?;
            this.land(flow, Jump::Return).map(|_| frame.value.take())
        })
    }

    /// Qubits and arrays are passed by reference, and everything else by value.
    #[inline(never)]
    fn bind_param(&mut self, param: &Declaration<'a>, arg: &Node<'a>, item: Item) -> Result<()> {
        if param.ty.element.is_some() {
            if !matches!(item.sample(), Item::Array(_)) {
                bail!(
                    "type",
                    arg.span,
                    "`{}` needs an array, but `{}` is {}",
                    param.name.text,
                    self.quote(arg.span),
                    item.describe()
                );
            }
            if !param.constant
                && arg.root().is_some_and(|name| self.names.is_outside_frame(name))
                && self.context.call.is_some()
            {
                bail!(
                    "scope",
                    arg.span,
                    "a subroutine cannot change the global `{}`; pass it in",
                    self.quote(arg.span)
                );
            }
            let item = if param.constant { self.detached(item, arg.span)? } else { item };
            return self.bind(param.name, item);
        }
        let place = match self.declared(&param.ty)? {
            qubits @ Declared::Qubits(_) => {
                let item = self.convert(item, &qubits, arg.span)?;
                return self.bind(param.name, item);
            }
            Declared::Bits(size) if size > MAX_WIDTH => {
                Item::Bits(self.new_bits(param.name, size, false)?)
            }
            declared => self.allocate(param.name.text, &declared)?,
        };
        self.store(&place, item, param.name.span, arg.span)?;
        self.bind(param.name, place)
    }

    /// The value part of `return`.
    pub(super) fn give_back(&mut self, value: Option<&Node<'a>>) -> Result<()> {
        let Some(frame) = self.context.call.clone() else {
            bail!("scope", self.span, "`return` is outside any subroutine")
        };
        let (node, declared) = match (value, &frame.result) {
            (None, None) => return Ok(()),
            (Some(node), Some(declared)) => (node, declared),
            (None, Some(_)) => bail!("type", self.span, "this `return` needs a value"),
            (Some(_), None) => bail!(
                "type",
                self.span,
                "this `return` has a value, but its subroutine has no `->` type"
            ),
        };
        let (item, is_certain) = (self.eval(node)?, self.context.conditions == frame.conditions);
        let is_local = node.root().is_none_or(|name| !self.names.is_outside_frame(name));
        let item = match (&item, declared) {
            (Item::Bits(bits), Declared::Bits(size))
                if is_certain && is_local && bits.len() == *size =>
            {
                item
            }
            _ => self.convert(item, declared, node.span)?,
        };
        let item = match item {
            Item::Number(Number { expr, kind }) if !is_certain => {
                let variable =
                    frame.variable.get().unwrap_or_else(|| self.new_variable("result", kind));
                frame.variable.set(Some(variable));
                self.emit(Op::SetVariable { variable, value: expr })?;
                Item::Number(Number { expr: Expr::Variable(variable), kind })
            }
            Item::Number(number) => Item::Number(self.snapshot(number)?),
            item if is_certain || matches!(item, Item::Duration) => item,
            item => bail!(
                "unsupported",
                node.span,
                "a `return` under a run-time condition needs a number, but has {}",
                item.describe()
            ),
        };
        frame.value.replace(Some(item));
        Ok(())
    }
}
