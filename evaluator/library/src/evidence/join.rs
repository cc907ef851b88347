//! Has the judge verify folders that `probate test` left, and join them: the suites of one, or the shards of many.

use std::path::{Path, PathBuf};

use probate_protocol::evidence::{Given, Job, Join, Purpose};
use probate_sandbox::{embedded, self_confine::AllowedPaths};

use super::host;
use crate::{
    confine,
    error::Error,
    event::Observer,
    files::{
        clerk::{Clerk, Duties, Places},
        outputs::{Output, OutputKind},
        run_folder::RunFolder,
    },
    options::{Reports, Sources},
    outcome::{self, Outcome},
};

pub struct Joining<'a> {
    pub purpose: Purpose,
    pub folders: &'a [PathBuf],
    pub summary: Option<PathBuf>,
    pub reports: &'a Reports,
    pub failure_text: bool,
    pub given: Given,
    pub sources: &'a Sources,
}

pub fn verify(folder: &Path, given: Given, sources: &Sources, observer: Observer) -> Result<Outcome, Error> {
    let (folders, reports) = (&[folder.into()], &Reports::default());
    Joining { purpose: Purpose::Verify, folders, summary: None, reports, failure_text: false, given, sources }
        .run(observer)
}

impl Joining<'_> {
    pub fn run(self, observer: Observer) -> Result<Outcome, Error> {
        let Self { purpose, folders, summary, reports, failure_text, given, sources } = self;
        let is_written = summary.is_some();
        let summary = summary.map(|path| Output { kind: OutputKind::Summary, path });
        let own = folders.iter().flat_map(|folder| RunFolder(folder.clone()).own_paths());
        let inputs = own.filter(|path| summary.as_ref().is_none_or(|it| it.path != *path)).collect();
        let places = Places { root: sources.root.clone(), records: folders.into(), ..Places::default() };
        let outputs = summary.into_iter().chain(reports.outputs()).collect();
        let mut clerk = Clerk::start(&Duties { outputs, inputs, places: Some(places) })?;
        // Whoever has just run the tests has nothing to fear from their evidence.
        if purpose != Purpose::Suites {
            let nothing = AllowedPaths { readable: Vec::new(), writable: Vec::new() };
            confine::to(&nothing, sources.require_confinement, observer)?;
        }
        let job = Job {
            files: folders.iter().map(|path| path.display().to_string()).collect(),
            given,
            require_pass: sources.require_pass,
            exact_tree: sources.exact_tree,
            whole_suite: sources.whole_suite,
            join: Some(Join { purpose, formats: reports.formats(), failure_text }),
            json: sources.json,
            sign: false,
            guests: embedded::digests(),
        };
        let (conclusion, texts) = host::serve(job, Vec::new(), &mut clerk, None, None)?;
        let outcome = Outcome::new(outcome::reached(conclusion)?, texts.first());
        clerk.publish(texts.get(usize::from(!is_written)..).unwrap_or_default())?;
        Ok(outcome)
    }
}
