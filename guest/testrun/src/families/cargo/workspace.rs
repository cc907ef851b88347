//! What Cargo says of a workspace and of a build, in its JSON.

use serde::Deserialize;

use crate::{families::excerpts::folder_of, findings::Findings, problem::Code, run::Run};

/// The output of `cargo metadata`.
#[derive(Default, Deserialize)]
pub struct Workspace {
    pub packages: Vec<Package>,
    pub workspace_root: String,
}

#[derive(Deserialize)]
pub struct Package {
    pub id: String,
    pub name: String,
    pub version: String,
    pub manifest_path: String,
    pub targets: Vec<Target>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    pub rename: Option<String>,
    pub path: Option<String>,
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: String,
    #[serde(default)]
    pub doctest: bool,
    #[serde(default)]
    test: bool,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl Target {
    pub fn is_tested_by_default(&self) -> bool {
        self.test && self.required_features.is_empty()
    }
}

impl Workspace {
    /// Nothing is printed where Cargo fails, and the run then fails too.
    pub fn read(printed: &str, findings: &mut Findings) -> Self {
        serde_json::from_str(printed).unwrap_or_else(|_| {
            if !printed.is_empty() {
                findings.problem(Code::ReportMalformed, "the output of `cargo metadata` is not its JSON");
            }
            Self::default()
        })
    }
}

/// A package that went into a build.
pub struct Used {
    pub id: String,
    pub manifest_path: String,
}

impl Used {
    /// From `registry+URL#name@1.0.0`, or from `path+URL/name#1.0.0`.
    pub fn name_and_version(&self) -> (&str, &str) {
        let (source, end) = self.id.rsplit_once('#').unwrap_or_default();
        end.split_once('@').unwrap_or((
            source.split('?').next().unwrap_or_default().rsplit('/').next().unwrap_or_default(),
            end,
        ))
    }

    pub fn is_local(&self) -> bool {
        self.id.starts_with("path+")
    }

    pub fn folder(&self, run: &Run) -> String {
        run.name_of(folder_of(&self.manifest_path))
    }
}

/// One of the messages of a build.
#[derive(Deserialize)]
pub struct Message {
    pub package_id: String,
    pub executable: Option<String>,
    pub manifest_path: String,
    pub target: Target,
    #[serde(default)]
    pub profile: BuildProfile,
    pub message: Option<Diagnostic>,
}

#[derive(Default, Deserialize)]
pub struct BuildProfile {
    pub test: bool,
    pub debug_assertions: bool,
}

#[derive(Deserialize)]
pub struct Diagnostic {
    pub level: String,
    pub rendered: String,
}
