//! The calls that read, answered from the sealed tree.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use wasmtime::{Caller, Linker};
use wasmtime_wasi::p1::types::{
    Errno, Fdflags, Fdstat, Filestat, Filetype, Lookupflags, Oflags, Prestat, PrestatDir, Rights, Whence,
};
use wiggle::{GuestMemory, GuestPtr};

use super::{Failure, MODULE, World, buffer, serve, transfer, writes};
use crate::sealed::{Node, Sealed, Tree};

/// The one preopen, `/`. The guest's C library rejects a path outside every preopen without asking the host.
const ROOT: u32 = 3;
/// A descriptor costs the host memory that the guest's limit does not count.
pub const MOST_DESCRIPTORS: usize = 4096;
const PATH_BYTES: u32 = 4096;

/// The tree, and the guest's descriptors. They are numbers in this table, and nothing on the host.
#[derive(Clone)]
pub struct Files {
    pub tree: Tree,
    open: BTreeMap<u32, Open>,
}

#[derive(Clone)]
struct Open {
    path: String,
    node: Node,
    content: Option<Arc<Sealed>>,
    position: u64,
}

impl Open {
    fn bytes_from(&self, position: u64) -> Result<&[u8], Errno> {
        let bytes = match &self.content {
            Some(sealed) => sealed.bytes.as_slice(),
            None if self.node.is_folder() => return Err(Errno::Isdir),
            None => &[],
        };
        Ok(usize::try_from(position).ok().and_then(|position| bytes.get(position..)).unwrap_or_default())
    }
}

impl Files {
    pub fn new(tree: Tree) -> Self {
        let opened = |node| Open { path: String::new(), node, content: None, position: 0 };
        let streams = (0..ROOT).map(|fd| (fd, opened(Node::Null)));
        Self { tree, open: streams.chain([(ROOT, opened(Node::Folder(Arc::default())))]).collect() }
    }

    /// Whether writing to `fd` changes nothing: a standard stream, or `/dev/null`.
    pub fn is_sink(&mut self, fd: u32) -> Result<bool, Errno> {
        Ok(matches!(self.get(fd)?.node, Node::Null))
    }

    fn get(&mut self, fd: u32) -> Result<&mut Open, Errno> {
        self.open.get_mut(&fd).ok_or(Errno::Badf)
    }

    fn find(
        &mut self,
        memory: &GuestMemory,
        fd: u32,
        flags: u32,
        path: (u32, u32),
    ) -> Result<(String, Node), Failure> {
        (path.1 <= PATH_BYTES).then_some(()).ok_or(Errno::Nametoolong)?;
        let folder = self.get(fd)?;
        folder.node.is_folder().then_some(()).ok_or(Errno::Notdir)?;
        let path = format!("{}/{}", folder.path, memory.as_cow_str(GuestPtr::new(path))?);
        Ok(self.tree.find(&path, Lookupflags::try_from(flags)?.contains(Lookupflags::SYMLINK_FOLLOW))?)
    }

    fn open(&mut self, path: String, node: Node, flags: Oflags) -> Result<u32, Failure> {
        let content = match &node {
            Node::Link(_) => return Err(Errno::Loop.into()),
            _ if flags.contains(Oflags::DIRECTORY) && !node.is_folder() => return Err(Errno::Notdir.into()),
            Node::Special => return Err(Errno::Acces.into()),
            Node::File { sealed, .. } => Some(sealed.clone()),
            Node::StateFile { file, .. } => Some(file.content()?),
            Node::Folder(_) | Node::StateFolder(_) | Node::Null => None,
        };
        (self.open.len() < MOST_DESCRIPTORS).then_some(()).ok_or(Errno::Mfile)?;
        let fd = (ROOT + 1..).find(|fd| !self.open.contains_key(fd)).ok_or(Errno::Mfile)?;
        self.open.insert(fd, Open { path, node, content, position: 0 });
        Ok(fd)
    }

    /// Fills `out` with directory entries from the `cookie`th on; the last may be cut short.
    fn list(&mut self, fd: u32, cookie: u64, out: &mut [u8]) -> Result<usize, Failure> {
        let folder = self.get(fd)?;
        folder.node.is_folder().then_some(()).ok_or(Errno::Notdir)?;
        let path = folder.path.clone();
        let (_, node) = self.tree.find(&path, true)?;
        let entries =
            node.entries()?.get(usize::try_from(cookie).unwrap_or(usize::MAX)..).unwrap_or_default();
        let mut filled = 0;
        for (index, (name, node)) in entries.iter().enumerate() {
            let next = (cookie + index as u64 + 1).to_le_bytes();
            let (inode, len) =
                (inode(&format!("{path}/{name}")).to_le_bytes(), (name.len() as u32).to_le_bytes());
            for part in [&next[..], &inode, &len, &[file_type(node).into(), 0, 0, 0], name.as_bytes()] {
                filled += copy(part, &mut out[filled..]);
            }
            if filled == out.len() {
                break;
            }
        }
        Ok(filled)
    }
}

fn copy(from: &[u8], to: &mut [u8]) -> usize {
    let len = from.len().min(to.len());
    to[..len].copy_from_slice(&from[..len]);
    len
}

fn inode(path: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(path) >> 1
}

fn file_type(node: &Node) -> Filetype {
    match node {
        Node::File { .. } | Node::StateFile { .. } => Filetype::RegularFile,
        Node::Folder(_) | Node::StateFolder(_) => Filetype::Directory,
        Node::Link(_) => Filetype::SymbolicLink,
        Node::Special | Node::Null => Filetype::CharacterDevice,
    }
}

fn status(path: &str, node: &Node, time: u64) -> Filestat {
    let size = match node {
        Node::File { sealed, .. } => sealed.bytes.len() as u64,
        Node::StateFile { len, .. } => *len,
        _ => 0,
    };
    Filestat {
        dev: 1,
        ino: inode(path),
        filetype: file_type(node),
        nlink: 1,
        size,
        atim: time,
        mtim: time,
        ctim: time,
    }
}

pub fn link(linker: &mut Linker<World>) -> wasmtime::Result<()> {
    link_paths(linker)?;
    link_descriptors(linker)
}

fn link_paths(linker: &mut Linker<World>) -> wasmtime::Result<()> {
    linker.func_wrap(MODULE, "fd_prestat_get", |mut caller: Caller<World>, fd: u32, out| {
        serve(&mut caller, |_, memory| {
            (fd == ROOT).then_some(()).ok_or(Errno::Badf)?;
            Ok(memory.write(GuestPtr::new(out), Prestat::Dir(PrestatDir { pr_name_len: 1 }))?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_prestat_dir_name", |mut caller: Caller<World>, fd: u32, out, len| {
        serve(&mut caller, |_, memory| {
            (fd == ROOT).then_some(()).ok_or(Errno::Badf)?;
            copy(b"/", buffer(memory, out, len)?);
            Ok(())
        })
    })?;
    linker.func_wrap(
        MODULE,
        "path_open",
        |mut caller: Caller<World>,
         fd,
         lookup,
         path,
         len,
         flags: u32,
         rights: u64,
         _: u64,
         fd_flags: u32,
         out| {
            serve(&mut caller, |world, memory| {
                let flags = Oflags::from_bits_truncate(flags as u16);
                let found = world.files.find(memory, fd, lookup, (path, len));
                let would_write = flags.intersects(Oflags::CREAT | Oflags::EXCL | Oflags::TRUNC)
                    || Fdflags::from_bits_truncate(fd_flags as u16).contains(Fdflags::APPEND)
                    || Rights::from_bits_truncate(rights).contains(Rights::FD_WRITE);
                if would_write && !matches!(found, Ok((_, Node::Null))) {
                    return Err(writes::refuse(world).into());
                }
                let (path, node) = found?;
                let is_file = matches!(node, Node::File { .. } | Node::StateFile { .. });
                let opened = world.files.open(path, node, flags)?;
                world.files_opened += u64::from(is_file);
                Ok(memory.write(GuestPtr::new(out), opened)?)
            })
        },
    )?;
    linker.func_wrap(
        MODULE,
        "path_filestat_get",
        |mut caller: Caller<World>, fd, lookup, path, len, out| {
            serve(&mut caller, |world, memory| {
                let (path, node) = world.files.find(memory, fd, lookup, (path, len))?;
                Ok(memory.write(GuestPtr::new(out), status(&path, &node, world.clock.start()))?)
            })
        },
    )?;
    linker.func_wrap(
        MODULE,
        "path_readlink",
        |mut caller: Caller<World>, fd, path, len, out, room, used| {
            serve(&mut caller, |world, memory| {
                let (_, Node::Link(target)) = world.files.find(memory, fd, 0, (path, len))? else {
                    return Err(Errno::Inval.into());
                };
                let copied = copy(target.as_bytes(), buffer(memory, out, room)?);
                Ok(memory.write(GuestPtr::new(used), copied as u32)?)
            })
        },
    )?;
    Ok(())
}

fn link_descriptors(linker: &mut Linker<World>) -> wasmtime::Result<()> {
    linker.func_wrap(MODULE, "fd_close", |mut caller: Caller<World>, fd: u32| {
        serve(&mut caller, |world, _| {
            // Without the root, a later write would fail in the C library, unwitnessed.
            (fd != ROOT).then_some(()).ok_or(Errno::Notsup)?;
            Ok(world.files.open.remove(&fd).map(drop).ok_or(Errno::Badf)?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_fdstat_get", |mut caller: Caller<World>, fd, out| {
        serve(&mut caller, |world, memory| {
            // The C library asks `path_open` only for rights that are listed here. With all of them
            // listed, an open for writing reaches the host as one, and is counted.
            let (fs_filetype, all) = (file_type(&world.files.get(fd)?.node), Rights::all());
            let stat = Fdstat {
                fs_filetype,
                fs_flags: Fdflags::empty(),
                fs_rights_base: all,
                fs_rights_inheriting: all,
            };
            Ok(memory.write(GuestPtr::new(out), stat)?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_filestat_get", |mut caller: Caller<World>, fd, out| {
        serve(&mut caller, |world, memory| {
            let open = world.files.get(fd)?;
            let size = open.bytes_from(0).map_or(0, |bytes| bytes.len() as u64);
            Ok(memory.write(
                GuestPtr::new(out),
                Filestat { size, ..status(&open.path, &open.node, world.clock.start()) },
            )?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_read", |mut caller: Caller<World>, fd, vectors, count, done| {
        serve(&mut caller, |world, memory| {
            let open = world.files.get(fd)?;
            transfer(memory, vectors, count, done, |out| {
                let copied = copy(open.bytes_from(open.position)?, out);
                open.position += copied as u64;
                Ok(copied)
            })
        })
    })?;
    linker.func_wrap(
        MODULE,
        "fd_pread",
        |mut caller: Caller<World>, fd, vectors, count, at: u64, done| {
            serve(&mut caller, |world, memory| {
                let open = world.files.get(fd)?;
                transfer(memory, vectors, count, done, |out| Ok(copy(open.bytes_from(at)?, out)))
            })
        },
    )?;
    linker.func_wrap(MODULE, "fd_seek", |mut caller: Caller<World>, fd, by: i64, whence: i32, out| {
        serve(&mut caller, |world, memory| {
            let open = world.files.get(fd)?;
            let from = match Whence::try_from(whence)? {
                Whence::Set => 0,
                Whence::Cur => open.position,
                Whence::End => open.bytes_from(0)?.len() as u64,
            };
            open.position = from.checked_add_signed(by).ok_or(Errno::Inval)?;
            Ok(memory.write(GuestPtr::new(out), open.position)?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_tell", |mut caller: Caller<World>, fd, out| {
        serve(&mut caller, |world, memory| {
            Ok(memory.write(GuestPtr::new(out), world.files.get(fd)?.position)?)
        })
    })?;
    linker.func_wrap(
        MODULE,
        "fd_readdir",
        |mut caller: Caller<World>, fd, out, room, cookie: u64, used| {
            serve(&mut caller, |world, memory| {
                let filled = world.files.list(fd, cookie, buffer(memory, out, room)?)?;
                Ok(memory.write(GuestPtr::new(used), filled as u32)?)
            })
        },
    )?;
    Ok(())
}
