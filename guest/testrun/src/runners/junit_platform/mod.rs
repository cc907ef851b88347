//! JUnit's console launcher, after a phase that compiles the pinned source and a listener.

use std::collections::HashSet;

use probate_protocol::testrun::{Answer, plan::Output};

use crate::{
    derivation::{Derivation, args, revised},
    families::jvm,
    findings::Findings,
    formats::events,
    profile::{Drafting, Field, Profile},
    refusal,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "junit-platform",
    revisions: &[1, 2],
    versions: Versions {
        of: "JUnit Platform",
        passed: &["1.9.1"],
        beside: "Jupiter and Vintage 5.9.2, OpenJDK 17",
        refused: &[],
    },
    rests_on: "a listener that announces the discovered tests before any runs, and marks the end",
    unobserved: &[],
    fields: &[Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting { executables: &["java"], signs: &[("*Test*.java", "org.junit.")], ..Drafting::NONE },
    command: None,
    derive,
    read,
};

const STANDARD_LAYOUT: [&str; 4] =
    ["src/test/java", "src/test/resources", "src/main/java", "src/main/resources"];
const SERVICE: &str = "META-INF/services/org.junit.platform.launcher.TestExecutionListener";

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let console = derived.tool("junit").map_err(|why| {
        format!("{why}, the console launcher's jar; Debian's is /usr/share/java/junit-platform-console-standalone.jar")
    })?;
    if console.contains(':') {
        return Err(refusal("tools", "the jar's path holds a colon, which a class path cannot"));
    }
    let mut sources = jvm::reporter(derived)?;
    sources.push(derived.file("Console.java", revised!(derived, "Console.java", 1)));
    if derived.revision > 1 {
        sources.push(derived.file("Project.java", include_str!("Project.java")));
    }
    derived.file(SERVICE, "probate.Console\n");

    let classes = derived.path("classes");
    let entries = class_path(derived);
    let (mut libraries, mut folders, mut scanned) = (vec![console.clone()], vec![], vec![classes.clone()]);
    for entry in &entries {
        let prefix = if entry == "." { String::new() } else { format!("{entry}/") };
        if entry.ends_with(".jar") {
            libraries.push(entry.clone());
            continue;
        }
        derived.watch([format!("{prefix}junit-platform.properties")]);
        if entry.rsplit('/').next() == Some("resources") {
            continue;
        }
        folders.push(entry.clone());
        let before = sources.len();
        let is_source = |name: &&String| name.starts_with(&prefix) && name.ends_with(".java");
        let pinned = request.input_files.keys().filter(is_source);
        sources.extend(
            pinned.filter(|name| !name.ends_with("module-info.java")).map(|name| format!("./{name}")),
        );
        // Classes that lie beside source are left from another build.
        if sources.len() == before {
            libraries.push(entry.clone());
            scanned.push(entry.clone());
        }
    }

    let list = derived.file("sources", sources.iter().map(|name| quoted(name)).collect::<String>());
    let mut compile = jvm::options(derived);
    compile.extend(args(["-XX:TieredStopAtLevel=1", "--module=jdk.compiler/com.sun.tools.javac.Main"]));
    compile.extend(args(["-g", "-encoding", "UTF-8", "-d", &classes, "-sourcepath", &classes]));
    compile.extend([format!("--class-path={}", libraries.join(":")), format!("@{list}")]);
    derived.phase("build", Output::Plain, compile);

    let mut test = jvm::options(derived);
    if derived.revision > 1 {
        let compiled: HashSet<&str> = sources.iter().filter_map(|name| name.strip_prefix("./")).collect();
        let is_other = |name: &&String| {
            name.ends_with(".java") && !name.ends_with("-info.java") && !compiled.contains(name.as_str())
        };
        let others = request
            .input_files
            .keys()
            .filter(is_other)
            .filter(|name| name.contains("src/main/java/") || !jvm::is_sample(name));
        derived.file("uncompiled", jvm::lines(others));
        let pack = args([
            "-XX:TieredStopAtLevel=1",
            "--class-path",
            &classes,
            "probate.Sightings",
            &request.report_dir,
        ]);
        derived.phase("agent", Output::Plain, [jvm::options(derived), pack].concat());
        test.extend([
            format!("-javaagent:{}={}", derived.path("tmp/agent.jar"), derived.path("tmp")),
            format!("-Dprobate.scanned={}", scanned.join(":")),
            format!("-Dprobate.selected={}", !request.selectors.is_empty()),
        ]);
    } else {
        test.push(format!("-Dprobate.reports={}", derived.path("reports")));
    }
    let path = [vec![classes, derived.path("profile"), console], entries].concat();
    test.extend([
        format!("-Dprobate.sources={}", folders.join(":")),
        format!("--class-path={}", path.join(":")),
    ]);
    test.extend(args(["-ea", "probate.Console", "--disable-banner", "--disable-ansi-colors"]));
    if request.selectors.is_empty() {
        test.push(format!("--scan-class-path={}", scanned.join(":")));
    }
    test.extend(request.selectors.iter().map(|selector| match selector.strip_suffix(".*") {
        Some(package) => format!("--select-package={package}"),
        None if selector.contains('#') => format!("--select-method={selector}"),
        None => format!("--select-class={selector}"),
    }));
    derived.phase("test", Output::Plain, test);
    Ok(())
}

/// The request's `project`; or else the standard layout or the root, and the jars that are pinned in `lib`.
fn class_path(derived: &Derivation) -> Vec<String> {
    let entry = |path| Some(jvm::relative(derived, path)).filter(|it| !it.is_empty()).unwrap_or(".".into());
    if let Some(project) = &derived.request.project {
        return project.split(':').map(entry).collect();
    }
    let names = || derived.request.input_files.keys();
    let is_standard = names().any(|name| name.starts_with("src/test/java/"));
    let mut entries = if is_standard { args(STANDARD_LAYOUT) } else { args(["."]) };
    entries.extend(names().filter(|name| name.starts_with("lib/") && name.ends_with(".jar")).cloned());
    entries
}

/// One line of an argument file for javac.
fn quoted(name: &str) -> String {
    let name = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
    format!("\"{name}\"\n")
}

fn read(run: &Run, findings: &mut Findings) {
    // After a build that failed, no report is due.
    if run.execution.phases.len() == run.plan.invocation.phases.len() {
        events::read(run, findings);
        jvm::check_selectors(run, findings);
        findings.excused.extend(run.execution.marked.keys().filter(|name| jvm::is_sample(name)).cloned());
    }
}
