//! The arguments of `cargo test`: Cargo's, and after them the harness's.

use probate_protocol::testrun::{Answer, request::Request};

use crate::{
    command::{Argument, Flags},
    families::cargo::command::{RUNS_NOTHING, halves, words},
};

/// The packages that are left out are told by the workspace.
#[rustfmt::skip]
pub const FLAGS: Flags = Flags {
    valued: &[
        "-p", "--package", "--exclude", "--bin", "--example", "--test", "--bench", "-F", "--features", "-j", "--jobs",
        "--profile", "--target", "--target-dir", "--manifest-path", "--lockfile-path", "--message-format", "--color",
        "--config", "-Z", "--skip", "--test-threads", "--format", "--logfile", "--shuffle-seed",
    ],
    selecting: &[
        "--lib", "--bin", "--bins", "--example", "--examples", "--test", "--tests", "--bench", "--benches", "--doc",
        "--ignored", "--exclude-should-panic",
    ],
    writing: &["--target-dir", "--logfile"],
    refused: &[
        ("--no-run", RUNS_NOTHING), ("--list", RUNS_NOTHING), ("--help", RUNS_NOTHING), ("-h", RUNS_NOTHING),
        ("--unit-graph", RUNS_NOTHING),
    ],
    clusters: true,
};

/// A listing starts each binary again and gathers the doctests twice, which a typed command has no time for.
pub fn has_listing(request: &Request) -> bool {
    request.command.is_none() || request.shard.is_some()
}

/// The typed arguments, less those that change the lines which are read. `echo` makes up for these.
pub struct Arguments {
    pub cargo: Vec<String>,
    /// The filter that stands before `--`, if there is one.
    pub name: Vec<String>,
    pub harness: Vec<String>,
    /// The harness's arguments that choose tests by name.
    pub filters: Vec<String>,
    pub is_quiet: bool,
    /// The harness prints a character for each test.
    pub is_terse: bool,
    pub shows_output: bool,
    pub shows_messages: bool,
    pub captures: bool,
}

impl Arguments {
    pub fn of(request: &Request) -> Answer<Self> {
        let (cargo, harness) = halves(&request.arguments);
        let (cargo, harness) = (FLAGS.parse(cargo), FLAGS.parse(harness));
        let has = |half: &[Argument], flags: &[&str]| half.iter().any(|it| it.is(flags));
        let value =
            |half: &[Argument], flag| half.iter().rfind(|it| it.is(&[flag])).and_then(|it| it.value.clone());
        let format = value(&harness, "--format");
        if let Some(format) = format.as_deref().filter(|it| !matches!(*it, "pretty" | "terse")) {
            return Err(format!(
                "`--format {format}` cannot be used here: the harness's usual lines are read; try --junit"
            ));
        }
        let is_filter = |it: &Argument| it.flag.is_none() || it.is(&["--skip", "--exact"]);
        let is_quiet = has(&cargo, &["-q", "--quiet"]);
        Ok(Self {
            cargo: words(&cargo, |it| it.flag.is_some() && !it.is(&["-q", "--quiet", "--message-format"])),
            name: words(&cargo, |it| it.flag.is_none()),
            harness: words(&harness, |it| {
                !is_filter(it) && !it.is(&["-q", "--quiet", "--format", "--show-output"])
            }),
            filters: words(&harness, is_filter),
            is_quiet,
            is_terse: format.map_or(is_quiet || has(&harness, &["-q", "--quiet"]), |it| it == "terse"),
            shows_output: has(&harness, &["--show-output"]),
            shows_messages: value(&cargo, "--message-format").is_some_and(|it| it.contains("json")),
            captures: !has(&harness, &["--nocapture", "--no-capture"])
                && request.environment.get("RUST_TEST_NOCAPTURE").is_none_or(|it| it == "0"),
        })
    }
}
