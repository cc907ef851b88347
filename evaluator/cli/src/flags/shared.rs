//! The flags that several commands have.

use std::{num::NonZeroUsize, path::PathBuf};

use clap::{Args, value_parser};
use probate_library::options;
use probate_protocol::Sha256;

const LIMITS: &str = "Limits";
const REPORTS: &str = "Reports for CI";

/// For the commands that run bundle code.
#[derive(Args)]
pub struct Live {
    /// Grant a folder of private state, read-only, to the probes that ask for it
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Add an import root; its packages complete the bundle's, whose own files win
    #[arg(long, value_name = "DIR")]
    with: Vec<PathBuf>,
    /// Keep Python bytecode in this folder, for later runs
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How many probes, mutants or bundles run at once [default: the number of cores, at most 4]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The size to which the cache is kept [default: 256]
    #[arg(long, value_name = "MIB", help_heading = LIMITS, value_parser = value_parser!(u64).range(1..=1 << 20))]
    max_cache_mib: Option<u64>,
}

/// For the commands that read a bundle.
#[derive(Args)]
pub struct Reading {
    /// Block unless the bundle has this digest, which inspect prints
    #[arg(long, value_name = "HEX")]
    expect_digest: Option<Sha256>,
    #[command(flatten)]
    require_confinement: Wall,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct Wall {
    /// Exit 2 unless the kernel fully confines Probate itself, with Landlock and seccomp
    #[arg(long)]
    require_confinement: bool,
}

#[derive(Args)]
pub struct Scratch {
    /// Give bundle code a folder /tmp that it can write, for tempfile; it exists only in the sandbox's memory
    #[arg(long)]
    scratch: bool,
}

/// None has a default here, so that `verify` can tell which the operator chose.
#[derive(Args)]
pub struct Limits {
    /// The time that an import, a probe or the parsing of a file may take [default: 30]
    #[arg(long, value_name = "SECONDS", help_heading = LIMITS, value_parser = seconds)]
    timeout: Option<f64>,
    /// The time for the whole run; after it, exit 3 with no records [default: 21600 for each bundle]
    #[arg(long, value_name = "SECONDS", help_heading = LIMITS, value_parser = seconds)]
    total_timeout: Option<f64>,
    /// The memory that an import or a probe may use; the judge starts with twice this [default: 512]
    #[arg(long, value_name = "MIB", help_heading = LIMITS, value_parser = value_parser!(u64).range(options::Limits::MEMORY_MIB))]
    max_memory_mib: Option<u64>,
    /// The size of the bundle, of each --with, and of the state that is read [default: 256]
    #[arg(long, value_name = "MIB", help_heading = LIMITS, value_parser = value_parser!(u64).range(options::Limits::BUNDLE_MIB))]
    max_bundle_mib: Option<u64>,
    /// The number of files in the bundle, and in each --with [default: 20000]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    max_files: Option<u64>,
    /// The size of one file [default: 32]
    #[arg(long, value_name = "MIB", help_heading = LIMITS, value_parser = value_parser!(u64).range(options::Limits::FILE_MIB))]
    max_file_mib: Option<u64>,
}

#[derive(Args)]
pub struct Reports {
    /// Write JUnit XML, in which what did not run is an error
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    junit: Option<PathBuf>,
    /// Write the findings as SARIF, with their files and lines
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    sarif: Option<PathBuf>,
    /// Write a job summary in Markdown
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    markdown: Option<PathBuf>,
}

#[derive(Args)]
pub struct FailureText {
    /// Add each test's failure text and skip reason to JUnit and Markdown; they may hold secrets
    #[arg(long, help_heading = REPORTS)]
    failure_text: bool,
}

impl From<FailureText> for bool {
    fn from(flag: FailureText) -> Self {
        flag.failure_text
    }
}

into_options!(Live => Live { state, with, cache, jobs, max_cache_mib });
into_options!(Reading => Reading { expect_digest, require_confinement, limits });
into_options!(Limits => Limits { timeout, total_timeout, max_memory_mib, max_bundle_mib, max_files, max_file_mib });
into_options!(Reports => Reports { junit, sarif, markdown });

impl From<Wall> for bool {
    fn from(wall: Wall) -> Self {
        wall.require_confinement
    }
}

impl From<Scratch> for bool {
    fn from(flag: Scratch) -> Self {
        flag.scratch
    }
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| options::Limits::is_time(*seconds))
        .ok_or("expected seconds, above 0 and at most 10000000")
}
