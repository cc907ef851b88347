//! The few lines that end a run on the terminal.

use probate_protocol::terminal::escape_controls;
use serde::Serialize;

use super::{
    findings::{Findings, State},
    problem::Code,
    run::Run,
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
    Decision { verdict, findings, unpinned_sources, .. }: &Decision,
    last_output: &str,
) -> String {
    let mut lines = vec![format!("{}: {}", name(verdict), counts(findings))];
    failures(findings, &mut lines);
    problems(findings, *verdict, &mut lines);
    if findings.texts.is_empty()
        && findings.codes().any(Code::shows_in_output)
        && !last_output.trim().is_empty()
    {
        lines.push("  The runner's output ends:".into());
        let output: Vec<&str> = last_output.lines().filter(|line| !line.trim().is_empty()).collect();
        lines.extend(output[output.len().saturating_sub(OUTPUT_LINES)..].iter().map(|line| quoted(line)));
    }
    if let Some(first) = unpinned_sources.first() {
        lines.push(format!(
            "  Note: source files loaded without a pin: {}, such as {first}",
            unpinned_sources.len()
        ));
    }
    if let Some(version) = findings.runner_version.as_ref().filter(|it| !run.profile.is_qualified_on(it)) {
        lines.push(format!(
            "  Note: version {version} is not qualified. Compare the counts with the runner's own, or use {}",
            run.profile.qualified
        ));
    }
    if run.plan.revision < run.profile.revision() {
        lines.push(format!(
            "  Note: the plan is of revision {} of the {} profile. A newer revision, {}, sees more; \
             `probate test plan` makes a plan of it",
            run.plan.revision,
            run.profile.id,
            run.profile.revision()
        ));
    }
    if *verdict == Verdict::Passed {
        lines.extend(run.profile.unobserved.iter().map(|(_, what)| format!("  Not observed: {what}")));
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
        (without_result.iter().sum(), "without a result"),
        (findings.deselected, "deselected"),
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
        lines.extend(text(findings, &test.id));
    }
    if let more @ 1.. = failed.count() {
        lines.push(format!("  and {more} more, in the receipt"));
    }
}

fn problems(findings: &Findings, verdict: Verdict, lines: &mut Vec<String>) {
    for (index, code) in findings.codes().take(CODES_SHOWN).enumerate() {
        let mut problems = findings.problems().filter(|problem| problem.code == code);
        for problem in problems.by_ref().take(DETAILS_SHOWN) {
            lines.push(format!("  {}: {}", name(&code), problem.detail));
            lines.extend(text(findings, &problem.detail));
        }
        if problems.next().is_some() {
            lines.push("  and more, in the receipt".into());
        }
        // The later problems mostly follow from the first.
        if index == 0 && verdict == Verdict::Unknown {
            lines.push(format!("  What to do: {}", code.advice()));
        }
    }
}

fn text(findings: &Findings, id: &str) -> impl Iterator<Item = String> {
    let lines = findings.texts.get(id).into_iter().flat_map(|text| text.lines());
    lines.filter(|line| !line.trim().is_empty()).take(TEXT_LINES).map(quoted)
}

fn quoted(line: &str) -> String {
    format!("    | {}", line.replace('\t', "  ").chars().take(WIDTH).collect::<String>())
}

/// A variant as the receipt spells it.
fn name(variant: &impl Serialize) -> String {
    serde_json::to_string(variant).unwrap_or_default().replace('"', "")
}
