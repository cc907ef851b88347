//! The command line of `hunt` and `diff`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use probate_library::options::{self, Seed};

use super::{
    mutation::Deny,
    shared::{Live, Reading, Scratch, seconds},
};

#[derive(Args)]
pub struct Hunt {
    /// The folder that holds source_module_manifest.json
    bundle: PathBuf,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
pub struct Diff {
    /// The bundle that you have
    old: PathBuf,
    /// The bundle that would take its place
    new: PathBuf,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
pub struct Search {
    /// The calls to make, and the inputs to start from [default: the built-in suite]
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// Search for this long [default: 10]
    #[arg(long, value_name = "N", value_parser = seconds, conflicts_with = "calls")]
    seconds: Option<f64>,
    /// Try this many inputs; with the same --seed, the findings are the same
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    calls: Option<u64>,
    /// Decides every input that is tried [default: a fresh one]
    #[arg(long, value_name = "HEX")]
    seed: Option<Seed>,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Write the findings as probes, to be added to the end of the suite
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write one page for people, with the findings and the source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Leave out the probes that need state
    #[arg(long, conflicts_with = "state")]
    without_state: bool,
    /// Leave out one probe or property, by its id
    #[arg(long, value_name = "PROBE")]
    skip: Vec<String>,
    #[command(flatten)]
    scratch: Scratch,
    #[command(flatten)]
    deny: Deny,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    reading: Reading,
}

into_options!(Hunt => Hunt { bundle, search });
into_options!(Diff => Diff { old, new, search });
into_options!(Search => Search { suite, seconds, calls, seed, json, save, html, without_state, skip, scratch, deny, live, reading });
