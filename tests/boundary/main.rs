//! The promises of `docs/threat-model.md`, each held under input that is meant to break it.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

mod corpus;
mod embedded;
mod faults;
mod host_calls;
mod limits;
mod machine;
mod properties;
mod stepping;
mod support;
mod surface;
mod wall;
