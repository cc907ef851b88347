//! `confine: true`. Each phase runs in a cell: its own user, mount, PID, network and IPC namespaces.
//!
//! ```text
//! sidecar ── namespace_parent ─┬─ namespace_init (process 1) ── runner ── ...
//!                  outside     │  inside
//! ```
//!
//! The sidecar stays outside, so it hashes and reads what the operator sees. The namespace init ends when
//! its line to the sidecar closes, and the kernel then kills everything else in the cell.
//!
//! | Module | Job |
//! | --- | --- |
//! | this one | the sidecar's end: starts a cell, and hears how its runner ended |
//! | `outputs` | makes the places that the plan declares, so that they can be mounted |
//! | `cell` | the namespace parent and the namespace init: each step, in order |
//! | `mounts` | the file system as the cell sees it |
//! | `read_only` | apart from any cell: keeps a run in a copy of the checkout from writing through its links |
//! | `calls` | the system calls that have no safe wrapper |

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod cell;
#[cfg(target_os = "linux")]
mod mounts;
mod outputs;
#[cfg(target_os = "linux")]
pub mod read_only;

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    io,
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::PathBuf,
    process::Command,
};

#[cfg(target_os = "linux")]
pub use cell::serve;
pub use outputs::Outputs;
use probate_protocol::{
    testrun::execution::{Confinement, Launch},
    wire::Channel,
};
use serde::{Deserialize, Serialize};

use crate::{
    admit::Approved,
    environment::{self, Environment},
    launch::Executable,
};

pub const FLAG: &str = "--confine";
#[cfg(target_os = "linux")]
pub const READ_ONLY_PROBE: &str = "--try-read-only";

#[cfg(not(target_os = "linux"))]
pub fn serve() -> io::Result<()> {
    let mut sidecar = Channel::new(
        io::stdin(),
        std::fs::File::from(std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?),
    );
    sidecar.receive::<CellSpec>()?;
    sidecar.send(&Reply::Unconfinable("it needs Linux".into()), &[])
}

/// All that a cell is told.
#[derive(Serialize, Deserialize)]
struct CellSpec {
    executable: PathBuf,
    /// The device and inode of the binary that was hashed. A script has none, and starts by its path.
    hashed: Option<(u64, u64)>,
    arguments: Vec<String>,
    environment: Vec<(OsString, OsString)>,
    root: PathBuf,
    /// With symlinks resolved.
    writable: Vec<PathBuf>,
    /// What must stay in view even if it lies in a folder that the cell gets empty, such as `/tmp`.
    needed: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Unconfinable(String),
    NotStarted(String),
    Started(Confinement),
    Ended(Ended),
}

/// How the runner ended, and how many processes it left.
#[derive(Default, Serialize, Deserialize)]
pub struct Ended {
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub leftovers: usize,
}

/// The system cannot make a cell. The runner was not started.
#[derive(Debug, thiserror::Error)]
#[error("the plan says `confine: true`, and this system cannot confine the run: {0}")]
pub struct Unconfinable(String);

pub struct Cell(Channel);

impl Cell {
    /// The namespace parent and the namespace init, and the runner itself.
    pub const OWN_PROCESSES: usize = 3;

    /// The command starts the namespace parent, whose output becomes the runner's.
    pub fn new() -> io::Result<(Self, Command)> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut namespace_parent = Command::new(env::current_exe()?);
        namespace_parent.arg(FLAG).env_clear().stdin(OwnedFd::from(theirs));
        Ok((Self(Channel::new(ours.try_clone()?, ours)), namespace_parent))
    }

    /// Has the runner started, and returns what holds it.
    pub fn start(
        &mut self,
        approved: &Approved,
        outputs: &Outputs,
        executable: &Executable,
        arguments: &[String],
        environment: Environment,
    ) -> io::Result<Confinement> {
        let spec = CellSpec {
            executable: executable.path.clone(),
            hashed: executable.identity()?,
            arguments: arguments.into(),
            environment: environment.into_iter().collect(),
            root: approved.root.clone(),
            writable: [&approved.report_dir].into_iter().chain(&outputs.paths).cloned().collect(),
            needed: needed(approved),
        };
        let unconfinable = |why| Err(io::Error::other(Unconfinable(why)));
        match self.0.send(&spec, &[]).and_then(|()| self.0.receive()) {
            Ok((Reply::Started(confinement), _)) => Ok(confinement),
            Ok((Reply::Unconfinable(why), _)) => unconfinable(why),
            Ok((Reply::NotStarted(why), _)) => Err(io::Error::other(why)),
            Ok(_) | Err(_) => Err(io::Error::other("its cell gave no answer")),
        }
    }

    /// Call it only once the cell's processes have gone. A namespace init that was killed has said nothing.
    pub fn ended(mut self) -> Option<Ended> {
        match self.0.receive() {
            Ok((Reply::Ended(ended), _)) => Some(ended),
            _ => None,
        }
    }
}

/// Every path that the plan names, and where each leads.
fn needed(approved: &Approved) -> BTreeSet<PathBuf> {
    let variables = approved.plan.invocation.environment.values().flat_map(env::split_paths);
    let interpreter = match &approved.executable.launch {
        Launch::ScriptPath { interpreter, .. } => Some(interpreter),
        Launch::Descriptor | Launch::Path => None,
    };
    let request = &approved.plan.request;
    let named = [&request.root, &request.report_dir].into_iter().chain(interpreter).map(PathBuf::from);
    let paths: Vec<PathBuf> = named
        .chain(variables)
        .chain(environment::search_path(&approved.plan.invocation))
        .filter(|path| path.is_absolute())
        .collect();
    let targets = paths.iter().filter_map(|path| path.canonicalize().ok());
    targets.chain(paths.clone()).chain(approved.pins.paths_outside(&approved.root)).collect()
}
