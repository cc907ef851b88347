//! What the reports of a run show, in terms that are the same for every runner.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use probate_common::wording::shorten;
use probate_protocol::testrun::{limits::TESTS, request::Request};
use serde::Serialize;

use super::problem::{Code, Failure, Problem, Suspicion};

/// Problems of one code that are named. The rest are counted.
const NAMED: usize = 100;
/// How many characters of a failure's text are kept, and how many bytes of all such texts.
const TEXT_LENGTH: usize = 8000;
const MAX_TEXT_BYTES: usize = 32 << 20;
/// More than anyone reads, and few enough for any report.
const MAX_SUSPECTS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Passed,
    Failed,
    Skipped,
    /// It ran and failed, as its author said that it would. A plan of revision 1 calls that skipped.
    ExpectedFailure,
    Flaky,
    TimedOut,
    Interrupted,
    Unknown,
}

#[derive(Debug, Serialize)]
pub struct Attempt {
    pub state: State,
}

#[derive(Debug, Serialize)]
pub struct Test {
    pub id: String,
    pub state: State,
    pub attempts: Vec<Attempt>,
    /// What the runner calls the test, where that is not unique and `id` had to say more.
    #[serde(rename = "nativeId", skip_serializing_if = "Option::is_none")]
    pub native_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Of all its attempts.
    #[serde(rename = "durationMs", skip_serializing_if = "Option::is_none")]
    pub milliseconds: Option<f64>,
    #[serde(rename = "failureKind", skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Why it failed, or was skipped. No receipt holds it.
    #[serde(skip)]
    pub text: String,
}

/// Something that the runner never counted as a test or as a failure.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Suspect {
    pub file: String,
    pub line: Option<u32>,
    pub kind: Suspicion,
    /// A name, such as the test's. Never a value or source.
    pub detail: String,
}

/// A place in [`Findings::tests`].
#[derive(Clone, Copy)]
pub struct TestRef(usize);

#[derive(Default)]
pub struct Findings {
    pub tests: Vec<Test>,
    pub deselected: usize,
    pub runner_version: Option<String>,
    /// What this run's completeness rests on, where that is not the same for every run of its profile.
    pub rests_on: Option<&'static str>,
    /// Test files and configuration, which must be pinned.
    pub loaded: BTreeSet<String>,
    /// Other source that the runner loaded. Where it is not pinned, the receipt says so.
    pub sources: BTreeSet<String>,
    /// Each imported module and its file, installed ones too, where the reporter lists them.
    pub modules: BTreeSet<(String, String)>,
    /// The text of each failure that belongs to no test, by its problem's detail. No receipt holds it.
    pub texts: BTreeMap<String, String>,
    pub suspects: BTreeSet<Suspect>,
    /// How the run was kept to a part of the suite.
    pub narrowed: BTreeSet<String>,
    /// The operator named the files to run, so one that has tests and was not reached narrows the run, and is no suspect.
    pub chose_files: bool,
    /// Files with the plan's marks that are no suspects though they were not loaded: fixtures, say, or ignored ones.
    pub excused: BTreeSet<String>,
    /// In a shard: every unit of the whole run, and whether it is this shard's.
    pub units: BTreeMap<String, bool>,
    /// A unit is a file, which need not have a test.
    pub units_may_be_empty: bool,
    text_bytes: usize,
    problems: BTreeMap<Code, (Vec<String>, usize)>,
}

impl Findings {
    /// Adds a test that has no result yet.
    pub fn announce(&mut self, id: impl Into<String>) -> TestRef {
        let place = TestRef(self.tests.len());
        if self.tests.len() < TESTS {
            self.tests.push(Test {
                id: id.into(),
                state: State::Unknown,
                attempts: Vec::new(),
                native_id: None,
                file: None,
                line: None,
                milliseconds: None,
                failure: None,
                text: String::new(),
            });
        } else if !self.has(Code::TooManyTests) {
            self.problem(Code::TooManyTests, format!("there are more than the limit of {TESTS} tests"));
        }
        place
    }

    pub fn attempt(&mut self, test: TestRef, state: State) {
        let Some(test) = self.tests.get_mut(test.0) else { return };
        test.state = match (test.state, state) {
            (State::Failed | State::Flaky, State::Passed | State::Skipped | State::ExpectedFailure) => {
                State::Flaky
            }
            _ => state,
        };
        test.attempts.reserve_exact(usize::from(test.attempts.is_empty()));
        test.attempts.push(Attempt { state });
    }

    /// Keeps the first thing that a test said as it failed, or was skipped.
    pub fn explain(&mut self, test: TestRef, text: &str) {
        if let Some(test) = self.tests.get_mut(test.0).filter(|test| test.text.is_empty()) {
            test.text = kept(text, &mut self.text_bytes);
        }
    }

    /// `path` is as the runner gave it, and `line` counts from 1.
    pub fn locate(&mut self, test: TestRef, path: &str, line: Option<u32>) {
        if let Some(test) = self.tests.get_mut(test.0).filter(|_| !path.is_empty()) {
            (test.file, test.line) = (Some(path.into()), line.filter(|line| *line > 0));
        }
    }

    /// Adds the duration of one attempt.
    pub fn time(&mut self, test: TestRef, milliseconds: f64) {
        if let Some(test) = self.tests.get_mut(test.0).filter(|_| (0.0..1e12).contains(&milliseconds)) {
            let sum = test.milliseconds.unwrap_or(0.0) + milliseconds;
            test.milliseconds = Some((sum * 1000.0).round() / 1000.0);
        }
    }

    /// A failed test of which nothing is said failed an assertion.
    pub fn classify(&mut self, test: TestRef, failure: Failure) {
        self.tests.get_mut(test.0).into_iter().for_each(|test| test.failure = Some(failure));
    }

    /// `path` is as the runner gave it.
    pub fn suspect(&mut self, kind: Suspicion, path: &str, line: Option<u32>, detail: &str) {
        if self.suspects.len() < MAX_SUSPECTS {
            let (line, detail) = (line.filter(|line| *line > 0), shorten(detail, 300));
            self.suspects.insert(Suspect { file: path.into(), line, kind, detail });
        }
    }

    /// Records a failure that belongs to no test, such as that of a hook or of a whole file.
    pub fn failure(&mut self, code: Code, place: &str, text: &str) {
        let text = kept(text, &mut self.text_bytes);
        if !text.is_empty() {
            self.texts.entry(place.into()).or_insert(text);
        }
        self.problem(code, place);
    }

    /// Says where a test is, in case another has the same name.
    pub fn qualify(&mut self, test: TestRef, place: &str) {
        if let Some(test) = self.tests.get_mut(test.0) {
            let id = format!("{place}::{}", test.id);
            test.native_id = Some(std::mem::replace(&mut test.id, id));
        }
    }

    /// Gives a test another identity than the runner's own name for it.
    pub fn rename(&mut self, test: TestRef, id: String) {
        if let Some(test) = self.tests.get_mut(test.0) {
            test.native_id.get_or_insert(std::mem::replace(&mut test.id, id));
        }
    }

    /// Numbers the tests that still share an identity, from the second on.
    pub fn number_namesakes(&mut self) {
        let mut seen = HashMap::with_capacity(self.tests.len());
        let numbers: Vec<usize> = self
            .tests
            .iter()
            .map(|test| *seen.entry(test.id.as_str()).and_modify(|n| *n += 1).or_insert(1))
            .collect();
        for (test, number) in self.tests.iter_mut().zip(numbers).filter(|(_, number)| *number > 1) {
            let id = format!("{} #{number}", test.id);
            test.native_id.get_or_insert(std::mem::replace(&mut test.id, id));
        }
    }

    pub fn problem(&mut self, code: Code, detail: impl Into<String>) {
        let (named, more) = self.problems.entry(code).or_default();
        let detail = detail.into();
        if named.len() == NAMED {
            *more += 1;
        } else if !named.contains(&detail) {
            named.push(detail);
        }
    }

    /// For a runner that is told its shard by name: notes a listed unit, and returns whether it is to run here.
    pub fn list_unit(&mut self, request: &Request, unit: &str) -> bool {
        let Some(shard) = &request.shard else { return true };
        let is_here = shard.assigned.get(unit) == Some(&shard.index);
        self.units.insert(unit.into(), is_here);
        is_here
    }

    pub fn has(&self, code: Code) -> bool {
        self.problems.contains_key(&code)
    }

    pub fn codes(&self) -> impl Iterator<Item = Code> {
        self.problems.keys().copied()
    }

    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        self.problems.iter().flat_map(|(&code, (named, more))| {
            let rest = (*more > 0).then(|| format!("and {more} more"));
            named.iter().cloned().chain(rest).map(move |detail| Problem {
                code,
                detail,
                failure: code.failure(),
            })
        })
    }

    pub fn count(&self, state: State) -> usize {
        self.tests.iter().filter(|test| test.state == state).count()
    }
}

/// As much of `text` as there is room for.
fn kept(text: &str, used: &mut usize) -> String {
    if *used > MAX_TEXT_BYTES || text.trim().is_empty() {
        return String::new();
    }
    let text: String = text.chars().take(TEXT_LENGTH).collect();
    *used += text.len();
    text
}
