//! Names, and the classical variables behind them.
//!
//! A variable's value is folded for as long as it is known. Before code that may or may not run,
//! the variables it assigns are pinned: moved to run time until that code ends.

use rustc_hash::FxHashMap;

use super::number::{Kind, Number};
use super::{Item, Lowering};
use crate::diagnostic::{Result, bail};
use crate::syntax::ast::{self, Name, Node, NodeKind, Statement, StatementKind};
use crate::syntax::words::{constant, constants, suggestion};
use crate::{Expr, Op, Span, Value, Variable};

#[derive(Default)]
pub struct Names<'a> {
    bindings: Vec<Binding<'a>>,
    latest: FxHashMap<&'a str, usize>,
    /// The first binding of the innermost block, or `None` at the top level.
    block: Option<usize>,
    /// The first binding of the innermost gate or subroutine. It sees no locals before that.
    frame: Option<usize>,
}

struct Binding<'a> {
    name: &'a str,
    item: Item,
    is_global: bool,
    shadows: Option<usize>,
}

pub struct Cell<'a> {
    name: &'a str,
    pub kind: Kind,
    known: Option<Value>,
    variable: Option<usize>,
    pins: usize,
}

impl Names<'_> {
    #[inline]
    fn find(&self, name: &str) -> Option<&Binding<'_>> {
        let mut index = *self.latest.get(name)?;
        while !self.bindings[index].is_global && Some(index) < self.frame {
            index = self.bindings[index].shadows?;
        }
        Some(&self.bindings[index])
    }

    pub fn at_top_level(&self) -> bool {
        self.block.is_none()
    }

    /// Whether `name` belongs to the program rather than to the gate or subroutine being lowered.
    pub fn is_outside_frame(&self, name: &str) -> bool {
        self.frame.is_some() && self.find(name).is_some_and(|binding| binding.is_global)
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn bind(&mut self, name: Name<'a>, item: Item) -> Result<()> {
        let names = &mut self.names;
        let shadows = names.latest.insert(name.text, names.bindings.len());
        if shadows.is_some() && shadows >= names.block {
            bail!(
                "redeclared",
                name.span,
                "`{}` is already declared; choose another name",
                name.text
            );
        }
        names.bindings.push(Binding {
            name: name.text,
            item,
            is_global: names.block.is_none(),
            shadows,
        });
        Ok(())
    }

    #[inline]
    pub(super) fn lookup(&self, name: &str, span: Span) -> Result<Item> {
        if let Some(binding) = self.names.find(name) {
            return Ok(binding.item.clone());
        }
        if let Some(value) = constant(name, self.language) {
            return Ok(Item::Number(Number::float(value)));
        }
        let declared = self.names.bindings.iter().map(|binding| binding.name);
        let hint = suggestion(
            name,
            declared.chain(constants(self.language).iter().map(|constant| constant.0)),
        );
        bail!("unknown_name", span, "`{name}` is not declared{hint}")
    }

    /// Lowers a block with names of its own.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (first, first_cell) = (self.names.bindings.len(), self.cells.len());
        let outer = self.names.block.replace(first);
        let result = lower(self);
        self.names.block = outer;
        self.cells.truncate(first_cell);
        for Binding { name, shadows, .. } in self.names.bindings.drain(first..) {
            match shadows {
                Some(index) => self.names.latest.insert(name, index),
                None => self.names.latest.remove(name),
            };
        }
        result
    }

    /// Lowers the body of a gate or subroutine, which cannot see its caller's names.
    pub(super) fn framed<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.names.frame.replace(self.names.bindings.len());
        let result = self.scoped(lower);
        self.names.frame = outer;
        result
    }

    /// A variable that holds zero.
    pub(super) fn new_cell(&mut self, name: &'a str, kind: Kind) -> usize {
        let zero = if kind.is_float() { Value::Float(0.0) } else { Value::Int(0) };
        self.cells.push(Cell { name, kind, known: Some(zero), variable: None, pins: 0 });
        self.cells.len() - 1
    }

    pub(super) fn new_variable(&mut self, name: &str, kind: Kind) -> usize {
        self.circuit.variables.push(Variable { name: name.to_owned(), ty: kind.storage() });
        self.circuit.variables.len() - 1
    }

    pub(super) fn read_cell(&self, cell: usize) -> Number {
        let Cell { kind, known, variable, .. } = self.cells[cell];
        Number {
            expr: known.map_or(Expr::Variable(variable.unwrap_or_default()), Expr::Const),
            kind,
        }
    }

    /// Stores a value that already has the cell's type.
    pub(super) fn write_cell(&mut self, cell: usize, value: Expr) -> Result<()> {
        let Cell { name, kind, variable, pins, .. } = self.cells[cell];
        if let (Expr::Const(known), 0) = (&value, pins) {
            self.cells[cell].known = Some(*known);
            return Ok(());
        }
        let variable = variable.unwrap_or_else(|| self.new_variable(name, kind));
        self.cells[cell] = Cell { name, kind, known: None, variable: Some(variable), pins };
        self.emit(Op::SetVariable { variable, value })
    }

    /// The value as it is now, in a form that is cheap to repeat and that no later write changes.
    pub(super) fn snapshot(&mut self, number: Number) -> Result<Number> {
        if number.constant().is_some() {
            return Ok(number);
        }
        let variable = self.new_variable("value", number.kind);
        self.emit(Op::SetVariable { variable, value: number.expr })?;
        Ok(Number { expr: Expr::Variable(variable), kind: number.kind })
    }

    /// The value in a form that is cheap to repeat.
    pub(super) fn repeatable(&mut self, number: Number) -> Result<Number> {
        if number.expr.operands().is_empty() { Ok(number) } else { self.snapshot(number) }
    }

    pub(super) fn pinned<T>(
        &mut self,
        cells: &[usize],
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.spend(cells.len())?;
        for &cell in cells {
            self.cells[cell].pins += 1;
            if let Some(value) = self.cells[cell].known {
                self.write_cell(cell, Expr::Const(value))?;
            }
        }
        let result = lower(self);
        for &cell in cells {
            self.cells[cell].pins -= 1;
        }
        result
    }

    /// The variables in scope that these statements and expressions may assign.
    pub(super) fn assigned(
        &mut self,
        blocks: &[&[Statement<'a>]],
        nodes: &[&Node<'a>],
    ) -> Result<Vec<usize>> {
        if self.cells.is_empty() {
            return Ok(Vec::new());
        }
        let (mut nodes, mut names, mut steps) = (nodes.to_vec(), Vec::new(), 0);
        let by_reference = |subroutine: &str, args: &[Node<'a>], names: &mut Vec<&'a str>| {
            let params = self
                .subroutines
                .get(subroutine)
                .into_iter()
                .flat_map(|subroutine| &subroutine.params);
            let is_mutable =
                |param: &ast::Declaration| param.ty.element.is_some() && !param.constant;
            names.extend(
                params
                    .zip(args)
                    .filter(|(param, _)| is_mutable(param))
                    .filter_map(|(_, arg)| arg.root()),
            );
        };
        for block in blocks {
            ast::walk(block, &mut |statement| {
                steps += 1;
                nodes.extend(statement.nodes());
                match &statement.kind {
                    StatementKind::Assign { target, .. } => names.extend(target.root()),
                    StatementKind::Call(call) => {
                        by_reference(call.name.text, &call.args, &mut names);
                    }
                    _ => {}
                }
            });
        }
        for node in nodes {
            node.walk(&mut |node| {
                steps += 1;
                if let NodeKind::Call(name, args) = &node.kind {
                    by_reference(name, args, &mut names);
                }
            });
        }
        names.sort_unstable();
        names.dedup();
        let mut cells = Vec::new();
        for binding in names.iter().filter_map(|name| self.names.find(name)) {
            binding.item.for_each_cell(&mut |cell| cells.push(cell));
        }
        self.spend(steps + cells.len()).map(|()| cells)
    }

    /// Whether `node` names one of `cells`.
    pub(super) fn mentions(&self, node: &Node<'a>, cells: &[usize]) -> bool {
        let cells: rustc_hash::FxHashSet<_> = cells.iter().collect();
        let mut found = false;
        node.walk(&mut |node| {
            if let Some(binding) = node.root().and_then(|name| self.names.find(name)) {
                binding.item.for_each_cell(&mut |cell| found |= cells.contains(&cell));
            }
        });
        found
    }
}
