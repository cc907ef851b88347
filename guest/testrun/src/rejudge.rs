//! Judges a run from its evidence: the first time, and again for `verify`, by the same code.

use std::collections::{BTreeMap, BTreeSet};

use probate_common::compare::{self, Rules};
use probate_protocol::{
    exit::Exit,
    testrun::{Answer, execution::Execution, plan::Plan},
};
use serde_json::Value;

use crate::{catalogue, plan, receipt, run::Run, summary, verdict};
pub use crate::{
    plan::read as read_plan,
    receipt::{Stamp, reservation},
};

/// What a receipt says in words, or of who wrote it, and what a later judge may learn from the same reports.
const WORDING: [&str; 7] =
    ["producer", "caveats", "restsOn", "unobserved", "runnerVersion", "narrowed", "suspects"];

pub struct Rejudged {
    pub exit: Exit,
    pub summary: String,
    /// What today's judge writes.
    pub receipt: Vec<u8>,
    /// Failure texts and skip reasons, by a test's identity or a problem's detail.
    pub texts: BTreeMap<String, String>,
    /// The pinned files that drifted, as the request names them.
    pub drifted: BTreeSet<String>,
    /// Each imported module, with its file as the request would name it. Empty where the reporter lists none.
    pub modules: BTreeSet<(String, String)>,
    /// The test files and configuration that were loaded, and the other source, named in the same way.
    pub loaded: BTreeSet<String>,
    pub sources: BTreeSet<String>,
}

pub fn run(
    plan: &Plan,
    stamp: Stamp,
    execution: &Execution,
    reports: &[Vec<u8>],
    last_output: &str,
) -> Answer<Rejudged> {
    let (run, profile) = (Run::new(plan, execution, reports), catalogue::find(&plan.request.runner)?);
    let decision = verdict::decide(&run, profile);
    let explained = decision.findings.tests.iter().filter(|test| !test.text.is_empty());
    let texts = explained.map(|test| (test.id.clone(), test.text.clone()));
    Ok(Rejudged {
        exit: decision.verdict.exit(),
        summary: summary::write(&run, profile, &decision, last_output),
        receipt: receipt::write(&run, profile, stamp, &decision)?,
        texts: texts.chain(decision.findings.texts.clone()).collect(),
        drifted: execution.drift.iter().map(|drift| run.name_of(&drift.path)).collect(),
        loaded: decision.findings.loaded.iter().map(|path| run.name_of(path)).collect(),
        sources: decision.findings.sources.iter().map(|path| run.name_of(path)).collect(),
        modules: decision
            .findings
            .modules
            .into_iter()
            .map(|(name, path)| (name, run.name_of(&path)))
            .collect(),
    })
}

/// Whether the plan's request gives its invocation, at its revision. An error if this release lacks the runner.
pub fn is_derived(plan: &Plan) -> Answer<bool> {
    catalogue::find(&plan.request.runner)?;
    Ok(plan::derive(&plan.request, &plan.executable, Some(plan.revision))
        .is_ok_and(|derived| derived.invocation == plan.invocation))
}

/// Whether a plan made today would be this one.
pub fn is_current(plan: &Plan) -> bool {
    catalogue::find(&plan.request.runner).is_ok_and(|profile| profile.revision() == plan.revision)
        && is_derived(plan) == Ok(true)
}

/// For a receipt of another release, which may lack fields and word things otherwise. Whoever goes on from here
/// must use `fresh`: what is not compared is not vouched for.
pub fn differences_in_meaning(mut stored: Value, mut fresh: Value) -> Vec<String> {
    for receipt in [&mut stored, &mut fresh] {
        if let Some(problems) = receipt.pointer_mut("/observation/problems") {
            let codes = problems.as_array().into_iter().flatten().filter_map(|it| it["code"].as_str());
            *problems = codes.collect::<BTreeSet<_>>().into_iter().collect();
        }
    }
    compare::differences(&stored, &fresh, Rules { ignored: &WORDING, allows_new_keys: true })
}
