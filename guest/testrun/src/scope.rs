//! How much of the suite a run covered: what narrowed it, and what looks like a test and was never counted.

use std::collections::HashSet;

use probate_common::wording::{count, some_of};
use probate_protocol::testrun::request::Part;

use crate::{
    findings::{Findings, State, Suspect},
    problem::{Code, Failure, Suspicion},
    profile::Profile,
    run::Run,
};

/// What the request itself says. It comes before the profile reads the reports, which may know better.
pub fn note_request(run: &Run, profile: &Profile, findings: &mut Findings) {
    let request = &run.plan.request;
    if !request.selectors.is_empty() {
        findings.narrowed.insert(format!("selectors: {}", some_of(&request.selectors, 10)));
    }
    for (field, value) in [("project", &request.project), ("target", &request.target)] {
        findings
            .narrowed
            .extend(value.iter().filter(|_| profile.narrows_by(field)).map(|it| format!("{field}: {it}")));
    }
    if let Some((flags, arguments)) = profile.typed_arguments(request) {
        flags.note(arguments, findings);
    }
}

pub fn settle(run: &Run, findings: &mut Findings) {
    if !findings.codes().any(Code::leaves_gaps) {
        note_unreached(run, findings);
    }
    if findings.deselected > 0 {
        findings.narrowed.insert(format!("{} deselected", count(findings.deselected, "test")));
    }
    if let Some(shard) = run.plan.request.shard.as_ref().filter(|shard| shard.count > 1) {
        findings.narrowed.insert(format!("shard {}/{}", shard.index, shard.count));
    }
    findings.narrowed.extend(run.plan.request.part().map(Part::narrowing));
    let suspects = std::mem::take(&mut findings.suspects).into_iter();
    findings.suspects = suspects.map(|it| Suspect { file: run.name_of(&it.file), ..it }).collect();
    if run.plan.request.strict && !findings.suspects.is_empty() {
        let suspects = count(findings.suspects.len(), "suspect");
        findings.problem(Code::Suspect, format!("the request is strict, and the run has {suspects}"));
    }
    let mut last = (String::new(), String::new());
    for test in &mut findings.tests {
        if let Some(file) = &mut test.file {
            if last.0 != *file {
                last = (file.clone(), run.name_of(file));
            }
            file.clone_from(&last.1);
        }
        let has_failed = matches!(test.state, State::Failed | State::Flaky);
        test.failure = has_failed.then(|| test.failure.unwrap_or(Failure::Assertion));
    }
}

fn note_unreached(run: &Run, findings: &mut Findings) {
    if run.execution.marked.is_empty() {
        return;
    }
    let tested: HashSet<&String> = findings.tests.iter().filter_map(|test| test.file.as_ref()).collect();
    let known = findings.loaded.iter().chain(&findings.excused).chain(findings.units.keys()).chain(tested);
    let reached: HashSet<String> = known.map(|path| run.name_of(path)).collect();
    let unreached: Vec<_> =
        run.execution.marked.iter().filter(|(name, _)| !reached.contains(*name)).collect();
    if !findings.chose_files && findings.narrowed.is_empty() {
        for (name, line) in unreached {
            findings.suspect(Suspicion::FileWithoutTests, name, Some(*line), "");
        }
    } else if let Some((first, _)) = unreached.first() {
        let files = count(unreached.len(), "file");
        findings.narrowed.insert(format!("{files} with tests left out, such as {first}"));
    }
}
