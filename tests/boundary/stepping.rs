//! Stops a command before each of some system calls, so that a fault can be made to land exactly there.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

use nix::libc::{self, c_long};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

/// Calls `before` with the number of each step; if that returns false, the command is killed there.
/// Returns the exit code, or nothing if it was killed.
pub fn step_through(
    mut command: Command,
    calls: &[c_long],
    mut before: impl FnMut(usize) -> bool,
) -> Option<i32> {
    let rules = calls.iter().map(|call| (*call, Vec::new())).collect();
    let arch = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Trace(0), arch).unwrap();
    let filter = BpfProgram::try_from(filter).unwrap();
    // SAFETY: no request that is made here takes a pointer.
    let ptrace = |request, pid: i32, data: c_long| unsafe { libc::ptrace(request, pid, 0_usize, data) };
    let be_traced = move || {
        ptrace(libc::PTRACE_TRACEME, 0, 0);
        seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
    };
    // SAFETY: the closure makes system calls and allocates nothing.
    unsafe { command.pre_exec(be_traced) };
    let process =
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(|child| child.id() as i32).unwrap();

    let options = libc::PTRACE_O_TRACESECCOMP | libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_EXITKILL;
    let (mut step, mut is_killed) = (0, false);
    loop {
        let mut status = 0;
        // SAFETY: `status` is live. The second flag leaves other tests' children alone.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
        assert!(thread > 0, "{}", io::Error::last_os_error());
        if !libc::WIFSTOPPED(status) {
            if thread == process {
                return libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status));
            }
            continue;
        }
        if status >> 16 == libc::PTRACE_EVENT_SECCOMP && !is_killed {
            is_killed = !before(step);
            step += 1;
        }
        if is_killed {
            nix::sys::signal::kill(nix::unistd::Pid::from_raw(process), nix::sys::signal::SIGKILL).unwrap();
        }
        let signal = Some(libc::WSTOPSIG(status)).filter(|it| ![libc::SIGTRAP, libc::SIGSTOP].contains(it));
        ptrace(libc::PTRACE_SETOPTIONS, thread, options.into());
        ptrace(libc::PTRACE_CONT, thread, signal.unwrap_or(0).into());
    }
}
