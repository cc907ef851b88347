//! The judge's side of each [`Ask`].

use std::{collections::BTreeSet, io};

use probate_protocol::{
    Sha256,
    bundle::{
        Ask, Attempt, Command, Conclusion, Job, Kind, Mount, ProbeSpec, Progress, RelativePath, Run, Runs,
        SealedFile, Sealing, Slot, Source, Time, Witness,
    },
    limits::MIB,
    subject::Request,
    wire::{Blobs, Channel},
};
use probate_python::{Module, Unparsed, parts, text};
use serde::de::DeserializeOwned;

/// Files are fetched a few at a time, so that the judge never holds a whole bundle.
const READ_BYTES: u64 = 8 * MIB;

/// How many probes go to the host at once. Each may answer with 4 MiB.
pub const BATCH: usize = 64;

pub struct Host<'a> {
    channel: &'a mut Channel,
    pub job: &'a Job,
    slots: u32,
    /// While it is set, runs are halted when only this much of the job's time is left.
    pub spares_micros: Option<u64>,
    /// The files that have been read from the suite's folder, and the folders within it that have been searched.
    pub named_by_suite: BTreeSet<RelativePath>,
}

/// What the host saw of an import or a probe, and what the subject says of it.
pub struct Evidence {
    pub witness: Witness,
    pub answer: Vec<u8>,
}

impl<'a> Host<'a> {
    pub fn new(channel: &'a mut Channel, job: &'a Job) -> Self {
        Self { channel, job, slots: 0, spares_micros: None, named_by_suite: BTreeSet::new() }
    }

    pub fn seal_folder(&mut self, source: Source, beneath: Option<RelativePath>) -> io::Result<Sealing> {
        Ok(self.ask(Ask::SealFolder { source, beneath }, &[])?.0)
    }

    pub fn seal_file(&mut self, source: Source, path: RelativePath) -> io::Result<Option<Kind>> {
        Ok(self.ask(Ask::SealFile { source, path }, &[])?.0)
    }

    pub fn link_text(&mut self, source: Source, path: RelativePath) -> io::Result<Option<String>> {
        Ok(self.ask(Ask::LinkText { source, path }, &[])?.0)
    }

    pub fn read(&mut self, file: SealedFile) -> io::Result<Vec<u8>> {
        Ok(self.ask::<()>(Ask::Read(vec![file.id]), &[])?.1.pop().unwrap_or_default())
    }

    /// Hands each file's bytes to `visit`, with the value that came with it.
    pub fn read_each<T>(
        &mut self,
        files: impl IntoIterator<Item = (T, SealedFile)>,
        mut visit: impl FnMut(&mut Self, T, Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut files = files.into_iter().peekable();
        while files.peek().is_some() {
            let (mut labels, mut ids, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some((label, file)) = files.next_if(|_| bytes < READ_BYTES) {
                bytes += file.len;
                labels.push(label);
                ids.push(file.id);
            }
            for (label, content) in labels.into_iter().zip(self.ask::<()>(Ask::Read(ids), &[])?.1) {
                visit(self, label, content)?;
            }
        }
        Ok(())
    }

    pub fn parse_python(
        &mut self,
        path: &RelativePath,
        bytes: &[u8],
    ) -> io::Result<Result<Module, Unparsed>> {
        self.parsing(path, |host| Ok(host.parse_in_parts(bytes)?.map_or_else(|| Module::parse(bytes), Ok)))
    }

    /// Tells the host first, so that if the parser overflows its stack the next judge knows on what.
    pub fn parsing(
        &mut self,
        path: &RelativePath,
        parse: impl FnOnce(&mut Self) -> io::Result<Result<Module, Unparsed>>,
    ) -> io::Result<Result<Module, Unparsed>> {
        if let Some(culprit) = &self.job.crashed_on {
            return Ok(Err(if culprit == path { Unparsed::TooComplex } else { Unparsed::NotTried }));
        }
        self.channel.send(&Ask::Parsing(Some(path.clone())), &[])?;
        let module = parse(self)?;
        self.channel.send(&Ask::Parsing(None), &[])?;
        Ok(module)
    }

    fn parse_in_parts(&mut self, bytes: &[u8]) -> io::Result<Option<Module>> {
        let most = bytes.len() / parts::LEAST_BYTES;
        let assistants: usize = if most > 1 { self.ask(Ask::Assistants, &[])?.0 } else { 0 };
        let Some(Ok(text)) = (assistants > 0).then(|| text::decode(bytes)) else { return Ok(None) };
        let parts = parts::cut(&text, most.min(assistants + 1));
        self.channel
            .send(&Ask::Delegate, &parts[1..].iter().map(|part| part.as_bytes()).collect::<Vec<_>>())?;
        parts::join(&text, &parts, || Ok(self.ask::<()>(Ask::Gather, &[])?.1))
    }

    pub fn state_holds(&mut self, path: &RelativePath) -> io::Result<bool> {
        Ok(self.ask(Ask::StateHolds(path.clone()), &[])?.0)
    }

    pub fn state_read(&mut self) -> io::Result<Vec<(String, Sha256)>> {
        Ok(self.ask(Ask::StateRead, &[])?.0)
    }

    pub fn warm(&mut self, mounts: Vec<Mount>) -> io::Result<()> {
        self.channel.send(&Ask::Warm(mounts), &[])
    }

    pub fn import(
        &mut self,
        mounts: Vec<Mount>,
        request: &Request,
        budget_micros: Option<u64>,
    ) -> io::Result<Evidence> {
        let (witness, mut answers) =
            self.ask(Ask::Import { mounts, budget_micros }, &[serde_json::to_vec(request)?])?;
        Ok(Evidence { witness, answer: answers.pop().unwrap_or_default() })
    }

    pub fn probes(&mut self, orders: Vec<ProbeSpec>, requests: &[Request]) -> io::Result<Vec<Evidence>> {
        let count = orders.len();
        let requests = requests.iter().map(serde_json::to_vec).collect::<Result<Vec<_>, _>>()?;
        let (witnesses, answers): (Vec<Witness>, _) = self.ask(Ask::Probes(orders), &requests)?;
        if witnesses.len() != count || answers.len() != count {
            return Err(io::Error::other("the host did not run every probe"));
        }
        Ok(witnesses.into_iter().zip(answers).map(|(witness, answer)| Evidence { witness, answer }).collect())
    }

    /// A name for a state that a run is to keep.
    pub fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        Slot(self.slots)
    }

    pub fn forget(&mut self, slot: Slot) -> io::Result<()> {
        self.send(&Ask::Forget(slot), &[])
    }

    /// The judge may work on while they run, and asks nothing else before [`Host::end_runs`].
    pub fn start_runs(&mut self, mut runs: Vec<Run>, requests: &[Vec<u8>]) -> io::Result<()> {
        runs.iter_mut().for_each(|run| run.spares_micros = self.spares_micros);
        self.send(&Ask::Runs(runs), requests)
    }

    pub fn end_runs(&mut self, count: usize) -> io::Result<(Runs, Blobs)> {
        let (runs, answers): (Runs, _) = self.channel.receive()?;
        let is_whole = runs.each.len() == count && answers.len() == count;
        is_whole.then_some((runs, answers)).ok_or_else(|| io::Error::other("the host did not do every run"))
    }

    pub fn time(&mut self) -> io::Result<Time> {
        Ok(self.ask(Ask::Time, &[])?.0)
    }

    /// What `--deny` names.
    pub fn denied(&self) -> &'a BTreeSet<Attempt> {
        static NOTHING: BTreeSet<Attempt> = BTreeSet::new();
        if let Command::Exercise(exercise) = &self.job.command { &exercise.deny } else { &NOTHING }
    }

    pub fn progress(&mut self, progress: Progress) -> io::Result<()> {
        self.channel.send(&Ask::Progress(progress), &[])
    }

    pub fn conclude(&mut self, conclusion: Conclusion, files: &[Vec<u8>]) -> io::Result<()> {
        self.send(&Ask::Conclude(conclusion), files)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, ask: Ask, blobs: &[Vec<u8>]) -> io::Result<(T, Blobs)> {
        self.send(&ask, blobs)?;
        self.channel.receive()
    }

    pub fn send(&mut self, ask: &Ask, blobs: &[Vec<u8>]) -> io::Result<()> {
        self.channel.send(ask, &blobs.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }
}
