//! pytest, through a launcher that is also its plugin.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::Derivation,
    families::python,
    formats::events,
    profile::{Drafting, Field, Profile},
};

pub const PROFILE: Profile = Profile {
    id: "pytest",
    revisions: &[1],
    qualified: "pytest 9.2.0 (with pytest-xdist 3.9.0, pytest-rerunfailures 16.7), Python 3.11; Linux x86-64",
    rests_on: "a plugin that announces the collected tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // 2 follows an error in collection, and `-x` under pytest-xdist. The plugin reports its other causes.
    failure_codes: 1..=2,
    drafting: Drafting {
        configuration: &[
            "conftest.py",
            "pytest.toml",
            ".pytest.toml",
            "pytest.ini",
            ".pytest.ini",
            "pyproject.toml",
            "tox.ini",
            "setup.cfg",
        ],
        signs: &[
            ("pytest.ini", ""),
            (".pytest.ini", ""),
            ("pytest.toml", ""),
            (".pytest.toml", ""),
            ("*conftest.py", ""),
            ("pyproject.toml", "pytest"),
            ("setup.cfg", "pytest"),
            ("tox.ini", "pytest"),
            ("*test*.py", "import pytest"),
            ("*test*.py", "\ndef test_"),
        ],
        instead_of: &["unittest"],
        ..python::DRAFTING
    },
    command: None,
    derive,
    read: events::read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let launcher = python::launcher(derived, "probate_pytest.py", include_str!("revision_1/probate_pytest.py"));
    derived.file("empty.ini", "[pytest]\n");
    derived.suggest("COVERAGE_FILE", derived.path("coverage"));
    let mut arguments = vec!["-B".into(), launcher];
    arguments.extend(derived.request.config.iter().flat_map(|config| ["-c".into(), config.clone()]));
    arguments.push("--".into());
    arguments.extend(derived.request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
