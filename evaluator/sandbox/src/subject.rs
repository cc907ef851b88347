//! Runs requests in the subject, each task from a checkpoint and within the limits.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use probate_protocol::{
    bundle::{Ending, Witness},
    limits::{Limit, Limits},
    subject::{OBSERVATION_BYTES, Patched},
};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use rustix::time::{ClockId, clock_gettime};
use wasmtime::{
    Global, InstancePre, Linker, Memory, ResourceLimiter, Store, TypedFunc, UpdateDeadline, Val,
    error::Context,
};
use wasmtime_wasi::{I32Exit, WasiCtxBuilder, p1::WasiP1Ctx};

use super::{
    Compiler, compiler, engine,
    image::{self, Image},
    wasi::{self, Clock},
};
use crate::sealed::{Tree, descriptors::Files};

const WASM_PAGE: usize = 1 << 16;

/// So that the pages which one large probe touched do not slow every later reset.
const RESETS_PER_RELEASE: u64 = 64;

/// Stops a guest.
#[derive(Debug, thiserror::Error)]
#[error("a limit was reached")]
pub struct Reached(pub Limit);

/// Everything that a task starts from.
pub struct Checkpoint {
    image: Image,
    files: Files,
    clock: Clock,
    /// Differs before and after the import, so that a probe does not draw the import's numbers again.
    seed: u64,
}

impl Checkpoint {
    /// Python, just started, with `tree` as its file system.
    pub fn new(tree: Tree, now: u64) -> wasmtime::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            image: Image::base()?.clone(),
            files: Files::new(tree),
            clock: Clock::starting_at(now),
            seed: 0,
        }))
    }

    pub fn tree(&self) -> Tree {
        self.files.tree.clone()
    }
}

pub struct Task<'a> {
    pub from: &'a Arc<Checkpoint>,
    /// The checkpoint's tree, or one that extends it.
    pub tree: Tree,
    pub patch: Option<&'a [u8]>,
    pub request: &'a [u8],
    pub budget: Option<Duration>,
}

/// What the host keeps for one task. Each task gets a new one.
pub struct World {
    pub plumbing: WasiP1Ctx,
    pub files: Files,
    pub clock: Clock,
    pub refused_writes: u64,
    pub files_opened: u64,
    pub output: Vec<u8>,
    /// Absent in the instances that compile.
    pub compiler: Option<Arc<Compiler>>,
    pub deadline: Instant,
    /// The processor time at which this thread's budget ends.
    pub budget_ends: Option<Duration>,
    /// Processor time that this thread spent compiling for the task, which no budget covers.
    pub compiling: Duration,
    memory_bytes: u64,
}

impl World {
    pub fn new(from: &Checkpoint, tree: Tree, limits: &Limits, compiler: Option<Arc<Compiler>>) -> Self {
        let mut files = from.files.clone();
        files.tree = tree;
        Self {
            plumbing: WasiCtxBuilder::new()
                .secure_random(Xoshiro256PlusPlus::seed_from_u64(from.seed))
                .build_p1(),
            files,
            clock: from.clock,
            refused_writes: 0,
            files_opened: 0,
            output: Vec::new(),
            compiler,
            deadline: Instant::now() + Duration::from_secs_f64(limits.probe_seconds),
            budget_ends: None,
            compiling: Duration::ZERO,
            memory_bytes: limits.probe_memory_bytes,
        }
    }

    fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
            || self.budget_ends.is_some_and(|end| processor_time() >= end + self.compiling)
    }
}

impl ResourceLimiter for World {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        // A trap and not a refusal, which Python could catch as `MemoryError`.
        if desired as u64 > self.memory_bytes { Err(Reached(Limit::Memory).into()) } else { Ok(true) }
    }

    fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}

pub fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

pub struct Subject {
    limits: Limits,
    compiler: Option<Arc<Compiler>>,
    /// Kept between tasks while its memory has not grown, since a memory cannot shrink.
    instance: Option<Instance>,
}

impl Subject {
    pub fn new(limits: Limits, compiler: Option<Arc<Compiler>>) -> Self {
        Self { limits, compiler, instance: None }
    }

    /// Returns what the host saw, and the subject's last answer, unread. An error is the host's own.
    pub fn run(&mut self, task: Task) -> wasmtime::Result<(Witness, Vec<u8>)> {
        let world = World::new(task.from, task.tree, &self.limits, self.compiler.clone());
        let instance = match self.instance.take() {
            Some(instance) if instance.can_return_to(task.from) => instance.reset(task.from, world),
            _ => Instance::new(task.from, world),
        }?;
        let instance = self.instance.insert(instance);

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
        let world = instance.store.data_mut();
        let (ending, answer) = exchanged.unwrap_or_else(|error| {
            if ending_of(&error) == Ending::Trapped {
                world.output.extend(format!("\n{error:#}").bytes());
            }
            (ending_of(&error), Vec::new())
        });
        let witness = Witness {
            ending,
            refused_writes: world.refused_writes,
            files_opened: world.files_opened,
            micros: (processor_time() - started).saturating_sub(world.compiling).as_micros() as u64,
            output: String::from_utf8_lossy(&world.output).into_owned(),
        };
        Ok((witness, answer))
    }

    /// The state in which the last task left the subject.
    pub fn checkpoint(&self) -> wasmtime::Result<Arc<Checkpoint>> {
        let Instance { store, memory, from, .. } = self.instance.as_ref().context("no task has run")?;
        let World { files, clock, .. } = store.data();
        let image = from.image.capture(memory.data(store))?;
        Ok(Arc::new(Checkpoint { image, files: files.clone(), clock: *clock, seed: from.seed + 1 }))
    }

    /// Compiles, in an instance that does nothing else. Its memory is not reset in between: no bundle
    /// code runs in it, and the pages that it has touched are what make the next request fast.
    pub fn compile(&mut self, tree: Tree, request: &[u8], deadline: Instant) -> wasmtime::Result<Vec<u8>> {
        let start = Checkpoint::new(tree.clone(), 0)?;
        let world = World { deadline, ..World::new(&start, tree, &self.limits, None) };
        let mut instance = match self.instance.take() {
            Some(mut instance) => {
                *instance.store.data_mut() = world;
                instance
            }
            None => {
                let instance = Instance::new(&start, world)?;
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
    store: Store<World>,
    memory: Memory,
    stack_pointer: (Global, Val),
    request_buffer: TypedFunc<u32, u32>,
    serve: TypedFunc<(), u64>,
    /// Whose image is mapped over the memory.
    from: Arc<Checkpoint>,
    resets: u64,
}

impl Instance {
    fn new(from: &Arc<Checkpoint>, world: World) -> wasmtime::Result<Self> {
        static LINKED: OnceLock<Result<InstancePre<World>, String>> = OnceLock::new();
        let mut store = Store::new(engine::engine()?, world);
        store.epoch_deadline_callback(|store| match store.data().is_out_of_time() {
            true => Err(Reached(Limit::Time).into()),
            false => Ok(UpdateDeadline::Continue(1)),
        });
        let instance = engine::once(&LINKED, link)?.instantiate(&mut store)?;
        let memory = instance.get_memory(&mut store, "memory").context("no memory")?;
        let lacking = from.image.len() - memory.data_size(&store);
        memory.grow(&mut store, (lacking / WASM_PAGE) as u64)?;
        from.image.map_over(memory.data_mut(&mut store))?;
        store.limiter(|world| world);
        let stack_pointer = instance.get_global(&mut store, "stack_pointer").context("no stack pointer")?;
        Ok(Self {
            stack_pointer: (stack_pointer, stack_pointer.get(&mut store)),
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

    fn reset(mut self, to: &Arc<Checkpoint>, world: World) -> wasmtime::Result<Self> {
        let memory = self.memory.data_mut(&mut self.store);
        self.resets += 1;
        match Arc::ptr_eq(&self.from, to) {
            false => to.image.map_over(memory),
            true if self.resets.is_multiple_of(RESETS_PER_RELEASE) => to.image.release(memory),
            true => to.image.restore(memory),
        }?;
        self.stack_pointer.0.set(&mut self.store, self.stack_pointer.1)?;
        *self.store.data_mut() = world;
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

fn link() -> wasmtime::Result<InstancePre<World>> {
    linker()?.instantiate_pre(&engine::load(&probate_guests::SUBJECT)?)
}

pub fn linker() -> wasmtime::Result<Linker<World>> {
    let mut linker = Linker::new(engine::engine()?);
    wasi::link(&mut linker)?;
    compiler::link(&mut linker)?;
    Ok(linker)
}
