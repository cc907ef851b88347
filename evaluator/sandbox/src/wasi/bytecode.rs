//! `probate.bytecode`, the subject's one import that is not WASI.

use wasmtime::{Caller, Linker};
use wasmtime_wasi::p1::types::Errno;

use super::call::{buffer, serve};
use crate::{engine::processor_time, subject_state::SubjectState};

const QUERY_BYTES: u32 = 8192;

pub fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    linker.func_wrap(
        "probate",
        "bytecode",
        |mut caller: Caller<SubjectState>, query, query_len: u32, out, room: u32| {
            let mut answer = Ok(0);
            serve(&mut caller, |state, memory| {
                let compiler =
                    state.compiler.clone().filter(|_| query_len <= QUERY_BYTES).ok_or(Errno::Inval)?;
                let (path, function): (String, _) =
                    serde_json::from_slice(buffer(memory, query, query_len)?).map_err(|_| Errno::Inval)?;
                if out == 0 {
                    compiler.warm(&state.files.tree, &path, function);
                    return Ok(());
                }
                let out = buffer(memory, out, room)?;
                let started = processor_time();
                let made = compiler.bytecode(&state.files.tree, &path, function, state.deadline);
                answer = made.ok_or(Errno::Noent)?.map(|bytecode| {
                    if let Some(out) = out.get_mut(..bytecode.len()) {
                        out.copy_from_slice(&bytecode);
                    }
                    bytecode.len() as u32
                });
                state.compiling += processor_time() - started;
                Ok(())
            })?;
            answer
        },
    )?;
    Ok(())
}
