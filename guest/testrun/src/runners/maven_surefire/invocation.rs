//! How Maven is started: offline and afresh for a request, and as it was typed for a command.

use std::{collections::HashSet, path::Path};

use probate_protocol::testrun::{
    Answer,
    command::SHELL,
    plan::{Output, Phase, Step, When},
};

use super::{REPOSITORY, command::Typed};
use crate::{
    derivation::{Derivation, args, revised},
    families::jvm,
    refusal,
};

/// The step that compiles the extension, where `HOME` is not the run's own.
pub const COMPILE: &str = "extension";
const DEBIAN_REPOSITORY: &str = "/usr/share/maven-repo";
const OPTION_FILES: [&str; 3] = [".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml"];
const SINCE_REVISION_2: [(&str, &str); 7] = [
    jvm::SPECS,
    ("Execution.java", include_str!("Execution.java")),
    ("Freshness.java", include_str!("Freshness.java")),
    ("Installed.java", include_str!("Installed.java")),
    ("Mojo.java", include_str!("Mojo.java")),
    ("Scan.java", include_str!("Scan.java")),
    ("compile.sh", include_str!("compile.sh")),
];

pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let arguments = if derived.request.command.is_some() { typed(derived)? } else { reviewed(derived)? };
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

fn typed(derived: &mut Derivation) -> Answer<Vec<String>> {
    let request = derived.request;
    let typed = Typed::of(request);
    typed.check()?;
    if request.reporter.is_some() {
        return Err(refusal("reporter", "is not taken with a command; type `--settings`"));
    }
    declare_build_folders(derived, "pom.xml")?;
    // A module that is built alone has its options and its parent above it.
    derived.invocation.watched_upwards.extend(OPTION_FILES.into_iter().chain(["pom.xml"]).map(String::from));
    extension(
        derived,
        typed.property("test"),
        typed.property("it.test"),
        typed.module_flags().next().is_some(),
    )?;
    let mut arguments = vec![class_path(derived)];
    let repository =
        request.environment.get(REPOSITORY).filter(|_| typed.property("maven.repo.local").is_empty());
    arguments.extend(repository.map(|folder| format!("-Dmaven.repo.local={folder}")));
    arguments.extend(request.arguments.clone());
    Ok(arguments)
}

fn reviewed(derived: &mut Derivation) -> Answer<Vec<String>> {
    let request = derived.request;
    if !request.arguments.is_empty() {
        return Err(refusal("arguments", "are taken only from a command; draft with `-- mvn ...`"));
    }
    let (named_pom, settings) = match request.config.as_deref() {
        Some(config) if config.ends_with("pom.xml") => (Some(config), None),
        config => (None, config),
    };
    if settings.is_some() && request.reporter.is_some() {
        return Err(refusal("reporter", "names a settings file, and so does `config`; keep one"));
    }
    let settings = settings.or(request.reporter.as_deref());
    let pom = pom(derived, named_pom)?;
    declare_build_folders(derived, &pom)?;
    confine_options(derived, &pom);
    let selectors = request.selectors.join(",");
    extension(derived, &selectors, "", false)?;

    let repository = request.environment.get(REPOSITORY).map_or(DEBIAN_REPOSITORY, String::as_str);
    let mut arguments = args(["--offline", "--batch-mode", "--fail-at-end", "--builder=singlethreaded"]);
    arguments.extend([
        format!("--file={pom}"),
        format!("-Dmaven.repo.local={repository}"),
        class_path(derived),
    ]);
    let is_first = derived.revision == 1;
    arguments.extend(is_first.then(|| format!("-Dprobate.reports={}", derived.path("reports"))));
    arguments.extend(settings.map(|settings| format!("--settings={settings}")));
    if !selectors.is_empty() {
        arguments.push(format!("-Dtest={selectors}"));
        arguments.extend(is_first.then(|| format!("-Dprobate.selectors={selectors}")));
        // Most modules have none of the selected tests.
        arguments.push("-Dsurefire.failIfNoSpecifiedTests=false".into());
    }
    arguments.push("test".into());
    Ok(arguments)
}

fn class_path(derived: &Derivation) -> String {
    format!("-Dmaven.ext.class.path={}:{}", derived.path("classes"), derived.path("profile"))
}

/// It is told what the operator chose, since any other choice of tests or of modules is the project's.
fn extension(derived: &mut Derivation, test: &str, it_test: &str, chose_modules: bool) -> Answer<()> {
    let request = derived.request;
    jvm::reporter(derived)?;
    derived.collect("reports", ".xml");
    derived.file("Build.java", revised!(derived, "Build.java", 1));
    derived.file("Reactor.java", revised!(derived, "Reactor.java", 1));
    derived.file("Surefire.java", revised!(derived, "Surefire.java", 1));
    derived.file("META-INF/plexus/components.xml", include_str!("components.xml"));
    if derived.revision > 1 {
        for (name, content) in SINCE_REVISION_2 {
            derived.file(name, content);
        }
        let poms = request.input_files.keys().filter(|name| *name == "pom.xml" || is_module(name));
        derived.file("poms", jvm::lines(poms));
        derived.set("PROBATE_TEST", test);
        derived.set("PROBATE_IT_TEST", it_test);
        derived.set("PROBATE_MODULES", if chose_modules { "chosen" } else { "" });
        derived.set("PROBATE_TYPED", if request.command.is_some() { "yes" } else { "" });
    }
    if request.inherit {
        return compile_in_a_step(derived);
    }
    derived.file_in("home", ".mavenrc", revised!(derived, "mavenrc", 1));
    derived.set("PROBATE_JAVA", derived.tool("java")?);
    jvm::move_homes(derived);
    derived.suggest("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
    Ok(())
}

/// It takes a second or more, so the script keeps the classes under the digest of their source.
fn compile_in_a_step(derived: &mut Derivation) -> Answer<()> {
    derived.tool(SHELL)?;
    let digest = jvm::digest_of_sources(derived).to_string();
    let (script, java) = (derived.path("profile/compile.sh"), derived.tool("java")?);
    let arguments = args([&script, &derived.request.report_dir, derived.executable, &java, &digest]);
    let phase = Phase { name: COMPILE.into(), arguments, output: Output::MergedReport };
    let step = Step { when: When::Survey, tool: SHELL.into(), environment: Default::default(), phase };
    derived.invocation.steps.insert(0, step);
    Ok(())
}

/// The POM's name in the root.
fn pom(derived: &Derivation, named: Option<&str>) -> Answer<String> {
    let given = jvm::relative(derived, named.or(derived.request.project.as_deref()).unwrap_or_default());
    let pom = if given.ends_with(".xml") { given } else { within(Path::new(&given), "pom.xml") };
    if derived.pins(&pom) || named.is_some() && !pom.starts_with('/') && !pom.contains("../") {
        return Ok(pom);
    }
    Err(refusal("inputFiles", format_args!("must pin {pom}; `project` names another POM in the root")))
}

fn within(folder: &Path, name: &str) -> String {
    folder.join(name).display().to_string()
}

fn is_module(name: &&String) -> bool {
    name.ends_with("/pom.xml") && !name.split('/').any(|part| part == "src")
}

/// One beside each POM that may be a module. The extension empties no folder but these, so none may hold a pin.
fn declare_build_folders(derived: &mut Derivation, pom: &str) -> Answer<()> {
    let request = derived.request;
    let name = request.target.as_deref().unwrap_or("target");
    if name.split('/').any(|part| matches!(part, "" | "." | ".." | ".git")) {
        return Err(refusal("target", "must be the name of the folder in which each module builds"));
    }
    let modules = request.input_files.keys().filter(is_module).map(String::as_str);
    let mut declared = HashSet::new();
    for module in [pom].into_iter().chain(modules) {
        let folder = within(Path::new(module).parent().unwrap_or(Path::new("")), name);
        let inside = format!("{folder}/");
        let next = request.input_files.range(inside.clone()..).next().map(|(name, _)| name.clone());
        let config = request.config.iter().map(|config| jvm::relative(derived, config));
        match next.into_iter().chain(config).find(|name| name.starts_with(&inside)) {
            Some(pinned) if module == pom && request.command.is_none() => {
                let advice = format!("list {inside} in .gitignore or remove it, and draft again");
                return Err(refusal(
                    "inputFiles",
                    format_args!("pins {pinned}, which the build replaces; {advice}"),
                ));
            }
            None if !folder.contains(['\n', '\r']) && declared.insert(folder.clone()) => {
                derived.build_folder(&folder)
            }
            _ => {}
        }
    }
    derived.file("build-folders", derived.invocation.writes_in_root.join("\n"));
    Ok(())
}

/// Maven would take its options from the nearest `.mvn`, even one above the root.
fn confine_options(derived: &mut Derivation, pom: &str) {
    let folders: Vec<&Path> = Path::new(pom).ancestors().skip(1).collect();
    let files = |folder: &Path| OPTION_FILES.map(|name| within(folder, name));
    derived.watch(folders.iter().flat_map(|folder| files(folder)));
    let nearest = folders.iter().find(|folder| files(folder).iter().any(|name| derived.pins(name)));
    let base = Path::new(&derived.request.root).join(nearest.or(folders.first()).unwrap_or(&Path::new("")));
    derived.set("MAVEN_BASEDIR", base.components().as_path().display().to_string());
}
