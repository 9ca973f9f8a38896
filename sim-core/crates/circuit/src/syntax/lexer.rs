//! Tokens. The lexer never fails: what it does not know becomes an `Invalid` token.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// `$3`.
    Physical,
    /// With any prefix, exponent and unit.
    Number,
    /// With its quotes.
    Text,
    Symbol,
    Comment,
    Newline,
    /// A stray character, or a comment or string that is never closed.
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(self) -> Span {
        Span { start: self.start, end: self.start + self.text.len() }
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    pub source: &'a str,
    pub position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, position: 0 }
    }

    /// Every token before the end.
    pub fn tokens(mut self) -> impl Iterator<Item = Token<'a>> {
        std::iter::repeat_with(move || self.token()).take_while(|token| token.kind != Kind::End)
    }

    #[inline]
    pub fn token(&mut self) -> Token<'a> {
        loop {
            let start = self.position;
            let (kind, length) = match self.source.as_bytes()[start..] {
                [b' ' | b'\t', ..] => (None, 1),
                [] => (Some(Kind::End), 0),
                [b'\n' | b'\r', ..] => (Some(Kind::Newline), 1),
                [b';' | b',' | b'[' | b']' | b'(' | b')' | b'{' | b'}', ..] => {
                    (Some(Kind::Symbol), 1)
                }
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                    (Some(Kind::Name), word_length(&self.source[start..]))
                }
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                    (Some(Kind::Number), number_length(&self.source[start..]))
                }
                _ => other_token(&self.source[start..]),
            };
            self.position += length;
            if let Some(kind) = kind {
                return Token { kind, text: &self.source[start..self.position], start };
            }
        }
    }
}

pub fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The kind and length of a rarer token. Spaces have no kind.
fn other_token(rest: &str) -> (Option<Kind>, usize) {
    let closed = |kind, opening: usize, closing: &str, within: usize| match rest[opening..within]
        .find(closing)
    {
        Some(inside) => (kind, opening + inside + closing.len()),
        None => (Kind::Invalid, within),
    };
    let (kind, length) = match rest.as_bytes() {
        [b'/', b'/', ..] => (Kind::Comment, line_length(rest)),
        [b'/', b'*', ..] => closed(Kind::Comment, 2, "*/", rest.len()),
        [b'\'', b'\'', b'\'', ..] => closed(Kind::Text, 3, "'''", rest.len()),
        [quote @ (b'"' | b'\''), ..] => {
            let stop = rest[1..].find([char::from(*quote), '\n', '\r']);
            closed(Kind::Text, 1, &rest[..1], stop.map_or(rest.len(), |at| at + 2))
        }
        [b'$', b'0'..=b'9', ..] => (Kind::Physical, 1 + word_length(&rest[1..])),
        [b'*', b'*', b'=', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => {
            (Kind::Symbol, 3)
        }
        [a @ (b'*' | b'+' | b'<' | b'>' | b'&' | b'|' | b'^'), b, ..] if a == b => {
            (Kind::Symbol, 2)
        }
        [b'-', b'>', ..] => (Kind::Symbol, 2),
        [a, b'=', ..] if b"+-*/%&|^<>=!".contains(a) => (Kind::Symbol, 2),
        [a, ..] if b"+-*/%&|^<>=!~?:.@#".contains(a) => (Kind::Symbol, 1),
        _ => match rest.chars().next().unwrap_or_default() {
            c if c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}') => {
                return (None, c.len_utf8());
            }
            c if c.is_alphabetic() => (Kind::Name, word_length(rest)),
            c => (Kind::Invalid, c.len_utf8()),
        },
    };
    (Some(kind), length)
}

#[inline]
fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

#[inline]
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits = |from: usize| {
        from + bytes[from..].iter().take_while(|b| b.is_ascii_digit() || **b == b'_').count()
    };
    let mut end = digits(0);
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
        end += 2;
    }
    end + word_length(&text[end..])
}
