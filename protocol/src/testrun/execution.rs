//! What the sidecar observed. A receipt holds all of it, so that it can be judged again from its reports.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Sha256;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    /// The value of [`RUN_VARIABLE`](super::plan::RUN_VARIABLE).
    pub run: String,
    /// The root and the report folder with symlinks resolved, as runners report them.
    pub resolved_root: String,
    pub resolved_report_dir: String,
    /// Where those pinned inputs lead that are reached through a symlink.
    pub link_targets: BTreeSet<String>,
    pub launch: Option<Launch>,
    /// Absent unless the phases ran confined.
    #[serde(default)]
    pub confinement: Option<Confinement>,
    /// The phases that were started.
    pub phases: Vec<PhaseRun>,
    /// A signal came, at whatever moment.
    pub interrupted: bool,
    pub reports: Vec<Report>,
    /// Those of the plan's watched paths that existed.
    pub present: BTreeSet<String>,
    pub drift: Vec<Drift>,
    /// Whether a folder that was moved away and back would have been seen.
    pub folders_watched: bool,
    /// Descendants of the runner that had to be ended.
    pub retired_processes: usize,
    /// What kept the run from being supervised or observed in full.
    pub faults: Vec<String>,
    /// The plan's steps that were started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<PhaseRun>,
    /// The pinned files that have one of the plan's marks, and the first line that does.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub marked: BTreeMap<String, u32>,
    /// Typing the command was the only approval.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unreviewed: bool,
}

/// What held a confined run. Everything that is not `writable` or `private` was read-only, and the only
/// network was the run's own loopback.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Confinement {
    pub namespaces: Vec<String>,
    /// The host's paths that the run could write.
    pub writable: Vec<String>,
    /// Folders that were the run's own, and went with it.
    pub private: Vec<String>,
    /// Landlock denied writing to named pipes outside those two lists.
    pub host_pipes_denied: bool,
    /// Landlock denied connecting to named sockets that the run had not made.
    pub host_sockets_denied: bool,
}

/// How the executable was started.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
pub enum Launch {
    /// A binary, from the descriptor that was hashed.
    Descriptor,
    /// A binary, on a system that cannot start one from a descriptor.
    Path,
    ScriptPath {
        interpreter: String,
        interpreter_pinned: bool,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PhaseRun {
    pub name: String,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    pub interrupted: bool,
    /// A stream was longer than what was kept of it.
    pub overflow: bool,
    pub milliseconds: u64,
    pub stdout: Stream,
    pub stderr: Stream,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stream {
    pub bytes: u64,
    pub kept_bytes: u64,
    /// Of the bytes that were kept.
    pub sha256: Sha256,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    /// Relative to the report folder.
    pub name: String,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    Sha256(Sha256),
    Unread(Unread),
}

/// Why a report was not handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Unread {
    /// A symlink, or a file with a second name.
    Linked,
    /// Last written before the run began.
    Stale,
    TooLarge,
    /// The kept copy of a stream is no longer what came through the pipe.
    Altered,
    Unreadable,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Drift {
    pub path: String,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Change {
    Content,
    /// The bytes are the same again, but the file, or the way to it, was changed in between.
    Touched,
    Unreadable,
}
