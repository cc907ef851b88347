//! JUnit's console launcher, with each engine that is on the class path.

mod revision_1;

use probate_protocol::testrun::Answer;

use crate::{
    derivation::Derivation,
    families::jvm::console,
    profile::{Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "junit-platform",
    revisions: &[1, 2],
    versions: Versions {
        of: "JUnit Platform",
        passed: &["1.9.1", "6.1.3"],
        beside: "Jupiter and Vintage, OpenJDK 17",
        refused: &[],
    },
    rests_on: "a listener that announces the discovered tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Project, Field::Reporter],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], signs: &[("*Test*.java", "org.junit.")], ..Drafting::NONE },
    command: Some(console::COMMAND),
    derive,
    read: console::read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    if derived.revision == 1 { revision_1::derive(derived) } else { console::derive(derived) }
}
