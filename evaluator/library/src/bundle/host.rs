//! Answers what the judge asks, until it concludes.

use probate_protocol::{
    Job,
    bundle::{Ask, Command, Conclusion, RelativePath, Source},
    wire::Blobs,
};

use super::{Grant, assistants::Assistants, probes::Probes, terminal::Meter};
use crate::{
    Error,
    sandbox::{Compiler, Judge},
};

pub fn serve(grant: &mut Grant) -> Result<(Conclusion, Blobs), Error> {
    let compiler = Compiler::new(grant.job.limits, grant.cache.take(), grant.jobs - 1);
    let explain = matches!(&grant.job.command, Command::Exercise(exercise) if exercise.explain);
    let probes = Probes::new(grant.job.limits, &compiler, grant.jobs, explain);
    let mut host = Host { grant, probes, meter: Meter::default(), parsing: None };
    let mut concluded = host.converse();
    // A file can be nested deeply enough to overflow any parser. That is a finding about the file,
    // so a new judge takes the job, and is told.
    if concluded.is_err() && host.parsing.is_some() {
        host.grant.job.crashed_on = host.parsing.take();
        concluded = host.converse();
    }
    compiler.finish();
    concluded
}

struct Host<'a> {
    grant: &'a mut Grant,
    probes: Probes,
    meter: Meter,
    parsing: Option<RelativePath>,
}

impl Host<'_> {
    fn converse(&mut self) -> Result<(Conclusion, Blobs), Error> {
        let Grant { job, suite, vault, state, jobs, .. } = &mut *self.grant;
        let (mut judge, mut assistants) = (Judge::start()?, Assistants::default());
        judge.send(&Job::Bundle(Box::new(job.clone())), &[suite])?;
        // The judge asks for this first. It is read and hashed while the judge starts.
        vault.seal_folder(Source::Input, None);
        loop {
            let (ask, blobs) = judge.receive()?;
            match ask {
                Ask::SealFolder { source, beneath } => judge.send(vault.seal_folder(source, beneath), &[])?,
                Ask::SealFile { source, path } => judge.send(&vault.seal_file(source, path), &[])?,
                Ask::Read(ids) => {
                    let files = ids
                        .iter()
                        .map(|id| Some(vault.file(*id)?.bytes.as_slice()))
                        .collect::<Option<Vec<_>>>();
                    judge.send(&(), &files.ok_or_else(unknown_file)?)?;
                }
                Ask::StateHolds(path) => {
                    judge.send(&state.as_ref().is_some_and(|state| state.holds(&path)), &[])?
                }
                Ask::StateRead => {
                    judge.send(&state.as_ref().map(|state| state.files_read()).unwrap_or_default(), &[])?
                }
                Ask::Warm(mounts) => self.probes.warm(&mounts, vault)?,
                Ask::Import { mounts, budget_micros } => {
                    let (witness, answer) =
                        self.probes.import(&mounts, &blobs, vault, job.created_at, budget_micros)?;
                    judge.send(&witness, &[&answer])?;
                }
                Ask::Probes(orders) => {
                    let results = self.probes.run(&orders, &blobs, vault, state.as_ref(), &self.meter)?;
                    let (witnesses, answers): (Vec<_>, Vec<_>) =
                        results.iter().map(|(w, a)| (w, a.as_slice())).unzip();
                    judge.send(&witnesses, &answers)?;
                }
                Ask::Parsing(path) => self.parsing = path,
                Ask::Assistants => judge.send(&assistants.start(*jobs - 1)?, &[])?,
                Ask::Delegate => assistants.delegate(&blobs)?,
                Ask::Gather => {
                    judge.send(&(), &assistants.gather().iter().map(Vec::as_slice).collect::<Vec<_>>())?
                }
                Ask::Progress(progress) => self.meter.show(&progress),
                Ask::Conclude(conclusion) => return Ok((conclusion, blobs)),
            }
        }
    }
}

pub fn unknown_file() -> Error {
    Error::Tool("the judge named a file that was never sealed".into())
}
