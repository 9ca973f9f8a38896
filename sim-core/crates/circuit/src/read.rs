//! Reading a program in any of the three languages.

use crate::diagnostic::{Result, bail};
use crate::limits::MAX_SOURCE_BYTES;
use crate::lower::Lowering;
use crate::syntax::Parser;
use crate::syntax::lexer::{Kind, Lexer, Token};
use crate::syntax::words::is_keyword;
use crate::{Circuit, Diagnostic, Language, Span, cqasm};

#[derive(Clone, Debug)]
pub struct Parsed {
    pub circuit: Circuit,
    pub language: Language,
    pub warnings: Vec<Diagnostic>,
}

/// Reads a program, telling its language by its content.
pub fn read(source: &str) -> std::result::Result<Parsed, Diagnostic> {
    read_as(source, detect(source))
}

pub fn read_as(source: &str, language: Language) -> std::result::Result<Parsed, Diagnostic> {
    lower(source, language).map_err(|fault| *fault)
}

fn lower(source: &str, language: Language) -> Result<Parsed> {
    if source.len() > MAX_SOURCE_BYTES {
        bail!(
            "limit",
            Span::default(),
            "the source has {} bytes, more than the limit of {MAX_SOURCE_BYTES}",
            source.len()
        );
    }
    if significant_tokens(source).next().is_none() {
        bail!(
            "empty",
            Span::default(),
            "the program is empty; start it with `OPENQASM 3.0;`, `OPENQASM 2.0;` or `version 3.0`"
        );
    }
    let mut parser = Parser::new(source, language);
    let mut lowering = Lowering::new(source, language);
    if language == Language::Cqasm {
        cqasm::read(&mut parser, &mut lowering)?;
    } else {
        // Only a file that calls itself version 2 must include its gates: Braket has no include.
        lowering.has_library = !parser.qasm_header()? || language == Language::Qasm3;
        while parser.token.kind != Kind::End {
            lowering.top_level(&parser.statement()?)?;
        }
    }
    Ok(lowering.finish())
}

/// The language that the version line names or, without one, that the statements look like.
pub fn detect(source: &str) -> Language {
    let source = &source[..source.floor_char_boundary(MAX_SOURCE_BYTES)];
    let mut texts = significant_tokens(source).map(|token| token.text);
    match [texts.next(), texts.next()].map(Option::unwrap_or_default) {
        [word, _] if word.eq_ignore_ascii_case("version") => Language::Cqasm,
        [word, version] if word.eq_ignore_ascii_case("OPENQASM") => {
            if version.starts_with('2') {
                Language::Qasm2
            } else {
                Language::Qasm3
            }
        }
        _ => guess(source),
    }
}

fn guess(source: &str) -> Language {
    let (mut openqasm, mut version_2, mut version_3, mut cqasm) = (false, false, false, false);
    let mut previous = ";";
    for Token { kind, text, .. } in significant_tokens(source) {
        let starts_statement = matches!(previous, ";" | "{" | "}");
        match text {
            "\"stdgates.inc\"" => return Language::Qasm3,
            "qreg" | "creg" | "opaque" | "\"qelib1.inc\"" => (openqasm, version_2) = (true, true),
            "include" | "gate" | "OPENQASM" | "->" | "{" => openqasm = true,
            "=" | "@" | "**" => version_3 = true,
            "version" => cqasm = true,
            // Qiskit's version 2 has a gate of this name.
            "delay" => {}
            _ if kind == Kind::Physical => version_3 = true,
            _ if starts_statement => {
                version_3 |=
                    is_keyword(text, Language::Qasm3) && !is_keyword(text, Language::Qasm2);
                cqasm |= text != "U" && cqasm::gate_names().any(|name| name == text);
            }
            _ => {}
        }
        previous = text;
    }
    if !openqasm && (cqasm || !source.contains(';')) {
        Language::Cqasm
    } else if version_2 && !version_3 {
        Language::Qasm2
    } else {
        Language::Qasm3
    }
}

/// The tokens that say something, from the first statement on.
fn significant_tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let tokens = Lexer::new(source)
        .tokens()
        .filter(|token| !matches!(token.kind, Kind::Comment | Kind::Newline));
    tokens.skip_while(|token| token.text == ";")
}
