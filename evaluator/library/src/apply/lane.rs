//! One job's instances of the subject. Requests and answers pass through unparsed.

use std::{sync::Arc, time::Instant};

use probate_protocol::{
    bundle::{Ending, Witness, apply::Marks},
    limits::Limit,
};
use probate_sandbox::{
    compiler::Compiler,
    error::Error,
    sealed::Tree,
    subject::{Checkpoint, Subject, Task},
};

/// One for each module that was called lately.
const MAX_INSTANCES: usize = 8;

pub struct Import {
    pub checkpoint: Arc<Checkpoint>,
    pub carries_on_after: Option<Marks>,
}

pub struct Call {
    pub import: Arc<Import>,
    pub tree: Tree,
    pub request: Vec<u8>,
}

pub type Ran = (Witness, Vec<u8>);

pub struct Lane {
    compiler: Arc<Compiler>,
    not_after: Instant,
    /// The one that was used last comes last.
    instances: Vec<Instance>,
}

struct Instance {
    import: Arc<Import>,
    subject: Subject,
    may_carry_on: bool,
}

impl Lane {
    pub fn new(compiler: Arc<Compiler>, not_after: Instant) -> Self {
        Self { compiler, not_after, instances: Vec::new() }
    }

    pub fn run(&mut self, Call { import, tree, request }: Call) -> Result<Ran, Error> {
        let kept = self.instances.iter().position(|it| Arc::ptr_eq(&it.import, &import));
        let (mut subject, may_carry_on) = match kept.map(|index| self.instances.remove(index)) {
            Some(instance) => (instance.subject, instance.may_carry_on),
            None => (self.compiler.subject(), false),
        };
        let task = || Task {
            from: &import.checkpoint,
            tree: tree.clone(),
            patch: None,
            request: &request,
            budget: None,
            not_after: self.not_after,
        };
        // What earlier calls left behind may have used the memory up, and that is not this call's fault.
        let is_its_own = |(witness, _): &Ran| {
            witness.refused_writes > 0
                || !matches!(witness.ending, Ending::Trapped | Ending::Reached(Limit::Memory))
        };
        let carried = may_carry_on.then(|| subject.carry_on(task())).transpose()?.filter(is_its_own);
        let (mut witness, answer) = carried.map_or_else(|| subject.run(task()), Ok)?;
        witness.output.clear();

        let may_carry_on = witness.ending == Ending::Answered
            && witness.refused_writes == 0
            && import.carries_on_after.as_ref().is_some_and(|marks| bears(&answer, marks));
        if self.instances.len() == MAX_INSTANCES {
            self.instances.remove(0);
        }
        self.instances.push(Instance { import, subject, may_carry_on });
        Ok((witness, answer))
    }
}

fn bears(answer: &[u8], Marks { all_of, none_of }: &Marks) -> bool {
    str::from_utf8(answer).is_ok_and(|answer| {
        let holds = |mark: &String| answer.contains(mark.as_str());
        all_of.iter().all(holds) && !none_of.iter().any(holds)
    })
}
