//! seccomp. A call that is not listed fails with `ENOSYS`, on which C libraries fall back to an older one.
//! So there is no `execve`, `fork`, `socket`, `io_uring`, `ptrace`, `kill`, `chmod`, `chown` or `setxattr`.

use std::{collections::BTreeMap, env::consts::ARCH, process};

use nix::libc::{self, *};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Descriptors that are open.
    SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_lseek, SYS_close, SYS_dup, SYS_pipe2,
    SYS_fstat, SYS_fstatfs, SYS_getdents64, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_ppoll,
    // Paths. Landlock decides which can be opened or changed.
    SYS_openat, SYS_openat2, SYS_newfstatat, SYS_statx, SYS_readlinkat, SYS_faccessat, SYS_faccessat2, SYS_getcwd,
    SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_linkat,
    // Memory.
    SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_mprotect, SYS_madvise, SYS_memfd_create, SYS_membarrier,
    // Threads, and the signals by which a guest traps.
    SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_getpid, SYS_gettid,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall,
    SYS_exit, SYS_exit_group,
    // The end of a worker that was started earlier.
    SYS_wait4,
    // Time and randomness.
    SYS_clock_gettime, SYS_clock_nanosleep, SYS_nanosleep, SYS_getrandom,
];

/// Older forms of the same calls.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_open, SYS_stat, SYS_lstat, SYS_readlink, SYS_access, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename,
    SYS_renameat, SYS_poll,
];
#[cfg(target_arch = "aarch64")]
const OLDER: &[c_long] = &[38 /* renameat */];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const OLDER: &[c_long] = &[];

pub fn restrict() -> seccompiler::Result<()> {
    let when = |argument, len, test, value| {
        SeccompRule::new(vec![SeccompCondition::new(argument, len, test, value)?])
    };
    let one_of = |argument, values: &[u64]| {
        let rule = |value: &u64| when(argument, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, *value);
        values.iter().map(rule).collect::<Result<Vec<_>, _>>()
    };
    let thread = CLONE_THREAD as u64;
    let mut rules: BTreeMap<_, _> = ALLOWED.iter().chain(OLDER).map(|call| (*call, Vec::new())).collect();
    rules.extend([
        // A thread, and never a process. `clone3` hides its flags from a filter, so it is left out.
        (SYS_clone, vec![when(0, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(thread), thread)?]),
        // Whether a stream is a terminal, and how wide; never typing into one.
        (SYS_ioctl, one_of(1, &[TCGETS as _, TCGETS2 as _, TIOCGWINSZ as _])?),
        // Not `F_SETOWN`, which would aim a signal at another process.
        (SYS_fcntl, one_of(1, &[F_GETFD, F_SETFD, F_GETFL, F_DUPFD_CLOEXEC].map(|it| it as u64))?),
        // Emptying an output that is open for writing, once there is something to put in its place.
        (SYS_ftruncate, vec![when(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)?]),
        // `abort`.
        (SYS_tgkill, one_of(0, &[process::id().into()])?),
        // The age of a cache entry, set through its descriptor and never by a path.
        (SYS_utimensat, vec![when(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)?]),
    ]);
    let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter = SeccompFilter::new(rules, refusal, SeccompAction::Allow, ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
