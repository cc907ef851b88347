//! What cargo-test and nextest share: how Cargo builds, and which files it reads.

pub mod audit;
pub mod command;
mod copies;
pub mod outline;
pub mod workspace;

use std::path::Path;

use probate_protocol::testrun::{Answer, plan::When, request::Request};

use crate::{
    command::file_name,
    derivation::{Derivation, args},
    families::excerpts::{self, SHELL},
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

pub const VERSION: &str = "version";
const DEPS: &str = "target/debug/deps";
/// The steps that run the scripts of these names.
const OUTLINE: &str = "outline";
const COPIES: &str = "copies";

/// The arguments that say which packages to build.
pub fn build_arguments(derived: &mut Derivation) -> Answer<Vec<String>> {
    let request = derived.request;
    watch_configuration(derived);
    derived.suggest("CARGO_INCREMENTAL", "0");
    derived.suggest("RUSTUP_AUTO_INSTALL", "0");
    // The lines that name each binary are read.
    derived.set("CARGO_TERM_QUIET", "false");
    if request.inherit {
        derived.build_folder("target");
    } else {
        derived.set("CARGO_TARGET_DIR", derived.path("target"));
        derived.set("CARGO_BUILD_BUILD_DIR", derived.path("target"));
        derived.collect(DEPS, ".d");
    }
    if request.command.is_some() {
        watch_workspace(derived);
        return Ok(Vec::new());
    }
    for (name, value) in [("COLOR", "never"), ("VERBOSE", "false"), ("PROGRESS_WHEN", "never")] {
        derived.set(&format!("CARGO_TERM_{name}"), value);
    }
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
    derived.invocation.watched.splice(..0, locks);
    Ok(arguments)
}

/// The arguments for the request's `target`.
pub fn target_arguments(request: &Request) -> Answer<Vec<String>> {
    let Some(target) = &request.target else { return Ok(Vec::new()) };
    match target.split_once(':') {
        None if matches!(&**target, "lib" | "bins" | "tests" | "doc") => Ok(vec![format!("--{target}")]),
        Some((kind @ ("test" | "bin"), name)) => Ok(vec![format!("--{kind}={name}")]),
        _ => Err(refusal("target", "must be lib, bins, tests, doc, test:NAME or bin:NAME")),
    }
}

/// The second word of what the phase [`VERSION`] printed, as in `cargo 1.95.0 (f2d3ce0bd 2026-03-21)`.
pub fn note_version(run: &Run, findings: &mut Findings) {
    let printed = String::from_utf8_lossy(run.stream(VERSION).unwrap_or_default());
    let line = printed.lines().find(|line| line.starts_with("cargo"));
    findings.runner_version = line.and_then(|line| line.split(' ').nth(1)).map(Into::into);
}

/// A typed command may start in a member, whose workspace is above the root.
fn watch_workspace(derived: &mut Derivation) {
    let request = derived.request;
    derived.invocation.watched_upwards.push("Cargo.toml".into());
    let manifests = request.input_files.keys().filter(|name| file_name(name) == "Cargo.toml");
    let named = manifests
        .filter(|name| *name == "Cargo.toml" || request.arguments.iter().any(|it| it.ends_with(*name)));
    for lock in named.map(|manifest| manifest.replace(".toml", ".lock")) {
        derived.invocation.writes_in_root.extend((!derived.pins(&lock)).then(|| lock.clone()));
        // With `--writes`, the operator lets Cargo bring it up to date.
        let is_output = request.command.iter().any(|command| command.outputs.contains(&lock));
        derived.watch((!is_output).then_some(lock));
    }
    for folder in Path::new(&request.root).ancestors().skip(1) {
        // Where the manifest is pinned and the lock file is not, there was none, and Cargo will write it.
        if derived.pins(&within(folder, "Cargo.lock")) || !derived.pins(&within(folder, "Cargo.toml")) {
            derived.watch([within(folder, "Cargo.lock")]);
        }
    }
}

/// Adds the steps that [`audit`] reads. `packages` is the phase or step that prints the manifest of each one built.
pub fn add_audit(derived: &mut Derivation, packages: &str) {
    if !derived.request.tools.contains_key(SHELL) {
        return;
    }
    let is_own = |name: &str| !name.starts_with("vendor/") && !name.starts_with("target/");
    excerpts::list_pinned(derived, "sources", |name| name.ends_with(".rs") && is_own(name));
    let is_manifest = |name: &str| file_name(name) == "Cargo.toml" || name.starts_with(".cargo/config");
    excerpts::list_pinned(derived, "manifests", |name| is_manifest(name) && is_own(name));
    let script = derived.file("outline.sh", include_str!("outline.sh"));
    excerpts::add_step(derived, When::Survey, SHELL, OUTLINE, vec![script]);
    if has_several_packages(derived) {
        let script = derived.file("copies.sh", include_str!("copies.sh"));
        let printed = derived.path(&format!("{packages}.stdout"));
        excerpts::add_step(derived, When::After, SHELL, COPIES, vec![script, printed]);
    }
}

/// Only then can a test depend on a package that is pinned too.
pub fn has_several_packages(derived: &Derivation) -> bool {
    derived.request.input_files.keys().filter(|name| file_name(name) == "Cargo.toml").nth(1).is_some()
}

fn within(folder: &Path, name: &str) -> String {
    folder.join(name).display().to_string()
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
        let is_collected = run.plan.invocation.reports.iter().any(|reports| reports.folder == DEPS);
        if is_collected && Path::new(binary).parent().is_some_and(|folder| folder.ends_with(DEPS)) {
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
