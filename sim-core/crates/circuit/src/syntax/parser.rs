//! A cursor over the tokens, with the messages for a token that does not fit.

use super::ast::Name;
use super::lexer::{Kind, Lexer, Token, line_length};
use super::words::is_keyword;
use crate::diagnostic::{Result, bail, excerpt, fault};
use crate::limits::MAX_NESTING;
use crate::{Diagnostic, Language, Span};

pub struct Parser<'a> {
    lexer: Lexer<'a>,
    pub language: Language,
    /// The next token.
    pub token: Token<'a>,
    pub previous: Token<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, language: Language) -> Self {
        let token = Token { kind: Kind::End, text: "", start: 0 };
        let mut parser =
            Self { lexer: Lexer::new(source), language, token, previous: token, depth: 0 };
        parser.advance();
        parser
    }

    /// Takes the next token. Line ends are tokens only in cQASM.
    pub fn advance(&mut self) -> Token<'a> {
        self.previous = self.token;
        loop {
            self.token = self.lexer.token();
            match self.token.kind {
                Kind::Comment => {}
                Kind::Newline if self.language != Language::Cqasm => {}
                _ => return self.previous,
            }
        }
    }

    /// Takes everything from the next token to the end of its line.
    pub fn rest_of_line(&mut self) -> &'a str {
        let rest = &self.lexer.source[self.token.start..];
        self.token.text = &rest[..line_length(rest)];
        self.lexer.position = self.token.span().end;
        self.advance().text
    }

    #[inline]
    pub fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: usize) -> Span {
        Span { start, end: self.previous.span().end }
    }

    pub fn name(&mut self) -> Result<Name<'a>> {
        if self.token.kind != Kind::Name {
            return Err(self.unexpected("a name"));
        }
        let token = self.advance();
        Ok(Name { text: token.text, span: token.span() })
    }

    /// The name in a declaration.
    pub fn new_name(&mut self) -> Result<Name<'a>> {
        let name = self.name()?;
        if is_keyword(name.text, self.language) {
            bail!(
                "syntax",
                name.span,
                "`{}` is a keyword of {}; choose another name",
                name.text,
                self.language
            );
        }
        Ok(name)
    }

    /// Items with commas between them, up to and including `closing`.
    pub fn list<T>(
        &mut self,
        closing: &str,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.at(closing) {
            items.push(item(self)?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(closing)?;
        Ok(items)
    }

    /// Such a list in round brackets, which may be left out.
    pub fn arguments<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat("(") { self.list(")", item) } else { Ok(Vec::new()) }
    }

    /// Parses one level further in.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            bail!(
                "limit",
                self.token.span(),
                "nesting of brackets, operators and blocks is deeper than the limit of {MAX_NESTING}"
            );
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// The error for finding the next token in place of `wanted`.
    #[cold]
    #[expect(clippy::unnecessary_box_returns, reason = "the crate's errors are boxed")]
    pub fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let (token, previous) = (self.token, self.previous);
        if token.kind == Kind::Invalid || token.text == "#" {
            return fault!("syntax", token.span(), "{}", describe_invalid(token.text));
        }
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Newline => "the end of the line".to_owned(),
            _ => format!("`{}`", excerpt(token.text)),
        };
        // What is missing at the end of a line is reported on that line.
        let gap = &self.lexer.source[previous.span().end..token.start];
        let unfinished =
            !matches!(previous.text, "" | ";" | "{" | "}") && previous.kind != Kind::Newline;
        if unfinished
            && (matches!(token.kind, Kind::End | Kind::Newline) || gap.contains(['\n', '\r']))
        {
            return fault!(
                "syntax",
                previous.span(),
                "expected {wanted} after `{}`, found {found}",
                excerpt(previous.text)
            );
        }
        fault!("syntax", token.span(), "expected {wanted}, found {found}")
    }
}

pub fn describe_invalid(text: &str) -> String {
    let first = text.chars().next().unwrap_or_default();
    let hint = match first {
        '/' => return "the comment opened by `/*` is never closed by `*/`".to_owned(),
        '"' | '\'' => return format!("the string `{}` is never closed", excerpt(text.trim_end())),
        '#' => "; a comment starts with `//`",
        '“' | '”' | '‘' | '’' => "; use a straight quote",
        '−' | '–' | '—' => "; use `-`",
        '\0' | '\u{fffd}' => "; save the file as UTF-8",
        _ => "",
    };
    format!("unexpected character `{}` (U+{:04X}){hint}", first.escape_debug(), u32::from(first))
}
