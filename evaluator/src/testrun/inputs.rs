//! Finds and hashes the files of a project, for a drafted request.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder};
use probate_protocol::Sha256;

use super::{files, refused};
use crate::Error;

/// What is installed, built or cached is not the project's own, even without a `.gitignore` to say so.
const SKIPPED: [&str; 5] = [".git", ".hg", "node_modules", "__pycache__", ".hypothesis"];
const SKIPPED_IF_HOLDING: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

pub struct Inputs<'a> {
    pub root: &'a Path,
    /// Files that Probate is writing, which would be out of date as soon as they were pinned.
    pub outputs: Vec<Metadata>,
    pub pins: BTreeMap<String, Sha256>,
}

impl Inputs<'_> {
    /// Pins what `.gitignore` allows, and any file named in `configuration` that stands beside it.
    pub fn walk(&mut self, configuration: &[String]) -> Result<(), Error> {
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let mut walk = WalkBuilder::new(self.root);
        walk.hidden(false).ignore(false).git_global(false).follow_links(true).filter_entry(is_own);
        walk.require_git(in_repository).parents(in_repository);
        for entry in walk.build() {
            let path = match entry {
                Ok(entry) => entry.into_path(),
                // A link that leads nowhere, or in a circle, has nothing to pin.
                Err(error)
                    if error
                        .io_error()
                        .is_none_or(|error| error.kind() != std::io::ErrorKind::PermissionDenied) =>
                {
                    continue;
                }
                Err(error) => return Err(refused(&format!("--root cannot be read: {error}"))),
            };
            let paths: Vec<PathBuf> = if path.is_dir() {
                configuration.iter().map(|name| path.join(name)).collect()
            } else {
                vec![path]
            };
            paths.iter().try_for_each(|path| self.pin(path))?;
        }
        Ok(())
    }

    /// Pins `path` if it is a file beneath the root.
    pub fn pin(&mut self, path: &Path) -> Result<(), Error> {
        let (Ok(name), Ok(file)) = (path.strip_prefix(self.root), path.metadata()) else { return Ok(()) };
        let is_output =
            self.outputs.iter().any(|output| (output.dev(), output.ino()) == (file.dev(), file.ino()));
        if !file.is_file() || is_output || files::is_plan(path) {
            return Ok(());
        }
        let not_text = || {
            refused(&format!(
                "the name of {} is not UTF-8; rename it, or list it in .gitignore",
                path.display()
            ))
        };
        let sha256 = files::digest(path).map_err(files::fault("input file", path))?;
        self.pins.insert(name.to_str().ok_or_else(not_text)?.into(), sha256);
        Ok(())
    }
}

fn is_own(entry: &DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    let is_marked = is_folder && SKIPPED_IF_HOLDING.iter().any(|name| entry.path().join(name).exists());
    !is_marked && SKIPPED.iter().all(|name| entry.file_name() != *name)
}
