//! One admitted plan, from the sidecar's check of its pins to the judge's receipt.

use std::{ffi::OsString, fs, io, path::Path, thread};

use probate_protocol::{
    Sha256,
    ci::Rendered,
    exit::Exit,
    testrun::{
        Admitted, Job, Judged,
        execution::Execution,
        request::{Tool, Tools},
        sidecar::{Printed, RunOrder},
    },
    wire::{Blobs, Channel, slices},
};
use probate_sandbox::{embedded, judge::Judge};

use super::{
    ask::{answer, ask, send},
    sidecar::{Finished, Sidecar, Signals},
};
use crate::{
    ci,
    error::Error,
    event::{Event, Observer},
    files::{outputs::Reserved, paths, write},
    options::Reports,
};

pub struct Session<'a> {
    plan: &'a [u8],
    approve: Sha256,
    executable: Tool,
    pub admitted: Admitted,
    reservation: Vec<u8>,
    pub own_files: Blobs,
    /// Nobody reviewed the plan, and what the run prints is shown.
    pub was_typed: bool,
    pub in_copy: Option<InCopy>,
}

/// A run in a copy of the checkout, whose output is not shown.
#[derive(Clone, Default)]
pub struct InCopy {
    /// It inherits these in place of the operator's.
    pub variables: Vec<(OsString, OsString)>,
    pub read_only: Vec<String>,
}

pub struct Ran {
    pub judged: Judged,
    /// The receipt, and then the failure texts unless the reserved receipt stands.
    pub documents: Blobs,
}

impl<'a> Session<'a> {
    pub fn admit(
        judge: &mut Judge,
        plan: &'a [u8],
        tools: Option<&[u8]>,
        approve: Sha256,
        executable: Tool,
    ) -> Result<Self, Error> {
        let job = Job::Admit { approve, executable: executable.clone(), judge: embedded::digests().judge };
        let (admitted, blobs) = ask(judge, job, &[plan].into_iter().chain(tools).collect::<Vec<_>>())?;
        Self::new(plan, approve, executable, admitted, blobs)
    }

    /// `blobs` are the receipt that reserves its file, and the profile's own files.
    pub fn new(
        plan: &'a [u8],
        approve: Sha256,
        executable: Tool,
        admitted: Admitted,
        blobs: Blobs,
    ) -> Result<Self, Error> {
        let mut blobs = blobs.into_iter();
        let reservation = blobs.next().ok_or(Error::internal("the judge sent no receipt"))?;
        Ok(Self {
            plan,
            approve,
            executable,
            admitted,
            reservation,
            own_files: blobs.collect(),
            was_typed: false,
            in_copy: None,
        })
    }

    /// `keep` is shown what the run left, before its receipt is written. An error means that nothing was started.
    pub fn run(
        &self,
        judge: &mut Judge,
        signals: &Signals,
        tools: Tools,
        receipt: &Path,
        keep: impl FnOnce(&Execution, &Blobs) -> Result<(), Error>,
        observer: Observer,
    ) -> Result<Ran, Error> {
        let InCopy { variables, read_only } = self.in_copy.clone().unwrap_or_default();
        let mut sidecar = Sidecar::start_as("--serve", &variables)?;
        let order = RunOrder {
            approve: self.approve,
            executable: self.executable.clone(),
            tools,
            echo: self.was_typed && self.in_copy.is_none(),
            read_only,
        };
        sidecar.check(&order, &self.with_plan(&self.own_files))?;
        signals.pass_to(&sidecar)?;
        let reserved =
            write::stage(receipt, &self.reservation).and_then(|file| Ok(file.persist_noclobber(receipt)?));
        reserved.map_err(Error::writing("--out", receipt))?;

        let printed = sidecar.printed.take().filter(|_| order.echo);
        thread::scope(|scope| {
            printed.map(|printed| scope.spawn(move || echo(printed, self.plan, observer)));
            let finished = sidecar.run(|phase| observer(Event::Phase { name: phase.into() }));
            let Finished { mut execution, last_output, reports } =
                finished.inspect_err(|_| drop(fs::remove_file(receipt)))?;
            execution.interrupted |= signals.stop_passing();
            execution.unreviewed = self.was_typed;
            let timed_out = execution.phases.iter().chain(&execution.steps).any(|it| it.timed_out);
            if execution.interrupted || timed_out && self.in_copy.is_none() {
                observer(Event::Stopped);
            }
            observer(Event::Judging);
            // It has been shown already.
            let last_output = if self.was_typed { String::new() } else { last_output };
            let finish = || {
                keep(&execution, &reports)?;
                let job = Job::Judge { execution, last_output, judge: embedded::digests().judge };
                send(judge, job, &self.with_plan(&reports))?;
                // They can be large, and the judge has its own copy now.
                drop(reports);
                let (judged, documents) = answer(judge)?;
                store(receipt, documents.first().map_or(&[], Vec::as_slice))
                    .map_err(Error::writing("--out", receipt))?;
                Ok(Ran { judged, documents })
            };
            Ok(finish().unwrap_or_else(|error: Error| {
                let summary = format!(
                    "UNKNOWN: the final receipt could not be made, so the reserved one stands\n  {error}\n"
                );
                Ran {
                    judged: Judged { exit: Exit::Incomplete, summary },
                    documents: vec![self.reservation.clone()],
                }
            }))
        })
    }

    pub fn publish(
        &self,
        ran: &Ran,
        name: &str,
        to: &Reserved,
        reports: &Reports,
        failure_text: bool,
    ) -> Result<(), Error> {
        let root = paths::in_repository(self.admitted.root.as_ref());
        let of = Rendered::Receipt { name: name.into(), root, failure_text };
        let mut documents = slices(&ran.documents);
        documents.insert(1.min(documents.len()), self.plan);
        to.publish(&ci::reports::render(of, reports.formats(), &documents)?)
    }

    fn with_plan<'b>(&'b self, others: &'b Blobs) -> Vec<&'b [u8]> {
        [self.plan].into_iter().chain(slices(others)).collect()
    }
}

fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = write::stage(path, bytes)?;
    file.as_file().sync_data()?;
    Ok(file.persist(path).map(drop)?)
}

/// A judge of its own says what to show of each piece. Without one, the run goes on unseen.
fn echo(mut sidecar: Channel, plan: &[u8], observer: Observer) -> Result<(), Error> {
    let mut judge = Judge::start()?;
    ask::<()>(&mut judge, Job::Echo, &[plan])?;
    while let Ok((printed, piece)) = sidecar.receive::<Printed>() {
        judge.send(&printed, &slices(&piece))?;
        let ((), shown) = judge.receive()?;
        let shown = shown.into_iter().filter(|bytes| !bytes.is_empty());
        shown.for_each(|bytes| observer(Event::Printed { is_stderr: printed.is_stderr, bytes }));
    }
    Ok(())
}
