//! The subject's WASI. wasmtime-wasi supplies the types, the bounds checks and the calls that touch
//! nothing (arguments, environment, seeded randomness, exit). It is given no folder and no socket, and
//! every call below takes the place of its own.
//!
//! | Module | Calls |
//! | --- | --- |
//! | `files` | reading, from the sealed tree |
//! | `outside` | none: it counts the paths that lead out of that tree |
//! | `writes` | everything that would change a file: counted, then refused |
//! | `clock` | time, which is virtual |
//! | `idle` | flushing and advice, which change nothing; sockets and signals, which do not exist |
//! | `bytecode` | compiled code; this call, and that of [`crate::meter`], are not WASI |
//! | `call` | what they all share: the guest's memory, and how a call fails |

mod bytecode;
pub mod call;
pub mod clock;
mod files;
mod idle;
mod outside;
mod writes;

use wasmtime::Linker;

use crate::subject_state::SubjectState;

pub fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    wasmtime_wasi::p1::add_to_linker_sync(linker, |state| &mut state.plumbing)?;
    linker.allow_shadowing(true);
    files::link(linker)?;
    writes::link(linker)?;
    idle::link(linker)?;
    clock::link(linker)?;
    bytecode::link(linker)
}
