//! Evidence about code that nobody trusts yet: every command of `probate`, as a typed call.
//!
//! Fill in one of the [`options`], and give it to [`Probate::run`]. A verdict comes back as an [`Outcome`], whether
//! or not it is a pass. A refusal comes back as an [`Error`], whose [`Code`] says what kind it is.
//!
//! ```no_run
//! use probate::{Exit, options::Check};
//!
//! fn main() -> Result<(), probate::Error> {
//!     let probate = probate::embedded()?;
//!     let outcome = probate.run(Check {
//!         bundle: "vendor/validator".into(),
//!         suite: Some("suite.toml".into()),
//!         out: Some("records".into()),
//!         ..Check::default()
//!     })?;
//!     println!("accepted: {}", outcome.exit == Exit::Pass);
//!     Ok(())
//! }
//! ```
//!
//! Each call runs in a worker process, which confines itself as the command line does. That process is your own
//! program after [`embedded`], or an installed `probate` with [`Probate::at`].

use std::process::{self, ExitCode};

pub use probate_library::{
    command::{Command, Probate},
    error::{Code, Error},
    event::{Concern, Event, Work},
    options,
    outcome::*,
    sandbox::{Answer, Cause, Sandbox},
};
use probate_sandbox::embedded::{Embedded, Guest};

/// Makes this program its own worker, so that it needs no `probate` beside it.
///
/// Call it first in `main`, before any thread starts. In a process that was started as a worker it does that work,
/// and never returns.
pub fn embedded() -> Result<Probate, Error> {
    install_guests();
    if let Some(exit) = probate_library::command::serve_if_worker() {
        process::exit(exit as i32);
    }
    Probate::this_program()
}

/// The whole command line, on this process's arguments.
pub fn main() -> ExitCode {
    install_guests();
    probate_library::command::serve_if_worker().map_or_else(probate_cli::main, Into::into)
}

/// For the tests that drive the sandbox directly. It is no interface, and may change in any release.
#[doc(hidden)]
pub fn install_guests() {
    let guest = |it: &probate_guests::Guest| Guest { compiled: it.compiled, sha256: it.sha256 };
    probate_sandbox::embedded::install(Embedded {
        judge: guest(&probate_guests::JUDGE),
        subject: guest(&probate_guests::SUBJECT),
        snapshot: probate_guests::SNAPSHOT.bytes,
        snapshot_offset: probate_guests::SNAPSHOT.offset,
        locked_version: probate_guests::locked_version,
    });
}
