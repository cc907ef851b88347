//! The evaluator reads what the operator named, hosts the guests and writes what the judge built.
//! It parses no bundle and no report, and decides no verdict.
//!
//! | Module | Job |
//! | --- | --- |
//! | `cli` | the commands |
//! | `sealed` | reads files once, and holds them as the tree that the subject sees |
//! | `sandbox` | runs the two guests, and answers their WASI calls |
//! | `wall` | has the kernel confine the evaluator itself, in the bundle commands |
//! | `bundle` | serves the judge in the bundle commands, and writes their records |
//! | `boundary` | lists what crosses between host and guest |
//! | `testrun` | carries messages between the judge and the sidecar |
//! | `evidence` | serves the judge in `verify` and `attest`, and holds the key |
//! | `ci` | checks many bundles, and writes summaries and reports |
//! | `again` | starts Probate again, so that each bundle has a process of its own |
//! | `outputs` | keeps an output from replacing an input |
//! | `install` | shell completions and manual pages |
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod again;
mod boundary;
mod bundle;
mod ci;
mod cli;
mod error;
mod evidence;
mod install;
mod outputs;
mod sandbox;
mod sealed;
mod testrun;
mod wall;

pub use cli::main;
use error::Error;

/// What the tests of the boundary drive directly. It is no interface, and may change in any release.
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        sandbox::{Judge, Rig, engine},
        wall::{Reach, Wall},
    };
}
