//! Writes one file, or one bundle.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use probate_protocol::{bundle::RelativePath, wire::Blobs};
use tempfile::NamedTempFile;

use super::{paths::folder_of, read::starts_with};
use crate::error::{Code, Error};

/// A complete copy beside `path`, which vanishes unless it is given that name.
pub fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let permissions = Permissions::from_mode(0o666);
    let mut file =
        tempfile::Builder::new().prefix(".probate-").permissions(permissions).tempfile_in(folder_of(path))?;
    file.write_all(bytes)?;
    Ok(file)
}

pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(stage(path, bytes)?.persist(path).map(drop)?)
}

/// Something that is absent already is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Whether there is something at `path` other than an empty file, or one that begins in one of these ways.
pub fn holds_other_than(path: &Path, starts: &[&str]) -> bool {
    path.metadata()
        .is_ok_and(|it| !it.is_file() || it.len() > 0 && !starts.iter().any(|it| starts_with(path, it)))
}

pub fn occupied(flag: &str, path: &Path) -> Error {
    Code::UnwritableOutput
        .says(format!("{flag} {} already holds something else; name another file", path.display()))
}

/// Writes a document where there is none, or over an earlier one that begins with `start`.
pub fn over_its_like(flag: &str, path: &Path, bytes: &[u8], start: &str) -> Result<(), Error> {
    if holds_other_than(path, &[start]) {
        return Err(occupied(flag, path));
    }
    replace(path, bytes).map_err(Error::writing(flag, path))
}

pub fn new_bundle(out: &Path, names: &[RelativePath], contents: &Blobs) -> Result<(), Error> {
    let write = || {
        fs::create_dir_all(folder_of(out))?;
        let mut staged = tempfile::Builder::new()
            .prefix(".probate-")
            .permissions(Permissions::from_mode(0o777))
            .tempdir_in(folder_of(out))?;
        for (name, bytes) in names.iter().zip(contents) {
            let path = staged.path().join(name.as_str());
            fs::create_dir_all(folder_of(&path))?;
            File::create_new(path)?.write_all(bytes)?;
        }
        // Renaming a folder succeeds only onto nothing, or onto an empty folder.
        fs::rename(staged.path(), out)?;
        staged.disable_cleanup(true);
        Ok(())
    };
    write().map_err(refusal(out))
}

pub fn new_draft(out: &Path, contents: &Blobs) -> Result<(), Error> {
    let write = || {
        let staged = stage(out, &contents.concat())?;
        staged.as_file().sync_data()?;
        staged.persist_noclobber(out).map(drop).map_err(Into::into)
    };
    write().map_err(refusal(out))
}

fn refusal(out: &Path) -> impl Fn(io::Error) -> Error {
    move |error| match out.symlink_metadata() {
        Ok(_) => Code::UnwritableOutput
            .says(format!("--out {} already exists, and is never overwritten", out.display())),
        Err(_) => Error::writing("--out", out)(error),
    }
}
