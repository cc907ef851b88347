//! What the reports of a run show, in terms that are the same for every runner.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use probate_protocol::testrun::limits::TESTS;
use serde::Serialize;

use super::problem::{Code, Problem};

/// Problems of one code that are named. The rest are counted.
const NAMED: usize = 100;
/// How many failure texts are kept for the terminal, and how many characters of each.
const TEXTS: usize = 20;
const TEXT_LENGTH: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Passed,
    Failed,
    Skipped,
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
    /// Failure text by identity, for the terminal alone.
    pub texts: BTreeMap<String, String>,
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
            });
        } else if !self.has(Code::TooManyTests) {
            self.problem(Code::TooManyTests, format!("there are more than the limit of {TESTS} tests"));
        }
        place
    }

    pub fn attempt(&mut self, test: TestRef, state: State) {
        let Some(test) = self.tests.get_mut(test.0) else { return };
        test.state = match (test.state, state) {
            (State::Failed | State::Flaky, State::Passed | State::Skipped) => State::Flaky,
            _ => state,
        };
        test.attempts.reserve_exact(usize::from(test.attempts.is_empty()));
        test.attempts.push(Attempt { state });
    }

    /// Keeps what a failed test said.
    pub fn explain(&mut self, test: TestRef, text: &str) {
        if let Some(test) = self.tests.get(test.0).filter(|_| self.texts.len() < TEXTS) {
            self.keep_text(&test.id.clone(), text);
        }
    }

    /// Records a failure that belongs to no test, such as that of a hook or of a whole file.
    pub fn failure(&mut self, code: Code, place: &str, text: &str) {
        self.keep_text(place, text);
        self.problem(code, place);
    }

    fn keep_text(&mut self, id: &str, text: &str) {
        if self.texts.len() < TEXTS && !text.trim().is_empty() {
            self.texts.entry(id.into()).or_insert_with(|| text.chars().take(TEXT_LENGTH).collect());
        }
    }

    /// Says where a test is, in case another has the same name.
    pub fn qualify(&mut self, test: TestRef, place: &str) {
        if let Some(test) = self.tests.get_mut(test.0) {
            let id = format!("{place}::{}", test.id);
            test.native_id = Some(std::mem::replace(&mut test.id, id));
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

    pub fn has(&self, code: Code) -> bool {
        self.problems.contains_key(&code)
    }

    pub fn codes(&self) -> impl Iterator<Item = Code> {
        self.problems.keys().copied()
    }

    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        self.problems.iter().flat_map(|(&code, (named, more))| {
            let rest = (*more > 0).then(|| format!("and {more} more"));
            named.iter().cloned().chain(rest).map(move |detail| Problem { code, detail })
        })
    }

    pub fn count(&self, state: State) -> usize {
        self.tests.iter().filter(|test| test.state == state).count()
    }
}
