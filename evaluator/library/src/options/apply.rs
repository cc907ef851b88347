//! The options for using a bundle's functions.

use std::path::PathBuf;

pub use probate_protocol::bundle::apply::{Accept, Format, GivenAs};
use serde::{Deserialize, Serialize};

use super::{
    bundle::{Live, Reading},
    limits::Limits,
    raw_path,
};

/// Opens a bundle for use: see `Probate::sandbox`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Open {
    #[serde(with = "raw_path")]
    pub bundle: PathBuf,
    /// Start every call from the state that the import left.
    pub fresh: bool,
    pub scratch: bool,
    /// It must verify as a pass, for this bundle and these `with` folders.
    #[serde(with = "raw_path")]
    pub sign_off: Option<PathBuf>,
    /// For verifying the sign-off, as `live.state` is.
    #[serde(with = "raw_path")]
    pub suite: Option<PathBuf>,
    /// The same.
    #[serde(with = "raw_path")]
    pub tests: Option<PathBuf>,
    pub live: Live,
    pub reading: Reading,
}

impl Open {
    /// A call's limits are not those of the check that is replayed.
    pub(crate) fn limits_of_replay(&self) -> Limits {
        Limits { timeout: None, max_memory_mib: None, max_file_mib: None, ..self.reading.limits }
    }
}

/// Calls one function on each record of a file, or on each of many files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Apply {
    pub open: Open,
    /// `MODULE:CALL`.
    pub call: String,
    /// Only the command line has a standard input, so name this or `files`.
    #[serde(with = "raw_path")]
    pub input: Option<PathBuf>,
    pub format: Option<Format>,
    pub field: Vec<String>,
    pub delimiter: Option<char>,
    pub no_header: bool,
    #[serde(with = "raw_path")]
    pub files: Vec<PathBuf>,
    /// `--as`.
    pub given_as: Option<GivenAs>,
    /// Each is `NAME=JSON`.
    pub kwarg: Vec<String>,
    pub accept: Accept,
    pub explain: bool,
    /// The file for the answers. Absent for standard output.
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub accepted: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub rejected: Option<PathBuf>,
}
