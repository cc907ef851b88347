//! Why a guest could not be hosted. What the subject does wrong is no error: the host witnesses it.

use std::io;

use rustix::io::Errno;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// This machine, or a limit that it sets, cannot host a guest.
    #[error("{0}")]
    Machine(String),
    #[error("the judge used more than {0:.0} s of processor time on one step")]
    JudgeTime(f64),
    #[error("the judge needed more than {0} MiB of memory")]
    JudgeMemory(u64),
    /// It trapped, as it does when a parser overflows its stack.
    #[error("the judge stopped: {0}")]
    JudgeCrashed(String),
    /// The time for the whole run is over.
    #[error("the time for the whole run is over")]
    OutOfTime,
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn no_thread(error: io::Error) -> Self {
        Self::Machine(format!(
            "cannot start a thread: {error}; raise the limit on address space (ulimit -v) or on processes (ulimit -u)"
        ))
    }

    /// The error within `error` that is about the host, and not about what a guest did.
    pub(crate) fn within(error: &wasmtime::Error) -> Option<Self> {
        let is_refused_memory = |cause: &(dyn std::error::Error + 'static)| {
            let code = cause.downcast_ref().and_then(Errno::from_io_error);
            code.or(cause.downcast_ref().copied()) == Some(Errno::NOMEM)
        };
        let no_memory = || {
            Self::Machine(
                "the system refused memory for a guest; each reserves 4 GiB of address space, and uses little \
                 of it, so lift ulimit -v and ulimit -d, and limit the memory in use by other means"
                    .into(),
            )
        };
        error.downcast_ref().cloned().or_else(|| error.chain().any(is_refused_memory).then(no_memory))
    }
}

impl From<wasmtime::Error> for Error {
    fn from(error: wasmtime::Error) -> Self {
        Self::within(&error).unwrap_or_else(|| Self::Internal(format!("{error:#}")))
    }
}
