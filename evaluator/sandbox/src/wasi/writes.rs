//! Every call that would change a file. The host counts it, so that a write is witnessed even where
//! Python swallows the error, and answers "read-only file system". Its arguments are never read here.

use wasmtime::{
    Caller, FuncType, Linker, Val,
    ValType::{self, I32, I64},
};
use wasmtime_wasi::p1::types::Errno;

use super::call::{MODULE, serve, transfer};
use crate::subject_state::SubjectState;

/// Enough of what a probe prints to explain it.
const OUTPUT_BYTES: usize = 16 << 10;

const REFUSED: [(&str, &[ValType]); 11] = [
    ("fd_allocate", &[I32, I64, I64]),
    ("fd_filestat_set_size", &[I32, I64]),
    ("fd_filestat_set_times", &[I32, I64, I64, I32]),
    ("fd_pwrite", &[I32, I32, I32, I64, I32]),
    ("path_create_directory", &[I32, I32, I32]),
    ("path_filestat_set_times", &[I32, I32, I32, I32, I64, I64, I32]),
    ("path_link", &[I32, I32, I32, I32, I32, I32, I32]),
    ("path_remove_directory", &[I32, I32, I32]),
    ("path_rename", &[I32, I32, I32, I32, I32, I32]),
    ("path_symlink", &[I32, I32, I32, I32, I32]),
    ("path_unlink_file", &[I32, I32, I32]),
];

/// `what` describes the call, for people.
pub fn refuse(state: &mut SubjectState, what: &str) -> Errno {
    state.first_write.get_or_insert_with(|| what.into());
    state.refused_writes += 1;
    Errno::Rofs
}

pub fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    for (name, parameters) in REFUSED {
        let signature = FuncType::new(linker.engine(), parameters.iter().cloned(), [I32]);
        linker.func_new(MODULE, name, signature, move |mut caller, _, results| {
            results.fill(Val::I32(u16::from(refuse(caller.data_mut(), name)).into()));
            Ok(())
        })?;
    }
    linker.func_wrap(MODULE, "fd_write", |mut caller: Caller<SubjectState>, fd, vectors, count, done| {
        serve(&mut caller, |state, memory| {
            if !state.files.is_sink(fd)? {
                return Err(refuse(state, "fd_write").into());
            }
            transfer(memory, vectors, count, done, |bytes| {
                if matches!(fd, 1 | 2) {
                    state.output.extend(bytes.iter().take(OUTPUT_BYTES - state.output.len()));
                }
                Ok(bytes.len())
            })
        })
    })?;
    Ok(())
}
