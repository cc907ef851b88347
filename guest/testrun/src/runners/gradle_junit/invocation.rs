//! How Gradle is started: offline and afresh for a request, and as it was typed for a command. Never in a daemon
//! that was there before, since the sidecar could neither supervise that one nor end it.

use std::{collections::BTreeSet, path::Path};

use probate_protocol::testrun::{Answer, plan::Output};

use super::command::Typed;
use crate::{
    command::file_name,
    derivation::{Derivation, args},
    families::jvm,
    refusal,
};

pub const USER_HOME: &str = "GRADLE_USER_HOME";
const BUILD_FILES: [&str; 4] = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
const OBSERVER: [(&str, &str); 8] = [
    jvm::LIBRARIES,
    jvm::SPECS,
    ("Build.java", include_str!("Build.java")),
    ("Module.java", include_str!("Module.java")),
    ("Pinned.java", include_str!("Pinned.java")),
    ("Results.java", include_str!("Results.java")),
    ("TestTask.java", include_str!("TestTask.java")),
    ("Workers.java", include_str!("Workers.java")),
];
/// A configuration that is cached has no listeners. Gradle passes over a property that it does not know.
const WITHOUT_CONFIGURATION_CACHE: [&str; 3] = [
    "-Dorg.gradle.configuration-cache=false",
    "-Dorg.gradle.unsafe.configuration-cache=false",
    "-Dorg.gradle.unsafe.isolated-projects=false",
];

pub fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    if request.confine {
        return Err(refusal(
            "confine",
            "cannot be used: Gradle refuses a project whose folder it cannot write",
        ));
    }
    let typed = Typed::of(request);
    let mut arguments = args(["--no-daemon", "--init-script", &observer(derived, &typed)?]);
    arguments.extend(args(WITHOUT_CONFIGURATION_CACHE));
    declare_build_folders(derived)?;
    if !request.inherit {
        empty_world(derived)?;
    }
    if request.command.is_some() {
        jvm::refuse_fields_beside_command(request)?;
        typed.check()?;
        // A project that is built alone has its settings above it.
        let above = BUILD_FILES.into_iter().chain(["gradle.properties", "gradle/libs.versions.toml"]);
        derived.invocation.watched_upwards.extend(above.map(String::from));
        arguments.extend(typed.handed_on());
    } else {
        arguments.extend(reviewed(derived)?);
    }
    derived.phase("test", Output::Plain, arguments);
    Ok(())
}

/// Returns the path of the init script.
fn observer(derived: &mut Derivation, typed: &Typed) -> Answer<String> {
    let request = derived.request;
    jvm::reporter(derived)?;
    for (name, content) in OBSERVER {
        derived.file(name, content);
    }
    let script = derived.file("init.gradle", include_str!("init.gradle"));
    derived.set("PROBATE_OBSERVER", jvm::digest_of_sources(derived).to_string());
    derived.file("pinned", jvm::lines(request.input_files.keys().filter(|name| jvm::is_own_source(name))));
    derived.file("excluded", jvm::lines(typed.excluded()));
    derived.set("PROBATE_ROOT", &request.root);
    derived.set("PROBATE_TYPED", if request.command.is_some() { "yes" } else { "" });
    derived
        .set("PROBATE_SELECTED", if typed.selects() || !request.selectors.is_empty() { "yes" } else { "" });
    Ok(script)
}

fn empty_world(derived: &mut Derivation) -> Answer<()> {
    let java = derived.tool("java")?;
    derived.set(
        "JAVA_HOME",
        Path::new(&java).ancestors().nth(2).unwrap_or(Path::new("/")).display().to_string(),
    );
    jvm::move_homes(derived);
    derived.suggest(USER_HOME, derived.path("home/.gradle"));
    Ok(())
}

fn reviewed(derived: &mut Derivation) -> Answer<Vec<String>> {
    let request = derived.request;
    if !request.arguments.is_empty() {
        return Err(refusal("arguments", "are taken only from a command; draft with `-- gradle ...`"));
    }
    let folder = jvm::relative(derived, request.project.as_deref().unwrap_or_default());
    let is_build_file = |config: &String| {
        BUILD_FILES
            .iter()
            .any(|name| Path::new(&folder).join(name) == Path::new(&jvm::relative(derived, config)))
    };
    if !request.config.iter().all(is_build_file) {
        return Err(refusal("config", "must be the build file of the root, or of `project`"));
    }
    // With no history of its tasks and no cache of their outputs, Gradle builds everything again.
    let mut arguments = args(["--offline", "--console=plain", "--continue", "--no-build-cache"]);
    arguments.push(format!("--project-cache-dir={}", derived.path("tmp/project-cache")));
    arguments.extend((!folder.is_empty()).then(|| format!("--project-dir={folder}")));
    arguments.push(request.target.clone().unwrap_or("test".into()));
    arguments.extend(request.selectors.iter().map(|it| format!("--tests={}", it.replacen('#', ".", 1))));
    Ok(arguments)
}

/// A project shows itself by its build file, or by its source.
fn declare_build_folders(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let mut folders = BTreeSet::from(["build".to_owned()]);
    for name in request.input_files.keys().filter(|name| !name.contains(['\n', '\r'])) {
        let source = ["src/main/", "src/test/"].iter().filter_map(|it| name.find(it)).min();
        let (is_build_file, start) =
            (BUILD_FILES.contains(&file_name(name)), name.len() - file_name(name).len());
        let project = &name[..source.or(is_build_file.then_some(start)).unwrap_or(0)];
        if project.ends_with('/') {
            folders.insert(format!("{project}build"));
            // A build of its own has a cache of its own.
            let is_build = project.ends_with("buildSrc/") || file_name(name).starts_with("settings.gradle");
            folders.extend(is_build.then(|| format!("{project}.gradle")));
        }
    }
    for folder in folders {
        let classes = format!("{folder}/classes/");
        let next = request.input_files.range(classes.clone()..).next();
        if let Some((pinned, _)) =
            next.filter(|(name, _)| name.starts_with(&classes) && request.command.is_none())
        {
            let advice = format!("list {folder}/ in .gitignore or remove it, and draft again");
            return Err(refusal(
                "inputFiles",
                format_args!("pins {pinned}, which the build replaces; {advice}"),
            ));
        }
        derived.build_folder(&folder);
    }
    Ok(())
}
