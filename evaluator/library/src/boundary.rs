//! `probate boundary`: everything that crosses between host and guest, and the limits.

use std::collections::BTreeMap;

use probate_protocol::{
    limits::{DOCUMENT_BYTES, DOCUMENT_DEPTH, Limits},
    subject::{OBSERVATION_BYTES, VALUE_DEPTH},
    testrun::limits::{OUTPUT_BYTES, REPORT_BYTES, REPORT_FILES, TESTS},
};
pub use probate_sandbox::surface::{Export, Guest, Handling, Import};
use probate_sandbox::{
    cache::Cache,
    config::GUEST_STACK_BYTES,
    judge::{self, JudgeLimits},
    sealed::descriptors::MAX_DESCRIPTORS,
    surface,
};
use serde::Serialize;

use crate::{error::Error, options};

#[derive(Serialize)]
pub struct Boundary {
    schema_version: &'static str,
    pub versions: BTreeMap<&'static str, &'static str>,
    pub guests: [Guest; 2],
    pub limits: Vec<Limit>,
}

#[derive(Serialize)]
pub struct Limit {
    pub name: &'static str,
    pub value: u64,
    pub flag: Option<&'static str>,
}

pub fn describe() -> Result<Boundary, Error> {
    let versions =
        ["wasmtime", "wasmtime-wasi", "rustpython-vm"].map(|name| (name, surface::locked_version(name)));
    Ok(Boundary {
        schema_version: "probate_boundary_v1",
        versions: versions.into_iter().chain([("probate", env!("CARGO_PKG_VERSION"))]).collect(),
        guests: surface::guests()?,
        limits: limits(),
    })
}

/// From the constants that enforce them.
fn limits() -> Vec<Limit> {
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
        ("judge_step_seconds", JudgeLimits::DEFAULT.step.as_secs(), None),
        ("judge_nanos_per_byte", judge::NANOSECONDS_PER_BYTE, None),
        ("judge_memory_bytes", JudgeLimits::DEFAULT.memory_bytes, None),
        ("judge_memory_per_byte", judge::MEMORY_PER_BYTE, None),
        ("total_seconds", options::Limits::DEFAULT_TOTAL.as_secs(), Some("--total-timeout")),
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
