//! Reads documents, and hashes files.

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use nix::libc::{O_NOCTTY, O_NONBLOCK};
use probate_protocol::{
    Hasher, Sha256,
    bundle::RelativePath,
    evidence::{EVIDENCE_BYTES, Found},
    limits::DOCUMENT_BYTES,
    wire::Blobs,
};

use crate::error::Error;

pub fn start(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One byte more than the limit is read, so that the judge can refuse the document by its size.
pub fn document(what: &str, path: &Path) -> Result<Vec<u8>, Error> {
    start(path, DOCUMENT_BYTES + 1).map_err(Error::reading(what, path))
}

/// The same, for what Probate wrote, which may be far larger.
pub fn evidence(what: &str, path: &Path) -> Result<Vec<u8>, Error> {
    start(path, EVIDENCE_BYTES + 1).map_err(Error::reading(what, path))
}

/// Whether `path` is a regular file that begins with `text`, which is how Probate knows its own.
pub fn starts_with(path: &Path, text: &str) -> bool {
    path.is_file() && start(path, text.len() as u64).is_ok_and(|start| start == text.as_bytes())
}

pub fn digest(path: &Path) -> io::Result<Sha256> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Sha256::of_stream(File::open(path)?)
}

/// Links are followed, as they were when the pins were made. A file counts only if its digest is the recorded one.
pub fn look(folder: &Path, names: &[RelativePath], keep: bool) -> (Vec<Found>, Blobs) {
    let (mut contents, mut room) = (Blobs::new(), EVIDENCE_BYTES);
    let mut read = |path: &Path| -> io::Result<Found> {
        if !path.metadata()?.is_file() {
            return Ok(Found::Unreadable);
        }
        let file = File::options().read(true).custom_flags(O_NONBLOCK | O_NOCTTY).open(path)?;
        // No more than its stated length, since some files of the kernel's have no end.
        let len = file.metadata()?.len();
        if !keep {
            let mut hasher = Hasher::default();
            let len = io::copy(&mut file.take(len), &mut hasher)?;
            return Ok(Found::File { sha256: hasher.finish(), len });
        }
        let Some(left) = room.checked_sub(len) else { return Ok(Found::TooLarge) };
        let mut bytes = Vec::new();
        file.take(len).read_to_end(&mut bytes)?;
        let found = Found::File { sha256: Sha256::of(&bytes), len: bytes.len() as u64 };
        room = left;
        contents.push(bytes);
        Ok(found)
    };
    let found = names.iter().map(|name| match read(&folder.join(name.as_str())) {
        Ok(found) => found,
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Found::Absent
        }
        Err(_) => Found::Unreadable,
    });
    (found.collect(), contents)
}
