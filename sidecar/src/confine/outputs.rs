//! Only what exists can be mounted, so the places that the plan declares are made first.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use crate::admit::Approved;

pub struct Outputs {
    /// Those that the cell may write.
    pub paths: Vec<PathBuf>,
    made: Vec<PathBuf>,
}

impl Outputs {
    /// A place that is reached through a link stays read-only: the project would choose what it opens up.
    /// So does one that holds a pinned file, or the root.
    pub fn make(approved: &Approved) -> Self {
        let invocation = &approved.plan.invocation;
        let mut outputs = Self { paths: Vec::new(), made: Vec::new() };
        let is_direct = |path: &Path| path.canonicalize().is_ok_and(|resolved| resolved == path);
        for name in invocation.writes_in_root.iter().chain(&invocation.writes_outside) {
            let path = approved.root.join(name);
            let absent: Vec<_> =
                path.ancestors().skip(1).take_while(|it| it.symlink_metadata().is_err()).collect();
            if !path.ancestors().nth(absent.len() + 1).is_some_and(is_direct)
                || approved.root.starts_with(&path)
                || approved.pins.has_any_in(&path)
            {
                continue;
            }
            outputs
                .made
                .extend(absent.into_iter().rev().filter(|it| fs::create_dir(it).is_ok()).map(PathBuf::from));
            let is_folder = invocation.build_folders.contains(name);
            if if is_folder { fs::create_dir(&path) } else { File::create_new(&path).map(drop) }.is_ok() {
                outputs.made.push(path.clone());
            }
            if is_direct(&path) {
                outputs.paths.push(path);
            }
        }
        outputs
    }
}

/// What the runner had no use for is taken away again.
impl Drop for Outputs {
    fn drop(&mut self) {
        for path in self.made.iter().rev() {
            let is_empty_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
            let _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
        }
    }
}
