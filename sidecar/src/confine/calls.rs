//! The sidecar's only unsafe code: system calls that have no safe wrapper.
#![allow(unsafe_code)]

use std::{
    io, mem,
    os::{fd::AsRawFd, unix::net::UnixDatagram},
    path::Path,
};

use nix::{
    NixPath,
    errno::Errno,
    libc,
    unistd::{self, ForkResult},
};

pub const READ_ONLY: u64 = libc::MOUNT_ATTR_RDONLY;
pub const NO_DEVICES: u64 = libc::MOUNT_ATTR_NODEV;

/// Call it only after entering a new user namespace.
pub fn fork() -> io::Result<ForkResult> {
    // SAFETY: the kernel lets only a process with one thread enter a user namespace, and none has been
    // started since. So the child inherits no lock that is held.
    Ok(unsafe { unistd::fork() }?)
}

/// Sets attributes on the mount at `path` and on every mount beneath it.
pub fn restrict_mounts(path: &Path, attributes: u64) -> io::Result<()> {
    change_mount(path, libc::AT_RECURSIVE, attributes, 0)
}

/// Clears attributes on the mount at `path` alone.
pub fn relax_mount(path: &Path, attributes: u64) -> io::Result<()> {
    change_mount(path, 0, 0, attributes)
}

fn change_mount(path: &Path, flags: i32, attr_set: u64, attr_clr: u64) -> io::Result<()> {
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let size = mem::size_of_val(&change);
    // SAFETY: the kernel only reads the path, which ends in a NUL, and `size` bytes of `change`.
    let call = |path: &std::ffi::CStr| unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, size)
    };
    Ok(Errno::result(path.with_nix_path(call)?).map(drop)?)
}

pub fn raise_loopback() -> io::Result<()> {
    let socket = UnixDatagram::unbound()?;
    // SAFETY: `ifreq` is plain data, for which all zeros is a value.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: this request reads one `ifreq`.
    let result = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) };
    Ok(Errno::result(result).map(drop)?)
}

/// No program that is started from here on has a capability, even one that root starts.
pub fn empty_bounding_set() -> io::Result<()> {
    for capability in 0 as libc::c_ulong.. {
        // SAFETY: the arguments are integers.
        match Errno::result(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0) }) {
            Ok(_) => {}
            // The kernel knows no more of them.
            Err(Errno::EINVAL) if capability > 0 => break,
            Err(errno) => return Err(errno.into()),
        }
    }
    Ok(())
}

/// A descriptor that whoever started Probate left open would lead out of the cell.
pub fn close_descriptors_on_exec() -> io::Result<()> {
    // SAFETY: the arguments are integers, and with this flag nothing is closed in this process.
    let result = unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    Ok(Errno::result(result).map(drop)?)
}
