//! Token classes for an editor.

use crate::syntax::lexer::{Kind, Lexer};
use crate::syntax::words::{constant, is_keyword};
use crate::{Gate, Language, Span, detect};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenClass {
    Keyword,
    Gate,
    Number,
    Text,
    Comment,
    Name,
    Symbol,
}

/// Every token of any text, in order. Only white space lies between them.
pub fn highlight(source: &str) -> Vec<(Span, TokenClass)> {
    let language = detect(source);
    let mut defined = rustc_hash::FxHashSet::default();
    let (mut classes, mut previous) = (Vec::new(), ";");
    for token in Lexer::new(source).tokens() {
        let text = token.text;
        // A register may share a gate's name, so a gate is one only where a call can start.
        let may_be_gate = matches!(
            previous,
            ";" | "{" | "}" | ")" | "]" | "@" | "." | "else" | "gate" | "opaque"
        );
        if matches!(previous, "gate" | "opaque") {
            defined.insert(text);
        }
        let is_gate = || match language {
            Language::Cqasm => crate::cqasm::gate_names().any(|name| name == text),
            _ => Gate::named(text).is_some() || defined.contains(text),
        };
        let class = match token.kind {
            Kind::Name if is_keyword(text, language) => TokenClass::Keyword,
            Kind::Name if may_be_gate && is_gate() => TokenClass::Gate,
            Kind::Name if constant(text, language).is_some() => TokenClass::Number,
            Kind::Name | Kind::Physical => TokenClass::Name,
            Kind::Number => TokenClass::Number,
            Kind::Text | Kind::Invalid if text.starts_with(['"', '\'']) => TokenClass::Text,
            Kind::Comment | Kind::Invalid if text.starts_with('/') => TokenClass::Comment,
            Kind::Newline => {
                previous = ";";
                continue;
            }
            _ => TokenClass::Symbol,
        };
        if class != TokenClass::Comment {
            previous = text;
        }
        classes.push((token.span(), class));
    }
    classes
}
