//! Reads JUnit XML. The cases give the results: the counters disagree with them in healthy runs.

use std::{borrow::Cow, collections::BTreeMap, rc::Rc};

use probate_common::wording::shorten;

use super::xml::{self, Attributes, Fault, Node};
use crate::{
    findings::{Findings, State, TestRef},
    problem::Code,
};

/// Each case's identity may repeat its suites' names. Together they come to this many times the document at most.
const GROWTH: usize = 64;

/// Elements of a case that say nothing of its outcome.
const REMARKS: [&[u8]; 8] = [
    b"system-err",
    b"properties",
    b"property",
    b"attachments",
    b"attachment",
    b"links",
    b"stdout",
    b"stderr",
];

/// The first value of each property that was asked for.
pub type Properties = BTreeMap<String, String>;

/// An attribute that is absent is empty.
#[derive(Debug, Default)]
pub struct Case {
    /// The names of the `testsuite` elements around it, from the outside in.
    pub suites: Vec<Rc<str>>,
    pub class: String,
    pub name: String,
    /// Its own, or else that of the nearest suite that has one.
    pub file: Rc<str>,
    pub line: String,
    /// In seconds.
    pub time: String,
    pub status: String,
    pub result: String,
    pub timestamp: String,
    /// It holds a `failure` or an `error`.
    pub failed: bool,
    /// It holds an `error`.
    pub errored: bool,
    /// It holds a `skipped`.
    pub skipped: bool,
    /// Its `skipped` is of the type that pytest gives an expected failure.
    pub is_expected_failure: bool,
    /// The name of an element in it that may say how it ended, and is not known.
    pub unknown: Option<String>,
    /// Failed attempts other than the one that gave the outcome.
    pub retries: usize,
    /// The `message` of its last failure or error.
    pub message: String,
    /// The text inside its failures and errors.
    pub text: String,
    /// The `message` of its `skipped`, or else the text inside.
    pub skip_message: String,
    /// The standard output of the attempt that gave the outcome.
    pub output: String,
    /// Its standard error.
    pub error_output: String,
}

impl Case {
    /// Some writers mark the outcome by attribute alone. A word that is not known is no pass.
    pub fn state(&self) -> State {
        let marks = [&self.status, &self.result].map(|word| match word.to_ascii_lowercase().as_str() {
            "" | "run" | "completed" | "pass" | "passed" | "success" | "successful" | "ok" => State::Passed,
            "fail" | "failed" | "failure" | "error" | "errored" => State::Failed,
            "notrun" | "disabled" | "suppressed" | "skip" | "skipped" | "ignored" | "pending" => {
                State::Skipped
            }
            _ => State::Unknown,
        });
        if self.failed || marks.contains(&State::Failed) {
            State::Failed
        } else if self.skipped || marks.contains(&State::Skipped) {
            State::Skipped
        } else if marks.contains(&State::Unknown) || self.unknown.is_some() {
            State::Unknown
        } else {
            State::Passed
        }
    }

    pub fn attempts(&self) -> impl Iterator<Item = State> {
        std::iter::repeat_n(State::Failed, self.retries).chain([self.state()])
    }

    /// Some writers group a number's thousands, and some write a decimal comma.
    pub fn milliseconds(&self) -> Option<f64> {
        let comma = if self.time.contains('.') { "" } else { "." };
        self.time.trim().replace(',', comma).parse().ok().map(|seconds: f64| seconds * 1000.0)
    }

    /// Gives `test` this case's time, its file and line, and why it failed or was skipped.
    pub fn describe(&self, test: TestRef, findings: &mut Findings) {
        findings.locate(test, &self.file, self.line.trim().parse().ok());
        self.milliseconds().inspect(|&milliseconds| findings.time(test, milliseconds));
        findings.explain(test, &self.explanation());
        findings.explain(test, &self.skip_message);
    }

    /// What its failure says, at the greatest length that the report has.
    pub fn explanation(&self) -> Cow<'_, str> {
        match self.text.trim() {
            "" => self.message.as_str().into(),
            text if text.contains(&self.message) => text.into(),
            text => format!("{}\n{text}", self.message).into(),
        }
    }

    /// pytest, for one, reports an error in a test's teardown as a second case.
    fn is_teardown_of(&self, earlier: &Self) -> bool {
        self.errored
            && self.message.contains("teardown")
            && (&self.name, &self.class, &self.suites) == (&earlier.name, &earlier.class, &earlier.suites)
    }
}

/// Hands over each case as it stands in the document.
pub fn read(document: &[u8], each: impl FnMut(Case)) -> Result<(), Fault> {
    parse(document, &[], each).map(drop)
}

/// As [`read`], and returns the number of tests that the root declares.
pub fn read_counted(document: &[u8], each: impl FnMut(Case)) -> Result<Option<usize>, Fault> {
    parse(document, &[], each).map(|whole| whole.declared)
}

/// Hands over each test of the report `name`, and puts into `findings` what belongs to none: a malformed document,
/// a nameless case that fails, and failures that only a counter shows. Returns the suites' `wanted` properties.
pub fn read_tests(
    name: &str,
    document: &[u8],
    wanted: &[&str],
    findings: &mut Findings,
    mut each: impl FnMut(&mut Findings, Case),
) -> Properties {
    let mut hand_over = |case: Case| {
        if case.name.is_empty() && case.state() == State::Failed {
            let suite = case.suites.last().filter(|suite| !suite.is_empty());
            findings.failure(Code::SuiteFailed, suite.map_or(name, |suite| suite), &case.explanation());
        } else {
            if let Some(element) = case.unknown.as_ref().filter(|_| case.state() == State::Unknown) {
                let (test, element) = (shorten(&case.name, 300), shorten(element, 60));
                findings.problem(Code::NoResult, format!("{test} holds <{element}>, which is not known"));
            }
            each(findings, case);
        }
    };
    let mut held: Option<Case> = None;
    let outcome = parse(document, wanted, |case| match &mut held {
        Some(earlier) if case.is_teardown_of(earlier) => {
            if !earlier.failed {
                (earlier.message, earlier.text) = (case.message, case.text);
            }
            (earlier.failed, earlier.errored) = (true, true);
        }
        _ => held.replace(case).into_iter().for_each(&mut hand_over),
    });
    held.into_iter().for_each(hand_over);
    let whole = outcome.unwrap_or_else(|why| {
        findings.problem(Code::ReportMalformed, format!("{name} {why}"));
        Whole::default()
    });
    if whole.hides_failures {
        findings.problem(Code::ReportContradictory, format!("{name} counts failures that no case shows"));
    }
    whole.properties
}

/// What a document says beside its cases.
#[derive(Default)]
struct Whole {
    properties: Properties,
    hides_failures: bool,
    declared: Option<usize>,
}

/// A `testsuite` or `testsuites` that is open.
struct Suite {
    depth: usize,
    /// None for `testsuites`.
    name: Option<Rc<str>>,
    file: Rc<str>,
    counts_failures: bool,
    shows_failures: bool,
}

/// The field of the open case that text goes to.
#[derive(Clone, Copy)]
enum Sink {
    Output,
    ErrorOutput,
    Failure,
    Skip,
}

#[derive(Default)]
struct Parser<'a> {
    wanted: &'a [&'a str],
    whole: Whole,
    /// What is left of [`GROWTH`].
    room: usize,
    has_root: bool,
    suites: Vec<Suite>,
    /// The case that is open, with its depth.
    case: Option<(Case, usize)>,
    sink: Option<Sink>,
}

fn parse(document: &[u8], wanted: &[&str], mut each: impl FnMut(Case)) -> Result<Whole, Fault> {
    let mut parser = Parser { wanted, room: document.len().saturating_mul(GROWTH), ..Parser::default() };
    xml::walk(document, |depth, node| {
        match node {
            Node::Start(element, attributes) => parser.start(depth, element, attributes)?,
            Node::Text(text) => parser.append(text),
            Node::End => parser.end(depth).into_iter().for_each(&mut each),
        }
        Ok(())
    })?;
    Ok(parser.whole)
}

impl Parser<'_> {
    fn start(&mut self, depth: usize, element: &[u8], attributes: &Attributes) -> Result<(), Fault> {
        match (element, &mut self.case) {
            (kind @ (b"testsuites" | b"testsuite"), None) if depth > 1 || !self.has_root => {
                self.has_root = true;
                if depth == 1 {
                    self.whole.declared = attributes.get("tests").parse().ok();
                }
                let counts = |name| attributes.get(name).trim().parse().is_ok_and(|count: f64| count > 0.0);
                self.suites.push(Suite {
                    depth,
                    name: (kind == b"testsuite").then(|| attributes.get("name").into()),
                    file: self.file(attributes),
                    counts_failures: counts("failures") || counts("errors"),
                    shows_failures: false,
                });
            }
            _ if depth == 1 => return Err("does not have one suite at its root"),
            (b"testcase", None) => {
                let case = Case {
                    suites: self.suites.iter().filter_map(|suite| suite.name.clone()).collect(),
                    class: attributes.get("classname").into(),
                    name: attributes.get("name").into(),
                    file: self.file(attributes),
                    line: attributes.get("line").into(),
                    time: attributes.get("time").into(),
                    status: attributes.get("status").into(),
                    result: attributes.get("result").into(),
                    timestamp: attributes.get("timestamp").into(),
                    ..Case::default()
                };
                let repeated = case.suites.iter().chain([&case.file]).map(|text| text.len()).sum();
                self.room = self.room.checked_sub(repeated).ok_or("has suites whose names are too long")?;
                self.case = Some((case, depth));
            }
            (b"testcase", Some(_)) => return Err("has a case inside a case"),
            (b"failure" | b"error", None) => return Err("has a failure outside any case"),
            (kind @ (b"failure" | b"error"), Some((case, _))) => {
                case.failed = true;
                case.errored |= kind == b"error";
                case.message = attributes.get("message").into();
                case.text.extend((!case.text.is_empty()).then_some('\n'));
                self.sink = Some(Sink::Failure);
            }
            (b"flakyFailure" | b"flakyError" | b"rerunFailure" | b"rerunError", Some((case, _))) => {
                case.retries += 1
            }
            (b"skipped", Some((case, _))) => {
                case.skipped = true;
                case.is_expected_failure = attributes.get("type") == "pytest.xfail";
                case.skip_message = attributes.get("message").into();
                self.sink = case.skip_message.is_empty().then_some(Sink::Skip);
            }
            (b"system-out", Some((_, case_depth))) => {
                self.sink = (depth == *case_depth + 1).then_some(Sink::Output)
            }
            (b"system-err", Some((_, case_depth))) => {
                self.sink = (depth == *case_depth + 1).then_some(Sink::ErrorOutput)
            }
            (b"property", None) if self.wanted.contains(&attributes.get("name")) => {
                let entry = self.whole.properties.entry(attributes.get("name").into());
                entry.or_insert_with(|| attributes.get("value").into());
            }
            (_, Some((case, case_depth))) if depth == *case_depth + 1 && !REMARKS.contains(&element) => {
                case.unknown = Some(String::from_utf8_lossy(element).into());
            }
            _ => {}
        }
        Ok(())
    }

    fn file(&self, attributes: &Attributes) -> Rc<str> {
        match (attributes.get("file"), self.suites.last()) {
            ("", Some(suite)) => suite.file.clone(),
            (file, _) => file.into(),
        }
    }

    /// Returns the case that ends here, if one does.
    fn end(&mut self, depth: usize) -> Option<Case> {
        self.sink = None;
        let case = self.case.take_if(|(_, case_depth)| *case_depth == depth).map(|(case, _)| case);
        let mut shows_failures =
            case.as_ref().is_some_and(|case| case.attempts().any(|state| state == State::Failed));
        if let Some(suite) = self.suites.pop_if(|suite| suite.depth == depth) {
            self.whole.hides_failures |= suite.counts_failures && !suite.shows_failures;
            shows_failures = suite.shows_failures;
        }
        if let Some(outer) = self.suites.last_mut() {
            outer.shows_failures |= shows_failures;
        }
        case
    }

    fn append(&mut self, text: &[u8]) {
        let (Some((case, _)), Some(sink)) = (&mut self.case, self.sink) else { return };
        let field = match sink {
            Sink::Output => &mut case.output,
            Sink::ErrorOutput => &mut case.error_output,
            Sink::Failure => &mut case.text,
            Sink::Skip => &mut case.skip_message,
        };
        field.push_str(&String::from_utf8_lossy(text));
    }
}

#[cfg(test)]
mod tests;
