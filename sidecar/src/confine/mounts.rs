//! The file system as a cell sees it: the host's, read-only, with private scratch folders and devices.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::fs::symlink,
    },
    path::{Path, PathBuf},
};

use nix::{
    fcntl::{OFlag, open},
    mount::{MsFlags, mount},
    sys::stat::Mode,
};

use super::{
    CellSpec,
    calls::{self, NO_DEVICES, READ_ONLY},
};

/// Each is replaced by an empty one, which also hides the sockets of the host's services.
const SCRATCH: [&str; 4] = ["/tmp", "/var/tmp", "/run", "/dev/shm"];
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
pub const NONE: Option<&str> = None;

/// Returns the scratch folders that were made.
pub fn arrange(spec: &CellSpec) -> io::Result<Vec<&'static str>> {
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;
    // A read-only mount does not stop a write to a device, such as the disk beneath it.
    calls::restrict_mounts(Path::new("/"), READ_ONLY | NO_DEVICES)?;

    let can_cover = |folder: &&str| {
        Path::new(folder).canonicalize().is_ok_and(|it| it == Path::new(folder) && it != spec.root)
    };
    let scratch: Vec<&str> = SCRATCH.into_iter().filter(can_cover).collect();
    let entry_of = |path: &PathBuf| {
        let beneath = |folder: &&str| {
            Some(
                Path::new(folder)
                    .join(path.strip_prefix(folder).ok()?.iter().next().filter(|name| *name != "..")?),
            )
        };
        scratch.iter().find_map(beneath)
    };
    let entries: BTreeSet<PathBuf> = spec.needed.iter().filter_map(entry_of).collect();
    let needed: Vec<Kept> = entries.into_iter().filter_map(Kept::hold).collect();
    let devices: Vec<Kept> = DEVICES.into_iter().map(PathBuf::from).filter_map(Kept::hold).collect();

    make_devices(&devices)?;
    for folder in &scratch {
        fresh("tmpfs", folder, MsFlags::MS_NODEV, "mode=1777")?;
    }
    needed.iter().try_for_each(Kept::put_back)?;
    for path in &spec.writable {
        bind(path, path)?;
        calls::relax_mount(path, READ_ONLY)?;
    }
    // Root could otherwise write the kernel's settings, for which it needs no capability.
    fresh("proc", "/proc", MsFlags::MS_RDONLY | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC, "")?;
    Ok(scratch)
}

fn make_devices(devices: &[Kept]) -> io::Result<()> {
    fresh("tmpfs", "/dev", MsFlags::MS_NODEV, "mode=755")?;
    for device in devices {
        device.put_back()?;
        calls::relax_mount(&device.path, NO_DEVICES)?;
    }
    DEVICE_LINKS.into_iter().try_for_each(|(link, target)| symlink(target, link))?;
    ["/dev/shm", "/dev/pts"].into_iter().try_for_each(fs::create_dir)?;
    calls::restrict_mounts(Path::new("/dev"), READ_ONLY)?;
    fresh("devpts", "/dev/pts", MsFlags::MS_NOEXEC, "newinstance,ptmxmode=666,mode=620")
}

fn fresh(kind: &str, place: &str, flags: MsFlags, options: &str) -> io::Result<()> {
    mount(Some(kind), place, Some(kind), flags | MsFlags::MS_NOSUID, Some(options))
        .map_err(|errno| io::Error::other(format!("mounting {place}: {}", io::Error::from(errno))))
}

/// The new mount is as read-only as its source.
pub fn bind(source: &Path, place: &Path) -> io::Result<()> {
    Ok(mount(Some(source), place, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)?)
}

/// Something that is about to be covered, and is to be seen in the same place afterwards.
struct Kept {
    path: PathBuf,
    held: File,
    link_target: Option<PathBuf>,
}

impl Kept {
    fn hold(path: PathBuf) -> Option<Self> {
        let held: OwnedFd =
            open(&path, OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC, Mode::empty()).ok()?;
        Some(Self { link_target: fs::read_link(&path).ok(), held: held.into(), path })
    }

    fn put_back(&self) -> io::Result<()> {
        match &self.link_target {
            Some(target) => return symlink(target, &self.path),
            None if self.held.metadata()?.is_dir() => fs::create_dir(&self.path)?,
            None => drop(File::create_new(&self.path)?),
        }
        bind(Path::new(&format!("/proc/self/fd/{}", self.held.as_raw_fd())), &self.path)
    }
}
