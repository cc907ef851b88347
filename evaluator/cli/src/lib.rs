//! The commands.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;
use probate_protocol::{exit::Exit, terminal::escape_controls};

use crate::{boundary, bundle, ci, evidence, install, sandbox, testrun};

const EXIT_CODES: &str = "\
Exit codes:
  0  pass        everything promised was observed, and held
  1  blocked     something was observed to be wrong
  2              a flag or a file of yours is at fault, or Probate failed
  3  incomplete  nothing was wrong, but something could not be observed";

/// Evidence about code that nobody trusts yet
#[derive(Parser)]
#[command(name = "probate", version, after_help = EXIT_CODES)]
pub enum Cli {
    #[command(flatten)]
    Bundle(bundle::Command),
    /// Run a project's tests under a pinned, approved runner
    Test(testrun::Args),
    #[command(flatten)]
    Evidence(evidence::Command),
    /// Join the summaries of shards, and fail unless every bundle is there once
    Merge(ci::merge::Args),
    #[command(flatten)]
    Install(install::Command),
    /// List what the embedded guests import and export, and the limits
    Boundary(boundary::Args),
}

pub fn main() -> ExitCode {
    let ended = match Cli::parse() {
        Cli::Bundle(bundle::Command::Check(check)) if ci::batch::is_asked_for(&check) => {
            ci::batch::run(&check)
        }
        Cli::Bundle(command) => bundle::run(command),
        Cli::Boundary(args) => boundary::run(&args),
        Cli::Test(args) => sandbox::on_guest_thread(|| testrun::run(args)),
        Cli::Evidence(command) => evidence::run(command),
        Cli::Merge(args) => ci::merge::run(&args),
        Cli::Install(command) => install::run(command),
    };
    ended
        .unwrap_or_else(|error| {
            let message: Vec<_> = error.to_string().lines().map(escape_controls).collect();
            // Nobody is left to tell if standard error is closed.
            let _ = writeln!(io::stderr(), "probate: {}", message.join("\n  "));
            Exit::Refused
        })
        .into()
}
