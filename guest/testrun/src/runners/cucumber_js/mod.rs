//! Cucumber on Node, whose messages name every scenario before the first runs.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, RUNS_NOTHING},
        hooked,
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "cucumber-js",
    revisions: &[2],
    versions: Versions { of: "cucumber-js", passed: &["12.9.0"], beside: "Node 20.20", refused: &[] },
    rests_on: "a reporter that announces the scenarios before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config, Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/@cucumber/cucumber/bin/cucumber.js", "cucumber-js"],
        tools: &["node"],
        weak_signs: &[("package.json", "\"@cucumber/cucumber\"")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx cucumber-js",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["coverage/*", "reports/*", "cucumber-report.*", "cucumber_report.*"],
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
        "--format",
        "-f",
        "--format-options",
        "--import",
        "-i",
        "--language",
        "--loader",
        "-l",
        "--name",
        "--order",
        "--parallel",
        "--plugin",
        "--plugin-options",
        "--profile",
        "-p",
        "--require",
        "-r",
        "--require-module",
        "--retry",
        "--retry-tag-filter",
        "--shard",
        "--tags",
        "-t",
        "--world-parameters",
    ],
    selecting: &["--name", "--shard", "--tags", "-t"],
    writing: &["--format", "-f"],
    refused: &[("--i18n-keywords", RUNS_NOTHING), ("--i18n-languages", RUNS_NOTHING)],
    clusters: true,
};

const OWN: [(&str, &str); 2] = [
    ("cucumber.cjs", include_str!("cucumber.cjs")),
    ("cucumber-messages.cjs", include_str!("cucumber-messages.cjs")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::packaged(&["cucumber-js", "cucumber.js"], words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    hooked::preload(derived, &OWN);
    derived.mark_tests(
        &["*.feature"],
        &["Scenario:", "Scenario Outline:", "Scenario Template:", "Example:"],
        &[],
    );
    let features: Vec<_> = request.input_files.keys().filter(|name| name.ends_with(".feature")).collect();
    derived.file("features.json", serde_json::json!(features).to_string());
    arguments.extend(hooked::flag(request, &FLAGS, &["--config", "-c"], request.config.as_deref()));
    arguments.extend(request.project.iter().map(|profile| format!("--profile={profile}")));
    arguments.extend(request.selectors.iter().chain(&request.arguments).cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}
