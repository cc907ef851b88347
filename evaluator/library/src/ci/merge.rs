//! `probate merge`.

use std::path::PathBuf;

use probate_protocol::{
    Job,
    ci::{self, Wanted},
    evidence::Purpose,
    wire::slices,
};
use probate_sandbox::{judge::Judge, self_confine::AllowedPaths};

use super::reports;
use crate::{
    confine,
    error::{Code, Error},
    event::Observer,
    evidence::join::Joining,
    files::{
        clerk::{Clerk, Duties},
        read, run_folder,
    },
    options::{Merge, Sources},
    outcome::Outcome,
};

pub fn run(options: Merge, observer: Observer) -> Result<Outcome, Error> {
    if options.summaries.iter().any(|path| run_folder::is_one(path)) {
        let Merge { summaries, out, json, reports, failure_text, require_confinement } = options;
        let sources = &Sources { json, require_confinement, ..Sources::default() };
        let (purpose, given) = (Purpose::Merge, Default::default());
        return Joining {
            purpose,
            folders: &summaries,
            summary: out,
            reports: &reports,
            failure_text,
            given,
            sources,
        }
        .run(observer);
    }
    let file = |path: &PathBuf| if path.is_dir() { path.join("summary.json") } else { path.clone() };
    let paths: Vec<_> = options.summaries.iter().map(file).collect();
    let outputs = reports::with_summary(options.out.clone(), &options.reports);
    let mut clerk = Clerk::start(&Duties { outputs, inputs: paths.clone(), places: None })?;
    if paths.is_empty() {
        return Err(Code::InvalidOption.says("name a summary to merge"));
    }
    let allowed = AllowedPaths { readable: paths.clone(), writable: Vec::new() };
    confine::to(&allowed, options.require_confinement, observer)?;

    let documents =
        paths.iter().map(|path| read::evidence("the summary", path)).collect::<Result<Vec<_>, _>>()?;
    let names = paths.iter().map(|path| path.display().to_string()).collect();
    let job =
        ci::Job::Merge { names, output: Wanted { json: options.json, formats: options.reports.formats() } };
    let mut judge = Judge::start()?;
    judge.send(&Job::Ci(Box::new(job)), &slices(&documents))?;
    let (outcome, texts) = reports::summary(&mut judge, options.out.is_some())?;
    clerk.publish(&texts)?;
    Ok(outcome)
}
