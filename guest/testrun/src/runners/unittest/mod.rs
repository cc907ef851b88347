//! Python's unittest, through a launcher with its own result class.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::Derivation,
    families::python,
    formats::events,
    profile::{Drafting, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "unittest",
    revisions: &[1],
    qualified: "Python 3.11; Linux x86-64",
    rests_on: "a launcher that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[],
    failure_codes: 1..=1,
    drafting: Drafting { signs: &[("*test*.py", "unittest")], ..python::DRAFTING },
    command: None,
    derive,
    read: events::read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let launcher = python::launcher(derived, "probate_unittest.py", include_str!("revision_1/probate_unittest.py"));
    let mut arguments = vec!["-B".into(), launcher];
    arguments.extend(derived.request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
