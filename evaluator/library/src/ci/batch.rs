//! `check` on many bundles. Each gets a worker, and only its row of the summary is kept. A worker hands its
//! records back and writes none, so once this process has gone, nothing of its run can replace a later one's.

use std::{
    io,
    num::NonZeroUsize,
    path::Path,
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
    time::Instant,
};

use probate_protocol::{
    Job,
    bundle::Files,
    ci::{self, Batch, Checked, Entry, Shard, Wanted},
};
use probate_sandbox::{error::Error as Hosting, judge::Judge};

use super::reports;
use crate::{
    bundle::{self, grant::Grant},
    error::{Code, Error},
    event::{Event, Observer, Work},
    files::{
        outputs,
        paths::{self, input_folder},
        read, records,
    },
    options::{Check, CheckMany},
    outcome::Outcome,
    worker::{Caller, Role, Worker},
};

pub fn run(
    CheckMany { bundles, list, shard, check }: CheckMany,
    observer: Observer,
) -> Result<Outcome, Error> {
    let outputs =
        reports::with_summary(check.out.as_ref().map(|out| out.join("summary.json")), &check.reports);
    let mut inputs: Vec<_> = bundles.iter().map(|it| input_folder(it)).chain(list.as_deref()).collect();
    inputs.extend(check.shared_inputs());
    outputs::withdraw_all(&outputs, &inputs);

    let shard = shard.unwrap_or(Shard::WHOLE);
    if check.explain || check.reading.expect_digest.is_some() {
        return Err(Code::InvalidOption.says("--explain and --expect-digest are for one bundle at a time"));
    } else if check.html.is_some() || check.save.is_some() {
        return Err(Code::InvalidOption.says("--html and --save are for one bundle at a time"));
    } else if check.tests.is_some() || check.scratch {
        return Err(Code::InvalidOption.says("--tests and --scratch are for one bundle at a time"));
    } else if !check.bundle.as_os_str().is_empty() || !shard.is_valid() {
        return Err(
            Code::InvalidOption.says("name every bundle in `bundles` or `list`, and a shard that can exist")
        );
    }
    let flags = ci::Flags {
        without_state: check.without_state,
        state: check.live.state.is_some(),
        with: check.live.with.len(),
        skip: check.skip.iter().cloned().collect(),
        deny: check.deny.clone(),
        mutate: check.mutates(),
        mutation: check.mutation.clone(),
        limits: check.reading.limits.resolve()?,
    };
    let batch = Batch {
        current_folder: paths::current_folder(),
        bundles: bundles.iter().map(|path| text(path)).collect::<Result<_, _>>()?,
        list: list.as_deref().map(text).transpose()?,
        suite: check.suite.as_deref().map(text).transpose()?,
        shard,
        flags,
    };
    let mut judge = Judge::start()?;
    let listed = list.as_deref().map(|path| read::document("--list", path)).transpose()?.unwrap_or_default();
    judge.send(&Job::Ci(Box::new(ci::Job::Batch(batch))), &[&listed])?;
    let entries =
        judge.receive::<Result<Vec<Entry>, String>>()?.0.map_err(|why| Code::InvalidInput.says(why))?;

    let named = entries.iter().flat_map(|entry| [&entry.bundle].into_iter().chain(&entry.suite));
    inputs.extend(named.map(|path| input_folder(path.as_ref())));
    let reserved = outputs::reserve(&outputs, &inputs)?;
    judge.send(&Wanted { json: check.json, formats: check.reports.formats() }, &[])?;
    check_each(&check, list.as_deref(), &entries, &mut judge, observer)?;
    let (outcome, texts) = reports::summary(&mut judge, check.out.is_some())?;
    reserved.publish(&texts)?;
    Ok(outcome)
}

fn check_each(
    check: &Check,
    list: Option<&Path>,
    entries: &[Entry],
    judge: &mut Judge,
    observer: Observer,
) -> Result<(), Error> {
    let (jobs, next) = (check.live.job_count().min(entries.len()), &AtomicUsize::new(0));
    let deadline = check.reading.limits.total_timeout.map(|_| Instant::now() + check.reading.limits.total());
    let progress = |done: usize| {
        observer(Event::Progress { of: Work::Bundles, done: done as u64, total: entries.len() as u64 })
    };
    progress(0);
    thread::scope(|scope| {
        let (done, results) = mpsc::sync_channel(jobs);
        for _ in 0..jobs {
            let done = done.clone();
            let work = move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(entry) = entries.get(index) else { return };
                    if done.send((index, check_one(check, entry, deadline, observer))).is_err() {
                        return;
                    }
                }
            };
            thread::Builder::new().spawn_scoped(scope, work).map_err(Hosting::no_thread)?;
        }
        drop(done);
        for (count, (index, result)) in results.into_iter().enumerate() {
            let result = match result {
                Err(error) if error.code == Code::OutOfTime && deadline.is_some() => return Err(error),
                result => result,
            };
            let Entry { bundle, suite, .. } = &entries[index];
            let others = suite.iter().map(Path::new).chain(list);
            let location = reports::location(input_folder(bundle.as_ref()), others);
            let checked =
                Checked { index, location, refusal: result.as_ref().err().map(ToString::to_string) };
            judge.send(&checked, &[result.as_deref().unwrap_or_default()])?;
            progress(count + 1);
        }
        Ok(())
    })
}

/// Its result record.
fn check_one(
    whole: &Check,
    entry: &Entry,
    deadline: Option<Instant>,
    observer: Observer,
) -> Result<Vec<u8>, Error> {
    let (bundle, suite) = (entry.bundle.clone().into(), entry.suite.clone().map(Into::into));
    let mut check = Check { bundle, suite, out: None, json: true, ..whole.clone() };
    check.live.jobs = Some(NonZeroUsize::MIN);
    if let Some(deadline) = deadline {
        let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        check.reading.limits.total_timeout = Some(left.ok_or(Hosting::OutOfTime)?.as_secs_f64());
    }
    let warnings =
        |event| matches!(event, Event::Warning { .. }).then(|| observer(event)).unwrap_or_default();
    let (Files::Records { names, superseded }, blobs) =
        Worker::start(Role::BatchMember)?.call(&check, &[], &warnings)?
    else {
        return Err(Error::internal("the judge built no records"));
    };
    if let Some(out) = whole.out.as_ref().map(|out| out.join(entry.folder.as_str())) {
        paths::keep_clear("--out", &out, &[input_folder(&check.bundle)])?;
        records::write(&out, None, &names, &superseded, &blobs)?;
    }
    Ok(blobs.into_iter().next().unwrap_or_default())
}

pub fn serve_member(caller: &Caller) -> io::Result<()> {
    let (check, _) = caller.receive()?;
    caller.answer(|observer| {
        let (report, records) = bundle::conclude(Grant::check(check)?, observer)?;
        Ok((report.files, records))
    })
}

fn text(path: &Path) -> Result<String, Error> {
    let not_text =
        || Code::InvalidOption.says(format!("{} is not UTF-8, so no summary could name it", path.display()));
    path.to_str().map(String::from).ok_or_else(not_text)
}
