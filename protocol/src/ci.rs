//! Reports for CI, many bundles in one run, and the merge of shards.

use std::{collections::BTreeSet, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// The blobs are a result record, or a receipt and its plan.
    /// Answered with a `Result<(), String>`, and a blob for each format.
    Render { of: Rendered, formats: Vec<Format> },
    /// The blob is the list, if there is one. Answered with a `Result<Vec<Entry>, String>`: this shard's bundles.
    /// The host then sends what is [`Wanted`] and a [`Checked`] for each, and is answered as for `Merge`.
    Batch(Batch),
    /// The blobs are summaries. Answered with a `Conclusion`, whose blobs are the summary and then each format.
    Merge { names: Vec<String>, output: Wanted },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Junit,
    Sarif,
    Markdown,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Rendered {
    /// `bundle` is as the operator typed it.
    Result { bundle: String, current_folder: String, location: Location },
    /// `name` is the receipt's file name, and `root` the project's path in its repository, if it lies in one.
    Receipt { name: String, root: Option<String>, failure_text: bool },
    /// The blobs are its record and the failure texts.
    Comparison { failure_text: bool },
}

/// Where a bundle is, in paths from the top of the repository. A code host can show no other.
#[derive(Debug, Serialize, Deserialize)]
pub struct Location {
    /// Absent if the bundle lies outside it.
    pub folder: Option<String>,
    /// The file that stands for the whole check: the manifest, or else the suite or the list.
    pub anchor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Wanted {
    pub json: bool,
    pub formats: Vec<Format>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Batch {
    pub current_folder: String,
    pub bundles: Vec<String>,
    pub list: Option<String>,
    /// For the bundles that name none of their own.
    pub suite: Option<String>,
    pub shard: Shard,
    pub flags: Flags,
}

/// What a summary records of how its bundles were checked. Shards make a whole only if they agree on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flags {
    pub without_state: bool,
    /// Whether there was `--state`.
    pub state: bool,
    /// How many `--with` folders there were.
    pub with: usize,
    pub skip: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub deny: BTreeSet<crate::bundle::Attempt>,
    pub mutate: bool,
    #[serde(default, skip_serializing_if = "crate::bundle::Mutation::is_default")]
    pub mutation: crate::bundle::Mutation,
    pub limits: crate::limits::Limits,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub bundle: String,
    pub suite: Option<String>,
    /// The one name beneath `--out` for its records.
    pub folder: crate::bundle::RelativePath,
}

/// The blob is its result record, unless it was refused.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checked {
    pub index: usize,
    pub location: Location,
    pub refusal: Option<String>,
}

/// Shard `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    const MAX_COUNT: u32 = 10_000;

    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Self::MAX_COUNT
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/');
        parts
            .and_then(|(k, n)| Some(Self { index: k.trim().parse().ok()?, count: n.trim().parse().ok()? }))
            .filter(|shard| shard.is_valid())
            .ok_or("expected K/N, with K from 1 to N and N at most 10000, such as 2/4")
    }
}
