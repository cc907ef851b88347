//! The corpora and other files that a suite names, which no output may replace. Only a judge can tell which they are,
//! and it has to before any output is opened, so it runs in a worker.

use std::{ffi::OsStr, io, os::unix::ffi::OsStrExt, path::PathBuf};

use probate_protocol::bundle::Command;

use crate::{
    bundle::{self, grant::Grant},
    error::Error,
    files::paths::folder_of,
    options::{Check, Limits, Open, Reading},
    worker::{Caller, Role, Worker},
};

pub fn of(open: &Open) -> Result<Vec<PathBuf>, Error> {
    let Some(suite) = &open.suite else { return Ok(Vec::new()) };
    let ((), paths) = Worker::start(Role::SuiteFiles)?.call(open, &[], &drop)?;
    Ok(paths.iter().map(|path| folder_of(suite).join(OsStr::from_bytes(path))).collect())
}

pub fn serve(caller: &Caller) -> io::Result<()> {
    let (open, _) = caller.receive::<Open>()?;
    caller.answer(|observer| {
        // Whatever the replay may read has to be read here.
        let limits = open.limits_of_replay().or_recorded(Limits::MAX_RECORDED);
        let reading = Reading { limits, ..open.reading };
        let Open { bundle, suite, tests, .. } = open;
        let mut grant = Grant::check(Check { bundle, suite, tests, reading, ..Check::default() })?;
        if let Command::Exercise(exercise) = grant.command {
            grant.command = Command::SuiteFiles(exercise);
        }
        Ok(((), bundle::conclude(grant, observer)?.1))
    })
}
