//! Finds and hashes the files of a project, for a drafted request.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    io::ErrorKind,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder};
use probate_protocol::Sha256;

use super::plan::PLAN_START;
use crate::{
    error::{Code, Error},
    files::read,
};

/// What is installed, built or cached is not the project's own, even without a `.gitignore` to say so.
const SKIPPED: [&str; 5] = [".git", ".hg", "node_modules", "__pycache__", ".hypothesis"];
const SKIPPED_IF_HOLDING: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

pub struct Inputs<'a> {
    pub root: &'a Path,
    /// Files that Probate is writing, which would be out of date as soon as they were pinned.
    pub outputs: Vec<Metadata>,
    pub pins: BTreeMap<String, Sha256>,
}

/// The files and folders that `.gitignore` allows, the shallowest first.
pub fn walk(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).ignore(false).git_global(false).follow_links(true).filter_entry(is_own);
    walk.require_git(in_repository).parents(in_repository);
    let mut found = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry) => found.push((entry.depth(), entry.into_path())),
            Err(error) if error.io_error().is_some_and(|it| it.kind() == ErrorKind::PermissionDenied) => {
                return Err(Code::UnreadableInput.says(format!("--root cannot be read: {error}")));
            }
            // A link that leads nowhere, or in a circle, has nothing to pin.
            Err(_) => {}
        }
    }
    found.sort_unstable();
    Ok(found.into_iter().map(|(_, path)| path).collect())
}

impl Inputs<'_> {
    /// Pins the files among `paths`, and in each folder among them any file named in `configuration`.
    pub fn pin_all(&mut self, paths: &[PathBuf], configuration: &[String]) -> Result<(), Error> {
        for path in paths {
            if path.is_dir() {
                configuration.iter().try_for_each(|name| self.pin(&path.join(name)))?;
            } else {
                self.pin(path)?;
            }
        }
        Ok(())
    }

    /// Pins `path` if it is a file beneath the root.
    pub fn pin(&mut self, path: &Path) -> Result<(), Error> {
        let (Ok(name), Ok(file)) = (path.strip_prefix(self.root), path.metadata()) else { return Ok(()) };
        let is_output =
            self.outputs.iter().any(|output| (output.dev(), output.ino()) == (file.dev(), file.ino()));
        if !file.is_file() || is_output || read::starts_with(path, PLAN_START) {
            return Ok(());
        }
        let not_text = || {
            Code::UnreadableInput.says(format!(
                "the name of {} is not UTF-8; rename it, or list it in .gitignore",
                path.display()
            ))
        };
        let sha256 = read::digest(path).map_err(Error::reading("input file", path))?;
        self.pins.insert(name.to_str().ok_or_else(not_text)?.into(), sha256);
        Ok(())
    }
}

fn is_own(entry: &DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    let is_marked = is_folder && SKIPPED_IF_HOLDING.iter().any(|name| entry.path().join(name).exists());
    !is_marked && SKIPPED.iter().all(|name| entry.file_name() != *name)
}
