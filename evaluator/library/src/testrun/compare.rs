//! `probate compare`: hands the judge the receipts of two runs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use probate_protocol::{
    bundle::{Output, Tone},
    ci::Rendered,
    testrun::{Job, Judged, against::Pairs, command::kept},
    wire::slices,
};
use probate_sandbox::{judge::Judge, self_confine::AllowedPaths};

use super::ask::ask;
use crate::{
    ci, confine,
    error::Error,
    event::Observer,
    files::{
        clerk::{Clerk, Duties},
        read,
    },
    options::Compare,
    outcome::Outcome,
};

pub fn run(options: Compare, observer: Observer) -> Result<Outcome, Error> {
    let Compare { base, head, accepted, json, reports, require_confinement } = options;
    let (base, head) = (receipts(&base), receipts(&head));
    let inputs: Vec<_> =
        base.iter().chain(&head).map(|it| it.1.clone()).chain(accepted.accept_file.clone()).collect();
    let mut clerk =
        Clerk::start(&Duties { outputs: reports.outputs(), inputs: inputs.clone(), places: None })?;
    inputs
        .iter()
        .try_for_each(|path| path.metadata().map(drop).map_err(Error::reading("cannot read", path)))?;
    confine::to(
        &AllowedPaths { readable: inputs.clone(), writable: Vec::new() },
        require_confinement,
        observer,
    )?;

    let documents =
        inputs.iter().map(|path| read::evidence("cannot read", path)).collect::<Result<Vec<_>, _>>()?;
    let [base, head] = [base, head].map(|side| side.into_iter().map(|(suite, _)| suite).collect());
    let accept_files = accepted.accept_file.iter().map(|path| path.display().to_string()).collect();
    let job = Job::Compare(Pairs { base, head, accept: accepted.accept, accept_files });
    let (Judged { exit, summary }, record) = ask(&mut Judge::start()?, job, &slices(&documents))?;
    drop(documents);
    let of = Rendered::Comparison { failure_text: false };
    clerk.publish(&ci::reports::render(of, reports.formats(), &slices(&record))?)?;
    let record = String::from_utf8_lossy(&record.concat()).into_owned();
    let lines = || summary.lines().map(|line| vec![(Tone::Plain, line.into())]).collect();
    let output = if json { Output::Document(record.clone()) } else { Output::Lines(lines()) };
    Ok(Outcome { exit, output, remarks: Vec::new(), record: Some(record) })
}

/// Each suite's name and receipt. The folder of a comparison stands for the change's own run.
fn receipts(path: &Path) -> Vec<(String, PathBuf)> {
    let receipt = |folder: &Path| {
        let own = Some(folder.join(kept::HEAD_RUN)).filter(|it| it.exists());
        own.as_deref().unwrap_or(folder).join(kept::RECEIPT)
    };
    let Ok(suites) = fs::read_dir(path.join(kept::SUITES)) else {
        return vec![(String::new(), if path.is_dir() { receipt(path) } else { path.into() })];
    };
    let mut each: Vec<_> =
        suites.flatten().map(|it| (it.file_name().display().to_string(), receipt(&it.path()))).collect();
    each.sort();
    each
}
