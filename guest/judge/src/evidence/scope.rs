//! What a verified run is about: which commit, which tree, and how much of the suite.

use std::{collections::HashSet, io};

use probate_common::wording::{count, some_of};
use probate_protocol::testrun::{
    plan::{Plan, fits},
    request::Part,
};
use serde::{Deserialize, Serialize};

use super::{host::Host, ledger::Ledger};
use crate::stored::{Commit, Receipt, Suspect};

#[derive(Serialize, Deserialize)]
pub struct Scope {
    /// How the run was kept to a part of the suite. Empty if it was not.
    pub narrowed: Vec<String>,
    pub suspects: Vec<Suspect>,
    pub commit: Option<Commit>,
    /// Patterns of what the run wrote in the root.
    pub outputs: Vec<String>,
}

impl Scope {
    pub fn of(receipt: &Receipt, plan: &Plan) -> Self {
        let declared =
            plan.invocation.writes_in_root.iter().flat_map(|name| [name.clone(), format!("{name}/*")]);
        Self {
            narrowed: receipt.observation.narrowed.clone(),
            suspects: receipt.observation.suspects.clone(),
            commit: receipt.commit.clone(),
            outputs: plan.request.command.iter().flat_map(|it| it.outputs.clone()).chain(declared).collect(),
        }
    }

    /// Where the other runners of its script are verified too.
    pub fn among_its_runners(mut self, plan: &Plan) -> Self {
        self.narrowed.retain(|how| plan.request.part().map(Part::narrowing).as_ref() != Some(how));
        self
    }

    /// Says what a reader must know, and holds the run to `--whole-suite` and `--exact-tree`.
    pub fn check<'a>(
        &self,
        pinned: impl Iterator<Item = &'a str>,
        host: &mut Host,
        ledger: &mut Ledger,
    ) -> io::Result<()> {
        self.commit.iter().for_each(|commit| ledger.note(format!("the run is of the commit {commit}")));
        if !self.suspects.is_empty() {
            let each: Vec<_> = self.suspects.iter().map(Suspect::to_string).collect();
            ledger.note(format!("the run has {}: {}", count(each.len(), "suspect"), some_of(&each, 20)));
        }
        let narrowed = self.narrowed.clone();
        let how = narrowed.join("; ");
        match (narrowed.is_empty(), host.job.whole_suite) {
            (true, true) => ledger.holds("no filter, selection or shard narrowed the run"),
            (true, false) => {}
            (false, true) => {
                ledger.differs(format!("the whole suite is required, and the run was narrowed: {how}"))
            }
            (false, false) => ledger.note(format!("the run was narrowed to a part of the suite: {how}")),
        }
        ledger.narrowed.extend(narrowed);
        if host.job.exact_tree {
            let (pinned, before): (HashSet<_>, _) = (pinned.collect(), ledger.faults());
            for name in host.tree()? {
                if !pinned.contains(name.as_str()) && !self.outputs.iter().any(|it| fits(it, &name)) {
                    ledger.was_added(&name);
                }
            }
            if ledger.faults() == before {
                ledger.holds("--root has no other file, but for what git ignores and what the run wrote");
            }
        }
        Ok(())
    }
}
