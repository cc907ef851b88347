//! The judge's instance: its two calls, and the limits on it.

use std::{
    io::{Read, Write},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use probate_protocol::limits::MIB;
use wasmtime::{
    Caller, Instance, InstancePre, Linker, Module, ResourceLimiter, Store, TypedFunc, UpdateDeadline,
};
use wasmtime_wasi::{
    WasiCtxBuilder,
    p1::{WasiP1Ctx, types::Errno},
};

use super::fiber;
use crate::{
    embedded,
    engine::{self, Shared, processor_time},
    error::Error,
    image,
    wasi::call::{self, MODULE},
};

/// What each byte that the judge is sent adds to its limits, so that they grow with the job, and no faster.
/// Healthy input needs a small part of the time, and under half of the memory.
pub const NANOSECONDS_PER_BYTE: u64 = 4000;
pub const MEMORY_PER_BYTE: u64 = 16;

/// What the judge may use before it has been sent anything.
#[derive(Clone, Copy)]
pub struct JudgeLimits {
    /// Processor time between two messages, so a busy machine does not trip it.
    pub step: Duration,
    pub memory_bytes: u64,
    pub deadline: Option<Instant>,
}

impl JudgeLimits {
    pub const DEFAULT: Self =
        Self { step: Duration::from_secs(120), memory_bytes: 1024 * MIB, deadline: None };
}

/// Enough for a panic's message.
const STDERR_BYTES: usize = 2048;

pub struct JudgeState {
    plumbing: WasiP1Ctx,
    input: Box<dyn Read + Send>,
    output: Box<dyn Write + Send>,
    stderr: Vec<u8>,
    limits: Arc<Mutex<JudgeLimits>>,
    bytes_received: u64,
    /// In processor time.
    last_spoke: Duration,
}

impl JudgeState {
    pub fn new(
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        limits: &Arc<Mutex<JudgeLimits>>,
    ) -> Self {
        Self {
            plumbing: WasiCtxBuilder::new().build_p1(),
            input: Box::new(input),
            output: Box::new(output),
            stderr: Vec::new(),
            limits: limits.clone(),
            bytes_received: 0,
            last_spoke: Duration::ZERO,
        }
    }

    fn limits(&self) -> JudgeLimits {
        *self.limits.lock().expect("no thread panics")
    }

    fn check_time(&self) -> Result<(), Error> {
        let JudgeLimits { step, deadline, .. } = self.limits();
        let allowed = step + Duration::from_nanos(self.bytes_received * NANOSECONDS_PER_BYTE);
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::OutOfTime)
        } else if processor_time() - self.last_spoke > allowed {
            Err(Error::JudgeTime(allowed.as_secs_f64()))
        } else {
            Ok(())
        }
    }
}

impl ResourceLimiter for JudgeState {
    fn memory_growing(&mut self, _: usize, desired: usize, most: Option<usize>) -> wasmtime::Result<bool> {
        let allowed = self.limits().memory_bytes + self.bytes_received * MEMORY_PER_BYTE;
        let allowed = allowed.min(most.map_or(u64::MAX, |most| most as u64));
        if desired as u64 > allowed { Err(Error::JudgeMemory(allowed / MIB).into()) } else { Ok(true) }
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(error)
    }

    fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}

pub fn run(state: JudgeState) -> Result<(), Error> {
    static LINKED: Shared<InstancePre<JudgeState>> = Shared::new();
    let mut store = store(state)?;
    let instance = engine::once(&LINKED, || link(false))?.instantiate(&mut store)?;
    entry_point(instance, &mut store)?.call(&mut store, ()).map_err(|error| failure(&error, store.data()))
}

pub async fn run_in_turns(state: JudgeState) -> Result<(), Error> {
    let (mut store, linked) = (store(state)?, link(true)?);
    let instance = linked.instantiate_async(&mut store).await?;
    let main = entry_point(instance, &mut store)?;
    main.call_async(&mut store, ()).await.map_err(|error| failure(&error, store.data()))
}

fn store(state: JudgeState) -> wasmtime::Result<Store<JudgeState>> {
    let mut store = Store::new(engine::engine()?, state);
    store.limiter(|state| state);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        Ok(store.data().check_time().map(|()| UpdateDeadline::Continue(1))?)
    });
    Ok(store)
}

fn entry_point(instance: Instance, store: &mut Store<JudgeState>) -> wasmtime::Result<TypedFunc<(), ()>> {
    if let Some(memory) = instance.get_memory(&mut *store, "memory") {
        image::expect_growth(memory.data(&*store), memory.data_size(&*store));
    }
    instance.get_typed_func(store, "_start")
}

fn failure(error: &wasmtime::Error, state: &JudgeState) -> Error {
    let said = String::from_utf8_lossy(&state.stderr);
    Error::within(error).unwrap_or_else(|| Error::JudgeCrashed(format!("{}: {error:#}", said.trim())))
}

fn link(takes_turns: bool) -> wasmtime::Result<InstancePre<JudgeState>> {
    let mut linker = Linker::new(engine::engine()?);
    wasmtime_wasi::p1::add_to_linker_sync(&mut linker, |state: &mut JudgeState| &mut state.plumbing)?;
    linker.allow_shadowing(true);
    linker.func_wrap(
        MODULE,
        "fd_read",
        |mut caller: Caller<JudgeState>, fd: u32, vectors, count, done| {
            call::serve(&mut caller, |state, memory| {
                (fd == 0).then_some(()).ok_or(Errno::Badf)?;
                let read = call::transfer(memory, vectors, count, done, |buffer| {
                    let count = state.input.read(buffer).map_err(|_| Errno::Io)?;
                    state.bytes_received += count as u64;
                    Ok(count)
                });
                state.last_spoke = processor_time();
                read
            })
        },
    )?;
    if takes_turns {
        linker.func_wrap_async(MODULE, "fd_write", |mut caller, (fd, vectors, count, done)| {
            Box::new(async move {
                let errno = write(&mut caller, fd, vectors, count, done)?;
                fiber::pause().await;
                // What this thread has done since was the host's work.
                caller.data_mut().last_spoke = processor_time();
                Ok(errno)
            })
        })?;
    } else {
        linker.func_wrap(
            MODULE,
            "fd_write",
            |mut caller: Caller<JudgeState>, fd, vectors, count, done| {
                write(&mut caller, fd, vectors, count, done)
            },
        )?;
    }
    // Code that is used in place can be loaded only once.
    static LOADED: Shared<Module> = Shared::new();
    linker.instantiate_pre(engine::once(&LOADED, || engine::load(&embedded::get().judge))?)
}

fn write(
    caller: &mut Caller<JudgeState>,
    fd: u32,
    vectors: u32,
    count: u32,
    done: u32,
) -> wasmtime::Result<u32> {
    call::serve(caller, |state, memory| {
        call::transfer(memory, vectors, count, done, |bytes| {
            match fd {
                1 => state.output.write_all(bytes).map_err(|_| Errno::Pipe)?,
                2 => state.stderr.extend(bytes.iter().take(STDERR_BYTES - state.stderr.len())),
                _ => return Err(Errno::Badf.into()),
            }
            state.last_spoke = processor_time();
            Ok(bytes.len())
        })
    })
}
