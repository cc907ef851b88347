//! The subject's descriptors. They are numbers in this table, and nothing on the host.

use std::{collections::BTreeMap, io::SeekFrom, sync::Arc};

use super::{
    folder::Sealed,
    tree::{Missing, Node, Tree},
};

/// The one preopen, `/`. The guest's C library rejects a path outside every preopen without asking the host.
pub const ROOT: u32 = 3;
/// A descriptor costs the host memory that the guest's limit does not count.
pub const MAX_DESCRIPTORS: usize = 4096;

/// Why a file call does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Path(Missing),
    NotOpen,
    IsAFolder,
    IsTheRoot,
    TooManyOpen,
    NoSuchPosition,
}

impl From<Missing> for Fault {
    fn from(missing: Missing) -> Self {
        Self::Path(missing)
    }
}

#[derive(Clone)]
pub struct Files {
    pub tree: Tree,
    open: BTreeMap<u32, Open>,
}

#[derive(Clone)]
pub struct Open {
    pub path: String,
    pub node: Node,
    content: Option<Arc<Sealed>>,
    position: u64,
}

impl Files {
    pub fn new(tree: Tree) -> Self {
        let opened = |node| Open { path: String::new(), node, content: None, position: 0 };
        let streams = (0..ROOT).map(|fd| (fd, opened(Node::Null)));
        Self { tree, open: streams.chain([(ROOT, opened(Node::Folder(Arc::default())))]).collect() }
    }

    pub fn get(&mut self, fd: u32) -> Result<&mut Open, Fault> {
        self.open.get_mut(&fd).ok_or(Fault::NotOpen)
    }

    /// Whether writing to `fd` changes nothing: a standard stream, or `/dev/null`.
    pub fn is_sink(&mut self, fd: u32) -> Result<bool, Fault> {
        Ok(matches!(self.get(fd)?.node, Node::Null))
    }

    /// As [`Tree::find`], from the folder that is open as `fd`.
    pub fn find(&mut self, fd: u32, path: &str, follow_last: bool) -> Result<(String, Node), Fault> {
        let folder = self.get(fd)?;
        folder.node.is_folder().then_some(()).ok_or(Missing::NotAFolder)?;
        let path = format!("{}/{path}", folder.path);
        Ok(self.tree.find(&path, follow_last)?)
    }

    pub fn open(&mut self, path: String, node: Node, must_be_folder: bool) -> Result<u32, Fault> {
        let content = match &node {
            Node::Link(_) => return Err(Missing::TooManyLinks.into()),
            _ if must_be_folder && !node.is_folder() => return Err(Missing::NotAFolder.into()),
            Node::Special => return Err(Missing::Denied.into()),
            Node::File { sealed, .. } => Some(sealed.clone()),
            Node::StateFile { file, .. } => Some(file.content()?),
            Node::Folder(_) | Node::StateFolder(_) | Node::Null => None,
        };
        (self.open.len() < MAX_DESCRIPTORS).then_some(()).ok_or(Fault::TooManyOpen)?;
        let fd = (ROOT + 1..).find(|fd| !self.open.contains_key(fd)).ok_or(Fault::TooManyOpen)?;
        self.open.insert(fd, Open { path, node, content, position: 0 });
        Ok(fd)
    }

    pub fn close(&mut self, fd: u32) -> Result<(), Fault> {
        // Without the root, a later write would fail in the C library, unwitnessed.
        (fd != ROOT).then_some(()).ok_or(Fault::IsTheRoot)?;
        self.open.remove(&fd).map(drop).ok_or(Fault::NotOpen)
    }
}

impl Open {
    pub fn bytes_from(&self, position: u64) -> Result<&[u8], Fault> {
        let bytes = match &self.content {
            Some(sealed) => sealed.bytes.as_slice(),
            None if self.node.is_folder() => return Err(Fault::IsAFolder),
            None => &[],
        };
        Ok(usize::try_from(position).ok().and_then(|position| bytes.get(position..)).unwrap_or_default())
    }

    pub fn read(&mut self, out: &mut [u8]) -> Result<usize, Fault> {
        let copied = copy(self.bytes_from(self.position)?, out);
        self.position += copied as u64;
        Ok(copied)
    }

    pub fn seek(&mut self, to: SeekFrom) -> Result<u64, Fault> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => (self.bytes_from(0)?.len() as u64).checked_add_signed(by),
        };
        self.position = position.ok_or(Fault::NoSuchPosition)?;
        Ok(self.position)
    }
}

/// As much as fits.
pub fn copy(from: &[u8], to: &mut [u8]) -> usize {
    let len = from.len().min(to.len());
    to[..len].copy_from_slice(&from[..len]);
    len
}
