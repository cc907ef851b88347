//! Reads what Cargo and rustc print for people.

use std::borrow::Cow;

/// `text` without the colours that `--color=always` adds.
pub fn uncoloured(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once('\u{1b}') else { return text.into() };
    let after_code = |piece: &'_ str| -> usize {
        let numbers =
            piece.strip_prefix('[').map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
        let rest = numbers.and_then(|it| it.strip_prefix('m')).or(piece.strip_prefix("(B"));
        piece.len() - rest.unwrap_or(piece).len()
    };
    [first]
        .into_iter()
        .chain(rest.split('\u{1b}').map(|piece| &piece[after_code(piece)..]))
        .collect::<String>()
        .into()
}

/// The verb of a line such as `   Compiling p v0.1.0`.
pub fn status(line: &str) -> Option<&str> {
    let verb = line.get(..13)?.strip_suffix(' ')?.trim_start();
    let is_word = verb.starts_with(char::is_uppercase) && verb.chars().all(|c| c.is_alphabetic() || c == '-');
    is_word.then_some(verb)
}

#[derive(Debug, PartialEq)]
pub struct Warning<'a> {
    pub message: &'a str,
    pub file: &'a str,
    pub line: u32,
}

pub fn warnings(text: &str) -> impl Iterator<Item = Warning<'_>> {
    text.lines().zip(text.lines().skip(1)).filter_map(|(first, second)| {
        let message = first.strip_prefix("warning: ")?;
        let (file, line) = place(second.trim_start().strip_prefix("--> ")?)?;
        Some(Warning { message, file, line })
    })
}

/// Of `file:line:column`.
pub fn place(text: &str) -> Option<(&str, u32)> {
    let (file, line) = text.rsplit_once(':')?.0.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_is_read_through_its_colours() {
        let text = uncoloured(
            "\x1b[1m\x1b[33mwarning\x1b[0m: odd\x1b(B\n  \x1b[1;94m--> \x1b[0ma:b.rs:3:5\nwarning: alone\n",
        );
        assert_eq!(
            warnings(&text).collect::<Vec<_>>(),
            [Warning { message: "odd", file: "a:b.rs", line: 3 }]
        );
    }
}
