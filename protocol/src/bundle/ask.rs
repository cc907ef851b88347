//! Everything that the judge can ask of the host. It names no host path: only a [`Source`] that
//! the operator granted, and a path beneath it.

use serde::{Deserialize, Serialize};

use super::{Conclusion, RelativePath, Run, Slot};
use crate::{Sha256, limits::Limit};

#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Read every file in a folder, once. Answered with a [`Sealing`].
    SealFolder {
        source: Source,
        beneath: Option<RelativePath>,
    },
    /// Read one file. Answered with its [`Kind`], or nothing if it is not there.
    SealFile {
        source: Source,
        path: RelativePath,
    },
    /// Answered with the text of a link in a source of `pack`, or nothing. The link is not followed.
    LinkText {
        source: Source,
        path: RelativePath,
    },
    /// Answered with a blob for each.
    Read(Vec<FileId>),
    /// Answered with whether the state has this file.
    StateHolds(RelativePath),
    /// Answered with the path and digest of each state file that has been read, in order.
    StateRead,
    /// Start compiling these, if there is a core to spare. Not answered.
    Warm(Vec<Mount>),
    /// Start a subject on these files, send it the blob, and keep its memory for the calls that
    /// follow. Answered with a [`Witness`], and the subject's answer as a blob.
    Import {
        mounts: Vec<Mount>,
        budget_micros: Option<u64>,
    },
    /// Run each from the memory that the import left. The blobs are their requests, in order.
    /// Answered with a [`Witness`] and a blob for each: the last answer that its subject gave.
    Probes(Vec<ProbeSpec>),
    /// The same for a search, each from a state of its own. Answered with [`super::Runs`], and a blob for each.
    Runs(Vec<Run>),
    /// That state is no longer needed. Not answered.
    Forget(Slot),
    Apply(super::apply::Ask),
    /// The judge is about to parse this file, or has finished. Not answered.
    Parsing(Option<RelativePath>),
    /// Start a further judge for each spare job. Answered with how many there are.
    Assistants,
    /// Give each blob, a part of a Python file, to one of those. Not answered.
    Delegate,
    /// Answered with the blob that each of them made of its part, which is empty if it failed.
    Gather,
    /// Answered with the [`Time`]. The judge has no clock of its own.
    Time,
    /// Not answered.
    Progress(Progress),
    Conclude(Conclusion),
}

/// What the operator named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The bundle or fixture input.
    Input,
    /// The second bundle of `diff`.
    Newer,
    Root,
    With(usize),
    /// The folder that holds the suite.
    Suite,
    /// The folder of `--tests`.
    Tests,
    /// A source of `pack`, which may be a single file.
    Packed(usize),
    /// The `.dist-info` folders beside that source.
    Beside(usize),
    /// A folder in which `pack` looks for distributions.
    Site(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Sealing {
    /// In order of path. A source that is a file gives one entry, under its own name.
    Sealed(Vec<Entry>),
    Exceeds(Limit),
    Absent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub path: RelativePath,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    File(SealedFile),
    Symlink,
    Special,
    TooLarge,
    Unreadable,
    /// Its name is not UTF-8, and the entry's path only resembles it.
    Misnamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedFile {
    pub id: FileId,
    pub len: u64,
    pub sha256: Sha256,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub usize);

/// A file in the subject's tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mount {
    pub path: RelativePath,
    pub content: Content,
    /// For the compiler: see [`crate::subject::Compile`].
    pub watched: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    Sealed(FileId),
    /// A suite's `$tree` file, or a mutant.
    Text(String),
    Folder,
}

/// Where the subject finds the state, in a probe that was given it.
pub const STATE_FOLDER: &str = "state";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeSpec {
    /// What this probe sees beside the import's files.
    pub mounts: Vec<Mount>,
    pub state: bool,
    /// Whether a patch comes before the call, as a blob of its own.
    pub patched: bool,
    /// A tighter limit than the timeout, in processor time, so that a busy machine does not trip it.
    pub budget_micros: Option<u64>,
}

/// What the host itself saw of one import or probe.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    pub ending: Ending,
    pub refused_writes: u64,
    pub files_opened: u64,
    pub clock_reads: u64,
    pub outside: Outside,
    /// Only for a mutant's budget. No record holds it.
    pub micros: u64,
    /// The start of standard output and error, under `--explain`.
    pub output: String,
}

/// The look-ups of paths outside what the subject was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outside {
    pub count: u64,
    /// The first few paths, under `--explain`.
    pub first: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Time {
    /// Since the job began.
    pub spent_micros: u64,
    /// Until `--total-timeout` ends it.
    pub left_micros: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Answered,
    /// The patch's answer was not `Done`, so there was no call. The blob is that answer.
    Unpatched,
    Exited,
    Trapped,
    Reached(Limit),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Progress {
    /// The host counts these as it runs them.
    Probes {
        total: u64,
    },
    Mutants {
        done: u64,
        total: u64,
    },
    Search {
        calls: u64,
        findings: u64,
    },
}
