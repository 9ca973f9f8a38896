//! The statements of OpenQASM. Version 2 is the part of version 3 that its own keywords reach.

use std::rc::Rc;

use super::Parser;
use super::ast::{
    Block, Call, Declaration, ForLoop, GateDefinition, Infix, Jump, Name, Node, NodeKind,
    Statement, StatementKind, Subroutine, TypeNode,
};
use super::expression::infix;
use super::lexer::Kind;
use super::parser::describe_invalid;
use super::words::{TYPES, is_keyword, keywords, suggestion};
use crate::Language;
use crate::diagnostic::{Result, bail, counted, excerpt};

type Parsed<'a> = Result<StatementKind<'a>>;

impl<'a> Parser<'a> {
    /// Takes the `OPENQASM` line, and tells whether there was one.
    pub fn qasm_header(&mut self) -> Result<bool> {
        if !self.eat("OPENQASM") {
            return Ok(false);
        }
        let major = if self.language == Language::Qasm2 { "2" } else { "3" };
        let version = self.advance();
        if version.text.split('.').next() != Some(major) {
            let found = excerpt(version.text);
            bail!(
                "version",
                version.span(),
                "`OPENQASM {found}` is not a version of {}; write `OPENQASM {major}.0;`",
                self.language
            );
        }
        self.expect(";").map(|()| true)
    }

    pub fn statement(&mut self) -> Result<Statement<'a>> {
        let start = self.token.start;
        let qasm3 = self.language == Language::Qasm3;
        // Choosing a function first keeps the frame of this recursion small.
        let parse: fn(&mut Self) -> Parsed<'a> = match self.token.text {
            "include" => Self::include,
            "qreg" | "creg" => Self::declare,
            "gate" | "opaque" => Self::gate_definition,
            "measure" => Self::measure,
            "reset" => |parser| parser.skip().operands().map(StatementKind::Reset),
            "barrier" => |parser| parser.skip().operands().map(StatementKind::Barrier),
            "if" => Self::branch,
            ";" => |parser| parser.expect(";").map(|()| StatementKind::Scope(Vec::new())),
            "OPENQASM" => bail!(
                "version",
                self.token.span(),
                "the `OPENQASM` version must come first, and only once"
            ),
            _ if !qasm3 => Self::call_or_assignment,
            "{" => |parser| parser.block().map(StatementKind::Scope),
            "#" | "pragma" | "@" => Self::directive,
            "const" | "output" => Self::declare,
            "let" => Self::alias,
            "def" => Self::subroutine,
            "for" => Self::for_loop,
            "while" => {
                |parser| Ok(StatementKind::While(parser.skip().condition()?, parser.body()?))
            }
            "switch" => Self::switch,
            "break" | "continue" | "return" | "end" => Self::jump,
            "box" | "delay" | "nop" => Self::timing,
            "input" | "extern" | "defcal" | "defcalgrammar" | "cal" => Self::unsupported,
            word if TYPES.contains(&word) => Self::declare,
            _ => Self::call_or_assignment,
        };
        Ok(Statement { kind: parse(self)?, span: self.since(start) })
    }

    pub fn block(&mut self) -> Result<Block<'a>> {
        let opening = self.token.span();
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.token.kind == Kind::End {
                bail!("syntax", opening, "this `{{` is never closed by `}}`");
            }
            statements.push(self.nested(Self::statement)?);
        }
        Ok(statements)
    }

    /// A block, or a single statement.
    fn body(&mut self) -> Result<Block<'a>> {
        if self.at("{") { self.block() } else { Ok(vec![self.nested(Self::statement)?]) }
    }

    /// Steps over a keyword.
    fn skip(&mut self) -> &mut Self {
        self.advance();
        self
    }

    fn ended(&mut self, kind: StatementKind<'a>) -> Parsed<'a> {
        self.expect(";").map(|()| kind)
    }

    fn operands(&mut self) -> Result<Vec<Node<'a>>> {
        self.list(";", Self::operand)
    }

    fn condition(&mut self) -> Result<Node<'a>> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")").map(|()| condition)
    }

    fn include(&mut self) -> Parsed<'a> {
        if self.skip().token.kind != Kind::Text {
            return Err(self.unexpected("a file name in quotes"));
        }
        let file = self.advance().text.trim_matches(['"', '\'']);
        self.ended(StatementKind::Include(file))
    }

    fn directive(&mut self) -> Parsed<'a> {
        let (token, line) = (self.token, self.rest_of_line());
        if token.text == "#" && !line.starts_with("#pragma") {
            bail!("syntax", token.span(), "{}", describe_invalid(token.text));
        }
        Ok(StatementKind::Directive(line))
    }

    fn unsupported(&mut self) -> Parsed<'a> {
        let keyword = self.advance();
        if keyword.text == "input" {
            let name = self.declaration()?.name;
            bail!(
                "unsupported",
                self.since(keyword.start),
                "the `input` `{}` has no value; declare it as a `const` with one",
                name.text
            );
        }
        let reason = match keyword.text {
            "extern" => "its code is outside the program; write it as a `def`",
            _ => "a `defcal` describes pulses, and only gates are simulated",
        };
        let subject = if self.token.kind == Kind::Name {
            format!(" {}", self.token.text)
        } else {
            String::new()
        };
        bail!(
            "unsupported",
            keyword.span(),
            "`{}{subject}` is not supported: {reason}",
            keyword.text
        )
    }

    fn declare(&mut self) -> Parsed<'a> {
        self.eat("output");
        let mut declaration = Box::new(self.declaration()?);
        if self.language == Language::Qasm3 && self.eat("=") {
            declaration.value = Some(self.expression()?);
        }
        self.ended(StatementKind::Declare(declaration))
    }

    /// A type and a name, of a variable or a parameter.
    fn declaration(&mut self) -> Result<Declaration<'a>> {
        let constant = self.eat("const") || self.eat("readonly");
        self.eat("mutable");
        if !self.at("qreg") && !self.at("creg") {
            return Ok(Declaration {
                ty: self.type_node()?,
                name: self.new_name()?,
                value: None,
                constant,
            });
        }
        let keyword = self.advance();
        let (name, mut sizes) = (self.new_name()?, Vec::new());
        if self.language == Language::Qasm2 || self.at("[") {
            self.expect("[")?;
            sizes.push(self.expression()?);
            self.expect("]")?;
        }
        let text = if keyword.text == "qreg" { "qubit" } else { "bit" };
        let ty = TypeNode { name: Name { text, span: keyword.span() }, element: None, sizes };
        Ok(Declaration { ty, name, value: None, constant })
    }

    fn alias(&mut self) -> Parsed<'a> {
        let name = self.skip().new_name()?;
        self.expect("=")?;
        let value = self.expression()?;
        self.ended(StatementKind::Alias(name, value))
    }

    fn gate_definition(&mut self) -> Parsed<'a> {
        let opaque = self.advance().text == "opaque";
        let (name, params) = (self.new_name()?, self.arguments(Self::name)?);
        let mut qubits = vec![self.name()?];
        while self.eat(",") && !self.at("{") {
            qubits.push(self.name()?);
        }
        let body = if opaque { self.expect(";").map(|()| None)? } else { Some(self.block()?) };
        Ok(StatementKind::Gate(Rc::new(GateDefinition { name, params, qubits, body })))
    }

    fn subroutine(&mut self) -> Parsed<'a> {
        let (name, params) = (self.skip().new_name()?, self.arguments(Self::declaration)?);
        let result = if self.eat("->") { Some(self.type_node()?) } else { None };
        Ok(StatementKind::Subroutine(Rc::new(Subroutine {
            name,
            params,
            result,
            body: self.block()?,
        })))
    }

    fn measure(&mut self) -> Parsed<'a> {
        let start = self.advance().start;
        let qubits = Box::new(self.operand()?);
        let value = self.node(start, NodeKind::Measure(qubits));
        if self.eat("->") {
            let target = self.operand()?;
            return self.ended(StatementKind::Assign { target, op: None, value });
        }
        if self.language == Language::Qasm2 {
            return Err(self.unexpected("`->` and the bits for `measure`"));
        }
        self.ended(StatementKind::Evaluate(value))
    }

    fn branch(&mut self) -> Parsed<'a> {
        let (mut arms, mut otherwise) = (Vec::new(), Vec::new());
        while self.eat("if") {
            arms.push((self.condition()?, self.body()?));
            if self.language == Language::Qasm2 || !self.eat("else") {
                break;
            }
            if !self.at("if") {
                otherwise = self.body()?;
                break;
            }
        }
        Ok(StatementKind::Branch { subject: None, arms, otherwise })
    }

    fn switch(&mut self) -> Parsed<'a> {
        let (subject, mut arms) = (Some(self.skip().condition()?), Vec::new());
        self.expect("{")?;
        while self.at("case") {
            let start = self.advance().start;
            let mut values = vec![self.expression()?];
            while self.eat(",") && !self.at("{") {
                values.push(self.expression()?);
            }
            arms.push((self.node(start, NodeKind::List(values)), self.block()?));
        }
        let otherwise = if self.eat("default") { self.block()? } else { Vec::new() };
        self.expect("}").map(|()| StatementKind::Branch { subject, arms, otherwise })
    }

    fn for_loop(&mut self) -> Parsed<'a> {
        // Early exporters leave the type out.
        let ty =
            if TYPES.contains(&self.skip().token.text) { Some(self.type_node()?) } else { None };
        let name = self.new_name()?;
        self.expect("in")?;
        let values = if self.eat("[") {
            let range = self.selector()?;
            self.expect("]").map(|()| range)?
        } else {
            self.operand()?
        };
        Ok(StatementKind::For(Box::new(ForLoop { ty, name, values, body: self.body()? })))
    }

    fn jump(&mut self) -> Parsed<'a> {
        let jump = match self.advance().text {
            "continue" => Jump::Continue,
            "break" => Jump::Break,
            "return" => Jump::Return,
            _ => Jump::End,
        };
        let value =
            if jump == Jump::Return && !self.at(";") { Some(self.expression()?) } else { None };
        self.ended(StatementKind::Jump(jump, value))
    }

    fn timing(&mut self) -> Parsed<'a> {
        let (keyword, mut duration) = (self.advance().text, None);
        if keyword == "delay" || self.at("[") {
            self.expect("[")?;
            duration = Some(self.expression()?);
            self.expect("]")?;
        }
        Ok(if keyword == "box" {
            StatementKind::Scope(self.block()?)
        } else {
            StatementKind::Idle(duration, self.operands()?)
        })
    }

    fn call_or_assignment(&mut self) -> Parsed<'a> {
        if self.token.kind != Kind::Name {
            return Err(self.unexpected("a statement"));
        }
        let name = self.name()?;
        let is_assignment =
            self.language == Language::Qasm3 && (self.at("[") || self.token.text.ends_with('='));
        let parsed = if is_assignment { self.assignment(name) } else { self.call(name) };
        // A first word that is nearly a keyword explains the failure better than the token does.
        parsed.map_err(|mut fault| {
            let word = name.text;
            if self.language == Language::Qasm2
                && (is_keyword(word, Language::Qasm3) || self.at("="))
            {
                fault.message = format!("{fault}; this use of `{word}` needs `OPENQASM 3.0;`");
            } else if let hint = suggestion(word, keywords(self.language))
                && !hint.is_empty()
                && crate::Gate::named(word).is_none()
            {
                fault.message = format!("{fault}; `{word}` is not a keyword{hint}");
            }
            fault
        })
    }

    fn assignment(&mut self, name: Name<'a>) -> Parsed<'a> {
        let target = self.indexed(Node { kind: NodeKind::Name(name.text), span: name.span })?;
        let op = match self.token.text.strip_suffix('=').map(|op| (op, infix(op, self.language))) {
            Some(("", _)) => None,
            Some((_, Some((Infix::Binary(op), _)))) if !op.is_comparison() => Some(op),
            _ => return Err(self.unexpected("`=`")),
        };
        let value = self.skip().expression()?;
        self.ended(StatementKind::Assign { target, op, value })
    }

    fn call(&mut self, mut name: Name<'a>) -> Parsed<'a> {
        let (mut modifiers, mut args) = (Vec::new(), self.arguments(Self::expression)?);
        while self.language == Language::Qasm3 && self.eat("@") {
            let allowed = match name.text {
                "ctrl" | "negctrl" => 0..=1,
                "inv" => 0..=0,
                "pow" => 1..=1,
                other => bail!(
                    "syntax",
                    name.span,
                    "`{other}` is not a modifier; these are `ctrl`, `negctrl`, `inv` and `pow`"
                ),
            };
            if !allowed.contains(&args.len()) {
                bail!(
                    "arity",
                    name.span,
                    "the modifier `{}` takes {}, not {}",
                    name.text,
                    counted(*allowed.end(), "parameter"),
                    args.len()
                );
            }
            modifiers.push((name, args.pop()));
            (name, args) = (self.name()?, self.arguments(Self::expression)?);
        }
        Ok(StatementKind::Call(Call { modifiers, name, args, operands: self.operands()? }))
    }
}
