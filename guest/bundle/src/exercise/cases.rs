//! Negative cases are judged from what the engines observed. The codes written in a case's file decide nothing.

use std::collections::BTreeSet;

use probate_common::{False, Status};

use crate::{
    finding::Finding,
    inputs::Inputs,
    microcosm::codes,
    records::result::{Basis, CaseRecord, CaseStatus, EngineRecord, ProbeStatus},
    suite::{Case, Suite},
};

pub fn judge(
    suite: &Suite,
    inputs: &Inputs,
    engines: &[EngineRecord],
    findings: &mut Vec<Finding>,
) -> Vec<CaseRecord> {
    let probes: Vec<ProbeStatus> =
        engines.iter().flat_map(|engine| &engine.probes).map(|probe| probe.status).collect();
    let mut record = |case: &Case| {
        let as_probe = |status| if status == Status::Pass { ProbeStatus::Pass } else { ProbeStatus::Failed };
        let checks = case.source_of.iter().flat_map(|&index| &engines[index].source_checks);
        let mut grounds: Vec<_> = checks.map(|check| as_probe(check.status)).collect();
        let witness = |probe: &usize| suite.engines.iter().position(|engine| engine.probes.contains(probe));
        match inputs.is_live {
            true => grounds.extend(case.probes.iter().map(|&index| probes[index])),
            false => grounds
                .extend(case.probes.iter().filter_map(witness).map(|index| as_probe(engines[index].status))),
        }
        let status = if grounds.contains(&ProbeStatus::Failed) {
            findings.push(
                codes::CASE_NOT_REJECTED.about(&case.id, "the validator is not shown to rule this case out"),
            );
            findings.push(codes::CASE_CODE_MISSING.about(&case.id, "the case's code was not earned"));
            CaseStatus::Failed
        } else if grounds.contains(&ProbeStatus::NotRun) || inputs.cases_without_file.contains(&case.id) {
            CaseStatus::Missing
        } else if grounds.contains(&ProbeStatus::Pass) {
            CaseStatus::Observed
        } else {
            CaseStatus::Excluded
        };
        CaseRecord {
            case_id: case.id.clone(),
            status,
            rests_on: match inputs.is_live {
                _ if case.probes.is_empty() => Basis::SourceChecks,
                true => Basis::Probes,
                false => Basis::SourceOnlyWitness,
            },
            error_codes: Vec::from_iter((status == CaseStatus::Observed).then(|| case.code.clone())),
            probes: case
                .probes
                .iter()
                .filter(|_| inputs.is_live)
                .map(|&index| suite.probes[index].id.clone())
                .collect(),
            body_in_receipt: False,
        }
    };
    let mut records: Vec<_> = suite.cases.iter().map(&mut record).collect();
    records.sort_by(|a, b| a.case_id.cmp(&b.case_id));
    records
}

pub fn named(cases: &[CaseRecord], statuses: &[CaseStatus]) -> Vec<String> {
    cases.iter().filter(|case| statuses.contains(&case.status)).map(|case| case.case_id.clone()).collect()
}

pub fn error_codes(cases: &[CaseRecord], findings: &[Finding]) -> BTreeSet<String> {
    let earned = cases.iter().flat_map(|case| case.error_codes.iter().cloned());
    earned.chain(findings.iter().map(|finding| finding.error_code.into())).collect()
}
