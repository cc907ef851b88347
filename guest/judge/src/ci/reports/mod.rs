//! Reports for CI. A record becomes a [`Page`] of cases, and each format shows that page.
//!
//! Only a pass is green. What did not run is an error and not a skip, and a page that is not a pass
//! always has a case that is red, whatever its tests did.

mod junit;
mod markdown;
mod pages;
mod sarif;

use probate_protocol::ci::Format;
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
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub group: String,
    pub name: String,
    pub outcome: Outcome,
    pub code: String,
    pub message: String,
    /// Relative, or empty.
    pub path: String,
    pub line: Option<u32>,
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
        Self { group, name, outcome, code, message: message.into(), path: String::new(), line: None }
    }
}

impl Page {
    pub fn render(&self, format: Format) -> String {
        let message = format!("{}: {}", self.verdict, self.tally);
        let verdict = Case::new(&self.title, "verdict", self.outcome, "PROBATE_NOT_PASSED", message);
        let is_shown = self.cases.iter().any(|case| case.outcome == self.outcome);
        let cases: Vec<&Case> = self.cases.iter().chain((!is_shown).then_some(&verdict)).collect();
        match format {
            Format::Junit => junit::render(self, &cases),
            Format::Sarif => sarif::render(self, &cases),
            Format::Markdown => markdown::render(self),
        }
    }
}
