//! The cases of a test receipt.

use std::collections::BTreeMap;

use super::page::{Case, Details, Outcome, Page};
use crate::stored::{Receipt, Test};

/// Failure texts and skip reasons, by a test's identity or a problem's detail.
pub type Texts = BTreeMap<String, String>;

impl Outcome {
    pub fn of_verdict(verdict: &str) -> Self {
        match verdict {
            "PASSED" => Self::Passed,
            "FAILED" | "FLAKY" => Self::Failed,
            _ => Self::Unobserved,
        }
    }
}

pub fn tally<'a>(states: impl Iterator<Item = &'a str>) -> String {
    let mut counts = [0usize; 6];
    let known = ["PASSED", "FAILED", "FLAKY", "SKIPPED", "EXPECTED_FAILURE"];
    states.for_each(|state| counts[known.iter().position(|it| *it == state).unwrap_or(known.len())] += 1);
    let [passed, failed, flaky, skipped, expected, rest] = counts;
    let expected = if expected > 0 { format!(", {expected} failed as expected") } else { String::new() };
    format!(
        "{passed} passed, {failed} failed, {flaky} flaky, {skipped} skipped, {rest} without a result{expected}"
    )
}

impl Page {
    pub fn of_receipt(name: &str, receipt: &Receipt, texts: &Texts) -> Self {
        let observation = &receipt.observation;
        let text = |key: &str| texts.get(key).cloned().unwrap_or_default();
        let mut cases = Vec::new();
        for it in observation.problems.iter().filter(|problem| problem.code != "NO_RESULT") {
            let name = format!("{}: {}", it.code, it.detail);
            let details =
                Details { text: text(&it.detail), failure_kind: it.failure.clone(), ..Details::default() };
            cases
                .push(Case { details, ..Case::new("problems", &name, Outcome::Unobserved, &it.code, &name) });
        }
        cases.extend(observation.tests.iter().map(|test| case_of(test, &receipt.runner, text(&test.id))));
        let suspects = observation.suspects.iter().map(|it| {
            let (name, code) = (it.to_string(), format!("SUSPECT_{}", it.kind));
            Case {
                path: it.file.clone(),
                line: it.line,
                ..Case::new("suspects", &name, Outcome::Skipped, &code, &name)
            }
        });
        let narrowed = observation.narrowed.iter().map(|how| ("narrowed", how.clone()));
        Self {
            title: format!("probate test run ({})", receipt.runner),
            verdict: receipt.verdict.clone(),
            outcome: Outcome::of_verdict(&receipt.verdict),
            tally: tally(observation.tests.iter().map(|test| test.state.as_str())),
            caveat: receipt.caveats.join(" "),
            path: name.into(),
            cases,
            notes: narrowed.chain(receipt.commit.iter().map(|it| ("commit", it.to_string()))).collect(),
            suspects: suspects.collect(),
        }
    }
}

fn case_of(test: &Test, runner: &str, text: String) -> Case {
    let (outcome, message) = match test.state.as_str() {
        "PASSED" | "EXPECTED_FAILURE" => (Outcome::Passed, ""),
        "SKIPPED" => (Outcome::Skipped, "skipped"),
        "FAILED" => (Outcome::Failed, "failed; its output is in the report folder"),
        "FLAKY" => (Outcome::Failed, "failed, and passed when it was tried again"),
        "TIMED_OUT" => (Outcome::Unobserved, "had no result when the time ran out"),
        _ => (Outcome::Unobserved, "has no result"),
    };
    let message =
        text.lines().find(|line| test.state != "FLAKY" && !line.trim().is_empty()).unwrap_or(message);
    let group = test.id.split_once("::").map(|(head, _)| head).filter(|head| !head.starts_with('/'));
    let path = test.file.as_deref().or(group.filter(|head| head.contains('.'))).unwrap_or_default().into();
    let case = Case::new(group.unwrap_or(runner), &test.id, outcome, &test.state, message);
    let details = Details {
        seconds: test.duration_ms.map(|milliseconds| milliseconds / 1000.0),
        is_located: test.file.is_some(),
        failure_kind: test.failure_kind.clone(),
        failed_as_expected: test.state == "EXPECTED_FAILURE",
        text,
    };
    Case { path, line: test.line, details, ..case }
}
