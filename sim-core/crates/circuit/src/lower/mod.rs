//! From statements to a circuit, by partial evaluation.
//!
//! The program is run as far as it can be without measuring: definitions are inlined, loops
//! unrolled and variables folded. What depends on a measurement is left in the circuit.

mod assign;
mod declare;
mod eval;
mod flow;
mod gates;
mod index;
mod item;
mod loops;
mod modifiers;
mod number;
mod operators;
mod scope;
mod subroutine;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Result, bail, excerpt};
use crate::limits::{MAX_INSTRUCTIONS, MAX_LOOP_PASSES, MAX_NESTING, MAX_STEPS, MAX_WARNINGS};
use crate::syntax::ast::{Node, Statement, StatementKind, Subroutine};
use crate::{Circuit, Diagnostic, Instruction, Language, Op, Parsed, Span};
pub use eval::OTHER_FUNCTIONS;
use flow::Flow;
pub use gates::check_counts;
pub use item::{Item, Wires};

pub struct Lowering<'a> {
    source: &'a str,
    language: Language,
    /// Its body is the block being written, which may be an inner one.
    circuit: Circuit,
    warnings: Vec<Diagnostic>,
    /// The statement that new instructions are traced to.
    pub span: Span,
    /// Whether the table's gates may be called.
    pub has_library: bool,
    names: scope::Names<'a>,
    cells: Vec<scope::Cell<'a>>,
    gates: gates::Definitions<'a>,
    subroutines: FxHashMap<&'a str, Rc<Subroutine<'a>>>,
    context: Context,
    /// How the program so far ends.
    flow: Flow,
    /// The variable that holds a jump taken at run time.
    jump_variable: Option<usize>,
    used: Usage,
}

/// What surrounds the statement being lowered.
#[derive(Clone, Default)]
struct Context {
    innermost_loop: Option<loops::Loop>,
    /// Whether some loop around it remains in the circuit, so that it may run again.
    repeats: bool,
    /// The number of run-time conditions around it.
    conditions: usize,
    /// How often the unrolled loops around it are certain to reach it, less one.
    revisits: usize,
    call: Option<Rc<subroutine::Frame>>,
    /// Inside a gate's body, the number of gates defined before that one.
    gate: Option<usize>,
    controlled: bool,
}

/// What counts against the limits.
#[derive(Default)]
struct Usage {
    qubits: usize,
    bits: usize,
    instructions: usize,
    steps: usize,
    passes: usize,
    depth: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a str, language: Language) -> Self {
        Self {
            source,
            language,
            circuit: Circuit::default(),
            warnings: Vec::new(),
            span: Span::default(),
            has_library: true,
            names: scope::Names::default(),
            cells: Vec::new(),
            gates: gates::Definitions::default(),
            subroutines: FxHashMap::default(),
            context: Context::default(),
            flow: Flow::default(),
            jump_variable: None,
            used: Usage::default(),
        }
    }

    pub fn finish(self) -> Parsed {
        Parsed { circuit: self.circuit, language: self.language, warnings: self.warnings }
    }

    pub fn top_level(&mut self, statement: &Statement<'a>) -> Result<()> {
        if self.flow.certain.is_some() {
            // After `end` nothing runs, but registers still count.
            return self.capture(|this| this.statement(statement)).map(drop);
        }
        self.flow = self.after(self.flow, statement)?;
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Result<Flow> {
        let outer = self.span;
        if self.context.gate.is_none() {
            self.span = statement.span;
        }
        let flow = self.nested(|this| match &statement.kind {
            StatementKind::Call(call) => this.call_statement(call).map(|()| Flow::default()),
            StatementKind::Scope(body) => this.block(body),
            StatementKind::Branch { subject, arms, otherwise } => {
                this.branch(subject.as_ref(), arms, otherwise)
            }
            StatementKind::For(for_loop) => this.for_loop(for_loop),
            StatementKind::While(condition, body) => this.while_loop(condition, body),
            StatementKind::Jump(jump, value) => this.jump(*jump, value.as_ref()),
            simple => this.simple_statement(simple).map(|()| Flow::default()),
        });
        self.span = outer;
        flow
    }

    #[inline(never)]
    fn simple_statement(&mut self, kind: &StatementKind<'a>) -> Result<()> {
        match kind {
            StatementKind::Include("qelib1.inc" | "stdgates.inc") => self.has_library = true,
            StatementKind::Include(file) => {
                bail!(
                    "unsupported",
                    self.span,
                    "cannot include `{file}`: only `qelib1.inc` and `stdgates.inc` are built in; paste its definitions here"
                )
            }
            StatementKind::Directive(line) => self.directive(line)?,
            StatementKind::Declare(declaration) => self.declare(declaration)?,
            StatementKind::Alias(name, value) => self.alias(*name, value)?,
            StatementKind::Gate(definition) => self.define_gate(definition)?,
            StatementKind::Subroutine(subroutine) => self.define_subroutine(subroutine)?,
            StatementKind::Assign { target, op, value } => self.assign(target, *op, value)?,
            StatementKind::Evaluate(node) => drop(self.eval(node)?),
            StatementKind::Reset(operands) if operands.is_empty() => {
                bail!("arity", self.span, "`reset` needs the qubits to reset")
            }
            StatementKind::Reset(operands) => {
                operands.iter().try_for_each(|operand| self.reset(operand))?;
            }
            StatementKind::Barrier(operands) => self.barrier(operands)?,
            StatementKind::Idle(duration, operands) => {
                duration.iter().try_for_each(|duration| self.eval(duration).map(drop))?;
                operands.iter().try_for_each(|operand| self.qubits(operand, "delay").map(drop))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn directive(&mut self, line: &str) -> Result<()> {
        let lowered = line.to_lowercase();
        let words: Vec<&str> =
            lowered.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let quoted = excerpt(line.trim_end());
        if lowered.contains("noise") || words.starts_with(&["pragma", "braket", "unitary"]) {
            bail!(
                "unsupported",
                self.span,
                "`{quoted}` would change the result and is not supported; remove it, or write it as gates"
            );
        }
        if words != ["pragma", "braket", "verbatim"] {
            self.warn("ignored", self.span, || {
                format!("`{quoted}` is meant for another tool and has no effect here")
            });
        }
        Ok(())
    }

    pub fn reset(&mut self, operand: &Node<'a>) -> Result<()> {
        let item = self.qubits(operand, "reset")?;
        self.resolved(&[item], &mut |this, items| {
            items[0].wires().iter().try_for_each(|qubit| this.emit(Op::Reset { qubit }))
        })
    }

    /// With no operands it spans every qubit declared so far.
    pub fn barrier(&mut self, operands: &[Node<'a>]) -> Result<()> {
        let mut qubits: Vec<usize> =
            if operands.is_empty() { (0..self.used.qubits).collect() } else { Vec::new() };
        self.spend(qubits.len())?;
        for operand in operands {
            let wires = self.qubits(operand, "barrier")?.wires();
            self.spend(wires.len())?;
            qubits.extend(wires.iter());
        }
        qubits.sort_unstable();
        qubits.dedup();
        if qubits.is_empty() { Ok(()) } else { self.emit(Op::Barrier { qubits }) }
    }

    #[inline]
    pub fn emit(&mut self, op: Op) -> Result<()> {
        self.reserve(1, "this statement")?;
        self.used.instructions += 1;
        self.circuit.body.push(Instruction { op, span: self.span });
        Ok(())
    }

    /// Refuses `cause` if it would give `count` instructions too many.
    #[inline]
    fn reserve(&self, count: usize, cause: &str) -> Result<()> {
        if count > MAX_INSTRUCTIONS - self.used.instructions {
            bail!(
                "limit",
                self.span,
                "{cause} expands the circuit past the limit of {MAX_INSTRUCTIONS} instructions"
            );
        }
        Ok(())
    }

    /// The instructions that `write` emits, kept out of the current block.
    fn capture<T>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Vec<Instruction>, T)> {
        let outer = std::mem::take(&mut self.circuit.body);
        let result = write(self);
        let inner = std::mem::replace(&mut self.circuit.body, outer);
        result.map(|value| (inner, value))
    }

    /// Runs `lower` in a context changed by `change`.
    fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Context),
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.context.clone();
        change(&mut self.context);
        let result = lower(self);
        self.context = outer;
        result
    }

    /// Goes one level deeper. Calls stack the nesting of one definition on that of another, so the
    /// parser's count is not enough; the allowance leaves room for an expression at the bottom.
    #[inline]
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.used.depth == MAX_NESTING + MAX_NESTING / 2 {
            bail!(
                "limit",
                self.span,
                "nesting of calls, blocks and expressions is deeper than the limit of {MAX_NESTING}"
            );
        }
        self.used.depth += 1;
        let result = lower(self);
        self.used.depth -= 1;
        result
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.used.steps = self.used.steps.saturating_add(steps);
        if self.used.steps > MAX_STEPS {
            bail!(
                "limit",
                self.span,
                "expanding the program takes more than the limit of {MAX_STEPS} steps"
            );
        }
        Ok(())
    }

    /// Counts one pass through the loop or subroutine `name`.
    fn count_pass(&mut self, name: &str) -> Result<()> {
        self.used.passes += 1;
        if self.used.passes > MAX_LOOP_PASSES {
            bail!(
                "limit",
                self.span,
                "`{name}` takes the program past the limit of {MAX_LOOP_PASSES} loop passes and subroutine calls"
            );
        }
        Ok(())
    }

    fn warn(&mut self, code: &'static str, span: Span, message: impl FnOnce() -> String) {
        let is_new =
            || !self.warnings.iter().any(|warning| (warning.span, warning.code) == (span, code));
        if self.warnings.len() < MAX_WARNINGS && is_new() {
            self.warnings.push(Diagnostic::new(code, message(), span));
        }
    }

    /// The source at `span`, for a message.
    pub fn quote(&self, span: Span) -> String {
        excerpt(&self.source[span.start..span.end])
    }
}
