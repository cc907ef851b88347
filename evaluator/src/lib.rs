//! The evaluator reads what the operator named, hosts the guests and writes what the judge built.
//! It parses no bundle and no report, and decides no verdict.
//!
//! | Module | Job |
//! | --- | --- |
//! | `cli` | the commands |
//! | `sealed` | reads files once, and holds them as the tree that the subject sees |
//! | `sandbox` | runs the two guests, and answers their WASI calls |
//! | `bundle` | serves the judge in the bundle commands, and writes their records |
//! | `testrun` | carries messages between the judge and the sidecar |
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod bundle;
mod cli;
mod error;
mod sandbox;
mod sealed;
mod testrun;

pub use cli::main;
use error::Error;
