//! Test files that a report names as a compiler or an unknown runner saw them, perhaps from another folder.

use std::collections::{BTreeSet, HashSet};

use crate::{findings::Findings, run::Run};

#[derive(Default)]
pub struct Sources(BTreeSet<String>);

impl Sources {
    pub fn add(&mut self, path: &str) {
        if !path.is_empty() && !self.0.contains(path) {
            self.0.insert(path.into());
        }
    }

    /// Each that is beneath the root must be pinned. A relative path may start in any folder, so a pinned file of
    /// the same last name answers for it.
    pub fn require_pins(self, run: &Run, findings: &mut Findings) {
        let pinned: HashSet<&str> = run.plan.request.input_files.keys().map(|name| last_name(name)).collect();
        let is_answered = |path: &str| !path.starts_with('/') && pinned.contains(last_name(path));
        findings
            .loaded
            .extend(self.0.into_iter().filter(|path| is_beneath_root(run, path) && !is_answered(path)));
    }
}

pub fn is_beneath_root(run: &Run, path: &str) -> bool {
    !run.name_of(path).starts_with('/')
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
