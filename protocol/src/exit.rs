//! The exit codes of every command.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// Everything that the command promises was observed, and held.
    Pass = 0,
    /// Something was observed to be wrong.
    Blocked = 1,
    /// The operator's own input is at fault, or the tool failed. There is no verdict.
    Refused = 2,
    /// Nothing was wrong, but something could not be observed.
    Incomplete = 3,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
