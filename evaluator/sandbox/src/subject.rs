//! Runs requests in the subject, each task from a checkpoint and within the limits.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use probate_protocol::{
    bundle::{Ending, Witness},
    limits::{Limit, Limits},
    subject::{OBSERVATION_BYTES, Patched},
};
use wasmtime::{Global, InstancePre, Linker, Memory, Store, TypedFunc, UpdateDeadline, Val, error::Context};
use wasmtime_wasi::I32Exit;

use crate::{
    embedded,
    engine::{self, Shared, processor_time},
    error::Error,
    image::{self, Image},
    meter::{self, Allowance, Reading},
    sealed::Tree,
    subject_state::{Bytecode, Start, SubjectState},
    wasi::{self, call::Reached, clock::Clock},
};

const WASM_PAGE: usize = 1 << 16;

/// So that the pages which one large probe touched do not slow every later reset.
const RESETS_PER_RELEASE: u64 = 64;

/// Everything that a task starts from.
pub struct Checkpoint {
    image: Image,
    start: Start,
}

impl Checkpoint {
    /// Python, just started, with `tree` as its file system.
    pub fn new(tree: Tree, now: u64) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self { image: Image::base()?.clone(), start: Start::new(tree, now) }))
    }

    pub fn tree(&self) -> Tree {
        self.start.files.tree.clone()
    }

    /// The same memory, at another time of day or with other random bytes to come.
    pub fn elsewhere(self: Arc<Self>, now: Option<u64>, seed: Option<u64>) -> Arc<Self> {
        if now.is_none() && seed.is_none() {
            return self;
        }
        let (clock, seed) =
            (now.map_or(self.start.clock, Clock::starting_at), seed.unwrap_or(self.start.seed));
        Arc::new(Self {
            image: self.image.clone(),
            start: Start { files: self.start.files.clone(), clock, seed },
        })
    }
}

pub struct Task<'a> {
    pub from: &'a Arc<Checkpoint>,
    /// The checkpoint's tree, or one that extends it.
    pub tree: Tree,
    pub patch: Option<&'a [u8]>,
    pub request: &'a [u8],
    pub budget: Option<Duration>,
    /// When the whole run must end.
    pub not_after: Instant,
}

pub struct Subject {
    limits: Limits,
    compiler: Option<Arc<dyn Bytecode>>,
    /// Kept between tasks while its memory has not grown, since a memory cannot shrink.
    instance: Option<Instance>,
}

impl Subject {
    pub(crate) fn new(limits: Limits, compiler: Option<Arc<dyn Bytecode>>) -> Self {
        Self { limits, compiler, instance: None }
    }

    /// Returns what the host saw, and the subject's last answer, unread. An error is the host's own.
    pub fn run(&mut self, task: Task) -> Result<(Witness, Vec<u8>), Error> {
        self.run_metered(task, Allowance::default()).map(|(witness, _, answer)| (witness, answer))
    }

    /// The same, with the steps that it took.
    pub fn run_metered(
        &mut self,
        task: Task,
        allowance: Allowance,
    ) -> Result<(Witness, Reading, Vec<u8>), Error> {
        let state =
            SubjectState::new(&task.from.start, task.tree.clone(), &self.limits, self.compiler.clone());
        let instance = match self.instance.take() {
            Some(instance) if instance.can_return_to(task.from) => instance.reset(task.from, state),
            _ => Instance::new(task.from, state),
        }?;
        self.perform(instance, task, allowance)
    }

    /// As [`Self::run`], but from where the last task left the subject. That one must have been answered.
    pub fn carry_on(&mut self, task: Task) -> Result<(Witness, Vec<u8>), Error> {
        let Some(mut instance) = self.instance.take_if(|it| Arc::ptr_eq(&it.from, task.from)) else {
            return self.run(task);
        };
        instance.store.data_mut().renew(task.tree.clone(), &self.limits);
        self.perform(instance, task, Allowance::default()).map(|(witness, _, answer)| (witness, answer))
    }

    fn perform(
        &mut self,
        instance: Instance,
        task: Task,
        allowance: Allowance,
    ) -> Result<(Witness, Reading, Vec<u8>), Error> {
        let instance = self.instance.insert(instance);
        let deadline = &mut instance.store.data_mut().deadline;
        *deadline = task.not_after.min(*deadline);
        instance.steps.set(&mut instance.store, Val::I64(0))?;
        let meter = &mut instance.store.data_mut().meter;
        (meter.allowance, meter.counter) = (allowance, Some(instance.steps));
        meter.time = Some((Duration::from_secs_f64(self.limits.probe_seconds), task.not_after));

        let mut started = processor_time();
        let mut exchange = || {
            if let Some(patch) = task.patch {
                let answer = instance.ask(patch, OBSERVATION_BYTES)?;
                if answer != serde_json::to_vec(&Patched::Done)? {
                    return Ok((Ending::Unpatched, answer));
                }
                started = processor_time();
            }
            instance.store.data_mut().budget_ends = task.budget.map(|budget| started + budget);
            wasmtime::Result::Ok((Ending::Answered, instance.ask(task.request, OBSERVATION_BYTES)?))
        };
        let exchanged = exchange();
        // Neither says anything about the bundle.
        if Instant::now() >= task.not_after {
            return Err(Error::OutOfTime);
        }
        if let Some(error @ Error::Machine(_)) = exchanged.as_ref().err().and_then(Error::within) {
            return Err(error);
        }
        meter::look(&mut instance.store);
        let state = instance.store.data_mut();
        let (ending, answer) = exchanged.unwrap_or_else(|error| {
            if ending_of(&error) == Ending::Trapped {
                state.output.extend(format!("\n{error:#}").bytes());
            }
            (ending_of(&error), Vec::new())
        });
        if let Some(write) = state.first_write.take() {
            state.output.extend(format!("\nthe first refused write: {write}").bytes());
        }
        let witness = Witness {
            ending,
            refused_writes: state.refused_writes,
            files_opened: state.files_opened,
            clock_reads: state.clock_reads,
            outside: state.outside.clone(),
            micros: (processor_time() - started).saturating_sub(state.compiling).as_micros() as u64,
            output: String::from_utf8_lossy(&state.output).into_owned(),
        };
        Ok((witness, std::mem::take(&mut state.meter.reading), answer))
    }

    /// The state in which the last task left the subject.
    pub fn checkpoint(&self) -> Result<Arc<Checkpoint>, Error> {
        let Instance { store, memory, from, .. } = self.instance.as_ref().context("no task has run")?;
        let SubjectState { files, clock, .. } = store.data();
        let image = from.image.capture(memory.data(store)).context("keeping the import's memory")?;
        let start = Start { files: files.clone(), clock: *clock, seed: from.start.seed.wrapping_add(1) };
        Ok(Arc::new(Checkpoint { image, start }))
    }

    /// Compiles, in an instance that does nothing else. Its memory is not reset in between: no bundle
    /// code runs in it, and the pages that it has touched are what make the next request fast.
    pub(crate) fn compile(
        &mut self,
        tree: Tree,
        request: &[u8],
        deadline: Instant,
    ) -> wasmtime::Result<Vec<u8>> {
        let start = Checkpoint::new(tree.clone(), 0)?;
        let mut state = SubjectState::new(&start.start, tree, &self.limits, None);
        state.deadline = deadline;
        let mut instance = match self.instance.take() {
            Some(mut instance) => {
                *instance.store.data_mut() = state;
                instance
            }
            None => {
                let instance = Instance::new(&start, state)?;
                image::expect_growth(instance.memory.data(&instance.store), start.image.len());
                instance
            }
        };
        let bytecode = instance.ask(request, usize::MAX);
        let printed =
            || format!("while compiling: {}", String::from_utf8_lossy(&instance.store.data().output));
        let bytecode = bytecode.with_context(printed)?;
        self.instance = Some(instance);
        Ok(bytecode)
    }
}

fn ending_of(error: &wasmtime::Error) -> Ending {
    match error.downcast_ref() {
        Some(Reached(limit)) => Ending::Reached(*limit),
        None if error.is::<I32Exit>() => Ending::Exited,
        None => Ending::Trapped,
    }
}

struct Instance {
    store: Store<SubjectState>,
    memory: Memory,
    stack_pointer: (Global, Val),
    steps: Global,
    request_buffer: TypedFunc<u32, u32>,
    serve: TypedFunc<(), u64>,
    /// Whose image is mapped over the memory.
    from: Arc<Checkpoint>,
    resets: u64,
}

impl Instance {
    fn new(from: &Arc<Checkpoint>, state: SubjectState) -> wasmtime::Result<Self> {
        static LINKED: Shared<InstancePre<SubjectState>> = Shared::new();
        let mut store = Store::new(engine::engine()?, state);
        store.epoch_deadline_callback(|mut store| {
            match meter::look(&mut store) || store.data().is_out_of_time() {
                true => Err(Reached(Limit::Time).into()),
                false => Ok(UpdateDeadline::Continue(1)),
            }
        });
        let instance = engine::once(&LINKED, link)?.instantiate(&mut store)?;
        let memory = instance.get_memory(&mut store, "memory").context("no memory")?;
        let lacking = from.image.len() - memory.data_size(&store);
        memory.grow(&mut store, (lacking / WASM_PAGE) as u64)?;
        from.image.map_over(memory.data_mut(&mut store))?;
        store.limiter(|state| state);
        let stack_pointer = instance.get_global(&mut store, "stack_pointer").context("no stack pointer")?;
        Ok(Self {
            stack_pointer: (stack_pointer, stack_pointer.get(&mut store)),
            steps: instance.get_global(&mut store, "steps").context("no count of steps")?,
            request_buffer: instance.get_typed_func(&mut store, "request_buffer")?,
            serve: instance.get_typed_func(&mut store, "serve")?,
            from: from.clone(),
            resets: 0,
            memory,
            store,
        })
    }

    fn can_return_to(&self, checkpoint: &Checkpoint) -> bool {
        self.memory.data_size(&self.store) == checkpoint.image.len()
    }

    fn reset(mut self, to: &Arc<Checkpoint>, state: SubjectState) -> wasmtime::Result<Self> {
        let memory = self.memory.data_mut(&mut self.store);
        self.resets += 1;
        match Arc::ptr_eq(&self.from, to) {
            false => to.image.map_over(memory),
            true if self.resets.is_multiple_of(RESETS_PER_RELEASE) => to.image.release(memory),
            true => to.image.restore(memory),
        }?;
        self.stack_pointer.0.set(&mut self.store, self.stack_pointer.1)?;
        *self.store.data_mut() = state;
        Ok(Self { from: to.clone(), ..self })
    }

    fn ask(&mut self, request: &[u8], most: usize) -> wasmtime::Result<Vec<u8>> {
        self.store.set_epoch_deadline(1);
        let address = self.request_buffer.call(&mut self.store, request.len().try_into()?)?;
        self.memory.write(&mut self.store, address as usize, request)?;
        let answer = self.serve.call(&mut self.store, ())?;
        let (address, len) = ((answer >> 32) as usize, answer as u32 as usize);
        if len > most {
            return Err(Reached(Limit::Observation).into());
        }
        Ok(self
            .memory
            .data(&self.store)
            .get(address..address + len)
            .context("an answer out of bounds")?
            .to_vec())
    }
}

fn link() -> wasmtime::Result<InstancePre<SubjectState>> {
    linker()?.instantiate_pre(&engine::load(&embedded::get().subject)?)
}

pub(crate) fn linker() -> wasmtime::Result<Linker<SubjectState>> {
    let mut linker = Linker::new(engine::engine()?);
    wasi::link(&mut linker)?;
    meter::link(&mut linker)?;
    Ok(linker)
}
