//! JUnit's console launcher, with each engine that is on the class path.

mod revision_1;

use probate_protocol::testrun::Answer;

use crate::{
    derivation::Derivation,
    families::jvm::console::{self, Library},
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

const ID: &str = "junit-platform";

pub const PROFILE: Profile = Profile {
    id: ID,
    revisions: &[1, 2],
    versions: Versions {
        of: "JUnit Platform",
        passed: &["1.9.1", "6.1.3"],
        beside: "Jupiter and Vintage, OpenJDK 17",
        refused: &[],
    },
    rests_on: console::RESTS_ON,
    unobserved: &[],
    fields: &[Field::Project, Field::Reporter],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], signs: &[("*Test*.java", "org.junit.")], ..Drafting::NONE },
    command: Some(CommandLine {
        example: "java -jar junit-platform-console-standalone.jar execute -cp classes --scan-classpath",
        recognise: |words, surroundings| console::recognise(ID, words, surroundings),
        ..console::COMMAND
    }),
    derive,
    read: console::read,
};

const LIBRARY: Library = Library {
    versioned: "org.junit.platform.console.ConsoleLauncher",
    engine: None,
    searched: console::USUAL_NAMES,
    is_prebuilt: false,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    if derived.revision == 1 { revision_1::derive(derived) } else { console::derive(derived, &LIBRARY) }
}
