//! Runs the judge's imports and probes. Requests and answers pass through unread.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use probate_protocol::{
    bundle::{Ending, Mount, ProbeSpec, STATE_FOLDER, Witness},
    limits::Limits,
    wire::Blobs,
};

use super::{host::unknown_file, terminal::Meter};
use crate::{
    Error,
    sandbox::{self, Checkpoint, Compiler, Subject, Task},
    sealed::{State, Tree, Vault},
};

/// More could not be kept busy: the judge sends no larger batch.
const MAX_JOBS: usize = 64;

pub struct Probes {
    compiler: Arc<Compiler>,
    /// One for each job.
    subjects: Vec<Subject>,
    imported: Option<Arc<Checkpoint>>,
    explain: bool,
}

type Ran = (Witness, Vec<u8>);

impl Probes {
    pub fn new(limits: Limits, compiler: &Arc<Compiler>, jobs: usize, explain: bool) -> Self {
        let subjects =
            (0..jobs.min(MAX_JOBS)).map(|_| Subject::new(limits, Some(compiler.clone()))).collect();
        Self { compiler: compiler.clone(), subjects, imported: None, explain }
    }

    pub fn warm(&self, mounts: &[Mount], vault: &Vault) -> Result<(), Error> {
        let tree = Tree::default().mount(mounts, vault).ok_or_else(unknown_file)?;
        mounts.iter().for_each(|mount| self.compiler.warm(&tree, &format!("/{}", mount.path), None));
        Ok(())
    }

    pub fn import(
        &mut self,
        mounts: &[Mount],
        requests: &Blobs,
        vault: &Vault,
        now: u64,
        budget_micros: Option<u64>,
    ) -> Result<Ran, Error> {
        self.imported = None;
        let tree = Tree::default().mount(mounts, vault).ok_or_else(unknown_file)?;
        let request = requests.first().ok_or_else(too_few_requests)?;
        let from = &Checkpoint::new(tree.clone(), now)?;
        let ran = self.subjects[0].run(Task {
            from,
            tree,
            patch: None,
            request,
            budget: budget_micros.map(Duration::from_micros),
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
        vault: &Vault,
        state: Option<&State>,
        meter: &Meter,
    ) -> Result<Vec<Ran>, Error> {
        let from = self
            .imported
            .as_ref()
            .ok_or_else(|| Error::Tool("the judge ordered probes before an import".into()))?;
        let mut requests = requests.iter().map(Vec::as_slice);
        let mut tasks = Vec::new();
        for order in orders {
            let mut tree = from.tree().mount(&order.mounts, vault).ok_or_else(unknown_file)?;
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
            });
        }

        let (queue, done) = (Mutex::new(tasks.into_iter().enumerate()), Mutex::new(Vec::new()));
        let work = |subject: &mut Subject| {
            let next = || queue.lock().expect("no thread panics").next();
            while let Some((index, task)) = next() {
                let ran = subject.run(task);
                done.lock().expect("no thread panics").push((index, ran));
                meter.count_probe();
            }
        };
        thread::scope(|scope| {
            let mut subjects = self.subjects.iter_mut().take(orders.len());
            let own = subjects.next();
            for subject in subjects {
                // If a thread cannot start, the others do its share.
                let _ = sandbox::guest_thread().spawn_scoped(scope, || work(subject));
            }
            own.map(work);
        });
        let mut done = done.into_inner().expect("no thread panics");
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, ran)| Ok(self.told(ran?))).collect()
    }

    /// What a subject printed reaches the judge only if the operator asked to see it.
    fn told(&self, (mut witness, answer): Ran) -> Ran {
        if !self.explain {
            witness.output.clear();
        }
        (witness, answer)
    }
}

fn too_few_requests() -> Error {
    Error::Tool("the judge sent an order without its request".into())
}
