//! Printing a circuit as stim does, with its six significant digits or with all of them.

use std::fmt::{self, Display, Formatter, Write};

use crate::{Action, Circuit, Instruction, Item, Target};

pub(crate) const TAG_ESCAPES: [(char, &str); 4] =
    [(']', r"\C"), ('\\', r"\B"), ('\n', r"\n"), ('\r', r"\r")];

/// The precision of C's `%g`.
const DIGITS: usize = 6;

impl Circuit {
    /// The text of `str(stim.Circuit)`, which rounds fractional arguments to 6 significant digits.
    pub fn canonical_text(&self) -> String {
        Block { circuit: self, depth: 0, exact: false }.to_string()
    }

    /// The canonical text, except that no argument loses a digit.
    pub fn exact_text(&self) -> String {
        Block { circuit: self, depth: 0, exact: true }.to_string()
    }
}

struct Block<'a> {
    circuit: &'a Circuit,
    depth: usize,
    exact: bool,
}

impl Display for Block<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let indent = "    ".repeat(self.depth);
        for (index, line) in self.circuit.items.chunk_by(fuse).enumerate() {
            write!(out, "{}{indent}", if index == 0 { "" } else { "\n" })?;
            match &line[0] {
                Item::Instruction(first) => self.write_head(out, first)?,
                Item::Repeat { count, tag, body, .. } => {
                    let body = Block { circuit: body, depth: self.depth + 1, ..*self };
                    write!(out, "REPEAT{} {count} {{\n{body}\n{indent}}}", Tag(tag))?;
                }
            }
            for item in line {
                if let Item::Instruction(instruction) = item {
                    write_targets(out, &instruction.targets)?;
                }
            }
        }
        Ok(())
    }
}

impl Block<'_> {
    fn write_head(&self, out: &mut Formatter<'_>, instruction: &Instruction) -> fmt::Result {
        write!(out, "{}{}", instruction.gate.name, Tag(&instruction.tag))?;
        for (index, &arg) in instruction.args.iter().enumerate() {
            write!(out, "{}{}", if index == 0 { "(" } else { ", " }, number(arg, self.exact))?;
        }
        if instruction.args.is_empty() { Ok(()) } else { out.write_char(')') }
    }
}

/// Whether two neighbours share a line.
pub(crate) fn fuse(a: &Item, b: &Item) -> bool {
    let (Item::Instruction(a), Item::Instruction(b)) = (a, b) else { return false };
    let stands_alone = match a.gate.action {
        Action::Detector | Action::Observable | Action::Correlated | Action::ElseCorrelated => true,
        _ => matches!(a.gate.name, "TICK" | "QUBIT_COORDS" | "SHIFT_COORDS"),
    };
    !stands_alone && a.gate == b.gate && a.tag == b.tag && a.args == b.args
}

fn write_targets(out: &mut Formatter<'_>, targets: &[Target]) -> fmt::Result {
    let bang = |inverted| if inverted { "!" } else { "" };
    let mut joined = false;
    for &target in targets {
        let space = if joined { "" } else { " " };
        match target {
            Target::Qubit { qubit, inverted } => write!(out, " {}{qubit}", bang(inverted)),
            Target::Pauli { pauli, qubit, inverted } => {
                write!(out, "{space}{}{pauli:?}{qubit}", bang(inverted))
            }
            Target::Record(back) => write!(out, " rec[-{back}]"),
            Target::Sweep(bit) => write!(out, " sweep[{bit}]"),
            Target::Combiner => out.write_char('*'),
        }?;
        joined = target == Target::Combiner;
    }
    Ok(())
}

struct Tag<'a>(&'a str);

impl Display for Tag<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        out.write_char('[')?;
        for c in self.0.chars() {
            match TAG_ESCAPES.iter().find(|(plain, _)| *plain == c) {
                Some((_, escape)) => out.write_str(escape),
                None => out.write_char(c),
            }?;
        }
        out.write_char(']')
    }
}

/// An integer if it is one within `i64`; else C's `%g`, with more digits if `exact` needs them.
fn number(value: f64, exact: bool) -> String {
    if value.fract() == 0.0 && value.abs() < i64::MAX as f64 {
        return (value as i64).to_string();
    }
    let mut scientific = format!("{value:.*e}", DIGITS - 1);
    if exact && scientific.parse() != Ok(value) {
        scientific = format!("{value:e}");
    }
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if (-4..DIGITS as i32).contains(&exponent) {
        return scientific.parse().unwrap_or(value).to_string();
    }
    format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.'))
}
