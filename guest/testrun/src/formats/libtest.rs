//! Reads the text of Rust's test harness, the only form that stable Rust prints.
//!
//! A test's own output can land in the middle of a result line. So states come from what the harness
//! prints once no test is running: the list of failures and the summary, checked against a listing.

use std::collections::{HashMap, HashSet};

use super::rustc;
use crate::findings::State;

/// What rustdoc and the harness add to a name in a result line, though not in a listing.
pub const MODES: [&str; 3] = [" - should panic", " - compile fail", " - compile"];
/// How many places before a result marker are tried as the start of a name.
const NAME_STARTS: usize = 8;

/// The names in the output of `--list`, or nothing if it is not such a list.
pub fn listing(text: &str) -> Option<Vec<&str>> {
    let names: Vec<&str> = text
        .lines()
        .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")))
        .collect();
    (!names.is_empty() || text.lines().any(|line| line == "0 tests, 0 benchmarks")).then_some(names)
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    pub passed: u64,
    pub failed: u64,
    pub ignored: u64,
    pub filtered: u64,
}

impl Summary {
    pub fn total(&self) -> u64 {
        self.passed + self.failed + self.ignored
    }
}

pub struct Panic<'a> {
    pub thread: &'a str,
    pub file: &'a str,
    pub line: u32,
    /// Its first line.
    pub message: &'a str,
}

/// From lines such as `thread 'a' (7) panicked at src/lib.rs:3:5:`.
pub fn panics(output: &str) -> impl Iterator<Item = Panic<'_>> {
    output.lines().zip(output.lines().skip(1).chain([""])).filter_map(|(first, message)| {
        let (thread, rest) = first.split_once("thread '")?.1.split_once('\'')?;
        let (file, line) = rustc::place(rest.split_once(" panicked at ")?.1.strip_suffix(':')?)?;
        Some(Panic { thread, file, line, message })
    })
}

pub fn summary(line: &str) -> Option<Summary> {
    let (_, counts) = line.strip_prefix("test result: ")?.split_once(". ")?;
    let count = |what| {
        counts.split("; ").find_map(|part| part.strip_suffix(what)?.parse::<u32>().ok()).map(u64::from)
    };
    Some(Summary {
        passed: count(" passed")?,
        failed: count(" failed")?,
        ignored: count(" ignored")?,
        filtered: count(" filtered out")?,
    })
}

#[derive(Default)]
pub struct Results<'a> {
    pub summary: Option<Summary>,
    /// From the list that precedes the summary.
    pub failures: HashSet<&'a str>,
    /// Each listed test that a result line names, with the result if nothing came in between.
    pub mentioned: HashMap<&'a str, Option<State>>,
    /// The start of what each failed test printed.
    pub texts: HashMap<&'a str, Vec<&'a str>>,
}

/// Reads the run of one binary. Rustdoc's comes in `several_parts`, each with a summary of its own;
/// elsewhere only the last summary is the harness's, and an earlier one was printed by a test.
pub fn results<'a>(text: &'a str, listed: &HashSet<&str>, several_parts: bool) -> Results<'a> {
    let mut results = Results::default();
    let mut failures = HashSet::new();
    let mut speaker = None;
    for line in text.lines() {
        if let Some(mut summary) = summary(line) {
            if let Some(earlier) = results.summary.filter(|_| several_parts) {
                summary.passed += earlier.passed;
                summary.failed += earlier.failed;
                summary.ignored += earlier.ignored;
                summary.filtered += earlier.filtered;
            } else {
                results.failures = HashSet::new();
            }
            results.summary = Some(summary);
            results.failures.extend(std::mem::take(&mut failures).into_iter().filter(|_| summary.failed > 0));
            speaker = None;
        } else if line == "failures:" {
            (failures, speaker) = (HashSet::new(), None);
        } else if let Some(name) = line.strip_prefix("    ").filter(|name| listed.contains(name)) {
            failures.insert(name);
        } else if let Some(name) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            speaker = Some(name).filter(|name| listed.contains(name));
        } else {
            results.mention(line, listed);
            if let Some(lines) =
                speaker.map(|name| results.texts.entry(name).or_default()).filter(|lines| lines.len() < 8)
            {
                lines.push(line);
            }
        }
    }
    results
}

impl<'a> Results<'a> {
    fn mention(&mut self, mut line: &'a str, listed: &HashSet<&str>) {
        while let Some((before, after)) = line.split_once(" ... ") {
            let before = MODES.iter().find_map(|mode| before.strip_suffix(mode)).unwrap_or(before).trim_end();
            let mut names =
                before.rmatch_indices("test ").take(NAME_STARTS).map(|(at, word)| &before[at + word.len()..]);
            if let Some(name) = names.find(|name| listed.contains(name)) {
                let state = match after {
                    "ok" => Some(State::Passed),
                    "FAILED" => Some(State::Failed),
                    _ => (after == "ignored" || after.starts_with("ignored, ")).then_some(State::Skipped),
                };
                self.mentioned.insert(name, state);
            }
            line = after;
        }
    }
}
