//! Python's unittest, with a result class that reports to Probate.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::Flags,
    derivation::Derivation,
    families::python::{self, reporter},
    formats::events,
    profile::{CommandLine, Drafting, Profile, Sharding},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "unittest",
    revisions: &[1, 2],
    versions: Versions {
        of: "Python",
        passed: &["3.9.23", "3.10.22", "3.11.7", "3.12.15", "3.13.16", "3.14.8", "3.15.1"],
        beside: "",
        refused: &[],
    },
    rests_on: "a launcher that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[],
    failure_codes: 1..=1,
    drafting: Drafting { signs: &[("*test*.py", "unittest")], ..python::DRAFTING },
    command: Some(COMMAND),
    derive,
    read: events::read,
};

const RUNS_NOTHING: &str = "it runs no test, so there is nothing to judge; run it without Probate";

const COMMAND: CommandLine = CommandLine {
    example: "python -m unittest",
    recognise: |words, surroundings| python::command::recognise(words, "unittest", &[], surroundings),
    flags: Flags {
        valued: &[
            "-k",
            "-s",
            "--start-directory",
            "-p",
            "--pattern",
            "-t",
            "--top-level-directory",
            "--durations",
        ],
        // The reporter sees whether a name, a folder or a pattern left anything out.
        selecting: &["-k"],
        writing: &[],
        refused: &[("-h", RUNS_NOTHING), ("--help", RUNS_NOTHING)],
        clusters: true,
    },
    steering: &["PYTHONOPTIMIZE", "PYTHONWARNINGS"],
    outputs: &[".coverage", ".coverage.*", "_trial_temp*"],
    sharding: Some(Sharding { is_told_by_name: false, unit_of }),
    echo: None,
};

const REPORTER: &[(&str, &str)] = reporter!(unittest, unittest_result, unittest_suite);

/// Tests that share an identity go to the same shard.
fn unit_of<'a>(id: &'a str, _file: &'a str) -> &'a str {
    id.rsplit_once(" #")
        .filter(|(_, number)| number.parse::<usize>().is_ok())
        .map_or(id, |(shared, _)| shared)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let mut arguments = if derived.revision == 1 {
        python::first_launcher(derived, "probate_unittest.py", include_str!("revision_1/probate_unittest.py"))
    } else {
        python::launcher(derived, "probate_unittest", REPORTER)
    };
    arguments.extend(derived.request.arguments.iter().chain(&derived.request.selectors).cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
