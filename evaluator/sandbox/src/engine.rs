//! Loads the embedded guests, in place.

use std::{
    ptr::NonNull,
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
    time::Duration,
};

use probate_guests::{GUEST_STACK_BYTES, Guest, JUDGE, SUBJECT};
use probate_protocol::bundle::Guests;
use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::{CustomCodeMemory, Engine, Module};

use crate::Error;

/// How often a running guest stops to have its deadline checked.
const TICK: Duration = Duration::from_millis(5);

/// A guest's calls use the stack of the thread that makes them; the rest is for the host's own.
const THREAD_STACK_BYTES: usize = GUEST_STACK_BYTES + (16 << 20);

/// Starts a thread on which a guest can run.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>, Error> {
    guest_thread().spawn(work).map_err(|error| Error::Tool(format!("cannot start a thread: {error}")))
}

/// Does `work` on such a thread, and waits for it.
pub fn on_guest_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    spawn(work)?.join().map_err(|_| Error::Tool("a panic".into()))?
}

pub fn guest_thread() -> thread::Builder {
    thread::Builder::new().stack_size(THREAD_STACK_BYTES)
}

pub fn guest_digests() -> Guests {
    let digest = |guest: &Guest| guest.sha256.parse().expect("the build script wrote a digest");
    Guests { judge: digest(&JUDGE), subject: digest(&SUBJECT) }
}

/// Keeps the result of `make`, so that everything in the process shares one.
pub fn once<T>(
    cell: &'static OnceLock<Result<T, String>>,
    make: impl FnOnce() -> wasmtime::Result<T>,
) -> wasmtime::Result<&'static T> {
    let made = cell.get_or_init(|| make().map_err(|error| format!("{error:#}")));
    made.as_ref().map_err(|message| wasmtime::Error::msg(message.clone()))
}

pub fn engine() -> wasmtime::Result<&'static Engine> {
    static ENGINE: OnceLock<Result<Engine, String>> = OnceLock::new();
    once(&ENGINE, || {
        let engine = Engine::new(probate_guests::config().with_custom_code_memory(Some(Arc::new(InPlace))))?;
        let ticking = engine.clone();
        thread::Builder::new().spawn(move || {
            loop {
                thread::sleep(TICK);
                ticking.increment_epoch();
            }
        })?;
        Ok(engine)
    })
}

#[allow(unsafe_code)]
pub fn load(guest: &'static Guest) -> wasmtime::Result<Module> {
    // SAFETY: the build script made these bytes with this version of Wasmtime. They are part of the
    // executable's read-only data, so they are as trustworthy as this code and outlive the module.
    unsafe { Module::deserialize_raw(engine()?, NonNull::from(guest.compiled)) }
}

/// Makes embedded code executable where it lies, which saves copying it. It is never writable.
struct InPlace;

impl CustomCodeMemory for InPlace {
    fn required_alignment(&self) -> usize {
        rustix::param::page_size()
    }

    #[allow(unsafe_code)]
    fn publish_executable(&self, start: *const u8, len: usize) -> wasmtime::Result<()> {
        // SAFETY: Wasmtime passes whole pages of a module that `load` gave it. They stay readable.
        Ok(unsafe { mprotect(start.cast_mut().cast(), len, MprotectFlags::READ | MprotectFlags::EXEC) }?)
    }

    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}
