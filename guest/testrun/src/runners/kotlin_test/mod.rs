//! Compiled tests that use `kotlin.test`, whose annotations are JUnit's, under the console launcher.

use crate::{
    families::jvm::console::{self, Library},
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

const ID: &str = "kotlin-test";

pub const PROFILE: Profile = Profile {
    id: ID,
    revisions: &[2],
    versions: Versions {
        of: "kotlin.test",
        passed: &["2.3.20"],
        beside: "JUnit Platform 1.14.5, OpenJDK 17",
        refused: &[],
    },
    rests_on: console::RESTS_ON,
    unobserved: &[console::OTHER_KOTLIN],
    fields: &[Field::Project, Field::Reporter],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "java -cp CLASSES:kotlin-test.jar:… org.junit.platform.console.ConsoleLauncher execute --scan-classpath",
        recognise: |words, surroundings| console::recognise(ID, words, surroundings),
        ..console::COMMAND
    }),
    derive: |derived| console::derive(derived, &LIBRARY),
    read: console::read,
};

const LIBRARY: Library = Library {
    versioned: "kotlin.test.AssertionsKt",
    engine: None,
    searched: console::ALL_NAMES,
    is_prebuilt: true,
};
