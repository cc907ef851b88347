//! Builds a CMake project into the report folder, and learns from CMake's file API which files went into it.

use std::path::Path;

use probate_protocol::testrun::{Answer, plan::Output};
use serde::{Deserialize, de::DeserializeOwned};

use super::sources::is_beneath_root;
use crate::{
    derivation::{Derivation, args},
    findings::Findings,
    problem::Code,
    refusal,
    run::Run,
};

const PHASE: &str = "build";
const API: &str = "build/.cmake/api/v1";
const INPUTS: &str = "cmakeFiles-v1";
const MODEL: &str = "codemodel-v2";

/// Adds the phase in which `ctest` configures and builds `source`. Returns the build folder.
pub fn build(derived: &mut Derivation, source: &str) -> Answer<String> {
    let request = derived.request;
    if let Some(other) = request.arguments.iter().find(|text| !text.starts_with("-D") || !text.contains('='))
    {
        return Err(refusal("arguments", format_args!("{other:?} is not of the form -DNAME=VALUE")));
    }
    // A query is an entry of this name, of any kind.
    let folders = &mut derived.invocation.folders;
    folders.extend(API.match_indices('/').map(|(end, _)| API[..end].into()));
    folders.extend([API.into(), format!("{API}/query")]);
    folders.extend([INPUTS, MODEL].map(|query| format!("{API}/query/{query}")));
    derived.collect(&format!("{API}/reply"), ".json");

    let folder = derived.path("build");
    let mut arguments = args(["--build-and-test", source, &folder, "--build-generator", "Unix Makefiles"]);
    arguments.extend(request.target.iter().flat_map(|target| args(["--build-target", target])));
    arguments.extend(args(["--build-noclean", "--build-options", "--no-warn-unused-cli"]));
    arguments.push("-DFETCHCONTENT_FULLY_DISCONNECTED=ON".into());
    arguments.extend(request.arguments.iter().cloned());
    derived.phase(PHASE, Output::Plain, arguments);
    Ok(folder)
}

#[derive(Deserialize)]
struct Inputs {
    inputs: Vec<File>,
}

#[derive(Deserialize)]
struct Model {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    targets: Vec<Link>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    json_file: String,
}

#[derive(Deserialize)]
struct Target {
    #[serde(default)]
    sources: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    /// Absolute, or relative to the source folder.
    path: String,
    #[serde(default)]
    is_generated: bool,
}

/// If the run built `source`, its CMake code and its targets' sources must be pinned.
pub fn note_sources(run: &Run, source: &str, findings: &mut Findings) {
    if !run.execution.phases.iter().any(|phase| phase.name == PHASE) {
        return;
    }
    let own = |files: Vec<File>| {
        let written = files.into_iter().filter(|file| !file.is_generated);
        let paths = written.map(|file| Path::new(source).join(file.path).display().to_string());
        paths.filter(|path| is_beneath_root(run, path))
    };
    for path in reply::<Inputs>(run, INPUTS, findings).into_iter().flat_map(|reply| own(reply.inputs)) {
        // The rest are templates and the like, such as Git's HEAD.
        let is_code = path.ends_with("/CMakeLists.txt") || path.ends_with(".cmake");
        if is_code { &mut findings.loaded } else { &mut findings.sources }.insert(path);
    }
    let configurations = reply::<Model>(run, MODEL, findings).into_iter().flat_map(|it| it.configurations);
    let mut names: Vec<String> =
        configurations.flat_map(|it| it.targets).map(|link| link.json_file).collect();
    names.sort_unstable();
    names.dedup();
    for name in names {
        let target = reply::<Target>(run, &name, findings);
        findings.loaded.extend(target.into_iter().flat_map(|target| own(target.sources)));
    }
}

/// The reply whose name starts so. A digest follows.
fn reply<T: DeserializeOwned>(run: &Run, start: &str, findings: &mut Findings) -> Option<T> {
    let start = format!("{API}/reply/{start}");
    let Some((name, reply)) =
        run.reports.range(start.as_str()..).next().filter(|(name, _)| name.starts_with(&start))
    else {
        findings.problem(Code::ReportMissing, format!("{start} was not written"));
        return None;
    };
    let reply = serde_json::from_slice(reply).ok();
    if reply.is_none() {
        findings.problem(Code::ReportMalformed, format!("{name} is not CMake's JSON"));
    }
    reply
}
