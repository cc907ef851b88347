//! Reads the events of `go test -json`. Only events give a result, never their text.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap, HashSet},
};

use serde::Deserialize;

use super::{names::top_level, outline::Outline, packages::Package};
use crate::{
    findings::{Findings, State, TestRef},
    formats::lines,
    problem::Code,
    run::Run,
};

/// Of what a test prints, in case it fails or is skipped.
const TEXT_BYTES: usize = 8000;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Event<'a> {
    pub action: &'a str,
    /// Build events have this in place of `Package`.
    #[serde(default, borrow)]
    import_path: Cow<'a, str>,
    #[serde(default, borrow)]
    pub package: Cow<'a, str>,
    #[serde(default, borrow)]
    pub test: Cow<'a, str>,
    #[serde(default, borrow)]
    pub output: Cow<'a, str>,
    /// In seconds.
    elapsed: Option<f64>,
}

impl Event<'_> {
    pub fn result(&self) -> Option<State> {
        match self.action {
            "pass" => Some(State::Passed),
            "fail" => Some(State::Failed),
            "skip" => Some(State::Skipped),
            _ => None,
        }
    }

    /// The test binary's own last line.
    pub fn is_closing(&self) -> bool {
        self.test.is_empty() && (self.output == "PASS\n" || self.output == "FAIL\n")
    }
}

/// Deals with the build's events, and hands over the others.
pub fn each(run: &Run, phase: &str, findings: &mut Findings, mut each: impl FnMut(Event, &mut Findings)) {
    let mut build_output = String::new();
    // Before Go 1.24 a build has no events, and only a package's last line tells that it failed.
    let mut reads_last_lines = run.plan.revision > 1;
    for (index, line) in lines(run.stream(phase).unwrap_or_default()).enumerate() {
        let Some(event) = str::from_utf8(line).ok().and_then(|line| serde_json::from_str::<Event>(line).ok())
        else {
            if let Some(package) = str::from_utf8(line).ok().and_then(unbuilt).filter(|_| reads_last_lines) {
                findings.failure(Code::BuildFailed, package, "");
                continue;
            }
            return findings.problem(
                Code::ReportMalformed,
                format!("line {} of phase {phase} is not an event", index + 1),
            );
        };
        match event.action {
            "build-output" => build_output.push_str(&event.output),
            "build-fail" => {
                reads_last_lines = false;
                findings.failure(Code::BuildFailed, &event.import_path, &std::mem::take(&mut build_output))
            }
            "output"
                if reads_last_lines
                    && event.test.is_empty()
                    && unbuilt(&event.output) == Some(&event.package) =>
            {
                findings.failure(Code::BuildFailed, &event.package, "")
            }
            _ => each(event, findings),
        }
    }
}

/// The package that this line says was not built.
fn unbuilt(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("FAIL\t")?.trim_end();
    rest.strip_suffix(" [build failed]").or(rest.strip_suffix(" [setup failed]"))
}

/// How far a package that has test files has come.
#[derive(Default)]
struct Progress {
    tests: HashMap<String, TestRef>,
    /// What each running test has printed.
    running: HashMap<String, String>,
    /// Running tests that a package and its `_test` package both declare.
    doubled: HashSet<String>,
    children: Children,
    started: HashSet<String>,
    failed: HashSet<String>,
    /// The subtests that failed beneath each top-level test that is still running.
    failed_beneath: HashMap<String, Vec<TestRef>>,
    /// The test binary printed its own last line, which an early exit skips.
    closed: bool,
    result: Option<State>,
}

/// A test that starts its own binary again hands on `-test.v=test2json`, and so the child's tests join the stream.
/// They are known by starting while a top-level test is at work, which no real one does.
#[derive(Default)]
struct Children {
    at_work: HashSet<String>,
    /// How often each test has been started by a child, and has not ended.
    open: HashMap<String, usize>,
}

impl Children {
    fn claims(&mut self, event: &Event) -> bool {
        let (name, top) = (&*event.test, top_level(&event.test));
        let has_ended = event.result().is_some();
        if event.action == "run"
            && if name == top { !self.at_work.is_empty() } else { self.open.contains_key(top) }
        {
            *self.open.entry(name.into()).or_default() += 1;
            return true;
        }
        if let Some(count) = self.open.get_mut(name) {
            *count -= usize::from(has_ended);
            if *count == 0 {
                self.open.remove(name);
            }
            return true;
        }
        if name == top && matches!(event.action, "run" | "cont") {
            self.at_work.insert(name.into());
        } else if (has_ended || event.action == "pause")
            && self.at_work.remove(name)
            && self.at_work.is_empty()
        {
            self.open = HashMap::new();
        }
        false
    }
}

pub struct Results {
    packages: BTreeMap<String, Progress>,
    is_first_revision: bool,
}

impl Results {
    pub fn new(run: &Run, packages: &[Package]) -> Self {
        let tested = packages.iter().filter(|package| package.test_files().next().is_some());
        let packages = tested.map(|package| (package.import_path.clone(), Progress::default())).collect();
        Self { packages, is_first_revision: run.plan.revision == 1 }
    }

    pub fn announce(&mut self, package: &str, name: &str, findings: &mut Findings) {
        let progress = self.packages.entry(package.into()).or_default();
        progress.tests.entry(name.into()).or_insert_with(|| findings.announce(format!("{package}::{name}")));
    }

    pub fn has_started(&self, name: &str) -> bool {
        self.packages.values().any(|progress| progress.started.contains(name))
    }

    pub fn has_started_any(&self) -> bool {
        self.packages.values().any(|progress| !progress.started.is_empty())
    }

    pub fn read(&mut self, run: &Run, fails_fast: bool, findings: &mut Findings) {
        each(run, "test", findings, |event, findings| match self.packages.get_mut(&*event.package) {
            Some(progress) => progress.take(&event, self.is_first_revision, findings),
            None if event.test.is_empty() => {}
            None => findings
                .problem(Code::ReportContradictory, format!("{} has tests but no test file", event.package)),
        });
        let unsettled = self.packages.values().flat_map(|it| it.failed_beneath.values().flatten());
        unsettled.for_each(|test| findings.attempt(*test, State::Failed));
        let has_stopped = fails_fast && findings.count(State::Failed) > 0;
        for (name, progress) in &self.packages {
            match progress.result {
                // A panic ends the binary, but only after it has failed its test.
                Some(State::Failed) if !progress.failed.is_empty() => {}
                Some(State::Failed) if progress.closed && progress.running.is_empty() => {
                    findings.problem(Code::SuiteFailed, name)
                }
                Some(State::Passed) if progress.closed => {}
                None if has_stopped && progress.started.is_empty() => {}
                _ => findings
                    .problem(Code::Unfinished, format!("the tests of {name} stopped before their end")),
            }
        }
    }

    /// A subtest is where its top-level test is.
    pub fn locate(&self, run: &Run, packages: &[Package], outline: &Outline, findings: &mut Findings) {
        for package in packages {
            let declared = outline.tests_of(run, package);
            let places: HashMap<_, _> =
                declared.map(|(file, it)| (it.name.as_str(), (file, it.line))).collect();
            for (name, test) in self.packages.get(&package.import_path).iter().flat_map(|it| &it.tests) {
                if let Some((file, line)) = places.get(top_level(name)) {
                    findings.locate(*test, file, Some(*line));
                }
            }
        }
    }
}

impl Progress {
    /// `t.Run` always hands a failure up. One that stays below is of a harness that the test ran in order to see it
    /// fail, with `testing.RunTests`.
    fn settle(
        &mut self,
        name: &str,
        test: TestRef,
        state: State,
        is_first_revision: bool,
        findings: &mut Findings,
    ) {
        let top = top_level(name);
        if state == State::Failed && name != top && self.running.contains_key(top) && !is_first_revision {
            return self.failed_beneath.entry(top.into()).or_default().push(test);
        }
        findings.attempt(test, state);
        let beneath = if state == State::Passed { State::ExpectedFailure } else { State::Failed };
        self.failed_beneath
            .remove(name)
            .into_iter()
            .flatten()
            .for_each(|test| findings.attempt(test, beneath));
    }

    fn take(&mut self, event: &Event, is_first_revision: bool, findings: &mut Findings) {
        let name = &*event.test;
        if name.is_empty() {
            // A child's last line comes while the test that started it is running.
            self.closed |= event.is_closing() && (is_first_revision || self.running.is_empty());
            self.result = event.result().or(self.result);
            return;
        }
        // A benchmark has no result unless it fails, and then so does its package.
        if !is_first_revision && (name.starts_with("Benchmark") || self.children.claims(event)) {
            return;
        }
        let id = || format!("{}::{name}", event.package);
        if event.action == "run" {
            self.started.insert(name.into());
            self.tests.entry(name.into()).or_insert_with(|| findings.announce(id()));
            if self.running.insert(name.into(), String::new()).is_some() && !is_first_revision {
                self.doubled.insert(name.into());
            }
        } else if let Some(mut state) = event.result() {
            let Some((text, &test)) = self.running.remove(name).zip(self.tests.get(name)) else {
                return findings.problem(
                    Code::ReportContradictory,
                    format!("{} has a result but was not running", id()),
                );
            };
            self.running.extend(self.doubled.take(name).map(|name| (name, String::new())));
            // Under `-count`, one failure fails the test, and a later pass is no retry.
            if !is_first_revision && self.failed.contains(name) {
                state = State::Failed;
            }
            self.settle(name, test, state, is_first_revision, findings);
            event.elapsed.into_iter().for_each(|seconds| findings.time(test, seconds * 1000.0));
            self.failed.extend((state == State::Failed).then(|| name.into()));
            if state != State::Passed {
                findings.explain(test, &text);
            }
        } else if !event.output.starts_with("=== ") && !event.output.starts_with("--- ") {
            let text = self.running.get_mut(name).filter(|text| text.len() < TEXT_BYTES);
            text.into_iter().for_each(|text| text.push_str(&event.output));
        }
    }
}
