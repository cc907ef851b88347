//! pytest's command line, and that of its usual plugins.

use probate_protocol::testrun::{Answer, request::Request};

use super::CONFIGS;
use crate::{
    command::{Flags, Start, Surroundings},
    families::python,
    profile::{CommandLine, Sharding},
};

const WAITS: &str = "it waits for someone at the keyboard; leave it out";
const RUNS_NOTHING: &str = "it runs no test, so there is nothing to judge; run it without Probate";

#[rustfmt::skip]
pub const FLAGS: Flags = Flags {
    valued: &[
        "-k", "-m", "-c", "-p", "-o", "-r", "-W", "-n", "--deselect", "--ignore", "--ignore-glob", "--config-file",
        "--override-ini", "--rootdir", "--confcutdir", "--basetemp", "--maxfail", "--tb", "--durations", "--color",
        "--junitxml", "--junit-xml", "--log-file", "--report-log", "--html", "--json-report-file", "--cov-report",
        "--benchmark-json", "--splits", "--group", "--test-group", "--shard-id",
    ],
    selecting: &[
        "-k", "-m", "--deselect", "--ignore", "--ignore-glob", "--lf", "--last-failed", "--sw", "--stepwise",
        "--sw-skip", "--stepwise-skip", "--testmon", "--picked", "--group", "--test-group", "--shard-id",
    ],
    writing: &[
        "--junitxml", "--junit-xml", "--log-file", "--report-log", "--html", "--json-report-file", "--cov-report",
        "--benchmark-json", "--basetemp",
    ],
    refused: &[
        ("--pdb", WAITS), ("--trace", WAITS), ("-f", WAITS), ("--looponfail", WAITS),
        ("--co", RUNS_NOTHING), ("--collect-only", RUNS_NOTHING), ("--collectonly", RUNS_NOTHING),
        ("--setup-only", RUNS_NOTHING), ("--setup-plan", RUNS_NOTHING), ("--fixtures", RUNS_NOTHING),
        ("--markers", RUNS_NOTHING), ("--version", RUNS_NOTHING), ("-V", RUNS_NOTHING), ("--help", RUNS_NOTHING),
        ("-h", RUNS_NOTHING),
    ],
    clusters: true,
};

pub const COMMAND: CommandLine = CommandLine {
    example: "pytest",
    recognise,
    flags: FLAGS,
    steering: &[
        ADDED,
        "PYTEST_PLUGINS",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
        "PYTHONOPTIMIZE",
        "PYTHONWARNINGS",
    ],
    outputs: &[
        ".coverage",
        ".coverage.*",
        "coverage.xml",
        "coverage.json",
        "coverage.lcov",
        "htmlcov/*",
        ".benchmarks/*",
        ".testmondata*",
        "_trial_temp*",
    ],
    sharding: Some(Sharding { is_told_by_name: false, unit_of: |id, _| id }),
    echo: None,
};

const ADDED: &str = "PYTEST_ADDOPTS";

/// The arguments that the environment adds. A quoted value is left whole, with its quotes.
pub fn added_arguments(request: &Request) -> Vec<String> {
    let mut quote = None;
    let is_gap = |character: char| {
        if quote.take_if(|open| *open == character).is_none() && quote.is_none() {
            quote = Some(character).filter(|it| matches!(it, '"' | '\''));
        }
        quote.is_none() && character.is_whitespace()
    };
    let text = request.environment.get(ADDED).map_or("", String::as_str);
    text.split(is_gap).filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let start =
        python::command::recognise(words, "pytest", &["pytest", "py.test", "pytest-3"], surroundings)?;
    // A report that `addopts` asks for is no input of the next run.
    for name in CONFIGS.iter().filter(|_| start.is_some()) {
        let text = surroundings.text(name).unwrap_or_default();
        let options = text.split_once("addopts").map_or("", |(_, options)| options);
        let words = options.split(|it: char| it.is_whitespace() || "\"',[]".contains(it));
        let words = words.map(|word| word.trim_start_matches('=')).filter(|word| !word.is_empty());
        surroundings.configured_arguments.extend(words.map(String::from));
    }
    Ok(start)
}
