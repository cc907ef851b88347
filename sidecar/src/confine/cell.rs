//! The namespace parent makes the namespaces, and waits. The namespace init furnishes them, starts the runner and reaps.

use std::{
    fs::{self, File},
    io,
    os::{
        fd::{AsFd, AsRawFd},
        unix::{fs::MetadataExt, process::CommandExt},
    },
    path::Path,
    process::{self, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use landlock::{
    AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
};
use nix::{
    errno::Errno,
    sched::{CloneFlags, unshare},
    sys::{
        prctl,
        signal::{SigSet, Signal, kill},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::{ForkResult, Gid, Pid, Uid, getegid, geteuid, setsid},
};
use probate_protocol::{testrun::execution::Confinement, wire::Channel};

use super::{CellSpec, Ended, Reply, calls, mounts};
use crate::descendants::LEFTOVER_GRACE;

const NAMESPACES: [(&str, CloneFlags); 5] = [
    ("user", CloneFlags::CLONE_NEWUSER),
    ("mount", CloneFlags::CLONE_NEWNS),
    ("pid", CloneFlags::CLONE_NEWPID),
    ("network", CloneFlags::CLONE_NEWNET),
    ("ipc", CloneFlags::CLONE_NEWIPC),
];

#[derive(Debug, thiserror::Error)]
enum Step {
    #[error("making namespaces: {0}; the kernel, a container or AppArmor may forbid user namespaces")]
    Namespaces(io::Error),
    #[error("mapping the user into its namespace: {0}; AppArmor may restrict user namespaces")]
    Identity(io::Error),
    #[error("starting the namespace's first process: {0}")]
    NamespaceInit(io::Error),
    #[error("bringing up loopback: {0}")]
    Loopback(io::Error),
    #[error("making the file system read-only, which needs Linux 5.12: {0}")]
    Mounts(io::Error),
    #[error("giving up privileges: {0}")]
    Privileges(io::Error),
}

/// Standard input is the line to the sidecar.
pub fn serve() -> io::Result<()> {
    let line = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut sidecar = Channel::new(line.try_clone()?, line);
    let (spec, _): (CellSpec, _) = sidecar.receive()?;
    let confinement = match enter().and_then(|()| furnish(&spec)) {
        Ok(confinement) => confinement,
        Err(step) => return sidecar.send(&Reply::Unconfinable(step.to_string()), &[]),
    };
    // However the sidecar dies, its end of the line closes.
    thread::Builder::new().spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(1)
    })?;
    let runner = match start(&spec) {
        Ok(runner) => runner,
        Err(error) => return sidecar.send(&Reply::NotStarted(error.to_string()), &[]),
    };
    sidecar.send(&Reply::Started(confinement), &[])?;
    sidecar.send(&Reply::Ended(outlast(runner)?), &[])
}

/// Returns in the namespace init. The namespace parent stays here until the cell is empty.
fn enter() -> Result<(), Step> {
    let (user, group) = (geteuid(), getegid());
    unshare(NAMESPACES.into_iter().map(|(_, flag)| flag).collect())
        .map_err(|errno| Step::Namespaces(errno.into()))?;
    keep_identity(user, group).map_err(Step::Identity)?;
    if let ForkResult::Parent { child } = calls::fork().map_err(Step::NamespaceInit)? {
        // A TERM is meant for the runner, which has a grace in which to answer it.
        let _ = SigSet::from(Signal::SIGTERM).thread_block();
        process::exit(waitpid(child, None).is_err().into());
    }
    Ok(())
}

/// In a new user namespace.
pub fn keep_identity(user: Uid, group: Gid) -> io::Result<()> {
    let maps = [
        ("setgroups", "deny".into()),
        ("uid_map", format!("{user} {user} 1")),
        ("gid_map", format!("{group} {group} 1")),
    ];
    maps.into_iter().try_for_each(|(name, text)| fs::write(Path::new("/proc/self").join(name), text))
}

fn furnish(spec: &CellSpec) -> Result<Confinement, Step> {
    calls::raise_loopback().map_err(Step::Loopback)?;
    let scratch = mounts::arrange(spec).map_err(Step::Mounts)?;
    give_up_privileges().map_err(Step::Privileges)?;
    // Neither a named pipe nor a socket minds a read-only mount.
    let own = scratch.iter().chain(&["/dev"]).map(Path::new).chain(spec.writable.iter().map(AsRef::as_ref));
    Ok(Confinement {
        namespaces: NAMESPACES.map(|(name, _)| name.into()).into(),
        writable: spec.writable.iter().map(|path| path.display().to_string()).collect(),
        host_pipes_denied: deny(AccessFs::WriteFile, own).is_some(),
        host_sockets_denied: deny(AccessFs::ResolveUnix, [].into_iter()).is_some(),
        private: scratch.into_iter().map(Into::into).collect(),
    })
}

fn give_up_privileges() -> io::Result<()> {
    // Without a session of its own, the cell could type into the operator's terminal.
    setsid()?;
    // The namespace init keeps its capabilities and its line, so nothing in the cell may look into it.
    prctl::set_dumpable(false)?;
    prctl::set_no_new_privs()?;
    calls::empty_bounding_set()?;
    calls::close_descriptors_on_exec()
}

/// Has Landlock deny `access` everywhere else, if the kernel knows that right.
fn deny<'a>(access: AccessFs, except: impl Iterator<Item = &'a Path>) -> Option<()> {
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut rules = rules.handle_access(access | AccessFs::Refer).ok()?.create().ok()?;
    // Any set of rules forbids moving a file to another folder, unless it says otherwise.
    rules = rules.add_rule(PathBeneath::new(PathFd::new("/").ok()?, AccessFs::Refer)).ok()?;
    for path in except {
        rules = rules.add_rule(PathBeneath::new(PathFd::new(path).ok()?, access)).ok()?;
    }
    rules.restrict_self().ok().map(drop)
}

fn start(spec: &CellSpec) -> io::Result<Pid> {
    // The sidecar's own descriptor belongs to a writable mount, which `/proc/self/exe` would lead back to.
    let binary = spec.hashed.map(|hashed| reopen(&spec.executable, hashed)).transpose()?;
    let program = binary
        .as_ref()
        .map_or(spec.executable.clone(), |file| format!("/proc/self/fd/{}", file.as_raw_fd()).into());
    let runner = Command::new(program)
        .arg0(&spec.executable)
        .args(&spec.arguments)
        .envs(spec.environment.iter().cloned())
        .current_dir(&spec.root)
        .stdin(Stdio::null())
        .process_group(0)
        .spawn()?;
    Ok(Pid::from_raw(runner.id() as i32))
}

fn reopen(path: &Path, hashed: (u64, u64)) -> io::Result<File> {
    let file = File::open(path)?;
    let found = file.metadata()?;
    if (found.dev(), found.ino()) != hashed {
        return Err(io::Error::other("the executable was replaced after it was hashed"));
    }
    Ok(file)
}

/// Reaps until the runner has ended, then gives what it left a moment to end too.
fn outlast(runner: Pid) -> io::Result<Ended> {
    let (exit_code, signal) = loop {
        match waitpid(None, None) {
            Ok(WaitStatus::Exited(pid, code)) if pid == runner => break (Some(code), None),
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid == runner => break (None, Some(signal as i32)),
            Err(Errno::ECHILD) => break (None, None),
            Ok(_) | Err(_) => {}
        }
    };
    let any_left = || loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => break true,
            Err(Errno::ECHILD) => break false,
            Ok(_) | Err(_) => {}
        }
    };
    let mut leftovers = 0;
    if any_left() {
        let is_other_process = |name: &str| name.parse().is_ok_and(|pid: i32| pid != 1);
        leftovers = fs::read_dir("/proc")?
            .flatten()
            .filter(|it| it.file_name().to_str().is_some_and(is_other_process))
            .count();
        // For process 1 of a PID namespace, "every process" is the rest of that namespace.
        if Pid::this().as_raw() == 1 {
            let _ = kill(Pid::from_raw(-1), Signal::SIGTERM);
        }
        let started = Instant::now();
        while any_left() && started.elapsed() < LEFTOVER_GRACE {
            thread::sleep(Duration::from_millis(2));
        }
    }
    Ok(Ended { exit_code, signal, leftovers })
}
