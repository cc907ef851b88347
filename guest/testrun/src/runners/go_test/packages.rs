//! What `go list` and `go env` say before the run.

use serde::Deserialize;

use crate::{findings::Findings, problem::Code, run::Run};

pub const FIELDS: &str = "ImportPath,Dir,Module,GoFiles,TestGoFiles,XTestGoFiles";
pub const LATER_FIELDS: &str = ",CgoFiles,IgnoredGoFiles,Imports,TestImports,XTestImports";
pub const SETTINGS: [&str; 5] = ["-json", "GOVERSION", "GOFLAGS", "CGO_ENABLED", "CC"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Package {
    pub import_path: String,
    pub dir: String,
    pub module: Option<Module>,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    /// Those that a build constraint leaves out.
    pub ignored_go_files: Vec<String>,
    imports: Vec<String>,
    test_imports: Vec<String>,
    pub x_test_imports: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Module {
    pub path: String,
    pub dir: String,
    go_mod: Option<String>,
}

impl Package {
    pub fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.dir)
    }

    pub fn test_files(&self) -> impl Iterator<Item = String> {
        self.test_go_files.iter().chain(&self.x_test_go_files).map(|name| self.path_of(name))
    }

    pub fn all_imports(&self) -> impl Iterator<Item = &String> {
        self.imports.iter().chain(&self.test_imports).chain(&self.x_test_imports)
    }
}

pub fn read(run: &Run, findings: &mut Findings) -> Vec<Package> {
    let mut packages = Vec::new();
    for package in
        serde_json::Deserializer::from_slice(run.stream("files").unwrap_or_default()).into_iter::<Package>()
    {
        let Ok(package) = package else {
            findings.problem(Code::ReportMalformed, "the output of `go list` is not its JSON");
            break;
        };
        findings
            .sources
            .extend(package.go_files.iter().chain(&package.cgo_files).map(|name| package.path_of(name)));
        findings.loaded.extend(package.test_files());
        findings.loaded.extend(package.module.as_ref().and_then(|module| module.go_mod.clone()));
        packages.push(package);
    }
    packages
}

#[derive(Default, Deserialize)]
pub struct Settings {
    #[serde(rename = "GOVERSION")]
    version: String,
    /// From the environment, or from the file that `go env -w` writes.
    #[serde(rename = "GOFLAGS")]
    pub flags: String,
    #[serde(rename = "CGO_ENABLED")]
    pub cgo: String,
    #[serde(rename = "CC")]
    pub compiler: String,
}

impl Settings {
    pub fn read(run: &Run, findings: &mut Findings) -> Self {
        let Some(printed) = run.stream("settings").filter(|printed| !printed.is_empty()) else {
            return Self::default();
        };
        let Ok(settings) = serde_json::from_slice::<Self>(printed) else {
            findings.problem(Code::ReportMalformed, "the output of `go env` is not its JSON");
            return Self::default();
        };
        findings.runner_version =
            settings.version.strip_prefix("go").and_then(|it| it.split(' ').next()).map(Into::into);
        settings
    }
}
