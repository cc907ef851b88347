//! The characters on which validators go wrong, and the kinds into which all characters fall.

use probate_protocol::subject::Value;

use super::input::{children, text_of};

/// The likeliest come first.
#[rustfmt::skip]
pub const AWKWARD: [char; 64] = [
    '\n', ' ', '\0', '\t', '\r', '_', '-', '+', '.', '0', 'é', '\u{663}', '²', '\u{a0}', '\u{200b}', '\u{1f600}',
    '\u{b}', '\u{c}', '\u{1b}', '\u{1c}', '\u{1f}', '\u{7f}', '\u{80}', '\u{85}', '\u{ad}', 'ª', 'µ', '½', 'ß', 'ÿ',
    'İ', 'ı', 'ŉ', 'ſ', 'ǅ', '\u{301}', 'Σ', 'ς', 'а', 'א', '\u{969}', '\u{1680}', 'ẞ', '\u{200d}', '\u{2028}', '\u{202e}',
    '\u{2100}', '\u{212a}', 'Ⅷ', '\u{2212}', '①', '\u{3000}', '。', '一', 'ﬁ', '\u{feff}', '\u{ff0f}', '３', 'Ａ', 'ａ',
    '\u{fffd}', '\u{ffff}', '\u{1d7d8}', '\u{10ffff}',
];

/// Characters that `\d`, `int`, `isdigit`, a change of case or a normalisation may take for `c`.
pub fn lookalikes(c: char) -> Vec<char> {
    let shifted = |to: u32, from: char| char::from_u32(to + c as u32 - from as u32);
    let mut all: Vec<char> = match c {
        '0'..='9' => {
            let raised = "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(c as usize - '0' as usize);
            [shifted(0x660, '0'), raised, shifted(0x1d7d8, '0')].into_iter().flatten().collect()
        }
        'k' | 'K' => vec!['\u{212a}'],
        's' | 'S' => vec!['ſ', 'ß'],
        'i' | 'I' => vec!['ı', 'İ'],
        'f' | 'F' => vec!['ﬀ'],
        'a' | 'A' => vec!['а', 'ª'],
        'e' | 'E' => vec!['é'],
        ' ' => vec!['\t', '\n', '\u{a0}', '\u{1f}'],
        '-' => vec!['\u{2212}', '\u{2010}', '_'],
        '.' => vec!['。', ',', 'x'],
        '/' => vec!['\\'],
        _ => Vec::new(),
    };
    all.extend(c.is_ascii_alphabetic().then(|| char::from(c as u8 ^ 0x20)));
    all.extend(c.is_ascii_graphic().then(|| shifted(0xff01, '!')).flatten());
    all
}

/// In words that follow "with". The last two are of values that have no characters.
const KINDS: [&str; 19] = [
    "a lower-case letter",
    "an upper-case letter",
    "a digit",
    "a space",
    "a line break",
    "a control character",
    "a hyphen",
    "an underscore",
    "a dot",
    "a slash",
    "a quote or a bracket",
    "other punctuation",
    "a byte beyond ASCII",
    "a digit beyond ASCII",
    "a space, a mark or an invisible character beyond ASCII",
    "a letter beyond ASCII",
    "a symbol beyond ASCII",
    "NaN",
    "nothing in it",
];

/// A set of kinds, with a bit for each.
pub type Kinds = u32;

fn kind(c: char, is_byte: bool) -> Kinds {
    1 << match c {
        'a'..='z' => 0,
        'A'..='Z' => 1,
        '0'..='9' => 2,
        ' ' => 3,
        '\n' | '\r' => 4,
        '\0'..='\u{1f}' | '\u{7f}' => 5,
        '-' => 6,
        '_' => 7,
        '.' => 8,
        '/' | '\\' => 9,
        '"' | '\'' | '`' | '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' => 10,
        _ if c.is_ascii() => 11,
        _ if is_byte => 12,
        _ if c.is_numeric() => 13,
        '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {
            14
        }
        _ if c.is_whitespace() || c.is_control() => 14,
        _ if c.is_alphabetic() => 15,
        _ => 16,
    }
}

pub fn kinds(input: &[Value]) -> Kinds {
    fn within(value: &Value) -> Kinds {
        match value {
            Value::Str(text) => text.chars().fold(0, |all, c| all | kind(c, false)),
            Value::Bytes(_) => text_of(value).into_iter().flatten().fold(0, |all, c| all | kind(c, true)),
            Value::Float(number) => Kinds::from(number.0.is_nan()) << 17,
            _ => children(value).fold(0, |all, child| all | within(child)),
        }
    }
    let is_empty = |it: &Value| matches!(it, Value::Str(text) | Value::Bytes(text) if text.is_empty());
    input.iter().fold(0, |all, it| all | within(it) | Kinds::from(is_empty(it)) << 18)
}

pub fn named(kinds: Kinds) -> String {
    let names = KINDS.iter().enumerate().filter(|(bit, _)| kinds >> bit & 1 == 1).map(|(_, name)| *name);
    names.collect::<Vec<_>>().join(" and ")
}
