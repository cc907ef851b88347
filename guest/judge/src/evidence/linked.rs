//! What `verify --json` says of each checked file and the test run.

use probate_protocol::Sha256;
use serde::Serialize;

#[derive(Serialize)]
pub struct Link {
    /// Whether the runner's reporter lists the modules that were loaded.
    pub imports_observed: bool,
    pub files: Vec<Linked>,
}

#[derive(Serialize)]
pub struct Linked {
    /// In the bundle.
    pub path: String,
    pub sha256: Sha256,
    /// The plan's input files that have these bytes.
    pub pinned_as: Vec<String>,
    pub unchanged: bool,
    pub imported: Import,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Import {
    PinnedFile,
    OtherCopy,
    NotImported,
    NotObserved,
}
