//! Loads the embedded guests, in place.

use std::{
    ptr::NonNull,
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
    time::Duration,
};

use rustix::{
    mm::{MprotectFlags, mprotect},
    time::{ClockId, clock_gettime},
};
use wasmtime::{CustomCodeMemory, Engine, Module};

use crate::{
    config::{GUEST_STACK_BYTES, config},
    embedded::Guest,
    error::Error,
};

/// How often a running guest stops to have its deadline checked.
const TICK: Duration = Duration::from_millis(5);

/// A guest's calls use the stack of the thread that makes them; the rest is for the host's own.
const THREAD_STACK_BYTES: usize = GUEST_STACK_BYTES + (16 << 20);

/// Starts a thread on which a guest can run.
pub(crate) fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>, Error> {
    guest_thread().spawn(work).map_err(Error::no_thread)
}

/// Does `work` on such a thread, and waits for it.
pub fn on_guest_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let thread = guest_thread().spawn_scoped(scope, work).map_err(Error::no_thread)?;
        thread.join().map_err(|_| Error::Internal("a panic".into()))
    })
}

pub fn guest_thread() -> thread::Builder {
    thread::Builder::new().stack_size(THREAD_STACK_BYTES)
}

/// Of this thread. Unlike the time of day, it does not depend on how busy the machine is.
pub(crate) fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

pub(crate) type Shared<T> = OnceLock<Result<T, Error>>;

/// Keeps the result of `make`, so that everything in the process shares one.
pub(crate) fn once<T>(
    cell: &'static Shared<T>,
    make: impl FnOnce() -> wasmtime::Result<T>,
) -> wasmtime::Result<&'static T> {
    cell.get_or_init(|| Ok(make()?)).as_ref().map_err(|error| error.clone().into())
}

pub fn engine() -> wasmtime::Result<&'static Engine> {
    static ENGINE: Shared<Engine> = Shared::new();
    once(&ENGINE, || {
        require_processor()?;
        let mut config = config();
        // A judge on a stack of its own needs the same room there as on a thread.
        config.async_stack_size(THREAD_STACK_BYTES).with_custom_code_memory(Some(Arc::new(InPlace)));
        let engine = Engine::new(&config)?;
        let ticking = engine.clone();
        let tick = move || {
            loop {
                thread::sleep(TICK);
                ticking.increment_epoch();
            }
        };
        thread::Builder::new().spawn(tick).map_err(Error::no_thread)?;
        Ok(engine)
    })
}

/// Wasmtime checks this too, in words that mean nothing to an operator.
fn require_processor() -> Result<(), Error> {
    #[cfg(target_arch = "x86_64")]
    for (name, is_there) in [
        ("SSE3", is_x86_feature_detected!("sse3")),
        ("SSSE3", is_x86_feature_detected!("ssse3")),
        ("SSE4.1", is_x86_feature_detected!("sse4.1")),
        ("SSE4.2", is_x86_feature_detected!("sse4.2")),
        ("POPCNT", is_x86_feature_detected!("popcnt")),
    ] {
        if !is_there {
            return Err(Error::Machine(format!(
                "this processor lacks {name}, and Probate needs x86-64-v2; in a virtual machine, choose a newer CPU model"
            )));
        }
    }
    Ok(())
}

#[allow(unsafe_code)]
pub(crate) fn load(guest: &'static Guest) -> wasmtime::Result<Module> {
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
        let made =
            unsafe { mprotect(start.cast_mut().cast(), len, MprotectFlags::READ | MprotectFlags::EXEC) };
        Ok(made.map_err(|errno| {
            Error::Machine(format!(
                "the system forbids making the guests' code executable ({errno}); allow executable mappings for \
                 probate: see systemd's MemoryDenyWriteExecute, SELinux's execmem and the seccomp profile"
            ))
        })?)
    }

    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}
