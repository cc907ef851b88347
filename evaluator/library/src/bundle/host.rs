//! Answers what the judge asks, until it concludes.

use std::{
    env,
    time::{Duration, Instant, SystemTime},
};

use probate_protocol::{
    bundle::{Ask, Command, Conclusion, Confinement, Job, RelativePath, Source, Time},
    wire::{Blobs, slices},
};
use probate_sandbox::{
    compiler::Compiler,
    embedded,
    error::Error as Hosting,
    judge::{Judge, JudgeLimits},
};

use super::{
    grant::Grant,
    parse_workers::ParseWorkers,
    probes::{Probes, unknown_file},
    runs::Searcher,
};
use crate::{
    apply::conveyor::{Conveyor, out_of_turn},
    error::{Code, Error},
    event::{Concern, Observer},
};

/// The end of the year 2261, shortly before nanoseconds overflow.
const LATEST_EPOCH: u64 = 9_214_646_399;
/// A shorter `--timeout` is meant for probes, and not for the judge.
const LEAST_PARSING_TIME: Duration = Duration::from_secs(1);

pub fn serve(
    mut grant: Grant,
    confinement: Confinement,
    observer: Observer,
) -> Result<(Conclusion, Blobs), Error> {
    let mut job = Job {
        command: grant.command.clone(),
        limits: grant.limits,
        expect_digest: grant.expect_digest,
        created_at: grant.created_at.map_or_else(now, Ok)?,
        guests: embedded::digests(),
        confinement,
        crashed_on: None,
    };
    let compiler = Compiler::new(grant.limits, grant.cache.take(), grant.jobs - 1);
    let explain = matches!(&grant.command, Command::Exercise(exercise) if exercise.explain || exercise.page);
    let probes = Probes::new(&compiler, grant.jobs, explain, grant.deadline, observer);
    let budget = if let Command::Hunt(hunt) = &grant.command { Some(hunt.budget) } else { None };
    let searcher = Searcher::new(budget, job.created_at, grant.deadline)?;
    let conveyor = grant.ends.take().map(|ends| Conveyor::new(ends, &compiler, grant.jobs, grant.deadline));
    let mut host = Host { grant, probes, conveyor, searcher, parsing: None };
    let mut concluded = host.converse(&job);
    // A file can be nested deeply enough to overflow any parser, or be built to stall one. That is a finding
    // about the file, so a new judge takes the job, and is told.
    if let (Err(cause), Some(path)) = (&concluded, host.parsing.take())
        && !host.conveyor.as_ref().is_some_and(Conveyor::has_begun)
    {
        let flag = match cause {
            Hosting::JudgeTime(_) => Some("--timeout"),
            Hosting::JudgeMemory(_) => Some("--max-memory-mib"),
            _ => None,
        };
        flag.inspect(|flag| {
            observer(Concern::JudgeLimit.warns(format!("to parse {path}, {cause}; {flag} allows more")))
        });
        if flag.is_some() || matches!(cause, Hosting::JudgeCrashed(_)) {
            job.crashed_on = Some(path);
            concluded = host.converse(&job);
        }
    }
    compiler.finish();
    concluded?
}

struct Host<'a> {
    grant: Grant,
    probes: Probes<'a>,
    conveyor: Option<Conveyor>,
    searcher: Searcher,
    parsing: Option<RelativePath>,
}

impl Host<'_> {
    /// The inner error is one that a new judge would meet too.
    fn converse(&mut self, job: &Job) -> Result<Result<(Conclusion, Blobs), Error>, Hosting> {
        let Grant { suite, store, state, jobs, limits, deadline, .. } = &mut self.grant;
        let (began, micros) = (Instant::now(), |it: Duration| it.as_micros() as u64);
        let timeout = Duration::from_secs_f64(limits.probe_seconds);
        let usual = JudgeLimits {
            step: timeout.max(JudgeLimits::DEFAULT.step),
            memory_bytes: 2 * limits.probe_memory_bytes,
            deadline: Some(*deadline),
        };
        let for_parsing = JudgeLimits { step: timeout.max(LEAST_PARSING_TIME), ..usual };
        let mut judge =
            if self.conveyor.is_some() { Judge::on_this_thread(usual) } else { Judge::within(usual)? };
        let mut workers = ParseWorkers::new(for_parsing);
        judge.send(&probate_protocol::Job::Bundle(Box::new(job.clone())), &[suite])?;
        // The judge asks for this first. It is read and hashed while the judge starts.
        store.seal_folder(Source::Input, None);
        loop {
            let (ask, blobs) = judge.receive()?;
            match ask {
                Ask::SealFolder { source, beneath } => judge.send(store.seal_folder(source, beneath), &[])?,
                Ask::SealFile { source, path } => judge.send(&store.seal_file(source, path), &[])?,
                Ask::LinkText { source, path } => judge.send(&store.link_text(source, &path), &[])?,
                Ask::Read(ids) => {
                    let files = ids
                        .iter()
                        .map(|id| Some(store.file(*id)?.bytes.as_slice()))
                        .collect::<Option<Vec<_>>>();
                    judge.send(&(), &files.ok_or_else(unknown_file)?)?;
                }
                Ask::StateHolds(path) => {
                    judge.send(&state.as_ref().is_some_and(|state| state.holds(&path)), &[])?
                }
                Ask::StateRead => {
                    judge.send(&state.as_ref().map(|state| state.files_read()).unwrap_or_default(), &[])?
                }
                Ask::Warm(mounts) => self.probes.warm(&mounts, store)?,
                Ask::Import { mounts, budget_micros } => {
                    let (witness, answer) =
                        self.probes.import(&mounts, &blobs, store, job.created_at, budget_micros)?;
                    judge.send(&witness, &[&answer])?;
                }
                Ask::Probes(orders) => {
                    let results = self.probes.run(&orders, &blobs, store, state.as_ref())?;
                    let (witnesses, answers): (Vec<_>, Vec<_>) =
                        results.iter().map(|(w, a)| (w, a.as_slice())).unzip();
                    judge.send(&witnesses, &answers)?;
                }
                Ask::Runs(runs) => {
                    let (ran, answers) =
                        self.searcher.run(&mut self.probes, &runs, &blobs, store, state.as_ref())?;
                    judge.send(&ran, &slices(&answers))?;
                }
                Ask::Forget(slot) => self.searcher.forget(slot),
                Ask::Apply(ask) => {
                    let conveyor = self.conveyor.as_mut().ok_or_else(out_of_turn);
                    match conveyor.and_then(|it| it.answer(ask, blobs, self.probes.imported())) {
                        Ok(Some((news, blobs))) => judge.send(&news, &slices(&blobs))?,
                        Ok(None) => {}
                        Err(error) => return Ok(Err(error)),
                    }
                }
                Ask::Parsing(path) => {
                    judge.set_limits(if path.is_some() { for_parsing } else { usual });
                    self.parsing = path;
                }
                Ask::Assistants => judge.send(&workers.start(*jobs - 1)?, &[])?,
                Ask::Delegate => workers.delegate(&blobs)?,
                Ask::Gather => judge.send(&(), &slices(&workers.gather()?))?,
                Ask::Time => {
                    let left = deadline.saturating_duration_since(Instant::now());
                    judge.send(
                        &Time { spent_micros: micros(began.elapsed()), left_micros: micros(left) },
                        &[],
                    )?
                }
                Ask::Progress(progress) => self.probes.expect(&progress),
                Ask::Conclude(conclusion) => return Ok(Ok((conclusion, blobs))),
            }
        }
    }
}

fn now() -> Result<u64, Error> {
    let Some(text) = env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else {
        return Ok(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    };
    let seconds =
        text.to_str().and_then(|text| text.trim().parse().ok()).filter(|seconds| *seconds <= LATEST_EPOCH);
    seconds.ok_or_else(|| {
        Code::InvalidOption.says(format!("SOURCE_DATE_EPOCH must be whole seconds, from 0 to {LATEST_EPOCH}"))
    })
}
