//! What a command gives when it was not refused.

use std::path::PathBuf;

use probate_protocol::bundle::{Conclusion, Report};
pub use probate_protocol::{
    Sha256,
    bundle::{Line, Output, Tone},
    exit::Exit,
    testrun::request::Tool,
};
use serde::{Deserialize, Serialize};

use crate::{
    error::{Code, Error},
    options::raw_path,
};

/// A verdict, which need not be a pass.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    pub exit: Exit,
    /// What the command line prints on standard output: lines for people or, with `json`, a document.
    pub output: Output,
    /// What it prints on standard error.
    pub remarks: Vec<Line>,
    /// The JSON of the result record, or of the summary, if the command makes one.
    pub record: Option<String>,
}

impl Outcome {
    pub(crate) fn new(report: Report, record: Option<&Vec<u8>>) -> Self {
        let record = record.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { exit: report.exit, output: report.stdout, remarks: report.stderr, record }
    }
}

pub(crate) fn reached(conclusion: Conclusion) -> Result<Report, Error> {
    match conclusion {
        Conclusion::Reached(report) => Ok(report),
        Conclusion::Refused(why) => Err(Code::InvalidInput.says(why)),
        Conclusion::UnknownFormat(why) => Err(Code::UnknownFormat.says(why)),
    }
}

/// A drafted request for a test run.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drafted {
    /// Its JSON, which is also in the file `out`, if one was named.
    pub request: String,
    pub pinned_files: usize,
    pub report_dir: String,
    /// Only a suggestion. Absent if the runner was not found.
    pub executable: Option<Tool>,
    /// The tools file that was written, if the runner needs any.
    #[serde(with = "raw_path")]
    pub tools: Option<PathBuf>,
}

/// A plan that has been written, and awaits approval.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Planned {
    /// What approves it.
    pub digest: Sha256,
    /// The invocation, for review.
    pub display: String,
    pub report_dir: String,
}

/// A test run whose receipt has been written.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tested {
    pub exit: Exit,
    /// For people.
    pub summary: String,
    /// Of a typed command, the folder with all its evidence.
    pub report_dir: String,
    /// Whether the reports for CI were written. The receipt stands either way.
    pub reports: Result<(), Error>,
}
