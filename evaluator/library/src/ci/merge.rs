//! `probate merge`.

use std::path::PathBuf;

use probate_protocol::{
    Job,
    ci::{self, Wanted},
    exit::Exit,
};

use super::reports;
use crate::{Error, evidence, outputs, sandbox::Judge};

#[derive(clap::Args)]
pub struct Args {
    /// The summary.json of each shard, or the --out folder that holds it
    #[arg(required = true, value_name = "SUMMARY")]
    summaries: Vec<PathBuf>,
    /// Write the merged summary to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the merged summary in place of the lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reports: reports::Flags,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let file = |path: &PathBuf| if path.is_dir() { path.join("summary.json") } else { path.clone() };
    let paths: Vec<_> = args.summaries.iter().map(file).collect();
    let mut inputs: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
    if let Some(out) = &args.out {
        outputs::keep_clear("--out", out, &inputs)?;
        super::clear_summary(out)?;
        inputs.push(out);
    }
    let reports = args.reports.open(&inputs)?;
    let documents =
        paths.iter().map(|path| evidence::read("the summary", path)).collect::<Result<Vec<_>, _>>()?;
    let names = paths.iter().map(|path| path.display().to_string()).collect();
    let job = ci::Job::Merge { names, output: Wanted { json: args.json, formats: reports.formats() } };
    let mut judge = Judge::start()?;
    judge.send(&Job::Ci(Box::new(job)), &documents.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    super::conclude(&mut judge, args.out.as_deref(), reports)
}
