//! Reads the operator's documents, and writes ours whole or not at all.

use std::{
    fs::{File, Permissions},
    io::{self, Read, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{self, Path},
};

use probate_protocol::{Hasher, Sha256, limits::DOCUMENT_BYTES};
use tempfile::NamedTempFile;

use super::refused;
use crate::Error;

pub fn fault(flag: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| refused(&format!("{flag} {}: {error}", path.display()))
}

/// One byte more than the limit is read, so that the judge can refuse the document by its size.
pub fn read(flag: &str, path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(DOCUMENT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(fault(flag, path))?;
    Ok(bytes)
}

pub fn digest(path: &Path) -> io::Result<Sha256> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut hasher = Hasher::default();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hasher.finish())
}

/// Symlinks are kept: a venv's Python works only by its own name.
pub fn absolute(flag: &str, path: &Path) -> Result<String, Error> {
    let path = path::absolute(path).map_err(fault(flag, path))?;
    let path: path::PathBuf = path.components().collect();
    path.to_str().map(String::from).ok_or_else(|| refused(&format!("{flag} {} is not UTF-8", path.display())))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A finished file beside `path`, ready to take its name.
pub fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let permissions = Permissions::from_mode(0o666);
    let mut file =
        tempfile::Builder::new().prefix(".probate-").permissions(permissions).tempfile_in(folder_of(path))?;
    file.write_all(bytes)?;
    Ok(file)
}

pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staged(path, bytes)?.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Writes a document where there is none, or over an earlier one that `is_same_kind` recognises.
pub fn write_over(
    flag: &str,
    path: &Path,
    bytes: &[u8],
    is_same_kind: fn(&Path) -> bool,
) -> Result<(), Error> {
    match path.metadata() {
        Ok(old) if !old.is_file() || old.size() > 0 && !is_same_kind(path) => Err(refused(&format!(
            "{flag} {} already holds something else; name another file",
            path.display()
        ))),
        _ => replace(path, bytes).map_err(fault(flag, path)),
    }
}

fn starts_with(path: &Path, start: &[u8]) -> bool {
    let mut head = vec![0; start.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == start
}

pub fn is_plan(path: &Path) -> bool {
    starts_with(path, b"{\n  \"profile\": \"probate-test-plan/")
}

pub fn is_drafted_request(path: &Path) -> bool {
    starts_with(path, b"{\n  \"runner\": \"")
}
