//! Reads a stream of TAP 12, 13 or 14. A subtest's points are tests, and so is the point that sums them up.

mod line;
mod parser;
#[cfg(test)]
mod tests;

pub use line::{Line, Point};
use parser::{Fault, Parser};

use crate::{
    findings::{Findings, State},
    problem::Code,
};

/// An identity repeats the names of its parents, so a small stream could ask for far more than this.
const IDENTITY_BYTES: usize = 128 << 20;

/// Puts the tests of the report `name` into `findings`, each identity after `prefix`, and all that is wrong with it.
/// Returns whether a plan came before the first result, and was met. `revision` is that of the run's plan.
pub fn read(name: &str, report: &[u8], prefix: &str, revision: u32, findings: &mut Findings) -> bool {
    let text = encoding_rs::UTF_8.decode(report).0;
    let (mut parser, mut outcome) = Parser::parse(&text, revision);
    // A name may hold such characters too, so they are taken for the terminal's only where they hide something.
    if let Some(plain) = without_terminal_codes(&text) {
        let cleaned = Parser::parse(&plain, revision);
        let stops = matches!(cleaned.1, Err((Code::Unfinished, _)));
        let hides_something = outcome.is_ok() && (stops || cleaned.0.doubts() > parser.doubts());
        if hides_something || outcome.is_err() && revision > 1 {
            (parser, outcome) = cleaned;
        } else if cleaned.1.is_ok() {
            outcome = outcome.map_err(|(code, why)| (code, why + "; it has colour codes or a bare CR"));
        }
    }
    let outcome = outcome.and(hand_over(&parser, prefix, revision, findings));
    if let Err((code, why)) = &outcome {
        findings.problem(*code, format!("{name} {why}"));
    }
    outcome.is_ok() && parser.has_leading_plan()
}

/// The text without its control sequences, and with each bare CR as a line's end. `None` if it has neither.
fn without_terminal_codes(text: &str) -> Option<String> {
    memchr::memchr2(b'\r', 0x1b, text.as_bytes())?;
    let lines = text.replace("\r\n", "\n");
    let mut pieces = lines.split("\x1b[");
    let mut plain = String::from(pieces.next()?);
    for piece in pieces {
        let rest = piece.trim_start_matches(|it| matches!(it, ' '..='?'));
        plain.push_str(rest.strip_prefix(|it| matches!(it, '@'..='~')).unwrap_or(rest));
    }
    Some(plain.replace('\r', "\n")).filter(|plain| *plain != lines)
}

fn hand_over(parser: &Parser, prefix: &str, revision: u32, findings: &mut Findings) -> Result<(), Fault> {
    let mut room = IDENTITY_BYTES;
    for test in &parser.tests {
        let is_excused = parser.lineage(test).any(|test| test.is_excused);
        // A list of expected tests that was right without these stays right.
        if test.is_irregular && (is_excused || test.state != State::Failed) {
            continue;
        }
        let mut names: Vec<&str> = parser.lineage(test).map(|test| test.name.as_str()).collect();
        names.reverse();
        let id = format!("{prefix}{}", names.join(" > "));
        room =
            room.checked_sub(id.len()).ok_or((Code::ReportTooLarge, "has names that are too long".into()))?;
        let has_failed = test.is_known_failure || test.state == State::Failed;
        let state = match is_excused {
            true if has_failed && revision > 1 => State::ExpectedFailure,
            true => State::Skipped,
            false => test.state,
        };
        let announced = findings.announce(id);
        findings.attempt(announced, state);
        findings.explain(announced, &test.text);
        test.milliseconds.inspect(|&milliseconds| findings.time(announced, milliseconds));
    }
    Ok(())
}
