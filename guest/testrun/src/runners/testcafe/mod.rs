//! TestCafe, with a reporter that sees the tests before `.only` and the filters choose among them.

use std::path::Path;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    command::{Flags, Start, Surroundings},
    derivation::Derivation,
    families::node::{
        self,
        command::{self, RUNS_NOTHING, WAITS, WATCHES},
        hooked,
    },
    findings::Findings,
    profile::{CommandLine, Drafting, Field, Profile},
    refusal,
    request::tidy,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "testcafe",
    revisions: &[2],
    versions: Versions {
        of: "TestCafe",
        passed: &["3.7.6"],
        beside: "Node 20.20 and Chromium",
        refused: &[],
    },
    rests_on: "a reporter that announces the loaded tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Config, Field::Project],
    // The status is the number of failures.
    failure_codes: 1..=255,
    drafting: Drafting {
        executables: &["node_modules/testcafe/bin/testcafe-with-v8-flag-filter.js", "testcafe"],
        tools: &["node"],
        weak_signs: &[(".testcaferc.*", ""), ("package.json", "\"testcafe\":")],
        ..Drafting::NONE
    },
    command: Some(CommandLine {
        example: "npx testcafe BROWSER",
        recognise,
        flags: FLAGS,
        steering: command::STEERING,
        outputs: &["screenshots/*", "artifacts/*", "reports/*"],
        sharding: None,
        echo: None,
    }),
    derive,
    read,
};

const FLAGS: Flags = Flags {
    valued: &[
        "--ajax-request-timeout",
        "--app",
        "-a",
        "--app-init-delay",
        "--assertion-timeout",
        "--base-url",
        "--browser-init-timeout",
        "--client-scripts",
        "--cs",
        "--compiler-options",
        "--concurrency",
        "-c",
        "--config-file",
        "--fixture",
        "-f",
        "--fixture-grep",
        "-F",
        "--fixture-meta",
        "--hostname",
        "--page-load-timeout",
        "--page-request-timeout",
        "--ports",
        "--proxy",
        "--proxy-bypass",
        "--reporter",
        "-r",
        "--run-execution-timeout",
        "--screenshot-path-pattern",
        "-p",
        "--screenshots",
        "-s",
        "--selector-timeout",
        "--speed",
        "--ssl",
        "--test",
        "-t",
        "--test-execution-timeout",
        "--test-grep",
        "-T",
        "--test-meta",
        "--ts-config-path",
        "--video",
        "--video-encoding-options",
        "--video-options",
    ],
    selecting: &[
        "--fixture",
        "-f",
        "--fixture-grep",
        "-F",
        "--fixture-meta",
        "--test",
        "-t",
        "--test-grep",
        "-T",
        "--test-meta",
    ],
    writing: &["--reporter", "-r", "--video"],
    refused: &[
        ("--live", WATCHES),
        ("-L", WATCHES),
        ("--debug-mode", WAITS),
        ("-d", WAITS),
        ("--debug-on-fail", WAITS),
        ("--inspect-brk", WAITS),
        ("--list-browsers", RUNS_NOTHING),
        ("-b", RUNS_NOTHING),
    ],
    clusters: false,
};

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    command::packaged(&["testcafe", "testcafe.js", "testcafe-with-v8-flag-filter.js"], words, surroundings)
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    if request.project.is_some() && request.command.is_some() {
        return Err(refusal("project", "names the browser, which a typed command does itself"));
    }
    let mut arguments = node::script(derived)?;
    hooked::preload(derived, &[("testcafe.cjs", include_str!("testcafe.cjs"))]);
    derived.watch(command::values_of(request, &FLAGS, &["--ts-config-path"]));
    if request.config.is_none() && !command::has_flag(request, &FLAGS, &["--config-file"]) {
        // TestCafe goes on without one that it cannot load.
        derived.watch([".testcaferc.js", ".testcaferc.cjs", ".testcaferc.json"]);
    }
    arguments.extend(request.project.iter().chain(&request.selectors).cloned());
    arguments.extend(hooked::flag(request, &FLAGS, &["--config-file"], request.config.as_deref()));
    arguments.extend(request.arguments.iter().cloned());
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn read(run: &Run, findings: &mut Findings) {
    let request = &run.plan.request;
    // A browser chooses no test, whether it is the `project` or the first word.
    if let Some(browser) = &request.project {
        findings.narrowed.remove(&format!("project: {browser}"));
    }
    let is_source = |word: String| {
        let path = if word.starts_with('/') { run.name_of(&word) } else { tidy(&word) };
        word.contains(['*', '{']) || request.input_files.keys().any(|name| Path::new(name).starts_with(&path))
    };
    let words = FLAGS.parse(&request.arguments).into_iter().filter(|it| it.flag.is_none());
    findings.chose_files = words.filter_map(|it| it.value).any(is_source);
    node::read_with_selectors(run, findings);
}
