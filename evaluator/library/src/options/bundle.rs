//! The options of the commands that read a bundle.

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    thread,
};

use probate_protocol::{Sha256, ci::Shard};
use serde::{Deserialize, Serialize};

use super::{Attempt, Mutation, limits::Limits, raw_path};

/// Runs a bundle's checkers in the sandbox, against a suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Check {
    /// The folder that holds `source_module_manifest.json`.
    #[serde(with = "raw_path")]
    pub bundle: PathBuf,
    /// Absent for the built-in suite.
    #[serde(with = "raw_path")]
    pub suite: Option<PathBuf>,
    /// A folder of unittest or pytest tests. With no `suite`, they stand in for the built-in one.
    #[serde(with = "raw_path")]
    pub tests: Option<PathBuf>,
    pub scratch: bool,
    pub without_state: bool,
    /// The ids of probes to leave out.
    pub skip: Vec<String>,
    pub deny: BTreeSet<Attempt>,
    /// For the inputs of properties. Absent for a fresh one.
    pub seed: Option<super::Seed>,
    pub mutate: bool,
    /// Anything but the default implies `mutate`.
    pub mutation: Mutation,
    /// 0 for no search.
    pub offer_seconds: Option<f64>,
    /// The file for probes that would catch the surviving mutants. It implies `mutate`, as `offer_seconds` does.
    #[serde(with = "raw_path")]
    pub save: Option<PathBuf>,
    /// The file for a page that people can read.
    #[serde(with = "raw_path")]
    pub html: Option<PathBuf>,
    /// The folder for the four records.
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    pub json: bool,
    pub explain: bool,
    pub live: Live,
    pub reading: Reading,
    pub reports: Reports,
}

/// Checks several bundles, each in a process of its own, and gives one summary.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckMany {
    #[serde(with = "raw_path")]
    pub bundles: Vec<PathBuf>,
    #[serde(with = "raw_path")]
    pub list: Option<PathBuf>,
    pub shard: Option<Shard>,
    /// Its `bundle` stays empty. Its `out`, `json`, `reports`, `jobs` and `total_timeout` are for the whole list.
    pub check: Check,
}

/// Checks a fixture input: live if there is state, and otherwise as [`ValidateBundle`] does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub recorded: Recorded,
    /// Absent for the current folder.
    #[serde(with = "raw_path")]
    pub root: Option<PathBuf>,
    pub live: Live,
    pub reading: Reading,
}

/// Checks a bundle's manifest and source, and runs none of its code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ValidateBundle {
    pub recorded: Recorded,
    pub reading: Reading,
}

/// Makes a bundle from Python files, package folders, wheels or installed distributions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pack {
    #[serde(with = "raw_path")]
    pub sources: Vec<PathBuf>,
    /// Where distributions are installed. Empty for the active environment.
    #[serde(with = "raw_path")]
    pub from: Vec<PathBuf>,
    #[serde(with = "raw_path")]
    pub out: PathBuf,
    pub limits: Limits,
    pub require_confinement: bool,
}

/// Checks a bundle's manifest with no suite, and lists what is in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inspect {
    #[serde(with = "raw_path")]
    pub bundle: PathBuf,
    #[serde(with = "raw_path")]
    pub root: Option<PathBuf>,
    pub json: bool,
    pub reading: Reading,
}

/// Drafts a suite from a bundle.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Init {
    #[serde(with = "raw_path")]
    pub bundle: PathBuf,
    pub module: Option<String>,
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    pub reading: Reading,
}

/// Fills a draft's expectations with what the bundle answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    #[serde(with = "raw_path")]
    pub bundle: PathBuf,
    /// Absent to draft one first.
    #[serde(with = "raw_path")]
    pub suite: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    pub scratch: bool,
    pub live: Live,
    pub reading: Reading,
}

/// Gives the JSON Schema of a format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schema {
    pub format: String,
}

/// What [`Run`] and [`ValidateBundle`] read and write.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recorded {
    #[serde(with = "raw_path")]
    pub input: PathBuf,
    /// Absent to write no records.
    #[serde(with = "raw_path")]
    pub out: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub acceptance_out: Option<PathBuf>,
    pub card: bool,
}

/// For the commands that run bundle code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Live {
    #[serde(with = "raw_path")]
    pub state: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub with: Vec<PathBuf>,
    #[serde(with = "raw_path")]
    pub cache: Option<PathBuf>,
    pub max_cache_mib: Option<u64>,
    pub jobs: Option<NonZeroUsize>,
}

/// For the commands that read a bundle.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub expect_digest: Option<Sha256>,
    pub require_confinement: bool,
    pub limits: Limits,
}

/// The files in which to write reports for CI.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reports {
    #[serde(with = "raw_path")]
    pub junit: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub sarif: Option<PathBuf>,
    #[serde(with = "raw_path")]
    pub markdown: Option<PathBuf>,
}

impl Check {
    pub(crate) fn mutates(&self) -> bool {
        self.mutate || !self.mutation.is_default() || self.save.is_some() || self.offer_seconds.is_some()
    }

    /// What is read for every bundle.
    pub(crate) fn shared_inputs(&self) -> impl Iterator<Item = &Path> {
        self.suite
            .iter()
            .chain(&self.tests)
            .chain(&self.live.state)
            .chain(&self.live.with)
            .map(PathBuf::as_path)
    }
}

impl Live {
    /// Each job may use the whole memory limit, so more of them are for the operator to ask for.
    const MAX_DEFAULT_JOBS: usize = 4;

    pub(crate) fn job_count(&self) -> usize {
        let cores =
            || thread::available_parallelism().map_or(1, |cores| cores.get().min(Self::MAX_DEFAULT_JOBS));
        self.jobs.map_or_else(cores, Into::into)
    }
}
