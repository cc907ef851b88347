//! Tells comments and strings from code. It is no parser: what it does not know counts as code.

use std::ops::Range;

use crate::command::file_name;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    /// Go, Java, C and their like.
    Braces,
    /// A line that starts with `#` is a comment.
    Hashes,
    Markup,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Comment,
    /// A Python string that is a statement.
    Docstring,
    Text,
}

pub fn extension(path: &str) -> &str {
    file_name(path).trim_start_matches('.').rsplit_once('.').map_or("", |(_, end)| end)
}

impl Language {
    pub fn of(path: &str) -> Self {
        match extension(path) {
            "rs" => Self::Rust,
            "py" | "pyi" | "pyx" => Self::Python,
            "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx" => Self::JavaScript,
            "go" | "java" | "kt" | "scala" | "groovy" | "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "proto" => {
                Self::Braces
            }
            "sh" | "bash" | "rb" | "pl" | "toml" | "yaml" | "yml" | "ini" | "cfg" | "properties" => {
                Self::Hashes
            }
            "xml" | "html" | "svg" | "vue" | "svelte" => Self::Markup,
            _ => Self::Other,
        }
    }

    pub fn is_program(self) -> bool {
        matches!(self, Self::Rust | Self::Python | Self::JavaScript | Self::Braces)
    }
}

/// The comments and the strings, in order.
pub fn spans(text: &str, language: Language) -> Vec<(Span, Range<usize>)> {
    let (bytes, mut found) = (text.as_bytes(), Vec::new());
    // `last` is the latest byte of code, and `is_first` says that its line has had none.
    let (mut at, mut depth, mut last, mut is_first) = (0, 0usize, b';', true);
    while let Some(&byte) = bytes.get(at) {
        let Some((mut span, length)) = span_at(&bytes[at..], &bytes[..at], last, is_first, language) else {
            depth = (depth + usize::from(b"([{".contains(&byte)))
                .saturating_sub(usize::from(b")]}".contains(&byte)));
            is_first = byte == b'\n' && last != b'\\' || is_first && byte.is_ascii_whitespace();
            last = if byte.is_ascii_whitespace() { last } else { byte };
            at += 1;
            continue;
        };
        let end = bytes.len().min(at + length);
        let is_last =
            || bytes[end..].iter().find(|it| !b" \t\r".contains(it)).is_none_or(|it| b"\n#".contains(it));
        if span == Span::Text {
            span = if language == Language::Python && is_first && depth == 0 && is_last() {
                Span::Docstring
            } else {
                span
            };
            (last, is_first) = (b'"', false);
        }
        found.push((span, at..end));
        at = end;
    }
    found
}

fn span_at(
    rest: &[u8],
    before: &[u8],
    last: u8,
    is_first: bool,
    language: Language,
) -> Option<(Span, usize)> {
    use Language::*;
    let through = |from: usize, end: &[u8]| {
        memchr::memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
    };
    let line = || memchr::memchr(b'\n', rest).unwrap_or(rest.len());
    let starts_word = || before.last().is_none_or(|it| !it.is_ascii_alphanumeric() && *it != b'_');
    Some(match (language, rest) {
        (Python | Hashes, [b'#', b'!', ..]) if before.is_empty() => return None,
        (Python, [b'#', ..]) => (Span::Comment, line()),
        (Hashes, [b'#', ..]) if is_first => (Span::Comment, line()),
        (Markup, [b'<', b'!', b'-', b'-', ..]) => (Span::Comment, through(4, b"-->")),
        (Hashes | Markup | Other, _) => return None,
        (Braces, [b'/', b'/', b'g', b'o', b':', ..]) => (Span::Text, line()),
        (JavaScript, [b'/', b'/', ..]) if before.ends_with(b":") => return None,
        (Rust | JavaScript | Braces, [b'/', b'/', ..]) => (Span::Comment, line()),
        (Rust, [b'/', b'*', ..]) => (Span::Comment, nested_comment(rest)),
        (JavaScript | Braces, [b'/', b'*', ..]) => (Span::Comment, through(2, b"*/")),
        (JavaScript, [b'/', ..]) if b"(,=:[!&|?{};".contains(&last) => (Span::Text, pattern(&rest[..line()])),
        (Rust, [b'r', b'"' | b'#', ..]) if starts_word() || before.ends_with(b"b") => {
            let hashes = rest[1..].iter().take_while(|it| **it == b'#').count();
            (rest.get(1 + hashes) == Some(&b'"')).then_some(())?;
            (Span::Text, through(2 + hashes, &[b"\"", &rest[1..=hashes]].concat()))
        }
        (Rust, [b'\'', b'\\', _, ..]) => (Span::Text, through(3, b"'")),
        (Rust, [b'\'', _, b'\'', ..]) => (Span::Text, 3),
        (Rust, [b'\'', ..]) => return None,
        (Python, [b'r', b'"' | b'\'', ..]) if starts_word() => {
            (Span::Text, 1 + span_at(&rest[1..], before, last, is_first, language)?.1)
        }
        (Python | Braces, [b'"', b'"', b'"', ..]) | (Python, [b'\'', b'\'', b'\'', ..]) => {
            (Span::Text, quoted(rest, 3, true))
        }
        (Braces, [b'`', ..]) => (Span::Text, through(1, b"`")),
        (JavaScript, [b'`', ..]) | (Rust, [b'"', ..]) => (Span::Text, quoted(rest, 1, true)),
        (_, [b'"' | b'\'', ..]) => (Span::Text, quoted(rest, 1, false)),
        _ => return None,
    })
}

fn quoted(rest: &[u8], quotes: usize, spans_lines: bool) -> usize {
    let mut at = quotes;
    while let Some(&byte) = rest.get(at).filter(|byte| spans_lines || **byte != b'\n') {
        if rest[at..].starts_with(&rest[..quotes]) {
            return at + quotes;
        }
        at += 1 + usize::from(byte == b'\\');
    }
    at
}

fn nested_comment(rest: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < rest.len() {
        let step = i32::from(rest[at..].starts_with(b"/*")) - i32::from(rest[at..].starts_with(b"*/"));
        (at, depth) = (at + 1 + usize::from(step != 0), depth + step);
    }
    at
}

/// A regular expression, within its line.
fn pattern(line: &[u8]) -> usize {
    let (mut at, mut in_class) = (1, false);
    while let Some(&byte) = line.get(at).filter(|byte| in_class || **byte != b'/') {
        in_class = byte == b'[' || in_class && byte != b']';
        at += 1 + usize::from(byte == b'\\');
    }
    line.len().min(at + 1)
}

/// `text` with spaces for its comments, and each byte of its strings as `in_text` gives it. Every line stays.
pub fn masked(text: &str, language: Language, in_text: impl Fn(u8) -> u8) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for (span, range) in spans(text, language) {
        for byte in bytes[range].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = if span == Span::Text { in_text(*byte) } else { b' ' };
        }
    }
    bytes
}

/// What each line means: empty for a blank one or a comment, and without such spacing as changes nothing.
pub fn meanings(text: &str, language: Language) -> Vec<Vec<u8>> {
    let mut bytes =
        masked(text, language, |byte| if byte == b' ' || byte == b'\t' { byte + 0x80 } else { byte });
    let mut in_text = vec![false; bytes.len()];
    spans(text, language)
        .into_iter()
        .filter(|it| it.0 == Span::Text)
        .for_each(|(_, range)| in_text[range].fill(true));
    let mut at = 0;
    let meaning = |line: &mut [u8]| {
        at += line.len();
        let kept = line.trim_ascii_end();
        let indentation = match language {
            Language::Python => kept.len() - kept.trim_ascii_start().len(),
            _ if language.is_program() => 0,
            _ => kept.len(),
        };
        let rest = kept[indentation..].iter().filter(|byte| !byte.is_ascii_whitespace());
        // A line break in a string is part of it.
        kept[..indentation].iter().chain(rest).copied().chain(in_text[at - 1].then_some(b'$')).collect()
    };
    bytes.split_inclusive_mut(|byte| *byte == b'\n').map(meaning).collect()
}

pub fn meaning(text: &str, language: Language) -> Vec<u8> {
    meanings(text, language).concat()
}

/// Whether `word` stands in `text`, and not as a part of a longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_name = |it: char| it.is_alphanumeric() || it == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_name) && !text[at + word.len()..].starts_with(is_name))
}

#[cfg(test)]
mod tests {
    use super::{Language, meaning};

    #[test]
    fn only_comments_and_spacing_mean_nothing() {
        for (name, before, after, is_same) in [
            (
                "a.py",
                "def f():\n    '''a'''\n    return 1 # b\n",
                "def f():\n    r'''c\n    d'''\n\n    return 1\n",
                true,
            ),
            ("a.py", "x = '''\n# a\n'''\n", "x = '''\n# b\n'''\n", false),
            ("a.py", "x = '''\n'''\n", "x = '''\n\n'''\n", false),
            ("a.py", "f(\n 'a'\n)\n", "f(\n 'b'\n)\n", false),
            ("a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n", false),
            ("a.js", "x = /[/*]/; a\n", "x = /[/*]/; b\n", false),
            ("a.js", "f('a b') /* c */\n", "f(\n'a b')\n", true),
            ("a.js", "f('a b')\n", "f('ab')\n", false),
            ("a.go", "//go:embed a\n", "//go:embed b\n", false),
            ("a.rs", "f::<'a>('\"') /* /* a */ b */", "f::<'a>('\"')", true),
            ("a.rs", "r#\"\" // a\"#", "r#\"\" // b\"#", false),
            ("a.py", "'\\", "'\\", true),
        ] {
            let language = Language::of(name);
            assert_eq!(meaning(before, language) == meaning(after, language), is_same, "{before}");
        }
    }
}
