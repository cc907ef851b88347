//! pytest, with a plugin that reports to Probate.

mod command;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::Derivation,
    families::python::{self, reporter},
    findings::Findings,
    formats::events,
    profile::{Drafting, Field, Profile},
    run::Run,
    versions::Versions,
};

/// In pytest's own order. The first four end its search even if they are empty.
const CONFIGS: [&str; 7] =
    ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

pub const PROFILE: Profile = Profile {
    id: "pytest",
    revisions: &[1, 2],
    versions: Versions {
        of: "pytest",
        passed: &["7.4.4", "8.4.2", "9.2.0"],
        beside: "Python 3.9, 3.13 and 3.11 in that order",
        refused: &[("0".."6.1", "it does not tell a plugin its root and its configuration as paths")],
    },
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
            ("pyproject.toml", "[tool.pytest"),
            ("setup.cfg", "[tool:pytest]"),
            ("tox.ini", "[pytest]"),
            ("*test*.py", "import pytest"),
            ("*test*.py", "from pytest import"),
            ("*test*.py", "\ndef test_"),
            ("*test*.py", "\nasync def test_"),
        ],
        // A project whose tests need only unittest may still list pytest for one of its jobs.
        weak_signs: &[("pyproject.toml", "pytest"), ("setup.cfg", "pytest"), ("tox.ini", "pytest")],
        instead_of: &["unittest"],
        ..python::DRAFTING
    },
    command: Some(command::COMMAND),
    derive,
    read,
};

const REPORTER: &[(&str, &str)] =
    reporter!(plugin, pytest, pytest_calls, pytest_collection, pytest_results, pytest_workers);

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    derived.file("empty.ini", "[pytest]\n");
    let mut arguments;
    if derived.revision == 1 {
        let launcher = include_str!("revision_1/probate_pytest.py");
        arguments = python::first_launcher(derived, "probate_pytest.py", launcher);
        arguments.extend(request.config.iter().flat_map(|config| ["-c".into(), config.clone()]));
        arguments.push("--".into());
    } else {
        arguments = python::launcher(derived, "probate_pytest", REPORTER);
        arguments.extend([request.selectors.len().to_string(), request.config.clone().unwrap_or_default()]);
        arguments.extend(request.arguments.clone());
    }
    if request.command.is_none() {
        derived.suggest("COVERAGE_FILE", derived.path("coverage"));
    } else {
        command::FLAGS.check(&command::added_arguments(request))?;
        if !CONFIGS[..4].iter().any(|name| derived.pins(name)) {
            derived.invocation.watched_upwards =
                CONFIGS.iter().chain(&["conftest.py"]).map(|it| it.to_string()).collect();
        }
        let named =
            command::FLAGS.parse(&request.arguments).into_iter().filter(|it| it.is(&["-c", "--config-file"]));
        derived.watch(named.filter_map(|it| it.value).filter(|path| !path.starts_with("/dev/")));
    }
    arguments.extend(request.selectors.clone());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    command::FLAGS.note(&command::added_arguments(&run.plan.request), findings);
    events::read(run, findings);
}
