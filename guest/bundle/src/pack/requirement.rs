//! A dependency specifier, as `Requires-Dist` or the command line has it: `name[extra] >= 1 ; marker`.

use std::{cmp::Ordering, collections::BTreeSet, iter::Peekable};

/// The subject is held to this Python, whichever one the distribution was installed for.
const ENVIRONMENT: [(&str, &str); 11] = [
    ("implementation_name", "cpython"),
    ("implementation_version", "3.14.0"),
    ("os_name", "posix"),
    ("platform_machine", "x86_64"),
    ("platform_python_implementation", "CPython"),
    ("platform_release", ""),
    ("platform_system", "Linux"),
    ("platform_version", ""),
    ("python_full_version", "3.14.0"),
    ("python_version", "3.14"),
    ("sys_platform", "linux"),
];

/// Of brackets in a marker.
const MAX_DEPTH: usize = 32;

pub struct Requirement<'a> {
    /// Normalised.
    pub name: String,
    pub extras: BTreeSet<String>,
    /// What stands between the extras and the marker.
    pub versions: &'a str,
    marker: Option<&'a str>,
}

/// Case, and runs of `-`, `_` and `.`, do not tell two names apart.
pub fn normalised(name: &str) -> String {
    let words: Vec<_> = name.trim().split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

impl<'a> Requirement<'a> {
    pub fn parse(written: &'a str) -> Option<Self> {
        let (head, marker) = written.split_once(';').map_or((written, None), |(head, it)| (head, Some(it)));
        let head = head.trim();
        let end = head.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = head.split_at(end.unwrap_or(head.len()));
        let (extras, versions) = match rest.trim_start().strip_prefix('[') {
            Some(rest) => rest.split_once(']')?,
            None => ("", rest),
        };
        let extras = extras.split(',').map(normalised).filter(|extra| !extra.is_empty()).collect();
        let name = Some(normalised(name)).filter(|name| !name.is_empty())?;
        Some(Self { name, extras, versions: versions.trim(), marker })
    }

    /// `extra` is empty for the distribution itself. A marker that cannot be read holds, so that nothing is lost.
    pub fn applies(&self, extra: &str) -> bool {
        self.marker.is_none_or(|marker| {
            let mut marker = Marker { tokens: tokens(marker).peekable(), extra };
            marker.either(0).filter(|_| marker.tokens.next().is_none()).unwrap_or(true)
        })
    }
}

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let run = |is_part: fn(char) -> bool| text.find(|c| !is_part(c)).unwrap_or(text.len());
        let len = match first {
            '"' | '\'' => text[1..].find(first).map_or(text.len(), |end| end + 2),
            '<' | '>' | '=' | '!' | '~' => run(|c| "<>=!~".contains(c)),
            _ => run(|c| c.is_alphanumeric() || "_.".contains(c)).max(first.len_utf8()),
        };
        let token;
        (token, text) = text.split_at(len);
        Some(token)
    })
}

struct Marker<'a, Tokens: Iterator> {
    tokens: Peekable<Tokens>,
    extra: &'a str,
}

impl<'a, Tokens: Iterator<Item = &'a str>> Marker<'a, Tokens> {
    fn either(&mut self, depth: usize) -> Option<bool> {
        let mut holds = self.both(depth)?;
        while self.tokens.next_if_eq(&"or").is_some() {
            holds |= self.both(depth)?;
        }
        Some(holds)
    }

    fn both(&mut self, depth: usize) -> Option<bool> {
        let mut holds = self.comparison(depth)?;
        while self.tokens.next_if_eq(&"and").is_some() {
            holds &= self.comparison(depth)?;
        }
        Some(holds)
    }

    fn comparison(&mut self, depth: usize) -> Option<bool> {
        if self.tokens.next_if(|it| *it == "(" && depth < MAX_DEPTH).is_some() {
            let holds = self.either(depth + 1)?;
            return self.tokens.next_if_eq(&")").map(|_| holds);
        }
        let (left, operator) = (self.tokens.next()?, self.tokens.next()?);
        if operator == "not" {
            self.tokens.next_if_eq(&"in")?;
        }
        let right = self.tokens.next()?;
        let is_of_extras = [left, right].contains(&"extra");
        let value = |token: &str| {
            let quoted = token.strip_prefix(['"', '\'']).and_then(|it| it.strip_suffix(['"', '\'']));
            let known = ENVIRONMENT.iter().find(|(name, _)| *name == token.replace('.', "_"));
            let text = quoted.or(known.map(|it| it.1)).or((token == "extra").then_some(self.extra))?;
            Some(if is_of_extras { normalised(text) } else { text.into() })
        };
        compare(&value(left)?, operator, &value(right)?)
    }
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let order = release(left).zip(release(right)).map_or(left.cmp(right), |(left, right)| left.cmp(&right));
    let begins_with = |start: &str| format!("{left}.").starts_with(&format!("{start}."));
    let is_equal = right.strip_suffix(".*").map_or(order == Ordering::Equal, begins_with);
    Some(match operator {
        "in" => right.contains(left),
        "not" => !right.contains(left),
        "==" | "===" => is_equal,
        "!=" => !is_equal,
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "~=" => order.is_ge() && begins_with(right.rsplit_once('.')?.0),
        _ => return None,
    })
}

/// `3.2` is `3.2.0`.
pub fn is_same_version(left: &str, right: &str) -> bool {
    let are_plain = left.chars().chain(right.chars()).all(|c| c.is_ascii_digit() || c == '.');
    left == right || are_plain && release(left).is_some_and(|it| Some(it) == release(right))
}

/// The numbers with which a version begins, less the zeros at their end.
fn release(version: &str) -> Option<Vec<u64>> {
    let numbers = version.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    let mut numbers: Vec<u64> = numbers.split('.').map(|it| it.parse().ok()).collect::<Option<_>>()?;
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Some(numbers)
}
