//! The receipt's format. It holds no failure text and no output, which stay in the report folder.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::{
    Sha256,
    testrun::{Answer, execution::Execution, plan::Plan, request::Shard},
};
use serde::Serialize;

use super::{
    catalogue,
    findings::{Findings, Suspect, Test},
    problem::{Code, Problem},
    profile::Profile,
    run::Run,
    shard::Inventory,
    steps, stored,
    verdict::{Decision, Verdict},
};

pub const PROFILE: &str = "probate-test-receipt/1";
const NOT_OBSERVED: &str = "NOT_OBSERVED";

pub fn caveats(plan: &Plan) -> Vec<&'static str> {
    let mut caveats = vec![
        if plan.request.confine {
            "Confinement limits what the tests write and reach: they can still read what you can."
        } else {
            "This is not an operating-system sandbox: the tests run with your own rights."
        },
        "Other files in the PATH folders are not attested.",
        "Test code shares the runner's process, and could forge its report.",
    ];
    if plan.request.inherit {
        caveats
            .push("The run inherited the environment, PATH and the build caches, none of which is pinned.");
    }
    caveats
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
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<&'a [String]>,
    plan_reviewed: bool,
    environment: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<steps::Commit>,
    execution: Supervision<'a>,
    observation: Observation<'a>,
    expected: Expected<'a>,
    semantic_adequacy: &'static str,
    coverage: &'static str,
    criterion_acceptance: &'static str,
    authority: Authority,
    caveats: Vec<&'static str>,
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
    suspects: &'a BTreeSet<Suspect>,
    narrowed: &'a BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Inventory>,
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

pub fn write(run: &Run, profile: &Profile, stamp: Stamp, decision: &Decision) -> Answer<Vec<u8>> {
    let Decision { verdict, findings, missing, unpinned_sources } = decision;
    let request = &run.plan.request;
    let units = |here: bool| {
        findings.units.iter().filter(|(_, it)| **it == here).map(|(unit, _)| unit.clone()).collect()
    };
    let mut caveats = caveats(run.plan);
    caveats.extend(
        run.execution.unreviewed.then_some("Nobody reviewed the plan: typing the command was its approval."),
    );
    stored(&Receipt {
        profile: PROFILE,
        producer: Producer { name: "probate", version: env!("CARGO_PKG_VERSION"), judge: stamp.judge },
        plan_sha256: stamp.plan,
        runner: profile.id,
        verdict: *verdict,
        command: request.command.as_ref().map(|command| &command.typed[..]),
        plan_reviewed: !run.execution.unreviewed,
        environment: if request.inherit { "INHERITED" } else { "HERMETIC" },
        commit: steps::commit(run),
        execution: Supervision { observed: run.execution, dependency_closure: NOT_OBSERVED },
        observation: Observation {
            complete: !findings.codes().any(Code::leaves_gaps),
            rests_on: findings.rests_on.unwrap_or(profile.rests_on),
            unobserved: profile.unobserved.iter().copied().collect(),
            runner_version: findings.runner_version.as_deref(),
            problems: findings.problems().collect(),
            suspects: &findings.suspects,
            narrowed: &findings.narrowed,
            shard: request.shard.as_ref().map(|&Shard { index, count, .. }| Inventory {
                index,
                count,
                here: units(true),
                elsewhere: units(false),
            }),
            deselected: findings.deselected,
            unpinned_sources,
            tests: &findings.tests,
        },
        expected: Expected { tests: &run.plan.request.expected_tests, missing },
        semantic_adequacy: NOT_OBSERVED,
        coverage: NOT_OBSERVED,
        criterion_acceptance: NOT_OBSERVED,
        authority: Authority::default(),
        caveats,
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
    write(
        &Run::new(plan, &Execution::default(), &[]),
        catalogue::find(&plan.request.runner)?,
        stamp,
        &decision,
    )
}
