//! A guest of one page of memory. For each host call it exports a function of the same name, which makes that call.
#![forbid(unsafe_code)]

mod calls;

pub use calls::CALLS;

/// Compiled ahead of time, since the evaluator holds no compiler.
pub static COMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/puppet.cwasm"));
