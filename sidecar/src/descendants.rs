//! Reaps and retires processes. On Linux the sidecar is a subreaper: every orphan becomes its child,
//! so "no child is left" means that no descendant is, whatever group or session it moved to.

use std::{collections::HashSet, time::Duration};

use nix::{
    errno::Errno,
    sys::{
        signal::{Signal, kill, killpg},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::{Pid, getpgid},
};
/// Between TERM and KILL, for a runner that is being stopped.
pub const GRACE: Duration = Duration::from_secs(1);
/// The same for what a runner left behind when it exited.
pub const LEFTOVER_GRACE: Duration = Duration::from_millis(50);
pub use system::adopt_orphans;
use tokio::time::{Instant, sleep};

const POLL: Duration = Duration::from_millis(2);
/// A process that outlasts KILL by this long belongs to another user, or is stuck in the kernel.
const GIVE_UP: Duration = Duration::from_secs(5);

/// A runner, and everything that it started.
pub struct Family {
    leader: Pid,
    status: Option<WaitStatus>,
    child_exits: tokio::signal::unix::Signal,
    retired: HashSet<Pid>,
}

impl Family {
    pub fn new(leader: Pid, child_exits: tokio::signal::unix::Signal) -> Self {
        Self { leader, status: None, child_exits, retired: HashSet::new() }
    }

    pub fn leader_status(&self) -> Option<WaitStatus> {
        self.status
    }

    pub fn retired(&self) -> usize {
        self.retired.len()
    }

    /// Orphans are reaped meanwhile, or a test that waits for its daemon to go would see a zombie for ever.
    pub async fn leader_exits(&mut self) {
        while self.reap() && self.status.is_none() {
            self.child_exits.recv().await;
        }
    }

    /// TERM, a grace, then KILL until nothing is left. Returns whether that came about.
    pub async fn retire(&mut self, grace: Duration) -> bool {
        let started = Instant::now();
        let mut signal = Some(Signal::SIGTERM);
        while self.reap() || system::group_lives_on(self.leader) {
            if let Some(signal) = signal {
                self.signal_all(signal);
            }
            if started.elapsed() > grace + GIVE_UP {
                return false;
            }
            sleep(POLL).await;
            signal = (started.elapsed() >= grace).then_some(Signal::SIGKILL);
        }
        true
    }

    fn signal_all(&mut self, signal: Signal) {
        let living = system::descendants();
        // An error means that the process has gone already, or that `retire` will give up on it.
        for &pid in &living {
            if getpgid(Some(pid)) != Ok(self.leader) {
                let _ = kill(pid, signal);
            }
        }
        let _ = killpg(self.leader, signal);
        self.retired.extend(living.into_iter().filter(|&pid| pid != self.leader));
    }

    /// Collects every child that has ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::StillAlive) => return true,
                Err(Errno::ECHILD) => return false,
                Ok(status) if status.pid() == Some(self.leader) => self.status = self.status.or(Some(status)),
                Ok(_) | Err(_) => {}
            }
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::{collections::HashMap, fs, io};

    use nix::unistd::Pid;

    pub fn adopt_orphans() -> io::Result<()> {
        Ok(nix::sys::prctl::set_child_subreaper(true)?)
    }

    /// Every member of the group is a descendant, and so is accounted for.
    pub fn group_lives_on(_leader: Pid) -> bool {
        false
    }

    pub fn descendants() -> Vec<Pid> {
        let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let pid = entry.file_name().to_str().and_then(|name| name.parse().ok()).map(Pid::from_raw);
            if let Some((pid, parent)) = pid.and_then(|pid| Some((pid, parent_of(pid)?))) {
                children.entry(parent).or_default().push(pid);
            }
        }
        let mut found = children.remove(&Pid::this()).unwrap_or_default();
        let mut next = 0;
        while let Some(pid) = found.get(next) {
            found.extend(children.remove(pid).unwrap_or_default());
            next += 1;
        }
        found
    }

    fn parent_of(pid: Pid) -> Option<Pid> {
        // "pid (name) state parent ...", where the name may hold anything.
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        fields.split_whitespace().nth(1)?.parse().ok().map(Pid::from_raw)
    }
}

/// Elsewhere only the process group can be reached.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;

    use nix::{sys::signal::killpg, unistd::Pid};

    pub fn adopt_orphans() -> io::Result<()> {
        Ok(())
    }

    pub fn group_lives_on(leader: Pid) -> bool {
        killpg(leader, None).is_ok()
    }

    pub fn descendants() -> Vec<Pid> {
        Vec::new()
    }
}
