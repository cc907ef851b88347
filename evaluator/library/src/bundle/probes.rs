//! Runs the judge's imports and probes. Requests and answers pass through unread.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use probate_protocol::{
    bundle::{Ending, Mount, ProbeSpec, Progress, STATE_FOLDER, Witness},
    wire::Blobs,
};
use probate_sandbox::{
    compiler::Compiler,
    error::Error,
    sealed::{FileStore, State, Tree},
    subject::{Checkpoint, Subject, Task},
};

use super::jobs::share_out;
use crate::event::{Event, Observer, Work};

/// More could not be kept busy: the judge sends no larger batch.
const MAX_JOBS: usize = 64;

pub struct Probes<'a> {
    compiler: Arc<Compiler>,
    /// One for each job.
    subjects: Vec<Subject>,
    imported: Option<Arc<Checkpoint>>,
    explain: bool,
    not_after: Instant,
    observer: Observer<'a>,
    /// How many probes have run, and of how many. Those of a mutant are not counted.
    progress: Option<(AtomicU64, u64)>,
}

type Ran = (Witness, Vec<u8>);

impl<'a> Probes<'a> {
    pub fn new(
        compiler: &Arc<Compiler>,
        jobs: usize,
        explain: bool,
        not_after: Instant,
        observer: Observer<'a>,
    ) -> Self {
        let subjects = (0..jobs.min(MAX_JOBS)).map(|_| compiler.subject()).collect();
        Self {
            compiler: compiler.clone(),
            subjects,
            imported: None,
            explain,
            not_after,
            observer,
            progress: None,
        }
    }

    pub fn expect(&mut self, progress: &Progress) {
        let (of, done, total) = match *progress {
            Progress::Probes { total } => (Work::Probes, 0, total),
            Progress::Mutants { done, total } => (Work::Mutants, done, total),
            Progress::Search { calls, findings } => {
                return (self.observer)(Event::Searching { calls, findings });
            }
        };
        self.progress = (of == Work::Probes).then(|| (AtomicU64::new(0), total));
        (self.observer)(Event::Progress { of, done, total });
    }

    pub fn warm(&self, mounts: &[Mount], store: &FileStore) -> Result<(), Error> {
        let tree = Tree::default().mount(mounts, store).ok_or_else(unknown_file)?;
        mounts.iter().for_each(|mount| self.compiler.expect(&tree, &format!("/{}", mount.path)));
        Ok(())
    }

    pub fn import(
        &mut self,
        mounts: &[Mount],
        requests: &Blobs,
        store: &FileStore,
        now: u64,
        budget_micros: Option<u64>,
    ) -> Result<Ran, Error> {
        self.imported = None;
        let tree = Tree::default().mount(mounts, store).ok_or_else(unknown_file)?;
        let request = requests.first().ok_or_else(too_few_requests)?;
        let from = &Checkpoint::new(tree.clone(), now)?;
        let ran = self.subjects[0].run(Task {
            from,
            tree,
            patch: None,
            request,
            budget: budget_micros.map(Duration::from_micros),
            not_after: self.not_after,
        })?;
        if ran.0.ending == Ending::Answered {
            self.imported = Some(self.subjects[0].checkpoint()?);
        }
        Ok(self.told(ran))
    }

    pub fn run(
        &mut self,
        orders: &[ProbeSpec],
        requests: &Blobs,
        store: &FileStore,
        state: Option<&State>,
    ) -> Result<Vec<Ran>, Error> {
        let from = self
            .imported
            .as_ref()
            .ok_or_else(|| Error::Internal("the judge ordered probes before an import".into()))?;
        let mut requests = requests.iter().map(Vec::as_slice);
        let mut tasks = Vec::new();
        for order in orders {
            let mut tree = from.tree().mount(&order.mounts, store).ok_or_else(unknown_file)?;
            if let Some(state) = state.filter(|_| order.state) {
                tree = tree.with(STATE_FOLDER, state.root());
            }
            let patch = if order.patched { requests.next() } else { None };
            let request = requests.next().ok_or_else(too_few_requests)?;
            tasks.push(Task {
                from,
                tree,
                patch,
                request,
                budget: order.budget_micros.map(Duration::from_micros),
                not_after: self.not_after,
            });
        }

        let (progress, observer) = (&self.progress, self.observer);
        let ran = share_out(&mut self.subjects, tasks, |subject, task| {
            let ran = subject.run(task)?;
            if let Some((done, total)) = progress {
                let done = (done.fetch_add(1, Ordering::Relaxed) + 1).min(*total);
                observer(Event::Progress { of: Work::Probes, done, total: *total });
            }
            Ok(ran)
        })?;
        Ok(ran.into_iter().map(|ran| self.told(ran)).collect())
    }

    /// What the last import left.
    pub fn imported(&self) -> Option<Arc<Checkpoint>> {
        self.imported.clone()
    }

    pub fn subjects(&mut self) -> &mut [Subject] {
        &mut self.subjects
    }

    /// What a subject printed reaches the judge only if the operator asked to see it.
    fn told(&self, (mut witness, answer): Ran) -> Ran {
        if !self.explain {
            witness.output.clear();
            witness.outside.first.clear();
        }
        (witness, answer)
    }
}

pub fn too_few_requests() -> Error {
    Error::Internal("the judge sent an order without its request".into())
}

pub fn unknown_file() -> Error {
    Error::Internal("the judge named a file that was never sealed".into())
}
