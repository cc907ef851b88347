//! `probate test --against`: does what the judge asks, until it has a verdict on the change.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    time::{Instant, SystemTime},
};

use probate_protocol::{
    Sha256,
    ci::Rendered,
    testrun::{
        Job, Judged,
        against::{Ask, Errand, Order},
        command::kept,
        request::{Request, Tool},
    },
    wire::{Blobs, slices},
};
use probate_sandbox::{embedded, judge::Judge};
use serde::Serialize;

use super::{
    compose, programs,
    session::InCopy,
    sidecar::{Errands, Signals},
    typed::Runner,
    understand,
};
use crate::{
    ci,
    error::{Code, Error},
    event::{Event, Observer},
    files::{
        outputs::{self, Reserved},
        paths, read,
        run_folder::RunFolder,
        scratch::Scratch,
    },
    options::Test,
    outcome::Tested,
};

struct Servant<'a> {
    options: &'a Test,
    observer: Observer<'a>,
    /// It leads, so each run has another.
    judge: Judge,
    runner: Runner<'a>,
    git: Errands,
    scratch: Scratch,
    out: PathBuf,
    /// Both are there once the earlier evidence is gone.
    folder: Option<RunFolder>,
    places: Option<Reserved>,
    drafts: usize,
    started: Instant,
    /// When the first run in the copy began, of those whose writes have not been looked for.
    unchecked_since: Option<SystemTime>,
}

pub fn run(options: &Test, revision: &str, out: PathBuf, observer: Observer) -> Result<Tested, Error> {
    let signals = Signals::catch()?;
    let tested = compare(options, revision, &out, &signals, observer);
    signals.release();
    tested.inspect_err(|_| drop(RunFolder::clear(out)))
}

fn compare(
    options: &Test,
    revision: &str,
    out: &Path,
    signals: &Signals,
    observer: Observer,
) -> Result<Tested, Error> {
    let (root, against) = (compose::root(options.root.as_deref().unwrap_or("".as_ref()))?, &options.against);
    let refuse = |why: &str| Code::InvalidOption.says(why);
    if options.all != options.command.is_empty() {
        return Err(refuse("give either a command, as in `probate test --against main -- pytest`, or --all"));
    }
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).ok_or_else(|| {
        refuse(&format!(
            "--against needs a git repository, and {} is in none. Run it in a clone; or run `probate test --out DIR` \
             on each version, and then `probate compare BASE HEAD`",
            root.display()
        ))
    })?;
    let git =
        programs::find("git", &root).ok_or_else(|| refuse("--against needs git on PATH; install it"))?;
    let scratch = Scratch::new(top)?;
    let each = |flag, named: &[PathBuf]| {
        named.iter().map(|it| paths::absolute(flag, it)).collect::<Result<Vec<_>, _>>()
    };
    let order = Order {
        revision: revision.into(),
        top: paths::absolute("--root", top)?,
        root: paths::absolute("--root", &root)?,
        command: options.command.clone(),
        scratch: paths::absolute("the temporary folder", &scratch.path)?,
        out: paths::absolute("--out", &paths::resolved(out))?,
        base_receipt: each("--base-receipt", against.base_receipt.as_slice())?.pop(),
        accept: against.accepted.accept.clone(),
        accept_files: each("--accept-file", &against.accepted.accept_file)?,
        pinned: each("--pin", &options.typed.pin)?,
        require_new_test: against.require_new_test,
        hunks: against.hunks,
        budget_seconds: against.budget,
        shard: options.typed.shard,
        judge: embedded::digests().judge,
    };
    let mut servant = Servant {
        options,
        observer,
        judge: Judge::start()?,
        runner: Runner::new(options, Judge::start()?, signals.clone(), observer),
        git: Errands::start(&programs::pin("the program", &git)?)?,
        scratch,
        out: out.into(),
        folder: None,
        places: None,
        drafts: 0,
        started: Instant::now(),
        unchecked_since: None,
    };
    servant.judge.send(&probate_protocol::Job::TestRun(Box::new(Job::Against(Box::new(order)))), &[])?;
    let (Judged { exit, summary }, documents) = servant.serve(&root, signals)?;
    servant.folder()?.put(kept::COMPARISON, documents.first().map_or(&[], Vec::as_slice))?;
    let of = Rendered::Comparison { failure_text: options.failure_text };
    let texts = ci::reports::render(of, options.reports.formats(), &slices(&documents));
    let reports = texts.and_then(|texts| servant.places.iter().try_for_each(|to| to.publish(&texts)));
    Ok(Tested { exit, summary, report_dir: out.display().to_string(), reports })
}

impl Servant<'_> {
    fn serve(&mut self, root: &Path, signals: &Signals) -> Result<(Judged, Blobs), Error> {
        loop {
            let (ask, blobs) = self.judge.receive()?;
            match ask {
                Ask::Done(judged) => return Ok((judged.map_err(|why| Code::InvalidInput.says(why))?, blobs)),
                Ask::About(question) => self.reply(Ok(understand::answer(question, root, true)), &[]),
                Ask::Read(names) => {
                    let is_file =
                        |name: &&String| Path::new(name).symlink_metadata().is_ok_and(|it| it.is_file());
                    let read = |name| read::evidence("", Some(name).filter(is_file)?.as_ref()).ok();
                    let contents: Vec<_> = names.iter().map(read).collect();
                    let found: Vec<_> = contents.iter().map(Option::is_some).collect();
                    self.reply(Ok(found), &contents.iter().flatten().map(Vec::as_slice).collect::<Vec<_>>())
                }
                Ask::Git { arguments, environment } => {
                    let folder = self.scratch.top.display().to_string();
                    let (exited, output) = self.git.run(&Errand { folder, arguments, environment })?;
                    self.reply(Ok(exited), &slices(&output))
                }
                Ask::Clear => {
                    self.folder = Some(RunFolder::clear(self.out.clone())?);
                    self.reply(Ok(()), &[])
                }
                Ask::Keep(name) => {
                    self.folder()?.put(name.as_str(), &blobs.concat())?;
                    self.reply(Ok(()), &[])
                }
                Ask::Say(line) => {
                    (self.observer)(Event::Comparing { step: line });
                    self.reply(Ok(()), &[])
                }
                Ask::Lay(_) | Ask::Draft { .. } | Ask::Run { .. } if signals.stop_passing() => {
                    self.reply::<()>(Err(Code::Interrupted.says("a signal stopped the comparison")), &[])
                }
                Ask::Lay(wanted) => {
                    let laid = self.scratch.lay(wanted, &blobs);
                    self.reply(laid.map_err(Error::writing("the copy in", &self.scratch.path)), &[])
                }
                Ask::Understand { root, command, part } => {
                    let understood = self.runner.understand(root.as_ref(), command, part);
                    self.reply(understood, &[])
                }
                Ask::PinShared(suites) => {
                    let pins = self.runner.pin_shared(root, &suites)?;
                    self.folder()?.mark()?;
                    self.folder()?.put(kept::SHARED, pins.as_bytes())?;
                    self.reply(Ok(Sha256::of(pins.as_bytes())), &[])
                }
                Ask::Written => {
                    let (since, Scratch { linked, top, .. }) = (self.unchecked_since.take(), &self.scratch);
                    self.reply(Ok(since.and_then(|since| linked.written(top, since))), &[])
                }
                Ask::Draft { root, command, part, writes, pin, strict } => {
                    self.drafts += 1;
                    let report_dir = self.scratch.path.join(format!("run-{}", self.drafts));
                    let mut options = self.runner.request(root.into(), report_dir, command, writes, strict);
                    (options.typed.pin, options.typed.shard) =
                        (pin.into_iter().map(Into::into).collect(), None);
                    let drafted = self.runner.compose(options, Some(part));
                    self.reply(drafted, &[])
                }
                Ask::Run { folder, request, executable, in_copy } => {
                    let ran = self.run(folder.as_str(), &request, &executable, in_copy);
                    self.reply(ran.map(|()| self.started.elapsed().as_millis() as u64), &[])
                }
            }?;
        }
    }

    fn reply<T: Serialize>(&mut self, answer: Result<T, Error>, blobs: &[&[u8]]) -> Result<(), Error> {
        Ok(self.judge.send(&answer.map_err(|error| error.message), blobs)?)
    }

    fn folder(&self) -> Result<&RunFolder, Error> {
        self.folder.as_ref().ok_or(Error::internal("the judge did not have the folder cleared"))
    }

    fn run(&mut self, name: &str, request: &Request, executable: &Tool, in_copy: bool) -> Result<(), Error> {
        if self.places.is_none() {
            self.runner.refuse_pinned_outputs(request)?;
            let own = self.folder()?.own_paths();
            self.folder()?.mark()?;
            let own: Vec<_> = own.iter().map(PathBuf::as_path).collect();
            self.places = Some(outputs::reserve(&self.options.reports.outputs(), &own)?);
        }
        let folder = RunFolder(self.folder()?.0.join(name));
        self.runner.in_copy = in_copy.then(|| InCopy {
            variables: moved_variables(&self.scratch.top, &self.scratch.copy),
            read_only: if request.confine { Vec::new() } else { self.scratch.linked.folders() },
        });
        self.unchecked_since = self.unchecked_since.or(in_copy.then(SystemTime::now));
        let ran = self.runner.run_dealt(request, executable, &folder, None);
        // Many runs would otherwise fill the disk.
        let made = Path::new(&request.report_dir);
        let _ = (made.parent() == Some(&self.scratch.path)).then(|| std::fs::remove_dir_all(made));
        let summary = ran?.0.judged.summary;
        if !in_copy {
            (self.observer)(Event::SuiteJudged { summary: format!("The change's own run is {summary}") });
        }
        Ok(())
    }
}

/// The operator's variables that name places in the checkout, with the same places in the copy.
fn moved_variables(top: &Path, copy: &Path) -> Vec<(OsString, OsString)> {
    let moved = |path: PathBuf| {
        path.strip_prefix(top).map_or(path.clone(), |name| copy.join(name).components().collect())
    };
    let each = env::vars_os().filter(|(name, value)| {
        // A cache, a home or a temporary folder in the checkout is no part of its tree.
        let is_store =
            ["HOME", "CACHE", "TMP", "GOPATH"].iter().any(|it| name.to_string_lossy().contains(it));
        !is_store && env::split_paths(value).any(|path| path.starts_with(top))
    });
    each.filter_map(|(name, value)| Some((name, env::join_paths(env::split_paths(&value).map(moved)).ok()?)))
        .collect()
}
