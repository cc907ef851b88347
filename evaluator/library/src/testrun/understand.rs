//! Tells the judge what it asks about this machine, until it has understood a command. Nothing is started.

use std::{env, fs, path::Path};

use probate_protocol::{
    limits::DOCUMENT_BYTES,
    testrun::{
        Answer, Job,
        command::{Ask, Question, Understood},
    },
};
use probate_sandbox::judge::Judge;

use super::programs;
use crate::{error::Error, files::read};

/// Of a program, only the first lines say anything.
const PROGRAM_BYTES: u64 = 4096;

pub fn understand(judge: &mut Judge, job: Job, root: &Path) -> Result<Answer<Understood>, Error> {
    let inherits = matches!(job, Job::Understand { inherit: true, .. });
    judge.send(&probate_protocol::Job::TestRun(Box::new(job)), &[])?;
    loop {
        match judge.receive()?.0 {
            Ask::About(question) => judge.send(&answer(question, root, inherits), &[])?,
            Ask::Done(understood) => return Ok(*understood),
        }
    }
}

pub fn answer(question: Question, root: &Path, inherits: bool) -> Vec<String> {
    let text = |path: &Path| path.components().as_path().to_str().map(String::from);
    let found = match question {
        Question::Program { name, first } => {
            let path = programs::search(&name, root, &first, inherits);
            path.and_then(|path| text(&root.join(path).components().collect::<std::path::PathBuf>()))
        }
        Question::Text(name) => {
            let path = root.join(name);
            let most = if path.extension().is_none() && !path.starts_with(root) {
                PROGRAM_BYTES
            } else {
                DOCUMENT_BYTES
            };
            let start = path.is_file().then(|| read::start(&path, most).ok()).flatten();
            start.map(|bytes| String::from_utf8_lossy(&bytes).into())
        }
        Question::Names(folder) => {
            let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            return entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        }
        Question::Target(name) => root.join(name).canonicalize().ok().and_then(|path| text(&path)),
        Question::Variable(name) => env::var(name).ok(),
    };
    found.into_iter().collect()
}
