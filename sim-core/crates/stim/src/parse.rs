//! Reading circuit text, in one pass and without recursion.

use std::mem;

use crate::validate::validate;
use crate::{
    Circuit, Error, GATES, Gate, Instruction, Item, MAX_NESTING, MAX_SOURCE_BYTES, Pauli, Target,
};

const SPACING: [char; 3] = [' ', '\t', '\r'];

/// Qubits, look-backs and sweep bits are numbered below this.
const INDEX_LIMIT: u64 = 1 << 24;

impl Circuit {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut reader = Reader::default();
        let read = text.split('\n').try_for_each(|line| reader.read_line(line));
        // CR is only spacing, so if it ends the lines, the first comment hides the rest of the file.
        let unread = if read.is_ok() { text.split_once('#').unwrap_or_default().1 } else { text };
        if !text.trim().contains('\n') && unread.trim_end().contains('\r') {
            let message = "lines end in CR alone; save the file with LF or CRLF line ends".into();
            return Err(Error { line: Some(1), message });
        }
        read.map_err(|message| Error { line: Some(reader.line), message })?;
        match reader.open.last() {
            None => Ok(reader.block),
            Some(open) => Err(Error {
                line: Some(open.line),
                message: "this REPEAT block is never closed; add a `}`".into(),
            }),
        }
    }
}

#[derive(Default)]
struct Reader {
    line: usize,
    /// The innermost block so far.
    block: Circuit,
    open: Vec<OpenLoop>,
    /// The indentation that printing will add, which a short, deeply nested text could make vast.
    indentation: u64,
}

struct OpenLoop {
    outer: Circuit,
    count: u64,
    tag: String,
    line: usize,
}

impl Reader {
    fn read_line(&mut self, text: &str) -> Result<(), String> {
        self.line += 1;
        let mut cursor = Cursor(text);
        loop {
            cursor.take(|c| c.is_ascii() && c.is_whitespace());
            if cursor.at_end() {
                return Ok(());
            }
            if cursor.eat("}") {
                let OpenLoop { outer, count, tag, line } =
                    self.open.pop().ok_or("this `}` closes no REPEAT block")?;
                let body = mem::replace(&mut self.block, outer);
                self.block.items.push(Item::Repeat { count, tag, body, line });
            } else {
                self.statement(&mut cursor)?;
            }
        }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Result<(), String> {
        self.indentation += 4 * self.open.len() as u64;
        if self.indentation > MAX_SOURCE_BYTES {
            return Err(format!(
                "indenting these loops would take more than {MAX_SOURCE_BYTES} bytes; nest them \
                 less deeply"
            ));
        }
        let name = cursor.take(|c| c.is_ascii_alphanumeric() || c == '_');
        let gate = Gate::named(name).ok_or_else(|| unknown(name))?;
        let (tag, line) = (cursor.tag()?, self.line);
        if gate.name == "REPEAT" {
            let count = cursor.repetitions().ok_or(
                "a loop starts `REPEAT n {` on one line, with a whole number n from 1 to 2^63 - 1",
            )?;
            if self.open.len() == MAX_NESTING {
                return Err(format!("REPEAT blocks may nest at most {MAX_NESTING} deep"));
            }
            self.open.push(OpenLoop { outer: mem::take(&mut self.block), count, tag, line });
            return Ok(());
        }
        let (args, targets) = (cursor.args()?, cursor.targets()?);
        let instruction = Instruction { gate, tag, args, targets, line };
        validate(&instruction).map_err(|problem| format!("{} {problem}", gate.name))?;
        self.block.items.push(Item::Instruction(instruction));
        Ok(())
    }
}

/// The message for a name that is not in the table, which it does not repeat.
fn unknown(name: &str) -> String {
    let hint = match name.to_ascii_uppercase().as_str() {
        "" => return "expected an instruction's name; a comment starts with `#`".into(),
        "OPENQASM" | "INCLUDE" | "QREG" | "CREG" | "QUBIT" | "VERSION" => {
            "; this looks like OpenQASM or cQASM, and a Stim circuit is needed".into()
        }
        "ERROR" | "SHIFT_DETECTORS" | "LOGICAL_OBSERVABLE" => {
            "; this looks like a detector error model, so give the circuit it was made from".into()
        }
        "T" | "T_DAG" | "CCX" | "CCZ" | "TOFFOLI" => "; Stim has only Clifford gates".into(),
        upper if (3..40).contains(&upper.len()) => (GATES.iter().flat_map(Gate::names))
            .map(|known| (strsim::osa_distance(upper, known), known))
            .min()
            .filter(|&(distance, _)| distance <= upper.len() / 3)
            .map_or_else(String::new, |(_, known)| format!("; did you mean {known}?")),
        _ => String::new(),
    };
    format!("unknown instruction{hint}")
}

/// What is left of a line.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    /// Skips spacing, and says whether there was any.
    fn space(&mut self) -> bool {
        !self.take(|c| SPACING.contains(&c)).is_empty()
    }

    fn at_end(&self) -> bool {
        self.0.is_empty() || self.0.starts_with('#')
    }

    fn integer(&mut self, limit: u64) -> Option<u64> {
        self.take(|c| c.is_ascii_digit()).parse().ok().filter(|&value| value < limit)
    }

    fn repetitions(&mut self) -> Option<u64> {
        self.space().then_some(())?;
        let count = self.integer(1 << 63)?;
        self.space();
        (count > 0 && self.eat("{")).then_some(count)
    }

    fn tag(&mut self) -> Result<String, &'static str> {
        let mut tag = String::new();
        if !self.eat("[") {
            return Ok(tag);
        }
        loop {
            tag += self.take(|c| !matches!(c, ']' | '\\' | '\r'));
            if self.eat("]") {
                return Ok(tag);
            }
            if !self.0.starts_with('\\') {
                return Err("a tag needs its closing `]` on the same line");
            }
            let escape = crate::text::TAG_ESCAPES.iter().find(|(_, escape)| self.eat(escape));
            tag.push(escape.ok_or(r"a tag's only escapes are \C, \B, \n and \r")?.0);
        }
    }

    fn args(&mut self) -> Result<Vec<f64>, String> {
        let mut args = Vec::new();
        if !self.eat("(") {
            return Ok(args);
        }
        loop {
            self.space();
            let digits = self.take(|c| c.is_ascii_digit() || ".eE+-".contains(c));
            let value = if digits.is_empty() { Some(0.0) } else { digits.parse::<f64>().ok() };
            self.space();
            let closed = self.eat(")");
            match value {
                Some(value) if value.is_finite() && (closed || self.eat(",")) => args.push(value),
                _ => {
                    let number = args.len() + 1;
                    return Err(format!(
                        "argument {number} must be a finite number followed by `,` or `)`"
                    ));
                }
            }
            if closed {
                return Ok(args);
            }
        }
    }

    fn targets(&mut self) -> Result<Vec<Target>, String> {
        let mut targets = Vec::new();
        loop {
            let apart = self.space() || targets.last() == Some(&Target::Combiner);
            if self.at_end() {
                return Ok(targets);
            }
            let target = match self.0.as_bytes()[0] {
                b'(' | b'[' => Err("write `NAME[tag](arguments)` in that order, with no space"),
                b'{' => Err("only REPEAT opens a block"),
                b'}' => Err("the `}` of a block belongs on the next line"),
                b';' | b',' => Err("only spaces separate targets, and only line ends instructions"),
                next if !apart && next != b'*' => Err("a space must come before it"),
                _ => self.target(),
            };
            let number = targets.len() + 1;
            targets.push(target.map_err(|problem| format!("at target {number}: {problem}"))?);
        }
    }

    fn target(&mut self) -> Result<Target, &'static str> {
        if self.eat("*") {
            return Ok(Target::Combiner);
        }
        if self.eat("rec") {
            let back = self.bracketed("[-").filter(|&back| back > 0);
            return back.map(Target::Record).ok_or("write rec[-k], with k from 1 to 16777215");
        }
        if self.eat("sweep") {
            let bit = self.bracketed("[");
            return bit.map(Target::Sweep).ok_or("write sweep[k], with k from 0 to 16777215");
        }
        let inverted = self.eat("!");
        let pauli = self.0.bytes().next().and_then(Pauli::from_letter);
        self.0 = &self.0[usize::from(pauli.is_some())..];
        if !self.0.starts_with(|c: char| c.is_ascii_digit()) {
            return Err("expected a qubit's number, a Pauli such as X0, rec[-k] or sweep[k]");
        }
        let qubit = self.integer(INDEX_LIMIT).ok_or("qubits are numbered up to 16777215")? as u32;
        Ok(match pauli {
            Some(pauli) => Target::Pauli { pauli, qubit, inverted },
            None => Target::Qubit { qubit, inverted },
        })
    }

    fn bracketed(&mut self, opening: &str) -> Option<u32> {
        self.eat(opening).then_some(())?;
        let index = self.integer(INDEX_LIMIT)?;
        self.eat("]").then_some(index as u32)
    }
}
