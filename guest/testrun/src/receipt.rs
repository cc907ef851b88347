//! The receipt's format. It holds no failure text and no output, which stay in the report folder.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::{
    Sha256,
    testrun::{Answer, execution::Execution, plan::Plan},
};
use serde::Serialize;

use super::{
    findings::{Findings, Test},
    problem::{Code, Problem},
    run::Run,
    stored,
    verdict::{Decision, Verdict},
};

const PROFILE: &str = "probate-test-receipt/1";
const NOT_OBSERVED: &str = "NOT_OBSERVED";

pub fn caveats(plan: &Plan) -> [&'static str; 3] {
    [
        if plan.request.confine {
            "Confinement limits what the tests write and reach: they can still read what you can."
        } else {
            "This is not an operating-system sandbox: the tests run with your own rights."
        },
        "Other files in the PATH folders are not attested.",
        "Test code shares the runner's process, and could forge its report.",
    ]
}

/// The digests of the plan that a receipt answers, and of the judge that writes it.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub plan: Sha256,
    pub judge: Sha256,
}

/// Two releases may share a version, so the judge's digest tells them apart.
#[derive(Serialize)]
struct Producer {
    name: &'static str,
    version: &'static str,
    judge: Sha256,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Receipt<'a> {
    profile: &'static str,
    producer: Producer,
    plan_sha256: Sha256,
    runner: &'a str,
    verdict: Verdict,
    execution: Supervision<'a>,
    observation: Observation<'a>,
    expected: Expected<'a>,
    semantic_adequacy: &'static str,
    coverage: &'static str,
    criterion_acceptance: &'static str,
    authority: Authority,
    caveats: [&'static str; 3],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Supervision<'a> {
    #[serde(flatten)]
    observed: &'a Execution,
    dependency_closure: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Observation<'a> {
    complete: bool,
    rests_on: &'static str,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unobserved: BTreeMap<&'static str, &'static str>,
    runner_version: Option<&'a str>,
    problems: Vec<Problem>,
    deselected: usize,
    unpinned_sources: &'a BTreeSet<String>,
    tests: &'a [Test],
}

#[derive(Serialize)]
struct Expected<'a> {
    tests: &'a [String],
    missing: &'a [String],
}

/// A receipt is evidence, and grants nothing.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Authority {
    gate: bool,
    integration: bool,
    mutation_kill: bool,
    release: bool,
}

pub fn write(run: &Run, stamp: Stamp, decision: &Decision) -> Answer<Vec<u8>> {
    let Decision { verdict, findings, missing, unpinned_sources } = decision;
    stored(&Receipt {
        profile: PROFILE,
        producer: Producer { name: "probate", version: env!("CARGO_PKG_VERSION"), judge: stamp.judge },
        plan_sha256: stamp.plan,
        runner: run.profile.id,
        verdict: *verdict,
        execution: Supervision { observed: run.execution, dependency_closure: NOT_OBSERVED },
        observation: Observation {
            complete: !findings.codes().any(Code::leaves_gaps),
            rests_on: findings.rests_on.unwrap_or(run.profile.rests_on),
            unobserved: run.profile.unobserved.iter().copied().collect(),
            runner_version: findings.runner_version.as_deref(),
            problems: findings.problems().collect(),
            deselected: findings.deselected,
            unpinned_sources,
            tests: &findings.tests,
        },
        expected: Expected { tests: &run.plan.request.expected_tests, missing },
        semantic_adequacy: NOT_OBSERVED,
        coverage: NOT_OBSERVED,
        criterion_acceptance: NOT_OBSERVED,
        authority: Authority::default(),
        caveats: caveats(run.plan),
    })
}

/// What the receipt's file holds from before the run until its verdict.
pub fn reservation(plan: &Plan, stamp: Stamp) -> Answer<Vec<u8>> {
    let mut findings = Findings::default();
    findings.problem(
        Code::NotJudged,
        "the run is still going, or Probate was killed or could not write the final receipt",
    );
    let missing = plan.request.expected_tests.clone();
    let decision =
        Decision { verdict: Verdict::Unknown, findings, missing, unpinned_sources: BTreeSet::new() };
    write(&Run::new(plan, &Execution::default(), &[])?, stamp, &decision)
}
