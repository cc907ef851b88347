//! Shows the judge a project's files, for it to say which runner they use.

use std::path::{Path, PathBuf};

use probate_protocol::{
    testrun::{Job, Recognised},
    wire::slices,
};
use probate_sandbox::judge::Judge;

use super::ask::ask;
use crate::{
    error::Error,
    event::{Event, Observer},
    files::{project::Entry, read},
};

/// A runner is named in a manifest or among a file's imports.
const START_BYTES: u64 = 64 << 10;

pub fn runner(
    judge: &mut Judge,
    root: &Path,
    entries: &[Entry],
    observer: Observer,
) -> Result<String, Error> {
    let name = |path: &PathBuf| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned());
    let names: Vec<String> =
        entries.iter().map(|entry| &entry.path).filter(|path| path.is_file()).filter_map(name).collect();
    let (clues, _): (Vec<String>, _) = ask(judge, Job::Clues { names: names.clone() }, &[])?;
    let mut starts = Vec::new();
    for clue in &clues {
        if !names.contains(clue) {
            return Err(Error::internal("the judge asked for a file that is not the project's"));
        }
        let path = root.join(clue);
        starts.push(read::start(&path, START_BYTES).map_err(Error::reading("input file", &path))?);
    }
    let (Recognised { runner, sign }, _) = ask(judge, Job::Recognise { names }, &slices(&starts))?;
    observer(Event::RunnerRecognised { runner: runner.clone(), sign });
    Ok(runner)
}
