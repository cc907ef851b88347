//! `probate test --against`. The host opens with an [`Order`]. From then on the judge leads: it sends each [`Ask`], the
//! host answers with an [`Answer`], and the last one holds the verdict.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Answer, Judged,
    command::{Question, Suite},
    request::{Request, Tool},
};
use crate::{Sha256, bundle::RelativePath, ci::Shard};

/// The folder of the scratch folder in which trees are laid. The copy of the checkout has the checkout's name there.
pub const TREES: &str = "w";

/// Every path is absolute.
#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    pub revision: String,
    /// The top of the checkout, and the folder in it where the command was typed.
    pub top: String,
    pub root: String,
    /// Empty for the suites of `probate.toml`.
    pub command: Vec<String>,
    pub scratch: String,
    pub out: String,
    pub base_receipt: Option<String>,
    pub accept: Vec<String>,
    pub accept_files: Vec<String>,
    /// What `--pin` names.
    pub pinned: Vec<String>,
    pub require_new_test: bool,
    pub hunks: bool,
    pub budget_seconds: Option<u64>,
    pub shard: Option<Shard>,
    pub judge: Sha256,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Answered with a `Vec<String>`, as when a command is understood.
    About(Question),
    /// Answered with whether each is a regular file that could be read, and a blob for each that is.
    Read(Vec<String>),
    /// Has the sidecar start git at the top of the checkout. Answered with [`Exited`], and its output as a blob.
    Git { arguments: Vec<String>, environment: BTreeMap<String, String> },
    /// Takes away the evidence of an earlier run. It comes before anything is run or kept.
    Clear,
    /// Makes [`TREES`] hold these and nothing else. The blobs are what is [`Source::Written`].
    Lay(BTreeMap<RelativePath, Source>),
    /// Answered with an [`Understood`](super::command::Understood). Unlike a draft, it hashes nothing.
    Understand { root: String, command: Vec<String>, part: u32 },
    /// Keeps the digests of the files that lie in none of these folders of `root`. Answered with the digest of those.
    PinShared(Vec<Suite>),
    /// Answered with a name in the checkout, if the runs in the copy since the last such question wrote through a link.
    Written,
    /// Answered with a [`Request`] and its executable.
    Draft {
        root: String,
        command: Vec<String>,
        part: u32,
        writes: Vec<String>,
        pin: Vec<String>,
        strict: bool,
    },
    /// Runs a draft, and keeps its evidence in this folder of `out`. Answered with the milliseconds since the order.
    Run { folder: RelativePath, request: Box<Request>, executable: Tool, in_copy: bool },
    /// Writes the blob in `out`.
    Keep(RelativePath),
    /// A line of progress.
    Say(String),
    /// Blobs: the record, then the failure texts by name.
    Done(Answer<Judged>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A file, a link or a whole folder. A folder that is too large is linked to.
    Copy(String),
    Link(String),
    /// With the permissions of the file `like`.
    Written {
        sha256: Sha256,
        like: Option<String>,
    },
    /// A folder that builds share. It starts as a copy of this one, with its times, unless that is too large.
    Builds(String),
}

/// What the sidecar is told after `--errands`: first the [`Tool`], and then any number of these.
#[derive(Debug, Serialize, Deserialize)]
pub struct Errand {
    pub folder: String,
    pub arguments: Vec<String>,
    /// Beside the sidecar's own.
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Exited {
    pub code: Option<i32>,
    pub stderr: String,
}

/// `probate compare`. Blobs: the base's receipts, then the head's. Answer: [`Judged`], and the record.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pairs {
    /// The suite of each receipt, which is empty where there is only one.
    pub base: Vec<String>,
    pub head: Vec<String>,
    pub accept: Vec<String>,
    /// Their contents are the last blobs.
    pub accept_files: Vec<String>,
}
