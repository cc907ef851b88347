//! Lists and reads beneath a root. cap-std keeps every path inside it, even if the folder changes meanwhile.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::{Path, PathBuf},
};

use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata, OpenOptions, OpenOptionsExt},
};
use probate_protocol::Sha256;
use rustix::fs::OFlags;

/// A file's bytes, and their digest.
pub struct Sealed {
    pub bytes: Vec<u8>,
    pub sha256: Sha256,
}

impl Sealed {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { sha256: Sha256::of(&bytes), bytes }
    }
}

pub struct Folder(Dir);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    File { len: u64 },
    Folder,
    Symlink,
    Special,
}

impl From<Metadata> for Type {
    fn from(metadata: Metadata) -> Self {
        match metadata.file_type() {
            kind if kind.is_file() => Self::File { len: metadata.len() },
            kind if kind.is_dir() => Self::Folder,
            kind if kind.is_symlink() => Self::Symlink,
            _ => Self::Special,
        }
    }
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(path, ambient_authority()).map(Self)
    }

    pub fn beneath(&self, path: &Path) -> io::Result<Self> {
        self.0.open_dir(path).map(Self)
    }

    pub fn type_of(&self, path: &Path) -> io::Result<Type> {
        self.0.symlink_metadata(path).map(Type::from)
    }

    /// The type of what a link leads to, if that is beneath the root.
    pub fn type_behind(&self, path: &Path) -> io::Result<Type> {
        self.0.metadata(path).map(Type::from)
    }

    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.canonicalize(path)
    }

    pub fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.read_link_contents(path)
    }

    /// In no order. An empty path is the root.
    pub fn list(
        &self,
        path: &Path,
    ) -> io::Result<impl Iterator<Item = io::Result<(OsString, Type)>> + use<>> {
        let entries = self.0.read_dir(Path::new(".").join(path))?;
        Ok(entries.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?.into())))))
    }

    /// Fails with `FileTooLarge` beyond `most` bytes. A link or a pipe swapped in since the listing
    /// is neither followed nor waited for.
    pub fn read(&self, path: &Path, most: u64) -> io::Result<Sealed> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file =
            self.0.open_with(path, OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()))?;
        let Type::File { len } = file.metadata()?.into() else {
            return Err(io::Error::other("not a regular file"));
        };
        let mut bytes = Vec::new();
        if len <= most {
            bytes.try_reserve_exact(len as usize + 1)?;
            file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
        }
        if len.max(bytes.len() as u64) > most {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(Sealed::new(bytes))
    }
}
