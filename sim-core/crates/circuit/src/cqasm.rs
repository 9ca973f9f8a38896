//! The statements of cQASM 3.0. It has no control flow, so each is lowered as it is parsed.

use std::f64::consts::TAU;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Result, bail, counted, excerpt, fault};
use crate::gate::{matrix, op};
use crate::lower::{Item, Lowering, check_counts};
use crate::syntax::Parser;
use crate::syntax::ast::{Call, Declaration, Name, Node, NodeKind};
use crate::syntax::lexer::Kind;
use crate::syntax::words::{is_keyword, keywords, suggestion};
use crate::{GATES, Gate, GateOp, Language, Op};

/// The gates that are not in the table under their cQASM name, with the table's gate of that shape.
const OTHER_GATES: [(&str, &str); 4] = [("Z90", "s"), ("mZ90", "sdg"), ("CRk", "cp"), ("Rn", "u")];

/// How far the length of `Rn`'s axis may be from 1. It allows for axes written to four digits.
const AXIS_TOLERANCE: f64 = 1e-3;

pub fn gate_names() -> impl Iterator<Item = &'static str> {
    GATES
        .iter()
        .filter_map(|gate| gate.name_in(Language::Cqasm))
        .chain(OTHER_GATES.map(|gate| gate.0))
}

fn table_gate(name: &str) -> Option<&'static Gate> {
    let other = || Gate::named(OTHER_GATES.iter().find(|gate| gate.0 == name)?.1);
    GATES.iter().find(|gate| gate.name_in(Language::Cqasm) == Some(name)).or_else(other)
}

pub fn read<'a>(parser: &mut Parser<'a>, lowering: &mut Lowering<'a>) -> Result<()> {
    let mut reader = Reader { parser, lowering, used: Vec::new(), scalars: FxHashSet::default() };
    reader.separators();
    reader.version()?;
    loop {
        if !reader.separators() && reader.parser.token.kind != Kind::End {
            return Err(reader.parser.unexpected("a new line or `;`"));
        }
        if reader.parser.token.kind == Kind::End {
            return Ok(());
        }
        reader.statement()?;
    }
}

struct Reader<'r, 'a> {
    parser: &'r mut Parser<'a>,
    lowering: &'r mut Lowering<'a>,
    /// For each qubit, whether it is too late for `init`.
    used: Vec<bool>,
    /// The variables declared without a size.
    scalars: FxHashSet<&'a str>,
}

impl<'a> Reader<'_, 'a> {
    fn at_separator(&self) -> bool {
        self.parser.token.kind == Kind::Newline || self.parser.at(";")
    }

    /// Takes line ends and semicolons, and tells whether there were any.
    fn separators(&mut self) -> bool {
        let found = self.at_separator();
        while self.at_separator() {
            self.parser.advance();
        }
        found
    }

    fn version(&mut self) -> Result<()> {
        let first = self.parser.token;
        if !self.parser.eat("version") {
            bail!(
                "version",
                first.span(),
                "expected `version 3.0`, found `{}`; an OpenQASM program starts with `OPENQASM 3.0;`",
                excerpt(first.text)
            );
        }
        if self.parser.token.kind != Kind::Number {
            return Err(self.parser.unexpected("the `version` number 3.0"));
        }
        let number = self.parser.advance();
        if !matches!(number.text, "3" | "3.0") {
            bail!(
                "version",
                number.span(),
                "`version {}` is not supported; only cQASM version 3.0 is",
                excerpt(number.text)
            );
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let first = self.parser.token;
        match first.text {
            "qubit" | "bit" => return self.declaration(),
            "asm" => return self.assembly(),
            "version" => {
                bail!("version", first.span(), "the `version` must come first, and only once")
            }
            "measure" => bail!(
                "syntax",
                first.span(),
                "`measure` needs bits to write to, as in `b = measure q`"
            ),
            _ if first.kind != Kind::Name => return Err(self.parser.unexpected("a statement")),
            _ => {}
        }
        let name = self.parser.name()?;
        if !is_keyword(name.text, Language::Cqasm) && (self.parser.at("[") || self.parser.at("=")) {
            return self.measurement(name);
        }
        let call = self.call(name)?;
        self.lowering.span = self.parser.since(first.start);
        match call.name.text {
            "reset" | "init" | "barrier" | "wait" => self.instruction(&call),
            _ => self.gate(&call),
        }
    }

    fn declaration(&mut self) -> Result<()> {
        let ty = self.parser.type_node()?;
        let name = self.parser.new_name()?;
        if ty.sizes.is_empty() {
            self.scalars.insert(name.text);
        }
        self.lowering.span = ty.name.span.to(name.span);
        self.lowering.declare(&Declaration { ty, name, value: None, constant: false })
    }

    /// `asm(Backend) '''…'''`, which only that backend reads.
    fn assembly(&mut self) -> Result<()> {
        self.parser.advance();
        self.parser.expect("(")?;
        self.parser.name()?;
        self.parser.expect(")")?;
        if self.parser.token.kind != Kind::Text || !self.parser.token.text.starts_with("'''") {
            return Err(self.parser.unexpected("the code of `asm` between `'''` and `'''`"));
        }
        self.parser.advance();
        Ok(())
    }

    fn parameters(&mut self, of: Name) -> Result<Vec<Node<'a>>> {
        let has_brackets = self.parser.at("(");
        let parameters = self.parser.arguments(Parser::expression)?;
        if has_brackets && parameters.is_empty() {
            bail!("syntax", of.span, "the brackets after `{}` are empty", of.text);
        }
        Ok(parameters)
    }

    fn call(&mut self, mut name: Name<'a>) -> Result<Call<'a>> {
        let (mut modifiers, mut args) = (Vec::new(), self.parameters(name)?);
        while self.parser.eat(".") {
            if !matches!(name.text, "inv" | "pow" | "ctrl") {
                bail!(
                    "syntax",
                    name.span,
                    "`{}` is not a gate modifier; these are `inv`, `pow` and `ctrl`",
                    name.text
                );
            }
            let wanted = usize::from(name.text == "pow");
            if args.len() != wanted {
                bail!(
                    "arity",
                    name.span,
                    "the modifier `{}` takes {}, not {}",
                    name.text,
                    counted(wanted, "parameter"),
                    args.len()
                );
            }
            modifiers.push((name, args.pop()));
            name = self.parser.name()?;
            args = self.parameters(name)?;
        }
        let mut operands = Vec::new();
        while !self.at_separator()
            && self.parser.token.kind != Kind::End
            && (operands.is_empty() || self.parser.at(","))
        {
            if !operands.is_empty() {
                self.parser.advance();
            }
            operands.push(self.parser.operand()?);
        }
        Ok(Call { modifiers, name, args, operands })
    }

    fn check_indexed(&self, operand: &Node<'a>) -> Result<()> {
        match operand.root() {
            Some(name)
                if !matches!(operand.kind, NodeKind::Name(_)) && self.scalars.contains(name) =>
            {
                bail!("type", operand.span, "`{name}` is not an array, so it takes no index")
            }
            _ => Ok(()),
        }
    }

    fn qubits(&mut self, operand: &Node<'a>, user: &str) -> Result<Item> {
        self.check_indexed(operand)?;
        let item = self.lowering.qubits(operand, user)?;
        self.lowering.spend(item.wires().len())?;
        for qubit in item.wires().iter() {
            self.used.resize(self.used.len().max(qubit + 1), false);
            match user {
                "init" if self.used[qubit] => {
                    bail!(
                        "late_init",
                        operand.span,
                        "`init` comes after another instruction on `{}`; use `reset`",
                        self.lowering.quote(operand.span)
                    )
                }
                "init" | "barrier" | "wait" => {}
                _ => self.used[qubit] = true,
            }
        }
        Ok(item)
    }

    fn instruction(&mut self, call: &Call<'a>) -> Result<()> {
        let name = call.name.text;
        if let Some((modifier, _)) = call.modifiers.first() {
            bail!(
                "type",
                call.name.span,
                "the modifier `{}` needs a gate, and `{name}` is not one",
                modifier.text
            );
        }
        check_counts(call, usize::from(name == "wait"), 1, 0)?;
        self.qubits(&call.operands[0], name)?;
        match name {
            "reset" => self.lowering.reset(&call.operands[0]),
            "barrier" => self.lowering.barrier(&call.operands),
            "wait" => match self.lowering.integer(&call.args[0], "the time of `wait`")? {
                time @ ..0 => bail!(
                    "type",
                    call.args[0].span,
                    "the time of `wait` cannot be negative, but is {time}"
                ),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn measurement(&mut self, name: Name<'a>) -> Result<()> {
        if table_gate(name.text).is_none() && is_keyword(&name.text.to_lowercase(), Language::Cqasm)
        {
            self.lowering
                .eval(&Node { kind: NodeKind::Name(name.text), span: name.span })
                .map_err(|_| unknown(name))?;
        }
        let target =
            self.parser.indexed(Node { kind: NodeKind::Name(name.text), span: name.span })?;
        self.parser.expect("=")?;
        let keyword = Name { text: "measure", span: self.parser.token.span() };
        self.parser.expect("measure")?;
        let call = self.call(keyword)?;
        self.lowering.span = self.parser.since(name.span.start);
        check_counts(&call, if call.args.is_empty() { 0 } else { 3 }, 1, 0)?;
        self.check_indexed(&target)?;
        let bits = self.lowering.eval(&target)?;
        if !matches!(bits, Item::Bits(_)) {
            bail!(
                "type",
                target.span,
                "`measure` writes to bits, but `{}` is {}",
                self.lowering.quote(target.span),
                bits.describe()
            );
        }
        let qubits = self.qubits(&call.operands[0], "measure")?;
        // The turn that takes the z axis to the axis of the measurement.
        let turn = match self.reals(&call)?[..] {
            [0.0, 0.0, 0.0] => bail!("type", keyword.span, "the axis of `measure` cannot be zero"),
            [] => None,
            [0.0, 0.0, z] if z > 0.0 => None,
            ref axis => Some([
                libm::atan2(libm::hypot(axis[0], axis[1]), axis[2]),
                libm::atan2(axis[1], axis[0]),
                0.0,
            ]),
        };
        for (qubit, bit) in self.lowering.measurements(&qubits, &bits)? {
            let back = turn.map(|angles| op("u", &angles, &[qubit]));
            let there = back.clone().map(|back| Op::Gate(back.inverse()));
            for op in
                [there, Some(Op::Measure { qubit, bit }), back.map(Op::Gate)].into_iter().flatten()
            {
                self.lowering.emit(op)?;
            }
        }
        Ok(())
    }

    fn reals(&mut self, call: &Call<'a>) -> Result<Vec<f64>> {
        call.args.iter().map(|arg| self.lowering.constant_real(arg, call.name.text)).collect()
    }

    fn gate(&mut self, call: &Call<'a>) -> Result<()> {
        let name = call.name;
        let gate = table_gate(name.text).ok_or_else(|| unknown(name))?;
        let is_controlled =
            |modifiers: &[(Name, _)]| modifiers.iter().any(|modifier| modifier.0.text == "ctrl");
        if let [(outer, _), inner @ ..] = &call.modifiers[..]
            && (gate.n_qubits() > 1 || is_controlled(inner))
        {
            let what = if gate.n_qubits() > 1 { "" } else { "ctrl." };
            bail!(
                "type",
                outer.span,
                "the modifier `{}` needs a one-qubit gate, but `{what}{}` is a multi-qubit gate",
                outer.text,
                name.text
            );
        }
        let modifiers = self.lowering.modifiers(call)?;
        check_counts(
            call,
            if name.text == "Rn" { 5 } else { gate.n_params },
            gate.n_qubits(),
            modifiers.n_controls(),
        )?;
        let template = self.template(call, gate)?;
        let operands = call
            .operands
            .iter()
            .map(|operand| self.qubits(operand, name.text))
            .collect::<Result<Vec<_>>>()?;
        let rounds = operands[0].wires().len();
        if let Some(other) =
            operands.iter().map(|operand| operand.wires().len()).find(|size| *size != rounds)
        {
            bail!(
                "size",
                name.span,
                "`{}` needs operands of equal size, but has sizes {rounds} and {other}",
                name.text
            );
        }
        for round in 0..rounds {
            let qubits = self.lowering.qubits_of_round(name.text, &operands, round)?;
            self.lowering.modified(name, &modifiers, &qubits, &mut |lowering, qubits| {
                lowering.emit(Op::Gate(template.clone().map_qubits(|operand| qubits[operand])))
            })?;
        }
        Ok(())
    }

    /// The bare gate on qubits 0 and 1.
    fn template(&mut self, call: &Call<'a>, gate: &'static Gate) -> Result<GateOp> {
        let qubits = &[0, 1][..gate.n_qubits()];
        match (call.name.text, &self.reals(call)?[..]) {
            ("CRk", _) => {
                // Up to k = 0 the phase is a whole number of turns.
                let k =
                    self.lowering.integer(&call.args[0], "the parameter of `CRk`")?.clamp(0, 2000);
                Ok(GateOp::new(gate, &[libm::scalbn(TAU, -(k as i32))], qubits))
            }
            ("Rn", &[x, y, z, theta, phi]) => {
                let length = (x * x + y * y + z * z).sqrt();
                if (length - 1.0).abs() > AXIS_TOLERANCE {
                    bail!(
                        "type",
                        call.name.span,
                        "the axis of `Rn` must have length 1, not {length}; divide it by its length"
                    );
                }
                let pauli = (matrix::x() * x + matrix::y() * y + matrix::z() * z) / length;
                Ok(GateOp::from_matrix(
                    "Rn",
                    matrix::rotation(pauli, theta) * matrix::cis(phi),
                    qubits,
                ))
            }
            (_, angles) => Ok(GateOp::new(gate, angles, qubits)),
        }
    }
}

#[expect(clippy::unnecessary_box_returns, reason = "the crate's errors are boxed")]
fn unknown(Name { text: name, span }: Name) -> Box<crate::Diagnostic> {
    let from_openqasm =
        Gate::named(&name.to_lowercase()).and_then(|gate| gate.name_in(Language::Cqasm));
    let hint = match from_openqasm {
        Some(own) if !own.eq_ignore_ascii_case(name) => format!("; cQASM calls it `{own}`"),
        _ => suggestion(name, gate_names().chain(keywords(Language::Cqasm))),
    };
    fault!("unknown_gate", span, "unknown instruction `{name}`{hint}")
}
