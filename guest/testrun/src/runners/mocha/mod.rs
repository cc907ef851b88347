//! Mocha, with a reporter that sees the tree of tests before `.only` prunes it.

mod revision_1;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, RUNS_NOTHING, WAITS, WATCHES},
    },
    profile::{CommandLine, Drafting, Field, Profile},
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "mocha",
    revisions: &[1, 2],
    versions: Versions {
        of: "Mocha",
        passed: &["8.4.0", "9.2.2", "10.8.2", "11.8.0", "12.0.3"],
        beside: "Node 20.20",
        refused: &[],
    },
    rests_on: "a reporter that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config],
    // The status is the number of failures.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["node_modules/mocha/bin/mocha.js", "mocha"],
        tools: &["node"],
        signs: &[(".mocharc.*", ""), ("package.json", "\"mocha")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx mocha",
        recognise,
        flags: FLAGS,
        steering: &["NODE_OPTIONS", "NODE_PATH", "MOCHA_OPTIONS"],
        outputs: &["coverage/*", "mochawesome-report/*", "xunit.xml", "test-results.xml"],
        sharding: Some(node::BY_FILE),
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

const CONFIGS: [&str; 7] = [
    ".mocharc.cjs",
    ".mocharc.js",
    ".mocharc.mjs",
    ".mocharc.yaml",
    ".mocharc.yml",
    ".mocharc.jsonc",
    ".mocharc.json",
];

const FLAGS: Flags = Flags {
    valued: &[
        "--config",
        "--package",
        "--opts",
        "--extension",
        "--file",
        "--global",
        "--globals",
        "--ignore",
        "--exclude",
        "--node-option",
        "-n",
        "--reporter",
        "-R",
        "--reporter-option",
        "--reporter-options",
        "-O",
        "--require",
        "-r",
        "--retries",
        "--jobs",
        "-j",
        "--grep",
        "-g",
        "--fgrep",
        "-f",
        "--ui",
        "-u",
        "--slow",
        "-s",
        "--timeout",
        "--timeouts",
        "-t",
        "--watch-files",
        "--watch-ignore",
        "--watch-extensions",
        "--compilers",
        "--loader",
        "--import",
    ],
    selecting: &["--grep", "-g", "--fgrep", "-f", "--ignore", "--exclude"],
    writing: &[],
    refused: &[
        ("--watch", WATCHES),
        ("-w", WATCHES),
        ("--inspect-brk", WAITS),
        ("--list-reporters", RUNS_NOTHING),
        ("--list-interfaces", RUNS_NOTHING),
    ],
    clusters: false,
};

const OWN: [(&str, &str); 2] =
    [("mocha.cjs", include_str!("mocha.cjs")), ("mocha-run.cjs", include_str!("mocha-run.cjs"))];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::packaged(&["mocha", "mocha.js", "_mocha"], words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    if derived.revision == 1 {
        return revision_1::derive(derived, &CONFIGS);
    }
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    arguments.push(format!("--require={}", node::reporter(derived, &OWN)));
    derived.watch(["test/mocha.opts"]);
    derived.watch(command::values_of(request, &FLAGS, &["--config", "--package", "--opts"]));
    if request.command.is_some() && request.config.is_none() {
        node::watch_configuration(derived, &CONFIGS);
    } else {
        arguments.extend(isolating_flags(derived));
    }
    // Mocha takes these two words for commands.
    let path = |selector: &String| {
        if selector == "init" || selector == "inspect" { format!("./{selector}") } else { selector.clone() }
    };
    arguments.extend(request.arguments.iter().cloned().chain(request.selectors.iter().map(path)));
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// Mocha looks above the root for either file, unless it is named or turned off. A configured reporter may write
/// in the root. Each flag gives way to the request's own.
fn isolating_flags(derived: &mut Derivation) -> Vec<String> {
    let config =
        derived.config_among(&CONFIGS).map_or("--no-config".into(), |config| format!("--config={config}"));
    let package = if derived.pins("package.json") { "--package=package.json" } else { "--no-package" };
    let flags: [(&[&str], &str); 4] = [
        (&["--config", "--no-config"], &config),
        (&["--package", "--no-package"], package),
        (&["--reporter", "-R"], "--reporter=spec"),
        (&["--parallel", "-p", "--no-parallel"], "--no-parallel"),
    ];
    let open = flags.into_iter().filter(|(names, _)| !command::has_flag(derived.request, &FLAGS, names));
    open.map(|(_, flag)| flag.into()).collect()
}
