//! Reads what Probate itself wrote, perhaps in another release: the parts that `verify` and the reports need.

use std::fmt;

use probate_common::{Status, json};
use probate_protocol::{
    Sha256,
    bundle::Options,
    evidence::EVIDENCE_BYTES,
    limits::{DOCUMENT_DEPTH, MIB},
    testrun::execution::Execution,
};
use probate_testrun::Inventory;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    if bytes.len() as u64 > EVIDENCE_BYTES {
        return Err(format!("larger than the limit of {} MiB", EVIDENCE_BYTES / MIB));
    }
    let text = str::from_utf8(bytes).map_err(|_| json::Error::NotText.to_string())?;
    let text = text.trim_start_matches('\u{feff}');
    // Serde would also take an array for a struct.
    if text.trim_start().starts_with('[') {
        return Err("not a JSON object".into());
    }
    json::parse_to_depth(text, DOCUMENT_DEPTH).map_err(|error| match error {
        json::Error::Malformed(error) => format!("cut short, or not JSON: {error}"),
        error => error.to_string(),
    })
}

/// The field by which each kind of document names its format.
#[derive(Deserialize)]
struct Named {
    profile: Option<String>,
    schema_version: Option<String>,
    #[serde(rename = "mediaType")]
    media_type: Option<String>,
}

/// Empty if the document names none.
pub fn format_of(bytes: &[u8]) -> Result<String, String> {
    let Named { profile, schema_version, media_type } = parse(bytes)?;
    Ok(profile.or(schema_version).or(media_type).unwrap_or_default())
}

/// Refuses a format that differs from `known` in its version alone.
pub fn refuse_other_version(file: &str, found: &str, known: &str) -> Result<(), String> {
    let family = known.split(|c: char| c.is_ascii_digit()).next().unwrap_or(known);
    if found != known && found.starts_with(family) {
        return Err(format!(
            "{file} has the format {found:?}; this release reads {known}, so use a later one"
        ));
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The first release named none.
    pub producer: Option<Producer>,
    pub plan_sha256: Sha256,
    pub runner: String,
    pub verdict: String,
    pub commit: Option<Commit>,
    pub execution: Execution,
    pub observation: Observation,
    #[serde(default)]
    pub expected: Expected,
    pub caveats: Vec<String>,
}

#[derive(Default, Deserialize)]
pub struct Expected {
    pub missing: Vec<String>,
}

#[derive(Deserialize)]
pub struct Producer {
    pub judge: Sha256,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    pub id: String,
    pub tree_differs: bool,
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.id, if self.tree_differs { ", from which the tree differed" } else { "" })
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Suspect {
    pub file: String,
    pub line: Option<u32>,
    pub kind: String,
    pub detail: String,
}

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        f.write_str(format!("{}{line} {} {}", self.file, self.kind, self.detail).trim_end())
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    #[serde(default)]
    pub suspects: Vec<Suspect>,
    #[serde(default)]
    pub narrowed: Vec<String>,
    pub shard: Option<Inventory>,
    pub runner_version: Option<String>,
    pub problems: Vec<Problem>,
    pub tests: Vec<Test>,
}

#[derive(Deserialize)]
pub struct Problem {
    pub code: String,
    pub detail: String,
    #[serde(rename = "failureKind")]
    pub failure: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    pub id: String,
    pub state: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub duration_ms: Option<f64>,
    pub failure_kind: Option<String>,
}

/// What all four records of a bundle have.
#[derive(PartialEq, Deserialize)]
pub struct Header {
    pub organ_id: String,
    pub status: Status,
    pub evidence: String,
    pub anti_claim: String,
}

impl Header {
    pub fn was_executed(&self) -> bool {
        self.evidence == "executed"
    }

    /// A source-only pass is never called a pass.
    pub fn verdict(&self) -> &'static str {
        match self.status {
            Status::Pass if self.was_executed() => "pass",
            Status::Pass => "source_only",
            Status::Incomplete => "incomplete",
            Status::Blocked => "blocked",
        }
    }
}

#[derive(Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub header: Header,
    pub created_at: String,
    /// Absent in the first release.
    pub options: Option<Options>,
    pub digests: Digests,
    pub source_module_manifest: Manifest,
    pub exercise: Exercise,
    pub coverage: Option<Coverage>,
    pub mutation: Option<Mutation>,
    pub findings: Vec<Finding>,
}

impl Record {
    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.exercise.engines.iter().flat_map(|engine| &engine.probes)
    }

    /// The listed files that were there, each with the digest that it had.
    pub fn files(&self) -> impl Iterator<Item = (&str, Sha256)> {
        let modules = self.source_module_manifest.modules.iter();
        modules.filter_map(|module| Some((module.path.as_deref()?, module.sha256?)))
    }
}

#[derive(Deserialize)]
pub struct Digests {
    pub bundle: Option<Sha256>,
    pub fixture_input: Option<Sha256>,
    pub suite: Sha256,
    pub tests: Option<Sha256>,
    pub with: Vec<Sha256>,
    pub state: Option<Sha256>,
    pub judge: Sha256,
    pub subject: Sha256,
}

#[derive(Deserialize)]
pub struct Manifest {
    pub modules: Vec<Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub path: Option<String>,
    pub sha256: Option<Sha256>,
}

#[derive(Deserialize)]
pub struct Exercise {
    pub imports: Vec<Import>,
    pub engines: Vec<Engine>,
}

#[derive(Deserialize)]
pub struct Import {
    pub module: String,
}

#[derive(Deserialize)]
pub struct Engine {
    pub engine_id: String,
    pub source_checks: Vec<Probe>,
    pub probes: Vec<Probe>,
}

/// Or a source check.
#[derive(Deserialize)]
pub struct Probe {
    pub id: String,
    pub status: String,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub struct Coverage {
    pub status: Status,
    pub functions_defined: usize,
    pub functions_called: usize,
}

#[derive(Deserialize)]
pub struct Mutation {
    pub status: Status,
    #[serde(default)]
    pub untried: usize,
    pub reason: Option<String>,
    pub survivors: Vec<Survivor>,
}

#[derive(Deserialize)]
pub struct Survivor {
    pub function: String,
    pub path: String,
    pub line: u32,
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Finding {
    pub error_code: String,
    pub message: String,
    pub subject_id: String,
    pub line: Option<u32>,
}
