//! `verify` and `attest`. The evaluator reads, signs and writes; the judge parses and decides.
//!
//! | Module | Job |
//! | --- | --- |
//! | `host` | answers what the judge asks |
//! | `join` | many folders of test runs, as one |
//! | `replay` | has a bundle checked again, in a process of its own |
//! | `key` | reads a P-256 key, which no guest ever sees |

mod host;
pub mod join;
mod key;
pub mod replay;

use std::{
    fs,
    path::{Path, PathBuf},
};

use key::Key;
use probate_protocol::{
    evidence::{Given, Job},
    testrun::command::kept,
};
use probate_sandbox::{embedded, self_confine::AllowedPaths};
use replay::Replayer;

use crate::{
    confine,
    error::{Code, Error},
    event::Observer,
    files::{
        clerk::{Clerk, Duties, Places},
        outputs::{Output, OutputKind},
        paths::folder_of,
        read, run_folder,
    },
    options::{Attest, Sources, Verify},
    outcome::{self, Outcome},
};

pub fn verify(Verify { files, key, sources }: Verify, observer: Observer) -> Result<Outcome, Error> {
    if !(1..=2).contains(&files.len()) {
        return Err(Code::InvalidOption.says("name one file to verify, or two to link"));
    }
    if let [folder] = &files[..]
        && run_folder::has_suites(folder)
    {
        let sources = with_tree(sources);
        require_sources(&sources)?;
        return join::verify(folder, given(&sources, key.is_some()), &sources, observer);
    }
    examine(&files, &sources, key.as_deref(), None, observer)
}

pub fn attest(Attest { file, key, out, sources }: Attest, observer: Observer) -> Result<Outcome, Error> {
    examine(&[file], &sources, Some(&key), Some(out), observer)
}

/// The key is a private one if there is somewhere to write an attestation.
fn examine(
    files: &[PathBuf],
    sources: &Sources,
    key: Option<&Path>,
    out: Option<PathBuf>,
    observer: Observer,
) -> Result<Outcome, Error> {
    let sign = out.is_some();
    let (files, sources) = &unfold(files, with_tree(sources.clone()));
    let mut clerk = Clerk::start(&duties(files, sources, key, out))?;
    let replayer = sources.bundle.as_ref().map(|_| Replayer::start(sources)).transpose()?;
    let key = key.map(if sign { Key::private } else { Key::public }).transpose()?;
    sources.limits.resolve()?;
    require_sources(sources)?;

    let readable = files.iter().chain(&sources.plan).cloned().collect();
    confine::to(&AllowedPaths { readable, writable: Vec::new() }, sources.require_confinement, observer)?;
    let mut documents =
        files.iter().map(|path| read::evidence("the evidence", path)).collect::<Result<Vec<_>, _>>()?;
    documents.extend(sources.plan.as_deref().map(|path| read::document("--plan", path)).transpose()?);
    let job = Job {
        files: files.iter().map(|path| path.display().to_string()).collect(),
        given: given(sources, key.is_some() && !sign),
        require_pass: sources.require_pass,
        exact_tree: sources.exact_tree,
        whole_suite: sources.whole_suite,
        join: None,
        json: sources.json,
        sign,
        guests: embedded::digests(),
    };
    let (conclusion, signed) = host::serve(job, documents, &mut clerk, replayer, key.as_ref())?;
    let report = outcome::reached(conclusion)?;
    clerk.publish(&signed)?;
    Ok(Outcome::new(report, None))
}

fn with_tree(sources: Sources) -> Sources {
    Sources { root: sources.root.or(sources.exact_tree.then(|| ".".into())), ..sources }
}

/// A folder that `probate test` left stands for its receipt, its plan and its reports.
fn unfold(files: &[PathBuf], mut sources: Sources) -> (Vec<PathBuf>, Sources) {
    let mut unfold = |path: &PathBuf| {
        if !path.is_dir() {
            return path.clone();
        }
        let inside = |name| Some(path.join(name)).filter(|it| it.exists());
        if let Some(record) = inside(kept::COMPARISON) {
            return record;
        }
        sources.plan = sources.plan.take().or(inside(kept::PLAN));
        sources.reports = sources.reports.take().or(inside(kept::REPORTS)).or(Some(path.clone()));
        path.join(kept::RECEIPT)
    };
    (files.iter().map(&mut unfold).collect(), sources)
}

fn duties(files: &[PathBuf], sources: &Sources, key: Option<&Path>, out: Option<PathBuf>) -> Duties {
    let Sources { plan, reports, root, bundle, suite, tests, records, live, .. } = sources;
    let inputs =
        [plan, bundle, suite, tests, &live.state].into_iter().flatten().chain(&live.with).chain(files);
    let records = |file: &PathBuf| records.clone().unwrap_or_else(|| folder_of(file).into());
    Duties {
        outputs: out.map(|path| Output { kind: OutputKind::Attestation, path }).into_iter().collect(),
        inputs: inputs.cloned().chain(key.map(Into::into)).collect(),
        places: Some(Places {
            reports: reports.clone(),
            has_plan: plan.is_some(),
            root: root.clone(),
            records: files.iter().map(records).collect(),
        }),
    }
}

fn given(sources: &Sources, public_key: bool) -> Given {
    Given {
        plan: sources.plan.is_some(),
        reports: sources.reports.is_some(),
        root: sources.root.is_some(),
        bundle: sources.bundle.is_some(),
        records: sources.records.is_some(),
        suite: sources.suite.is_some(),
        tests: sources.tests.is_some(),
        state: sources.live.state.is_some(),
        with: sources.live.with.len(),
        public_key,
    }
}

/// A mistyped path is the operator's mistake, and says nothing of the evidence.
fn require_sources(sources: &Sources) -> Result<(), Error> {
    for (flag, path) in [("--bundle", &sources.bundle), ("--suite", &sources.suite)] {
        path.iter().try_for_each(|path| path.metadata().map(drop).map_err(Error::reading(flag, path)))?;
    }
    let folders = [
        ("--reports", &sources.reports),
        ("--root", &sources.root),
        ("--records", &sources.records),
        ("--tests", &sources.tests),
        ("--state", &sources.live.state),
    ];
    let folders = folders.into_iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?)));
    let mut folders = folders.chain(sources.live.with.iter().map(|path| ("--with", path)));
    folders.try_for_each(|(flag, path)| fs::read_dir(path).map(drop).map_err(Error::reading(flag, path)))
}
