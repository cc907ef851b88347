//! Every command of Probate as a typed call: options in; events, and a result or a coded refusal, out.
//! It reads what the operator named, serves the judge and writes what the judge built. It parses no bundle
//! and no report, decides no verdict, and prints nothing.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`options`] | what each command is given |
//! | [`event`], [`outcome`], [`error`] | what it gives back |
//! | [`command`] | runs one, in this process or in a worker |
//! | `worker` | starts a worker process, and exchanges typed messages with it |
//! | `files` | all reading and writing of the operator's files, but for the sealed tree |
//! | `confine` | confines this process, and says what the kernel left out |
//! | `bundle` | serves the judge in the bundle commands |
//! | `apply` | carries records and calls between the judge and the subject |
//! | [`sandbox`] | the caller's end of a bundle that stays open |
//! | `evidence` | serves it in `verify` and `attest`, and holds the key |
//! | `ci` | reports, many bundles and `merge` |
//! | `testrun` | carries messages between the judge and the sidecar |
//! | [`boundary`] | lists what crosses between host and guest, and the limits |

mod apply;
pub mod boundary;
mod bundle;
mod ci;
pub mod command;
mod confine;
pub mod error;
pub mod event;
mod evidence;
mod files;
pub mod options;
pub mod outcome;
pub mod sandbox;
mod testrun;
mod worker;

pub use files::{
    outputs::{OutputKind, withdraw},
    run_folder::withdraw_run,
};
