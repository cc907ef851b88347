//! The folders to which the copy of a checkout only links, and whether a run has written in one.

use std::{
    collections::BTreeSet,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use ignore::WalkBuilder;

const BYTECODE: &str = "__pycache__";

/// By their paths in the checkout.
#[derive(Default)]
pub struct Linked(pub BTreeSet<PathBuf>);

impl Linked {
    /// One folder stands for all the packages in it.
    pub fn folders(&self) -> Vec<String> {
        let outermost = |path: &PathBuf| {
            path.ancestors().filter(|it| it.ends_with("node_modules")).last().unwrap_or(path).to_owned()
        };
        let folders: BTreeSet<_> = self.0.iter().map(outermost).collect();
        folders.iter().filter_map(|it| it.canonicalize().ok()?.into_os_string().into_string().ok()).collect()
    }

    /// Something in the checkout `top` that has changed since then, other than Python's bytecode.
    pub fn written(&self, top: &Path, since: SystemTime) -> Option<String> {
        let is_newer = |entry: &ignore::DirEntry| {
            let changed = entry.metadata().map(|it| Duration::new(it.ctime() as u64, it.ctime_nsec() as u32));
            changed.is_ok_and(|it| SystemTime::UNIX_EPOCH + it > since)
                && !entry.path().join(BYTECODE).exists()
        };
        let own = self.0.iter().filter_map(|it| it.canonicalize().ok()).filter(|it| it.starts_with(top));
        let mut entries = own.flat_map(|path| {
            WalkBuilder::new(path)
                .standard_filters(false)
                .filter_entry(|it| it.file_name() != BYTECODE)
                .build()
        });
        let found = entries.find_map(|it| it.ok().filter(is_newer))?;
        Some(found.path().strip_prefix(top).ok()?.display().to_string())
    }
}
