//! What every call shares: the guest's memory, and the ways to fail.

use probate_protocol::limits::Limit;
use wasmtime::{Caller, Extern, bail};
use wasmtime_wasi::p1::types::{Errno, Iovec};
use wiggle::{GuestError, GuestMemory, GuestPtr};

use crate::sealed::{Missing, descriptors::Fault};

pub const MODULE: &str = "wasi_snapshot_preview1";

/// As `IOV_MAX`. It bounds the work in one call, during which no deadline is checked.
pub const MAX_VECTORS: u32 = 1024;

/// Stops a guest.
#[derive(Debug, thiserror::Error)]
#[error("a limit was reached")]
pub struct Reached(pub Limit);

pub enum Failure {
    /// The guest is told, and carries on.
    Errno(Errno),
    /// The guest is stopped.
    Limit(Limit),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<GuestError> for Failure {
    fn from(error: GuestError) -> Self {
        Self::Errno(match error {
            GuestError::InvalidUtf8(_) => Errno::Ilseq,
            GuestError::InvalidEnumValue(_) | GuestError::InvalidFlagValue(_) => Errno::Inval,
            _ => Errno::Fault,
        })
    }
}

impl From<Missing> for Failure {
    fn from(missing: Missing) -> Self {
        Self::Errno(match missing {
            Missing::NotFound => Errno::Noent,
            Missing::NotAFolder => Errno::Notdir,
            Missing::TooManyLinks => Errno::Loop,
            Missing::NameTooLong => Errno::Nametoolong,
            Missing::Denied => Errno::Acces,
            Missing::Exceeds(limit) => return Self::Limit(limit),
        })
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Errno(match fault {
            Fault::Path(missing) => return missing.into(),
            Fault::NotOpen => Errno::Badf,
            Fault::IsAFolder => Errno::Isdir,
            Fault::IsTheRoot => Errno::Notsup,
            Fault::TooManyOpen => Errno::Mfile,
            Fault::NoSuchPosition => Errno::Inval,
        })
    }
}

/// Runs the body of a call on the guest's memory, and turns what it returns into an errno or a trap.
pub fn serve<T>(
    caller: &mut Caller<T>,
    body: impl FnOnce(&mut T, &mut GuestMemory) -> Result<(), Failure>,
) -> wasmtime::Result<u32> {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else {
        bail!("the guest exports no memory")
    };
    let (bytes, state) = memory.data_and_store_mut(caller);
    match body(state, &mut GuestMemory::Unshared(bytes)) {
        Ok(()) => Ok(0),
        Err(Failure::Errno(errno)) => Ok(u16::from(errno).into()),
        Err(Failure::Limit(limit)) => Err(Reached(limit).into()),
    }
}

pub fn buffer<'a>(memory: &'a mut GuestMemory, start: u32, len: u32) -> Result<&'a mut [u8], Failure> {
    Ok(memory.as_slice_mut(GuestPtr::new((start, len)))?.ok_or(Errno::Fault)?)
}

/// Hands `step` the first buffer of a vectored read or write that is not empty, and stores its count at `done`.
/// A short count is allowed, and the guest's C library comes back for the rest.
pub fn transfer(
    memory: &mut GuestMemory,
    vectors: u32,
    count: u32,
    done: u32,
    step: impl FnOnce(&mut [u8]) -> Result<usize, Failure>,
) -> Result<(), Failure> {
    (count <= MAX_VECTORS).then_some(()).ok_or(Errno::Inval)?;
    let mut first = (0, 0);
    for vector in GuestPtr::<[Iovec]>::new((vectors, count)).iter() {
        let vector = memory.read(vector?)?;
        if vector.buf_len > 0 {
            first = (vector.buf.offset(), vector.buf_len);
            break;
        }
    }
    let moved = step(buffer(memory, first.0, first.1)?)?;
    Ok(memory.write(GuestPtr::new(done), moved as u32)?)
}
