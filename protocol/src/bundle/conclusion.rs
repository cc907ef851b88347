//! How a job ends. The host prints and writes what is here, and adds nothing.

use serde::{Deserialize, Serialize};

use super::RelativePath;
use crate::exit::Exit;

/// How a page for `--html` begins. The host replaces no other file with one.
pub const PAGE_START: &str = "<!doctype html>\n<!-- Made by Probate. -->\n";

#[derive(Debug, Serialize, Deserialize)]
pub enum Conclusion {
    /// The operator's own input is at fault.
    Refused(String),
    /// Stored evidence names a format of a later release.
    UnknownFormat(String),
    Reached(Report),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub exit: Exit,
    pub stdout: Output,
    pub stderr: Vec<Line>,
    pub files: Files,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Output {
    /// For people. The host escapes each span, and colours it on a terminal.
    Lines(Vec<Line>),
    /// JSON or TOML, whose own escapes already make it inert.
    Document(String),
}

pub type Line = Vec<(Tone, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Unsure,
}

/// The names of the message's blobs.
#[derive(Debug, Serialize, Deserialize)]
pub enum Files {
    None,
    /// The sign-off comes last. `superseded` names the other records that an earlier run may have left.
    Records {
        names: Vec<RelativePath>,
        superseded: Vec<RelativePath>,
    },
    Bundle(Vec<RelativePath>),
    /// The one blob is a suite.
    Draft,
    /// The one blob is what a search found, as probes.
    Probes,
}
