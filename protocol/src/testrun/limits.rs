//! The bounds on a test run, and what each guards against.

use crate::limits::MIB;

/// What is kept of a stream of plain output, so that a noisy test cannot fill the disk.
pub const OUTPUT_BYTES: u64 = 16 * MIB;
/// All the reports of a run, which the judge holds in memory at once.
pub const REPORT_BYTES: u64 = 256 * MIB;
/// Files in the reports of a run, since empty ones count nothing towards [`REPORT_BYTES`].
pub const REPORT_FILES: usize = 100_000;
/// Tests in a receipt, which the judge also holds in memory.
pub const TESTS: usize = 500_000;
/// A week: a longer timeout is most likely in the wrong unit.
pub const TIMEOUT_SECONDS: u64 = 7 * 24 * 60 * 60;
