//! The folder in which a typed command leaves its evidence. Nothing is ever deleted in a folder without our mark,
//! and in one with it, nothing but what we write.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use probate_protocol::{
    bundle::RelativePath,
    testrun::command::{SUITES_FILE, kept},
};

use super::{paths::folder_of, read, write};
use crate::error::{Code, Error};

/// It also keeps the folder from git, and from the pins of the next run.
const MARK: (&str, &str) = (".gitignore", "# Evidence of `probate test`. The next run replaces it.\n*\n");
/// Prettier reads only the topmost `.gitignore`, so a test script's `prettier --check .` would fail on the evidence.
const UNFORMATTED: (&str, &str) = (".prettierrc", "{ \"parser\": \"babel\", \"requirePragma\": true }\n");
/// What says "passed" goes first.
const OWN: [&str; 11] = [
    kept::COMPARISON,
    kept::SUMMARY,
    kept::RECEIPT,
    SUITES_FILE,
    kept::SUITES,
    kept::RUNS,
    kept::SHARED,
    kept::PLAN,
    kept::REQUEST,
    kept::REPORTS,
    UNFORMATTED.0,
];

pub struct RunFolder(pub PathBuf);

/// Whether `path` looks like such a folder. An upload may have dropped the mark.
pub fn is_one(path: &Path) -> bool {
    is_marked(path)
        || has_runs(path)
        || [kept::RECEIPT, kept::SUITES].iter().any(|name| path.join(name).exists())
}

/// Whether `runs` is a comparison's. People keep folders of their own by that name.
fn has_runs(path: &Path) -> bool {
    [kept::COMPARISON, kept::HEAD_RUN].iter().any(|name| path.join(name).exists())
}

pub fn has_suites(path: &Path) -> bool {
    let has = |name| path.join(name).exists();
    !has(kept::COMPARISON) && (has(kept::SUITES) || is_marked(path) && has(SUITES_FILE))
}

fn is_marked(path: &Path) -> bool {
    read::starts_with(&path.join(MARK.0), MARK.1)
}

/// Takes away what an earlier run left at `path`, if one did.
#[doc(hidden)]
pub fn withdraw_run(path: &Path) -> io::Result<()> {
    let has_runs = has_runs(path);
    OWN.iter()
        .filter(|name| is_marked(path) && (has_runs || **name != kept::RUNS))
        .map(|name| path.join(name))
        .try_for_each(|own| {
            if own.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                fs::remove_dir_all(own)
            } else {
                write::remove(&own)
            }
        })
}

impl RunFolder {
    /// Refuses a folder that holds anything, unless it is ours. It makes nothing.
    pub fn clear(path: PathBuf) -> Result<Self, Error> {
        let is_free = !path.exists() || fs::read_dir(&path).is_ok_and(|mut names| names.next().is_none());
        if !is_free && !is_marked(&path) {
            return Err(Code::UnwritableOutput.says(format!(
                "--out {} holds something that `probate test` did not write; name a new or an empty folder",
                path.display()
            )));
        }
        withdraw_run(&path).map_err(Error::writing("--out", &path))?;
        Ok(Self(path))
    }

    /// What no other output may be, or lie in.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        OWN.iter().chain([&MARK.0]).map(|name| self.0.join(name)).collect()
    }

    pub fn mark(&self) -> Result<(), Error> {
        self.put(MARK.0, MARK.1.as_bytes())?;
        let has_prettier =
            self.0.ancestors().any(|folder| folder.join("node_modules/.bin/prettier").exists());
        if has_prettier { self.put(UNFORMATTED.0, UNFORMATTED.1.as_bytes()) } else { Ok(()) }
    }

    pub fn put(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.make(name, |path| write::replace(path, bytes))
    }

    /// Keeps a file of the report folder, which may have gone or been replaced by a link.
    pub fn keep(&self, report_dir: &Path, name: &str, bytes: Option<&[u8]>) -> Result<(), Error> {
        let (Ok(name), source) = (RelativePath::try_from(name.to_owned()), report_dir.join(name)) else {
            return Ok(());
        };
        self.make(&format!("{}/{}", kept::REPORTS, name.as_str()), |path| match bytes {
            Some(bytes) => fs::write(path, bytes),
            None if source.symlink_metadata().is_ok_and(|it| it.is_file()) => {
                fs::copy(source, path).map(drop)
            }
            None => Ok(()),
        })
    }

    fn make(&self, name: &str, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Error> {
        let path = self.0.join(name);
        fs::create_dir_all(folder_of(&path))
            .and_then(|()| write(&path))
            .map_err(Error::writing("--out", &path))
    }
}
