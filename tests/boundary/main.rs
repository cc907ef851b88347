//! The promises of `docs/threat-model.md`, each held under input that is meant to break it.
#![cfg(target_os = "linux")]

mod corpus;
mod embedded;
mod faults;
mod host_calls;
mod limits;
mod properties;
mod random;
mod stepping;
mod support;
mod surface;
mod wall;
