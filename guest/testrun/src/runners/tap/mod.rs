//! Any program that writes TAP, with the arguments that the request gives.

use crate::{
    families::generic,
    findings::Findings,
    formats::tap,
    profile::{Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "tap",
    revisions: &[1, 2],
    versions: Versions { of: "TAP", passed: &[], beside: "Test::More 1.302190, Perl 5.36", refused: &[] },
    rests_on: generic::RESTS_ON_NOTHING,
    unobserved: &[
        ("focused", "a test that the project leaves out of its own plan"),
        ("selector", "whether the arguments leave tests out"),
        ("unpinned-config", "a test file or a configuration that no argument names"),
        ("config-above", "a configuration above the root"),
        ("body-not-run", "a test that the producer counts as passed without running it"),
        ("lost-assertion", "a failure that the producer never hears of"),
        ("assertions-off", "assertions that a flag or a variable took away"),
        ("other-source", "which copy of the source the tests loaded"),
    ],
    fields: generic::FIELDS,
    failure_codes: 1..=255,
    drafting: Drafting::NONE,
    command: None,
    derive: |derived| generic::derive(derived, EXTENSION),
    read,
};

const EXTENSION: &str = ".tap";
const RESTS_ON_PLAN: &str = "a TAP plan that was printed before the first result, and met";

fn read(run: &Run, findings: &mut Findings) {
    let named = &run.plan.request.report_files;
    let reports = generic::reports(run, EXTENSION, findings);
    // A plan speaks for its own report, and says nothing of one that a pattern would have found.
    let is_open_set = named.iter().any(|name| name.contains('*')) || named.is_empty() && reports.len() > 1;
    let mut announced = !is_open_set && !reports.is_empty();
    for (name, report) in reports {
        let prefix = if is_open_set || named.len() > 1 { format!("{name}::") } else { String::new() };
        announced &= tap::read(name, report, &prefix, run.plan.revision, findings);
    }
    let is_sound = findings.codes().next().is_none();
    // A plan that was not met has its own problem, and no list of tests would mend that.
    if is_sound {
        generic::settle(run, announced.then_some(RESTS_ON_PLAN), findings);
    }
}
