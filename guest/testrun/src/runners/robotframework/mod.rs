//! Robot Framework, with a listener that reports to Probate.

use std::collections::HashSet;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::Flags,
    derivation::{Derivation, args},
    families::{
        excerpts, paths,
        python::{self, reporter},
    },
    findings::Findings,
    formats::events,
    problem::Code,
    profile::{CommandLine, Drafting, Profile},
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "robotframework",
    revisions: &[2],
    versions: Versions { of: "Robot Framework", passed: &["7.5.1"], beside: "Python 3.11", refused: &[] },
    rests_on: "a listener that announces the chosen tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[],
    // The number of failures.
    failure_codes: 1..=250,
    drafting: Drafting { signs: &[("*.robot", "*** Test Cases")], ..python::DRAFTING },
    command: Some(CommandLine {
        example: "robot tests",
        recognise: |words, surroundings| python::command::recognise(words, "robot", &["robot"], surroundings),
        flags: FLAGS,
        steering: &["ROBOT_OPTIONS", "PYTHONOPTIMIZE"],
        outputs: &["output.xml", "log.html", "report.html", ".coverage", ".coverage.*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const FLAGS: Flags = Flags {
    valued: &[
        "-d",
        "--outputdir",
        "-o",
        "--output",
        "-l",
        "--log",
        "-r",
        "--report",
        "-x",
        "--xunit",
        "-b",
        "--debugfile",
        "-t",
        "--test",
        "-s",
        "--suite",
        "-i",
        "--include",
        "-e",
        "--exclude",
        "-v",
        "--variable",
        "-V",
        "--variablefile",
        "-P",
        "--pythonpath",
        "-A",
        "--argumentfile",
        "-L",
        "--loglevel",
        "-N",
        "--name",
        "--listener",
        "--prerunmodifier",
        "--skip",
        "--skiponfailure",
    ],
    // The listener counts what a name or a tag leaves out.
    selecting: &[],
    writing: &[
        "-d",
        "--outputdir",
        "-o",
        "--output",
        "-l",
        "--log",
        "-r",
        "--report",
        "-x",
        "--xunit",
        "-b",
        "--debugfile",
    ],
    refused: &[
        ("--dryrun", "no keyword would run"),
        ("--nostatusrc", "the exit status would hide a failure"),
    ],
    clusters: true,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut arguments = python::launcher(derived, "probate_robot", reporter!(robot));
    if request.command.is_none() {
        let folder = format!("--outputdir={}", derived.path("tmp"));
        arguments.extend(args([&folder, "--log=NONE", "--report=NONE"]));
    }
    let mut places = Vec::new();
    for selector in &request.selectors {
        let (place, name) = selector.split_once("::").unzip();
        // A name is a pattern, in which a bracket holds one character.
        let literal = |name: &str| name.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]");
        arguments.extend(name.map(|name| format!("--test={}", literal(name))));
        places.push(paths::argument(place.unwrap_or(selector)));
    }
    places.sort();
    places.dedup();
    places.extend((places.is_empty() && request.command.is_none()).then(|| ".".into()));
    derived.phase("test", Output::Plain, [arguments, request.arguments.clone(), places].concat());
    derived.mark_tests(&["*.robot", "*.resource"], &["*** Test Case", "*** Task"], &[]);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    events::read(run, findings);
    findings.excused.extend(run.execution.marked.keys().filter(|name| excerpts::is_foreign(name)).cloned());
    let ids: HashSet<&String> = findings.tests.iter().map(|test| &test.id).collect();
    let selectors = run.plan.request.selectors.iter();
    let unmatched: Vec<_> = selectors.filter(|it| it.contains("::") && !ids.contains(it)).collect();
    unmatched.into_iter().for_each(|id| findings.problem(Code::SelectorUnmatched, id));
}
