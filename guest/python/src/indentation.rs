//! Python refuses indentation whose meaning depends on the width of a tab. The parser lets some of it pass.

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::{Ranged, TextSize};

/// The first statement that is indented in one way where a tab is eight wide, and in another where it is one wide.
pub fn first_ambiguous(tokens: &Tokens, text: &str) -> Option<TextSize> {
    memchr::memchr(b'\t', text.as_bytes())?;
    let (mut open, mut line_start) = (Vec::new(), Some(0));
    for token in tokens.iter() {
        match token.kind() {
            TokenKind::Newline => line_start = Some(token.end().to_usize()),
            TokenKind::NonLogicalNewline => line_start = line_start.map(|_| token.end().to_usize()),
            TokenKind::Comment | TokenKind::Indent | TokenKind::Dedent => {}
            _ => {
                let Some(start) = line_start.take() else { continue };
                let (wide, narrow) = columns(text.get(start..token.start().to_usize())?)?;
                let mut has_closed = false;
                while open.pop_if(|(outer, _)| *outer > wide).is_some() {
                    has_closed = true;
                }
                let outer = open.last().copied().unwrap_or((0, 0));
                if !has_closed && wide > outer.0 && narrow > outer.1 {
                    open.push((wide, narrow));
                } else if (wide, narrow) != outer {
                    return Some(token.start());
                }
            }
        }
    }
    None
}

/// Nothing where a backslash continues the indentation.
fn columns(indentation: &str) -> Option<(usize, usize)> {
    indentation.bytes().try_fold((0, 0), |(wide, narrow), byte| match byte {
        b' ' => Some((wide + 1, narrow + 1)),
        b'\t' => Some((wide / 8 * 8 + 8, narrow + 1)),
        b'\x0c' => Some((0, 0)),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use crate::{Module, Unparsed};

    #[test]
    fn tabs_and_spaces_may_mix_only_where_a_tabs_width_does_not_matter() {
        for source in ["if a:\n\tif b:\n    c\n", "if a:\n    b\n   \tc\n", "if a:\n \tb\n  c\n"] {
            let parsed = Module::parse(source.as_bytes());
            assert!(matches!(parsed, Err(Unparsed::Syntax { line: 3, .. })), "{source:?}");
        }
        let sound = "if a:\n\tif b:\n\t  c = (1,\n  2)\n    # note\n \n\td = '''\n  x''' \\\n 'y'\nif e:\n  f\n\x0cg\n\t";
        assert!(Module::parse(sound.as_bytes()).is_ok());
    }
}
