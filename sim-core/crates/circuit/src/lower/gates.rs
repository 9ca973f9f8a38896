//! Gate definitions and calls.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::number::{Kind, Number, constant};
use super::{Context, Item, Lowering, Wires};
use crate::diagnostic::{Result, bail, counted};
use crate::limits::{MAX_NESTING, MAX_STEPS};
use crate::syntax::ast::{
    self, Call, GateDefinition, Jump, Name, NodeKind, Statement, StatementKind,
};
use crate::syntax::words::{keywords, suggestion};
use crate::{Expr, GATES, Gate, GateOp, Language, Op, Value};

pub type Definitions<'a> = FxHashMap<&'a str, Rc<Defined<'a>>>;

pub struct Defined<'a> {
    definition: Rc<GateDefinition<'a>>,
    /// How many gates were defined before it. Only those can be called from its body.
    index: usize,
    size: Size,
}

/// What one call expands to, worked out when the gate is defined. Loop bodies count once.
#[derive(Clone, Copy, Default)]
struct Size {
    instructions: usize,
    calls: usize,
    depth: usize,
}

pub enum Callee<'a> {
    Table(&'static Gate),
    Defined(Rc<Defined<'a>>),
}

impl<'a> Lowering<'a> {
    pub(super) fn check_definition(&self, Name { text: name, span }: Name<'a>) -> Result<()> {
        if !self.names.at_top_level() {
            bail!("scope", span, "`{name}` must be defined outside every block");
        }
        if self.gates.contains_key(name) || self.subroutines.contains_key(name) {
            bail!("redeclared", span, "`{name}` is already defined; choose another name");
        }
        Ok(())
    }

    pub(super) fn define_gate(&mut self, definition: &Rc<GateDefinition<'a>>) -> Result<()> {
        let name = definition.name;
        self.check_definition(name)?;
        // The writer spells some table gates out for other tools. To us they stay those gates.
        let text = &self.source[self.span.start..self.span.end];
        if self.has_library
            && self.gates.is_empty()
            && Gate::named(name.text).is_some_and(|gate| gate.qasm2_definition == Some(text))
        {
            return Ok(());
        }
        let size = self.framed(|this| {
            for param in &definition.params {
                this.bind(*param, Item::Number(Number::float(0.0)))?;
            }
            for (qubit, operand) in definition.qubits.iter().enumerate() {
                this.bind(*operand, Item::Qubits(Wires::one(qubit)))?;
            }
            this.check_body(name.text, definition.body.as_deref().unwrap_or_default())
        })?;
        if size.depth >= MAX_NESTING {
            bail!(
                "limit",
                name.span,
                "the gate `{}` nests definitions deeper than the limit of {MAX_NESTING}",
                name.text
            );
        }
        let defined = Defined { definition: Rc::clone(definition), index: self.gates.len(), size };
        self.gates.insert(name.text, Rc::new(defined));
        Ok(())
    }

    /// Finds the faults in a gate's body that need no arguments to show, and measures it.
    fn check_body(&mut self, gate: &str, body: &[Statement<'a>]) -> Result<Size> {
        let (mut statements, mut size) = (Vec::new(), Size::default());
        ast::walk(body, &mut |statement| statements.push(statement));
        let mut locals = FxHashSet::default();
        for statement in statements {
            match &statement.kind {
                StatementKind::Call(call) => {
                    let inner = match self.check_call(gate, call)? {
                        Callee::Table(_) => Size { instructions: 1, ..Size::default() },
                        Callee::Defined(defined) => {
                            Size { depth: defined.size.depth + 1, ..defined.size }
                        }
                    };
                    size.instructions = size.instructions.saturating_add(inner.instructions);
                    size.calls = size.calls.saturating_add(inner.calls).saturating_add(1);
                    size.depth = size.depth.max(inner.depth);
                }
                StatementKind::For(for_loop) => _ = locals.insert(for_loop.name.text),
                StatementKind::Declare(declaration) if declaration.constant => {
                    _ = locals.insert(declaration.name.text);
                }
                StatementKind::Barrier(_)
                | StatementKind::Idle(..)
                | StatementKind::Scope(_)
                | StatementKind::Directive(_) => {}
                StatementKind::Branch { .. }
                | StatementKind::Jump(Jump::Break | Jump::Continue, _)
                    if self.language == Language::Qasm3 => {}
                _ => bail!(
                    "scope",
                    statement.span,
                    "the gate `{gate}` may hold only gates, not `{}`",
                    self.quote(statement.span)
                ),
            }
            let mut nodes = Vec::new();
            statement.nodes().iter().for_each(|node| node.walk(&mut |node| nodes.push(node)));
            for node in nodes {
                let is_allowed =
                    match (&node.kind, node.root().filter(|name| !locals.contains(name))) {
                        (NodeKind::Measure(_) | NodeKind::Physical(_), _) => false,
                        (kind, Some(name)) => match self.lookup(name, node.span)? {
                            Item::Qubits(_) => {
                                !self.names.is_outside_frame(name)
                                    && matches!(kind, NodeKind::Name(_))
                            }
                            Item::Bits(_) => false,
                            _ => true,
                        },
                        _ => true,
                    };
                if !is_allowed {
                    bail!(
                        "scope",
                        node.span,
                        "the gate `{gate}` may use only its own qubits, without indices, not `{}`",
                        self.quote(node.span)
                    );
                }
            }
        }
        Ok(size)
    }

    fn check_call(&self, gate: &str, call: &Call<'a>) -> Result<Callee<'a>> {
        let name = call.name;
        if name.text == gate && Gate::named(gate).is_none() {
            bail!("recursion", name.span, "the gate `{gate}` calls itself, which would never end");
        }
        let callee = self.callee(name)?;
        if call.modifiers.iter().all(|(modifier, count)| count.is_none() || modifier.text == "pow")
        {
            let controls =
                call.modifiers.iter().filter(|modifier| modifier.0.text.ends_with("ctrl")).count();
            check_arity(call, &callee, controls)?;
        }
        let mut seen = FxHashSet::default();
        if let Some(operand) =
            call.operands.iter().filter_map(ast::Node::root).find(|operand| !seen.insert(*operand))
        {
            bail!("repeated_qubit", name.span, "`{}` uses the qubit `{operand}` twice", name.text);
        }
        Ok(callee)
    }

    #[inline]
    fn callee(&self, Name { text: name, span }: Name<'a>) -> Result<Callee<'a>> {
        if let Some(defined) = self
            .gates
            .get(name)
            .filter(|defined| self.context.gate.is_none_or(|limit| defined.index < limit))
        {
            return Ok(Callee::Defined(Rc::clone(defined)));
        }
        match Gate::named(name) {
            Some(gate) if self.has_library || matches!(name, "U" | "CX") => Ok(Callee::Table(gate)),
            Some(_) => bail!(
                "unknown_gate",
                span,
                "unknown gate `{name}`; add `include \"qelib1.inc\";` to get the standard gates"
            ),
            None if self.subroutines.contains_key(name) => {
                bail!("type", span, "`{name}` is a subroutine, where a gate is needed")
            }
            None if self.language == Language::Qasm2
                && keywords(Language::Qasm3).any(|keyword| keyword == name) =>
            {
                bail!(
                    "unknown_gate",
                    span,
                    "unknown gate `{name}`; as a keyword it needs `OPENQASM 3.0;`"
                )
            }
            None => {
                let defined = self.gates.keys().chain(self.subroutines.keys()).copied();
                let known = defined.chain(
                    GATES
                        .iter()
                        .flat_map(Gate::names)
                        .chain(keywords(self.language))
                        .map(|name| -> &str { name }),
                );
                bail!("unknown_gate", span, "unknown gate `{name}`{}", suggestion(name, known))
            }
        }
    }

    #[inline(never)]
    pub(super) fn call_statement(&mut self, call: &Call<'a>) -> Result<()> {
        let name = call.name;
        if call.modifiers.is_empty()
            && self.context.gate.is_none()
            && self.subroutines.contains_key(name.text)
        {
            return self
                .call_subroutine(name, &call.args.iter().chain(&call.operands).collect::<Vec<_>>())
                .map(drop);
        }
        let (callee, modifiers) = (self.callee(name)?, self.modifiers(call)?);
        check_arity(call, &callee, modifiers.n_controls())?;
        self.spend(call.args.len() + call.operands.len())?;
        let (mut params, mut operands) =
            (SmallVec::<[Expr; 3]>::new(), SmallVec::<[Item; 2]>::new());
        for arg in &call.args {
            params.push(self.real(arg, name.text)?);
        }
        for operand in &call.operands {
            operands.push(self.qubits(operand, name.text)?);
        }
        self.resolved(&operands, &mut |this, operands| {
            let rounds = this.broadcast(name.text, operands)?;
            this.check_size(name, &callee, rounds)?;
            for round in 0..rounds {
                let qubits = this.qubits_of_round(name.text, operands, round)?;
                this.modified(name, &modifiers, &qubits, &mut |this, qubits| {
                    this.apply(name, &callee, &params, qubits)
                })?;
            }
            Ok(())
        })
    }

    /// The number of times that a gate is applied. Single qubits go with registers of any size.
    #[inline]
    fn broadcast(&self, name: &str, operands: &[Item]) -> Result<usize> {
        let mut sizes =
            operands.iter().map(|operand| operand.wires().len()).filter(|size| *size != 1);
        let rounds = sizes.next().unwrap_or(1);
        match sizes.find(|size| *size != rounds) {
            Some(other) => bail!(
                "size",
                self.span,
                "`{name}` needs registers of equal size, but has sizes {rounds} and {other}"
            ),
            None => Ok(rounds),
        }
    }

    #[inline]
    pub fn qubits_of_round(
        &mut self,
        name: &str,
        operands: &[Item],
        round: usize,
    ) -> Result<SmallVec<[usize; 4]>> {
        self.spend(operands.len())?;
        let qubits: SmallVec<[usize; 4]> = operands
            .iter()
            .map(Item::wires)
            .map(|wires| wires.get(round.min(wires.len() - 1)))
            .collect();
        let mut sorted = qubits.clone();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            bail!(
                "repeated_qubit",
                self.span,
                "`{name}` uses the qubit `{}` twice",
                self.circuit.qubit_name(pair[0])
            );
        }
        Ok(qubits)
    }

    #[inline]
    fn check_size(&self, name: Name, callee: &Callee, rounds: usize) -> Result<()> {
        let Callee::Defined(defined) = callee else { return Ok(()) };
        if self.context.gate.is_some() {
            return Ok(());
        }
        let rounds = rounds.saturating_mul(self.context.revisits + 1);
        if defined.size.instructions.saturating_mul(rounds) > crate::limits::MAX_INSTRUCTIONS {
            return self.reserve(usize::MAX, &format!("the gate `{}`", name.text));
        }
        // A call takes at least three steps: itself, and its operand twice.
        if defined.size.calls.saturating_mul(rounds) > MAX_STEPS / 3 {
            bail!(
                "limit",
                name.span,
                "expanding the gate `{}` takes more than the limit of {MAX_STEPS} steps",
                name.text
            );
        }
        Ok(())
    }

    #[inline]
    fn apply(
        &mut self,
        name: Name<'a>,
        callee: &Callee<'a>,
        params: &[Expr],
        qubits: &[usize],
    ) -> Result<()> {
        match callee {
            Callee::Table(gate) => self.apply_table(name, gate, params, qubits),
            Callee::Defined(defined) => self.expand(name, defined, params, qubits),
        }
    }

    #[inline(never)]
    fn apply_table(
        &mut self,
        name: Name<'a>,
        gate: &'static Gate,
        params: &[Expr],
        qubits: &[usize],
    ) -> Result<()> {
        let angles: SmallVec<[f64; 4]> =
            params.iter().map(|param| constant(param).map_or(0.0, Value::as_f64)).collect();
        let (gate, is_late) = (
            GateOp::new(gate, &angles, &qubits[..gate.n_qubits()]),
            params.iter().any(|param| constant(param).is_none()),
        );
        if self.context.controlled {
            self.warn_of_phase(name, &angles, is_late);
        }
        self.emit(if is_late {
            Op::LateGate { gate, params: params.to_vec() }
        } else {
            Op::Gate(gate)
        })
    }

    /// The specification gives these gates a global phase that Qiskit and Braket leave out.
    fn warn_of_phase(&mut self, name: Name, angles: &[f64], is_late: bool) {
        let (phase, factor) = match (name.text, angles) {
            ("U", [theta, ..]) => (*theta, "exp(iθ/2)"),
            ("u3" | "u2", [.., phi, lambda]) => (phi + lambda, "exp(-i(φ+λ)/2)"),
            _ => return,
        };
        if is_late || libm::sin(phase / 4.0).abs() > 1e-12 {
            self.warn("controlled_phase", name.span, || {
                format!("under a control, `{}` is read as Qiskit reads it, without the factor {factor} that the OpenQASM 3 specification gives it", name.text)
            });
        }
    }

    fn expand(
        &mut self,
        name: Name<'a>,
        defined: &Defined<'a>,
        params: &[Expr],
        qubits: &[usize],
    ) -> Result<()> {
        let definition = &defined.definition;
        let body = match &definition.body {
            Some(body) => body,
            // Qiskit exports its delays as calls of this opaque gate.
            None if name.text == "delay" => return Ok(()),
            None => bail!(
                "unsupported",
                name.span,
                "the gate `{}` is `opaque`, so there is nothing to simulate; define it with `gate`",
                name.text
            ),
        };
        self.framed(|this| {
            this.bind_arguments(definition, params, qubits)?;
            let enter = |context: &mut Context| {
                (context.gate, context.innermost_loop) = (Some(defined.index), None);
            };
            this.within(enter, |this| this.sequence(body)).map(drop)
        })
    }

    #[inline(never)]
    fn bind_arguments(
        &mut self,
        definition: &GateDefinition<'a>,
        params: &[Expr],
        qubits: &[usize],
    ) -> Result<()> {
        for (name, expr) in definition.params.iter().zip(params) {
            let number = self.repeatable(Number { expr: expr.clone(), kind: Kind::Float })?;
            self.bind(*name, Item::Number(number))?;
        }
        definition
            .qubits
            .iter()
            .zip(qubits)
            .try_for_each(|(name, qubit)| self.bind(*name, Item::Qubits(Wires::one(*qubit))))
    }
}

#[inline]
fn check_arity(call: &Call, callee: &Callee, controls: usize) -> Result<()> {
    let (n_params, n_qubits) = match callee {
        Callee::Table(gate) => (gate.n_params, gate.n_qubits()),
        Callee::Defined(defined) => {
            (defined.definition.params.len(), defined.definition.qubits.len())
        }
    };
    // A global phase may name qubits, which it does not tell apart.
    let is_phase = n_qubits == 0 && call.operands.len() > controls;
    check_counts(
        call,
        n_params,
        if is_phase { call.operands.len() - controls } else { n_qubits },
        controls,
    )
}

#[inline]
pub fn check_counts(call: &Call, n_params: usize, n_qubits: usize, controls: usize) -> Result<()> {
    let Name { text: name, span } = call.name;
    if call.args.len() != n_params {
        bail!(
            "arity",
            span,
            "`{name}` takes {}, not {}",
            counted(n_params, "parameter"),
            call.args.len()
        );
    }
    if call.operands.len() != n_qubits + controls {
        let under = if controls > 0 {
            format!(" under {}", counted(controls, "control"))
        } else {
            String::new()
        };
        bail!(
            "arity",
            span,
            "`{name}`{under} takes {}, not {}",
            counted(n_qubits + controls, "qubit"),
            call.operands.len()
        );
    }
    Ok(())
}
