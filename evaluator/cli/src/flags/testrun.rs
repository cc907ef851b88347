//! The command line of `probate test`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use probate_library::options;
use probate_protocol::Sha256;

use super::shared::{FailureText, Reports, Wall};

const EXAMPLES: &str = "\
Examples:
  probate test -- pytest -q
  probate test --junit junit.xml -- npm test
  probate test --against main --hunks -- pytest
  probate test --shard 2/4 --out shard-2 -- cargo test --features serde

Exit codes:
  0  PASSED           every test that the runner announced ran, and none failed
  1  FAILED or FLAKY  with --against, also a test that the change lost
  2                   the command or a flag was not understood, and nothing ran
  3  UNKNOWN          something kept the run from being observed in full";
const PARTS: &str = "Many machines";
const CHANGE: &str = "Proving a change";
const COMPARE_EXITS: &str = "\
Exit codes:
  0  nothing was lost
  1  a test was removed, skipped or deselected, or has begun to fail, be flaky or be suspect
  2  a flag or a file is refused
  3  the runs cannot be compared";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true, after_help = EXAMPLES)]
#[command(
    subcommand_value_name = "STEP",
    subcommand_help_heading = "Steps, for a plan that someone reviews first"
)]
pub struct Testing {
    #[command(subcommand)]
    pub step: Option<Command>,
    #[command(flatten)]
    pub typed: Test,
}

#[derive(Args)]
pub struct Test {
    /// The project's own test command. Typing it approves it: the tests run with your rights
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "all")]
    command: Vec<String>,
    /// Run every suite that probate.toml names, for one verdict
    #[arg(long)]
    all: bool,
    /// The folder to run in, whose files are pinned [default: the current one]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The folder for the request, the plan, the receipt and the runner's reports [default: .probate]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make the verdict UNKNOWN if there is a suspect: something like a test that the runner never counted
    #[arg(long)]
    strict: bool,
    /// The identity of a test that must be present, and not skipped (repeatable)
    #[arg(long, value_name = "ID", conflicts_with_all = ["all", "shard"])]
    expect: Vec<String>,
    /// Stop the run after this long, a build included [default: 86400]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Run with no network but loopback, and a read-only file system (Linux)
    #[arg(long)]
    confine: bool,
    /// A variable for the run, which the plan then holds; without a value, yours is taken (repeatable)
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// A program that the tests start, to pin and, with --hermetic, put on their PATH (repeatable)
    #[arg(long, value_name = "NAME[=PATH]")]
    tool: Vec<String>,
    #[command(flatten)]
    typed: Typed,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    failure_text: FailureText,
}

#[derive(Args)]
struct Against {
    /// Compare the working tree with its merge base with REV: run that base, and its tests on the new code
    #[arg(long = "against", value_name = "REV", help_heading = CHANGE, conflicts_with = "durations")]
    revision: Option<String>,
    /// The folder or the receipt of an earlier run of the base, to stand in for running it
    #[arg(long, value_name = "DIR", requires = "revision", help_heading = CHANGE)]
    base_receipt: Option<PathBuf>,
    /// Make the verdict UNKNOWN unless some test fails without the change
    #[arg(long, requires = "revision", help_heading = CHANGE)]
    require_new_test: bool,
    /// Undo each hunk of the code in turn, and ask that some test fails; --shard then splits the hunks
    #[arg(long, requires = "revision", help_heading = CHANGE)]
    hunks: bool,
    /// Try no further hunk after this long
    #[arg(long, value_name = "SECONDS", requires = "hunks", help_heading = CHANGE)]
    budget: Option<u64>,
    #[command(flatten)]
    accepted: Accepted,
}

#[derive(Args)]
struct Accepted {
    /// A test, a file or a hunk whose loss is intended, as the summary names it (repeatable)
    #[arg(long, value_name = "NAME", help_heading = CHANGE, allow_hyphen_values = true)]
    accept: Vec<String>,
    /// A file outside the change with such a name on each line (repeatable)
    #[arg(long, value_name = "FILE", help_heading = CHANGE)]
    accept_file: Vec<PathBuf>,
}

#[derive(Args)]
#[command(after_help = COMPARE_EXITS)]
pub struct Compare {
    /// The receipt or the --out folder of the run before the change
    base: PathBuf,
    /// The same after it
    head: PathBuf,
    /// Print the record of the comparison in place of the lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    require_confinement: Wall,
    #[command(flatten)]
    accepted: Accepted,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Args)]
struct Typed {
    /// Give a command an empty environment and HOME, and no build cache, in place of yours
    #[arg(long)]
    hermetic: bool,
    /// A file or folder that the tests write: it is not pinned, and --confine leaves it open (repeatable)
    #[arg(long, value_name = "PATH")]
    writes: Vec<String>,
    /// A file or folder to pin, though git ignores it or it lies outside the root (repeatable)
    #[arg(long, value_name = "PATH")]
    pin: Vec<PathBuf>,
    /// Run part K of N; `probate merge` joins the parts
    #[arg(long, value_name = "K/N", help_heading = PARTS)]
    shard: Option<options::Shard>,
    /// Balance the parts by the folders or receipts of an earlier run; every part needs the same (repeatable)
    #[arg(long, value_name = "DIR", requires = "shard", help_heading = PARTS)]
    durations: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the runner profiles, and the versions on which each was run
    Runners {
        /// Print JSON, with the versions that are refused too
        #[arg(long)]
        json: bool,
    },
    /// Draft a request for a project, hashing its files
    Request(Box<Request>),
    /// Derive the invocation from a request, and show it for review
    Plan(Plan),
    /// Run an approved plan, and write its receipt
    Run(Run),
}

#[derive(Args)]
pub struct Request {
    /// One of the ids that `probate test runners` lists [default: the one that the project's files show]
    #[arg(long, value_name = "ID")]
    runner: Option<String>,
    /// The project's folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// A new folder outside the root, which the run will make for its reports and output
    #[arg(long, value_name = "DIR")]
    report_dir: PathBuf,
    /// Write the request here, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The executable to suggest [default: the project's own, or the one on PATH]
    #[arg(long, value_name = "PATH")]
    executable: Option<PathBuf>,
    /// A program that the tests start, to pin and put on their PATH (repeatable)
    #[arg(long, value_name = "NAME[=PATH]")]
    tool: Vec<String>,
    /// A variable for the run; without a value, yours is taken (repeatable)
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// What to run, in the runner's own terms (repeatable) [default: everything]
    #[arg(long, value_name = "SELECTOR")]
    selector: Vec<String>,
    /// The identity of a test that must be present, and not skipped (repeatable)
    #[arg(long, value_name = "ID")]
    expect: Vec<String>,
    /// For junit-xml, tap and trx: one argument of the executable (repeatable)
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// For junit-xml, tap and trx: where the runner writes a report, as the profile's page says (repeatable)
    #[arg(long, value_name = "NAME")]
    report_file: Vec<String>,
    /// The runner's configuration file, relative to the root
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// The manifest, package or project, as the profile's page says
    #[arg(long)]
    project: Option<String>,
    /// What to build or test, as the profile's page says
    #[arg(long)]
    target: Option<String>,
    /// Run with no network but loopback, and a read-only file system (Linux)
    #[arg(long)]
    confine: bool,
    /// For all phases together, a build included
    #[arg(long, value_name = "SECONDS", default_value_t = options::TestRequest::DEFAULT_TIMEOUT)]
    timeout: u64,
    /// Make the verdict UNKNOWN if there is a suspect: something like a test that the runner never counted
    #[arg(long)]
    strict: bool,
    /// The project's own test command, in place of the flags that say what to run
    #[arg(last = true, value_name = "COMMAND")]
    #[arg(conflicts_with_all = ["runner", "executable", "selector", "arg", "report_file", "config", "project", "target"])]
    command: Vec<String>,
    #[command(flatten)]
    typed: Typed,
}

#[derive(Args)]
pub struct Plan {
    /// What `probate test request` drafted
    #[arg(long, value_name = "FILE")]
    request: PathBuf,
    #[command(flatten)]
    programs: Programs,
    /// Where to write the plan
    #[arg(long, value_name = "PLAN")]
    out: PathBuf,
}

#[derive(Args)]
pub struct Run {
    /// What `probate test plan` wrote
    #[arg(long, value_name = "PLAN")]
    plan: PathBuf,
    /// The planSha256 of the plan that you reviewed
    #[arg(long, value_name = "HEX")]
    approve: Sha256,
    #[command(flatten)]
    programs: Programs,
    /// Accept that pinned test runs are experimental
    #[arg(long, required = true)]
    experimental: bool,
    /// Accept that the tests run on this machine with your rights, in no sandbox unless the plan confines them
    #[arg(long, required = true)]
    trusted_local: bool,
    /// Where to write the receipt: a new file, outside the root
    #[arg(long, value_name = "RECEIPT")]
    out: PathBuf,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    failure_text: FailureText,
}

/// The programs that the operator allows. Neither a request nor a plan can choose them.
#[derive(Args)]
struct Programs {
    /// The runner's executable: Python for pytest and unittest, Node for node-test
    #[arg(long, value_name = "PATH")]
    executable: PathBuf,
    /// The SHA-256 of the executable, or of its target if it is a symlink
    #[arg(long, value_name = "HEX")]
    executable_sha256: Sha256,
    /// A JSON file of the other programs whose folders go on PATH: name to {executable, sha256}
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
}

into_options!(Request => TestRequest {
    runner, root, report_dir, out, executable, tool, env, selector, expect, arg, report_file, config, project, target,
    confine, timeout, strict, command, typed
});
into_options!(Test => Test {
    command, all, root, out, expect, env, tool, confine, strict, timeout, typed, against, reports, failure_text
});
into_options!(Against => Against { revision, base_receipt, require_new_test, hunks, budget, accepted });
into_options!(Accepted => Accepted { accept, accept_file });
into_options!(Compare => Compare { base, head, accepted, json, reports, require_confinement });
into_options!(Typed => Typed { hermetic, shard, durations, writes, pin });
into_options!(Plan => TestPlan { request, programs, out });
into_options!(Run => TestRun { plan, approve, programs, out, reports, failure_text });
into_options!(Programs => Programs { executable, executable_sha256, tools });
