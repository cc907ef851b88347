//! Any runner that writes JUnit XML. The format has no inventory, so `expectedTests` must be one.

use crate::{
    families::{generic, sources::Sources},
    findings::{Findings, State},
    formats::{
        junit::{self, Case},
        xml,
    },
    problem::Code,
    profile::{Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "junit-xml",
    revisions: &[1, 2],
    versions: Versions { of: "JUnit XML", passed: &[], beside: "the reports of pytest 9.2.0", refused: &[] },
    rests_on: generic::RESTS_ON_NOTHING,
    unobserved: generic::UNOBSERVED,
    fields: generic::FIELDS,
    failure_codes: 1..=255,
    drafting: Drafting::NONE,
    command: None,
    derive: |derived| generic::derive(derived, EXTENSION),
    read,
};

const EXTENSION: &str = ".xml";

fn read(run: &Run, findings: &mut Findings) {
    let mut sources = Sources::default();
    for (name, report) in generic::reports(run, EXTENSION, findings) {
        let text = match (run.plan.revision > 1).then(|| xml::transcode(report)).transpose() {
            Ok(text) => text,
            Err(why) => {
                findings.problem(Code::ReportMalformed, format!("{name} {why}"));
                continue;
            }
        };
        let report = text.as_deref().map_or(report, str::as_bytes);
        if name == "test.stdout" && memchr::memmem::find(report, b"<testsuite").is_none() {
            findings.problem(Code::ReportMissing, generic::NO_REPORT);
            continue;
        }
        junit::read_tests(name, report, &[], findings, |findings, case| {
            let test = findings.announce(identity(&case));
            for state in case.attempts() {
                let is_expected =
                    state == State::Skipped && case.is_expected_failure && run.plan.revision > 1;
                findings.attempt(test, if is_expected { State::ExpectedFailure } else { state });
            }
            case.describe(test, findings);
            sources.add(&case.file);
        });
    }
    sources.require_pins(run, findings);
    generic::settle(run, None, findings);
}

fn identity(case: &Case) -> String {
    let suite = case.suites.last().map_or("", |suite| suite);
    match if case.class.is_empty() { suite } else { &case.class } {
        "" => case.name.clone(),
        place => format!("{place}::{}", case.name),
    }
}
