//! Reads what Probate's own reporters write: one JSON object a line, and one file for each process.
//!
//! | `event` | Other fields | Says |
//! | --- | --- | --- |
//! | `begin` | `run`, and `version` or `id` | first; `run` ties it to this run; `id` is the test file, if it is for one |
//! | `version` | `id` | the runner's version, where `begin` could not know it |
//! | `suite` | `key`, `id` | another report, whose name starts with `key`, must have results for this |
//! | `declared` | `id`, `path`, `line`, `suspicion` | where a test of another report is; with `suspicion`, a suspect unless it has a result |
//! | `retried` | `id` | another report calls the failed attempts at this test skipped |
//! | `test` | `key`, `id`, `native`, `path`, `line` | a test exists; `key` defaults to `id`, and is unique in the file; `native` is a second name for it |
//! | `passed`, `failed`, `skipped`, `xfailed` | `key`, `text`, `ms`, `kind`, `path`, `line` | one attempt at an announced test; `kind` is a [`Failure`] |
//! | `problem` | `code`, `id`, `text` | any other [`Code`] |
//! | `suspect` | `suspicion`, `path`, `line`, `id` | a [`Suspicion`] |
//! | `excused` | `path` | this file is left out on purpose |
//! | `narrowed` | `id` | how the run was kept to a part of the suite |
//! | `unit`, `elsewhere` | `id` | a unit of the whole run is this shard's, or another's |
//! | `error` | `id`, `text` | something failed outside any test |
//! | `focus` | `id` | a `.only` hid tests |
//! | `stopped` | `id` | the runner gave up early |
//! | `unbuilt` | `id`, `text` | a build failed |
//! | `missing` | `id` | a dependency is not installed, and what to do |
//! | `unmatched` | `id` | this selector names nothing |
//! | `deselected` | `count` | a filter left tests out |
//! | `loaded`, `source` | `path` | a test file or configuration; any other source file |
//! | `module` | `id`, `path` | a module was imported under this name, from this file |
//! | `files` | `count` | this many test files ran, each with a report of its own |
//! | `end` | `count` | last; how many lines came before it |

use std::{borrow::Cow, collections::HashMap};

use serde::Deserialize;

use crate::{
    findings::{Findings, State, TestRef},
    problem::{Code, Failure, Suspicion},
    run::Run,
};

const MAIN: &str = "reports/main.jsonl";
const PER_FILE: &str = "reports/file-";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Begin,
    Version,
    Suite,
    Declared,
    Retried,
    Test,
    Passed,
    Failed,
    Skipped,
    Xfailed,
    Problem,
    Suspect,
    Excused,
    Narrowed,
    Unit,
    Elsewhere,
    Error,
    Focus,
    Stopped,
    Unbuilt,
    Missing,
    Unmatched,
    Deselected,
    Loaded,
    Source,
    Module,
    Files,
    End,
}

/// Flat, because serde buffers each line of an internally tagged enum, which doubles the time.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    event: Kind,
    #[serde(default, borrow)]
    key: Cow<'a, str>,
    #[serde(default, borrow)]
    id: Cow<'a, str>,
    #[serde(default, borrow)]
    text: Cow<'a, str>,
    #[serde(default, borrow)]
    path: Cow<'a, str>,
    #[serde(default, borrow)]
    run: Cow<'a, str>,
    #[serde(default, borrow)]
    native: Cow<'a, str>,
    version: Option<String>,
    #[serde(default)]
    count: usize,
    line: Option<u32>,
    ms: Option<f64>,
    kind: Option<Failure>,
    code: Option<Code>,
    suspicion: Option<Suspicion>,
}

/// What the events say of results that are in other reports.
#[derive(Default)]
pub struct Suites {
    /// The `key` and the `id` of each `suite` event.
    pub due: Vec<(String, String)>,
    pub declared: Vec<Declared>,
    pub retried: Vec<String>,
}

pub struct Declared {
    pub id: String,
    pub path: String,
    pub line: Option<u32>,
    pub suspicion: Option<Suspicion>,
}

pub fn read(run: &Run, findings: &mut Findings) {
    read_with_suites(run, findings);
}

/// For a profile whose results are in XML reports, which this passes over.
pub fn read_with_suites(run: &Run, findings: &mut Findings) -> Suites {
    let mut suites = Suites::default();
    if !run.execution.reports.iter().any(|report| report.name == MAIN) {
        findings.problem(Code::ReportMissing, format!("{MAIN} was not written"));
    }
    let mut expected = 0;
    for (name, report) in run.reports.iter().filter(|(name, _)| !name.ends_with(".xml")) {
        match read_file(report, &run.execution.run, findings, &mut suites) {
            Ok(files) => expected = files.max(expected),
            Err((code, why)) => findings.problem(code, format!("{name} {why}")),
        }
    }
    let found = run.execution.reports.iter().filter(|report| report.name.starts_with(PER_FILE)).count();
    if found < expected {
        findings.problem(Code::ReportMissing, format!("{found} of {expected} test files have a report"));
    }
    suites
}

/// Returns how many test files it says have a report of their own.
fn read_file(
    report: &[u8],
    run: &str,
    findings: &mut Findings,
    suites: &mut Suites,
) -> Result<usize, (Code, String)> {
    let mut files = 0;
    let mut tests: HashMap<Cow<str>, TestRef> = HashMap::new();
    let mut subject = Cow::from("the runner");
    let mut lines = super::lines(report).enumerate();
    while let Some((index, line)) = lines.next() {
        let fault = |code, why: &str| (code, format!("{why} at line {}", index + 1));
        let contradiction = |why| Err(fault(Code::ReportContradictory, why));
        let line: Option<Line> = str::from_utf8(line).ok().and_then(|line| serde_json::from_str(line).ok());
        let line = line.ok_or_else(|| fault(Code::ReportMalformed, "is cut short or is not an event"))?;
        if (line.event == Kind::Begin) != (index == 0) {
            return contradiction("does not begin once, at its start,");
        }
        match line.event {
            Kind::Begin if line.run != run => return Err((Code::ReportStale, "is from another run".into())),
            Kind::Begin if !line.id.is_empty() => subject = line.id,
            Kind::Begin => findings.runner_version = findings.runner_version.take().or(line.version),
            Kind::Version => findings.runner_version = Some(line.id.into()),
            Kind::Suite => suites.due.push((line.key.into(), line.id.into())),
            Kind::Declared => {
                let (id, path) = (line.id.into(), line.path.into());
                suites.declared.push(Declared { id, path, line: line.line, suspicion: line.suspicion });
            }
            Kind::Retried => suites.retried.push(line.id.into()),
            Kind::Test => {
                let test = findings.announce(&**if line.native.is_empty() { &line.id } else { &line.native });
                if !line.native.is_empty() {
                    findings.rename(test, line.id.to_string());
                }
                findings.locate(test, &line.path, line.line);
                if findings.has(Code::TooManyTests) {
                    return Ok(files);
                }
                if tests.insert(if line.key.is_empty() { line.id } else { line.key }, test).is_some() {
                    return contradiction("announces a test again");
                }
            }
            Kind::Passed | Kind::Failed | Kind::Skipped | Kind::Xfailed => {
                let Some(&test) = tests.get(&line.key) else {
                    return contradiction("has a result for no known test");
                };
                findings.explain(test, &line.text);
                findings.locate(test, &line.path, line.line);
                line.ms.inspect(|&milliseconds| findings.time(test, milliseconds));
                line.kind.inspect(|&kind| findings.classify(test, kind));
                let state = match line.event {
                    Kind::Xfailed => State::ExpectedFailure,
                    Kind::Passed => State::Passed,
                    Kind::Skipped => State::Skipped,
                    _ => State::Failed,
                };
                findings.attempt(test, state);
            }
            Kind::Problem => {
                let Some(code) = line.code else { return contradiction("has a problem without a code") };
                findings.failure(code, &line.id, &line.text);
            }
            Kind::Suspect => {
                let Some(kind) = line.suspicion else { return contradiction("has a suspect of no kind") };
                findings.suspect(kind, &line.path, line.line, &line.id);
            }
            Kind::Excused => drop(findings.excused.insert(line.path.into())),
            Kind::Narrowed => drop(findings.narrowed.insert(line.id.into())),
            Kind::Unit => drop(findings.units.insert(line.id.into(), true)),
            Kind::Elsewhere => drop(findings.units.entry(line.id.into()).or_insert(false)),
            Kind::Error => findings.failure(Code::SuiteFailed, &line.id, &line.text),
            Kind::Focus => findings.problem(Code::Focused, line.id),
            Kind::Stopped => findings.problem(Code::Unfinished, line.id),
            Kind::Unbuilt => findings.failure(Code::BuildFailed, &line.id, &line.text),
            Kind::Missing => findings.problem(Code::DependencyMissing, line.id),
            Kind::Unmatched => findings.problem(Code::SelectorUnmatched, line.id),
            Kind::Deselected => findings.deselected = findings.deselected.saturating_add(line.count),
            Kind::Loaded => drop(findings.loaded.insert(line.path.into())),
            Kind::Source => drop(findings.sources.insert(line.path.into())),
            Kind::Module => drop(findings.modules.insert((line.id.into(), line.path.into()))),
            Kind::Files => files = line.count,
            Kind::End if line.count != index => return contradiction("miscounts its own lines"),
            Kind::End if lines.next().is_some() => return contradiction("goes on after its end"),
            Kind::End => return Ok(files),
        }
    }
    Err((Code::Unfinished, format!("has no end mark: {subject} stopped early")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEALTHY: &str = r#"{"event":"begin","run":"r"}
{"event":"test","id":"a"}
{"event":"failed","key":"a"}
{"event":"passed","key":"a"}
{"event":"end","count":4}"#;

    fn refusal(report: &str) -> Option<Code> {
        read_file(report.as_bytes(), "r", &mut Findings::default(), &mut Suites::default())
            .err()
            .map(|(code, _)| code)
    }

    #[test]
    fn no_prefix_of_a_report_is_whole() {
        assert_eq!(refusal(HEALTHY), None);
        for length in 0..HEALTHY.len() {
            assert!(refusal(&HEALTHY[..length]).is_some(), "{length}");
        }
    }

    #[test]
    fn no_line_can_be_dropped_or_doubled() {
        for line in HEALTHY.lines() {
            assert!(refusal(&HEALTHY.replace(line, "")).is_some(), "{line}");
            assert_eq!(
                refusal(&HEALTHY.replace(line, &format!("{line}\n{line}"))),
                Some(Code::ReportContradictory)
            );
        }
    }
}
