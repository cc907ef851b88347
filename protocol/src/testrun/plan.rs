//! A plan is all that the sidecar is told: it names files and arguments, and no runner's habits.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::request::{Request, Tool};
use crate::Sha256;

pub const PROFILE: &str = "probate-test-plan/1";

/// The one variable that a plan cannot show: the sidecar makes its value afresh for each run, and a
/// reporter that repeats it proves that its report is not from an earlier one.
pub const RUN_VARIABLE: &str = "PROBATE_RUN";

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub profile: String,
    /// The release that last changed what the runner's profile derives. The first release named none.
    #[serde(default = "first_revision")]
    pub revision: u32,
    pub executable: Tool,
    pub invocation: Invocation,
    pub request: Request,
}

fn first_revision() -> u32 {
    1
}

/// Names in `folders`, `files` and `reports` are relative to the report folder.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Invocation {
    /// Run in order, until one does not exit 0.
    pub phases: Vec<Phase>,
    /// The whole environment, but for [`RUN_VARIABLE`] and what is inherited.
    pub environment: BTreeMap<String, String>,
    /// Made before the first phase.
    pub folders: Vec<String>,
    /// The profile's own files, such as its reporter: written before the first phase, and pinned.
    pub files: BTreeMap<String, Sha256>,
    /// Read after the last phase.
    pub reports: Vec<Reports>,
    /// Paths that the runner loads if they exist. The sidecar says which did. Relative to the root, or absolute.
    pub watched: Vec<String>,
    /// The same for names that the runner looks for in the root and in every folder above it.
    pub watched_upwards: Vec<String>,
    /// Paths beneath the root that the runner cannot be kept from writing.
    pub writes_in_root: Vec<String>,
    /// In a confined run, the absolute paths outside the root that the request lets it write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes_outside: Vec<String>,
    /// In a confined run, which paths of both lists are folders: each place has to be made before it can be mounted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub build_folders: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherits: Option<Inheritance>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marks: Option<Marks>,
}

/// The operator's variables reach the run, and no plan or receipt holds their values.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Inheritance {
    /// These steer the runner, so a phase has them as the plan shows them, or not at all.
    pub except: Vec<String>,
    pub path_first: Vec<String>,
}

/// One start of a tool, beside the phases.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub when: When,
    /// Its name among the request's tools.
    pub tool: String,
    pub environment: BTreeMap<String, String>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum When {
    /// First of all. It only looks, and the run goes on whatever its exit status.
    Survey,
    Before,
    After,
}

/// Texts to look for in pinned files. The sidecar says on which line each file first has one.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Marks {
    /// Patterns, as for [`fits`].
    pub names: Vec<String>,
    /// At the start of a line, after any indentation.
    pub starts: Vec<String>,
    /// Anywhere in a line.
    pub holds: Vec<String>,
}

/// Whether `name` fits `pattern`, in which `*` stands for any text, slashes too.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    between.is_some_and(|text| {
        middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
    })
}

/// One start of the executable.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Phase {
    pub name: String,
    pub arguments: Vec<String>,
    pub output: Output,
}

/// What a phase's streams are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Output {
    Plain,
    /// Standard output is a report.
    Report,
    /// Both streams share a pipe, which keeps their order, and are one report.
    MergedReport,
}

/// The files of one folder whose names end alike.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reports {
    pub folder: String,
    pub suffix: String,
}

impl Invocation {
    /// The phase or the step that has this name.
    pub fn phase(&self, name: &str) -> Option<&Phase> {
        self.phases.iter().chain(self.steps.iter().map(|step| &step.phase)).find(|phase| phase.name == name)
    }

    /// Every watched path, for a runner that starts in `root`.
    pub fn watched_from(&self, root: &Path) -> Vec<String> {
        let names = |folder: &Path| {
            self.watched_upwards
                .iter()
                .map(|name| folder.join(name).display().to_string())
                .collect::<Vec<_>>()
        };
        self.watched.iter().cloned().chain(root.ancestors().flat_map(names)).collect()
    }
}

impl Phase {
    /// Where standard output is kept, which is also its name as a report.
    pub fn stdout_name(&self) -> String {
        format!("{}.stdout", self.name)
    }

    pub fn stderr_name(&self) -> String {
        format!("{}.stderr", self.name)
    }
}

/// What the operator approves: the digest of the document's canonical form (RFC 8785).
pub fn digest(document: &Value) -> serde_json::Result<Sha256> {
    let canonical = match is_canonical(document) {
        true => serde_json::to_vec(document)?,
        false => serde_json_canonicalizer::to_vec(document)?,
    };
    Ok(Sha256::of(&canonical))
}

/// Whether plain compact JSON is the canonical form already. That is several times quicker to write.
fn is_canonical(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_u64().is_some_and(|it| it < 1 << 53),
        Value::Array(items) => items.iter().all(is_canonical),
        Value::Object(map) => {
            // From U+E000 on, UTF-8 and UTF-16 put characters in different orders.
            let sorts_alike = map.keys().all(|key| key.bytes().all(|byte| byte < 0xee));
            sorts_alike && map.keys().is_sorted() && map.values().all(is_canonical)
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Sha256;

    #[test]
    fn the_digest_is_of_the_canonical_form_whatever_the_keys_and_numbers() {
        let controls: String = ('\0'..='\u{a0}').chain(['\u{2028}', '\u{1f600}']).collect();
        for document in [
            json!({"b": [1, null, true], "a": {"é": controls, "\n": 0, "a b": 1, "a": 2, "a\"": 3}}),
            json!({"a": {"\u{fb33}": 1, "\u{1f600}": 2}}),
            json!([1.0]),
            json!([1e21]),
            json!([u64::MAX]),
        ] {
            let canonical = serde_json_canonicalizer::to_vec(&document).unwrap();
            assert_eq!(super::digest(&document).unwrap(), Sha256::of(&canonical), "{document}");
        }
    }
}
