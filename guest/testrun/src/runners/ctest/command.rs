//! `ctest` as people type it: on a build that is already there, in the folder that the bare command would use.

use std::collections::HashMap;

use probate_protocol::testrun::{Answer, plan::Output, request::Request};

use super::{CUSTOM_FILE, REPORT, TEST_FILE, closing_lines};
use crate::{
    command::{Flags, Start, Surroundings, file_name},
    derivation::{Derivation, args},
    families::excerpts::{SHELL, within},
    listing,
    profile::CommandLine,
    request::tidy,
};

pub const COMMAND: CommandLine = CommandLine {
    example: "ctest --test-dir build",
    recognise,
    flags: FLAGS,
    steering: &["CTEST_CONFIGURATION_TYPE", "CTEST_NO_TESTS_ACTION", "GTEST_FILTER", "GTEST_TOTAL_SHARDS"],
    outputs: &["Testing/*", "*/Testing/*", "*.gcda", "*.profraw"],
    sharding: None,
    echo: None,
};

const RUNS_NOTHING: &str = "it runs no test";
const DOES_MORE: &str =
    "it does more than test a build; build first, and then type `ctest --test-dir FOLDER`";
#[rustfmt::skip]
const FLAGS: Flags = Flags {
    valued: &[
        "--preset", "-C", "--build-config", "-O", "--output-log", "--test-dir", "-L", "--label-regex", "-R",
        "--tests-regex", "-E", "--exclude-regex", "-LE", "--label-exclude", "-FA", "--fixture-exclude-any", "-FS",
        "--fixture-exclude-setup", "-FC", "--fixture-exclude-cleanup", "-I", "--tests-information",
        "--tests-from-file", "--exclude-from-file", "--repeat", "--timeout", "-T", "--test-action", "-M",
        "--test-model",
    ],
    selecting: &[
        "-L", "--label-regex", "-R", "--tests-regex", "-E", "--exclude-regex", "-LE", "--label-exclude", "-FA",
        "--fixture-exclude-any", "-FS", "--fixture-exclude-setup", "-FC", "--fixture-exclude-cleanup", "-I",
        "--tests-information", "--tests-from-file", "--exclude-from-file", "--rerun-failed",
    ],
    writing: &["--test-dir", "-O", "--output-log"],
    refused: &[
        ("-N", RUNS_NOTHING), ("--show-only", RUNS_NOTHING), ("--print-labels", RUNS_NOTHING),
        ("--list-presets", RUNS_NOTHING), ("--help", RUNS_NOTHING), ("--version", RUNS_NOTHING),
        ("--build-and-test", DOES_MORE), ("-S", DOES_MORE), ("--script", DOES_MORE), ("-SP", DOES_MORE),
        ("--script-new-process", DOES_MORE), ("-D", DOES_MORE), ("--dashboard", DOES_MORE),
        ("--output-junit", "CTest writes one such report, and Probate reads it; put `--junit FILE` before the `--`"),
    ],
    clusters: false,
};
/// These would change what the listing prints.
#[rustfmt::skip]
const FOR_THE_RUN: &[&str] = &[
    "-V", "--verbose", "-VV", "--extra-verbose", "--debug", "-Q", "--quiet", "-O", "--output-log", "-T",
    "--test-action", "-M", "--test-model", "--progress",
];

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some((program, arguments)) = words.split_first().filter(|(program, _)| file_name(program) == "ctest")
    else {
        return Ok(None);
    };
    let tools = surroundings.find(SHELL).map(|path| (SHELL.into(), path)).into_iter().collect();
    Ok(Some(Start {
        program: surroundings.program(program)?,
        arguments: arguments.into(),
        tools,
        ..Start::default()
    }))
}

pub fn value(request: &Request, flag: &str) -> Option<String> {
    FLAGS.parse(&request.arguments).into_iter().rfind(|it| it.is(&[flag]))?.value
}

/// Whether a test that fails is given another attempt, which only CTest's own lines show.
pub fn retries(request: &Request) -> bool {
    value(request, "--repeat").is_some_and(|mode| !mode.starts_with("until-fail"))
}

/// Returns the build folder, unless a preset names it.
pub fn derive(derived: &mut Derivation) -> Answer<Option<String>> {
    let request = derived.request;
    let parsed = FLAGS.parse(&request.arguments);
    if retries(request) && parsed.iter().any(|it| it.is(&["-Q", "--quiet"])) {
        return Err(
            "`--quiet` cannot be used with `--repeat`: only CTest's lines show a pass on a retry".into()
        );
    }
    let folder = tidy(&value(request, "--test-dir").unwrap_or_default());
    derived.watch([TEST_FILE, CUSTOM_FILE].map(|name| within(&folder, name)));
    derived.watch(["CMakePresets.json", "CMakeUserPresets.json"]);
    if !folder.starts_with(['/', '.']) {
        derived.build_folder(&within(&folder, "Testing"));
    }
    let listed = parsed.into_iter().filter(|it| !it.is(FOR_THE_RUN)).flat_map(|it| it.words);
    listing::add(derived, Output::Report, args(["--show-only=json-v1"]).into_iter().chain(listed).collect());
    let report = args(["--output-junit", &derived.path(REPORT)]);
    let test = [report, closing_lines::arguments(derived), request.arguments.clone()].concat();
    derived.phase("test", Output::Report, test);
    derived.collect("reports", ".xml");
    Ok(value(request, "--preset").is_none().then(|| within(".", &folder).replace(".//", "/")))
}

/// How often each test failed, from `Start 1: name` and then `Test #1: name ......***Failed  0.00 sec`. Only the
/// former has the whole name, and nothing after it.
pub fn failed_attempts(printed: &str) -> HashMap<&str, usize> {
    let (mut names, mut counts) = (HashMap::new(), HashMap::new());
    for line in printed.lines() {
        if let Some(started) = line.trim_start().strip_prefix("Start ") {
            names.extend(started.trim_start().split_once(": "));
        } else if let Some((start, result)) = line.split_once("***")
            && !result.starts_with("Skipped")
            && !result.starts_with("Not Run")
            && let Some((_, rest)) = start.split_once("Test ")
            && let Some((number, _)) = rest.trim_start().trim_start_matches('#').split_once(": ")
            && let Some(name) = names.get(number)
        {
            *counts.entry(*name).or_default() += 1;
        }
    }
    counts
}
