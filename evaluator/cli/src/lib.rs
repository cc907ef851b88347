//! Probate's command line. It parses flags, calls the library, and prints.
//!
//! | Module | Job |
//! | --- | --- |
//! | `flags` | the commands and their flags |
//! | `overview` | the first page of the help |
//! | `misuse` | what happens when the flags cannot be parsed |
//! | `terminal` | prints, so that nobody else's text acts on a terminal or on a CI log |
//! | `progress` | shows the library's events |
//! | `stream` | prints what a typed command prints, without waiting for ever |
//! | `testrun` | what `probate test` says, and the command that comes next |
//! | `boundary` | the tables of `probate boundary` |
//! | `install` | shell completions and manual pages |

mod boundary;
mod flags;
mod install;
mod misuse;
mod overview;
mod progress;
mod stream;
mod terminal;
mod testrun;

use std::process::ExitCode;

use clap::FromArgMatches;
use flags::{Cli, bundle, evidence};
use probate_library::{command::Command, options, outcome::Outcome};
use probate_protocol::exit::Exit;
use terminal::Failure;

/// The guests must have been installed.
pub fn main() -> ExitCode {
    match overview::command().try_get_matches().and_then(|mut found| Cli::from_arg_matches_mut(&mut found)) {
        Ok(cli) => dispatch(cli).unwrap_or_else(Failure::report).into(),
        Err(error) => misuse::report(error).into(),
    }
}

fn dispatch(cli: Cli) -> Result<Exit, Failure> {
    match cli {
        Cli::Bundle(bundle::Command::Check(flags)) => match options::CheckMany::from(*flags) {
            options::CheckMany { mut bundles, list: None, shard: None, check } if bundles.len() == 1 => {
                run(options::Check { bundle: bundles.remove(0), ..check })
            }
            many => run(many),
        },
        Cli::Bundle(bundle::Command::Run(flags)) => run(options::Run::from(flags)),
        Cli::Bundle(bundle::Command::ValidateBundle(flags)) => run(options::ValidateBundle::from(flags)),
        Cli::Bundle(bundle::Command::Pack(flags)) => run(options::Pack::from(flags)),
        Cli::Bundle(bundle::Command::Inspect(flags)) => run(options::Inspect::from(flags)),
        Cli::Bundle(bundle::Command::Init(flags)) => run(options::Init::from(flags)),
        Cli::Bundle(bundle::Command::Record(flags)) => run(options::Record::from(flags)),
        Cli::Bundle(bundle::Command::Schema { format }) => run(options::Schema { format }),
        Cli::Hunt(flags) => run(options::Hunt::from(*flags)),
        Cli::Diff(flags) => run(options::Diff::from(*flags)),
        Cli::Apply(flags) => run(options::Apply::from(*flags)),
        Cli::Compare(flags) => run(options::Compare::from(flags)),
        Cli::Test(command) => testrun::run(*command),
        Cli::Evidence(evidence::Command::Verify(flags)) => run(options::Verify::from(flags)),
        Cli::Evidence(evidence::Command::Attest(flags)) => run(options::Attest::from(flags)),
        Cli::Evidence(evidence::Command::Merge(flags)) => run(options::Merge::from(flags)),
        Cli::Completions { shell } => install::completions(shell).map(|()| Exit::Pass),
        Cli::Manual { out } => install::manual(&out).map(|()| Exit::Pass),
        Cli::Boundary { json } => {
            let boundary = probate_library::boundary::describe()?;
            let document = || serde_json::to_string_pretty(&boundary).expect("plain data") + "\n";
            terminal::print_document(&if json { document() } else { boundary::tables(&boundary) })?;
            Ok(Exit::Pass)
        }
    }
}

fn run(command: impl Command<Output = Outcome>) -> Result<Exit, Failure> {
    let outcome = progress::watch(command)?;
    terminal::print(&outcome)?;
    Ok(outcome.exit)
}
