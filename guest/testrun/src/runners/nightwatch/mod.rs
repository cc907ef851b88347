//! Nightwatch's own runner, with a report for each suite.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, RUNS_NOTHING, WAITS, WATCHES},
        hooked,
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "nightwatch",
    revisions: &[2],
    versions: Versions {
        of: "Nightwatch",
        passed: &["3.16.0"],
        beside: "Node 20.20 and Chromium",
        refused: &[],
    },
    rests_on: "a reporter that accounts for every test file, announces each file's tests before they run, and \
               marks the end",
    unobserved: &[],
    // Corvint's requests must have `reportFiles`, which nothing here needs.
    fields: &[Field::Config, Field::Project, Field::ReportFiles],
    // 5 for a test, 1 for one in a worker, and 10 for an error outside any.
    failure_codes: 1..=10,
    drafting: Drafting {
        executables: &["node_modules/nightwatch/bin/nightwatch", "nightwatch"],
        tools: &["node"],
        weak_signs: &[("nightwatch.conf.*", ""), ("nightwatch.json", "")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx nightwatch",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["tests_output/*", "logs/*", "screens/*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

const FLAGS: Flags = Flags {
    valued: &[
        "--config",
        "-c",
        "--deviceId",
        "--env",
        "-e",
        "--filter",
        "-f",
        "--group",
        "-g",
        "--output",
        "-o",
        "--reporter",
        "-r",
        "--retries",
        "--skipgroup",
        "-s",
        "--skiptags",
        "--suiteRetries",
        "--tag",
        "-a",
        "--test",
        "-t",
        "--testcase",
        "--timeout",
        "--workers",
    ],
    selecting: &[
        "--filter",
        "-f",
        "--group",
        "-g",
        "--rerun-failed",
        "--skipgroup",
        "-s",
        "--skiptags",
        "--tag",
        "-a",
        "--test",
        "-t",
        "--testcase",
    ],
    writing: &["--output", "-o"],
    refused: &[
        ("--debug", WAITS),
        ("--preview", WATCHES),
        ("--launch-url", WATCHES),
        ("--list-files", RUNS_NOTHING),
        ("--info", RUNS_NOTHING),
        ("--mocha", "only Nightwatch's own runner is observed"),
    ],
    clusters: false,
};

const OWN: [(&str, &str); 2] = [
    ("nightwatch.cjs", include_str!("nightwatch.cjs")),
    ("nightwatch-suite.cjs", include_str!("nightwatch-suite.cjs")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::packaged(&["nightwatch"], words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    hooked::preload(derived, &OWN);
    // Selenium would otherwise fetch a driver, and tell its makers of the run.
    derived.suggest("SE_OFFLINE", "true");
    derived.suggest("SE_AVOID_STATS", "true");
    let output = request.command.is_none().then(|| derived.path("output"));
    let flags = [
        (["--config", "-c"], &request.config),
        (["--env", "-e"], &request.project),
        (["--output", "-o"], &output),
    ];
    arguments.extend(request.selectors.iter().cloned());
    arguments.extend(
        flags.iter().filter_map(|(names, value)| hooked::flag(request, &FLAGS, names, value.as_deref())),
    );
    arguments.extend(request.arguments.iter().cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
