//! What the operator wants run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Sha256;

/// A program, pinned. The path may be a symlink; the digest is of its target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub executable: String,
    pub sha256: Sha256,
}

pub type Tools = BTreeMap<String, Tool>;

/// A request as a plan holds it. The judge reads the more forgiving form that people write.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Request {
    pub runner: String,
    pub root: String,
    pub report_dir: String,
    pub timeout_seconds: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selectors: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected_tests: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_selection: Option<Selection>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub report_files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_sha256: Option<Sha256>,
    /// One more file of the runner's, such as a launcher's jar. The profile says which.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reporter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reporter_sha256: Option<Sha256>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: Tools,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub confine: bool,
    /// Where a confined run may write: beneath the root, or by an absolute path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
    /// A suspect makes the verdict UNKNOWN.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// The run gets the operator's environment, and not an empty one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inherit: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Command>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Configuration outside the root that the runner loads, by absolute path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub outside_files: BTreeMap<String, Sha256>,
    pub input_files: BTreeMap<String, Sha256>,
}

/// Exactly the tests that are to run, in Corvint's form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub version: String,
    pub matcher: String,
    pub tests: Vec<String>,
}

/// The command that a request was drafted from. The runner's own part of it is the request's `arguments`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Command {
    pub typed: Vec<String>,
    /// The runner's program. It is not the executable where a wrapper, such as `uv run`, starts it.
    pub program: String,
    /// The executable's arguments that come before those of the profile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leading: Vec<String>,
    /// Shell commands of a package's script that come before the runner, and after it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// What the package manager would put first on `PATH`, and the variables that it would set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path_first: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub script_variables: BTreeMap<String, String>,
    /// What the run writes in the root, which is not pinned. A `*` stands for any text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    /// The root is only a part of a git checkout.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_subfolder: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// In a comparison, the digest of what its record says that this run is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<Sha256>,
}

impl Request {
    pub fn part(&self) -> Option<Part> {
        self.command.as_ref()?.part
    }

    /// How many its command starts.
    pub fn runners(&self) -> u32 {
        self.command.as_ref().map_or(1, Command::runners)
    }
}

impl Command {
    pub fn runners(&self) -> u32 {
        self.part.map_or(1, |part| part.count)
    }
}

/// Which runner this is, of a script that starts more than one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// From 1 to `count`.
    pub index: u32,
    pub count: u32,
}

impl Part {
    /// How a receipt says that its script has other runners too.
    pub fn narrowing(self) -> String {
        format!("the script's runner {} of {}", self.index, self.count)
    }
}

/// One part of a run. Its tests are dealt out in units: single tests or whole files, as the runner allows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: u32,
    pub count: u32,
    /// The parts of these units are settled. The others are sorted, and dealt in turn from the first part on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub assigned: BTreeMap<String, u32>,
    /// Only list the units, for a runner that has to be told its part by name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub listing: bool,
}
