//! Messages of `probate test`.
//!
//! | Module | Holds |
//! | --- | --- |
//! | this one | what the evaluator asks of the judge, and the answers |
//! | [`command`] | drafting from a typed command |
//! | [`request`] | what the operator wants run |
//! | [`plan`] | the invocation that the judge derives, and its digest |
//! | [`sidecar`] | the conversation between evaluator and sidecar |
//! | [`execution`] | what the sidecar observed |
//! | [`against`], [`comparison`] | comparing a change with its base, and the record of that |
//! | [`limits`] | the bounds on a run |
//! | [`parallel`] | how evaluator and sidecar share the hashing of many files among the cores |

pub mod against;
pub mod command;
pub mod comparison;
pub mod execution;
pub mod limits;
pub mod parallel;
pub mod plan;
pub mod request;
pub mod sidecar;

use execution::Execution;
use request::{Request, Tool};
use serde::{Deserialize, Serialize};

use crate::{Sha256, exit::Exit};

/// Each job has one [`Answer`]. `judge` is the judge's own digest, by which a receipt names its producer.
#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// Answer: the text of `probate test runners`.
    Runners,
    /// Answer: the same as JSON.
    Profiles,
    /// `names` are a project's files. Answer: those whose text may show its runner.
    Clues {
        names: Vec<String>,
    },
    /// Blobs: the start of each of the clues. Answer: [`Recognised`].
    Recognise {
        names: Vec<String>,
    },
    /// Answer: a [`Recipe`].
    Recipe {
        runner: String,
    },
    /// Answered with [`command::Ask`]s. With `inherit`, the variables that steer the runner are taken over.
    /// A command that starts many runners is refused, unless `part` says which is meant.
    Understand {
        typed: Vec<String>,
        root: String,
        inherit: bool,
        part: Option<u32>,
    },
    /// The same for the project's own test script. A project that has none is refused with no words.
    UnderstandScript {
        root: String,
    },
    /// Blob: the [`command::SUITES_FILE`]. Answer: each [`command::Suite`].
    Suites,
    /// Answer: the text of a [`command::SUITES_FILE`] with this command alone.
    AsSuite {
        typed: Vec<String>,
    },
    /// Answered with [`against::Ask`]s.
    Against(Box<against::Order>),
    Compare(against::Pairs),
    /// Blob: git's index. Answer: the names of the files that it has beneath `folder`.
    Tracked {
        folder: String,
    },
    /// Blobs: receipts of an earlier run. Answer: `request`'s shard, with its units balanced by their durations.
    /// If it says `listing`, the plan for that must be run, and this asked again with the receipt as `listed`,
    /// which is then the last blob.
    Deal {
        request: Box<Request>,
        listed: bool,
    },
    /// Blob: the plan. Answer: nothing. Then, until the host hangs up, each [`sidecar::Printed`] with its blob is
    /// answered with what to show of it.
    Echo,
    /// Checks a drafted request. Answer: the paths that its runner would load if they exist.
    Draft {
        request: Box<Request>,
        executable: Tool,
    },
    /// Blobs: the request, then the tools file if there is one. Answer: [`Planned`], and the plan.
    Plan {
        executable: Tool,
    },
    /// The same for a typed command, which is its own approval. Answer: [`Planned`], the blobs of `Admit`, and the plan.
    PlanAndAdmit {
        executable: Tool,
        judge: Sha256,
    },
    /// Blobs: the plan, then the tools file if there is one.
    /// Answer: [`Admitted`], the receipt that reserves the file, then the profile's own files in name order.
    Admit {
        approve: Sha256,
        executable: Tool,
        judge: Sha256,
    },
    /// Blobs: the plan, then each report that has a digest. Answer: [`Judged`], the receipt, then the
    /// tests' failure texts and skip reasons as a JSON object.
    Judge {
        execution: Box<Execution>,
        last_output: String,
        judge: Sha256,
    },
}

/// The error is the operator's mistake, in words.
pub type Answer<T> = Result<T, String>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Recognised {
    pub runner: String,
    /// The file that shows it.
    pub sign: String,
}

/// What `probate test request` looks for on behalf of one profile.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// Candidates for the executable: a path beneath the root, or a bare name to find on `PATH`.
    pub executables: Vec<String>,
    /// Programs that the runner starts by name.
    pub tools: Vec<String>,
    /// Variables to carry over, each with the folder beneath the operator's home that it defaults to.
    pub variables: Vec<(String, Option<String>)>,
    /// Names to pin in every folder, even where `.gitignore` hides them.
    pub configuration: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Planned {
    pub digest: Sha256,
    /// The invocation as the operator reviews it, safe for a terminal.
    pub display: String,
    pub admitted: Admitted,
}

/// What the evaluator needs to know of a plan, which it does not parse.
#[derive(Debug, Serialize, Deserialize)]
pub struct Admitted {
    pub root: String,
    pub report_dir: String,
    pub tools: request::Tools,
    /// The names of the profile's own files.
    pub files: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Judged {
    pub exit: Exit,
    /// Safe for a terminal.
    pub summary: String,
}
