//! The result record. The comments here become its JSON Schema.

use std::collections::{BTreeMap, BTreeSet};

use probate_common::{Authority, False, Status};
use probate_protocol::{
    Sha256,
    bundle::{Attempt, Confinement, Ending, Options, Witness},
    limits::Limit,
};
use probate_python::edits::Kind;
use schemars::JsonSchema;
use serde::Serialize;

use super::{header::Header, manifest::ManifestRecord, scan::BodyScan};
use crate::{finding::Finding, suite::format::Claims};

/// Everything that one run of a suite on a bundle showed.
#[derive(Serialize, JsonSchema)]
pub struct ResultRecord {
    #[serde(flatten)]
    pub header: Header,
    pub created_at: String,
    pub input_mode: String,
    /// Absent in the first release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<Options>,
    pub claims: Claims,
    /// Present with `--tests`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestsRecord>,
    pub counts: Counts,
    pub digests: Digests,
    pub state_files_read: usize,
    /// Whether `--cache` was given.
    pub bytecode_cache_used: bool,
    pub confinement: Confinement,
    pub source_module_manifest: ManifestRecord,
    pub exercise: ExerciseRecord,
    /// What the code tried, over all imports and probes. Absent if it tried nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<TriedInAll>,
    /// Null where nothing was executed.
    pub coverage: Option<CoverageRecord>,
    /// Null without `--mutate`.
    pub mutation: Option<MutationRecord>,
    pub observed_negative_cases: Vec<String>,
    /// Those that failed, and those that wait on a probe that did not run.
    pub missing_negative_cases: Vec<String>,
    pub excluded_negative_cases: Vec<String>,
    pub negative_case_semantics: Vec<CaseRecord>,
    /// The code of each observed negative case, and of each finding.
    pub error_codes: BTreeSet<String>,
    pub findings: Vec<Finding>,
    pub authority_ceiling: Authority,
    pub receipt_body_scan: BodyScan,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Counts {
    pub probes: usize,
    pub probes_passed: usize,
    pub probes_failed: usize,
    pub probes_not_run: usize,
    pub probes_excluded: usize,
}

impl Counts {
    pub fn of(engines: &[EngineRecord]) -> Self {
        let probes = || engines.iter().flat_map(|engine| &engine.probes);
        let with = |status| probes().filter(|probe| probe.status == status).count();
        Self {
            probes: probes().count(),
            probes_passed: with(ProbeStatus::Pass),
            probes_failed: with(ProbeStatus::Failed),
            probes_not_run: with(ProbeStatus::NotRun),
            probes_excluded: with(ProbeStatus::Excluded),
        }
    }
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct TestsRecord {
    /// Always `subject`: the tests share an instance with the bundle, which could forge how they ended.
    pub reported_by: &'static str,
    pub origin: TestsOrigin,
    pub framework: Framework,
    /// How many failed alone, and passed after the earlier tests of their file.
    pub passed_in_order: usize,
    /// For the table: they called no function of the bundle.
    #[serde(skip)]
    pub called_nothing: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestsOrigin {
    /// The bundle holds these very files, so they are the sender's.
    Bundle,
    /// The operator brought them, whoever wrote them.
    Operator,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Framework {
    Unittest,
    Pytest,
}

#[derive(Serialize, JsonSchema)]
pub struct Digests {
    /// Null where the bundle could not be read.
    pub bundle: Option<Sha256>,
    pub fixture_input: Option<Sha256>,
    pub suite: Sha256,
    /// Present with `--tests`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Sha256>,
    /// One for each `--with`, in order.
    pub with: Vec<Sha256>,
    /// Of the state files that were read. Null without `--state`.
    pub state: Option<Sha256>,
    pub judge: Sha256,
    pub subject: Sha256,
}

#[derive(Serialize, JsonSchema)]
pub struct ExerciseRecord {
    pub status: Status,
    pub engine_count: usize,
    pub engine_ids: Vec<String>,
    pub imports: Vec<ImportRecord>,
    pub engines: Vec<EngineRecord>,
}

#[derive(Serialize, JsonSchema)]
pub struct ImportRecord {
    pub module: String,
    /// Present where the module is not the bundle's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provided_by: Option<ProvidedBy>,
    #[serde(flatten)]
    pub import: ProbeRecord,
    /// The modules that the import asked for, and of which the subject lacks all or a part. Code that
    /// caught the error may have taken another branch than it would on CPython.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    /// The missing modules that got a placeholder, in the import or in a probe. CPython would have run each
    /// of them, or failed to import it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub placeholders: BTreeSet<String>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProvidedBy {
    Standard,
    With,
}

#[derive(Serialize, JsonSchema)]
pub struct EngineRecord {
    pub engine_id: String,
    pub status: Status,
    /// Why it is blocked.
    pub reason: Option<String>,
    pub claim_ceiling: String,
    /// Present on a witness: the functions are defined, and none was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_runtime_source_only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macro_state_available: Option<bool>,
    /// The keys of the suite's `[engine.row]`.
    #[serde(flatten)]
    pub copied: BTreeMap<String, serde_json::Value>,
    pub source_checks: Vec<SourceCheckRecord>,
    pub probes: Vec<ProbeRecord>,
}

#[derive(Serialize, JsonSchema)]
pub struct SourceCheckRecord {
    pub id: String,
    pub status: Status,
    pub reason: Option<String>,
    /// Of the functions or modules that it counted.
    pub count: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct ProbeRecord {
    pub id: String,
    pub status: ProbeStatus,
    /// Null where it passed.
    pub reason: Option<String>,
    /// Counted by the host.
    pub refused_writes: u64,
    /// What else the host saw: of the import, where that settled the probe. Null where nothing ran.
    pub witnessed: Option<Witnessed>,
    /// What the subject says.
    pub reported: Option<Reported>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<Tried>,
    #[serde(skip)]
    pub explanation: Vec<String>,
    #[serde(skip)]
    pub detail: Vec<String>,
}

/// The attempts of one kind in one import or probe, whether or not the code hid their errors.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Tried {
    pub kind: Attempt,
    pub count: u64,
    pub seen_by: SeenBy,
    /// The first few paths, commands or names. They are the bundle's text.
    #[serde(skip)]
    pub details: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct TriedInAll {
    pub kind: Attempt,
    pub count: u64,
    pub seen_by: SeenBy,
    /// How many imports tried it.
    pub imports: usize,
    /// How many probes did.
    pub probes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SeenBy {
    /// No bundle code can hide it.
    Host,
    /// The interpreter that runs the bundle says so. Hostile code could go round that.
    Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProbeStatus {
    Pass,
    Failed,
    NotRun,
    Excluded,
}

#[derive(Serialize, JsonSchema)]
pub struct Witnessed {
    /// `answered`, `exited`, `trapped` or `limit`.
    pub ending: &'static str,
    pub limit: Option<Limit>,
    pub files_opened: u64,
}

impl From<&Witness> for Witnessed {
    fn from(witness: &Witness) -> Self {
        let (ending, limit) = match witness.ending {
            Ending::Answered | Ending::Unpatched => ("answered", None),
            Ending::Exited => ("exited", None),
            Ending::Trapped => ("trapped", None),
            Ending::Reached(limit) => ("limit", Some(limit)),
        };
        Self { ending, limit, files_opened: witness.files_opened }
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Reported {
    /// `returned`, `raised`, `not_called`, `exited` or `unobservable`.
    pub outcome: &'static str,
    /// Of the returned value: a built-in type, or `object`.
    pub r#type: Option<&'static str>,
    pub length: Option<u64>,
    /// Present where the call gave a coroutine, which was run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaited: bool,
    /// Present where a generator or another iterator was read to its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drained: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CaseRecord {
    pub case_id: String,
    pub status: CaseStatus,
    pub rests_on: Basis,
    pub error_codes: Vec<String>,
    pub probes: Vec<String>,
    pub body_in_receipt: False,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    Observed,
    Failed,
    Missing,
    Excluded,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Probes,
    SourceOnlyWitness,
    SourceChecks,
}

#[derive(Serialize, JsonSchema)]
pub struct CoverageRecord {
    /// `incomplete` below the suite's minimum.
    pub status: Status,
    /// Always `subject`: a hostile validator could forge which functions ran.
    pub reported_by: &'static str,
    pub functions_defined: usize,
    pub functions_called: usize,
    pub min_percent: Option<f64>,
    /// `name` in the suite's module, `module:name` in another.
    pub never_called: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct MutationRecord {
    pub status: Status,
    /// Why there is no score.
    pub reason: Option<String>,
    pub functions: usize,
    /// Those that were tried.
    pub mutants: usize,
    pub killed: usize,
    /// The percentage of them that was caught, excused ones aside, rounded down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Without one, every mutant must be caught or excused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_score: Option<f64>,
    /// Those for which there was no time. For `status` they count as survivors.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub untried: usize,
    /// Those that `--mutate-sample` left out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unsampled: usize,
    pub survivors: Vec<Survivor>,
    pub excused: Vec<Survivor>,
    /// 0 unless every mutant was tried.
    pub unused_excuses: usize,
    /// It stands in the result's `options`.
    #[serde(skip)]
    pub stopped_after: Option<u64>,
    /// Absent unless inputs were searched for.
    #[serde(skip)]
    pub offered: Option<Offered>,
}

/// Probes that would catch survivors. They hold the bundle's values, and so no record does.
pub struct Offered {
    /// How many survivors an input was searched for.
    pub searched: usize,
    pub probes: usize,
    /// The probes, in TOML.
    pub saved: String,
    pub is_saved: bool,
}

/// A call, and what comes of it.
pub struct Offer {
    pub call: String,
    pub original: String,
    pub mutant: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Serialize, JsonSchema)]
pub struct Survivor {
    /// Or the constant that was edited.
    pub function: String,
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub kind: Kind,
    /// The suite's, where it excuses this mutant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip)]
    pub change: Change,
}

/// It quotes the bundle, and so is for the terminal and the page alone.
pub struct Change {
    /// Its place among the mutants that were tried.
    pub mutant: usize,
    /// In the text of its module.
    pub range: std::ops::Range<usize>,
    /// Before and after, unless its kind says all.
    pub texts: Option<(String, String)>,
    pub offer: Option<Offer>,
}
