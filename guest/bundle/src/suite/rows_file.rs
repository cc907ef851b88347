//! Reads a JSON list of rows.

use std::io;

use probate_common::json;
use probate_protocol::{
    bundle::{Kind, RelativePath, Source},
    limits::{DOCUMENT_DEPTH, Limit},
};

use super::{document::Vocabulary, format::Row};
use crate::host::Host;

/// The bytes of a file beside the suite, or why there are none.
pub fn fetch(host: &mut Host, path: RelativePath) -> io::Result<Result<Vec<u8>, String>> {
    host.named_by_suite.insert(path.clone());
    Ok(match host.seal_file(Source::Suite, path)? {
        Some(Kind::File(file)) => Ok(host.read(file)?),
        Some(Kind::TooLarge) => Err(format!("exceeds {}", host.job.limits.describe(Limit::FileBytes))),
        _ => Err("is not a readable file in the suite's folder".into()),
    })
}

pub fn read(bytes: &[u8], vocabulary: &mut Vocabulary) -> Result<Vec<Row>, String> {
    let mut parse = || {
        let text = keep_integers_exact(json::text(bytes)?);
        vocabulary.add_json(json::parse_to_depth(&text, DOCUMENT_DEPTH)?);
        json::parse_to_depth::<Vec<Row>>(&text, DOCUMENT_DEPTH)
    };
    match parse() {
        Ok(rows) if rows.is_empty() => Err("has no rows".into()),
        read => read.map_err(|error| error.to_string()),
    }
}

/// serde_json makes a float of `-0` and of an integer beyond 64 bits, so those are rewritten as `$int`.
fn keep_integers_exact(mut text: &str) -> String {
    let mut exact = String::with_capacity(text.len());
    while let Some(start) = text.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        let (before, rest) = text.split_at(start);
        let (token, after) = rest.split_at(token_len(rest));
        exact += before;
        if is_lost_integer(token) {
            exact += &format!(r#"{{"$int":"{token}"}}"#);
        } else {
            exact += token;
        }
        text = after;
    }
    exact + text
}

/// Of the string or the number with which `text` begins.
fn token_len(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    };
    let len = match text.strip_prefix('"') {
        Some(string) => string.bytes().position(closes).map(|end| end + 2),
        None => text.bytes().position(|byte| !byte.is_ascii_digit() && !b"+-.eE".contains(&byte)),
    };
    len.unwrap_or(text.len())
}

fn is_lost_integer(token: &str) -> bool {
    let digits = token.strip_prefix('-').unwrap_or(token);
    let is_integer =
        digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.starts_with(|first| first != '0');
    token == "-0" || is_integer && token.parse::<i64>().is_err() && token.parse::<u64>().is_err()
}

#[cfg(test)]
mod tests {
    use super::keep_integers_exact;

    #[test]
    fn only_the_integers_that_would_be_lost_are_rewritten() {
        let big = "18446744073709551616";
        let kept = format!(
            r#"["\\", "\"{big}", 18446744073709551615, {big}.0, {big}e1, 0.{big}, 1e-{big}, 0{big}, -0.0, "{big}"#
        );
        assert_eq!(keep_integers_exact(&kept), kept);
        assert_eq!(
            keep_integers_exact(&format!(r#"["\\",{big},-{big},-0]"#)),
            format!(r#"["\\",{{"$int":"{big}"}},{{"$int":"-{big}"}},{{"$int":"-0"}}]"#)
        );
    }
}
