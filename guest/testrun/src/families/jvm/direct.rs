//! A runner that `java` starts without a build tool: one phase compiles, one packs the agent, and one tests.

use std::collections::HashSet;

use probate_protocol::testrun::{Answer, plan::Output};

use super::command::Java;
use crate::{
    derivation::{Derivation, args},
    families::jvm,
    findings::Findings,
    formats::events,
    refusal,
    run::Run,
};

const STANDARD_LAYOUT: [&str; 4] =
    ["src/test/java", "src/test/resources", "src/main/java", "src/main/resources"];

/// A class of the package `probate`, which starts the runner with its own arguments and listens to it.
pub struct Main {
    pub name: &'static str,
    pub source: &'static str,
}

#[derive(Default)]
pub struct Layout {
    /// The class path of the tests, but for what the run compiles.
    pub entries: Vec<String>,
    /// The entries that the source is compiled against.
    pub libraries: Vec<String>,
    /// The entries with source to compile, and that source.
    pub folders: Vec<String>,
    pub sources: Vec<String>,
    /// The folders of classes that are searched for tests.
    pub scanned: Vec<String>,
}

impl Layout {
    /// From the request's `project`; or else the standard layout or the root, and the jars that are pinned in `lib`.
    pub fn of_request(derived: &mut Derivation, runner_jar: Option<String>) -> Self {
        let request = derived.request;
        let mut layout = Self {
            libraries: Vec::from_iter(runner_jar),
            scanned: vec![derived.path("classes")],
            ..Self::default()
        };
        layout.entries.clone_from(&layout.libraries);
        for entry in class_path(derived) {
            layout.entries.push(entry.clone());
            if entry.ends_with(".jar") || derived.revision > 1 && is_wildcard(&entry) {
                layout.libraries.push(entry);
                continue;
            }
            let prefix = if entry == "." { String::new() } else { format!("{entry}/") };
            derived.watch([format!("{prefix}junit-platform.properties")]);
            if entry.rsplit('/').next() == Some("resources") {
                continue;
            }
            layout.folders.push(entry.clone());
            let before = layout.sources.len();
            let is_source = |name: &&String| name.starts_with(&prefix) && name.ends_with(".java");
            let pinned = request.input_files.keys().filter(is_source);
            layout.sources.extend(
                pinned.filter(|name| !name.ends_with("module-info.java")).map(|name| format!("./{name}")),
            );
            // Classes that lie beside source are left from another build.
            if layout.sources.len() == before {
                layout.libraries.push(entry.clone());
                layout.scanned.push(entry);
            }
        }
        layout
    }

    /// A typed command runs classes that were built before.
    pub fn of_command(java: &Java) -> Self {
        let entries = java.class_path.clone();
        Self { libraries: entries.clone(), scanned: folders_among(&entries), entries, ..Self::default() }
    }

    /// A folder of classes may hold the runner's jars too.
    pub fn with_jars_inside(mut self) -> Self {
        let inside: Vec<_> = self.scanned.iter().skip(1).map(|folder| format!("{folder}/*")).collect();
        self.libraries.extend(inside.clone());
        self.entries.extend(inside);
        self
    }

    /// Adds the file of arguments that names all the source to javac.
    pub fn list_sources(&self, derived: &mut Derivation, own: &[String]) -> String {
        let line = |name: &String| {
            let name =
                name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
            format!("\"{name}\"\n")
        };
        format!("@{}", derived.file("sources", own.iter().chain(&self.sources).map(line).collect::<String>()))
    }
}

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

/// It stands for each jar of a folder.
pub fn is_wildcard(entry: &str) -> bool {
    entry.rsplit('/').next() == Some("*")
}

pub fn folders_among(entries: &[String]) -> Vec<String> {
    entries.iter().filter(|entry| !entry.ends_with(".jar") && !is_wildcard(entry)).cloned().collect()
}

pub struct Launch {
    pub main: Main,
    pub layout: Layout,
    /// A class of the library whose version the receipt gives.
    pub versioned: &'static str,
    /// Only some of the tests are asked for.
    pub is_selected: bool,
    /// For the JVM, and for the runner.
    pub options: Vec<String>,
    pub arguments: Vec<String>,
}

impl Launch {
    pub fn add_phases(self, derived: &mut Derivation) -> Answer<()> {
        let Self { main, layout, versioned, is_selected, options, arguments } = self;
        let request = derived.request;
        if request.command.is_none() && !request.arguments.is_empty() {
            return Err(refusal("arguments", "are taken only from a command; draft with `-- java ...`"));
        }
        let mut own = jvm::reporter(derived)?;
        let shared = [jvm::LIBRARIES, jvm::SPECS, ("Project.java", include_str!("Project.java"))];
        own.extend(shared.map(|(name, content)| derived.file(name, content)));
        own.push(derived.file(&format!("{}.java", main.name), main.source));
        let compiled: HashSet<&str> =
            layout.sources.iter().filter_map(|name| name.strip_prefix("./")).collect();
        let is_other = |name: &&String| jvm::is_own_source(name) && !compiled.contains(name.as_str());
        derived.file("uncompiled", jvm::lines(request.input_files.keys().filter(is_other)));

        let (classes, list) = (derived.path("classes"), layout.list_sources(derived, &own));
        let helper = [jvm::options(derived), args(["-XX:TieredStopAtLevel=1", "--class-path"])].concat();
        // Only `java` knows what a `*` in a class path means, and javac takes its class path from there.
        let libraries = [&layout.libraries[..], std::slice::from_ref(&classes)].concat().join(":");
        let mut compile = args([&libraries, "com.sun.tools.javac.Main", "-g", "-encoding", "UTF-8"]);
        compile.extend(args(["-d", &classes, "-sourcepath", &classes, &list]));
        compile.extend(layout.sources.is_empty().then(|| "-proc:none".into()));
        derived.phase("build", Output::Plain, [&helper[..], &compile].concat());
        let pack = args([&classes, "probate.Sightings", &request.report_dir]);
        derived.phase("agent", Output::Plain, [helper, pack].concat());

        let mut test = if request.inherit { Vec::new() } else { jvm::options(derived) };
        let path = [vec![classes, derived.path("profile")], layout.entries].concat();
        test.extend([
            format!("-javaagent:{}={}", derived.path("tmp/agent.jar"), derived.path("tmp")),
            format!("-Dprobate.scanned={}", layout.scanned.join(":")),
            format!("-Dprobate.sources={}", layout.folders.join(":")),
            format!("-Dprobate.selected={is_selected}"),
            format!("-Dprobate.versioned={versioned}"),
            if request.command.is_some() { "-Dprobate.typed=true" } else { "-ea" }.into(),
        ]);
        test.extend(options);
        test.extend(args(["--class-path", &path.join(":"), &format!("probate.{}", main.name)]));
        derived.phase("test", Output::Plain, [test, arguments].concat());
        Ok(())
    }
}

pub fn read(run: &Run, findings: &mut Findings) {
    // After a build that failed, no report is due.
    if run.execution.phases.len() == run.plan.invocation.phases.len() {
        events::read(run, findings);
        jvm::check_selectors(run, findings);
        findings.excused.extend(run.execution.marked.keys().filter(|name| jvm::is_sample(name)).cloned());
    }
}
