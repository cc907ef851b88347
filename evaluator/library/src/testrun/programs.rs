//! Finds the programs and folders that a draft suggests. It starts none of them.

use std::{
    env,
    path::{Path, PathBuf},
};

use nix::unistd::{AccessFlags, access};
use probate_protocol::testrun::request::Tool;

use super::files;
use crate::Error;

/// A path is looked for beneath `root`, and a bare name on `PATH`.
pub fn find(candidate: &str, root: &Path) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
    if candidate.contains('/') {
        return Some(root.join(candidate)).filter(is_program);
    }
    // A version manager's shim chooses its program at run time, so pinning it would pin nothing.
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders)
        .filter(|folder| !folder.ends_with("shims"))
        .map(|folder| folder.join(candidate))
        .find(is_program)
}

pub fn pin(flag: &str, path: &Path) -> Result<Tool, Error> {
    Ok(Tool {
        executable: files::absolute(flag, path)?,
        sha256: files::digest(path).map_err(files::fault(flag, path))?,
    })
}

/// The operator's value of a variable, or the folder in their home that stands in for it.
pub fn variable(name: &str, default_folder: Option<&str>) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty()).or_else(|| {
        let folder = env::home_dir()?.join(default_folder?);
        folder.to_str().filter(|_| folder.is_dir()).map(String::from)
    })
}
