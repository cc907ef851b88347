//! The conversation with the sidecar: [`RunOrder`], `Ready`, [`Start`], a `Phase` for each, `Finished`.
//! It goes both ways through the sidecar's standard input, which is a socket.
//! An evaluator that hangs up before `Start` has only had the pins checked; after it, the run is stopped.

use serde::{Deserialize, Serialize};

use super::{
    execution::Execution,
    request::{Tool, Tools},
};
use crate::Sha256;

/// The operator's own word, against which the sidecar checks the plan.
/// Blobs: the plan, then the profile's own files in name order.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunOrder {
    pub approve: Sha256,
    pub executable: Tool,
    pub tools: Tools,
    /// Hand on what the run prints, as [`Printed`].
    pub echo: bool,
    /// Folders that the run is kept from writing, where the system allows that.
    #[serde(default)]
    pub read_only: Vec<String>,
}

/// The receipt is reserved.
#[derive(Debug, Serialize, Deserialize)]
pub struct Start;

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// Nothing was started, and nothing is left behind.
    Refused(String),
    /// The approval and every pin hold.
    Ready,
    Phase {
        name: String,
        process_group: i32,
    },
    /// Blobs: each report that has a digest. `last_output` is for the terminal, and stays out of the receipt.
    Finished {
        execution: Box<Execution>,
        last_output: String,
    },
}

/// On the sidecar's standard output, where the order says `echo`. The blob is a piece of a phase's stream,
/// and an empty one ends it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Printed {
    pub phase: String,
    pub is_stderr: bool,
}
