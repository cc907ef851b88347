//! How a check, or one stage of it, came out.

use probate_protocol::exit::Exit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In order of rank: `blocked` outranks `incomplete`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pass,
    Incomplete,
    Blocked,
}

impl Status {
    pub fn of(is_wrong: bool, is_short: bool) -> Self {
        Self::blocked_if(is_wrong).max(if is_short { Self::Incomplete } else { Self::Pass })
    }

    pub fn blocked_if(is_wrong: bool) -> Self {
        if is_wrong { Self::Blocked } else { Self::Pass }
    }

    pub fn exit(self) -> Exit {
        match self {
            Self::Pass => Exit::Pass,
            Self::Incomplete => Exit::Incomplete,
            Self::Blocked => Exit::Blocked,
        }
    }
}
