//! test-unit, through a launcher that loads the test files and listens to the run.

use crate::{
    families::ruby::{
        self,
        command::{self, Runner},
        launch,
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "test-unit",
    revisions: &[2],
    versions: Versions { of: "test-unit", passed: &["3.5.7"], beside: "Ruby 3.1", refused: &[] },
    rests_on: "a launcher that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // The last two are SimpleCov's.
    failure_codes: 1..=3,
    drafting: Drafting {
        executables: &["ruby"],
        signs: &[("test/*.rb", "Test::Unit::TestCase"), ("test-unit.yml", "")],
        ..ruby::DRAFTING
    },
    command: Some(CommandLine {
        example: "ruby -Itest test/test_cart.rb",
        recognise: |words, surroundings| command::recognise(Runner::TestUnit, words, surroundings),
        flags: launch::FLAGS,
        steering: &[],
        outputs: ruby::OUTPUTS,
        sharding: None,
        echo: None,
    }),
    derive: |derived| {
        launch::derive(derived, ("probate_test_unit.rb", include_str!("probate_test_unit.rb")), &[])
    },
    read: launch::read,
};
