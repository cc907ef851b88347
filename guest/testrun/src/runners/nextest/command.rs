//! `cargo nextest run` as people type it.

use probate_protocol::testrun::{
    Answer,
    request::{Request, Shard},
};

use crate::{
    command::{Argument, Flags, Start, Surroundings},
    families::cargo::command::{self, RUNS_NOTHING, halves, words},
    formats::rustc,
    profile::{CommandLine, Echo, Sharding},
};

pub const COMMAND: CommandLine = CommandLine {
    example: "cargo nextest run",
    recognise,
    flags: FLAGS,
    steering: command::STEERING,
    outputs: command::OUTPUTS,
    sharding: Some(Sharding { is_told_by_name: true, unit_of: |id, _| unit_of(id) }),
    echo: Some(echo),
};

const NEEDS_OUTPUT: &str =
    "only a test's captured output shows that it reached its end; try --success-output=immediate";
const PREBUILT: &str = "nothing ties binaries that were built elsewhere to the pinned source";
const REPEATS: &str = "each test is owed one result";
#[rustfmt::skip]
pub const FLAGS: Flags = Flags {
    valued: &[
        "-p", "--package", "--exclude", "--bin", "--example", "--test", "--bench", "-F", "--features", "--build-jobs",
        "--cargo-profile", "--target", "--target-dir", "--manifest-path", "--cargo-message-format", "--config", "-Z",
        "--color", "--run-ignored", "--partition", "-E", "--filterset", "--filter-expr", "--skip", "-P", "--profile",
        "--config-file", "--user-config-file", "--tool-config-file", "-j", "--jobs", "--test-threads", "--retries",
        "--flaky-result", "--max-fail", "--no-tests", "--failure-output", "--success-output", "--status-level",
        "--final-status-level", "--show-progress", "--max-progress-running", "--message-format",
        "--message-format-version",
    ],
    selecting: &[
        "--lib", "--bin", "--bins", "--example", "--examples", "--test", "--bench", "--benches", "--partition",
        "--ignored",
    ],
    writing: &["--target-dir"],
    refused: &[
        ("--no-run", RUNS_NOTHING), ("--help", RUNS_NOTHING), ("-h", RUNS_NOTHING),
        ("--no-capture", NEEDS_OUTPUT), ("--nocapture", NEEDS_OUTPUT), ("--debugger", NEEDS_OUTPUT),
        ("--tracer", NEEDS_OUTPUT), ("--archive-file", PREBUILT), ("--binaries-metadata", PREBUILT),
        ("--stress-count", REPEATS), ("--stress-duration", REPEATS), ("--rerun", REPEATS), ("-R", REPEATS),
    ],
    clusters: true,
};
/// `nextest list` does not take these.
#[rustfmt::skip]
const FOR_THE_RUN: &[&str] = &[
    "-j", "--jobs", "--test-threads", "--retries", "--flaky-result", "--fail-fast", "--ff", "--no-fail-fast", "--nff",
    "--max-fail", "--no-tests", "--failure-output", "--success-output", "--status-level", "--final-status-level",
    "--show-progress", "--hide-progress-bar", "--no-input-handler", "--no-output-indent", "--max-progress-running",
    "--message-format", "--message-format-version",
];
const FILTERSET: &[&str] = &["-E", "--filterset", "--filter-expr"];
const PROFILE: &[&str] = &["-P", "--profile"];
/// Names in one filterset of a shard, which keeps each argument short.
const NAMES_AT_ONCE: usize = 200;

fn recognise(words: &[String], surroundings: &mut Surroundings) -> Answer<Option<Start>> {
    let Some(mut start) = command::recognise(words, &[&["nextest", "run"], &["nextest", "r"]], surroundings)?
    else {
        return Ok(None);
    };
    let beside = format!("{}-nextest", start.program);
    let plugin =
        surroundings.program("cargo-nextest").or_else(|why| surroundings.find(&beside).ok_or(why))?;
    start.tools.extend([("cargo-nextest".into(), plugin), ("cargo".into(), start.program.clone())]);
    Ok(Some(start))
}

/// An identity does not show where the binary's id ends, so tests whose functions have one name stay together.
pub fn unit_of(id: &str) -> &str {
    id.rsplit("::").next().unwrap_or(id)
}

pub struct Arguments {
    pub parsed: Vec<Argument>,
    /// `--` and what follows it.
    pub end: Vec<String>,
    pub filtersets: Vec<String>,
    pub profile: Option<String>,
}

impl Arguments {
    pub fn of(request: &Request) -> Self {
        let own = halves(&request.arguments).0;
        let mut parsed = FLAGS.parse(own);
        let mut take =
            |flags| parsed.extract_if(.., |it| it.is(flags)).filter_map(|it| it.value).collect::<Vec<_>>();
        let (filtersets, profile) = (take(FILTERSET), take(PROFILE).pop());
        let profile = profile.or(request.environment.get("NEXTEST_PROFILE").cloned());
        Self { parsed, end: request.arguments[own.len()..].into(), filtersets, profile }
    }

    pub fn for_the_list(&self) -> Vec<String> {
        words(&self.parsed, |it| !it.is(FOR_THE_RUN))
    }

    /// A pass on a retry is FLAKY whatever nextest makes of it, and a shard may be dealt nothing.
    pub fn for_the_run(&self, is_shard: bool) -> Vec<String> {
        let ours = &["--flaky-result", "--no-tests"][..=usize::from(is_shard)];
        let mut kept = words(&self.parsed, |it| !it.is(ours));
        kept.extend(is_shard.then(|| "--no-tests=pass".into()));
        kept
    }

    /// The Cargo profile that the tests are built with.
    pub fn cargo_profile(&self) -> &str {
        let named =
            self.parsed.iter().rfind(|it| it.is(&["--cargo-profile"])).and_then(|it| it.value.as_deref());
        named.unwrap_or(if self.parsed.iter().any(|it| it.is(&["-r", "--release"])) {
            "release"
        } else {
            "test"
        })
    }
}

/// nextest runs what any of its filtersets fits, so each must hold the operator's own.
pub fn shard_filtersets(shard: &Shard, own: &[String]) -> Vec<String> {
    let here = shard.assigned.iter().filter(|(_, part)| **part == shard.index);
    let names: Vec<String> = here.map(|(name, _)| regex::escape(name).replace('/', "\\/")).collect();
    let own = if own.is_empty() { "all()".into() } else { format!("({})", own.join(") | (")) };
    let each =
        names.chunks(NAMES_AT_ONCE).map(|names| format!("({own}) & test(/(^|::)({})$/)", names.join("|")));
    each.chain(names.is_empty().then(|| "none()".into())).collect()
}

/// The build happens in the listing. The run then repeats its warnings and its last line.
fn echo(_: &Request) -> Echo {
    let mut is_in_warning = false;
    Box::new(move |phase, line, shown| {
        let text = String::from_utf8_lossy(line);
        let text = rustc::uncoloured(&text);
        let status = rustc::status(&text);
        is_in_warning =
            text.starts_with("warning") || is_in_warning && status.is_none() && !text.starts_with("error");
        if phase == "list" && !is_in_warning && status != Some("Finished") && !text.starts_with('{') {
            shown.extend(line);
        }
    })
}
