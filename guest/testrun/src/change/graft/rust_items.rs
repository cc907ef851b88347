//! The items of a Rust file, and of the modules, `impl`s and traits in it.

use std::ops::Range;

use crate::change::source::{Language, has_word, masked};

const MAX_DEPTH: usize = 32;
const ASSERTIONS: [&str; 10] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "assert_matches",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "matches",
    "panic",
    "unreachable",
];
const KEYWORDS: [&str; 11] =
    ["fn", "mod", "impl", "trait", "struct", "enum", "union", "use", "static", "type", "macro_rules"];

pub struct Item {
    /// From the end of the one before, so with its comments.
    pub whole: Range<usize>,
    /// Where its attributes start, or else the item itself.
    pub start: usize,
    /// Such as `fn parse`.
    pub name: String,
    pub is_test: bool,
    /// Its `#[cfg(not(test))]`.
    pub not_in_tests: Option<Range<usize>>,
    /// The place in [`File::scopes`] of what it lies in.
    pub scope: usize,
    pub has_scope: bool,
}

pub struct Scope {
    /// The names of the items that lead to it.
    pub path: String,
    /// Where its last item ends.
    pub end: usize,
}

pub struct File<'a> {
    pub text: &'a str,
    /// The same without comments and strings.
    pub code: String,
    /// Where the file's own documentation ends.
    pub preamble: usize,
    pub items: Vec<Item>,
    pub scopes: Vec<Scope>,
    /// The macros that declare tests.
    macros: Vec<String>,
}

impl<'a> File<'a> {
    /// Nothing if its brackets do not match.
    pub fn read(text: &'a str) -> Option<Self> {
        let code = String::from_utf8(masked(text, Language::Rust, |_| b'"')).ok()?;
        let mut file =
            Self { text, code, preamble: 0, items: Vec::new(), scopes: Vec::new(), macros: Vec::new() };
        file.read_scope(0..text.len(), String::new(), 0)?;
        Some(file)
    }

    fn read_scope(&mut self, range: Range<usize>, path: String, depth: usize) -> Option<()> {
        let (scope, mut from) = (self.scopes.len(), range.start);
        self.scopes.push(Scope { path: path.clone(), end: range.start });
        loop {
            let start = self.next(from, range.end);
            // Documentation of the scope itself belongs to no item.
            if let Some(last) = self.text[from..start].rfind("//!") {
                from =
                    self.text[from + last..start].find('\n').map_or(start, |length| from + last + length + 1);
                self.preamble = if scope == 0 { from } else { self.preamble };
            }
            self.scopes[scope].end = from;
            if start == range.end {
                return Some(());
            }
            if self.code[start..].starts_with("#!") || self.code[start..].starts_with(';') {
                from = if self.code[start..].starts_with(';') {
                    start + 1
                } else {
                    self.closed(start, range.end)?
                };
                continue;
            }
            let (mut at, mut is_test, mut not_in_tests) = (start, false, None);
            while self.code[at..range.end].starts_with('#') {
                let end = self.closed(at, range.end)?;
                let attribute: String = self.code[at..end].split_whitespace().collect();
                is_test |= marks_test(attribute.trim_start_matches(['#', '[']).trim_end_matches(']'));
                not_in_tests = not_in_tests.or((attribute == "#[cfg(not(test))]").then_some(at..end));
                at = self.next(end, range.end);
            }
            let (name, body, end) = self.item(at, range.end)?;
            let declares_tests =
                self.code[at..end].contains("#[test]") && !self.code[start..at].contains("macro_export");
            if let Some(own) = name.strip_prefix("macro_rules ").filter(|_| declares_tests) {
                self.macros.push(own.into());
            }
            let called = name.split_once('!').map(|(called, _)| called);
            let is_macro = name.starts_with("macro_rules ") || called.is_some_and(|it| !it.contains("cfg"));
            is_test |= declares_tests && (is_macro || matches!(&*name, "mod tests" | "mod test"))
                || called.is_some_and(|called| self.macros.iter().any(|it| it == called));
            // It would take the place of the standard one in every test below it.
            is_test |= name.strip_prefix("macro_rules ").is_some_and(|it| ASSERTIONS.contains(&it));
            let has_items = ["mod ", "impl", "trait "].iter().any(|it| name.starts_with(it));
            let body = body.filter(|_| has_items && !is_test && depth < MAX_DEPTH);
            let inner = format!("{path}/{name}");
            self.items.push(Item {
                whole: from..end,
                start,
                name,
                is_test,
                not_in_tests,
                scope,
                has_scope: body.is_some(),
            });
            body.map_or(Some(()), |body| self.read_scope(body, inner, depth + 1))?;
            from = end;
        }
    }

    fn next(&self, from: usize, end: usize) -> usize {
        end - self.code[from..end].trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}').len()
    }

    /// Just after what closes the first bracket from here on.
    fn closed(&self, from: usize, end: usize) -> Option<usize> {
        let mut depth = 0usize;
        for (at, byte) in (from..end).zip(self.code[from..end].bytes()) {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' if depth == 1 => return Some(at + 1),
                b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        None
    }

    /// Its name, what its braces hold, and its end.
    fn item(&self, start: usize, limit: usize) -> Option<(String, Option<Range<usize>>, usize)> {
        let mut at = start;
        loop {
            at += self.code[at..limit].find(['(', '[', '{', ';'])?;
            let (opens, after) = (self.code.as_bytes()[at], at + 1);
            let end = if opens == b';' { after } else { self.closed(at, limit)? };
            if b"{;".contains(&opens) {
                let name = name_of(&self.code[start..at]);
                let is_statement =
                    ["use ", "static ", "type ", "const "].iter().any(|it| name.starts_with(it));
                if opens == b';' || !is_statement {
                    return Some((name, (opens == b'{').then(|| after..end - 1), end));
                }
            }
            at = end;
        }
    }
}

fn name_of(header: &str) -> String {
    let before_type = header.split([':', '=', '<']).next().unwrap_or_default();
    let is_call = before_type.contains('!') && !before_type.starts_with("macro_rules");
    let words: Vec<&str> = before_type
        .split(|it: char| !it.is_alphanumeric() && it != '_')
        .filter(|it| !it.is_empty())
        .collect();
    let keyword =
        words.iter().position(|it| KEYWORDS.contains(it)).or(words.iter().position(|it| *it == "const"));
    match keyword.filter(|_| !is_call).map(|at| &words[at..]) {
        Some(["use", ..]) => format!("use {}", header.split_whitespace().collect::<String>()),
        Some([keyword, name, ..]) if *keyword != "impl" => format!("{keyword} {name}"),
        _ => header.trim_start_matches("unsafe ").split_whitespace().collect(),
    }
}

/// Given an attribute without its spaces and brackets.
fn marks_test(attribute: &str) -> bool {
    let (name, condition) = attribute.split_once('(').unwrap_or((attribute, ""));
    let needs_tests =
        condition.starts_with("all(") && !condition.contains("any(") && !condition.contains("not(test");
    match name.rsplit(':').next().unwrap_or(name) {
        "cfg" => condition == "test)" || needs_tests && has_word(condition, "test"),
        last => last.ends_with("test") || matches!(last, "test_case" | "quickcheck" | "fixture"),
    }
}
