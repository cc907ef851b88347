//! The judge has no file, no clock that matters and no subject: only a pipe in and a pipe out.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    sync::OnceLock,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use probate_protocol::wire::{Blobs, Channel};
use serde::{Serialize, de::DeserializeOwned};
use wasmtime::{Caller, InstancePre, Linker, Store, UpdateDeadline, bail};
use wasmtime_wasi::{
    WasiCtxBuilder,
    p1::{WasiP1Ctx, types::Errno},
};

use super::{
    engine, image,
    wasi::{self, MODULE},
};
use crate::Error;

/// The longest that the judge may think between two messages. Only input built to stall a parser comes near it.
pub const THINKING_TIME: Duration = Duration::from_secs(120);

/// Enough for a panic's message.
const STDERR_BYTES: usize = 2048;

pub struct Judge {
    channel: Channel,
    thread: Option<JoinHandle<wasmtime::Result<()>>>,
}

struct Room {
    plumbing: WasiP1Ctx,
    input: PipeReader,
    output: PipeWriter,
    stderr: Vec<u8>,
    last_spoke: Instant,
}

impl Judge {
    pub fn start() -> Result<Self, Error> {
        let pipe = || io::pipe().map_err(|error| Error::Tool(format!("cannot make a pipe: {error}")));
        let ((input, to_judge), (from_judge, output)) = (pipe()?, pipe()?);
        let thread = engine::spawn(move || run(input, output))?;
        Ok(Self { channel: Channel::new(from_judge, to_judge), thread: Some(thread) })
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
                Error::Tool(format!("the judge stopped: {cause:#}"))
            }
            _ => Error::Tool(format!("talking to the judge: {error}")),
        }
    }
}

fn run(input: PipeReader, output: PipeWriter) -> wasmtime::Result<()> {
    static LINKED: OnceLock<Result<InstancePre<Room>, String>> = OnceLock::new();
    let linked = engine::once(&LINKED, link)?;
    let plumbing = WasiCtxBuilder::new().build_p1();
    let room = Room { plumbing, input, output, stderr: Vec::new(), last_spoke: Instant::now() };
    let mut store = Store::new(engine::engine()?, room);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        if store.data().last_spoke.elapsed() > THINKING_TIME {
            bail!("it took more than {} s over one step", THINKING_TIME.as_secs());
        }
        Ok(UpdateDeadline::Continue(1))
    });
    let instance = linked.instantiate(&mut store)?;
    if let Some(memory) = instance.get_memory(&mut store, "memory") {
        image::expect_growth(memory.data(&store), memory.data_size(&store));
    }
    let main = instance.get_typed_func::<(), ()>(&mut store, "_start")?;
    main.call(&mut store, ())
        .map_err(|error| error.context(String::from_utf8_lossy(&store.data().stderr).trim().to_owned()))
}

fn link() -> wasmtime::Result<InstancePre<Room>> {
    let mut linker = Linker::new(engine::engine()?);
    wasmtime_wasi::p1::add_to_linker_sync(&mut linker, |room: &mut Room| &mut room.plumbing)?;
    linker.allow_shadowing(true);
    linker.func_wrap(MODULE, "fd_read", |mut caller: Caller<Room>, fd: u32, vectors, count, done| {
        wasi::serve(&mut caller, |room, memory| {
            (fd == 0).then_some(()).ok_or(Errno::Badf)?;
            let read = wasi::transfer(memory, vectors, count, done, |buffer| {
                Ok(room.input.read(buffer).map_err(|_| Errno::Io)?)
            });
            room.last_spoke = Instant::now();
            read
        })
    })?;
    linker.func_wrap(MODULE, "fd_write", |mut caller: Caller<Room>, fd: u32, vectors, count, done| {
        wasi::serve(&mut caller, |room, memory| {
            wasi::transfer(memory, vectors, count, done, |bytes| {
                match fd {
                    1 => room.output.write_all(bytes).map_err(|_| Errno::Pipe)?,
                    2 => room.stderr.extend(bytes.iter().take(STDERR_BYTES - room.stderr.len())),
                    _ => return Err(Errno::Badf.into()),
                }
                room.last_spoke = Instant::now();
                Ok(bytes.len())
            })
        })
    })?;
    linker.instantiate_pre(&engine::load(&probate_guests::JUDGE)?)
}
