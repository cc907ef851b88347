//! Visual Studio's test results, which `dotnet test --logger trx` writes for every .NET framework.

use std::collections::HashMap;

use super::xml::{self, Attributes, Fault, Node};
use crate::findings::State;

#[derive(Default)]
pub struct Report {
    pub results: Vec<TestResult>,
    /// Of each definition, by its id. Several results may share one.
    classes: HashMap<String, String>,
    /// Absent from a report that was not ended.
    pub summary: Option<Summary>,
}

pub struct TestResult {
    name: String,
    definition: String,
    pub state: State,
    pub milliseconds: Option<f64>,
    /// Why it failed, or was not run.
    pub text: String,
}

#[derive(Default)]
pub struct Summary {
    /// The run ended by itself, with failures or without.
    pub has_ended: bool,
    /// Its outcome, a counter or a message of the run says that something failed.
    pub says_failed: bool,
    pub total: usize,
}

impl Report {
    /// The class and the method. Some frameworks put the class in the test's name, and some do not.
    pub fn identity(&self, result: &TestResult) -> String {
        match self.classes.get(&result.definition) {
            Some(class) if !class.is_empty() && !result.name.starts_with(&format!("{class}.")) => {
                format!("{class}.{}", result.name)
            }
            _ => result.name.clone(),
        }
    }
}

/// A class's name is repeated in the identity of each of its results.
const MAX_CLASS_BYTES: usize = 2048;

pub fn read(document: &[u8]) -> Result<Report, Fault> {
    let mut report = Report::default();
    // The results that are open, each with its depth: the rows of a test lie within it.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut definition, mut lists_results, mut text_depth) = (String::new(), false, None);
    xml::walk(document, |depth, node| {
        match node {
            Node::Start(element, attributes) => match (depth, element) {
                (1, b"TestRun") => {}
                (1, _) => return Err("does not have a TestRun at its root"),
                (2, b"ResultSummary") => {
                    let outcome = attributes.get("outcome");
                    let has_passed = matches!(outcome, "Completed" | "Passed" | "Warning");
                    let summary = Summary {
                        has_ended: has_passed || outcome == "Failed",
                        says_failed: !has_passed,
                        total: 0,
                    };
                    if report.summary.replace(summary).is_some() {
                        return Err("has two summaries");
                    }
                }
                (2, _) => lists_results = element == b"Results",
                (_, b"Counters" | b"RunInfo") if open.is_empty() => {
                    report.summary.iter_mut().for_each(|summary| summary.add(attributes))
                }
                _ if lists_results && (depth == 3 || element.ends_with(b"TestResult")) => {
                    open.push((depth, report.results.len()));
                    report.results.push(TestResult::of(attributes));
                }
                (_, b"ErrorInfo") => text_depth = Some(depth),
                (3, _) => definition = attributes.get("id").into(),
                (4, b"TestMethod") => {
                    // MSTest adds the assembly.
                    let class = attributes.get("className").split(", ").next().unwrap_or_default();
                    if class.len() > MAX_CLASS_BYTES {
                        return Err("has a class whose name is too long");
                    }
                    report.classes.insert(std::mem::take(&mut definition), class.into());
                }
                _ => {}
            },
            Node::Text(text) => {
                if let Some((_, result)) = open.last().filter(|_| text_depth.is_some_and(|it| depth > it)) {
                    report.results[*result].text.push_str(&String::from_utf8_lossy(text));
                }
            }
            Node::End => {
                if let Some((_, result)) = open.last().filter(|_| text_depth == Some(depth - 1)) {
                    report.results[*result].text.push('\n');
                }
                text_depth.take_if(|it| *it == depth);
                open.pop_if(|(own, _)| *own == depth);
                lists_results &= depth > 2;
            }
        }
        Ok(())
    })?;
    Ok(report)
}

impl TestResult {
    fn of(attributes: &Attributes) -> Self {
        let state = match attributes.get("outcome") {
            "Passed" => State::Passed,
            "Failed" | "Error" | "Timeout" => State::Failed,
            "NotExecuted" | "Inconclusive" => State::Skipped,
            _ => State::Unknown,
        };
        let mut parts = attributes.get("duration").split(':').map(|part| part.parse::<f64>().ok());
        Self {
            name: attributes.get("testName").into(),
            definition: attributes.get("testId").into(),
            state,
            milliseconds: parts.try_fold(0.0, |sum, part| Some(sum * 60.0 + part? * 1000.0)),
            text: String::new(),
        }
    }
}

impl Summary {
    /// From `Counters` or a `RunInfo`.
    fn add(&mut self, attributes: &Attributes) {
        let count = |name| attributes.get(name).parse().unwrap_or(0usize);
        self.total = self.total.max(count("total"));
        self.has_ended &= ["aborted", "passedButRunAborted", "inProgress", "pending"].map(count) == [0; 4];
        self.says_failed |=
            ["failed", "error", "timeout"].map(count) != [0; 3] || attributes.get("outcome") == "Error";
    }
}
