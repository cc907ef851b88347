//! The options of the commands that search for inputs.

use std::{collections::BTreeSet, path::PathBuf};

pub use probate_protocol::bundle::Seed;
use serde::{Deserialize, Serialize};

use super::{Attempt, Live, Reading, raw_path};

/// Searches for inputs on which a bundle goes wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hunt {
    #[serde(with = "raw_path")]
    pub bundle: PathBuf,
    pub search: Search,
}

/// Searches for inputs on which two bundles answer differently.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diff {
    #[serde(with = "raw_path")]
    pub old: PathBuf,
    #[serde(with = "raw_path")]
    pub new: PathBuf,
    pub search: Search,
}

/// What [`Hunt`] and [`Diff`] share. While either runs, SIGINT and SIGTERM end the search, and not the process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    /// Absent for the built-in suite.
    #[serde(with = "raw_path")]
    pub suite: Option<PathBuf>,
    /// At most one of `seconds` and `calls`.
    pub seconds: Option<f64>,
    pub calls: Option<u64>,
    pub seed: Option<Seed>,
    pub json: bool,
    #[serde(with = "raw_path")]
    pub save: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub html: Option<PathBuf>,
    pub without_state: bool,
    pub skip: Vec<String>,
    pub scratch: bool,
    pub deny: BTreeSet<Attempt>,
    pub live: Live,
    pub reading: Reading,
}

impl Search {
    pub const DEFAULT_SECONDS: f64 = 10.0;
}
