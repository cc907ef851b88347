//! A listing phase: the runner names its tests before any runs, and each result must then answer to one.

use std::collections::{HashMap, VecDeque};

use probate_protocol::testrun::plan::Output;

use super::{
    derivation::Derivation,
    findings::{Findings, TestRef},
    problem::Code,
    run::Run,
};

const PHASE: &str = "list";

/// Call this before adding the phase that runs the tests, which does not start unless this one exits 0.
pub fn add(derived: &mut Derivation, output: Output, arguments: Vec<String>) {
    derived.phase(PHASE, output, arguments);
}

pub fn succeeded(run: &Run) -> bool {
    run.execution.phases.iter().any(|phase| phase.name == PHASE && phase.exit_code == Some(0))
}

/// What the listing printed. Where there is nothing, the verdict's own rules have a problem for it.
pub fn printed<'a>(run: &Run<'a>) -> Option<&'a [u8]> {
    run.stream(PHASE).filter(|_| succeeded(run))
}

/// The listed tests that are still owed a result. One that never gets it ends as `NO_RESULT`.
#[derive(Default)]
pub struct Inventory(HashMap<String, VecDeque<TestRef>>);

impl Inventory {
    pub fn announce(&mut self, findings: &mut Findings, id: String) -> TestRef {
        let test = findings.announce(&id);
        self.0.entry(id).or_insert_with(|| VecDeque::with_capacity(1)).push_back(test);
        test
    }

    /// Namesakes are taken in the order in which they were listed.
    pub fn take(&mut self, id: &str) -> Option<TestRef> {
        self.0.get_mut(id)?.pop_front()
    }

    /// As [`Self::take`], and a result that no listed test is owed is a problem.
    pub fn claim(&mut self, findings: &mut Findings, id: &str) -> Option<TestRef> {
        let test = self.take(id);
        if test.is_none() {
            findings.problem(Code::ReportContradictory, format!("{id} is reported twice, or was not listed"));
        }
        test
    }
}
