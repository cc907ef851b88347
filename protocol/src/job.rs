use serde::{Deserialize, Serialize};

use crate::{bundle, ci, evidence, testrun};

/// The message that opens an exchange with the judge.
#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    Bundle(Box<bundle::Job>),
    TestRun(Box<testrun::Job>),
    Evidence(Box<evidence::Job>),
    Ci(Box<ci::Job>),
    /// Parse the blob for another judge: see [`bundle::Ask::Delegate`]. Answered with one blob.
    Assist,
}
