//! The second wall. The guests are the first; this one holds if a fault in Wasmtime, or in the host's own
//! calls, lets a bundle take the evaluator over. It is raised before any byte of a bundle is read.
//!
//! | Module | Job |
//! | --- | --- |
//! | `files` | Landlock: only what the operator named can be read or written |
//! | `calls` | seccomp: only the system calls that the evaluator makes |

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod files;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use probate_protocol::bundle::Confinement;
#[cfg(target_os = "linux")]
use probate_protocol::bundle::Enforced;

/// All that is left of the file system behind the wall. Descriptors that are open already stay usable.
#[derive(Default)]
pub struct AllowedPaths {
    /// Files, and folders with everything beneath them.
    pub readable: Vec<PathBuf>,
    /// Folders, which can be read too. To write a file whole, name its folder. Those that are missing are made.
    pub writable: Vec<PathBuf>,
}

/// Dropping it removes the folders that it made and that are still empty. The wall itself never comes down.
pub struct Wall {
    pub confinement: Confinement,
    /// Each before its parent.
    made: Vec<PathBuf>,
}

impl Wall {
    /// Confines this thread and those that it starts from now on, so call it before there is another.
    /// The error is a folder that could not be made.
    pub fn raise(allowed: &AllowedPaths) -> Result<Self, (PathBuf, io::Error)> {
        let mut wall = Self { confinement: Confinement::default(), made: Vec::new() };
        for folder in &allowed.writable {
            // A rule can name only what exists.
            let is_missing = |path: &&Path| !path.as_os_str().is_empty() && path.symlink_metadata().is_err();
            wall.made.splice(..0, folder.ancestors().take_while(is_missing).map(Into::into));
            fs::create_dir_all(folder).map_err(|error| (folder.clone(), error))?;
        }
        wall.confinement = enforce(allowed, &wall.made);
        Ok(wall)
    }
}

impl Drop for Wall {
    fn drop(&mut self) {
        self.made.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

#[cfg(target_os = "linux")]
fn enforce(allowed: &AllowedPaths, made: &[PathBuf]) -> Confinement {
    // rustix asks the kernel for this on first use, by means that are about to be closed.
    let _ = rustix::param::page_size();
    let state = |holds| if holds { Enforced::Enforced } else { Enforced::Unavailable };
    Confinement {
        no_new_privileges: state(nix::sys::prctl::set_no_new_privs().is_ok()),
        landlock: files::restrict(allowed, made).unwrap_or_default(),
        seccomp: state(calls::restrict().is_ok()),
    }
}

#[cfg(not(target_os = "linux"))]
fn enforce(_: &AllowedPaths, _: &[PathBuf]) -> Confinement {
    Confinement::default()
}
