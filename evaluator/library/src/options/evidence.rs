//! The options of the commands that read stored evidence.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    bundle::{Live, Reports},
    limits::Limits,
    raw_path,
};

/// Judges a receipt or a sign-off again, or checks an attestation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verify {
    /// A test receipt, a sign-off or an attestation; or a sign-off and a receipt, to link the two.
    #[serde(with = "raw_path")]
    pub files: Vec<PathBuf>,
    /// The public key that must have signed an attestation.
    #[serde(with = "raw_path")]
    pub key: Option<PathBuf>,
    pub sources: Sources,
}

/// Verifies a receipt or a sign-off, and signs its result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attest {
    #[serde(with = "raw_path")]
    pub file: PathBuf,
    /// The private key.
    #[serde(with = "raw_path")]
    pub key: PathBuf,
    #[serde(with = "raw_path")]
    pub out: PathBuf,
    pub sources: Sources,
}

/// What evidence is held to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    pub require_pass: bool,
    pub exact_tree: bool,
    pub whole_suite: bool,
    pub json: bool,
    #[serde(with = "raw_path")]
    pub plan: Option<PathBuf>,
    /// The report folder of a test run, if it has moved.
    #[serde(with = "raw_path")]
    pub reports: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub root: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub bundle: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub suite: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub tests: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub records: Option<PathBuf>,
    pub live: Live,
    pub limits: Limits,
    pub require_confinement: bool,
}

/// Joins the summaries of shards.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Merge {
    /// Each is a `summary.json`, or the folder that holds it; or each is a folder that `probate test` left.
    #[serde(with = "raw_path")]
    pub summaries: Vec<PathBuf>,
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    pub json: bool,
    pub reports: Reports,
    pub failure_text: bool,
    pub require_confinement: bool,
}
