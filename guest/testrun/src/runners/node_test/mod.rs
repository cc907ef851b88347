//! `node --test`, with a reporter in the runner and an end mark in each test file's process.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::node,
    formats::events,
    profile::{Drafting, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "node-test",
    revisions: &[1],
    qualified: "Node 20.20; Linux x86-64",
    rests_on: "a reporter that matches each queued test with a result, and a mark that each test file's \
               process ran until it had nothing left to do",
    unobserved: &[],
    fields: &[],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node"],
        signs: &[("package.json", "node --test"), ("*test*.*js", "node:test")],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read: events::read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let reporter = node::reporter(derived, "node-test.cjs", include_str!("revision_1/node-test.cjs"));
    let mark = derived.file("node-test-file.cjs", include_str!("revision_1/node-test-file.cjs"));
    let mut arguments = args([
        &format!("--require={mark}"),
        "--test",
        &format!("--test-reporter={}", file_url(&reporter)),
        "--test-reporter-destination=stderr",
        "--test-reporter=spec",
        "--test-reporter-destination=stdout",
    ]);
    arguments.extend(derived.request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// Node imports a reporter, and so reads its path as a URL.
fn file_url(path: &str) -> String {
    format!("file://{}", path.replace('%', "%25").replace('#', "%23").replace('?', "%3F"))
}
