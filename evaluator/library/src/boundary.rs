//! The limits, from the constants that enforce them.

use probate_guests::GUEST_STACK_BYTES;
use probate_protocol::{
    limits::{DOCUMENT_BYTES, DOCUMENT_DEPTH, Limits},
    subject::{OBSERVATION_BYTES, VALUE_DEPTH},
    testrun::limits::{OUTPUT_BYTES, REPORT_BYTES, REPORT_FILES, TESTS},
};
use serde::Serialize;

use crate::{
    sandbox::{Cache, THINKING_TIME},
    sealed::descriptors::MAX_DESCRIPTORS,
};

#[derive(Serialize)]
pub struct Limit {
    pub name: &'static str,
    pub value: u64,
    pub flag: Option<&'static str>,
}

pub fn all() -> Vec<Limit> {
    let Limits { folder_bytes, folder_files, file_bytes, probe_seconds, probe_memory_bytes } =
        Limits::DEFAULT;
    [
        ("bundle_bytes", folder_bytes, Some("--max-bundle-mib")),
        ("bundle_files", folder_files, Some("--max-files")),
        ("file_bytes", file_bytes, Some("--max-file-mib")),
        ("cache_bytes", Cache::DEFAULT_BYTES, Some("--max-cache-mib")),
        ("probe_seconds", probe_seconds as u64, Some("--timeout")),
        ("probe_memory_bytes", probe_memory_bytes, Some("--max-memory-mib")),
        ("probe_descriptors", MAX_DESCRIPTORS as u64, None),
        ("observation_bytes", OBSERVATION_BYTES as u64, None),
        ("observation_depth", VALUE_DEPTH as u64, None),
        ("guest_stack_bytes", GUEST_STACK_BYTES as u64, None),
        ("judge_step_seconds", THINKING_TIME.as_secs(), None),
        ("document_bytes", DOCUMENT_BYTES, None),
        ("document_depth", DOCUMENT_DEPTH as u64, None),
        ("test_output_bytes", OUTPUT_BYTES, None),
        ("test_report_bytes", REPORT_BYTES, None),
        ("test_report_files", REPORT_FILES as u64, None),
        ("tests", TESTS as u64, None),
    ]
    .map(|(name, value, flag)| Limit { name, value, flag })
    .into()
}
