//! Has the judge render reports and summaries.

use std::path::{Path, PathBuf};

use probate_protocol::{
    Job,
    bundle::MANIFEST,
    ci::{self, Format, Location, Rendered},
    wire::Blobs,
};
use probate_sandbox::judge::Judge;

use crate::{
    error::Error,
    files::{
        outputs::{Output, OutputKind},
        paths::in_repository,
    },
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

/// `others` are the files that may stand for the check if its manifest cannot.
pub fn location<'a>(bundle: &Path, others: impl IntoIterator<Item = &'a Path>) -> Location {
    let anchor = |file: &Path| file.is_file().then(|| in_repository(file)).flatten();
    let anchor = anchor(&bundle.join(MANIFEST)).or_else(|| others.into_iter().find_map(anchor));
    Location { folder: in_repository(bundle), anchor }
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
