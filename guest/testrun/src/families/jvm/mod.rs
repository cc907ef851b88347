//! What the runners on the JVM share.

pub mod command;
pub mod console;
pub mod direct;

use std::{collections::HashSet, path::Path};

use probate_protocol::{
    Sha256,
    testrun::{Answer, request::Request},
};

use crate::{
    command::Surroundings,
    derivation::{Derivation, revised},
    findings::{Findings, State},
    problem::Code,
    refusal,
    request::tidy,
    run::Run,
};

/// What makes a selector one of Surefire's patterns.
const PATTERN: [char; 7] = ['*', '?', '!', '%', ',', '+', '/'];
/// No package is nested deeper, and a report must not choose how often its names are hashed.
const PACKAGE_DEPTH: usize = 32;

const SHARED: [(&str, &str); 7] = [
    ("ClassFile.java", include_str!("ClassFile.java")),
    ("TestClasses.java", include_str!("TestClasses.java")),
    ("Suspects.java", include_str!("Suspects.java")),
    ("Copies.java", include_str!("Copies.java")),
    ("Watcher.java", include_str!("Watcher.java")),
    ("Futures.java", include_str!("Futures.java")),
    ("Sightings.java", include_str!("Sightings.java")),
];
pub const LIBRARIES: (&str, &str) = ("Libraries.java", include_str!("Libraries.java"));
pub const SPECS: (&str, &str) = ("Specs.java", include_str!("Specs.java"));
/// Folders whose tests are for another build to run, or are only data.
const SAMPLES: [&str; 8] =
    ["resources", "fixtures", "testdata", "example", "sample", "demo", "bench", "docs"];

/// Adds what each reporter needs, and returns the paths. The reporters are compiled into `classes`.
pub fn reporter(derived: &mut Derivation) -> Answer<Vec<String>> {
    if derived.request.report_dir.contains(':') {
        return Err(refusal("reportDir", "holds a colon, which a class path cannot"));
    }
    // Without a locale, Java cannot open a file whose name is not ASCII.
    derived.suggest("LANG", "C.UTF-8");
    derived.invocation.folders.push("classes".into());
    derived.collect("reports", ".jsonl");
    let mut sources = vec![derived.file("Report.java", revised!(derived, "Report.java", 1))];
    if derived.revision > 1 {
        if derived.request.report_dir.contains(['=', '"']) {
            return Err(refusal("reportDir", "holds `=` or `\"`, which the path of a Java agent cannot"));
        }
        sources.extend(SHARED.map(|(name, content)| derived.file(name, content)));
        derived.set("PROBATE_FOLDER", &derived.request.report_dir);
        let marks = [
            "@Test",
            "@ParameterizedTest",
            "@RepeatedTest",
            "@org.junit.Test",
            "@org.junit.jupiter.api.Test",
        ];
        derived.mark_tests(&["*.java", "*.kt", "*.groovy"], &marks, &[]);
    }
    Ok(sources)
}

/// Whether a file lies where a project keeps tests that are not its own suite's.
pub fn is_sample(name: &str) -> bool {
    let name = format!("/{name}");
    // Below the folder of a language come packages, such as `com.example`.
    let places = ["/java/", "/kotlin/", "/groovy/", "/com/", "/org/"].iter().filter_map(|it| name.find(it));
    let place = places.min().map_or(Path::new(&name).parent(), |end| Some(Path::new(&name[..end])));
    let place = format!("{}/", place.unwrap_or(Path::new("")).display());
    let is_other_set = place.split_once("/src/").is_some_and(|(_, set)| {
        ["main/", "it/", "site/"].iter().any(|it| set.starts_with(it))
            || set.to_lowercase().contains("integration")
    });
    is_other_set || place.split(['/', '-']).any(|word| SAMPLES.iter().any(|sample| word.starts_with(sample)))
}

/// One name a line.
pub fn lines<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.filter(|name| !name.contains(['\n', '\r'])).flat_map(|name| [name, "\n"]).collect()
}

/// The pinned source that may be of classes which were built elsewhere.
pub fn is_own_source(name: &str) -> bool {
    [".java", ".kt", ".groovy"].iter().any(|it| name.ends_with(it))
        && !name.ends_with("-info.java")
        && (name.contains("src/main/java/") || !is_sample(name))
}

pub fn refuse_fields_beside_command(request: &Request) -> Answer<()> {
    let Request { selectors, project, target, config, reporter, .. } = request;
    let given = [selectors.first(), project.as_ref(), target.as_ref(), config.as_ref(), reporter.as_ref()];
    match ["selectors", "project", "target", "config", "reporter"].iter().zip(given).find(|it| it.1.is_some())
    {
        Some((field, _)) => Err(refusal(field, "is not taken with a command; use the runner's own flags")),
        None => Ok(()),
    }
}

/// Java heeds neither `HOME` nor `TMPDIR`.
pub fn options(derived: &Derivation) -> Vec<String> {
    vec![
        format!("-Duser.home={}", derived.path("home")),
        format!("-Djava.io.tmpdir={}", derived.path("tmp")),
        "-XX:-UsePerfData".into(),
        // A crash would leave its log in the root.
        format!("-XX:ErrorFile={}", derived.path("crash-%p.log")),
    ]
}

/// The same for a build tool and its forks. Unlike the tool's own variable, this one can hold a space.
pub fn move_homes(derived: &mut Derivation) {
    let quoted = |option: &String| format!("\"{}\"", option.replace('"', "\"'\"'\""));
    derived.set("JAVA_TOOL_OPTIONS", options(derived).iter().map(quoted).collect::<Vec<_>>().join(" "));
}

/// The name under which a compiled reporter may be kept.
pub fn digest_of_sources(derived: &Derivation) -> Sha256 {
    let sources = derived.files.iter().filter(|(name, _)| name.ends_with(".java") || name.ends_with(".sh"));
    Sha256::of(sources.map(|(_, text)| text.as_str()).collect::<String>().as_bytes())
}

/// The programs that a build tool's script starts: its Java, and `others`, each by its name as a tool and as typed.
pub fn launcher_tools(
    surroundings: &mut Surroundings,
    others: &[(&str, &str)],
) -> Answer<Vec<(String, String)>> {
    let home = surroundings.variable("JAVA_HOME").filter(|home| !home.is_empty());
    let java = home.map_or("java".into(), |home| format!("{home}/bin/java"));
    let tools = [("java", java.as_str())].into_iter().chain(others.iter().copied());
    tools.map(|(name, typed)| Ok((name.into(), surroundings.program(typed)?))).collect()
}

/// A path as `inputFiles` would spell it. The root itself is `""`.
pub fn relative(derived: &Derivation, path: &str) -> String {
    let path = tidy(path);
    match path.strip_prefix(&derived.request.root) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => rest.trim_start_matches('/').into(),
        _ => path,
    }
}

/// The runners pass over a selector that matches nothing, so long as another one matches. This checks those that
/// name a package as `name.*`, a class with or without its package, a `class#method`, or a unique id.
pub fn check_selectors(run: &Run, findings: &mut Findings) {
    let selectors = &run.plan.request.selectors;
    // A failure can keep the tests that a selector names from being reported.
    if selectors.is_empty() || findings.count(State::Failed) > 0 || findings.has(Code::SuiteFailed) {
        return;
    }
    let mut named = HashSet::new();
    for test in &findings.tests {
        let (class, method) = split(&test.id);
        let simple = class.rsplit('.').next().unwrap_or(class);
        for class in [class, simple] {
            named.extend([(class, method), (class, ""), (class.split('$').next().unwrap_or(class), "")]);
        }
        let unique = test.native_id.as_deref().unwrap_or_default();
        named.extend(unique.match_indices(']').take(PACKAGE_DEPTH).map(|(end, _)| (&unique[..=end], "")));
        named.extend(class.match_indices('.').take(PACKAGE_DEPTH).map(|(end, _)| (&class[..end], "*")));
    }
    let is_unmatched = |selector: &&String| {
        if is_unique_id(selector) {
            return !named.contains(&(selector, ""));
        }
        let selector = selector.trim_end_matches(".java");
        let (class, method) = selector.strip_suffix(".*").map_or(split(selector), |package| (package, "*"));
        let is_pattern =
            selector.trim_end_matches(".*").split('(').next().unwrap_or_default().contains(PATTERN);
        !is_pattern && !named.contains(&(class, method))
    };
    let unmatched: Vec<&String> = selectors.iter().filter(is_unmatched).collect();
    for selector in unmatched {
        findings.problem(Code::SelectorUnmatched, selector);
    }
}

/// Whether it is the JUnit Platform's own name for a test or a container.
fn is_unique_id(selector: &str) -> bool {
    selector.starts_with("[engine:")
}

/// The class, and the method without its parameters or its number.
pub fn split(id: &str) -> (&str, &str) {
    let (class, rest) = id.split_once('#').unwrap_or((id, ""));
    (class, bare_method(rest))
}

pub fn bare_method(name: &str) -> &str {
    name.split(['(', '{', '[', ' ']).next().unwrap_or(name)
}
