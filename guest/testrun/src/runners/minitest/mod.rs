//! Minitest, through a launcher that loads the test files and adds a reporter.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::Derivation,
    families::ruby,
    formats::events,
    profile::{Drafting, Field, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "minitest",
    revisions: &[1],
    qualified: "Minitest 5.17.0, Ruby 3.1; Linux x86-64",
    rests_on: "a launcher that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["ruby"],
        signs: &[
            ("test/*helper.rb", "minitest"),
            ("test/*.rb", "minitest"),
            ("test/*.rb", "Minitest"),
            ("spec/*.rb", "minitest/autorun"),
        ],
        ..ruby::DRAFTING
    },
    command: None,
    derive,
    read: events::read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let launcher = include_str!("revision_1/probate_minitest.rb");
    let mut arguments = vec![ruby::reporter(derived, "probate_minitest.rb", launcher)];
    arguments.extend(derived.request.config.iter().map(|helper| format!("--require={helper}")));
    arguments.extend(derived.request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
