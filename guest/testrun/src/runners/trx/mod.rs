//! Any runner that writes TRX, as .NET's do. The format has no inventory, so `expectedTests` must be one.

use probate_common::wording::count;

use crate::{
    families::generic,
    findings::{Findings, State},
    formats::{
        trx::{self, Report},
        xml,
    },
    problem::Code,
    profile::{Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "trx",
    revisions: &[2],
    versions: Versions {
        of: "TRX",
        passed: &[],
        beside: "prepared reports, and no real runner",
        refused: &[],
    },
    rests_on: generic::RESTS_ON_NOTHING,
    unobserved: generic::UNOBSERVED,
    fields: generic::FIELDS,
    failure_codes: 1..=255,
    drafting: Drafting::NONE,
    command: None,
    derive: |derived| generic::derive(derived, EXTENSION),
    read,
};

const EXTENSION: &str = ".trx";

fn read(run: &Run, findings: &mut Findings) {
    for (name, bytes) in generic::reports(run, EXTENSION, findings) {
        if name == "test.stdout" && memchr::memmem::find(bytes, b"<TestRun").is_none() {
            findings.problem(Code::ReportMissing, generic::NO_REPORT);
            continue;
        }
        match xml::transcode(bytes).and_then(|text| trx::read(text.as_bytes())) {
            Ok(report) => take(name, &report, findings),
            Err(why) => findings.problem(Code::ReportMalformed, format!("{name} {why}")),
        }
    }
    generic::settle(run, None, findings);
}

fn take(name: &str, report: &Report, findings: &mut Findings) {
    for result in &report.results {
        let test = findings.announce(report.identity(result));
        if result.state != State::Unknown {
            findings.attempt(test, result.state);
        }
        result.milliseconds.into_iter().for_each(|time| findings.time(test, time));
        findings.explain(test, &result.text);
    }
    let shows_failure = report.results.iter().any(|result| result.state == State::Failed);
    match &report.summary {
        None => findings.problem(Code::Unfinished, format!("{name} has no summary")),
        Some(summary) if !summary.has_ended => {
            findings.problem(Code::Unfinished, format!("{name} says that the run was cut short"))
        }
        Some(summary) if summary.total > report.results.len() => {
            let lacking = count(summary.total - report.results.len(), "test");
            findings.problem(Code::Unfinished, format!("{name} counts {lacking} that it does not hold"))
        }
        // So VSTest reports a host that crashed.
        Some(summary) if summary.says_failed && !shows_failure => {
            findings.problem(Code::Unfinished, format!("{name} says that the run failed, though no test did"))
        }
        Some(_) => {}
    }
}
