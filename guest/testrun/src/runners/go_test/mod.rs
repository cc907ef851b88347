//! `go test`: the packages' files, a listing, then the run, all as JSON.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};
use serde::Deserialize;

use crate::{
    derivation::{Derivation, args},
    findings::{Findings, State, TestRef},
    formats::lines,
    problem::Code,
    profile::{Drafting, Field, Profile},
    run::Run,
};

pub const PROFILE: Profile = Profile {
    id: "go-test",
    revisions: &[1],
    qualified: "Go 1.26.3, without cgo; Linux x86-64",
    rests_on: "a listing phase, a result for each test that was listed or started, and each package's closing line",
    unobserved: &[],
    fields: &[Field::Project],
    failure_codes: 1..=1,
    drafting: Drafting {
        executables: &["go"],
        variables: &[("GOMODCACHE", Some("go/pkg/mod")), ("GOCACHE", Some(".cache/go-build"))],
        signs: &[("go.mod", ""), ("go.work", "")],
        ..Drafting::NONE
    },
    command: None,
    derive,
    read,
};

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    let Selection { packages, tests } = Selection::of(request);
    derived.watch(["go.mod", "go.sum", "go.work", "go.work.sum", "vendor/modules.txt"]);
    derived.set(
        "GOWORK",
        if derived.pins("go.work") { format!("{}/go.work", request.root) } else { "off".into() },
    );
    derived.set("GOENV", "off");
    derived.set("GOTOOLCHAIN", "local");
    derived.suggest("GOPROXY", "off");
    // The request's timeout governs, and not Go's own ten minutes.
    derived.suggest("GOFLAGS", "-timeout=0");
    let mut test = args(["test", "-json", "-count=1"]);
    let list = [test.clone(), args(["-list=."])].concat();
    if !tests.is_empty() {
        let exactly = |name: &str| {
            name.split('/').map(|part| format!("^{}$", regex::escape(part))).collect::<Vec<_>>().join("/")
        };
        test.push(format!("-run={}", tests.iter().map(|name| exactly(name)).collect::<Vec<_>>().join("|")));
    }
    let files = args(["list", "-e", "-json=ImportPath,Dir,Module,GoFiles,TestGoFiles,XTestGoFiles"]);
    for (name, mut arguments) in [("files", files), ("list", list), ("test", test)] {
        arguments.extend(packages.iter().map(|package| package.to_string()));
        derived.phase(name, Output::Report, arguments);
    }
    Ok(())
}

/// A selector is a package pattern, a test's name, or `package::name`.
struct Selection<'a> {
    packages: BTreeSet<&'a str>,
    tests: BTreeSet<&'a str>,
}

impl<'a> Selection<'a> {
    fn of(request: &'a Request) -> Self {
        let mut selection = Self { packages: BTreeSet::new(), tests: BTreeSet::new() };
        for selector in &request.selectors {
            match selector.split_once("::") {
                Some((package, name)) => {
                    selection.packages.insert(package);
                    selection.tests.insert(name)
                }
                None if is_test(top_level(selector)) => selection.tests.insert(selector),
                None => selection.packages.insert(selector),
            };
        }
        if selection.packages.is_empty() {
            selection.packages.insert(request.project.as_deref().unwrap_or("./..."));
        }
        selection
    }
}

fn top_level(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// Go's own rule for the name of a function that `go test` runs.
fn is_test(name: &str) -> bool {
    let rest = ["Test", "Example", "Fuzz"].iter().find_map(|kind| name.strip_prefix(kind));
    rest.is_some_and(|rest| {
        !rest.starts_with(char::is_lowercase) && rest.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Package {
    import_path: String,
    dir: String,
    module: Option<Module>,
    go_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Module {
    go_mod: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    action: &'a str,
    /// Build events have this in place of `Package`.
    #[serde(default, borrow)]
    import_path: Cow<'a, str>,
    #[serde(default, borrow)]
    package: Cow<'a, str>,
    #[serde(default, borrow)]
    test: Cow<'a, str>,
    #[serde(default, borrow)]
    output: Cow<'a, str>,
}

/// How far a package that has test files has come.
#[derive(Default)]
struct Progress {
    /// The test binary printed its own last line, which an early exit skips.
    closed: bool,
    result: Option<State>,
    failures: usize,
    running: usize,
}

fn read(run: &Run, findings: &mut Findings) {
    let mut packages = read_files(run, findings);
    let wanted = Selection::of(&run.plan.request).tests;
    let wanted_tops: BTreeSet<&str> = wanted.iter().map(|name| top_level(name)).collect();
    let mut tests: HashMap<String, TestRef> = HashMap::new();
    each_event(run, "list", findings, |event, findings| match event.output.trim_end() {
        name if !is_test(name) => {}
        name if wanted.is_empty() || wanted_tops.contains(name) => {
            tests.entry(format!("{}::{name}", event.package)).or_insert_with_key(|id| findings.announce(id));
        }
        _ => findings.deselected += 1,
    });
    if run.stream("test").is_none() {
        return;
    }

    let mut unmatched = wanted;
    // What each running test has printed, in case it fails.
    let mut running: HashMap<String, String> = HashMap::new();
    each_event(run, "test", findings, |event, findings| {
        let Some(package) = packages.get_mut(&*event.package) else {
            if !event.test.is_empty() {
                findings.problem(
                    Code::ReportContradictory,
                    format!("{} has tests but no test file", event.package),
                );
            }
            return;
        };
        let state = match event.action {
            "pass" => Some(State::Passed),
            "fail" => Some(State::Failed),
            "skip" => Some(State::Skipped),
            _ => None,
        };
        if event.test.is_empty() {
            package.closed |= event.output == "PASS\n" || event.output == "FAIL\n";
            package.result = state.or(package.result);
            return;
        }
        let id = format!("{}::{}", event.package, event.test);
        if event.action == "run" {
            unmatched.remove(&*event.test);
            package.running += 1;
            tests.entry(id.clone()).or_insert_with_key(|id| findings.announce(id));
            running.insert(id, String::new());
        } else if let Some(state) = state {
            let Some((text, &test)) = running.remove(&id).zip(tests.get(&id)) else {
                return findings
                    .problem(Code::ReportContradictory, format!("{id} has a result but was not running"));
            };
            package.running = package.running.saturating_sub(1);
            findings.attempt(test, state);
            if state == State::Failed {
                package.failures += 1;
                findings.explain(test, &text);
            }
        } else if !event.output.starts_with("=== ") && !event.output.starts_with("--- ") {
            running
                .get_mut(&id)
                .filter(|text| text.len() < 1000)
                .into_iter()
                .for_each(|text| text.push_str(&event.output));
        }
    });
    for (name, package) in packages {
        match package.result {
            // A panic ends the binary, but only after it has failed its test.
            Some(State::Failed) if package.failures > 0 => {}
            Some(State::Failed) if package.closed && package.running == 0 => {
                findings.problem(Code::SuiteFailed, name)
            }
            Some(State::Passed) if package.closed => {}
            _ => findings.problem(Code::Unfinished, format!("the tests of {name} stopped before their end")),
        }
    }
    unmatched.into_iter().for_each(|name| findings.problem(Code::SelectorUnmatched, name));
}

/// Returns the packages that have test files.
fn read_files(run: &Run, findings: &mut Findings) -> BTreeMap<String, Progress> {
    let mut packages = BTreeMap::new();
    for package in
        serde_json::Deserializer::from_slice(run.stream("files").unwrap_or_default()).into_iter::<Package>()
    {
        let Ok(package) = package else {
            findings.problem(Code::ReportMalformed, "the output of `go list` is not its JSON");
            break;
        };
        let path = |name: &String| format!("{}/{name}", package.dir);
        findings.sources.extend(package.go_files.iter().map(path));
        findings.loaded.extend(package.test_go_files.iter().chain(&package.x_test_go_files).map(path));
        findings.loaded.extend(package.module.and_then(|module| module.go_mod));
        if package.test_go_files.len() + package.x_test_go_files.len() > 0 {
            packages.insert(package.import_path, Progress::default());
        }
    }
    packages
}

/// Deals with the build's events, and hands over the others.
fn each_event(run: &Run, phase: &str, findings: &mut Findings, mut each: impl FnMut(Event, &mut Findings)) {
    let mut build_output = String::new();
    for (index, line) in lines(run.stream(phase).unwrap_or_default()).enumerate() {
        let Some(event) = str::from_utf8(line).ok().and_then(|line| serde_json::from_str::<Event>(line).ok())
        else {
            return findings.problem(
                Code::ReportMalformed,
                format!("line {} of phase {phase} is not an event", index + 1),
            );
        };
        match event.action {
            "build-output" => build_output.push_str(&event.output),
            "build-fail" => {
                findings.failure(Code::BuildFailed, &event.import_path, &std::mem::take(&mut build_output))
            }
            _ => each(event, findings),
        }
    }
}
