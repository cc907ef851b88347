//! Minitest, through a launcher that loads the test files and adds a reporter.

use probate_protocol::testrun::Answer;

use crate::{
    derivation::Derivation,
    families::ruby::{
        self,
        command::{self, Runner},
        launch,
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "minitest",
    revisions: &[1, 2],
    versions: Versions { of: "Minitest", passed: &["5.17.0"], beside: "Ruby 3.1", refused: &[] },
    rests_on: "a launcher that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // The last two are SimpleCov's.
    failure_codes: 1..=3,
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
    command: Some(CommandLine {
        example: "bundle exec rake test",
        recognise: |words, surroundings| command::recognise(Runner::Minitest, words, surroundings),
        flags: launch::FLAGS,
        steering: &[],
        outputs: ruby::OUTPUTS,
        sharding: None,
        echo: None,
    }),
    derive,
    read: launch::read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let first = (launch::MINITEST.0, include_str!("revision_1/probate_minitest.rb"));
    launch::derive(derived, if derived.revision == 1 { first } else { launch::MINITEST }, &[])
}
