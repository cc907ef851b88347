//! Jest, with a reporter for the run and a wrapper around its test runner for each file.

mod revision_1;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, RUNS_NOTHING, WATCHES},
    },
    profile::{CommandLine, Drafting, Field, Profile},
    request::tidy,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "jest",
    revisions: &[1, 2],
    versions: Versions { of: "Jest", passed: &["29.7.0", "30.5.2"], beside: "Node 20.20", refused: &[] },
    rests_on: "a reporter that accounts for every test file, and a hook that announces each file's tests before \
               any runs and marks its end",
    unobserved: &[],
    fields: &[Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["node_modules/jest/bin/jest.js", "jest"],
        tools: &["node"],
        signs: &[("jest.config.*", ""), ("package.json", "\"jest")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx jest",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["coverage/*", "junit.xml"],
        sharding: Some(node::BY_FILE),
        echo: None,
    }),
    derive,
    read: node::read_with_selectors,
};

const CONFIGS: [&str; 8] = [
    "jest.config.js",
    "jest.config.ts",
    "jest.config.mjs",
    "jest.config.mts",
    "jest.config.cjs",
    "jest.config.cts",
    "jest.config.json",
    "package.json",
];

const FLAGS: Flags = Flags {
    valued: &[
        "--config",
        "-c",
        "--cacheDirectory",
        "--changedSince",
        "--collectCoverageFrom",
        "--coverageDirectory",
        "--coverageProvider",
        "--coverageReporters",
        "--coverageThreshold",
        "--coveragePathIgnorePatterns",
        "--env",
        "--testEnvironment",
        "--testEnvironmentOptions",
        "--filter",
        "--globalSetup",
        "--globalTeardown",
        "--globals",
        "--ignoreProjects",
        "--selectProjects",
        "--projects",
        "--maxConcurrency",
        "--maxWorkers",
        "--max-workers",
        "-w",
        "--moduleNameMapper",
        "--outputFile",
        "--preset",
        "--reporters",
        "--resolver",
        "--rootDir",
        "--roots",
        "--runner",
        "--seed",
        "--setupFiles",
        "--setupFilesAfterEnv",
        "--shard",
        "--testMatch",
        "--testRegex",
        "--testNamePattern",
        "--test-name-pattern",
        "-t",
        "--testPathPattern",
        "--testPathPatterns",
        "--testPathIgnorePatterns",
        "--testResultsProcessor",
        "--testRunner",
        "--testSequencer",
        "--testTimeout",
        "--transform",
        "--workerIdleMemoryLimit",
    ],
    selecting: &[
        "--testNamePattern",
        "--test-name-pattern",
        "-t",
        "--testPathPattern",
        "--testPathPatterns",
        "--testPathIgnorePatterns",
        "--testMatch",
        "--testRegex",
        "--roots",
        "--projects",
        "--selectProjects",
        "--ignoreProjects",
        "--shard",
        "--filter",
        "--findRelatedTests",
        "--onlyChanged",
        "-o",
        "--changedSince",
        "--lastCommit",
        "--changedFilesWithAncestor",
        "--onlyFailures",
        "-f",
    ],
    writing: &["--outputFile", "--coverageDirectory", "--cacheDirectory"],
    refused: &[
        ("--watch", WATCHES),
        ("--watchAll", WATCHES),
        ("--listTests", RUNS_NOTHING),
        ("--collectTests", RUNS_NOTHING),
        ("--showConfig", RUNS_NOTHING),
        ("--clearCache", RUNS_NOTHING),
    ],
    clusters: false,
};

const OWN: [(&str, &str); 5] = [
    ("jest.cjs", include_str!("jest.cjs")),
    ("jest-run.cjs", include_str!("jest-run.cjs")),
    ("jest-file.cjs", include_str!("jest-file.cjs")),
    ("jest-circus.cjs", include_str!("jest-circus.cjs")),
    ("jest-jasmine2.cjs", include_str!("jest-jasmine2.cjs")),
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some(start) = command::packaged(&["jest", "jest.js"], words, surroundings)? else { return Ok(None) };
    // In a script, this is a step before the real run.
    Ok((start.arguments != ["--clearCache"]).then_some(start))
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    if derived.revision == 1 {
        return revision_1::derive(derived, &CONFIGS);
    }
    let request = derived.request;
    let mut arguments = node::script(derived)?;
    let preload = node::reporter(derived, &OWN);
    node::require_first(derived, &preload);
    derived.watch(["js", "cjs", "mjs", "json"].map(|ending| format!("babel.config.{ending}")));
    derived.watch([".babelrc", ".babelrc.js", ".babelrc.cjs", ".babelrc.json", "tsconfig.json"]);
    // The value may be the configuration itself.
    derived.watch(
        command::values_of(request, &FLAGS, &["--config", "-c"])
            .into_iter()
            .filter(|it| !it.starts_with('{')),
    );
    if request.command.is_some() {
        node::watch_configuration(derived, &CONFIGS);
        arguments.extend(request.config.iter().map(|config| format!("--config={config}")));
        arguments.extend(request.arguments.clone());
    } else {
        arguments.extend(request.arguments.clone());
        arguments.extend(isolating_flags(derived));
    }
    if !request.selectors.is_empty() {
        let are_files = request.selectors.iter().all(|selector| derived.pins(&tidy(selector)));
        arguments.extend(are_files.then(|| "--runTestsByPath".into()));
        arguments.push("--".into());
        arguments.extend(request.selectors.clone());
    }
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// These keep Jest from looking above the root, and from writing in it. Each gives way to the request's own.
fn isolating_flags(derived: &mut Derivation) -> Vec<String> {
    let request = derived.request;
    let config = derived
        .config_among(&CONFIGS)
        .unwrap_or_else(|| serde_json::json!({"rootDir": request.root}).to_string());
    let flags: [(&[&str], &str); 7] = [
        (&["--config", "-c"], &format!("--config={config}")),
        (&["--reporters"], "--reporters=default"),
        (&["--testRunner"], "--testRunner=jest-circus/runner"),
        (&["--cacheDirectory"], &format!("--cacheDirectory={}", derived.path("cache"))),
        (&["--coverageDirectory"], &format!("--coverageDirectory={}", derived.path("coverage"))),
        (&["--watchman", "--no-watchman"], "--no-watchman"),
        (&["--ci"], "--ci"),
    ];
    let open = flags.into_iter().filter(|(names, _)| !command::has_flag(request, &FLAGS, names));
    open.map(|(_, flag)| flag.into()).collect()
}
