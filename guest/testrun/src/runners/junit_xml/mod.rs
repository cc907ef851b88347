//! Any runner that writes JUnit XML. The format has no inventory, so `expectedTests` must be one.

use crate::{
    families::{generic, sources::Sources},
    findings::Findings,
    formats::junit::{self, Case},
    problem::Code,
    profile::{Drafting, Profile},
    run::Run,
};

pub const PROFILE: Profile = Profile {
    id: "junit-xml",
    revisions: &[1],
    qualified: "the reports of pytest 9.2.0, on Python 3.11; Linux x86-64",
    rests_on: generic::RESTS_ON_NOTHING,
    unobserved: &[
        ("one-skipped", "whether a skip is meant, so a run with one is never PASSED"),
        ("retry", "a retry that the report does not mark"),
        ("unpinned-test", "an unpinned test file that neither an argument nor the report names"),
        ("unpinned-config", "an unpinned configuration that no argument names"),
    ],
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
        if name == "test.stdout" && memchr::memmem::find(report, b"<testsuite").is_none() {
            let detail = "no report was printed or written in reportDir; an argument can name that folder as {reportDir}";
            findings.problem(Code::ReportMissing, detail);
            continue;
        }
        junit::read_tests(name, report, &[], findings, |findings, case| {
            let test = findings.announce(identity(&case));
            case.attempts().for_each(|state| findings.attempt(test, state));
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
