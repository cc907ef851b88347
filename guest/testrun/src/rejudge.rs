//! Judges a stored run again, for `verify`. It is the same decision as the first time, by the same code.

use std::collections::BTreeSet;

use probate_protocol::{
    Sha256,
    testrun::{Answer, execution::Execution, plan::Plan},
};

use super::{plan, receipt, run::Run, runners, verdict};
pub use super::{plan::read as read_plan, receipt::reservation};

pub struct Rejudged {
    /// What today's judge would write.
    pub receipt: Vec<u8>,
    /// The pinned files that drifted, as the request names them.
    pub drifted: BTreeSet<String>,
    /// Each imported module, with its file as the request would name it. Empty where the reporter lists none.
    pub modules: BTreeSet<(String, String)>,
}

pub fn run(plan: &Plan, digest: Sha256, execution: &Execution, reports: &[Vec<u8>]) -> Answer<Rejudged> {
    let run = Run::new(plan, execution, reports)?;
    let decision = verdict::decide(&run);
    Ok(Rejudged {
        receipt: receipt::write(&run, digest, &decision)?,
        drifted: execution.drift.iter().map(|drift| run.name_of(&drift.path)).collect(),
        modules: decision
            .findings
            .modules
            .into_iter()
            .map(|(name, path)| (name, run.name_of(&path)))
            .collect(),
    })
}

/// Whether this release derives the same invocation from the plan's request. An error if it lacks the runner.
pub fn is_derived(plan: &Plan) -> Answer<bool> {
    runners::find(&plan.request.runner)?;
    Ok(plan::derive(&plan.request, &plan.executable)
        .is_ok_and(|derived| derived.invocation == plan.invocation))
}
