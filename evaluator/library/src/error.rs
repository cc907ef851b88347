//! Why there is no verdict. What is wrong with a bundle is not an error: it is a finding, in a record.

use std::{fmt, io, path::Path};

use probate_protocol::exit::Exit;
use probate_sandbox::error::Error as Hosting;
use serde::{Deserialize, Serialize};

/// A refusal. Act on its `code`: the wording may change in any release.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Error {
    pub code: Code,
    /// One sentence. It may quote a path or a document, so escape it before it reaches a terminal.
    pub message: String,
    /// What to do about it, where the message does not say.
    pub advice: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// An option is out of its range, or contradicts another.
    InvalidOption,
    /// A file or folder that was named cannot be read.
    UnreadableInput,
    /// The judge read a suite, list, request, plan or other document, and refuses it or the options with it.
    InvalidInput,
    /// The format of stored evidence is of a later release.
    UnknownFormat,
    /// A key cannot be used.
    InvalidKey,
    /// An output or the cache cannot be written, or would replace something that must stay.
    UnwritableOutput,
    /// A sandbox is not opened: the bundle is not as its manifest, the expected digest or the sign-off says.
    NotAsVetted,
    /// The sidecar started no test: the approval or a pin does not hold, or the run could not be set up.
    NotStarted,
    /// A signal came before anything was started.
    Interrupted,
    /// Confinement was required, and the kernel does not enforce all of it.
    Unconfined,
    /// This machine, or a limit that it sets, cannot run Probate.
    UnsuitableMachine,
    /// The judge reached its limit of time or memory.
    JudgeLimit,
    /// The time for the whole run is over.
    OutOfTime,
    /// Probate failed, or is not installed whole.
    Internal,
}

impl Code {
    pub(crate) fn says(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), advice: None }
    }
}

impl Error {
    /// The command line's exit code.
    pub fn exit(&self) -> Exit {
        if self.code == Code::OutOfTime { Exit::Incomplete } else { Exit::Refused }
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Code::Internal.says(message)
    }

    /// For `map_err`, where the operator named `path` as `what`.
    pub(crate) fn reading<'a>(what: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| Code::UnreadableInput.says(format!("{what} {}: {error}", path.display()))
    }

    pub(crate) fn writing<'a>(what: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| Self { code: Code::UnwritableOutput, ..Self::reading(what, path)(error) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.code == Code::Internal { "internal error: " } else { "" }, self.message)
    }
}

impl std::error::Error for Error {}

impl From<Hosting> for Error {
    fn from(error: Hosting) -> Self {
        match error {
            Hosting::Machine(why) => Code::UnsuitableMachine.says(why),
            Hosting::JudgeTime(_) | Hosting::JudgeMemory(_) => {
                Code::JudgeLimit.says(format!("{error}, which is its limit for input of this size"))
            }
            Hosting::OutOfTime => Code::OutOfTime
                .says(format!("{error} (--total-timeout), so there is no verdict and no record")),
            Hosting::JudgeCrashed(_) | Hosting::Internal(_) => Self::internal(error.to_string()),
        }
    }
}
