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

/// A `place` is the path of the bundle or the root from the top of its repository, if it lies in one.
#[derive(Debug, Serialize, Deserialize)]
pub enum Rendered {
    /// `bundle` is as the operator typed it.
    Result { bundle: String, current_folder: String, place: Option<String> },
    /// `name` is the receipt's file name.
    Receipt { name: String, place: Option<String> },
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
    pub mutate: bool,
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
    /// As in [`Rendered`].
    pub place: Option<String>,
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
