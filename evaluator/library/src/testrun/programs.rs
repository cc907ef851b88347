//! Finds the programs and folders that a draft suggests. It starts none of them.

use std::{
    env,
    path::{Path, PathBuf},
};

use nix::unistd::{AccessFlags, access};
use probate_protocol::testrun::request::Tool;

use crate::{
    error::Error,
    files::{paths, read},
    options::Programs,
};

impl Programs {
    pub(super) fn pinned_executable(&self) -> Result<Tool, Error> {
        Ok(Tool {
            executable: paths::absolute("--executable", &self.executable)?,
            sha256: self.executable_sha256,
        })
    }

    pub(super) fn tools_file(&self) -> Result<Option<Vec<u8>>, Error> {
        self.tools.as_ref().map(|path| read::document("--tools", path)).transpose()
    }
}

/// A path is looked for beneath `root`, and a bare name on `PATH`.
pub fn find(candidate: &str, root: &Path) -> Option<PathBuf> {
    search(candidate, root, &[], false)
}

/// The same with folders that come `first`. A version manager's shim chooses its program at run time, so pinning it
/// pins nothing, and it works only in the operator's own environment.
pub fn search(candidate: &str, root: &Path, first: &[String], takes_shims: bool) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
    if candidate.contains('/') {
        return Some(root.join(candidate)).filter(is_program);
    }
    let folders = env::var_os("PATH").unwrap_or_default();
    (first.iter().map(PathBuf::from).chain(env::split_paths(&folders)))
        .filter(|folder| takes_shims || !folder.ends_with("shims"))
        .map(|folder| folder.join(candidate))
        .find(is_program)
}

pub fn pin(flag: &str, path: &Path) -> Result<Tool, Error> {
    Ok(Tool {
        executable: paths::absolute(flag, path)?,
        sha256: read::digest(path).map_err(Error::reading(flag, path))?,
    })
}

/// The operator's value of a variable, or the folder in their home that stands in for it.
pub fn variable(name: &str, default_folder: Option<&str>) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty()).or_else(|| {
        let folder = env::home_dir()?.join(default_folder?);
        folder.to_str().filter(|_| folder.is_dir()).map(String::from)
    })
}
