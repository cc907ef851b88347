//! One run, as far as a comparison needs it.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::{
    Sha256,
    evidence::EVIDENCE_BYTES,
    limits::MIB,
    testrun::{Answer, plan::Plan, request::Request},
};
use serde::Deserialize;

use crate::{
    problem::{Code, Suspicion},
    receipt,
    rejudge::Rejudged,
};

/// unittest reports a module that does not load as a test, with this before its name.
const UNLOADED: &str = "unittest.loader._FailedTest.";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Passed,
    Failed,
    Skipped,
    ExpectedFailure,
    Flaky,
    #[serde(other)]
    NoResult,
}

impl State {
    pub fn passed(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }

    pub fn is_left_out(self) -> bool {
        matches!(self, Self::Skipped | Self::ExpectedFailure)
    }
}

#[derive(Clone, Deserialize)]
pub struct Test {
    /// With `<root>` for the path of the folder that it ran in.
    pub id: String,
    pub state: State,
    /// From that folder, or empty.
    #[serde(default)]
    pub file: String,
    pub line: Option<u32>,
    #[serde(default, rename = "durationMs")]
    pub milliseconds: f64,
}

#[derive(Deserialize)]
pub struct Suspect {
    pub file: String,
    pub line: Option<u32>,
    pub kind: Suspicion,
    pub detail: String,
}

#[derive(PartialEq, Deserialize)]
pub struct Problem {
    pub code: Code,
    pub detail: String,
}

#[derive(PartialEq, Deserialize)]
pub struct Part {
    index: u32,
    count: u32,
}

#[derive(Deserialize)]
pub struct Observation {
    pub tests: Vec<Test>,
    pub problems: Vec<Problem>,
    #[serde(default)]
    pub suspects: Vec<Suspect>,
    #[serde(default)]
    pub narrowed: BTreeSet<String>,
    #[serde(default)]
    pub deselected: usize,
    pub shard: Option<Part>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    pub id: String,
    pub tree_differs: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Places {
    pub resolved_root: String,
    pub link_targets: BTreeSet<String>,
    phases: Vec<Phase>,
}

#[derive(Default, Deserialize)]
pub struct Expected {
    pub missing: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Phase {
    milliseconds: u64,
}

#[derive(Deserialize)]
pub struct Seen {
    profile: String,
    pub runner: String,
    pub verdict: String,
    pub command: Option<Vec<String>>,
    pub commit: Option<Commit>,
    pub execution: Places,
    pub observation: Observation,
    #[serde(default)]
    pub expected: Expected,
    /// What follows is known only from the plan and the reports.
    #[serde(skip)]
    pub request: Option<Request>,
    /// Test files and their configuration.
    #[serde(skip)]
    pub loaded: BTreeSet<String>,
    /// What was loaded from outside its folder.
    #[serde(skip)]
    pub outside: BTreeSet<String>,
    #[serde(skip)]
    pub texts: BTreeMap<String, String>,
    /// Why it may not have tested the tree that it was meant to.
    #[serde(skip)]
    pub doubt: Option<String>,
}

impl Seen {
    pub fn of_receipt(bytes: &[u8]) -> Answer<Self> {
        if bytes.len() as u64 > EVIDENCE_BYTES {
            return Err(format!("is larger than the limit of {} MiB", EVIDENCE_BYTES / MIB));
        }
        let text = str::from_utf8(bytes).map_err(|_| "is not UTF-8 text")?.trim_start_matches('\u{feff}');
        let mut seen: Self =
            serde_json::from_str(text).map_err(|error| format!("is not a whole receipt: {error}"))?;
        if seen.profile != receipt::PROFILE {
            return Err(format!(
                "has the format {:?}, and this release reads {}",
                seen.profile,
                receipt::PROFILE
            ));
        }
        let Observation { tests, problems, .. } = &mut seen.observation;
        let unloaded = tests.extract_if(.., |it| it.state == State::Failed && it.id.starts_with(UNLOADED));
        problems.extend(unloaded.map(|it| Problem { code: Code::SuiteFailed, detail: it.id }));
        let root = &seen.execution.resolved_root;
        // Go writes a space as `_`, and pytest escapes what is not ASCII.
        let escaped = |it: char| match it as u32 {
            0..0x80 => it.to_string(),
            code @ ..0x100 => format!("\\x{code:02x}"),
            code => format!("\\u{code:04x}"),
        };
        let spellings =
            BTreeSet::from([root.clone(), root.replace(' ', "_"), root.chars().map(escaped).collect()]);
        // `/app` is too like the name of a subtest, or a part of a test's own path.
        let starts_path = |before: &str| !before.ends_with(|it: char| it.is_alphanumeric());
        for test in seen.observation.tests.iter_mut().filter(|_| root.len() > 1) {
            for spelling in &spellings {
                if test.id.find(spelling).is_some_and(|at| starts_path(&test.id[..at])) {
                    test.id = test.id.replace(spelling, "<root>");
                }
            }
        }
        Ok(seen)
    }

    pub fn of_run(plan: Plan, rejudged: Rejudged) -> Answer<Self> {
        let Rejudged { receipt, loaded, sources, modules, texts, .. } = rejudged;
        let reached = loaded.iter().cloned().chain(sources).chain(modules.into_iter().map(|(_, file)| file));
        let outside = reached.filter(|name| name.starts_with('/')).collect();
        Ok(Self { request: Some(plan.request), loaded, outside, texts, ..Self::of_receipt(&receipt)? })
    }

    pub fn tests(&self) -> &[Test] {
        &self.observation.tests
    }

    pub fn pins(&self) -> Option<&BTreeMap<String, Sha256>> {
        self.request.as_ref().map(|request| &request.input_files)
    }

    pub fn milliseconds(&self) -> u64 {
        self.execution.phases.iter().fold(0, |sum, it| sum.saturating_add(it.milliseconds))
    }

    pub fn has(&self, codes: &[Code]) -> bool {
        self.observation.problems.iter().any(|it| codes.contains(&it.code))
    }

    pub fn has_failed_test(&self) -> bool {
        self.tests().iter().any(|test| test.state == State::Failed)
    }

    pub fn does_not_build(&self) -> bool {
        self.has(&[Code::BuildFailed, Code::PhaseFailed, Code::SuiteFailed])
    }

    /// The error that kept the file of this test from loading.
    pub fn load_error(&self, test: &str) -> Option<&str> {
        let is_its_file = |it: &&Problem| {
            let (file, ends) = it.detail.strip_prefix(UNLOADED).map_or((&*it.detail, "::"), |it| (it, "."));
            it.code == Code::SuiteFailed && test.strip_prefix(file).is_some_and(|it| it.starts_with(ends))
        };
        let text = self.texts.get(&self.observation.problems.iter().find(is_its_file)?.detail)?;
        Some(text.lines().rfind(|it| it.contains("Error: ")).unwrap_or(text))
    }

    /// Something in the tree kept tests from running: it does not build or load, or it ends the process.
    pub fn is_cut_short(&self) -> bool {
        use Code::*;
        (self.does_not_build()
            || self.has(&[Unfinished, NoResult, Signalled, DependencyMissing, ReportMissing]))
            && !self.has(&[TimedOut, Interrupted, NotJudged])
    }

    /// Whether a test that it does not name is none of its suite.
    pub fn names_every_test(&self) -> bool {
        let hides_none = |it: &Problem| !it.code.leaves_gaps() || it.code == Code::Focused;
        !self.has(&[Code::SuiteFailed])
            && !self.tests().is_empty()
            && self.observation.problems.iter().all(hides_none)
            || self.observation.problems.iter().map(|it| it.code).eq([Code::NoTestPassed])
    }

    /// Why the results that it has cannot be relied on.
    pub fn flaw(&self) -> Option<String> {
        use Code::*;
        let is_harmless = |code| matches!(code, ThresholdMissed | Suspect | NoTestPassed);
        let spoils = |code| {
            matches!(code, Drift | UnpinnedFile | OtherSource | SupervisionFailed | AssertionsDisabled)
        };
        let is_cut_short = self.is_cut_short();
        let flaw = self
            .observation
            .problems
            .iter()
            .find(|it| spoils(it.code) || !is_cut_short && !is_harmless(it.code));
        self.doubt.clone().or(flaw.map(Problem::words))
    }

    pub fn is_sound(&self) -> bool {
        self.flaw().is_none() && !self.is_cut_short()
    }

    pub fn first_problem(&self) -> String {
        self.flaw().or(self.observation.problems.first().map(Problem::words)).unwrap_or_default()
    }
}

impl Problem {
    pub fn words(&self) -> String {
        format!("{}: {}", word(self.code), self.detail)
    }
}

/// As a record spells it.
pub fn word(value: impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|it| it.as_str().map(Into::into)).unwrap_or_default()
}
