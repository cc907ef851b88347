//! What an installation of the source would hold or do, and a check of the bundle does not cover.

use probate_protocol::Sha256;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Unchecked {
    /// The files of the source that `pack` left out, as the manifest lists them. Absent if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// What deserves a reviewer's look, and changes no verdict. Absent if there is nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    /// From the import root.
    pub path: String,
    pub kind: LeftOutKind,
    /// Of a link, that of its text. Null for a file that was too large to read.
    pub sha256: Option<Sha256>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutKind {
    /// An extension module, or a shared library.
    Native,
    Bytecode,
    /// What a wheel installs as a command.
    Script,
    /// What else a wheel installs outside the import root.
    Data,
    /// It leads out of the source, or to a folder.
    Link,
    /// A cache, a backup or the like.
    Litter,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Notice {
    pub kind: NoticeKind,
    /// From the import root.
    pub path: String,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// Python runs it at every start.
    RunsAtStartup,
    /// A `RECORD` has another hash for it.
    FalseRecordHash,
    /// A `RECORD` has a hash for it that cannot be checked.
    UncheckedRecordHash,
    /// It would be loaded in place of source that is checked.
    ReplacesSource,
    /// A `.py` file that does not parse, and is carried as data.
    NotPython,
    /// Once it is installed, a standard module of the same name is imported instead.
    StandardName,
    /// Python of Probate's own, which runs in the place of a native module.
    StandIn,
}

impl NoticeKind {
    pub fn about(self, path: &str, message: impl Into<String>) -> Notice {
        Notice { kind: self, path: path.into(), message: message.into() }
    }
}
