//! The options of `probate test`.

use std::path::PathBuf;

use probate_protocol::Sha256;
use serde::{Deserialize, Serialize};

use super::{bundle::Reports, raw_path};

/// Gives the table of runner profiles.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRunners {}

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
    /// In seconds.
    pub timeout: Option<u64>,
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
