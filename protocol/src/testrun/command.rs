//! Drafting from a typed command. The judge asks about the operator's machine until it has understood.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Answer, request::Command};

/// The tools that a plan's steps start. They are pinned like any other, but their folders are not put on `PATH`.
pub const GIT: &str = "probate-git";
pub const SHELL: &str = "probate-sh";

/// That one command may start.
pub const MAX_RUNNERS: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Answered with a `Vec<String>`, which is empty if there is no such thing.
    About(Question),
    Done(Box<Answer<Understood>>),
}

/// A path is absolute, or relative to the root.
#[derive(Debug, Serialize, Deserialize)]
pub enum Question {
    /// The path of a program: a bare name is looked for in `first`, and then on `PATH`.
    Program {
        name: String,
        first: Vec<String>,
    },
    /// The start of a file, as text.
    Text(String),
    /// The names in a folder.
    Names(String),
    /// A path with its symlinks resolved.
    Target(String),
    Variable(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Understood {
    pub runner: String,
    pub executable: String,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// Programs to pin, by name.
    pub tools: BTreeMap<String, String>,
    pub command: Command,
}

/// The file that names a repository's suites.
pub const SUITES_FILE: &str = "probate.toml";

/// What is not among the [`SHARED`](kept::SHARED) files, as in `probate test --all | tee test.log`.
pub const LOGS: &str = "*.log";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suite {
    /// One part of a path.
    pub name: String,
    /// Beneath the folder of the [`SUITES_FILE`], or empty.
    pub folder: String,
    pub command: Vec<String>,
    pub strict: bool,
    pub writes: Vec<String>,
}

impl Suite {
    /// The name of the suite that a typed command with many runners is kept as.
    pub const TYPED: &str = "test";

    /// The name of the run of one of its command's runners. No suite's own name has a `+`.
    pub fn name_of_part(&self, index: u32) -> String {
        if index == 1 { self.name.clone() } else { format!("{}+{index}", self.name) }
    }
}

/// The names in the folder that a typed command leaves. One for many suites has the [`SUITES_FILE`], and such a
/// folder for each beneath [`SUITES`](kept::SUITES).
pub mod kept {
    pub const REQUEST: &str = "request.json";
    pub const PLAN: &str = "plan.json";
    pub const RECEIPT: &str = "receipt.json";
    pub const REPORTS: &str = "reports";
    pub const SUITES: &str = "suites";
    /// The digests of the files that lie in no suite's folder, by name.
    pub const SHARED: &str = "shared.json";
    pub const SUMMARY: &str = "summary.json";
    /// A comparison has this record, and no receipt at its top: each of its runs has a folder.
    pub const COMPARISON: &str = "comparison.json";
    pub const RUNS: &str = "runs";
    pub const HEAD_RUN: &str = "runs/head";

    pub fn of_run(suite: &str, run: &str) -> String {
        if suite.is_empty() { format!("{RUNS}/{run}") } else { format!("{SUITES}/{suite}/{RUNS}/{run}") }
    }
}
