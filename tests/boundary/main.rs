//! The promises of `docs/threat-model.md`, each held under input that is meant to break it.
#![cfg(target_os = "linux")]

mod support;
mod wall;
