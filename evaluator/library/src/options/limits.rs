//! The limits that an operator may choose.

use std::{ops::RangeInclusive, time::Duration};

use probate_protocol::limits::{self, MIB};
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error};

/// What is absent has its default or, in `Verify` and `Attest`, the value that the result records.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    /// Seconds for an import, a probe, or the parsing of a file.
    pub timeout: Option<f64>,
    /// Seconds for the whole command.
    pub total_timeout: Option<f64>,
    pub max_memory_mib: Option<u64>,
    pub max_bundle_mib: Option<u64>,
    pub max_files: Option<u64>,
    pub max_file_mib: Option<u64>,
}

impl Limits {
    pub const MAX_SECONDS: f64 = 1e7;
    pub const MEMORY_MIB: RangeInclusive<u64> = 128..=4096;
    pub const BUNDLE_MIB: RangeInclusive<u64> = 1..=1 << 20;
    pub const FILE_MIB: RangeInclusive<u64> = 1..=1024;
    /// For one bundle, unless `timeout` is longer still. Hosted CI ends a job at about this age.
    pub const DEFAULT_TOTAL: Duration = Duration::from_secs(6 * 60 * 60);

    /// The most that a replay takes from a record, which a stranger may have written.
    pub(crate) const MAX_RECORDED: limits::Limits = limits::Limits {
        folder_bytes: 2048 * MIB,
        folder_files: 1_000_000,
        file_bytes: 256 * MIB,
        probe_seconds: 600.0,
        probe_memory_bytes: 2048 * MIB,
    };

    pub fn is_time(seconds: f64) -> bool {
        seconds > 0.0 && seconds <= Self::MAX_SECONDS
    }

    pub(crate) fn resolve(&self) -> Result<limits::Limits, Error> {
        let refusal = |flag| Code::InvalidOption.says(format!("{flag} is out of its range"));
        let bytes = |flag, mib: Option<u64>, range: RangeInclusive<u64>, default| match mib {
            Some(mib) if !range.contains(&mib) => Err(refusal(flag)),
            mib => Ok(mib.map_or(default, |mib| mib * MIB)),
        };
        for (flag, seconds) in [("--timeout", self.timeout), ("--total-timeout", self.total_timeout)] {
            seconds.is_none_or(Self::is_time).then_some(()).ok_or_else(|| refusal(flag))?;
        }
        let default = limits::Limits::DEFAULT;
        Ok(limits::Limits {
            folder_bytes: bytes(
                "--max-bundle-mib",
                self.max_bundle_mib,
                Self::BUNDLE_MIB,
                default.folder_bytes,
            )?,
            folder_files: self.max_files.unwrap_or(default.folder_files),
            file_bytes: bytes("--max-file-mib", self.max_file_mib, Self::FILE_MIB, default.file_bytes)?,
            probe_seconds: self.timeout.unwrap_or(default.probe_seconds),
            probe_memory_bytes: bytes(
                "--max-memory-mib",
                self.max_memory_mib,
                Self::MEMORY_MIB,
                default.probe_memory_bytes,
            )?,
        })
    }

    /// Call it only on limits that resolve.
    pub(crate) fn total(&self) -> Duration {
        let longest = || Self::DEFAULT_TOTAL.max(Duration::from_secs_f64(self.timeout.unwrap_or(0.0) * 2.0));
        self.total_timeout.map_or_else(longest, Duration::from_secs_f64)
    }

    /// Fills what the operator left open from a record, within bounds.
    pub(crate) fn or_recorded(self, recorded: limits::Limits) -> Self {
        let most = Self::MAX_RECORDED;
        let mib = |bytes: u64, most: u64, range: RangeInclusive<u64>| {
            Some((bytes.min(most) / MIB).max(*range.start()))
        };
        Self {
            timeout: self
                .timeout
                .or(Some(recorded.probe_seconds.clamp(f64::MIN_POSITIVE, most.probe_seconds))),
            total_timeout: self.total_timeout,
            max_memory_mib: self.max_memory_mib.or(mib(
                recorded.probe_memory_bytes,
                most.probe_memory_bytes,
                Self::MEMORY_MIB,
            )),
            max_bundle_mib: self.max_bundle_mib.or(mib(
                recorded.folder_bytes,
                most.folder_bytes,
                Self::BUNDLE_MIB,
            )),
            max_files: self.max_files.or(Some(recorded.folder_files.min(most.folder_files))),
            max_file_mib: self.max_file_mib.or(mib(recorded.file_bytes, most.file_bytes, Self::FILE_MIB)),
        }
    }
}
