//! What a record says of a manifest and its rows.

use probate_common::{False, Status};
use probate_protocol::Sha256;
use schemars::JsonSchema;
use serde::Serialize;

/// The manifest's part of a record.
#[derive(Serialize, JsonSchema)]
pub struct ManifestRecord {
    pub status: Status,
    pub module_count: usize,
    pub modules: Vec<ModuleRecord>,
    pub body_in_receipt: False,
}

#[derive(Serialize, JsonSchema)]
pub struct ModuleRecord {
    /// Null where the row names no file inside the bundle.
    pub path: Option<String>,
    /// Of the file as it is. Null where it is missing.
    pub sha256: Option<Sha256>,
    pub expected_sha256: Option<Sha256>,
    pub digest_status: DigestStatus,
    pub byte_count: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DigestStatus {
    Match,
    Mismatch,
    /// The file, or any digest for it.
    Missing,
}
