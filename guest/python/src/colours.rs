//! The parts of Python source that an editor would colour.

use std::ops::Range;

use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    Keyword,
    String,
    Number,
    Comment,
    /// The name after `def` or `class`.
    Defined,
}

/// In order, and none overlaps another.
pub fn of(text: &str) -> Vec<(Range<usize>, Colour)> {
    let Ok(parsed) = ruff_python_parser::parse_module(text) else { return Vec::new() };
    let mut before = TokenKind::Newline;
    let coloured = parsed.tokens().iter().filter_map(|token| {
        let defines =
            matches!(std::mem::replace(&mut before, token.kind()), TokenKind::Def | TokenKind::Class);
        let colour = match token.kind() {
            _ if defines => Colour::Defined,
            TokenKind::String
            | TokenKind::FStringStart
            | TokenKind::FStringMiddle
            | TokenKind::FStringEnd => Colour::String,
            TokenKind::Int | TokenKind::Float | TokenKind::Complex => Colour::Number,
            TokenKind::Comment => Colour::Comment,
            kind if kind.is_keyword() => Colour::Keyword,
            _ => return None,
        };
        Some((token.range().into(), colour))
    });
    coloured.collect()
}
