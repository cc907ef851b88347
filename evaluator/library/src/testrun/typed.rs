//! `probate test -- COMMAND` and `--all`: drafts, plans and runs, and keeps the evidence in one folder.

use std::{
    mem,
    path::{Path, PathBuf},
};

use probate_protocol::{
    bundle::Output,
    evidence::Purpose,
    terminal::escape_controls,
    testrun::{
        Job, Planned,
        command::{LOGS, SUITES_FILE, Suite, Understood, kept},
        execution::{Content, Execution},
        request::{Request, Tool},
    },
    wire::Blobs,
};
use probate_sandbox::{embedded, judge::Judge};
use tempfile::TempDir;

use super::{
    against,
    ask::ask,
    compose,
    request::json,
    session::{InCopy, Ran, Session},
    shard,
    sidecar::Signals,
};
use crate::{
    error::{Code, Error},
    event::{Event, Observer},
    evidence::join::Joining,
    files::{
        outputs::{self, Reserved},
        paths,
        project::Inputs,
        read,
        run_folder::RunFolder,
    },
    options::{Reports, Sources, Test, TestRequest},
    outcome::Tested,
};

pub(super) struct Runner<'a> {
    options: &'a Test,
    judge: Judge,
    signals: Signals,
    observer: Observer<'a>,
    pub in_copy: Option<InCopy>,
}

/// A request, and the temporary folder that holds its report folder.
struct Drafted {
    request: Request,
    executable: Tool,
    scratch: TempDir,
}

pub fn run(options: Test, observer: Observer) -> Result<Tested, Error> {
    outputs::withdraw_all(&options.reports.outputs(), &[]);
    let given_root = options.root.as_deref().unwrap_or("".as_ref());
    let out = options.out.clone().unwrap_or_else(|| given_root.join(Test::DEFAULT_OUT));
    if let Some(revision) = &options.against.revision {
        return against::run(&options, revision, out, observer);
    }
    // The earlier run may be the very one that is about to be replaced, so it is read first.
    let suites =
        options.all.then(|| read::document("--all needs", &given_root.join(SUITES_FILE))).transpose();
    let mut judge = Judge::start()?;
    let named = suites.and_then(|text| {
        text.map(|text| Ok((ask::<Vec<Suite>>(&mut judge, Job::Suites, &[&text])?.0, text))).transpose()
    });
    let earlier = |suite| shard::durations(&options.typed.durations, suite);
    let durations: Result<Vec<_>, _> = match &named {
        Ok(Some((suites, _))) => suites.iter().map(|suite| earlier(Some(&suite.name))).collect(),
        _ => earlier(None).map(|receipts| vec![receipts]),
    };
    let folder = RunFolder::clear(out)?;
    let (named, mut durations, root) = (named?, durations?, compose::root(given_root)?);
    if !options.against.accepted.accept.is_empty() || !options.against.accepted.accept_file.is_empty() {
        return Err(Code::InvalidOption.says("--accept and --accept-file go with --against"));
    }
    if options.all != options.command.is_empty() {
        return Err(
            Code::InvalidOption.says("give either a command, as in `probate test -- pytest`, or --all")
        );
    }
    let mut runner = Runner::new(&options, judge, Signals::catch()?, observer);
    let tested = match named {
        Some((suites, text)) => runner.all(&root, &suites, &text, durations, &folder),
        None => runner.one(&root, durations.remove(0), &folder),
    };
    runner.signals.release();
    tested
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Test, judge: Judge, signals: Signals, observer: Observer<'a>) -> Self {
        Self { options, judge, signals, observer, in_copy: None }
    }

    fn one(&mut self, root: &Path, durations: Blobs, folder: &RunFolder) -> Result<Tested, Error> {
        if self.understand(root, self.options.command.clone(), 1)?.command.runners() > 1 {
            let job = Job::AsSuite { typed: self.options.command.clone() };
            let text = ask::<String>(&mut self.judge, job, &[])?.0.into_bytes();
            let suites = ask::<Vec<Suite>>(&mut self.judge, Job::Suites, &[&text])?.0;
            return self.all(root, &suites, &text, vec![durations], folder);
        }
        let drafted = self.draft_part(root, None, Some(1))?;
        let places = self.reserve(&drafted.request, folder)?;
        let (ran, reports) = self.run(drafted, durations, folder, Some(&places))?;
        let report_dir = folder.0.display().to_string();
        Ok(Tested { exit: ran.judged.exit, summary: ran.judged.summary, report_dir, reports })
    }

    fn all(
        &mut self,
        root: &Path,
        suites: &[Suite],
        text: &[u8],
        durations: Vec<Blobs>,
        folder: &RunFolder,
    ) -> Result<Tested, Error> {
        let named = |suite: &Suite, error: Error| Error {
            message: format!("suite {}: {}", suite.name, error.message),
            ..error
        };
        // Nothing runs unless every command is understood. Each is drafted in its turn, since an earlier suite may
        // have written in its folder.
        let mut runs = Vec::new();
        for (suite, mut durations) in suites.iter().zip(durations) {
            let understood = self.understand(&root.join(&suite.folder), suite.command.clone(), 1);
            let runners = understood.map_err(|error| named(suite, error))?.command.runners();
            if self.options.reports.outputs().iter().any(|it| it.path.exists()) {
                let drafted =
                    self.draft_part(root, Some(suite), Some(1)).map_err(|error| named(suite, error))?;
                self.refuse_pinned_outputs(&drafted.request)?;
            }
            runs.extend((1..=runners).map(|part| (suite, part, mem::take(&mut durations))));
        }
        folder.mark()?;
        folder.put(SUITES_FILE, text)?;
        folder.put(kept::SHARED, self.pin_shared(root, suites)?.as_bytes())?;
        for (suite, part, durations) in runs {
            let name = suite.name_of_part(part);
            let own = RunFolder(folder.0.join(kept::SUITES).join(&name));
            (self.observer)(Event::Suite { name });
            let drafted = self.draft_part(root, Some(suite), Some(part));
            let ran = drafted.and_then(|drafted| self.run(drafted, durations, &own, None));
            // One that could not start has no receipt, which the verdict then lacks.
            let summary = ran.map_or_else(
                |error| escape_controls(&format!("Not run: {error}")) + "\n",
                |(ran, _)| ran.judged.summary,
            );
            (self.observer)(Event::SuiteJudged { summary });
        }
        let joined = Joining {
            purpose: Purpose::Suites,
            folders: std::slice::from_ref(&folder.0),
            summary: Some(folder.0.join(kept::SUMMARY)),
            reports: &self.options.reports,
            failure_text: self.options.failure_text,
            given: Default::default(),
            sources: &Sources::default(),
        }
        .run(self.observer)?;
        let Output::Lines(lines) = joined.output else {
            return Err(Error::internal("the judge sent no lines"));
        };
        let line = |line: &probate_protocol::bundle::Line| {
            line.iter().map(|(_, text)| escape_controls(text)).collect::<String>() + "\n"
        };
        let (summary, report_dir) = (lines.iter().map(line).collect(), folder.0.display().to_string());
        Ok(Tested { exit: joined.exit, summary, report_dir, reports: Ok(()) })
    }

    /// Any suite may read a file that lies in the folder of none.
    pub fn pin_shared(&mut self, root: &Path, suites: &[Suite]) -> Result<String, Error> {
        let folders: Vec<_> = suites.iter().map(|suite| root.join(&suite.folder)).collect();
        let mut entries = compose::checkout(&mut self.judge, root)?;
        entries.retain(|entry| !folders.iter().any(|folder| entry.path.starts_with(folder)));
        let logs = [LOGS.into()];
        let mut inputs = Inputs::new(root, None, Some(&logs));
        inputs.pin_all(&entries, &[])?;
        json(&inputs.pins)
    }

    fn draft_part(
        &mut self,
        root: &Path,
        suite: Option<&Suite>,
        part: Option<u32>,
    ) -> Result<Drafted, Error> {
        let temporary = paths::temporary_outside(root);
        let scratch = tempfile::Builder::new().prefix("probate-").tempdir_in(&temporary);
        let scratch = scratch.map_err(Error::writing("the temporary folder", &temporary))?;
        let (folder, command, writes, strict) = match suite {
            Some(it) => (&*it.folder, it.command.clone(), it.writes.clone(), it.strict),
            None => ("", self.options.command.clone(), Vec::new(), false),
        };
        let options = self.request(root.join(folder), scratch.path().join("run"), command, writes, strict);
        let (request, executable) = self.compose(options, part)?;
        Ok(Drafted { request, executable, scratch })
    }

    /// The operator's options, with what a suite adds to them.
    pub fn request(
        &self,
        root: PathBuf,
        report_dir: PathBuf,
        command: Vec<String>,
        writes: Vec<String>,
        is_strict: bool,
    ) -> TestRequest {
        let Test { expect, env, tool, confine, strict, timeout, mut typed, .. } = self.options.clone();
        typed.writes.extend(writes);
        let (strict, timeout) = (strict || is_strict, timeout.or(Some(Test::DEFAULT_TIMEOUT)));
        TestRequest {
            root,
            report_dir,
            command,
            strict,
            timeout,
            expect,
            env,
            tool,
            confine,
            typed,
            ..TestRequest::default()
        }
    }

    pub fn understand(&mut self, root: &Path, command: Vec<String>, part: u32) -> Result<Understood, Error> {
        let options = self.request(compose::root(root)?, PathBuf::new(), command, Vec::new(), false);
        compose::typed(&mut self.judge, &options, &options.root, Some(part))?
            .ok_or(Error::internal("there is no command"))
    }

    pub fn compose(&mut self, options: TestRequest, part: Option<u32>) -> Result<(Request, Tool), Error> {
        let (request, executable) = compose::compose_part(
            &mut self.judge,
            options,
            part,
            self.options.typed.writes.clone(),
            self.observer,
        )?;
        Ok((request, executable.ok_or(Error::internal("there is no executable"))?))
    }

    pub fn refuse_pinned_outputs(&self, request: &Request) -> Result<(), Error> {
        for output in self.options.reports.outputs() {
            let place = paths::resolved(&output.path);
            let name = place.strip_prefix(&request.root).unwrap_or(&place).to_string_lossy();
            if request.input_files.contains_key(&*name) || request.outside_files.contains_key(&*name) {
                return Err(Code::UnwritableOutput.says(format!(
                    "{} {} would replace a file of the project; name another, or remove that one",
                    output.kind.flag(),
                    output.path.display()
                )));
            }
        }
        Ok(())
    }

    fn reserve(&self, request: &Request, folder: &RunFolder) -> Result<Reserved, Error> {
        self.refuse_pinned_outputs(request)?;
        folder.mark()?;
        let own = folder.own_paths();
        outputs::reserve(
            &self.options.reports.outputs(),
            &own.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
        )
    }

    /// Returns also whether the reports for CI were written.
    fn run(
        &mut self,
        mut drafted: Drafted,
        mut receipts: Blobs,
        folder: &RunFolder,
        places: Option<&Reserved>,
    ) -> Result<(Ran, Result<(), Error>), Error> {
        if shard::deal(&mut self.judge, &mut drafted.request, &receipts, false)? {
            let listing = RunFolder(drafted.scratch.path().join("listing"));
            let (listed, _) = self.run_dealt(&drafted.request, &drafted.executable, &listing, None)?;
            receipts.extend(listed.documents.into_iter().next());
            shard::deal(&mut self.judge, &mut drafted.request, &receipts, true)?;
            drafted.request.report_dir += "-part";
        }
        self.run_dealt(&drafted.request, &drafted.executable, folder, places)
    }

    pub fn run_dealt(
        &mut self,
        request: &Request,
        executable: &Tool,
        folder: &RunFolder,
        places: Option<&Reserved>,
    ) -> Result<(Ran, Result<(), Error>), Error> {
        let (text, tools) = (json(request)?, json(&request.tools)?);
        let job = Job::PlanAndAdmit { executable: executable.clone(), judge: embedded::digests().judge };
        let (Planned { digest, admitted, .. }, mut blobs) =
            ask(&mut self.judge, job, &[text.as_bytes(), tools.as_bytes()])?;
        let plan = blobs.pop().unwrap_or_default();
        let mut session = Session::new(&plan, digest, executable.clone(), admitted, blobs)?;
        (session.was_typed, session.in_copy) = (true, self.in_copy.clone());
        folder.put(kept::REQUEST, text.as_bytes())?;
        folder.put(kept::PLAN, &plan)?;

        let report_dir = Path::new(&request.report_dir);
        let keep = |execution: &Execution, reports: &Blobs| {
            let ran = execution.phases.iter().chain(&execution.steps);
            let mut streams =
                ran.flat_map(|it| ["stdout", "stderr"].map(|stream| format!("{}.{stream}", it.name)));
            streams.try_for_each(|name| folder.keep(report_dir, &name, None))?;
            let read = execution.reports.iter().filter(|report| matches!(report.content, Content::Sha256(_)));
            let own = session.admitted.files.iter().zip(&session.own_files);
            let mut files = read.map(|report| &report.name).zip(reports).chain(own);
            files.try_for_each(|(name, bytes)| folder.keep(report_dir, name, Some(bytes)))
        };
        let receipt = folder.0.join(kept::RECEIPT);
        let ran = session.run(
            &mut self.judge,
            &self.signals,
            request.tools.clone(),
            &receipt,
            keep,
            self.observer,
        )?;
        let (reports, failure_text): (&Reports, _) = (&self.options.reports, self.options.failure_text);
        let published =
            places.map_or(Ok(()), |to| session.publish(&ran, kept::RECEIPT, to, reports, failure_text));
        Ok((ran, published))
    }
}
