//! Starts Probate again, for one bundle command.
//!
//! A replay, and each bundle of a list, gets a process of its own. It confines itself to that bundle,
//! shares no memory with a signing key or with another bundle, and takes nothing with it if it dies.

use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::Path,
    process::{Command, Stdio},
    sync::Once,
};

use clap::{ArgMatches, CommandFactory, parser::ValueSource};
use probate_protocol::terminal::escape_controls;

use crate::{Error, cli::Cli};

pub struct Again(Command);

impl Again {
    pub fn new(subcommand: &str) -> Result<Self, Error> {
        let own = env::current_exe()
            .map_err(|error| Error::Tool(format!("cannot find probate itself: {error}")))?;
        let mut command = Command::new(own);
        command.arg(subcommand).stdin(Stdio::null());
        Ok(Self(command))
    }

    pub fn command(&mut self) -> &mut Command {
        &mut self.0
    }

    /// With `=`, so that no value is taken for a flag.
    pub fn flag(&mut self, long: &str, value: impl AsRef<Path>) -> &mut Self {
        self.0.arg(flag(long, value.as_ref().as_os_str()));
        self
    }

    /// What it printed, if it reached a verdict. Otherwise what it said of why not.
    pub fn run(&mut self) -> Result<Result<Vec<u8>, String>, Error> {
        let output =
            self.0.output().map_err(|error| Error::Tool(format!("cannot start probate again: {error}")))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let (warnings, rest): (Vec<_>, Vec<_>) = said.lines().partition(|line| line.starts_with("warning: "));
        if let Some(warning) = warnings.first() {
            static WARNED: Once = Once::new();
            WARNED.call_once(|| drop(writeln!(io::stderr(), "{}", escape_controls(warning))));
        }
        match output.status.code() {
            Some(0 | 1 | 3) => Ok(Ok(output.stdout)),
            Some(2) => Ok(Err(rest.join("\n").trim_start_matches("probate: ").into())),
            _ => Err(Error::Tool(format!("the process for the bundle ended with {}", output.status))),
        }
    }
}

/// The flags on this process's own command line that `subcommand` also has, but for those in `except`.
pub fn shared_flags(subcommand: &str, except: &[&str]) -> Vec<OsString> {
    let cli = Cli::command();
    let matches = cli.clone().get_matches();
    let given: Option<&ArgMatches> = matches.subcommand().map(|(_, given)| given);
    let mut flags = Vec::new();
    for arg in cli.find_subcommand(subcommand).into_iter().flat_map(clap::Command::get_arguments) {
        let id = arg.get_id().as_str();
        let Some((given, long)) = given.zip(arg.get_long()).filter(|(_, long)| !except.contains(long)) else {
            continue;
        };
        if !given.ids().any(|it| it == id) || given.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        if arg.get_action().takes_values() {
            flags.extend(given.get_raw(id).into_iter().flatten().map(|value| flag(long, value)));
        } else {
            flags.push(format!("--{long}").into());
        }
    }
    flags
}

fn flag(long: &str, value: &std::ffi::OsStr) -> OsString {
    let mut flag = OsString::from(format!("--{long}="));
    flag.push(value);
    flag
}
