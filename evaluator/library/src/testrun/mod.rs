//! `probate test`. The evaluator carries bytes between the operator, the judge and the sidecar:
//! it parses no request, plan or report, and decides nothing.
//!
//! | Module | Job |
//! | --- | --- |
//! | `request`, `inputs`, `recognise`, `programs` | draft a request: hash the project, and find the runner |
//! | `plan` | writes the plan that the judge derives |
//! | `run` | reserves the receipt, follows the run, and writes the judge's receipt |
//! | `sidecar` | finds and starts the sidecar, and passes signals on to it |
//! | `files` | reads the operator's documents, and writes ours whole |

pub mod files;
mod inputs;
mod plan;
mod programs;
mod recognise;
mod request;
mod run;
mod sidecar;

use std::{
    io::{self, Write},
    path::PathBuf,
};

use probate_protocol::{
    Sha256,
    exit::Exit,
    terminal::escape_controls,
    testrun::{Answer, Job, request::Tool},
    wire::Blobs,
};
use serde::de::DeserializeOwned;

use crate::{Error, sandbox::Judge};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List the runner profiles, and the versions on which each was run
    Runners,
    /// Draft a request for a project, hashing its files
    Request(request::Args),
    /// Derive the invocation from a request, and show it for review
    Plan(plan::Args),
    /// Run an approved plan, and write its receipt
    Run(run::Args),
}

pub fn run(args: Args) -> Result<Exit, Error> {
    match args.command {
        Command::Runners => {
            let (table, _): (String, _) = ask(&mut Judge::start()?, Job::Runners, &[])?;
            print(table.as_bytes()).map(|()| Exit::Pass)
        }
        Command::Request(args) => request::draft(args).map(|()| Exit::Pass),
        Command::Plan(args) => plan::write(&args).map(|()| Exit::Pass),
        Command::Run(args) => run::run(&args),
    }
}

/// The programs that the operator allows. Neither a request nor a plan can choose them.
#[derive(Debug, clap::Args)]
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

impl Programs {
    fn executable(&self) -> Result<Tool, Error> {
        Ok(Tool {
            executable: files::absolute("--executable", &self.executable)?,
            sha256: self.executable_sha256,
        })
    }

    fn tools_file(&self) -> Result<Option<Vec<u8>>, Error> {
        self.tools.as_ref().map(|path| files::read("--tools", path)).transpose()
    }

    fn flags(&self) -> String {
        let tools = self.tools.as_ref().map(|path| format!(" --tools {}", quoted(path))).unwrap_or_default();
        format!(
            "--executable {} --executable-sha256 {}{tools}",
            quoted(&self.executable),
            self.executable_sha256
        )
    }
}

fn ask<T: DeserializeOwned>(judge: &mut Judge, job: Job, blobs: &[&[u8]]) -> Result<(T, Blobs), Error> {
    judge.send(&probate_protocol::Job::TestRun(Box::new(job)), blobs)?;
    let (answer, blobs) = judge.receive::<Answer<T>>()?;
    Ok((answer.map_err(|why| refused(&why))?, blobs))
}

fn refused(why: &str) -> Error {
    Error::Operator(escape_controls(why))
}

/// A path as one word of a shell command, which is never taken for a flag and never acts on the terminal.
fn quoted(path: impl AsRef<std::path::Path>) -> String {
    let text = path.as_ref().to_string_lossy();
    let text = if text.starts_with('-') { format!("./{text}").into() } else { text };
    if escape_controls(&text) == text {
        return shlex::try_quote(&text).unwrap_or_default().into();
    }
    format!("$'{}'", text.as_bytes().escape_ascii())
}

fn print(bytes: &[u8]) -> Result<(), Error> {
    io::stdout()
        .write_all(bytes)
        .map_err(|error| Error::Tool(format!("cannot write to standard output: {error}")))
}

/// Text for the operator. A closed terminal must not change a result, so a failure is ignored.
fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
