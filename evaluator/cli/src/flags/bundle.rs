//! The command line of the bundle commands.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand, value_parser};
use probate_protocol::{
    Sha256,
    limits::{Limits, MIB},
};

use super::grant::input_folder;
use crate::{
    Error,
    ci::{
        batch,
        reports::{self, Reports},
    },
    sandbox::Cache,
};

#[derive(Subcommand)]
pub enum Command {
    /// Run a bundle's checkers in the sandbox, against a suite
    Check(Check),
    /// Check a fixture input: live with --state, otherwise as validate-bundle
    Run(Run),
    /// Check a bundle's manifest and source, and run none of its code
    ValidateBundle(ValidateBundle),
    /// Make a bundle from Python files, package folders or wheels, without running them
    Pack(Pack),
    /// Check a bundle's manifest with no suite, and list what is in it
    Inspect(Inspect),
    /// Draft a suite from a bundle's public functions and docstring examples
    Init(Init),
    /// Print the JSON Schema of a format
    Schema {
        #[arg(value_parser = ["suite", "rows", "result", "board", "validation-receipt", "sign-off", "card", "inspection", "request"])]
        format: String,
    },
}

#[derive(Args)]
pub struct Check {
    /// The folder that holds source_module_manifest.json; several give one summary
    #[arg(value_name = "BUNDLE", required_unless_present = "list")]
    pub bundles: Vec<PathBuf>,
    /// What to ask of the bundle [default: the built-in suite]
    #[arg(long, value_name = "FILE")]
    pub suite: Option<PathBuf>,
    /// Leave out the probes that need state, so that the rest can pass
    #[arg(long, conflicts_with = "state")]
    pub without_state: bool,
    /// Leave out one probe, by its id
    #[arg(long, value_name = "PROBE")]
    pub skip: Vec<String>,
    /// Test the suite: small breaking edits to the validator must each fail a probe
    #[arg(long)]
    pub mutate: bool,
    /// Write the four records here [default: write nothing]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the result record in place of the table
    #[arg(long)]
    pub json: bool,
    /// Show observed values and tracebacks, which no record holds
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub live: Live,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub batch: batch::Flags,
    #[command(flatten)]
    pub reports: reports::Flags,
}

impl Check {
    /// The bundle, where there is no list.
    pub fn only_bundle(&self) -> &Path {
        self.bundles.first().map_or(Path::new(""), PathBuf::as_path)
    }

    /// What is read for every bundle.
    pub fn shared_inputs(&self) -> impl Iterator<Item = &Path> {
        self.suite.iter().chain(&self.live.state).chain(&self.live.with).map(PathBuf::as_path)
    }

    pub fn open_reports(&self) -> Result<Reports, Error> {
        let bundle = input_folder(self.only_bundle());
        let inputs: Vec<_> = self.shared_inputs().chain([bundle]).collect();
        Ok(self.reports.open(&inputs)?.about_bundle(bundle))
    }
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub recorded: Recorded,
    /// Where a fixture input's source_bundle_ref is looked for
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    #[command(flatten)]
    pub live: Live,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct ValidateBundle {
    #[command(flatten)]
    pub recorded: Recorded,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Pack {
    /// A .py file, a package folder or a wheel; each keeps its import name
    #[arg(required = true, value_name = "SOURCE")]
    pub sources: Vec<PathBuf>,
    /// The bundle to make; it must not exist yet
    #[arg(long, value_name = "BUNDLE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub wall: Wall,
    #[command(flatten)]
    pub sizes: Sizes,
}

#[derive(Args)]
pub struct Inspect {
    /// The folder that holds source_module_manifest.json
    pub bundle: PathBuf,
    /// Where to look for the target_ref of a row whose path is absent
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Print JSON in place of the listing
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Init {
    /// The folder that holds source_module_manifest.json
    pub bundle: PathBuf,
    /// Draft only for this module and those within it
    #[arg(long, value_name = "NAME")]
    pub module: Option<String>,
    /// Write the draft to this new file [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Recorded {
    /// A bundle or, for run, a fixture input
    #[arg(long, value_name = "DIR")]
    pub input: PathBuf,
    /// Write the records here
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Write the sign-off here, and not beside the other records
    #[arg(long, value_name = "FILE")]
    pub acceptance_out: Option<PathBuf>,
    /// Print the card in place of the result record
    #[arg(long)]
    pub card: bool,
}

/// For the commands that run bundle code.
#[derive(Args)]
pub struct Live {
    /// Grant a folder of private state, read-only, to the probes that ask for it
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// Add an import root; its packages complete the bundle's, whose own files win
    #[arg(long, value_name = "DIR")]
    pub with: Vec<PathBuf>,
    /// Keep Python bytecode in this folder, for later runs
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// How many probes, mutants or bundles run at once [default: the number of cores, at most 4]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The time that an import or a probe may take
    #[arg(long, value_name = "SECONDS", help_heading = "Limits", value_parser = seconds, default_value_t = Limits::DEFAULT.probe_seconds)]
    pub timeout: f64,
    /// The memory that an import or a probe may use
    #[arg(long, value_name = "MIB", help_heading = "Limits", value_parser = value_parser!(u64).range(128..=4096), default_value_t = Limits::DEFAULT.probe_memory_bytes / MIB)]
    pub max_memory_mib: u64,
    /// The size to which the cache is kept
    #[arg(long, value_name = "MIB", help_heading = "Limits", value_parser = value_parser!(u64).range(1..=1 << 20), default_value_t = Cache::DEFAULT_BYTES / MIB)]
    pub max_cache_mib: u64,
}

/// For the commands that read a bundle.
#[derive(Args)]
pub struct Reading {
    /// Block unless the bundle has this digest, which inspect prints
    #[arg(long, value_name = "HEX")]
    pub expect_digest: Option<Sha256>,
    #[command(flatten)]
    pub wall: Wall,
    #[command(flatten)]
    pub sizes: Sizes,
}

#[derive(Args)]
pub struct Wall {
    /// Exit 2 unless the kernel fully confines Probate itself, with Landlock and seccomp
    #[arg(long)]
    pub require_confinement: bool,
}

#[derive(Args)]
pub struct Sizes {
    /// The size of the bundle, of each --with, and of the state that is read
    #[arg(long, value_name = "MIB", help_heading = "Limits", value_parser = value_parser!(u64).range(1..=1 << 20), default_value_t = Limits::DEFAULT.folder_bytes / MIB)]
    pub max_bundle_mib: u64,
    /// The number of files in the bundle, and in each --with
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = Limits::DEFAULT.folder_files)]
    pub max_files: u64,
    /// The size of one file
    #[arg(long, value_name = "MIB", help_heading = "Limits", value_parser = value_parser!(u64).range(1..=1024), default_value_t = Limits::DEFAULT.file_bytes / MIB)]
    pub max_file_mib: u64,
}

impl Sizes {
    pub fn limits(&self) -> Limits {
        Limits {
            folder_bytes: self.max_bundle_mib * MIB,
            folder_files: self.max_files,
            file_bytes: self.max_file_mib * MIB,
            ..Limits::DEFAULT
        }
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| *seconds > 0.0 && *seconds <= 1e7)
        .ok_or("expected seconds, above 0 and at most 10000000")
}
