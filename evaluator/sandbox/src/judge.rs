//! The judge has no file, no clock that matters and no subject: only a pipe in and a pipe out.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    sync::{Arc, Mutex},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use probate_protocol::{
    limits::MIB,
    wire::{Blobs, Channel},
};
use serde::{Serialize, de::DeserializeOwned};
use wasmtime::{Caller, InstancePre, Linker, ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::{
    WasiCtxBuilder,
    p1::{WasiP1Ctx, types::Errno},
};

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

pub struct Judge {
    channel: Channel,
    limits: Arc<Mutex<JudgeLimits>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

struct JudgeState {
    plumbing: WasiP1Ctx,
    input: PipeReader,
    output: PipeWriter,
    stderr: Vec<u8>,
    limits: Arc<Mutex<JudgeLimits>>,
    bytes_received: u64,
    /// In processor time.
    last_spoke: Duration,
}

impl Judge {
    pub fn start() -> Result<Self, Error> {
        Self::within(JudgeLimits::DEFAULT)
    }

    pub fn within(limits: JudgeLimits) -> Result<Self, Error> {
        let pipe = || io::pipe().map_err(|error| Error::Machine(format!("cannot make a pipe: {error}")));
        let ((input, to_judge), (from_judge, output)) = (pipe()?, pipe()?);
        let limits = Arc::new(Mutex::new(limits));
        let state = JudgeState {
            plumbing: WasiCtxBuilder::new().build_p1(),
            input,
            output,
            stderr: Vec::new(),
            limits: limits.clone(),
            bytes_received: 0,
            last_spoke: Duration::ZERO,
        };
        let thread = engine::spawn(move || run(state))?;
        Ok(Self { channel: Channel::new(from_judge, to_judge), limits, thread: Some(thread) })
    }

    /// They hold from the step that the judge is in.
    pub fn set_limits(&self, limits: JudgeLimits) {
        *self.limits.lock().expect("no thread panics") = limits;
    }

    pub fn send(&mut self, message: &impl Serialize, blobs: &[&[u8]]) -> Result<(), Error> {
        self.channel.send(message, blobs).map_err(|error| self.stopped(&error))
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<(T, Blobs), Error> {
        self.channel.receive().map_err(|error| self.stopped(&error))
    }

    fn stopped(&mut self, error: &io::Error) -> Error {
        // Hanging up ends a judge that is still waiting.
        self.channel = Channel::new(io::empty(), io::sink());
        match self.thread.take().map(JoinHandle::join) {
            Some(Ok(Err(cause)))
                if matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe) =>
            {
                cause
            }
            _ => Error::Internal(format!("talking to the judge: {error}")),
        }
    }
}

impl JudgeState {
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

fn run(state: JudgeState) -> Result<(), Error> {
    static LINKED: Shared<InstancePre<JudgeState>> = Shared::new();
    let linked = engine::once(&LINKED, link)?;
    let mut store = Store::new(engine::engine()?, state);
    store.limiter(|state| state);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        Ok(store.data().check_time().map(|()| UpdateDeadline::Continue(1))?)
    });
    let instance = linked.instantiate(&mut store)?;
    if let Some(memory) = instance.get_memory(&mut store, "memory") {
        image::expect_growth(memory.data(&store), memory.data_size(&store));
    }
    let main = instance.get_typed_func::<(), ()>(&mut store, "_start")?;
    main.call(&mut store, ()).map_err(|error| {
        let said = String::from_utf8_lossy(&store.data().stderr);
        Error::within(&error).unwrap_or_else(|| Error::JudgeCrashed(format!("{}: {error:#}", said.trim())))
    })
}

fn link() -> wasmtime::Result<InstancePre<JudgeState>> {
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
    linker.func_wrap(
        MODULE,
        "fd_write",
        |mut caller: Caller<JudgeState>, fd: u32, vectors, count, done| {
            call::serve(&mut caller, |state, memory| {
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
        },
    )?;
    linker.instantiate_pre(&engine::load(&embedded::get().judge)?)
}
