//! The calls that have nothing to act on here.

use wasmtime::{
    FuncType, Linker, Val,
    ValType::{self, I32, I64},
};
use wasmtime_wasi::p1::types::Errno;

use super::call::MODULE;
use crate::subject_state::SubjectState;

/// Each succeeds on an open descriptor, its first argument: no file has anything to flush, or ever blocks.
const WITHOUT_EFFECT: [(&str, &[ValType]); 4] = [
    ("fd_advise", &[I32, I64, I64, I32]),
    ("fd_datasync", &[I32]),
    ("fd_fdstat_set_flags", &[I32, I32]),
    ("fd_sync", &[I32]),
];

const UNSUPPORTED: [(&str, &[ValType]); 7] = [
    ("fd_fdstat_set_rights", &[I32, I64, I64]),
    ("fd_renumber", &[I32, I32]),
    ("proc_raise", &[I32]),
    ("sock_accept", &[I32, I32, I32]),
    ("sock_recv", &[I32, I32, I32, I32, I32, I32]),
    ("sock_send", &[I32, I32, I32, I32, I32]),
    ("sock_shutdown", &[I32, I32]),
];

pub fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    for (calls, are_supported) in [(WITHOUT_EFFECT.as_slice(), true), (&UNSUPPORTED, false)] {
        for (name, parameters) in calls {
            let signature = FuncType::new(linker.engine(), parameters.iter().cloned(), [I32]);
            linker.func_new(MODULE, name, signature, move |mut caller, arguments, results| {
                let errno = match caller.data_mut().files.is_sink(arguments[0].unwrap_i32().cast_unsigned()) {
                    _ if !are_supported => Errno::Notsup,
                    Ok(_) => Errno::Success,
                    Err(_) => Errno::Badf,
                };
                results.fill(Val::I32(u16::from(errno).into()));
                Ok(())
            })?;
        }
    }
    Ok(())
}
