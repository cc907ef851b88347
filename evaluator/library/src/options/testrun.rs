//! The options of `probate test`.

use std::path::PathBuf;

use probate_protocol::{Sha256, ci::Shard};
use serde::{Deserialize, Serialize};

use super::{bundle::Reports, raw_path};

/// Gives the table of runner profiles.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRunners {}

/// Gives the runner profiles and their versions, as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestProfiles {}

/// Drafts a request for a project, hashing its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRequest {
    /// Absent for the one that the project's files show.
    pub runner: Option<String>,
    #[serde(with = "raw_path")]
    pub root: PathBuf,
    #[serde(with = "raw_path")]
    pub report_dir: PathBuf,
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub executable: Option<PathBuf>,
    /// Each is `NAME` or `NAME=PATH`.
    pub tool: Vec<String>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub env: Vec<String>,
    pub selector: Vec<String>,
    pub expect: Vec<String>,
    pub arg: Vec<String>,
    pub report_file: Vec<String>,
    pub config: Option<String>,
    pub project: Option<String>,
    pub target: Option<String>,
    pub confine: bool,
    pub strict: bool,
    /// The project's own test command. It stands in for `runner`, and the fields that say what to run.
    pub command: Vec<String>,
    pub typed: Typed,
    /// In seconds.
    pub timeout: Option<u64>,
}

/// What goes with a typed command.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Typed {
    pub hermetic: bool,
    pub shard: Option<Shard>,
    /// Receipts of an earlier run, or their folders, by which the shards are balanced.
    #[serde(with = "raw_path")]
    pub durations: Vec<PathBuf>,
    /// Files and folders that the run writes. They are not pinned, and stay open in a confined run.
    pub writes: Vec<String>,
    /// Files and folders to pin, though git ignores them or they lie outside the root.
    #[serde(with = "raw_path")]
    pub pin: Vec<PathBuf>,
}

/// Drafts, plans, runs and judges a typed command, or each suite of `probate.toml`. Asking for it is the approval.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Test {
    pub command: Vec<String>,
    pub all: bool,
    /// Absent for the current folder.
    #[serde(with = "raw_path")]
    pub root: Option<PathBuf>,
    /// Absent for `.probate` in the root.
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    pub expect: Vec<String>,
    pub env: Vec<String>,
    pub tool: Vec<String>,
    pub confine: bool,
    pub strict: bool,
    /// In seconds, for each suite.
    pub timeout: Option<u64>,
    pub typed: Typed,
    pub against: Against,
    pub reports: Reports,
    pub failure_text: bool,
}

/// Compares the working tree with its merge base with `revision`. Without one, the rest is not used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Against {
    pub revision: Option<String>,
    #[serde(with = "raw_path")]
    pub base_receipt: Option<PathBuf>,
    pub require_new_test: bool,
    pub hunks: bool,
    /// In seconds, for the hunks.
    pub budget: Option<u64>,
    pub accepted: Accepted,
}

/// The losses that a reviewer intends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Accepted {
    pub accept: Vec<String>,
    #[serde(with = "raw_path")]
    pub accept_file: Vec<PathBuf>,
}

/// Says what the run `head` has lost of the run `base`. Each is a receipt, or the folder of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compare {
    #[serde(with = "raw_path")]
    pub base: PathBuf,
    #[serde(with = "raw_path")]
    pub head: PathBuf,
    pub accepted: Accepted,
    pub json: bool,
    pub reports: Reports,
    pub require_confinement: bool,
}

impl Test {
    /// A bare command has none, so this is past any job's own.
    pub const DEFAULT_TIMEOUT: u64 = 24 * 60 * 60;
    pub const DEFAULT_OUT: &str = ".probate";
}

impl TestRequest {
    pub const DEFAULT_TIMEOUT: u64 = 1800;
}

/// Derives the invocation from a request, and writes it as a plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestPlan {
    #[serde(with = "raw_path")]
    pub request: PathBuf,
    pub programs: Programs,
    #[serde(with = "raw_path")]
    pub out: PathBuf,
}

/// Runs an approved plan, and writes its receipt. The tests run on this machine with the caller's rights, in no
/// sandbox unless the plan confines them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRun {
    #[serde(with = "raw_path")]
    pub plan: PathBuf,
    /// The digest of the plan that was reviewed. The default approves none.
    pub approve: Sha256,
    pub programs: Programs,
    #[serde(with = "raw_path")]
    pub out: PathBuf,
    pub reports: Reports,
    pub failure_text: bool,
}

/// The programs that the operator allows. Neither a request nor a plan can choose them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Programs {
    #[serde(with = "raw_path")]
    pub executable: PathBuf,
    pub executable_sha256: Sha256,
    #[serde(with = "raw_path")]
    pub tools: Option<PathBuf>,
}
