//! One suite's runs, and the findings that are drawn from them.

use probate_protocol::testrun::comparison::{Finding, Kind, Role, Run, Suite, Tree, Weight};

use super::{
    host::join,
    pairing::Pairing,
    seen::{Seen, State, Test},
};

/// Runs that would settle something.
#[derive(Default)]
pub struct Wants {
    /// By their selection.
    pub controls: Vec<Option<usize>>,
    pub old_tests: bool,
    /// Doubtful files with whose other version the base's tests have not passed. Nothing stands for all at once.
    pub swaps: Vec<Option<String>>,
    /// Tests that failed as the base has them, each with its file.
    pub retries: Vec<(String, Option<String>)>,
}

pub struct Weighing<'a> {
    pub suite: &'a Suite,
    /// One for each of the suite's runs.
    pub seen: &'a [Seen],
    pub findings: Vec<Finding>,
    pub wants: Wants,
}

impl<'a> Weighing<'a> {
    pub fn runs(&self, of: Tree) -> impl Iterator<Item = (&'a Run, &'a Seen)> + use<'a> {
        self.suite.runs.iter().zip(self.seen).filter(move |(run, _)| run.of == of)
    }

    pub fn all(&self, of: Tree) -> Vec<&'a Seen> {
        self.runs(of).map(|(_, seen)| seen).collect()
    }

    pub fn control(&mut self, selection: Option<usize>) -> Option<&'a Seen> {
        let found =
            self.runs(Tree::Control).find(|(run, _)| run.selection == selection).map(|(_, seen)| seen);
        self.wants.controls.extend(found.is_none().then_some(selection));
        found.filter(|it| it.flaw().is_none())
    }

    /// For each of these tests, whether it passes in a copy of the checkout.
    pub fn pass_in_control(&mut self, tests: &[Test], selection: Option<usize>) -> Vec<bool> {
        let Some(control) = self.control(selection) else { return vec![false; tests.len()] };
        let pairing = Pairing::by_identity(&control.runner, tests, control.tests()).by_family(|_| true);
        (0..tests.len()).map(|at| pairing.twin(at).is_some_and(|it| it.state == State::Passed)).collect()
    }

    pub fn path_of(&self, file: &str) -> Option<String> {
        (!file.is_empty() && !file.starts_with('/')).then(|| join(&self.suite.folder, file))
    }

    pub fn role_of(&self, test: &Test) -> Option<Role> {
        let path = self.path_of(&test.file)?;
        let files = &self.suite.files;
        files.binary_search_by(|it| it.path.cmp(&path)).ok().map(|at| files[at].role)
    }

    pub fn find(
        &mut self,
        kind: Kind,
        weight: Weight,
        name: &str,
        detail: impl Into<String>,
    ) -> &mut Finding {
        let (name, detail, at) = (name.into(), detail.into(), self.findings.len());
        self.findings.push(Finding { kind, name, weight, accepted: false, detail, file: None, line: None });
        &mut self.findings[at]
    }

    pub fn find_in(&mut self, kind: Kind, weight: Weight, test: &Test, detail: impl Into<String>) {
        let file = self.path_of(&test.file);
        let finding = self.find(kind, weight, &test.id, detail);
        (finding.file, finding.line) = (file, test.line);
    }

    /// By the base's name for it, at the place where the change has it.
    pub fn find_at_twin(
        &mut self,
        kind: Kind,
        weight: Weight,
        test: &Test,
        twin: Option<&Test>,
        detail: impl Into<String>,
    ) {
        let located = twin.filter(|it| !it.file.is_empty()).unwrap_or(test);
        self.find_in(kind, weight, &Test { id: test.id.clone(), ..located.clone() }, detail);
    }

    /// Nothing can accept it.
    pub fn gap(&mut self, run: &str, detail: impl Into<String>) {
        self.find(Kind::NotCompared, Weight::Unobserved, run, detail);
    }
}
