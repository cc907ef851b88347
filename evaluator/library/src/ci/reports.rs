//! Has the judge render reports and summaries.

use std::path::PathBuf;

use probate_protocol::{
    Job,
    ci::{self, Format, Rendered},
    wire::Blobs,
};
use probate_sandbox::judge::Judge;

use crate::{
    error::Error,
    files::outputs::{Output, OutputKind},
    options::Reports,
    outcome::{self, Outcome},
};

/// A text for each format.
pub fn render(of: Rendered, formats: Vec<Format>, documents: &[&[u8]]) -> Result<Blobs, Error> {
    if formats.is_empty() {
        return Ok(Blobs::new());
    }
    let mut judge = Judge::start()?;
    judge.send(&Job::Ci(Box::new(ci::Job::Render { of, formats })), documents)?;
    let (answer, texts): (Result<(), String>, _) = judge.receive()?;
    answer.map(|()| texts).map_err(|why| Error::internal(format!("cannot make the reports: {why}")))
}

pub fn with_summary(summary: Option<PathBuf>, reports: &Reports) -> Vec<Output> {
    let summary = summary.map(|path| Output { kind: OutputKind::Summary, path });
    summary.into_iter().chain(reports.outputs()).collect()
}

/// The judge's summary, and a text for each output of [`with_summary`].
pub fn summary(judge: &mut Judge, is_written: bool) -> Result<(Outcome, Blobs), Error> {
    let (conclusion, mut texts) = judge.receive()?;
    let outcome = Outcome::new(outcome::reached(conclusion)?, texts.first());
    texts.drain(..texts.len().min((!is_written).into()));
    Ok((outcome, texts))
}
