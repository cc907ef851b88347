//! The calls that read, answered from the sealed tree.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::SeekFrom,
};

use wasmtime::{Caller, Linker};
use wasmtime_wasi::p1::types::{
    Errno, Fdflags, Fdstat, Filestat, Filetype, Lookupflags, Oflags, Prestat, PrestatDir, Rights, Whence,
};
use wiggle::{GuestMemory, GuestPtr};

use super::{
    call::{Failure, MODULE, buffer, serve, transfer},
    outside, writes,
};
use crate::{
    sealed::{
        Node,
        descriptors::{Files, ROOT, copy},
    },
    subject_state::SubjectState,
};

const PATH_BYTES: u32 = 4096;

fn find(
    state: &mut SubjectState,
    memory: &GuestMemory,
    fd: u32,
    flags: u32,
    path: (u32, u32),
    is_opened: bool,
) -> Result<(String, Node), Failure> {
    (path.1 <= PATH_BYTES).then_some(()).ok_or(Errno::Nametoolong)?;
    let follow_last = Lookupflags::try_from(flags)?.contains(Lookupflags::SYMLINK_FOLLOW);
    let path = memory.as_cow_str(GuestPtr::new(path))?;
    let found = state.files.find(fd, &path, follow_last);
    // Whatever else is found was given.
    if found.as_ref().ok().is_none_or(|(place, _)| matches!(place.as_str(), "" | "/dev")) {
        outside::note(state, fd, &path, is_opened);
    }
    Ok(found?)
}

/// Fills `out` with directory entries from the `cookie`th on; the last may be cut short.
fn list(files: &mut Files, fd: u32, cookie: u64, out: &mut [u8]) -> Result<usize, Failure> {
    let (path, node) = files.find(fd, "", true)?;
    let entries = node.entries()?.get(usize::try_from(cookie).unwrap_or(usize::MAX)..).unwrap_or_default();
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

pub fn link(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    link_paths(linker)?;
    link_descriptors(linker)
}

fn link_paths(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    linker.func_wrap(MODULE, "fd_prestat_get", |mut caller: Caller<SubjectState>, fd: u32, out| {
        serve(&mut caller, |_, memory| {
            (fd == ROOT).then_some(()).ok_or(Errno::Badf)?;
            Ok(memory.write(GuestPtr::new(out), Prestat::Dir(PrestatDir { pr_name_len: 1 }))?)
        })
    })?;
    linker.func_wrap(
        MODULE,
        "fd_prestat_dir_name",
        |mut caller: Caller<SubjectState>, fd: u32, out, len| {
            serve(&mut caller, |_, memory| {
                (fd == ROOT).then_some(()).ok_or(Errno::Badf)?;
                copy(b"/", buffer(memory, out, len)?);
                Ok(())
            })
        },
    )?;
    linker.func_wrap(
        MODULE,
        "path_open",
        |mut caller: Caller<SubjectState>,
         fd,
         lookup,
         path,
         len,
         flags: u32,
         rights: u64,
         _: u64,
         fd_flags: u32,
         out| {
            serve(&mut caller, |state, memory| {
                let flags = Oflags::from_bits_truncate(flags as u16);
                let found = find(state, memory, fd, lookup, (path, len), true);
                let would_write = flags.intersects(Oflags::CREAT | Oflags::EXCL | Oflags::TRUNC)
                    || Fdflags::from_bits_truncate(fd_flags as u16).contains(Fdflags::APPEND)
                    || Rights::from_bits_truncate(rights).contains(Rights::FD_WRITE);
                if would_write && !matches!(found, Ok((_, Node::Null))) {
                    let name =
                        memory.as_cow_str(GuestPtr::new((path, len.min(PATH_BYTES)))).unwrap_or_default();
                    let folder = state.files.get(fd).map(|it| it.path.clone()).unwrap_or_default();
                    return Err(
                        writes::refuse(state, &format!("open {:?}", format!("{folder}/{name}"))).into()
                    );
                }
                let (path, node) = found?;
                let is_file = matches!(node, Node::File { .. } | Node::StateFile { .. });
                let opened = state.files.open(path, node, flags.contains(Oflags::DIRECTORY))?;
                state.files_opened += u64::from(is_file);
                Ok(memory.write(GuestPtr::new(out), opened)?)
            })
        },
    )?;
    linker.func_wrap(
        MODULE,
        "path_filestat_get",
        |mut caller: Caller<SubjectState>, fd, lookup, path, len, out| {
            serve(&mut caller, |state, memory| {
                let (path, node) = find(state, memory, fd, lookup, (path, len), false)?;
                Ok(memory.write(GuestPtr::new(out), status(&path, &node, state.clock.start()))?)
            })
        },
    )?;
    linker.func_wrap(
        MODULE,
        "path_readlink",
        |mut caller: Caller<SubjectState>, fd, path, len, out, room, used| {
            serve(&mut caller, |state, memory| {
                let (_, Node::Link(target)) = find(state, memory, fd, 0, (path, len), false)? else {
                    return Err(Errno::Inval.into());
                };
                let copied = copy(target.as_bytes(), buffer(memory, out, room)?);
                Ok(memory.write(GuestPtr::new(used), copied as u32)?)
            })
        },
    )?;
    Ok(())
}

fn link_descriptors(linker: &mut Linker<SubjectState>) -> wasmtime::Result<()> {
    linker.func_wrap(MODULE, "fd_close", |mut caller: Caller<SubjectState>, fd: u32| {
        serve(&mut caller, |state, _| Ok(state.files.close(fd)?))
    })?;
    linker.func_wrap(MODULE, "fd_fdstat_get", |mut caller: Caller<SubjectState>, fd, out| {
        serve(&mut caller, |state, memory| {
            // The C library asks `path_open` only for rights that are listed here. With all of them
            // listed, an open for writing reaches the host as one, and is counted.
            let (fs_filetype, all) = (file_type(&state.files.get(fd)?.node), Rights::all());
            let stat = Fdstat {
                fs_filetype,
                fs_flags: Fdflags::empty(),
                fs_rights_base: all,
                fs_rights_inheriting: all,
            };
            Ok(memory.write(GuestPtr::new(out), stat)?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_filestat_get", |mut caller: Caller<SubjectState>, fd, out| {
        serve(&mut caller, |state, memory| {
            let open = state.files.get(fd)?;
            let size = open.bytes_from(0).map_or(0, |bytes| bytes.len() as u64);
            Ok(memory.write(
                GuestPtr::new(out),
                Filestat { size, ..status(&open.path, &open.node, state.clock.start()) },
            )?)
        })
    })?;
    linker.func_wrap(MODULE, "fd_read", |mut caller: Caller<SubjectState>, fd, vectors, count, done| {
        serve(&mut caller, |state, memory| {
            let open = state.files.get(fd)?;
            transfer(memory, vectors, count, done, |out| Ok(open.read(out)?))
        })
    })?;
    linker.func_wrap(
        MODULE,
        "fd_pread",
        |mut caller: Caller<SubjectState>, fd, vectors, count, at: u64, done| {
            serve(&mut caller, |state, memory| {
                let open = state.files.get(fd)?;
                transfer(memory, vectors, count, done, |out| Ok(copy(open.bytes_from(at)?, out)))
            })
        },
    )?;
    linker.func_wrap(
        MODULE,
        "fd_seek",
        |mut caller: Caller<SubjectState>, fd, by: i64, whence: i32, out| {
            serve(&mut caller, |state, memory| {
                let open = state.files.get(fd)?;
                let to = match Whence::try_from(whence)? {
                    Whence::Set => SeekFrom::Start(by.try_into().map_err(|_| Errno::Inval)?),
                    Whence::Cur => SeekFrom::Current(by),
                    Whence::End => SeekFrom::End(by),
                };
                Ok(memory.write(GuestPtr::new(out), open.seek(to)?)?)
            })
        },
    )?;
    linker.func_wrap(MODULE, "fd_tell", |mut caller: Caller<SubjectState>, fd, out| {
        serve(&mut caller, |state, memory| {
            Ok(memory.write(GuestPtr::new(out), state.files.get(fd)?.seek(SeekFrom::Current(0))?)?)
        })
    })?;
    linker.func_wrap(
        MODULE,
        "fd_readdir",
        |mut caller: Caller<SubjectState>, fd, out, room, cookie: u64, used| {
            serve(&mut caller, |state, memory| {
                let filled = list(&mut state.files, fd, cookie, buffer(memory, out, room)?)?;
                Ok(memory.write(GuestPtr::new(used), filled as u32)?)
            })
        },
    )?;
    Ok(())
}
