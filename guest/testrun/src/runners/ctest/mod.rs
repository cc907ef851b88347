//! CTest: a build if the root has none, its JSON listing, then its JUnit report.

mod audit;
mod closing_lines;
mod command;

use std::{collections::HashSet, path::Path};

use probate_protocol::testrun::{Answer, plan::Output, request::Request};
use serde::Deserialize;

use crate::{
    derivation::{Derivation, args},
    families::{cmake, excerpts::SHELL, sources::is_beneath_root},
    findings::{Findings, State},
    formats::{junit, lines},
    listing::{self, Inventory},
    problem::{Code, Failure},
    profile::{Drafting, Field, Profile},
    refusal,
    request::tidy,
    run::Run,
    versions::Versions,
};

pub const PROFILE: Profile = Profile {
    id: "ctest",
    revisions: &[1, 2],
    versions: Versions { of: "CMake", passed: &["3.25.1"], beside: "GNU Make 4.3, GCC 12.2", refused: &[] },
    rests_on: "a listing phase, and a JUnit case for each listed test; each test is one whole process",
    unobserved: &[(
        "silent-exit",
        "a program that exits early with status 0, unless the lines of its test framework show that",
    )],
    fields: &[Field::Project, Field::Target, Field::Arguments],
    failure_codes: 8..=8,
    drafting: Drafting {
        executables: &["ctest"],
        tools: &["cmake", "make", "cc", SHELL],
        configuration: &[TEST_FILE, CUSTOM_FILE],
        signs: &[
            (TEST_FILE, ""),
            ("CMakeLists.txt", "enable_testing"),
            ("CMakeLists.txt", "ENABLE_TESTING"),
            ("CMakeLists.txt", "CTest"),
        ],
        instead_of: &["googletest", "catch2"],
        ..Drafting::NONE
    },
    command: Some(command::COMMAND),
    derive,
    read,
};

const TEST_FILE: &str = "CTestTestfile.cmake";
const CUSTOM_FILE: &str = "CTestCustom.cmake";
const REPORT: &str = "reports/ctest.xml";
const LOADED: &str = "reports/loaded.txt";
/// An argument that ends so is taken for the test's script.
const SCRIPTS: [&str; 7] = [".bash", ".cmake", ".js", ".pl", ".py", ".rb", ".sh"];

/// The absolute path of the folder that is tested.
fn project(request: &Request) -> String {
    tidy(&Path::new(&request.root).join(request.project.as_deref().unwrap_or_default()).display().to_string())
}

fn derive(derived: &mut Derivation) -> Answer<()> {
    let request = derived.request;
    if request.command.is_some() {
        derived.phase("version", Output::Report, args(["--version"]));
        command::derive(derived)?.inspect(|build| audit::derive(derived, build));
        return Ok(());
    }
    let project = project(request);
    let name =
        Path::new(&project).strip_prefix(&request.root).ok().filter(|name| name.iter().all(|it| it != ".."));
    let name = name.ok_or_else(|| refusal("project", "must be a folder beneath the root, without `..`"))?;
    let [lists, tests, custom] =
        ["CMakeLists.txt", TEST_FILE, CUSTOM_FILE].map(|file| name.join(file).display().to_string());

    derived.phase("version", Output::Report, args(["--version"]));
    let build = if derived.pins(&lists) && !derived.pins(&tests) {
        cmake::build(derived, &project)?
    } else if request.target.is_some() || !request.arguments.is_empty() {
        let field = if request.target.is_some() { "target" } else { "arguments" };
        return Err(refusal(
            field,
            format_args!("is for a build, which needs {lists} pinned and {tests} not"),
        ));
    } else {
        derived.watch([lists, tests, custom]);
        project.clone()
    };

    // CTest writes where it starts, so it starts in folders of ours that lead to the build. Only the second
    // leads to the project's custom file too, which can take tests off the list without a word.
    let notes = include_str!("ctest.cmake").replace("@LOADED@", &quoted(&derived.path(LOADED)));
    let enter = format!("subdirs({})\n", quoted(&build));
    derived.invocation.folders.extend(args(["profile/list", "profile/test"]));
    derived.file(&format!("list/{TEST_FILE}"), format!("{notes}{enter}"));
    derived.file(&format!("test/{TEST_FILE}"), enter);
    let custom = quoted(&format!("{build}/{CUSTOM_FILE}"));
    derived.file(&format!("test/{CUSTOM_FILE}"), format!("{notes}include({custom} OPTIONAL)\n"));

    let filter =
        (!request.selectors.is_empty()).then(|| args(["--tests-regex", &pattern(&request.selectors)]));
    let filter = filter.unwrap_or_default();
    let list = args(["--test-dir", &derived.path("profile/list"), "--show-only=json-v1"]);
    listing::add(derived, Output::Report, [list, filter.clone()].concat());
    let (folder, report) = (derived.path("profile/test"), derived.path(REPORT));
    let test = args(["--test-dir", &folder, "--output-junit", &report, "--output-on-failure"]);
    derived.phase("test", Output::Plain, [test, closing_lines::arguments(derived), filter].concat());
    derived.collect("reports", ".xml");
    derived.collect("reports", ".txt");
    audit::derive(derived, &build);
    Ok(())
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
}

/// CMake's expressions, like these, read any punctuation after a backslash as itself.
fn pattern(names: &[String]) -> String {
    format!("^({})$", names.iter().map(|name| regex::escape(name)).collect::<Vec<_>>().join("|"))
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default, rename = "backtraceGraph")]
    calls: Calls,
    tests: Vec<Listed>,
}

/// The places in CMake code that declare tests.
#[derive(Default, Deserialize)]
struct Calls {
    files: Vec<String>,
    nodes: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    file: usize,
    line: Option<u32>,
}

#[derive(Deserialize)]
struct Listed {
    backtrace: Option<usize>,
    name: String,
    /// Absent where the program was not found.
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
}

fn read(run: &Run, findings: &mut Findings) {
    let version = run.stream("version").and_then(|text| lines(text).next()?.split(|&it| it == b' ').nth(2));
    findings.runner_version = version.map(|version| String::from_utf8_lossy(version).into());
    let Some(printed) = listing::printed(run) else { return };
    // A test file may print before it.
    let start = memchr::memmem::rfind(printed, b"\n{\n").unwrap_or(0);
    let Ok(listing) = serde_json::from_slice::<Listing>(&printed[start..]) else {
        return findings.problem(Code::ReportMalformed, "the listing is not CTest's JSON");
    };
    cmake::note_sources(run, &project(&run.plan.request), findings);
    let request = &run.plan.request;
    if request.command.is_none() {
        let loaded = String::from_utf8_lossy(run.report(LOADED, findings).unwrap_or_default());
        require_pins(run, loaded.lines(), findings);
    }
    let filters = ["GTEST_FILTER", "GTEST_TOTAL_SHARDS"]
        .into_iter()
        .filter(|name| request.environment.contains_key(*name));
    findings.narrowed.extend(filters.map(Into::into));
    findings.narrowed.extend(command::value(request, "--preset").map(|name| format!("--preset {name}")));
    let may_retry = command::retries(request) || command::value(request, "--preset").is_some();
    let printed = String::from_utf8_lossy(run.stream("test").unwrap_or_default());
    let failed_attempts = command::failed_attempts(if may_retry { &printed } else { "" });
    let mut due = announce(run, &listing, findings);
    let Some(report) = run.report(REPORT, findings) else { return };
    // Such a test is not judged by its exit status, and may be meant to stop. Boost.Test can be told not to report.
    let overrules = |it: &Property| ["WILL_FAIL", "PASS_REGULAR_EXPRESSION"].contains(&&*it.name);
    let may_stop = listing.tests.iter().filter(|test| {
        test.properties.iter().any(overrules) || test.command.iter().any(|word| word.starts_with("--report_"))
    });
    let may_stop: HashSet<_> = may_stop.map(|test| as_reported(&test.name)).collect();
    junit::read_tests(REPORT, report, &[], findings, |findings, case| {
        let Some(test) = due.claim(findings, &case.name) else { return };
        // A test that could not start is reported as skipped, though CTest counts it as failed.
        let could_not_start = case.skipped && !case.skip_message.starts_with("SKIP_");
        let state = if could_not_start { State::Failed } else { case.state() };
        if state == State::Passed
            && run.plan.revision > 1
            && closing_lines::are_missing(&case.output)
            && !may_stop.contains(&case.name)
        {
            let detail = format!("{} exited before its test framework had ended", case.name);
            return findings.problem(Code::Unfinished, detail);
        }
        let retries = failed_attempts.get(&*case.name).filter(|_| state == State::Passed).copied();
        (0..retries.unwrap_or(0)).for_each(|_| findings.attempt(test, State::Failed));
        findings.attempt(test, state);
        case.milliseconds().into_iter().for_each(|time| findings.time(test, time));
        if could_not_start {
            findings.classify(test, Failure::Infrastructure);
        }
        if state != State::Passed {
            findings.explain(test, &case.output);
            findings.explain(test, &case.skip_message);
        }
    });
    audit::check(run, &listing.tests.iter().map(|test| &test.command[..]).collect::<Vec<_>>(), findings);
}

fn announce(run: &Run, listing: &Listing, findings: &mut Findings) -> Inventory {
    let mut due = Inventory::default();
    for Listed { name, command, backtrace, .. } in &listing.tests {
        let test = due.announce(findings, as_reported(name));
        if let Some(call) = backtrace.and_then(|at| listing.calls.nodes.get(at)) {
            findings.locate(test, listing.calls.files.get(call.file).map_or("", String::as_str), call.line);
        }
        let script = command.iter().skip(1).find(|word| SCRIPTS.iter().any(|end| word.ends_with(end)));
        require_pins(run, command.first().into_iter().chain(script).map(String::as_str), findings);
    }
    let names: HashSet<&String> = listing.tests.iter().map(|test| &test.name).collect();
    for selector in run.plan.request.selectors.iter().filter(|selector| !names.contains(selector)) {
        findings.problem(Code::SelectorUnmatched, selector);
    }
    due
}

/// What is outside the root is installed, or was built by this run.
fn require_pins<'a>(run: &Run, paths: impl Iterator<Item = &'a str>, findings: &mut Findings) {
    let own = paths.filter(|path| path.starts_with('/') && is_beneath_root(run, path));
    // A typed command is run on a build that git ignores, as a rule.
    let kind = if run.plan.request.command.is_some() { &mut findings.sources } else { &mut findings.loaded };
    kind.extend(own.map(String::from));
}

/// The report spells out what XML forbids.
fn as_reported(name: &str) -> String {
    let mut text = String::with_capacity(name.len());
    for character in name.chars() {
        match character {
            '\r' => {}
            '\t' | '\n' => text.push(character),
            ..' ' | '\u{fffe}' | '\u{ffff}' => {
                text += &format!("[NON-XML-CHAR-0x{:X}]", u32::from(character))
            }
            _ => text.push(character),
        }
    }
    text
}
