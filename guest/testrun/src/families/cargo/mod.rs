//! What cargo-test and nextest share: how Cargo builds, and which files it reads.

use std::path::Path;

use probate_protocol::testrun::Answer;

use crate::{
    derivation::{Derivation, args},
    findings::Findings,
    formats::dep_info,
    problem::Code,
    refusal,
    request::tidy,
    run::Run,
};

/// An empty `HOME` hides the toolchain and the dependencies.
pub const VARIABLES: &[(&str, Option<&str>)] =
    &[("RUSTUP_HOME", Some(".rustup")), ("CARGO_HOME", Some(".cargo")), ("RUSTUP_TOOLCHAIN", None)];

const DEPS: &str = "target/debug/deps";

/// The arguments that say what to build.
pub fn build_arguments(derived: &mut Derivation) -> Answer<Vec<String>> {
    let request = derived.request;
    let project = request.project.as_deref().map_or(String::new(), tidy);
    let project = project.strip_prefix(&format!("{}/", request.root)).unwrap_or(&project);
    let manifest = if project.ends_with("Cargo.toml") {
        project.into()
    } else {
        tidy(&format!("./{project}/Cargo.toml"))
    };
    if !derived.pins(&manifest) {
        return Err(refusal(
            "inputFiles",
            format_args!("must pin {manifest}; `project` names another manifest"),
        ));
    }
    let mut arguments = args(["--offline", "--manifest-path", &manifest]);
    if manifest == "Cargo.toml" {
        arguments.push("--workspace".into());
    }
    let locks: Vec<String> =
        Path::new(&manifest).ancestors().skip(1).map(|folder| within(folder, "Cargo.lock")).collect();
    if locks.iter().any(|lock| derived.pins(lock)) {
        arguments.push("--locked".into());
    } else {
        derived.invocation.writes_in_root.extend(locks.clone());
    }
    derived.watch(locks);
    arguments.extend(request.target.as_deref().map(target).transpose()?.unwrap_or_default());

    watch_configuration(derived);
    derived.set("CARGO_TARGET_DIR", derived.path("target"));
    derived.set("CARGO_BUILD_BUILD_DIR", derived.path("target"));
    derived.suggest("CARGO_INCREMENTAL", "0");
    derived.suggest("RUSTUP_AUTO_INSTALL", "0");
    // The lines that name each binary are read, so no setting may change them.
    for (name, value) in
        [("COLOR", "never"), ("QUIET", "false"), ("VERBOSE", "false"), ("PROGRESS_WHEN", "never")]
    {
        derived.set(&format!("CARGO_TERM_{name}"), value);
    }
    derived.collect(DEPS, ".d");
    Ok(arguments)
}

fn within(folder: &Path, name: &str) -> String {
    folder.join(name).display().to_string()
}

fn target(target: &str) -> Answer<Vec<String>> {
    match target.split_once(':') {
        None if matches!(target, "lib" | "bins" | "tests" | "doc") => Ok(vec![format!("--{target}")]),
        Some((kind @ ("test" | "bin"), name)) => Ok(vec![format!("--{kind}={name}")]),
        _ => Err(refusal("target", "must be lib, bins, tests, doc, test:NAME or bin:NAME")),
    }
}

/// Cargo and rustup look in every folder above the one they start in, and no flag stops them.
fn watch_configuration(derived: &mut Derivation) {
    let request = derived.request;
    let names = &mut derived.invocation.watched_upwards;
    names.extend(args([".cargo/config.toml", ".cargo/config"]));
    if !request.environment.contains_key("RUSTUP_TOOLCHAIN") {
        names.extend(args(["rust-toolchain.toml", "rust-toolchain"]));
    }
    if let Some(home) = request.environment.get("CARGO_HOME") {
        derived.watch(["config.toml", "config"].map(|name| within(Path::new(home), name)));
    }
}

/// The `--config` argument for a request's `config`, unless Cargo finds that file by itself.
pub fn config_argument(derived: &Derivation) -> Option<String> {
    let (root, config) = (Path::new(&derived.request.root), derived.request.config.as_ref()?);
    let is_found = derived.invocation.watched_from(root).contains(&within(root, config));
    (!is_found).then(|| format!("--config={config}"))
}

/// Notes the manifests and the source of one test binary, whose package is in the folder `package`.
pub fn note_sources(run: &Run, binary: &str, package: &Path, findings: &mut Findings) {
    findings.loaded.insert(within(package, "Cargo.toml"));
    let name = Path::new(binary).file_name().unwrap_or_default().display();
    let Some(list) = run.reports.get(format!("{DEPS}/{name}.d").as_str()) else {
        // Examples and cross builds go to other folders.
        if Path::new(binary).parent().is_some_and(|folder| folder.ends_with(DEPS)) {
            findings
                .problem(Code::ReportMissing, format!("the list of the source of {name} was not written"));
        }
        return;
    };
    let sources: Vec<String> = dep_info::sources(&String::from_utf8_lossy(list)).collect();
    // The paths are relative to the workspace, so the first one shows how far above the package that is.
    let first = Path::new(sources.first().map_or("", String::as_str));
    let leads_to_package =
        |folder: &&Path| package.strip_prefix(folder).is_ok_and(|way| first.starts_with(way));
    let workspace = package.ancestors().filter(leads_to_package).last().unwrap_or(package);
    findings.loaded.insert(within(workspace, "Cargo.toml"));
    for source in sources {
        // Any Rust file of a test binary may hold tests.
        let kind = if source.ends_with(".rs") { &mut findings.loaded } else { &mut findings.sources };
        kind.insert(within(workspace, &source));
    }
}
