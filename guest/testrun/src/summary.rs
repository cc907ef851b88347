//! The few lines that end a run on the terminal.

use probate_protocol::terminal::escape_controls;
use serde::Serialize;

use super::{
    findings::{Findings, State, Suspect},
    problem::Code,
    profile::Profile,
    run::Run,
    steps,
    verdict::{Decision, Verdict},
};

const TESTS_SHOWN: usize = 20;
const CODES_SHOWN: usize = 4;
const DETAILS_SHOWN: usize = 5;
const TEXT_LINES: usize = 4;
const OUTPUT_LINES: usize = 8;
const WIDTH: usize = 300;

pub fn write(
    run: &Run,
    profile: &Profile,
    Decision { verdict, findings, unpinned_sources, .. }: &Decision,
    last_output: &str,
) -> String {
    let mut lines = vec![format!("{}: {}", name(verdict), counts(findings))];
    failures(findings, &mut lines);
    problems(findings, *verdict, run.plan.request.inherit, &mut lines);
    if findings.texts.is_empty()
        && findings.tests.iter().all(|test| test.failure.is_none() || test.text.is_empty())
        && findings.codes().any(Code::shows_in_output)
        && !last_output.trim().is_empty()
    {
        lines.push("  The runner's output ends:".into());
        let output: Vec<&str> = last_output.lines().filter(|line| !line.trim().is_empty()).collect();
        lines.extend(output[output.len().saturating_sub(OUTPUT_LINES)..].iter().map(|line| quoted(line)));
    }
    suspects(findings, &mut lines);
    lines.extend(findings.narrowed.iter().take(DETAILS_SHOWN).map(|how| format!("  Narrowed: {how}")));
    if let Some(commit) = steps::commit(run) {
        let differs = if commit.tree_differs { ", from which the tree differs" } else { "" };
        lines.push(format!("  Commit: {}{differs}", commit.id));
    }
    if let Some(first) = unpinned_sources.first() {
        lines.push(format!(
            "  Note: source files loaded without a pin: {}, such as {first}",
            unpinned_sources.len()
        ));
    }
    let is_untried =
        |it: &&String| !profile.versions.have_passed_on(it) && !findings.has(Code::VersionRefused);
    if let Some(version) = findings.runner_version.as_ref().filter(is_untried) {
        lines.push(format!(
            "  Note: version {version} is not qualified. Compare the counts with the runner's own, or use {}",
            profile.versions
        ));
    }
    if run.plan.revision < profile.revision() {
        lines.push(format!(
            "  Note: the plan is of revision {} of the {} profile. A newer revision, {}, sees more; \
             `probate test plan` makes a plan of it",
            run.plan.revision,
            profile.id,
            profile.revision()
        ));
    }
    if *verdict == Verdict::Passed {
        lines.extend(profile.unobserved.iter().map(|(_, what)| format!("  Not observed: {what}")));
    }
    if run.execution.retired_processes > 0 {
        lines.push(format!("  Note: leftover processes retired: {}", run.execution.retired_processes));
    }
    lines.iter().map(|line| escape_controls(line) + "\n").collect()
}

fn counts(findings: &Findings) -> String {
    let without_result =
        [State::TimedOut, State::Interrupted, State::Unknown].map(|state| findings.count(state));
    let others = [
        (findings.count(State::Failed), "failed"),
        (findings.count(State::Flaky), "flaky"),
        (findings.count(State::Skipped), "skipped"),
        (findings.count(State::ExpectedFailure), "failed as expected"),
        (without_result.iter().sum(), "without a result"),
        (findings.deselected, "deselected"),
        (findings.suspects.len(), "suspect"),
    ];
    let others: String = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"))
        .collect();
    format!("{} passed{others}", findings.count(State::Passed))
}

fn failures(findings: &Findings, lines: &mut Vec<String>) {
    let mut failed = findings.tests.iter().filter(|test| matches!(test.state, State::Failed | State::Flaky));
    for test in failed.by_ref().take(TESTS_SHOWN) {
        lines.push(format!("  {} {}", name(&test.state), test.id));
        lines.extend(text(&test.text));
    }
    if let more @ 1.. = failed.count() {
        lines.push(format!("  and {more} more, in the receipt"));
    }
}

fn problems(findings: &Findings, verdict: Verdict, inherits: bool, lines: &mut Vec<String>) {
    for (index, code) in findings.codes().take(CODES_SHOWN).enumerate() {
        let mut problems = findings.problems().filter(|problem| problem.code == code);
        for problem in problems.by_ref().take(DETAILS_SHOWN) {
            lines.push(format!("  {}: {}", name(&code), problem.detail));
            lines.extend(findings.texts.get(&problem.detail).into_iter().flat_map(|it| text(it)));
        }
        if problems.next().is_some() {
            lines.push("  and more, in the receipt".into());
        }
        // The later problems mostly follow from the first.
        if index == 0 && verdict == Verdict::Unknown {
            lines.push(format!("  What to do: {}", code.advice(inherits)));
        }
    }
}

fn suspects(findings: &Findings, lines: &mut Vec<String>) {
    for Suspect { file, line, kind, detail } in findings.suspects.iter().take(TESTS_SHOWN) {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let detail = if detail.is_empty() { String::new() } else { format!(" {detail}:") };
        lines.push(format!("  Suspect: {file}{line}:{detail} {} [{}]", kind.meaning(), name(kind)));
    }
    if let more @ 1.. = findings.suspects.len().saturating_sub(TESTS_SHOWN) {
        lines.push(format!("  and {more} more suspects, in the receipt"));
    }
}

fn text(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.trim().is_empty()).take(TEXT_LINES).map(quoted)
}

fn quoted(line: &str) -> String {
    format!("    | {}", line.replace('\t', "  ").chars().take(WIDTH).collect::<String>())
}

/// A variant as the receipt spells it.
fn name(variant: &impl Serialize) -> String {
    serde_json::to_string(variant).unwrap_or_default().replace('"', "")
}
