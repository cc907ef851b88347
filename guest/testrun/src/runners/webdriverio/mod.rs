//! WebdriverIO's test runner, with Mocha in its workers.

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, WATCHES},
        hooked,
    },
    findings::Findings,
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "webdriverio",
    revisions: &[2],
    versions: Versions {
        of: "WebdriverIO",
        passed: &["9.33.1"],
        beside: "Mocha 10.8, Node 20.20 and Chromium",
        refused: &[],
    },
    rests_on: "a reporter that accounts for every worker, announces each worker's tests before they run, and marks \
               the end",
    unobserved: &[],
    // Corvint's requests must have `reportFiles`, which nothing here needs.
    fields: &[Field::Config, Field::ReportFiles],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/@wdio/cli/bin/wdio.js", "wdio"],
        tools: &["node"],
        weak_signs: &[("wdio.conf.*", "")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx wdio run wdio.conf.js",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["logs/*", "allure-results/*", "reports/*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const FLAGS: Flags = Flags {
    valued: &[
        "--bail",
        "--baseUrl",
        "--exclude",
        "--framework",
        "-f",
        "--hostname",
        "-h",
        "--key",
        "-k",
        "--logLevel",
        "-l",
        "--mochaOpts.fgrep",
        "--mochaOpts.grep",
        "--mochaOpts.retries",
        "--mochaOpts.timeout",
        "--path",
        "--port",
        "-p",
        "--repeat",
        "--reporters",
        "-r",
        "--shard",
        "--spec",
        "--suite",
        "--tsConfigPath",
        "--user",
        "-u",
        "--waitforTimeout",
        "-w",
    ],
    selecting: &["--exclude", "--mochaOpts.fgrep", "--mochaOpts.grep", "--shard", "--spec", "--suite"],
    writing: &[],
    refused: &[("--watch", WATCHES)],
    clusters: false,
};
const CONFIGS: [&str; 6] =
    ["wdio.conf.js", "wdio.conf.ts", "wdio.conf.mjs", "wdio.conf.mts", "wdio.conf.cjs", "wdio.conf.cts"];

const OWN: [(&str, &str); 2] =
    [("wdio.cjs", include_str!("wdio.cjs")), ("wdio-worker.cjs", include_str!("wdio-worker.cjs"))];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some(mut start) = command::packaged(&["wdio", "wdio.js"], words, surroundings)? else {
        return Ok(None);
    };
    match start.arguments.first().map(String::as_str) {
        Some("run") => start.leading.push(start.arguments.remove(0)),
        Some("config" | "install" | "repl") => return Ok(None),
        _ => {}
    }
    Ok(Some(start))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    hooked::preload(derived, &OWN);
    derived.watch(["tsconfig.json"]);
    derived.watch(command::values_of(request, &FLAGS, &["--tsConfigPath"]));
    if request.command.is_some() {
        arguments.extend(request.config.clone());
    } else if request.config.is_none() && request.arguments.first().is_some_and(|it| !it.starts_with('-')) {
        arguments.push("run".into());
    } else {
        // Without one, WebdriverIO would ask whether to make it.
        let missing = || refusal("config", "is required, since no wdio.conf.js is pinned");
        arguments.extend(["run".into(), derived.config_among(&CONFIGS).ok_or_else(missing)?]);
    }
    arguments.extend(request.arguments.iter().cloned());
    arguments.extend(request.selectors.iter().map(|selector| format!("--spec={selector}")));
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    // A word that follows no flag is the configuration.
    findings.chose_files = false;
    node::read_with_selectors(run, findings);
}
