//! Test files that a report names as a compiler or an unknown runner saw them, perhaps from another folder.

use std::collections::{BTreeSet, HashSet};

use super::excerpts;
use crate::{derivation::Derivation, findings::Findings, run::Run};

/// How a line that declares a test starts.
pub const GOOGLETEST: &[&str] = &["TEST(", "TEST_F(", "TEST_P(", "TYPED_TEST("];
pub const CATCH2: &[&str] = &["TEST_CASE(", "TEST_CASE_METHOD(", "TEMPLATE_TEST_CASE(", "SCENARIO("];

pub fn mark_tests(derived: &mut Derivation, starts: &[&str]) {
    derived.mark_tests(&["*.c", "*.cc", "*.cpp", "*.cxx"], starts, &[]);
}

#[derive(Default)]
pub struct Sources(BTreeSet<String>);

impl Sources {
    pub fn add(&mut self, path: &str) {
        if !path.is_empty() && !self.0.contains(path) {
            self.0.insert(path.into());
        }
    }

    /// Nothing says which files a program should have been built from, and a project may have several programs. So
    /// a file of tests that this one lacks narrows the run, and is no suspect.
    fn excuse_others(&self, run: &Run, findings: &mut Findings) {
        let reported: HashSet<&str> = self.0.iter().map(|path| last_name(path)).collect();
        let is_excused = |name: &&String| reported.contains(last_name(name)) || excerpts::is_foreign(name);
        findings.excused.extend(run.execution.marked.keys().filter(is_excused).cloned());
        findings.chose_files = true;
    }

    /// Each that is beneath the root must be pinned. A relative path may start in any folder, so a pinned file of
    /// the same last name answers for it.
    pub fn require_pins(self, run: &Run, findings: &mut Findings) {
        self.excuse_others(run, findings);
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
