//! JUnit 4: through the console launcher's Vintage engine for a request, and by its own runner for a command.

use probate_protocol::testrun::Answer;

use crate::{
    command::Flags,
    derivation::Derivation,
    families::jvm::{
        command::{self, Java},
        console::{self, Library},
        direct::{self, Launch, Layout, Main},
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "junit4",
    revisions: &[2],
    versions: Versions {
        of: "JUnit",
        passed: &["4.13.2"],
        beside: "JUnit Platform 1.14.5, OpenJDK 17",
        refused: &[],
    },
    rests_on: console::RESTS_ON,
    unobserved: &[("retry", "a rule that tries a test again, which JUnit reports once")],
    fields: &[Field::Project, Field::Reporter],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "java -cp CLASSES org.junit.runner.JUnitCore pkg.ATest",
        recognise: |words, surroundings| {
            command::recognise(words, surroundings, |java, _| java.main == "org.junit.runner.JUnitCore")
        },
        flags: Flags { valued: &["--filter"], selecting: &["--filter"], ..Flags::NONE },
        ..console::COMMAND
    }),
    derive,
    read: direct::read,
};

const LIBRARY: Library = Library {
    versioned: "junit.runner.Version",
    engine: Some("junit-vintage"),
    searched: console::USUAL_NAMES,
    is_prebuilt: false,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let Some(java) = Java::of(derived.request)? else { return console::derive(derived, &LIBRARY) };
    Launch {
        main: Main { name: "Core", source: include_str!("Core.java") },
        layout: Layout::of_command(&java),
        versioned: LIBRARY.versioned,
        is_selected: true,
        options: java.options,
        arguments: java.arguments,
    }
    .add_phases(derived)
}
