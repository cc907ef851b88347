//! The cases of a result record.

use std::collections::HashSet;

use probate_bundle::{PROBE_FAILED, UNLISTED_FILE, repeats_a_row};
use probate_common::Status;
use probate_protocol::ci::Location;

use super::{
    locate,
    page::{Case, Outcome, Page},
};
use crate::stored::Record;

/// What a record has in place of a name that could be a secret.
const WITHHELD: &str = "[withheld]";

impl Page {
    pub fn of_result(bundle: &str, location: &Location, record: &Record) -> Self {
        let at = |path: &str, line, case| match locate::file_of_bundle(bundle, location, path) {
            Some(path) => Case { path, line, ..case },
            None => case,
        };
        let mut cases = Vec::new();
        let files: HashSet<_> = record.files().map(|(path, _)| path).collect();
        for it in record.findings.iter().filter(|it| !repeats_a_row(&it.error_code)) {
            let is_file =
                it.line.is_some() || files.contains(&*it.subject_id) || it.error_code == UNLISTED_FILE.0;
            let case = Case::new("findings", &it.subject_id, Outcome::Failed, &it.error_code, &it.message);
            let is_named = it.subject_id != WITHHELD;
            cases.push(if is_file && is_named { at(&it.subject_id, it.line, case) } else { case });
        }
        for engine in &record.exercise.engines {
            for probe in engine.source_checks.iter().chain(&engine.probes) {
                let (outcome, code) = match probe.status.as_str() {
                    "pass" => (Outcome::Passed, ""),
                    "excluded" => (Outcome::Skipped, "PROBATE_PROBE_EXCLUDED"),
                    "failed" | "blocked" => (Outcome::Failed, PROBE_FAILED.0),
                    _ => (Outcome::Unobserved, "PROBATE_PROBE_NOT_RUN"),
                };
                let case = Case::new(
                    &engine.engine_id,
                    &probe.id,
                    outcome,
                    code,
                    probe.reason.clone().unwrap_or_default(),
                );
                cases.push(case);
            }
        }
        if let Some(it) = record.coverage.as_ref().filter(|coverage| coverage.status != Status::Pass) {
            let message = format!(
                "{} of {} functions were called, fewer than the suite demands",
                it.functions_called, it.functions_defined
            );
            let case = Case::new("suite", "coverage", Outcome::Unobserved, "PROBATE_COVERAGE_SHORT", message);
            cases.push(case);
        }
        if let Some(mutation) = &record.mutation {
            let unscored = |why: &String| {
                Case::new("suite", "mutation", Outcome::Unobserved, "PROBATE_MUTATION_NOT_RUN", why)
            };
            cases.extend(mutation.reason.as_ref().map(unscored));
            // With a minimum score that is met, survivors are no fault.
            let is_short = mutation.status != Status::Pass;
            if is_short && mutation.reason.is_none() && mutation.untried > 0 {
                cases.push(unscored(&format!(
                    "time ran out with {} of the mutants untried",
                    mutation.untried
                )));
            }
            for it in mutation.survivors.iter().filter(|_| is_short) {
                let (name, message) = (
                    format!("{}, line {}", it.function, it.line),
                    format!("no probe noticed the mutant {}", it.kind),
                );
                let case =
                    Case::new("mutants", &name, Outcome::Unobserved, "PROBATE_MUTANT_SURVIVED", message);
                cases.push(at(&it.path, Some(it.line), case));
            }
        }

        let with = |status| record.probes().filter(|probe| probe.status == status).count();
        let [passed, failed, not_run, excluded] = ["pass", "failed", "not_run", "excluded"].map(with);
        let verdict = record.header.verdict();
        Self {
            title: format!("probate check {bundle} ({})", record.header.organ_id),
            verdict: verdict.into(),
            outcome: match verdict {
                "pass" => Outcome::Passed,
                "blocked" => Outcome::Failed,
                _ => Outcome::Unobserved,
            },
            tally: format!("{passed} passed, {failed} failed, {not_run} not run, {excluded} excluded"),
            caveat: record.header.anti_claim.clone(),
            path: locate::anchor(bundle, location),
            cases,
            notes: Vec::new(),
            suspects: Vec::new(),
        }
    }
}
