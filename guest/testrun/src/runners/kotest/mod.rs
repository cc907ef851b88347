//! Kotest's compiled specs, under JUnit's console launcher.

use crate::{
    families::jvm::console::{self, Library},
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

const ID: &str = "kotest";

pub const PROFILE: Profile = Profile {
    id: ID,
    revisions: &[2],
    versions: Versions {
        of: "Kotest",
        passed: &["6.2.4"],
        beside: "Kotlin 2.3.20, JUnit Platform 1.14.5, OpenJDK 17",
        refused: &[],
    },
    rests_on: "a listener that announces each test as its spec declares it, and marks the end",
    unobserved: &[
        console::OTHER_KOTLIN,
        ("retry", "Kotest reports only the last attempt at a test that has `retries`"),
        ("body-not-run", "a lazy coroutine of another job, which nobody starts"),
    ],
    fields: &[Field::Project, Field::Reporter],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "java -cp CLASSES:kotest-runner-junit5.jar:… org.junit.platform.console.ConsoleLauncher execute --scan-classpath",
        recognise: |words, surroundings| console::recognise(ID, words, surroundings),
        ..console::COMMAND
    }),
    derive: |derived| console::derive(derived, &LIBRARY),
    read: console::read,
};

const LIBRARY: Library = Library {
    versioned: "io.kotest.core.spec.Spec",
    engine: Some("kotest"),
    searched: console::ALL_NAMES,
    is_prebuilt: true,
};
