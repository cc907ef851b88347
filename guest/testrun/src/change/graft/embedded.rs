//! Tests within Python and JavaScript source, and Vitest's part of Vite's configuration.

use std::{collections::HashMap, ops::Range};

use super::edits::edited;
use crate::change::source::{Language, Span, masked, spans};

pub const IN_SOURCE: &str = "import.meta.vitest";

pub fn doctests(code: &str, tests: &str) -> String {
    let others = docstrings(tests);
    let examples = |text: &str| {
        let paragraphs = text.split(">>>").skip(1);
        let lines = paragraphs.flat_map(|it| it.lines().map(str::trim).take_while(|line| !line.is_empty()));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let edit = |(key, range): (_, Range<usize>)| {
        let other = others.get(&key).map_or("\"\"", |it| &tests[it.clone()]);
        (examples(&code[range.clone()]) != examples(other)).then(|| (range, other.to_owned()))
    };
    edited(code, docstrings(code).into_iter().filter_map(edit).collect())
}

/// By the definition that each follows, and how many of that name came before.
fn docstrings(text: &str) -> HashMap<(&str, usize), Range<usize>> {
    let (mut found, mut seen, mut from) = (HashMap::new(), HashMap::new(), 0);
    for (_, range) in spans(text, Language::Python).into_iter().filter(|it| it.0 == Span::Docstring) {
        let mut lines =
            text[from..range.start].lines().rev().map(|line| line.trim_start().trim_start_matches("async "));
        let header = lines.find_map(|line| line.strip_prefix("def ").or(line.strip_prefix("class ")));
        let name = header.and_then(|it| it.split(['(', ':', '[']).next()).unwrap_or_default();
        from = range.end;
        found.insert((name, *seen.entry(name).and_modify(|it| *it += 1).or_insert(0)), range);
    }
    found
}

/// From `start` to the brace that closes the one after it. Nothing if it is not there just once.
fn block(text: &str, start: &str) -> Option<Range<usize>> {
    let code = masked(text, Language::JavaScript, |_| b'"');
    let is_word = |at: &usize| code[..*at].last().is_none_or(|it| !it.is_ascii_alphanumeric());
    let mut places = memchr::memmem::find_iter(&code, start).filter(is_word);
    let from = places.next().filter(|_| places.next().is_none())?;
    let mut depth = 0;
    let closes = |byte: &u8| {
        depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
        *byte == b'}' && depth == 0
    };
    Some(from..from + code[from..].iter().position(closes)? + 1)
}

pub fn in_source(code: &str, tests: &str) -> Option<String> {
    let find = |text: &str| {
        if text.contains(IN_SOURCE) {
            block(text, "if (import.meta.vitest)")
        } else {
            Some(text.len()..text.len())
        }
    };
    Some(edited(code, vec![(find(code)?, tests[find(tests)?].into())]))
}

pub fn vite_config(code: &str, tests: &str) -> Option<String> {
    let other = if tests.contains("test:") { &tests[block(tests, "test: {")?] } else { "test: {}" };
    match block(code, "test: {") {
        Some(own) => Some(edited(code, vec![(own, other.into())])),
        None => (!code.contains("test:") && !tests.contains("test:")).then(|| code.into()),
    }
}
