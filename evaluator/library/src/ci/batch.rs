//! `check` on many bundles. Each gets a process of its own, and only its row of the summary is kept.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use probate_protocol::{
    Job,
    ci::{self, Batch, Checked, Entry, Shard, Wanted},
    exit::Exit,
};

use crate::{
    Error,
    again::{Again, shared_flags},
    bundle::{flags::Check, input_folder},
    outputs,
    sandbox::Judge,
    testrun::files,
};

const HEADING: &str = "Many bundles";
/// Each job may use the whole memory limit, so more of them are for the operator to ask for.
const MAX_DEFAULT_JOBS: usize = 4;
/// The flags of `check` that are about the whole list. Every other one is passed on for each bundle.
const OWN_FLAGS: [&str; 9] = ["list", "shard", "suite", "out", "json", "jobs", "junit", "sarif", "markdown"];

#[derive(clap::Args)]
#[group(id = "batch_flags")]
pub struct Flags {
    /// A file with a bundle on each line, then perhaps a tab and its suite
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    list: Option<PathBuf>,
    /// Check only the Kth of N parts of the list; `probate merge` joins their summaries
    #[arg(long, value_name = "K/N", help_heading = HEADING)]
    shard: Option<Shard>,
}

pub fn is_asked_for(check: &Check) -> bool {
    check.bundles.len() > 1 || check.batch.list.is_some() || check.batch.shard.is_some()
}

pub fn run(check: &Check) -> Result<Exit, Error> {
    if check.explain || check.reading.expect_digest.is_some() {
        return Err(Error::Operator("--explain and --expect-digest are for one bundle at a time".into()));
    }
    let list = check.batch.list.as_deref();
    let batch = Batch {
        current_folder: super::current_folder(),
        bundles: check.bundles.iter().map(|path| text(path)).collect::<Result<_, _>>()?,
        list: list.map(text).transpose()?,
        suite: check.suite.as_deref().map(text).transpose()?,
        shard: check.batch.shard.unwrap_or(Shard::WHOLE),
    };
    let mut judge = Judge::start()?;
    let listed = list.map(|path| files::read("--list", path)).transpose()?.unwrap_or_default();
    judge.send(&Job::Ci(Box::new(ci::Job::Batch(batch))), &[&listed])?;
    let entries = judge.receive::<Result<Vec<Entry>, String>>()?.0.map_err(Error::Operator)?;

    let named = entries.iter().flat_map(|entry| [&entry.bundle].into_iter().chain(&entry.suite));
    let named = named.map(|path| input_folder(path.as_ref()));
    let inputs: Vec<_> = named.chain(list).chain(check.shared_inputs()).collect();
    let summary = check.out.as_ref().map(|out| out.join("summary.json"));
    if let Some(summary) = &summary {
        outputs::keep_clear("--out", summary, &inputs)?;
        super::clear_summary(summary)?;
    }
    let reports = check.reports.open(&inputs)?;
    judge.send(&Wanted { json: check.json, formats: reports.formats() }, &[])?;
    check_each(check, &entries, &mut judge)?;
    super::conclude(&mut judge, summary.as_deref(), reports)
}

fn check_each(check: &Check, entries: &[Entry], judge: &mut Judge) -> Result<(), Error> {
    let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_JOBS));
    let jobs = check.live.jobs.map_or_else(cores, Into::into).min(entries.len());
    let (flags, next) = (&shared_flags("check", &OWN_FLAGS), &AtomicUsize::new(0));
    let style =
        ProgressStyle::with_template("bundles [{bar:30}] {pos}/{len} {elapsed}").expect("a valid template");
    let bar = ProgressBar::new(entries.len() as u64)
        .with_style(style.progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    thread::scope(|scope| {
        let (done, results) = mpsc::sync_channel(jobs);
        for _ in 0..jobs {
            let done = done.clone();
            let work = move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(entry) = entries.get(index) else { return };
                    let outcome = check_one(entry, check.out.as_deref(), flags)
                        .unwrap_or_else(|error| Err(error.to_string()));
                    if done.send((index, outcome)).is_err() {
                        return;
                    }
                }
            };
            thread::Builder::new()
                .spawn_scoped(scope, work)
                .map_err(|error| Error::Tool(format!("cannot start a thread: {error}")))?;
        }
        drop(done);
        for (index, outcome) in results {
            let checked = Checked { index, refusal: outcome.as_ref().err().cloned() };
            judge.send(&checked, &[outcome.as_deref().unwrap_or_default()])?;
            bar.inc(1);
        }
        Ok(())
    })
}

/// Its result record, or why there is none.
fn check_one(
    entry: &Entry,
    out: Option<&Path>,
    flags: &[OsString],
) -> Result<Result<Vec<u8>, String>, Error> {
    let mut again = Again::new("check")?;
    if let Some(suite) = &entry.suite {
        again.flag("suite", suite);
    }
    if let Some(out) = out {
        again.flag("out", out.join(entry.folder.as_str()));
    }
    again.command().args(flags).args(["--json", "--jobs=1", "--", &entry.bundle]);
    again.run()
}

fn text(path: &Path) -> Result<String, Error> {
    path.to_str().map(String::from).ok_or_else(|| {
        Error::Operator(format!("{} is not UTF-8, so no summary could name it", path.display()))
    })
}
