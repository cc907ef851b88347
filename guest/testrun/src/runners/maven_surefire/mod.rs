//! Maven, offline, with an extension that watches Surefire and brings its JUnit reports into the report folder.

use std::{collections::HashSet, path::Path};

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args},
    families::jvm,
    findings::{Findings, State},
    formats::{events, junit},
    problem::Code,
    profile::{Drafting, Field, Profile},
    refusal,
    run::Run,
};

pub const PROFILE: Profile = Profile {
    id: "maven-surefire",
    revisions: &[1],
    qualified: "Surefire 2.22.3, Maven 3.8.7, JUnit 4.13.2 and 5.9.2, OpenJDK 17; Linux x86-64",
    rests_on: "an extension that announces each module's test classes and marks the end, a result in each class, \
               and Surefire's own check that each fork finished",
    unobserved: &[],
    fields: &[Field::Project, Field::Target, Field::TargetIsOutput, Field::Config],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["mvn"],
        // `mvn` is a shell script, which needs the folder of the basic commands on PATH.
        tools: &["java", "dirname"],
        variables: &[(REPOSITORY, Some(".m2/repository"))],
        signs: &[("pom.xml", "")],
        instead_of: &["junit-platform"],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read,
};

const REPOSITORY: &str = "MAVEN_REPO_LOCAL";
const DEBIAN_REPOSITORY: &str = "/usr/share/maven-repo";
const OPTION_FILES: [&str; 3] = [".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml"];
const EXTENSION: [(&str, &str); 4] = [
    ("Build.java", include_str!("revision_1/Build.java")),
    ("Reactor.java", include_str!("revision_1/Reactor.java")),
    ("Surefire.java", include_str!("revision_1/Surefire.java")),
    ("META-INF/plexus/components.xml", include_str!("components.xml")),
];

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let (named_pom, settings) = match request.config.as_deref() {
        Some(config) if config.ends_with("pom.xml") => (Some(config), None),
        config => (None, config),
    };
    let pom = pom(derived, named_pom)?;
    declare_build_folders(derived, &pom)?;
    confine_options(derived, &pom);

    jvm::reporter(derived)?;
    derived.collect("reports", ".xml");
    for (name, content) in EXTENSION {
        derived.file(name, content);
    }
    derived.file_in("home", ".mavenrc", include_str!("revision_1/mavenrc"));
    derived.set("PROBATE_JAVA", derived.tool("java")?);
    // This variable reaches the forks too, and unlike MAVEN_OPTS it can hold a space.
    let quoted = |option: &String| format!("\"{}\"", option.replace('"', "\"'\"'\""));
    derived.set("JAVA_TOOL_OPTIONS", jvm::options(derived).iter().map(quoted).collect::<Vec<_>>().join(" "));
    derived.suggest("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");

    let repository = request.environment.get(REPOSITORY).map_or(DEBIAN_REPOSITORY, String::as_str);
    let mut arguments = args(["--offline", "--batch-mode", "--fail-at-end", "--builder=singlethreaded"]);
    arguments.extend([
        format!("--file={pom}"),
        format!("-Dmaven.repo.local={repository}"),
        format!("-Dmaven.ext.class.path={}:{}", derived.path("classes"), derived.path("profile")),
        format!("-Dprobate.reports={}", derived.path("reports")),
    ]);
    arguments.extend(settings.map(|settings| format!("--settings={settings}")));
    if !request.selectors.is_empty() {
        let selectors = request.selectors.join(",");
        arguments.extend(["test", "probate.selectors"].map(|name| format!("-D{name}={selectors}")));
        // Most modules have none of the selected tests.
        arguments.push("-Dsurefire.failIfNoSpecifiedTests=false".into());
    }
    arguments.push("test".into());
    derived.phase("test", Output::Plain, arguments);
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

/// One beside each POM that may be a module. The extension empties no folder but these, so none may hold a pin.
fn declare_build_folders(derived: &mut Derivation, pom: &str) -> Answer<()> {
    let request = derived.request;
    let name = request.target.as_deref().unwrap_or("target");
    if name.split('/').any(|part| matches!(part, "" | "." | ".." | ".git")) {
        return Err(refusal("target", "must be the name of the folder in which each module builds"));
    }
    let is_module = |name: &&str| name.ends_with("/pom.xml") && !name.split('/').any(|part| part == "src");
    let modules = request.input_files.keys().map(String::as_str).filter(is_module);
    let mut declared = HashSet::new();
    for module in [pom].into_iter().chain(modules) {
        let folder = within(Path::new(module).parent().unwrap_or(Path::new("")), name);
        let inside = format!("{folder}/");
        let next = request.input_files.range(inside.clone()..).next().map(|(name, _)| name.clone());
        let config = request.config.iter().map(|config| jvm::relative(derived, config));
        match next.into_iter().chain(config).find(|name| name.starts_with(&inside)) {
            Some(pinned) if module == pom => {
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

fn read(run: &Run, findings: &mut Findings) {
    let suites = events::read_with_suites(run, findings);
    // A report's name starts with the number of the execution that wrote it: `file-00001-`.
    let mut reported = HashSet::new();
    for (name, report) in run.reports.iter().filter(|(name, _)| name.ends_with(".xml")) {
        let execution: String = name.trim_start_matches("reports/").split_inclusive('-').take(2).collect();
        let mut classes = HashSet::new();
        junit::read_tests(name, report, &[], findings, |findings, case| {
            classes.insert(case.class.split(['$', '(']).next().unwrap_or_default().to_owned());
            record(&case, findings);
        });
        // A case may bear a display name, but the file bears the class's.
        let own = name.strip_prefix(&format!("reports/{execution}")).and_then(|it| it.strip_suffix(".xml"));
        classes.extend(own.filter(|_| !classes.is_empty()).map(String::from));
        reported.extend(classes.into_iter().map(|class| (execution.clone(), class)));
    }
    for (_, class) in suites.iter().filter(|suite| !reported.contains(suite)) {
        findings.problem(Code::NoResult, class);
    }
    if !findings.has(Code::BuildFailed) && !findings.has(Code::DependencyMissing) {
        jvm::check_selectors(run, findings);
    }
}

fn record(case: &junit::Case, findings: &mut Findings) {
    // Surefire reports what befalls a whole class as a case that bears the class's name, or none.
    let is_class = case.name.is_empty() || case.name == case.class;
    if is_class && case.state() == State::Failed {
        return findings.failure(Code::SuiteFailed, &case.class, &case.explanation());
    }
    let test = findings.announce(if is_class {
        case.class.clone()
    } else {
        format!("{}#{}", case.class, case.name)
    });
    case.attempts().for_each(|state| findings.attempt(test, state));
    findings.explain(test, &case.explanation());
}
