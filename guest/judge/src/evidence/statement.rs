//! An in-toto statement with the test-result predicate.

use probate_common::Authority;
use probate_protocol::{Sha256, testrun::comparison::Comparison};
use serde::{Deserialize, Serialize};

use super::{receipt::Tested, records::Checked, scope::Scope, shared::Shared};

pub const TYPE: &str = "https://in-toto.io/Statement/v1";
pub const PREDICATE_TYPE: &str = "https://in-toto.io/attestation/test-result/v0.1";
pub const FORMAT: &str = "probate-attestation/1";

/// cosign refuses a statement that has more.
const MAX_SUBJECTS: usize = 1024;
/// The subject that then stands for all the files.
const LISTING: &str = "SHA256SUMS";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[serde(rename = "_type")]
    pub statement_type: String,
    subject: Vec<Resource>,
    pub predicate_type: String,
    pub predicate: Predicate,
}

#[derive(Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub digest: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct Digest {
    pub sha256: Sha256,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Predicate {
    pub result: String,
    pub configuration: Vec<Resource>,
    passed_tests: Vec<String>,
    warned_tests: Vec<String>,
    failed_tests: Vec<String>,
    pub probate: Extension,
}

/// What the predicate has no field for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extension {
    format: String,
    pub evidence: Kind,
    /// Probate's own, which has more values than `result`.
    pub verdict: String,
    /// The runner, or the suite's id.
    name: String,
    pub excluded_probes: Vec<String>,
    skipped_tests: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    expected_failures: Vec<String>,
    /// Absent for a bundle, and in a statement of the first release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// Of a comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    caveats: Vec<String>,
    /// The files that found no room in `subject`, whose first entry is then the listing of all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    more_subjects: Vec<Resource>,
    #[serde(skip_deserializing)]
    authority_floor: Authority,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub base_commit: String,
    pub accepted: Vec<String>,
    proving_tests: Vec<String>,
    required_new_test: bool,
    tried_hunks: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Receipt,
    Comparison,
    SignOff,
}

impl Statement {
    pub fn of_run(Tested { receipt, receipt_sha256, plan, .. }: &Tested) -> Self {
        let subject = plan.request.input_files.iter().map(|(name, digest)| resource(name, *digest)).collect();
        let mut predicate =
            Predicate::new(Kind::Receipt, &receipt.verdict, &receipt.runner, receipt.caveats.clone());
        predicate.configuration = vec![
            resource("receipt", *receipt_sha256),
            resource("plan", receipt.plan_sha256),
            resource("executable", plan.executable.sha256),
        ];
        predicate.probate.scope = Some(Scope::of(receipt, plan));
        for test in &receipt.observation.tests {
            let list = match test.state.as_str() {
                "PASSED" => &mut predicate.passed_tests,
                "FLAKY" => &mut predicate.warned_tests,
                "EXPECTED_FAILURE" => &mut predicate.probate.expected_failures,
                "SKIPPED" => &mut predicate.probate.skipped_tests,
                _ => &mut predicate.failed_tests,
            };
            list.push(test.id.clone());
        }
        Self::new(subject, predicate)
    }

    /// `heads` are of the change's own runs, each with its folder.
    pub fn of_comparison(
        record: &Comparison,
        sha256: Sha256,
        heads: Vec<(String, Self)>,
        shared: Shared,
    ) -> Option<Self> {
        let files = heads.iter().flat_map(|(folder, it)| {
            it.files().into_iter().map(move |(name, pin)| (format!("{folder}{name}"), pin))
        });
        let files: std::collections::BTreeMap<_, _> = files.chain(shared).collect();
        let mut predicates = heads.into_iter().map(|(_, it)| it.predicate);
        let mut predicate = predicates.next()?;
        for other in predicates {
            predicate.configuration.extend(other.configuration);
            predicate.passed_tests.extend(other.passed_tests);
            predicate.warned_tests.extend(other.warned_tests);
            predicate.failed_tests.extend(other.failed_tests);
            predicate.probate.skipped_tests.extend(other.probate.skipped_tests);
            predicate.probate.expected_failures.extend(other.probate.expected_failures);
            if let Some((scope, other)) = predicate.probate.scope.as_mut().zip(other.probate.scope) {
                scope.narrowed.extend(other.narrowed);
                scope.suspects.extend(other.suspects);
            }
        }
        let (own, findings) = (&mut predicate.probate, record.suites.iter().flat_map(|it| &it.findings));
        (own.evidence, own.verdict, own.more_subjects) =
            (Kind::Comparison, record.verdict.word().into(), Vec::new());
        own.caveats.extend(record.caveats.clone());
        if record.suites.iter().flat_map(|it| &it.runs).any(|it| it.stored) {
            own.caveats.push(
                "A stored run stood in for the base; a receipt without its reports is taken on trust.".into(),
            );
        }
        own.change = Some(Change {
            base_commit: record.base.as_ref()?.commit.clone(),
            accepted: findings.filter(|it| it.accepted).map(|it| it.name.clone()).collect(),
            proving_tests: record
                .suites
                .iter()
                .flat_map(|it| &it.proving)
                .map(|it| it.test.clone())
                .collect(),
            required_new_test: record.asked.require_new_test,
            tried_hunks: record.asked.hunks,
        });
        let shard = record
            .asked
            .shard
            .filter(|it| it.1 > 1)
            .map(|(index, count)| format!("shard {index}/{count} of the hunks"));
        own.scope.iter_mut().for_each(|scope| scope.narrowed.extend(shard.clone()));
        predicate.result = result_of(record.verdict.word()).into();
        predicate.configuration.insert(0, resource("comparison", sha256));
        Some(Self::new(files.iter().map(|(name, pin)| resource(name, *pin)).collect(), predicate))
    }

    pub fn of_check(Checked { result, sign_off_sha256, .. }: &Checked) -> Self {
        let (header, digests) = (&result.header, &result.digests);
        let mut predicate = Predicate::new(
            Kind::SignOff,
            header.verdict(),
            &header.organ_id,
            vec![header.anti_claim.clone()],
        );
        let inputs = [
            ("sign-off", Some(*sign_off_sha256)),
            ("bundle", digests.bundle),
            ("fixture-input", digests.fixture_input),
            ("suite", Some(digests.suite)),
            ("tests", digests.tests),
            ("state", digests.state),
        ];
        let inputs = inputs.into_iter().chain(digests.with.iter().map(|digest| ("with", Some(*digest))));
        predicate.configuration = inputs.filter_map(|(name, digest)| Some(resource(name, digest?))).collect();
        for probe in result.probes() {
            let list = match probe.status.as_str() {
                "excluded" => &mut predicate.probate.excluded_probes,
                _ if !header.was_executed() => &mut predicate.warned_tests,
                "pass" => &mut predicate.passed_tests,
                _ => &mut predicate.failed_tests,
            };
            list.push(probe.id.clone());
        }
        Self::new(result.files().map(|(path, digest)| resource(path, digest)).collect(), predicate)
    }

    /// Every file that the statement is about.
    pub fn files(&self) -> Vec<(&str, Sha256)> {
        let more = &self.predicate.probate.more_subjects;
        let files = self.subject.iter().skip((!more.is_empty()).into()).chain(more);
        files.map(|it| (it.name.as_str(), it.digest.sha256)).collect()
    }

    fn new(mut subject: Vec<Resource>, mut predicate: Predicate) -> Self {
        if subject.len() > MAX_SUBJECTS {
            subject.sort_by(|a, b| a.name.cmp(&b.name));
            let listing: String = subject.iter().map(listed).collect();
            // Those near the top are the likeliest to be asked about.
            subject.sort_by_key(|it| it.name.matches('/').count());
            predicate.probate.more_subjects = subject.split_off(MAX_SUBJECTS - 1);
            subject.insert(0, resource(LISTING, Sha256::of(listing.as_bytes())));
        }
        Self { statement_type: TYPE.into(), subject, predicate_type: PREDICATE_TYPE.into(), predicate }
    }
}

impl Predicate {
    fn new(evidence: Kind, verdict: &str, name: &str, caveats: Vec<String>) -> Self {
        Self {
            result: result_of(verdict).into(),
            configuration: Vec::new(),
            passed_tests: Vec::new(),
            warned_tests: Vec::new(),
            failed_tests: Vec::new(),
            probate: Extension {
                format: FORMAT.into(),
                evidence,
                verdict: verdict.into(),
                name: name.into(),
                excluded_probes: Vec::new(),
                skipped_tests: Vec::new(),
                expected_failures: Vec::new(),
                scope: None,
                change: None,
                caveats,
                more_subjects: Vec::new(),
                authority_floor: Authority::default(),
            },
        }
    }
}

/// The predicate's third value, WARNED, is never used: a policy may well take it for a pass.
pub fn result_of(verdict: &str) -> &'static str {
    if matches!(verdict, "PASSED" | "pass") { "PASSED" } else { "FAILED" }
}

/// A line as `sha256sum` writes it.
fn listed(Resource { name, digest }: &Resource) -> String {
    let escaped = name.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
    format!("{}{}  {escaped}\n", if escaped == *name { "" } else { "\\" }, digest.sha256)
}

fn resource(name: &str, sha256: Sha256) -> Resource {
    Resource { name: name.into(), digest: Digest { sha256 } }
}
