//! Makes some folders read-only for this sidecar and all that it starts, and changes nothing else that a run can reach.
//! It guards against accidents only, and only where the system allows it; the evaluator looks for writes afterwards.

use std::{
    env, io,
    path::Path,
    process::{Command, Stdio},
};

use nix::{
    mount::{MsFlags, mount},
    sched::{CloneFlags, unshare},
    unistd::{getegid, geteuid},
};

use super::{
    READ_ONLY_PROBE,
    calls::{self, READ_ONLY},
    cell::keep_identity,
    mounts::{NONE, bind},
};

/// Call it while this process has one thread.
pub fn make(folders: &[String]) -> io::Result<()> {
    // A user namespace cannot be left, and AppArmor may grant one in which nothing can be done.
    let probe = || Command::new(env::current_exe()?).arg(READ_ONLY_PROBE).stderr(Stdio::null()).status();
    if folders.is_empty() || !geteuid().is_root() && !probe()?.success() {
        return Ok(());
    }
    enter()?;
    let each = |folder| bind(folder, folder).and_then(|()| calls::restrict_mounts(folder, READ_ONLY));
    folders.iter().map(Path::new).try_for_each(each)
}

pub fn enter() -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    // In a user namespace, root would lose its rights to the files of others.
    if !user.is_root() {
        unshare(CloneFlags::CLONE_NEWUSER)?;
        keep_identity(user, group)?;
    }
    unshare(CloneFlags::CLONE_NEWNS)?;
    Ok(mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE)?)
}
