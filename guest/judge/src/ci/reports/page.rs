//! What every format shows.

use serde::{Deserialize, Serialize};

pub struct Page {
    pub title: String,
    pub verdict: String,
    pub outcome: Outcome,
    pub tally: String,
    /// What a pass does not mean.
    pub caveat: String,
    /// The file to which a case points if it has none of its own.
    pub path: String,
    pub cases: Vec<Case>,
    /// What a reader of the verdict must also know. Each is a label and a text.
    pub notes: Vec<(&'static str, String)>,
    /// They leave the verdict as it is.
    pub suspects: Vec<Case>,
}

/// What only the case of a test has.
#[derive(Clone, Default)]
pub struct Details {
    pub seconds: Option<f64>,
    /// The runner itself gave the case's path.
    pub is_located: bool,
    pub failure_kind: Option<String>,
    pub failed_as_expected: bool,
    /// Why it failed or was skipped, where the operator asked for that.
    pub text: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub outcome: Outcome,
    pub code: String,
    pub message: String,
    /// From the top of the repository, or empty.
    pub path: String,
    pub line: Option<u32>,
    #[serde(skip)]
    pub details: Details,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// It should have run, or been seen, and was not.
    Unobserved,
    /// The operator or the test itself left it out.
    Skipped,
}

impl Outcome {
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Failed | Self::Unobserved)
    }
}

impl Case {
    pub fn new(group: &str, name: &str, outcome: Outcome, code: &str, message: impl Into<String>) -> Self {
        let (group, name, code) = (group.into(), name.into(), code.into());
        Self {
            group,
            name,
            outcome,
            code,
            message: message.into(),
            path: String::new(),
            line: None,
            details: Details::default(),
        }
    }
}
