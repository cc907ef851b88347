//! The command line of `probate test`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use probate_library::options;
use probate_protocol::Sha256;

use super::shared::Reports;

#[derive(Subcommand)]
pub enum Command {
    /// List the runner profiles, and the versions on which each was run
    Runners,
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
    #[arg(long, value_name = "DIR")]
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
    /// For junit-xml and tap: one argument of the executable (repeatable)
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// For junit-xml and tap: where the runner writes a report, as the profile's page says (repeatable)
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
    confine, timeout
});
into_options!(Plan => TestPlan { request, programs, out });
into_options!(Run => TestRun { plan, approve, programs, out, reports });
into_options!(Programs => Programs { executable, executable_sha256, tools });
