//! A string or bytes literal as its characters, each with the source that spells it, so that an edit can be narrow.

use std::ops::Range;

use ruff_python_ast::{Expr, FStringPart, InterpolatedStringElement};
use ruff_text_size::{Ranged, TextRange, TextSize};

/// Stands for a character that is written as an escape, and means only itself in a pattern.
const ESCAPED: char = '\u{fffd}';

/// Stands for a field that is filled in later. It is never edited.
pub const FIELD: char = '\u{fffc}';

/// How a string marks its fields.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fields {
    #[default]
    None,
    Percent,
    Braces,
}

impl Fields {
    /// If `source` begins with a field or a doubled mark: its character, and how many bytes spell it.
    fn read(self, source: &str) -> Option<(Option<char>, usize)> {
        let through = |end: Option<usize>| Some((Some(FIELD), end.map_or(source.len(), |end| end + 1)));
        match (self, source.as_bytes()) {
            (Self::Percent, [b'%', b'%', ..]) | (Self::Braces, [b'{', b'{', ..] | [b'}', b'}', ..]) => {
                Some((source.chars().next(), 2))
            }
            (Self::Percent, [b'%', rest @ ..]) => {
                let name = if rest.starts_with(b"(") { source.find(')').unwrap_or(source.len()) } else { 0 };
                through(source[name..].find(|it: char| it.is_ascii_alphabetic()).map(|end| name + end))
            }
            (Self::Braces, [b'{' | b'}', ..]) => through(source.find('}')),
            _ => None,
        }
    }
}

pub struct Literal<'a> {
    text: &'a str,
    pub characters: Vec<char>,
    /// Of each character: where it is written, and in which of the parts.
    places: Vec<(TextRange, usize)>,
    /// What lies between each pair of quotes, or each element of an f-string; whether it is raw; and its fields.
    parts: Vec<(TextRange, bool, Fields)>,
}

impl<'a> Literal<'a> {
    pub fn of(expression: &Expr, text: &'a str, fields: Fields) -> Option<Self> {
        let parts: Vec<_> = match expression {
            Expr::StringLiteral(it) => {
                it.value.iter().map(|it| (it.content_range(), it.flags.prefix().is_raw(), fields)).collect()
            }
            Expr::BytesLiteral(it) => {
                it.value.iter().map(|it| (it.content_range(), it.flags.prefix().is_raw(), fields)).collect()
            }
            Expr::FString(it) => {
                let pieces = |part: &FStringPart| match part {
                    FStringPart::Literal(it) => {
                        vec![(it.content_range(), it.flags.prefix().is_raw(), Fields::None)]
                    }
                    FStringPart::FString(it) => {
                        // The first brace of a field is enough to stand for it, whatever it holds.
                        let range = |it: &InterpolatedStringElement| match it.as_literal() {
                            Some(it) => it.range,
                            None => TextRange::at(it.start(), 1.into()),
                        };
                        let is_raw = it.flags.prefix().is_raw();
                        it.elements.iter().map(|it| (range(it), is_raw, Fields::Braces)).collect()
                    }
                };
                it.value.iter().flat_map(pieces).collect()
            }
            _ => return None,
        };
        let (mut characters, mut places) = (Vec::new(), Vec::new());
        for (index, &(range, is_raw, fields)) in parts.iter().enumerate() {
            let mut at = range.start();
            while let Some(first) = text[TextRange::new(at, range.end())].chars().next() {
                let rest = &text[TextRange::new(at, range.end())];
                let (character, len) = match first {
                    '\\' if !is_raw => unescape(rest),
                    _ => fields.read(rest).unwrap_or((Some(first), first.len_utf8())),
                };
                let place = TextRange::at(at, TextSize::new(len as u32));
                characters.extend(character);
                places.extend(character.map(|_| (place, index)));
                at = place.end();
            }
        }
        Some(Self { text, characters, places, parts })
    }

    /// The source that puts `new` in the place of some characters. Nothing if they span two parts or two lines, or
    /// hold a field.
    pub fn rewrite(&self, at: Range<usize>, new: &str) -> Option<(TextRange, String)> {
        let (&(first, part), &(last, last_part)) = (self.places.get(at.start)?, self.places.get(at.end - 1)?);
        let range = first.cover(last);
        let new = if self.parts[part].1 { new.to_owned() } else { new.replace('\\', r"\\") };
        let new = if self.parts[part].2 == Fields::Braces {
            new.replace('{', "{{").replace('}', "}}")
        } else {
            new
        };
        (part == last_part && !self.characters[at].contains(&FIELD) && !self.text[range].contains('\n'))
            .then_some((range, new))
    }

    /// It loses its last character, since a string is often a set of them. One of three words or more is taken
    /// for a message, and left alone.
    pub fn changed(&self) -> Option<(TextRange, String)> {
        let is_word = |it: &&[char]| it.first().is_some_and(|first| first.is_alphabetic());
        let len = self.characters.len();
        match self.characters[..] {
            _ if self.characters.split(|it| *it == ' ').filter(is_word).count() >= 3 => None,
            [only] => self.rewrite(0..1, if only == 'X' { "Y" } else { "X" }),
            [.., before, last] if ![before, last].iter().any(|it| "\\'\"".contains(*it)) => {
                self.rewrite(len - 1..len, "")
            }
            _ => Some((TextRange::empty(self.parts.first()?.0.start()), "X".into())),
        }
    }
}

/// The character that `source` begins with, and how many bytes spell it. A backslash that begins no escape is itself.
fn unescape(source: &str) -> (Option<char>, usize) {
    let digits = |from: usize, most, radix| {
        source[from..].chars().take(most).take_while(|it| it.is_digit(radix)).count() + from
    };
    match source[1..].chars().next() {
        Some('\n') => (None, 2),
        Some(same @ ('\\' | '\'' | '"')) => (Some(same), 2),
        Some('n') => (Some('\n'), 2),
        Some('a' | 'b' | 'f' | 'r' | 't' | 'v') => (Some(ESCAPED), 2),
        Some('0'..='7') => (Some(ESCAPED), digits(1, 3, 8)),
        Some('x') => (Some(ESCAPED), digits(2, 2, 16)),
        Some('u') => (Some(ESCAPED), digits(2, 4, 16)),
        Some('U') => (Some(ESCAPED), digits(2, 8, 16)),
        Some('N') if let Some(end) = source.find('}') => (Some(ESCAPED), end + 1),
        _ => (Some('\\'), 1),
    }
}
