//! `--cache`: Python bytecode, by the digest of everything that it was made from.
//!
//! The folder is the operator's, and is trusted as far as the suite is: whoever can write to it can
//! choose the bytecode that the subject runs. It holds no native code and no verdict. A cache that
//! cannot be read or written only makes the run slower.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Read, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::SystemTime,
};

use probate_protocol::{Hasher, Sha256, limits::MIB};
use rustix::fs::{Mode, OFlags};

const SUFFIX: &str = ".bytecode";
const UNFINISHED: &str = ".bytecode-unfinished";

pub struct Cache {
    folder: PathBuf,
    most_bytes: u64,
    has_grown: AtomicBool,
}

impl Cache {
    pub const DEFAULT_BYTES: u64 = 256 * MIB;

    pub fn open(folder: &Path, most_bytes: u64) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        Ok(Self { folder: folder.to_owned(), most_bytes, has_grown: AtomicBool::new(false) })
    }

    /// An entry that is cut short, changed, or filed under another's key is no entry.
    pub fn get(&self, key: Sha256) -> Option<Vec<u8>> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(self.path(key), flags, Mode::empty()).ok()?);
        let mut entry = Vec::new();
        (&file).take(self.most_bytes).read_to_end(&mut entry).ok()?;
        let written = entry.split_off(entry.len().checked_sub(64)?);
        // Its age decides when it is evicted.
        let _ = file.set_modified(SystemTime::now());
        (written == seal(key, &entry).as_bytes()).then_some(entry)
    }

    /// The entry appears whole or not at all, so concurrent runs need no lock.
    pub fn put(&self, key: Sha256, bytecode: &[u8]) {
        self.has_grown.store(true, Ordering::Relaxed);
        let write = || {
            let mut file = tempfile::Builder::new().suffix(UNFINISHED).tempfile_in(&self.folder)?;
            file.write_all(&[bytecode, seal(key, bytecode).as_bytes()].concat())?;
            io::Result::Ok(file.persist(self.path(key))?)
        };
        let _ = write();
    }

    /// Evicts the entries used longest ago, down to the bound. Other files in the folder are left alone.
    pub fn close(&self) {
        if !self.has_grown.load(Ordering::Relaxed) {
            return;
        }
        let ours = |name: &str| name.ends_with(SUFFIX) || name.ends_with(UNFINISHED);
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries
            .filter(|entry| entry.file_name().to_str().is_some_and(ours))
            .filter_map(|entry| entry.metadata().ok().map(|it| (it.modified().ok(), it.len(), entry.path())))
            .collect();
        entries.sort();
        let mut kept = 0;
        for (_, len, path) in entries.iter().rev() {
            // A small file still takes a block.
            kept += len.next_multiple_of(4096);
            if kept > self.most_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, key: Sha256) -> PathBuf {
        self.folder.join(format!("{key}{SUFFIX}"))
    }
}

fn seal(key: Sha256, bytecode: &[u8]) -> String {
    let mut hasher = Hasher::default();
    hasher.update(key.to_string().as_bytes());
    hasher.update(bytecode);
    hasher.finish().to_string()
}
