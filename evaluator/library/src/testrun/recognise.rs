//! Shows the judge a project's files, for it to say which runner they use.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use probate_protocol::{
    terminal::escape_controls,
    testrun::{Job, Recognised},
};

use super::{ask, files, tell};
use crate::{Error, sandbox::Judge};

/// A runner is named in a manifest or among a file's imports.
const START_BYTES: u64 = 64 << 10;

pub fn runner(judge: &mut Judge, root: &Path, paths: &[PathBuf]) -> Result<String, Error> {
    let name = |path: &PathBuf| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned());
    let names: Vec<String> = paths.iter().filter(|path| path.is_file()).filter_map(name).collect();
    let (clues, _): (Vec<String>, _) = ask(judge, Job::Clues { names: names.clone() }, &[])?;
    let mut starts = Vec::new();
    for clue in &clues {
        if !names.contains(clue) {
            return Err(Error::Tool("the judge asked for a file that is not the project's".into()));
        }
        let (path, mut start) = (root.join(clue), Vec::new());
        File::open(&path)
            .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
            .map_err(files::fault("input file", &path))?;
        starts.push(start);
    }
    let starts: Vec<&[u8]> = starts.iter().map(Vec::as_slice).collect();
    let (Recognised { runner, sign }, _) = ask(judge, Job::Recognise { names }, &starts)?;
    tell(&(escape_controls(&format!("Runner: {runner}, from {sign}. --runner chooses another.")) + "\n"));
    Ok(runner)
}
