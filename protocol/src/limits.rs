//! The default limits, and what each guards against.

use serde::{Deserialize, Serialize};

use crate::subject::OBSERVATION_BYTES;

pub const MIB: u64 = 1 << 20;

/// A JSON or TOML document is parsed whole, so its size bounds the judge's memory.
pub const DOCUMENT_BYTES: u64 = 16 * MIB;
/// Nesting in a JSON or TOML document, which would otherwise exhaust the judge's stack.
pub const DOCUMENT_DEPTH: usize = 128;

/// The limits that an operator can raise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Limits {
    /// Everything that is sealed stays in memory. This holds for the bundle, each `--with`, and the state read.
    pub folder_bytes: u64,
    /// Each costs a system call, however small.
    pub folder_files: u64,
    /// A Python file's syntax tree is many times its size.
    pub file_bytes: u64,
    /// An endless loop.
    pub probe_seconds: f64,
    /// A memory bomb.
    pub probe_memory_bytes: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        folder_bytes: 256 * MIB,
        folder_files: 20_000,
        file_bytes: 32 * MIB,
        probe_seconds: 30.0,
        probe_memory_bytes: 512 * MIB,
    };

    /// The limit's value and its flag, to follow "exceeds" or "reached".
    pub fn describe(&self, limit: Limit) -> String {
        match limit {
            Limit::FolderBytes => {
                format!("the size limit of {} MiB (--max-bundle-mib)", self.folder_bytes / MIB)
            }
            Limit::FolderFiles => format!("the limit of {} files (--max-files)", self.folder_files),
            Limit::FileBytes => {
                format!("the size limit of {} MiB for a file (--max-file-mib)", self.file_bytes / MIB)
            }
            Limit::Time => format!("the time limit of {} s (--timeout)", self.probe_seconds),
            Limit::Memory => {
                format!("the memory limit of {} MiB (--max-memory-mib)", self.probe_memory_bytes / MIB)
            }
            Limit::Observation => format!("the observation limit of {} MiB", OBSERVATION_BYTES as u64 / MIB),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    FolderBytes,
    FolderFiles,
    FileBytes,
    Time,
    Memory,
    Observation,
}
